"""Finds layers that give a node nothing of its own input, where no path leads round them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from gnnviz.recording.adapters import is_graph, library_of, shallow_copy
from gnnviz.recording.adapters.structure import is_edge_index
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.layers import takes_graph
from gnnviz.recording.losses.record import Node
from gnnviz.recording.model import RecordedModel
from gnnviz.recording.monitor.autograd import leaves_under
from gnnviz.recording.monitor.input_facts import LayerCall
from gnnviz.recording.monitor.replay import Pass, dense_floats

MOST_EDGES = 1_000_000
"""The test of a path round the layers holds a whole pass's autograd record."""


def blind_layers(forward: Pass, calls: list[LayerCall], nodes: int) -> list[nn.Module]:
    blind, tested = [], set()
    for call in calls:
        # Deep models repeat one layer, and each test runs it twice.
        kind = type(call.layer), repr(_settings(call.layer))
        if takes_graph(call.layer) and call.layer not in blind and kind not in tested:
            if _ignores_own_input(call, nodes):
                blind.append(call.layer)
            else:
                tested.add(kind)
    return blind if blind and not _has_way_round(forward, calls[0], blind, nodes) else []


def _settings(layer: nn.Module) -> dict[str, Any]:
    return {name: v for name, v in vars(layer).items() if isinstance(v, bool | str | None)}


def _ignores_own_input(call: LayerCall, nodes: int) -> bool:
    """With only the graph's self-loops left, other features must give another output."""
    alone = _with_only_loops(call.arguments, nodes)
    if alone is None:
        return False
    generator = torch.Generator().manual_seed(0)

    def changed(_: Any, value: Any) -> Any:
        if not _is_features(value, nodes):
            return value
        # A number for each row times one for each column is as good, and far quicker to draw.
        rows = torch.randn(len(value), *[1] * (value.ndim - 1), generator=generator)
        return rows.to(value) * torch.randn(value.shape[1:], generator=generator).to(value)

    model = RecordedModel(call.layer)
    try:
        first, second = (
            dense_floats(Pass(model, alone.map(changed)).run(_without_edges_allowed(call.layer)))[0]
            for _ in range(2)
        )
    except Exception:
        # A layer need not be able to run without edges.
        return False
    if len(first) != nodes:
        return False
    is_same = (first == second).reshape(nodes, -1).all(dim=1)
    return bool(is_same.float().mean() > 0.5)


def _is_features(value: Any, nodes: int) -> bool:
    is_matrix = isinstance(value, Tensor) and value.layout == torch.strided and value.ndim > 1
    return is_matrix and value.is_floating_point() and len(value) == nodes


@contextmanager
def _without_edges_allowed(layer: nn.Module) -> Iterator[None]:
    """DGL's layers refuse a node without messages. The pass puts their attributes back."""
    for module in layer.modules():
        if hasattr(module, "_allow_zero_in_degree"):
            vars(module)["_allow_zero_in_degree"] = True
    yield


def _with_only_loops(arguments: Arguments, nodes: int) -> Arguments | None:
    values = list(arguments.leaves().values())
    features = [value for value in values if _is_features(value, nodes)]
    if not features:
        return None
    for edges in values:
        if is_edge_index(edges):
            is_loop = edges[0] == edges[1]
            loops = edges[:, is_loop].as_subclass(Tensor)
        elif is_graph(edges) and library_of(edges) == "dgl":
            if not edges.is_homogeneous or edges.is_block:
                return None
            is_loop = torch.eq(*edges.edges())
            loops = edges.edge_subgraph(is_loop, relabel_nodes=False)
        elif (
            isinstance(edges, Tensor) and edges.shape == (nodes, nodes) and edges is not features[0]
        ):
            is_loop, loops = torch.zeros(0, dtype=torch.bool), _diagonal(edges)
        else:
            continue
        break
    else:
        return None

    def kept(_: Any, value: Any) -> Any:
        if value is edges:
            return loops
        is_by_edge = isinstance(value, Tensor) and value.shape[:1] == is_loop.shape
        return value[is_loop] if is_by_edge and value is not features[0] else value

    return arguments.map(kept)


def _diagonal(matrix: Tensor) -> Tensor:
    """Sparse, whatever it was, so that it is not taken for features."""
    entries = matrix.detach().to_sparse_coo().coalesce()
    on_diagonal = torch.eq(*entries.indices())
    indices, values = entries.indices()[:, on_diagonal], entries.values()[on_diagonal]
    return torch.sparse_coo_tensor(indices, values, entries.shape).coalesce()


def _has_way_round(forward: Pass, first: LayerCall, blind: list[nn.Module], nodes: int) -> bool:
    """Whether the output depends on the first one's input by a path through none of them."""
    sources: list[set[int]] = []
    exits: set[Node] = set()

    def began(layer: nn.Module, args: Any, kwargs: Any) -> None:
        features = [each for each in dense_floats((args, kwargs)) if _is_features(each, nodes)]
        sources.append(leaves_under(features[:1]))

    def ended(layer: nn.Module, args: Any, result: Any) -> None:
        exits.update(each.grad_fn for each in dense_floats(result))

    @contextmanager
    def watching() -> Iterator[None]:
        with ExitStack() as hooks:
            # A model may read its features from a global variable.
            for value in first.arguments.tensors():
                if _is_features(value, nodes) and not value.requires_grad:
                    hooks.callback(value.requires_grad_, False)
                    value.requires_grad_()
            for layer in blind:
                hooks.enter_context(layer.register_forward_pre_hook(began, with_kwargs=True))
                hooks.enter_context(layer.register_forward_hook(ended))
            yield

    followed = replace(forward, arguments=forward.arguments.map(lambda _, v: _followed(v, nodes)))
    outputs = dense_floats(followed.run(watching(), with_gradients=True))
    return not sources[0] or not sources[0].isdisjoint(leaves_under(outputs, exits))


def _followed(value: Any, nodes: int) -> Any:
    """A copy whose features are in the autograd record."""
    if _is_features(value, nodes) and not value.requires_grad:
        return value.detach().clone().requires_grad_()
    if is_graph(value):
        value = shallow_copy(value)
        fields = value.ndata if library_of(value) == "dgl" else value
        for name in list(fields.keys()):
            fields[name] = _followed(fields[name], nodes)
    return value
