"""A graph in the forms that the fast route takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Array, Indices
from gnnviz.core.graph.edges import Incidence
from gnnviz.engine.edge_features import EdgeFeatures
from gnnviz.engine.graphs import edge_weights
from gnnviz.engine.linear_rounds import LinearRound, RoundMatrices, WeightedEdges
from gnnviz.engine.sparse import Rows, project
from gnnviz.recording.adapters.dgl.runtime import DGLGraph


@dataclass(frozen=True, eq=False)
class Mailboxes:
    """The edges by receiver. Unsigned numbers spare compiled loops a check for negative ones."""

    offsets: Array
    senders: Array
    edge_ids: Indices


class Adjacency:
    """A DGL graph or block for the fast route, where a linear round is one sparse product.

    `constant` is an input that never changes, so that its round is computed once.
    """

    def __init__(self, g: DGLGraph) -> None:
        self.whole = g
        """The graph that edge ids refer to."""
        self.constant: Rows | None = None
        self._matrices: dict[LinearRound, RoundMatrices] = {}
        self._gathered_constants: dict[LinearRound, Tensor] = {}

    @property
    def g(self) -> DGLGraph:
        return self.whole

    @cached_property
    def num_receivers(self) -> int:
        return self.g.num_dst_nodes()

    @cached_property
    def node_counts(self) -> Tensor:
        """Of each graph in a batch."""
        return self.g.batch_num_nodes()

    @cached_property
    def mailboxes(self) -> Mailboxes:
        src, dst = (end.numpy() for end in self.g.edges())
        incoming = Incidence.by(dst, self.num_receivers)
        senders = src[incoming.edge_ids].astype(np.uint32)
        return Mailboxes(incoming.offsets.astype(np.uint32), senders, incoming.edge_ids)

    @cached_property
    def edge_weights(self) -> Tensor | None:
        """In the mailboxes' order."""
        weights = edge_weights(self.whole)
        return None if weights is None else weights[self.mailboxes.edge_ids]

    @cached_property
    def edge_features(self) -> EdgeFeatures:
        """In the mailboxes' order."""
        return self.whole.edge_features.take(self.mailboxes.edge_ids)

    def gather(
        self, round_: LinearRound, h: Rows, weights: Sequence[Tensor], bias: Tensor | None = None
    ) -> Tensor:
        """A h W + b in the cheapest order, with a matrix W, as (in, out), for each lane."""
        in_width, out_width = weights[0].shape
        if isinstance(h, Tensor):
            if h is self.constant:
                return project(self.gathered_constant(round_), _joined(weights, dim=0), bias)
            if self.matrices(round_).gathers_first(in_width, out_width):
                return project(self._gathered(round_, h), _joined(weights, dim=0), bias)
        sent = project(h, _joined(weights, dim=1)).view(-1, out_width)
        total = self.matrices(round_).by_sender @ sent
        return total if bias is None else total.add_(bias)

    def matrices(self, round_: LinearRound) -> RoundMatrices:
        if round_ not in self._matrices:
            self._matrices[round_] = self._make_matrices(round_)
        return self._matrices[round_]

    def gathered_constant(self, round_: LinearRound) -> Tensor:
        if round_ not in self._gathered_constants:
            self._gathered_constants[round_] = self._gather_constant(round_)
        return self._gathered_constants[round_]

    def _make_matrices(self, round_: LinearRound) -> RoundMatrices:
        return WeightedEdges.of(self.g, round_)

    def _gather_constant(self, round_: LinearRound) -> Tensor:
        assert isinstance(self.constant, Tensor)
        return self._gathered(round_, self.constant)

    def _gathered(self, round_: LinearRound, h: Tensor) -> Tensor:
        """Each receiver's lanes, side by side."""
        by_lane = self.matrices(round_).by_receiver @ h
        return by_lane if round_.lanes == 1 else by_lane.view(-1, round_.lanes * h.shape[1])


def _joined(weights: Sequence[Tensor], dim: int) -> Tensor:
    return weights[0] if len(weights) == 1 else torch.cat(list(weights), dim=dim)
