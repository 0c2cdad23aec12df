"""The graph isomorphism network: h_i' = act(MLP(h_i + Σ_j h_j))."""

from torch import Tensor, nn

from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import Features, edge_weights, one_for_each_receiver, weights_or_ones
from gnnviz.engine.linear_rounds import LinearRound
from gnnviz.engine.models.base import Layer, activation, apply_fast
from gnnviz.engine.sparse import Rows
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dglnn

_ROUND = LinearRound(weights_or_ones, one_for_each_receiver)


def gin_mlp(spec: ModelSpec, in_width: int, out_width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(in_width, spec.hidden),
        nn.BatchNorm1d(spec.hidden) if spec.batch_norm else nn.Identity(),
        activation(spec.activation),
        nn.Linear(spec.hidden, out_width),
    )


class GINLayer(Layer):
    reads_one_hop = True
    sums_messages = True

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__(spec, in_width, out_width, last)
        self.conv = dglnn.GINConv(gin_mlp(spec, in_width, out_width), "sum")

    def convolve(self, g: DGLGraph, h: Features) -> Tensor:
        return self.conv(g, h, edge_weights(g))

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        first, *rest = self.conv.apply_func
        total = adjacency.gather(_ROUND, h, [first.weight.T], first.bias)
        for part in rest:
            total = apply_fast(part, total)
        return total
