"""GraphSAGE: h_i' = act(W_self h_i + W_neigh aggregate_j(h_j) + b)."""

from torch import Tensor, nn

from gnnviz.core.script_layers import sage_projection
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import Features, edge_weights, one_for_each_receiver, weights_or_ones
from gnnviz.engine.linear_rounds import LinearRound
from gnnviz.engine.models.base import Layer, linear
from gnnviz.engine.sparse import Rows, dense
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dglnn


class SAGELayer(Layer):
    reads_one_hop = True

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__(spec, in_width, out_width, last)
        self.aggregator = spec.aggregator
        self.narrow = None
        if narrowed := sage_projection(spec, in_width):
            self.narrow = nn.Linear(in_width, narrowed, bias=False)
            in_width = narrowed
        self.conv = dglnn.SAGEConv(in_width, out_width, spec.aggregator)

    def convolve(self, g: DGLGraph, h: Features) -> Tensor:
        return self.conv(g, h if self.narrow is None else self.narrow(h), edge_weights(g))

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        if self.aggregator != "mean":
            narrowed = dense(h) if self.narrow is None else linear(self.narrow, h)
            return self.conv(adjacency.g, narrowed, edge_weights(adjacency.g))
        own, neighbours = self.conv.fc_self, self.conv.fc_neigh
        return adjacency.gather(_MEAN, h, [neighbours.weight.T, own.weight.T], own.bias)


def _shares(g: DGLGraph) -> Tensor:
    _, dst = g.edges()
    return weights_or_ones(g) / dst.bincount()[dst]


_MEAN = LinearRound(_shares, one_for_each_receiver, lanes=2)
