"""GIN with edge features (Hu et al., 2020): h_i' = act(MLP(h_i + Σ_j ReLU(h_j + W e_ij)))."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.analysis.compiling import compiled
from gnnviz.core.arrays import Array, Floats, Indices
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.kernels import as_array
from gnnviz.engine.models.base import Layer, apply_fast, linear
from gnnviz.engine.models.gin import gin_mlp
from gnnviz.engine.sparse import Rows, dense
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dglnn

_Edges = tuple[Array, Array, Indices]
"""The mailboxes' offsets, and each edge's sender and row among the distinct edge features."""


class GINELayer(Layer):
    """Nodes and edges are first brought to one width, since a message adds them up."""

    sums_messages = True

    def __init__(
        self, spec: ModelSpec, in_width: int, out_width: int, last: bool, edge_width: int
    ) -> None:
        super().__init__(spec, in_width, out_width, last)
        if in_width != spec.hidden:
            self.projection = nn.Linear(in_width, spec.hidden, bias=False)
        self.edge = nn.Linear(edge_width, spec.hidden)
        self.conv = dglnn.GINEConv(gin_mlp(spec, spec.hidden, out_width))

    @property
    def is_exact_on_blocks(self) -> bool:
        """It cannot run on a sample, though: `GINEConv` has no weights to scale one up with."""
        return not self._normalises_batches

    def convolve(self, g: DGLGraph, h: Tensor) -> Tensor:
        return self.conv(g, h, self.edge(g.edge_features.dense()))

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        features, mailboxes = adjacency.edge_features, adjacency.mailboxes
        kinds = linear(self.edge, features.distinct)
        edges = mailboxes.offsets, mailboxes.senders, features.places
        total = _Aggregate.apply(dense(h), kinds, edges)
        for part in self.conv.apply_func:
            total = apply_fast(part, total)
        return total


class _Aggregate(torch.autograd.Function):
    """One pass over the edges each way, with no message kept."""

    @staticmethod
    def forward(context: Any, h: Tensor, kinds: Tensor, edges: _Edges) -> Tensor:
        context.save_for_backward(h, kinds)
        context.edges = edges
        return torch.from_numpy(_sum_messages(as_array(h), as_array(kinds), *edges))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        arrays = map(as_array, (*context.saved_tensors, gradients[0]))
        of_nodes, of_kinds = _send_back(*arrays, *context.edges)
        return torch.from_numpy(of_nodes), torch.from_numpy(of_kinds), None


@compiled()
def _sum_messages(
    h: Floats, kinds: Floats, offsets: Array, senders: Array, kind_of: Indices
) -> Floats:
    total = h[: len(offsets) - 1].copy()
    for node in range(len(total)):
        received = total[node]
        for edge in range(offsets[node], offsets[node + 1]):
            sent, own = h[senders[edge]], kinds[kind_of[edge]]
            for unit in range(len(sent)):
                received[unit] += max(sent[unit] + own[unit], np.float32(0))
    return total


@compiled()
def _send_back(
    h: Floats, kinds: Floats, gradient: Floats, offsets: Array, senders: Array, kind_of: Indices
) -> tuple[Floats, Floats]:
    of_nodes, of_kinds = np.zeros_like(h), np.zeros_like(kinds)
    passed = np.empty(h.shape[1], dtype=h.dtype)
    for node in range(len(gradient)):
        arriving, of_receiver = gradient[node], of_nodes[node]
        for unit in range(len(arriving)):
            of_receiver[unit] += arriving[unit]
        for edge in range(offsets[node], offsets[node + 1]):
            sent, own = h[senders[edge]], kinds[kind_of[edge]]
            of_sender, of_kind = of_nodes[senders[edge]], of_kinds[kind_of[edge]]
            # Apart, these loops are vectorised.
            for unit in range(len(sent)):
                passed[unit] = arriving[unit] * np.float32(sent[unit] + own[unit] > 0)
            for unit in range(len(sent)):
                of_sender[unit] += passed[unit]
            for unit in range(len(sent)):
                of_kind[unit] += passed[unit]
    return of_nodes, of_kinds
