"""The baseline that ignores the edges: h_i' = act(W h_i + b)."""

from torch import Tensor, nn

from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import first_rows
from gnnviz.engine.models.base import Layer, linear
from gnnviz.engine.sparse import Rows
from gnnviz.recording.adapters.dgl.runtime import DGLGraph


class MLPLayer(Layer):
    reads_one_hop = True

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__(spec, in_width, out_width, last)
        self.linear = nn.Linear(in_width, out_width)

    def convolve(self, g: DGLGraph, h: Rows) -> Tensor:
        return linear(self.linear, first_rows(h, g.num_dst_nodes()))

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        return linear(self.linear, first_rows(h, adjacency.num_receivers))
