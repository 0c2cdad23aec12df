"""A shape for each node type, and a colour and a dash for each relation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnviz.core.arrays import Floats, Indices, Mask
from gnnviz.core.graph import Graph
from gnnviz.core.graph.schema import DEFAULT_TYPE, REVERSE_PREFIX, Relation
from gnnviz.scene.graph_scene import DASHES, SHAPES, EdgeStyles, Legend, LegendEntry
from gnnviz.scene.theme import Colours, Theme, hex_colour, rgba

_MOST_TYPES_LISTED, _MOST_RELATIONS_LISTED = 10, 6
_RELATION_HUES = (6, 5, 2, 4, 3, 7, 8)
"""Places in the theme's palette, starting away from the first classes' colours. Their count shares
no factor with the count of dashes, so that the two repeat together as late as they can."""
_RELATION_SATURATION = 0.7


@dataclass(frozen=True, eq=False)
class TypeStyles:
    graph: Graph
    theme: Theme

    @cached_property
    def ranks(self) -> Indices:
        """For each type. Nodes without a type keep the first shape while others are painted."""
        is_named = [node_type.name != DEFAULT_TYPE for node_type in self.graph.schema.types]
        return np.argsort(np.argsort(is_named, kind="stable"))

    @property
    def shapes(self) -> Indices:
        """For each type."""
        return (self.ranks % len(SHAPES)).astype(np.uint8)

    @property
    def type_colours(self) -> Colours:
        return self.theme.class_colours(self.ranks)

    def greys(self, wanted: Mask) -> Colours:
        """For each type: the `wanted` ones are spread from light to dark, which tells them apart
        where they are too small to have a shape."""
        steps = np.where(wanted, np.cumsum(wanted) - 1, 0) / max(wanted.sum() - 1, 1)
        light, dark = rgba(self.theme.unlabelled), rgba(self.theme.muted)
        return _mixed(light, dark, 0.7 * steps[:, None])

    @cached_property
    def _style_of_stem(self) -> dict[str, int]:
        stems = (name.removeprefix(REVERSE_PREFIX) for name in self.graph.row_relations.names)
        count = len(_RELATION_HUES) * len(DASHES)
        return {stem: place % count for place, stem in enumerate(dict.fromkeys(stems))}

    def style_of(self, relation: Relation) -> int:
        """A relation and its reverse share one."""
        return self._style_of_stem.get(relation.name.removeprefix(REVERSE_PREFIX), 0)

    @cached_property
    def relation_colours(self) -> Colours:
        """For each style."""
        styles = np.arange(len(_RELATION_HUES) * len(DASHES))
        plain = rgba(self.theme.edge)
        if self.graph.relation_column is None:
            return np.tile(plain, (len(styles), 1))
        hues = self.theme.class_colours(np.take(_RELATION_HUES, styles, mode="wrap"))
        return _mixed(plain, hues, _RELATION_SATURATION)

    def edge_styles(self) -> EdgeStyles | None:
        if self.graph.relation_column is None:
            return None
        relations = self.graph.row_relations.with_reverses_merged()
        styles = (relations % len(self.relation_colours)).astype(np.uint8)
        return EdgeStyles(relations, styles, self.relation_colours)

    def type_legend(self, colours: Colours) -> Legend:
        entries = [
            LegendEntry(kind.name, hex_colour(colours[place]), members=kind.nodes, shape=int(shape))
            for place, (kind, shape) in enumerate(
                zip(self.graph.schema.types, self.shapes, strict=True)
            )
        ]
        return _cut("Node types", entries, _MOST_TYPES_LISTED)

    def relation_legend(self, shown: Mask | None = None) -> Legend:
        """The largest relations first."""
        sizes: dict[str, int] = {}
        for place, relation in enumerate(self.graph.schema.relations):
            if not relation.is_added and (shown is None or shown[place]):
                stem = relation.name.removeprefix(REVERSE_PREFIX)
                sizes[stem] = sizes.get(stem, 0) + len(relation)
        entries = []
        for stem in sorted(sizes, key=sizes.__getitem__, reverse=True):
            style = self._style_of_stem[stem]
            colour = hex_colour(self.relation_colours[style])
            entries.append(LegendEntry(stem, colour, "line", dash=style % len(DASHES)))
        return _cut("Relations", entries, _MOST_RELATIONS_LISTED)


def _cut(title: str, entries: list[LegendEntry], most: int) -> Legend:
    if len(entries) > most:
        title = f"{title} ({most} of {len(entries):,})"
    return Legend(title, tuple(entries[:most]))


def _mixed(first: Colours, second: Colours, share: float | Floats) -> Colours:
    return np.asarray(first * (1 - share) + second * share).round().astype(np.uint8)
