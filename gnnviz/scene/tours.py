"""Builds the tours from the very data that training reads. Both load numba: use a thread."""

import numpy as np

from gnnviz.core.graph import Graph
from gnnviz.core.specs import TrainSpec
from gnnviz.scene.relabelling import Relabelling
from gnnviz.scene.walks import WalkTour

_MOST_WALKERS, _NODES_A_WALKER = 150, 4


def walk_tour(graph: Graph, spec: TrainSpec, start: int | None = None) -> WalkTour:
    """Some of the first epoch's walks, led by the one from `start`, or else by a long one."""
    from gnnviz.analysis.corpora import WalkCorpus

    for walks in WalkCorpus(graph, spec).walks(epoch=1):
        if start is None or start in walks[:, 0]:
            break
    merits = (walks >= 0).sum(axis=1) if start is None else walks[:, 0] == start
    walkers = min(graph.num_nodes // _NODES_A_WALKER + 1, _MOST_WALKERS)
    shown = np.roll(walks, -merits.argmax(), axis=0)[:walkers]
    return WalkTour(shown, spec.skip_gram.window, graph.names)


def relabelling_tour(graph: Graph, spec: TrainSpec, member: int | None) -> Relabelling:
    from gnnviz.analysis.corpora import SubtreeCorpus

    labels, collection = SubtreeCorpus(graph, spec).labels, graph.collection
    assert collection is not None and member is not None
    own = slice(*collection.offsets[member : member + 2])
    sharing = []
    for of_round in labels:
        held = np.unique(of_round * len(collection) + collection.member_of_node)
        sharing.append(np.bincount(held // len(collection))[of_round[own]])
    return Relabelling(graph.member(member).messages, labels[:, own].copy(), np.stack(sharing))
