"""The layer as a learner writes it: h_i' = act((Σ_j W h_j + W h_i) / degree_i)."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import Features, first_rows, one_for_each_receiver, weights_or_ones
from gnnviz.engine.linear_rounds import LinearRound
from gnnviz.engine.models.base import Layer
from gnnviz.engine.sparse import Rows
from gnnviz.recording.adapters.dgl.building import WEIGHT
from gnnviz.recording.adapters.dgl.runtime import DGLGraph


class GraphConvLayer(Layer):
    reads_one_hop = True
    sums_messages = True

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__(spec, in_width, out_width, last)
        self.normalise = spec.normalise_last or not last
        self.weight = nn.Parameter(torch.empty(in_width, out_width))
        # W is stored as (in, out), so what torch calls its fan-out is the layer's fan-in.
        nn.init.kaiming_normal_(self.weight, mode="fan_out", nonlinearity="relu")

    def message_func(self, edges: Any) -> dict[str, Tensor]:
        message = edges.src["Wh"]
        return {"m": message * edges.data[WEIGHT][:, None] if WEIGHT in edges.data else message}

    def reduce_func(self, nodes: Any) -> dict[str, Tensor]:
        return {"sum": nodes.mailbox["m"].sum(dim=1)}

    def update_func(self, nodes: Any) -> dict[str, Tensor]:
        # In a graph without edges the reducer never runs, and writes no field.
        total = nodes.data.get("sum", 0) + nodes.data["Wh"]
        return {"h": total / nodes.data["degree"] if self.normalise else total}

    def convolve(self, g: DGLGraph, h: Features) -> Tensor:
        with g.local_scope():
            if isinstance(h, tuple):
                g.srcdata["Wh"], g.dstdata["Wh"] = (rows @ self.weight for rows in h)
            else:
                projected = h @ self.weight
                g.srcdata["Wh"] = projected
                g.dstdata["Wh"] = first_rows(projected, g.num_dst_nodes())
            g.dstdata["degree"] = _divisors(g)
            g.update_all(self.message_func, self.reduce_func, self.update_func)
            return g.dstdata["h"]

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        return adjacency.gather(_DIVIDED if self.normalise else _SUMMED, h, [self.weight])


def _divisors(g: DGLGraph) -> Tensor:
    """In-degrees as a column; a node that receives nothing divides by 1."""
    degrees = g.dstdata["whole_degree"] if g.is_block else g.in_degrees()
    return degrees.clamp(min=1).float()[:, None]


def _own_shares(g: DGLGraph) -> Tensor:
    return 1 / _divisors(g)[:, 0]


def _edge_shares(g: DGLGraph) -> Tensor:
    _, dst = g.edges()
    return weights_or_ones(g) * _own_shares(g)[dst]


_SUMMED = LinearRound(weights_or_ones, one_for_each_receiver)
_DIVIDED = LinearRound(_edge_shares, _own_shares)
