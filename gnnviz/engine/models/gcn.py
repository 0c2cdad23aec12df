"""Kipf and Welling's GCN: h_i' = act(Σ_j W h_j / √(d_i d_j) + b), with j = i among the j."""

import torch
from torch import Tensor

from gnnviz.core.errors import UserError
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import Features, weighted_degrees, weights_or_ones
from gnnviz.engine.linear_rounds import LinearRound
from gnnviz.engine.models.base import Layer
from gnnviz.engine.sparse import Rows
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dglnn


def coefficients(g: DGLGraph) -> Tensor:
    weights = weights_or_ones(g)
    if (weights < 0).any():
        raise UserError("GCN cannot normalise negative edge weights. Choose another model.")
    src, dst = g.edges()
    sent, received = weighted_degrees(g)
    products = sent[src] * received[dst]
    return torch.where(products > 0, weights * products.rsqrt(), 0)


_ROUND = LinearRound(coefficients)


class GCNLayer(Layer):
    reads_one_hop = True
    self_loops = True
    sums_messages = True
    normalisation = staticmethod(coefficients)

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__(spec, in_width, out_width, last)
        # GraphConv's own normalisation counts edges, where a weighted GCN adds up their weights.
        self._weighted = spec.edge_weight is not None
        norm = "none" if self._weighted else "both"
        self.conv = dglnn.GraphConv(in_width, out_width, norm, allow_zero_in_degree=True)

    def convolve(self, g: DGLGraph, h: Features) -> Tensor:
        if self._weighted:
            return self.conv(g, h, edge_weight=coefficients(g))
        if g.is_block:
            # GraphConv divides by the block's degrees: trade them for the whole graph's.
            src, dst = g.edges()
            counted = (g.out_degrees()[src] * g.in_degrees()[dst]).sqrt()
            return self.conv(g, h, edge_weight=coefficients(g) * counted)
        return self.conv(g, h)

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        return adjacency.gather(_ROUND, h, [self.conv.weight], self.conv.bias)
