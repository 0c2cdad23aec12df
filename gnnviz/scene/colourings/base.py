"""Fills, rings, badges and legends that show what a model makes of each point."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gnnviz.core.arrays import Floats, Indices, Mask
from gnnviz.core.run import Frame
from gnnviz.scene.graph_scene import ColourBar, GraphScene, Legend, LegendEntry
from gnnviz.scene.theme import Colours, Theme, rgba
from gnnviz.tasks.base import Task
from gnnviz.tasks.node_types import predicted_nodes

_FEW_BADGES, _BADGED_SHARE = 100, 0.1
"""Badges on more of the points than this would hide the colours, and mark nothing out."""


@dataclass(frozen=True, eq=False)
class Colouring:
    fills: Colours
    legends: tuple[Legend, ...] = ()
    rings: Colours | None = None
    badges: Mask | None = None
    wrong: Mask | None = None

    def on(self, scene: GraphScene) -> GraphScene:
        return replace(scene, **vars(self))


class Colourer:
    """Colours the frames of one run. This one serves runs that predict nothing."""

    @classmethod
    def choices(cls, task: Task) -> dict[str, str]:
        """What the colours can show, and its title. The usual one comes first."""
        return {}

    def __init__(self, task: Task, colour_by: str, theme: Theme) -> None:
        self.task, self.colour_by, self.theme = task, colour_by, theme

    def __call__(self, frame: Frame) -> Colouring:
        return self._plain

    def label_colour(self, item: int) -> str:
        """For the dot beside an item's name."""
        return self.theme.node

    def newcomer_fills(self, frame: Frame, nodes: Indices) -> Colours:
        """For nodes that have a prediction and no label."""
        return np.tile(rgba(self.theme.unlabelled), (len(nodes), 1))

    def marked(self, fills: Colours, legend: Legend, rings: Colours | None = None) -> Colouring:
        """With a badge on each training item, where those are few."""
        entries, trained_on = list(legend.entries), self.task.targets.split.train
        if (predicted := self._predicted) is not None:
            fills = np.where(predicted[:, None], fills, rgba(self.theme.unlabelled))
            entries = _among(entries, predicted)
            others = np.flatnonzero(~predicted)
            entries.append(LegendEntry("Other types", self.theme.unlabelled, members=others))
        if self._badges is not None:
            entries.append(LegendEntry("Training label", self.theme.muted, "badge", trained_on))
        return Colouring(fills, (replace(legend, entries=tuple(entries)),), rings, self._badges)

    def grouped(self, title: str, groups: list[tuple[str, str, Mask]]) -> Colouring:
        """By named groups, each with its colour. Points in none of them have no label."""
        unlabelled = ~np.any([members for _, _, members in groups], axis=0)
        if unlabelled.any():
            groups = [*groups, ("No label", self.theme.unlabelled, unlabelled)]
        fills, entries = np.empty((len(unlabelled), 4), dtype=np.uint8), []
        for name, colour, members in groups:
            fills[members] = rgba(colour)
            entries.append(LegendEntry(name, colour, members=np.flatnonzero(members)))
        return self.marked(fills, Legend(title, tuple(entries)))

    def by_verdict(self, wrong: Mask) -> Colouring:
        # Slate against red, since green against red is lost on many readers.
        right = "Right", self.theme.node, self.task.labelled & ~wrong
        return self.grouped("Prediction", [right, ("Wrong", self.theme.error, wrong)])

    def ramped(self, title: str, fractions: Floats, low: str, high: str) -> Colouring:
        legend = Legend(title, bar=ColourBar(self.theme.sequential, low, high))
        return self.marked(self.theme.ramp_colours(fractions), legend)

    @cached_property
    def _predicted(self) -> Mask | None:
        return predicted_nodes(self.task.graph, self.task.spec)

    @cached_property
    def _plain(self) -> Colouring:
        return Colouring(np.tile(rgba(self.theme.node), (len(self.task.points), 1)))

    @cached_property
    def _badges(self) -> Mask | None:
        trained_on, count = self.task.targets.split.train, len(self.task.points)
        if not 0 < len(trained_on) <= max(_FEW_BADGES, _BADGED_SHARE * count):
            return None
        return np.bincount(trained_on, minlength=count) > 0


def _among(entries: list[LegendEntry], kept: Mask) -> list[LegendEntry]:
    """The entries with only those nodes. One that so loses all its nodes goes."""
    narrowed = []
    for entry in entries:
        if entry.nodes is None or not len(entry.nodes):
            narrowed.append(entry)
        elif kept[entry.nodes].any():
            narrowed.append(replace(entry, members=entry.nodes[kept[entry.nodes]]))
    return narrowed
