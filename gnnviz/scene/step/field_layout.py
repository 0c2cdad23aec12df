"""A node's receptive field on its own, laid out in rings around the node."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gnnviz.core.arrays import Array, Floats, Indices, texts
from gnnviz.core.wording import counted
from gnnviz.scene.graph_scene import GraphScene, Links, Parcels

MOST_NODES, _MOST_ROWS = 480, 1000
"""Few enough to be drawn in full in every frame."""
_WIDEST_ASPECT, _FIRST_RING, _WIDEST_GAP = 1.5, 0.66, 0.15
_WEDGE_A_WEIGHT = 1.0
"""The most radians that children fan out over, for each unit of their parent's weight."""
_INHERITANCE = 0.38
"""A wedge grows with this power of its descendants, so that a hub leaves room for the rest."""
_LARGE_DISCS = 22
"""However many nodes the outer rings hold, an inner ring's discs are as large as among so few."""


@dataclass(frozen=True, eq=False)
class Field:
    nodes: Indices
    """In rising order."""
    hops: Indices
    positions: Floats
    sizes: Floats
    rows: Indices
    """The graph's edges along which something reaches the centre."""
    total: int
    """Of the whole field, of which `nodes` may be a part."""
    graph: GraphScene
    title: str = "Receptive field"

    @classmethod
    def of(
        cls, graph: GraphScene, hops: Indices, depth: int, aspect: float = _WIDEST_ASPECT
    ) -> Field:
        """`hops` holds each node's distance from the centre, or -1 beyond `depth`.

        `aspect` is the pane's.
        """
        is_inside = hops >= 0
        inside = np.flatnonzero(is_inside.take(graph.src))
        inside = inside[is_inside[graph.dst[inside]]]
        ends = np.stack([graph.src[inside], graph.dst[inside]])
        rings, parents = _rings(hops, ends)
        nodes = np.concatenate(rings)
        order = np.argsort(nodes)
        # An edge between two nodes at the full depth carries nothing to the centre.
        drawn = np.isin(ends, nodes).all(axis=0) & (hops[ends].min(axis=0) < depth)
        nearest_first = np.argsort(hops[ends[:, drawn]].sum(axis=0), kind="stable")
        rows = inside[drawn][nearest_first[:_MOST_ROWS]]
        sizes = [np.full(len(ring), len(nodes) / max(len(ring), _LARGE_DISCS)) for ring in rings]
        return cls(
            nodes[order],
            hops[nodes[order]],
            _positions(parents)[order] * (min(max(aspect, 1.0), _WIDEST_ASPECT), 1.0),
            np.concatenate(sizes).clip(min=1)[order] ** 0.4,
            rows,
            int(np.count_nonzero(is_inside)),
            graph,
        )

    def places_of(self, nodes: Indices) -> Indices:
        """Where the graph's nodes are among the field's; -1 for those that are not."""
        places = self.nodes.searchsorted(nodes).clip(max=len(self.nodes) - 1)
        return np.where(self.nodes[places] == nodes, places, -1)

    def cut_from(self, scene: GraphScene) -> GraphScene:
        """The part of a scene of the whole graph."""

        def own(values: Array | None) -> Array | None:
            return None if values is None else values[self.nodes]

        places = self.places_of(np.array(list(scene.notes), dtype=np.int64)).tolist()
        notes = dict(zip(places, scene.notes.values(), strict=True))
        notes.pop(-1, None)
        return replace(
            self._plain,
            fills=scene.fills[self.nodes],
            rings=own(scene.rings),
            badges=own(scene.badges),
            wrong=own(scene.wrong),
            dimmed=own(scene.dimmed),
            notes=notes,
            links=tuple(map(self._own_links, scene.links)),
            parcels=tuple(map(self._own_parcels, scene.parcels)),
            legends=tuple(
                replace(legend, entries=tuple(replace(e, members=None) for e in legend.entries))
                for legend in scene.legends
            ),
        )

    @cached_property
    def _plain(self) -> GraphScene:
        graph, labels, styles = self.graph, self.graph.labels, self.graph.edge_styles
        shown = "" if len(self.nodes) == self.total else f", {len(self.nodes):,} of them shown"
        if styles is not None:
            styles = replace(
                styles, relations=styles.relations[self.rows], styles=styles.styles[self.rows]
            )
        return replace(
            graph,
            positions=self.positions,
            sizes=self.sizes,
            src=self.places_of(graph.src[self.rows]),
            dst=self.places_of(graph.dst[self.rows]),
            shapes=None if graph.shapes is None else graph.shapes[self.nodes],
            edge_styles=styles,
            shown=None,
            edge_widths=None if graph.edge_widths is None else graph.edge_widths[self.rows],
            labels=None if labels is None else texts(labels[node] for node in self.nodes.tolist()),
            caption=f"{self.title}: {counted(self.total, 'node')}{shown}",
        )

    def _own_links(self, links: Links) -> Links:
        src, dst = self.places_of(links.src), self.places_of(links.dst)
        kept = (src >= 0) & (dst >= 0)
        colours = np.broadcast_to(links.colours, (len(kept), 4))[kept]
        widths = np.broadcast_to(links.widths, len(kept))[kept]
        return replace(links, src=src[kept], dst=dst[kept], colours=colours, widths=widths)

    def _own_parcels(self, parcels: Parcels) -> Parcels:
        src, dst = self.places_of(parcels.src), self.places_of(parcels.dst)
        kept = (src >= 0) & (dst >= 0)
        return replace(
            parcels,
            src=src[kept],
            dst=dst[kept],
            edge_ids=parcels.edge_ids[kept],
            travel=parcels.travel[kept],
            values=None if parcels.values is None else parcels.values[kept],
        )


