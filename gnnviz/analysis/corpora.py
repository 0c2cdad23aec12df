"""What skip-gram reads: nodes among their walks, or graphs among their rooted subtrees."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from gnnviz.analysis.walks import Walker, window_pairs
from gnnviz.analysis.weisfeiler_lehman import relabel, starting_labels
from gnnviz.core.arrays import Indices
from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.specs import TrainSpec

_PAIRS_AT_ONCE = 250_000

Pairs = tuple[Indices, Indices, float]
"""Items, their contexts, and the share of the epoch that is over once they are learnt."""


class Corpus(Protocol):
    items: int
    context_counts: Indices

    def pairs(self, epoch: int) -> Iterator[Pairs]:
        """The same for the same seed and epoch."""


class WalkCorpus:
    """DeepWalk (Perozzi et al., 2014). An epoch is one walk from each node."""

    def __init__(self, graph: Graph, spec: TrainSpec) -> None:
        if graph.collection is not None:
            raise UserError(
                "DeepWalk embeds the nodes of one graph. Use graph2vec for a collection."
            )
        if not graph.num_rows:
            raise UserError("DeepWalk needs edges to walk along, and this graph has none.")
        self.items, self.context_counts = graph.num_nodes, graph.messages.in_degrees
        self._walker, self._seed, self._spec = Walker(graph.messages), spec.seed, spec.skip_gram

    def walks(self, epoch: int) -> Iterator[Indices]:
        rng, length = np.random.default_rng([self._seed, epoch]), self._spec.walk_length
        starts = rng.permutation(self.items)
        at_once = _PAIRS_AT_ONCE // (2 * self._spec.window * length)
        for first in range(0, self.items, at_once):
            yield self._walker.walks(starts[first : first + at_once], length, rng)

    def pairs(self, epoch: int) -> Iterator[Pairs]:
        walked = 0
        for walks in self.walks(epoch):
            walked += len(walks)
            yield *window_pairs(walks, self._spec.window), walked / self.items


class SubtreeCorpus:
    """graph2vec (Narayanan et al., 2017). A graph's words are its nodes' labels in every round."""

    def __init__(self, graph: Graph, spec: TrainSpec) -> None:
        if graph.collection is None:
            raise UserError(
                "graph2vec embeds the graphs of a collection. Use deepwalk for one graph."
            )
        first_labels = starting_labels(graph, spec.model.features)
        self.labels = relabel(graph.messages, first_labels, spec.model.layers)
        distinct = self.labels.max(axis=1) + 1
        self._words = (self.labels + (distinct.cumsum() - distinct)[:, None]).astype(np.int32)
        self._member_of_node = graph.collection.member_of_node.astype(np.int32)
        self._seed = spec.seed
        self.items = len(graph.collection)
        self.context_counts: Indices = np.bincount(self._words.ravel())

    def pairs(self, epoch: int) -> Iterator[Pairs]:
        order = np.random.default_rng([self._seed, epoch]).permutation(self._words.size)
        for first in range(0, len(order), _PAIRS_AT_ONCE):
            chosen = order[first : first + _PAIRS_AT_ONCE]
            members = self._member_of_node[chosen % len(self._member_of_node)]
            yield members, self._words.take(chosen), (first + len(chosen)) / len(order)
