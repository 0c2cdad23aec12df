"""Graph classification: y = W readout_i(h_i) + b, over the last of a stack of layers."""

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.graph.edges import Edges
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.kernels import segment_sums
from gnnviz.engine.models.base import Model, Stack
from gnnviz.engine.sparse import Rows, dense
from gnnviz.recording.adapters.dgl.building import dgl_graph
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dgl


class Readout(nn.Module):
    """One vector for each graph of a batch."""

    def __init__(self, method: str, in_width: int, usual_size: int) -> None:
        """`sum+mean` divides its sum by a graph's `usual_size`, so that both halves weigh alike."""
        super().__init__()
        self.method, self.usual_size = method, usual_size
        self.out_width = 2 * in_width if method == "sum+mean" else in_width

    def forward(self, g: DGLGraph | Adjacency, h: Tensor) -> Tensor:
        node_counts = _node_counts(g)
        if self.method == "virtual":
            return h[-len(node_counts) :]
        if self.method != "sum+mean":
            return _pooled(g, h, self.method)
        total = _pooled(g, h, "sum")
        return torch.cat([total / self.usual_size, total / _divisors(node_counts)], dim=1)


def _pooled(g: DGLGraph | Adjacency, h: Tensor, method: str) -> Tensor:
    if isinstance(g, Adjacency) and method != "max":
        total = segment_sums(h, g.node_counts)
        return total if method == "sum" else total / _divisors(g.node_counts)
    plain = g.g if isinstance(g, Adjacency) else g
    with plain.local_scope():
        plain.ndata["h"] = h
        return dgl.readout_nodes(plain, "h", op=method)


def _node_counts(g: DGLGraph | Adjacency) -> Tensor:
    return g.node_counts if isinstance(g, Adjacency) else g.batch_num_nodes()


def _divisors(node_counts: Tensor) -> Tensor:
    return node_counts.clamp(min=1)[:, None].float()


class GraphClassifier(Model):
    """Dropout acts on the readout alone. Virtual nodes follow all real ones, and start at zero."""

    def __init__(self, stack: Stack, spec: ModelSpec, classes: int, usual_size: int) -> None:
        super().__init__()
        self.stack = stack
        self.readout = Readout(spec.readout, stack.out_width, usual_size)
        pooled_width, width = self.readout.out_width, stack.out_width
        self.head: nn.Module = nn.Linear(width if spec.hidden_head else pooled_width, classes)
        if spec.hidden_head:
            self.head = nn.Sequential(nn.Linear(pooled_width, width), nn.ReLU(), self.head)
        self._head_name = "Classifier"
        self.self_loops, self.dropout = self.stack.self_loops, spec.dropout
        self.has_virtual_nodes = spec.readout == "virtual"
        earlier = (f"Readout of {name.lower()}" for name in self.stack.layer_names[:-1])
        self.layer_names = (*earlier, "Readout", "Logits")

    def end_with(self, step: nn.Module) -> None:
        self.head = nn.Sequential(self.head, step)
        self._head_name = "Regressor"
        self.layer_names = (*self.layer_names[:-1], "Values")

    def named_layers(self) -> dict[nn.Module, str]:
        stacked = dict(zip(self.stack.layers, self.stack.layer_names, strict=True))
        return {**stacked, self.readout: "Readout", self.head: self._head_name}

    def batched(self, edges: Edges, weights: Floats | None, node_counts: Indices) -> DGLGraph:
        """The graph that it runs on, for members laid end to end."""
        if self.has_virtual_nodes:
            edges, weights = _with_virtual_nodes(edges, weights, node_counts)
        g = dgl_graph(edges, weights, self_loops=self.self_loops)
        g.set_batch_num_nodes(torch.tensor(node_counts))
        return g

    def node_states(self, g: DGLGraph | Adjacency, x: Rows) -> list[Tensor]:
        if self.has_virtual_nodes:
            x = nn.functional.pad(dense(x), (0, 0, 0, len(_node_counts(g))))
        return self.stack.layer_outputs(g, x)

    def layer_outputs(self, g: DGLGraph | Adjacency, x: Rows) -> list[Tensor]:
        pooled = [self.readout(g, h) for h in self.node_states(g, x)]
        return [*pooled, self.head(pooled[-1])]

    def forward(self, g: DGLGraph | Adjacency, x: Rows) -> Tensor:
        pooled = self.readout(g, self.node_states(g, x)[-1])
        return self.head(nn.functional.dropout(pooled, self.dropout, self.training))


def _with_virtual_nodes(
    edges: Edges, weights: Floats | None, node_counts: Indices
) -> tuple[Edges, Floats | None]:
    """A new node for each member, joined both ways to all of that member's nodes."""
    nodes = np.arange(edges.num_nodes)
    hubs = edges.num_nodes + np.repeat(np.arange(len(node_counts)), node_counts)
    src, dst = np.concatenate([edges.src, nodes, hubs]), np.concatenate([edges.dst, hubs, nodes])
    if weights is not None:
        weights = np.pad(weights, (0, 2 * len(nodes)), constant_values=1)
    return Edges(src, dst, edges.num_nodes + len(node_counts)), weights
