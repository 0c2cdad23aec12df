"""A run's health as a table along the model, and as a chart over the epochs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.run import Run
from gnnviz.core.run.health import Health, Measure, WatchedLayer
from gnnviz.core.wording import counted, number_text
from gnnviz.diagnostics.finding import Finding, Severity
from gnnviz.scene.chart import Chart, Line, Scale
from gnnviz.scene.model_strip import StripStage
from gnnviz.scene.theme import Theme

_DECADES = 6
"""Between an empty cell and a full one, on a logarithmic scale."""
_MOST_OTHER_LINES = 24


@dataclass(frozen=True)
class Sign:
    """One row of the table."""

    measure: Measure
    title: str
    scale: Scale
    meaning: str

    def text(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        if self.scale == "percent":
            return f"{value:.0%}"
        return f"{value:z.2f}" if self.measure == "smoothness" else number_text(value, 2)


SIGNS = (
    Sign(
        "gradient",
        "Gradient",
        "log",
        "The norm of the gradient of the layer's weights. If it shrinks from layer to layer "
        "towards the input, the first layers hardly learn.",
    ),
    Sign(
        "change",
        "Weight change",
        "log",
        "How far one step moves the layer's weights, as a share of their norm. At 0 they do not "
        "learn, and near 1 each step overwrites them.",
    ),
    Sign(
        "highest",
        "Output range",
        "linear",
        "The lowest and highest number in the layer's output, without dropout. The table gives "
        "the one that is further from 0.",
    ),
    Sign(
        "dead",
        "Dead units",
        "percent",
        "The share of the layer's ReLU units that give 0 for every node of a training step.",
    ),
    Sign(
        "smoothness",
        "Smoothness",
        "linear",
        "The mean cosine similarity of the layer's output vectors. At 1 they all point one way, "
        "and nothing tells them apart.",
    ),
)


@dataclass(frozen=True)
class Cell:
    text: str
    share: float
    """How much of the cell its bar fills."""
    mark: str | None
    """The theme's colour for the severity of a finding that rests on it."""


def health_stages(health: Health, findings: Sequence[Finding]) -> list[StripStage]:
    stages: list[StripStage] = []
    for layer in _by_relation(health.layers):
        own = [finding for finding in findings if _concerns(finding, layer.name)]
        tip = "\n".join([layer_text(layer), *(finding.headline for finding in own)])
        detail = "" if layer.kind == layer.name else layer.kind
        stage = StripStage(layer.name, layer.name, detail, tip, _mark(own), is_layer=True)
        if layer.relation is not None:
            is_parallel = bool(stages) and stages[-1].title == layer.part_of
            detail = "{} –{}→ {}".format(*layer.relation)
            stage = replace(stage, title=layer.part_of, detail=detail, is_parallel=is_parallel)
        stages.append(stage)
    return stages


def _by_relation(layers: Sequence[WatchedLayer]) -> list[WatchedLayer]:
    """With each layer's relations next to each other."""
    together: dict[str, list[WatchedLayer]] = {}
    for layer in layers:
        together.setdefault(layer.part_of or layer.name, []).append(layer)
    return [layer for group in together.values() for layer in group]


def layer_text(layer: WatchedLayer) -> str:
    weights = counted(layer.weights, "weight") if layer.weights else ""
    facts = ", ".join(filter(None, (layer.kind, weights, str(layer.place or ""))))
    return f"{layer.name}: {facts}" if facts else layer.name


def health_cells(
    health: Health, findings: Sequence[Finding], epoch: float
) -> dict[tuple[Measure, str], Cell]:
    """Each layer's latest reading by that epoch."""
    cells = {}
    findings = [finding for finding in findings if (finding.epoch or 0) <= epoch]
    for sign in SIGNS:
        values = {layer.name: _value_at(health, layer.name, sign, epoch) for layer in health.layers}
        largest = max((abs(value) for value in values.values() if not math.isnan(value)), default=0)
        for name, value in values.items():
            own = [f for f in findings if f.measure == sign.measure and _concerns(f, name)]
            cells[sign.measure, name] = Cell(
                sign.text(value), _share(sign, value, largest), _mark(own)
            )
    return cells


def health_chart(run: Run, sign: Sign, chosen: str, theme: Theme) -> Chart:
    """The chosen layer, over the others."""
    health, lines = run.health, []
    # A logarithmic axis has no place for 0.
    has_zero = not health.series(chosen, sign.measure)[1].all()
    scale = "linear" if sign.scale == "log" and has_zero else sign.scale
    for title, (epochs, values) in _series(health, chosen, sign):
        lines.append(Line(title, theme.accent, values, epochs, title == "lowest", dots=True))
    others = [layer.name for layer in health.layers if layer.name != chosen]
    for name in others[:: math.ceil(len(others) / _MOST_OTHER_LINES) or 1]:
        for _, (epochs, values) in _series(health, name, sign):
            drawn = np.where(values > 0, values, np.nan) if scale == "log" else values
            lines.append(Line("", theme.edge, drawn, epochs))
    return Chart(
        theme,
        sign.title,
        tuple(lines),
        scale=scale,
        x_title="epoch",
        x_range=(0, max(run.last_epoch, 1)),
        cursor=0.0,
    )


def _series(health: Health, layer: str, sign: Sign) -> list[tuple[str, tuple[Indices, Floats]]]:
    if sign.measure == "highest":
        named = [(measure, health.series(layer, measure)) for measure in ("lowest", "highest")]
    else:
        named = [("", health.series(layer, sign.measure))]
    return [(title, series) for title, series in named if len(series[0])]


def _value_at(health: Health, layer: str, sign: Sign, epoch: float) -> float:
    found = []
    for _, (epochs, values) in _series(health, layer, sign):
        if (count := int(np.searchsorted(epochs, epoch, "right"))) > 0:
            found.append(float(values[count - 1]))
    return max(found, key=abs, default=math.nan)


def _share(sign: Sign, value: float, largest: float) -> float:
    if math.isnan(value) or not value:
        return 0.0
    if sign.scale == "log":
        return max(1 + math.log10(value / largest) / _DECADES, 0.02)
    return abs(value) / largest if sign.measure == "highest" else max(value, 0.0)


def layers_of(finding: Finding, health: Health) -> list[str]:
    return [layer.name for layer in health.layers if _concerns(finding, layer.name)]


def _concerns(finding: Finding, layer: str) -> bool:
    """A finding may name what holds a layer, or a part of one."""
    return any(
        f"{layer}.".startswith(f"{name}.") or name.startswith(f"{layer}.")
        for name in finding.layers
    )


def _mark(findings: Sequence[Finding]) -> Literal["warning", "error"] | None:
    worst = max((finding.severity for finding in findings), default=Severity.NOTE)
    if worst == Severity.NOTE:
        return None
    return "error" if worst == Severity.ERROR else "warning"
