"""Fills, rings, badges and legends that show what a model makes of each item."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gnnviz.analysis.metrics import Predictions
from gnnviz.core.arrays import Indices, Mask, Texts
from gnnviz.core.column import MISSING
from gnnviz.scene.graph_scene import ColourBar, GraphScene, Legend, LegendEntry
from gnnviz.scene.graph_view import class_legend
from gnnviz.scene.theme import Colours, Theme, hex_colour, rgba

ColourBy = Literal["prediction", "truth", "correctness", "confidence", "loss"]


@dataclass(frozen=True, eq=False)
class Colouring:
    fills: Colours
    legends: tuple[Legend, ...] = ()
    rings: Colours | None = None
    badges: Mask | None = None

    def on(self, scene: GraphScene) -> GraphScene:
        return replace(scene, **vars(self))


def colouring(
    colour_by: ColourBy,
    predictions: Predictions | None,
    labels: Indices,
    class_names: Texts,
    trained_on: Indices,
    theme: Theme,
) -> Colouring:
    """Without predictions there is only the truth to show, and without classes not even that."""
    if not len(class_names):
        return Colouring(np.tile(rgba(theme.node), (len(labels), 1)))
    rings, marks = None, []
    if predictions is None or colour_by == "truth":
        fills, legend = _by_class("True class", labels, class_names, theme)
    elif colour_by == "prediction":
        fills, legend = _by_class("Predicted", predictions.classes, class_names, theme)
        rings = theme.class_colours(labels)
        rings[labels == MISSING] = 0
        marks.append(LegendEntry("True class", theme.muted, "ring"))
    elif colour_by == "correctness":
        fills, legend = _by_correctness(predictions, theme)
    else:
        fills, legend = _by_amount(colour_by, predictions, theme)
    if len(trained_on):
        marks.append(LegendEntry("Training label", theme.muted, "badge", trained_on))
    badges = np.bincount(trained_on, minlength=len(labels)) > 0
    return Colouring(fills, (replace(legend, entries=(*legend.entries, *marks)),), rings, badges)


def class_colour(theme: Theme, code: int) -> str:
    return hex_colour(theme.class_colours(code))


def _by_class(title: str, classes: Indices, names: Texts, theme: Theme) -> tuple[Colours, Legend]:
    return theme.class_colours(classes), class_legend(title, classes, names, theme)


def _by_correctness(predictions: Predictions, theme: Theme) -> tuple[Colours, Legend]:
    # Slate against red, since green against red is lost on many readers.
    kinds = [("Right", theme.node, predictions.correct), ("Wrong", theme.error, predictions.wrong)]
    if (unlabelled := predictions.labels == MISSING).any():
        kinds.append(("No label", theme.unlabelled, unlabelled))
    palette = np.array([rgba(colour) for _, colour, _ in kinds])
    entries = (LegendEntry(name, hue, nodes=np.flatnonzero(flags)) for name, hue, flags in kinds)
    return palette[predictions.wrong + 2 * unlabelled], Legend("Prediction", tuple(entries))


def _by_amount(amount: ColourBy, predictions: Predictions, theme: Theme) -> tuple[Colours, Legend]:
    """Each scale is fixed by the number of classes, so a colour means the same at every epoch."""
    classes = max(predictions.logits.shape[1], 2)
    if amount == "confidence":
        fractions = (predictions.confidence - 1 / classes) / (1 - 1 / classes)
        ends = f"{1 / classes:.0%}", "100%"
    else:
        highest = np.ceil(2 * np.log(classes))
        fractions, ends = predictions.loss / highest, ("0", f"{highest:g}+")
    legend = Legend(amount.capitalize(), bar=ColourBar(theme.sequential, *ends))
    return theme.ramp_colours(fractions), legend
