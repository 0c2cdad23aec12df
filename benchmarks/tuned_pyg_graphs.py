"""Each built-in model of graphs as an expert writes it in PyG.

Self-loops and normalisation are worked out once, Adam is fused, and the batches for evaluation are
kept. PyG's own collation takes much of an epoch, so the faster forms cut each batch out of tensors
of the whole collection: as an edge list and, where the layer can use one, as a CSR matrix.
"""

import math
import time
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import nn as gnn
from torch_geometric.data import Batch, Data
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from benchmarks.harness import Seconds, Work
from gnnviz.core.arrays import Indices, concatenated_ranges
from gnnviz.core.presets import model_info
from gnnviz.core.run import Run
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.network import restore_network

_NODES_AT_ONCE = 4096


@dataclass(frozen=True)
class _Batch:
    x: Tensor
    edges: Tensor
    """A list or a CSR matrix."""
    weights: Tensor | None
    edge_features: Tensor | None
    degrees: Tensor
    member_of_node: Tensor
    sizes: Tensor


class _Collection:
    """Edges are sorted by receiver, so that each graph's lie together, in CSR order."""

    def __init__(self, run: Run, is_csr: bool) -> None:
        network, messages = restore_network(run), run.graph.messages
        self._is_csr, self._offsets = is_csr, run.graph.collection.offsets
        self.x, weights, features = network.inputs.dense(), None, None
        index = torch.stack([torch.tensor(messages.src), torch.tensor(messages.dst)])
        if network.model.self_loops:
            index, weights = gcn_norm(index, num_nodes=len(self.x))
        if network.edge_encoder is not None:
            features = network.edge_encoder.by_message(run.graph).dense()
        order = index[1].argsort(stable=True)
        self._index, self._degrees = index[:, order], index[1].bincount(minlength=len(self.x))
        self._weights = None if weights is None else weights[order]
        self.edge_features = None if features is None else features[order]
        self._edge_offsets = np.searchsorted(self._index[1].numpy(), self._offsets)

    def batch(self, members: Indices) -> _Batch:
        starts, ends = self._offsets[members], self._offsets[members + 1]
        first_edges, last_edges = self._edge_offsets[members], self._edge_offsets[members + 1]
        nodes = torch.from_numpy(concatenated_ranges(starts, ends))
        ids = torch.from_numpy(concatenated_ranges(first_edges, last_edges))
        shift = np.repeat((ends - starts).cumsum() - ends, last_edges - first_edges)
        edges = self._index.index_select(1, ids) + torch.from_numpy(shift)
        weights, features = (
            None if values is None else values.index_select(0, ids)
            for values in (self._weights, self.edge_features)
        )
        degrees, sizes = self._degrees.index_select(0, nodes), torch.from_numpy(ends - starts)
        if self._is_csr:
            offsets = functional.pad(degrees.cumsum(0), (1, 0))
            values, shape = torch.ones(len(ids)) if weights is None else weights, [len(nodes)] * 2
            edges = torch.sparse_csr_tensor(
                offsets, edges[0], values, shape, check_invariants=False
            )
            weights = None
        x, owners = self.x.index_select(0, nodes), torch.repeat_interleave(sizes)
        return _Batch(x, edges, weights, features, degrees, owners, sizes[:, None])


class _Collated(_Collection):
    """Joins a `Data` object for each graph, as PyG's `DataLoader` does."""

    def __init__(self, run: Run) -> None:
        super().__init__(run, is_csr=False)
        self._graphs = []
        for member in range(len(run.graph.collection)):
            alone = super().batch(np.array([member]))
            fields = {"edge_weight": alone.weights, "edge_attr": alone.edge_features}
            self._graphs.append(Data(alone.x, alone.edges, **fields))

    def batch(self, members: Indices) -> _Batch:
        data = Batch.from_data_list([self._graphs[member] for member in members])
        degrees = data.edge_index[1].bincount(minlength=len(data.x))
        edges = data.edge_index, data.edge_weight, data.edge_attr
        return _Batch(data.x, *edges, degrees, data.batch, data.ptr.diff()[:, None])


