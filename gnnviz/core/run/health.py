"""Each layer's vital signs over a run's epochs, and the facts that the monitor saw."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar, get_args

import numpy as np

from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.run.facts import Fact, Place

Measure = Literal["gradient", "change", "lowest", "highest", "dead", "smoothness"]
"""
gradient: the norm of the gradient of the layer's weights.
change: how far one step moves them, as a share of their norm.
lowest, highest: of the layer's output.
dead: the share of its ReLU units that are 0 for every row.
smoothness: the mean cosine similarity between the output's rows.
"""
MEASURES: tuple[Measure, ...] = get_args(Measure)

_Kind = TypeVar("_Kind")


def next_reading(epoch: int, per_doubling: int) -> int:
    """Every epoch at first and then at growing gaps, so a long run has few more than a short."""
    gap = 1 << max((epoch // per_doubling).bit_length() - 1, 0)
    return (epoch // gap + 1) * gap


@dataclass(frozen=True)
class WatchedLayer:
    name: str
    kind: str
    """The name of its class."""
    weights: int
    hops: int
    """How many rounds of messages it sends."""
    place: Place | None = None
    part_of: str = ""
    relation: tuple[str, str, str] | None = None
    """Where it is the convolution for one relation, within the layer `part_of`."""


@dataclass(frozen=True, eq=False)
class Reading:
    """Of the model as `epoch` found it, and of the step that followed."""

    epoch: int
    layers: tuple[str, ...]
    values: Floats
    """A row for each layer and a column for each of `MEASURES`; NaN where it was not taken."""


@dataclass(frozen=True, eq=False)
class Health:
    layers: tuple[WatchedLayer, ...] = ()
    """In the order in which they run."""
    readings: tuple[Reading, ...] = ()
    facts: tuple[Fact, ...] = ()
    optimiser_place: Place | None = None
    """Where the script makes its optimiser."""

    def followed_by(self, later: Health | None) -> Health:
        """An update brings its new readings, and all of the rest."""
        if later is None:
            return self
        readings = (*self.readings, *later.readings)
        return Health(later.layers, readings, later.facts, later.optimiser_place)

    def until(self, epoch: int) -> Health:
        return replace(self, readings=tuple(each for each in self.readings if each.epoch <= epoch))

    def of_kind(self, kind: type[_Kind]) -> list[_Kind]:
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def layer_named(self, name: str) -> WatchedLayer | None:
        return next((layer for layer in self.layers if layer.name == name), None)

    def series(self, layer: str, measure: Measure) -> tuple[Indices, Floats]:
        """The epochs at which it was taken, and its values there."""
        taken = self._by_layer.get((layer, measure), {})
        epochs = sorted(taken)
        return np.array(epochs, dtype=np.int64), np.array([taken[epoch] for epoch in epochs])

    @cached_property
    def _by_layer(self) -> dict[tuple[str, Measure], dict[int, float]]:
        found: dict[tuple[str, Measure], dict[int, float]] = {}
        for reading in self.readings:
            for row, column in np.argwhere(np.isfinite(reading.values)).tolist():
                series = found.setdefault((reading.layers[row], MEASURES[column]), {})
                series[reading.epoch] = float(reading.values[row, column])
        return found