def _rings(hops: Indices, ends: Indices) -> tuple[list[Indices], list[Indices]]:
    """The nodes at each distance and, from the first ring on, the place of each one's parent.

    Where they are too many, every parent keeps its first few.
    """
    rings: list[Indices] = [np.flatnonzero(hops == 0)]
    parents = []
    inner, outer = np.hstack([ends, ends[::-1]])
    distances = np.unique(hops[hops > 0]).tolist()
    for number, distance in enumerate(distances, 1):
        place = np.full(len(hops), -1, dtype=np.int16)
        place[rings[-1]] = np.arange(len(rings[-1]))
        joining = (hops[outer] == distance) & (place[inner] >= 0)
        nodes, firsts = np.unique(outer[joining], return_index=True)
        order = np.argsort(place[inner[joining][firsts]], kind="stable")
        nodes, parent = nodes[order], place[inner[joining][firsts]][order]
        room = MOST_NODES - sum(map(len, rings))
        room = room if number == len(distances) else room // 2
        among_siblings = np.arange(len(nodes)) - parent.searchsorted(parent)
        kept = np.sort(np.argsort(among_siblings, kind="stable")[:room])
        if len(kept):
            rings.append(nodes[kept])
            parents.append(parent[kept])
    return rings, parents


def _positions(parents: list[Indices]) -> Floats:
    """Each node has a wedge, which its children share. A crowded wedge staggers them outwards."""
    weights = [np.ones(len(ring)) for ring in parents]
    for ring in range(len(parents) - 1, 0, -1):
        inherited = np.bincount(parents[ring], weights[ring], len(parents[ring - 1]))
        weights[ring - 1] += inherited**_INHERITANCE
    radii = np.linspace(_FIRST_RING, 1, len(parents))
    band = (1 - _FIRST_RING) / max(len(parents) - 1, 1)
    starts, spans, points = np.array([-0.3]), np.array([2 * np.pi]), [np.zeros(1, complex)]
    for parent, weight, radius in zip(parents, weights, radii, strict=True):
        firsts = parent.searchsorted(parent)
        before = np.cumsum(weight) - weight
        per_weight = spans[parent] / np.bincount(parent, weight)[parent]
        starts, spans = starts[parent] + (before - before[firsts]) * per_weight, weight * per_weight
        gap = min(0.75 * np.sqrt(2 * np.pi * radius * band / len(parent)), _WIDEST_GAP)
        layers = np.ceil(gap / (radius * np.minimum.reduceat(spans, np.unique(firsts))))
        layers = layers[np.unique(firsts, return_inverse=True)[1]]
        outwards = (np.arange(len(parent)) - firsts) % layers * np.minimum(gap, 0.8 * band / layers)
        points.append((radius + outwards) * np.exp(1j * (starts + spans / 2)))
        # Children stay on their parent's side, or their edges would cross the middle.
        narrowed = np.minimum(spans, weight * _WEDGE_A_WEIGHT)
        starts, spans = starts + (spans - narrowed) / 2, narrowed
    placed = np.concatenate(points)
    return np.stack([placed.real, placed.imag], axis=1)