class _MLP(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(in_width, width)

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.linear(h)


class _GraphConv(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.linear, self.sum = nn.Linear(in_width, width, bias=False), gnn.SimpleConv("sum")

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.linear(h + self.sum(h, batch.edges)) / batch.degrees.clamp(min=1)[:, None]


class _GCN(nn.Module):
    """`GCNConv` always projects first, though the first layer's input is the narrower."""

    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.linear, self.sum = nn.Linear(in_width, width), gnn.SimpleConv("sum")

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.linear(self.sum(h, batch.edges, batch.weights))


class _SAGE(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.conv = gnn.SAGEConv(in_width, width)

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.conv(h, batch.edges)


class _GAT(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.conv = gnn.GATConv(in_width, spec.hidden, spec.heads, add_self_loops=False)

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.conv(h, batch.edges)


def _gin_mlp(spec: ModelSpec, in_width: int, width: int) -> nn.Module:
    norm = nn.BatchNorm1d(width) if spec.batch_norm else nn.Identity()
    return nn.Sequential(nn.Linear(in_width, width), norm, nn.ReLU(True), nn.Linear(width, width))


class _GIN(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.sum, self.mlp = gnn.SimpleConv("sum"), _gin_mlp(spec, in_width, width)

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.mlp(h + self.sum(h, batch.edges))


class _GINE(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, width: int) -> None:
        super().__init__()
        self.edge, self.conv = nn.LazyLinear(width), gnn.GINEConv(_gin_mlp(spec, width, width))

    def forward(self, h: Tensor, batch: _Batch) -> Tensor:
        return self.conv(h, batch.edges, self.edge(batch.edge_features))


LAYERS = {
    "graphconv": _GraphConv,
    "gcn": _GCN,
    "sage": _SAGE,
    "gat": _GAT,
    "gin": _GIN,
    "gine": _GINE,
    "mlp": _MLP,
}
_WITHOUT_CSR = (_MLP, _GAT, _GINE)


class _Model(nn.Module):
    def __init__(self, spec: ModelSpec, in_width: int, outputs: int, usual_size: int) -> None:
        super().__init__()
        make, width = LAYERS[spec.kind], model_info(spec.kind).hidden_width(spec)
        self.spec, self.usual_size = spec, usual_size
        self.project = nn.Linear(in_width, width, bias=False) if make is _GINE else nn.Identity()
        self.layers = nn.ModuleList(
            make(spec, width if number else in_width, width) for number in range(spec.layers)
        )
        self.activation = nn.ELU(True) if spec.activation == "elu" else nn.ReLU(True)
        hidden = [nn.LazyLinear(width), nn.ReLU(True)] if spec.hidden_head else []
        self.head = nn.Sequential(nn.Dropout(spec.dropout), *hidden, nn.LazyLinear(outputs))

    def forward(self, batch: _Batch) -> Tensor:
        h = self.project(batch.x)
        for layer in self.layers:
            output = self.activation(layer(h, batch))
            h = output + h if output.shape == h.shape else output
        total = gnn.global_add_pool(h, batch.member_of_node, len(batch.sizes))
        if self.spec.readout == "mean":
            return self.head(total / batch.sizes)
        return self.head(torch.cat([total / self.usual_size, total / batch.sizes], dim=1))


def peers(run: Run) -> dict[str, Work]:
    """Each gives the CPU time of an epoch with its evaluation, on the run's data and settings."""
    warnings.filterwarnings("ignore", message="Sparse")
    forms = {"PyG": _Collated(run), "cut by hand": _Collection(run, is_csr=False)}
    if LAYERS[run.spec.model.kind] not in _WITHOUT_CSR:
        forms["cut as CSR"] = _Collection(run, is_csr=True)
    return {name: partial(_epoch_seconds, run, data) for name, data in forms.items()}


def _epoch_seconds(run: Run, data: _Collection) -> Seconds:
    spec, count, rng = run.spec, len(run.graph.collection), np.random.default_rng(0)
    if run.task.kind == "classification":
        targets, loss = torch.tensor(run.targets.labels), functional.cross_entropy
    else:
        targets, loss = torch.tensor(run.targets.labels).float(), functional.mse_loss
    model = _Model(
        spec.model, data.x.shape[1], run.frames[-1].output.shape[1], len(data.x) // count
    )
    parts = np.array_split(np.arange(count), math.ceil(len(data.x) / _NODES_AT_ONCE))
    everything = [data.batch(part) for part in parts]

    def epoch() -> list[float]:
        model.train()
        order = rng.permutation(run.split.train)
        for members in np.array_split(order, math.ceil(len(order) / spec.batch_size)):
            optimiser.zero_grad()
            loss(model(data.batch(members)), targets[members]).backward()
            optimiser.step()
        model.eval()
        with torch.no_grad():
            output = torch.cat([model(batch) for batch in everything])
        return [loss(output[part], targets[part]).item() for part in run.split.parts.values()]

    model(everything[0])  # Lazy layers get their weights.
    optimiser = torch.optim.Adam(model.parameters(), spec.learning_rate, fused=True)
    epoch()
    started = time.thread_time()
    for _ in range(spec.epochs):
        epoch()
    return Seconds((time.thread_time() - started) / spec.epochs)
