"""A `file.py:factory` module on a graph with node types or relations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.core.arrays import NO_INDICES, Indices
from gnnviz.core.errors import FileError, UserError
from gnnviz.core.graph import Graph
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.features import Encoder
from gnnviz.engine.graphs import edge_weights
from gnnviz.engine.relations import KnownRelations
from gnnviz.engine.user_model.model import UserModel, build_user_model
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dgl
from gnnviz.recording.adapters.typed_tensors import relation_numbers
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.layers import of_all_types

_EDGE_TYPE_ARGUMENTS = ("edge_type", "etype", "etypes")
_NODE_TYPE_ARGUMENTS = ("node_type", "ntype", "ntypes")
_TYPED_LAYERS = {"HeteroGraphConv", "HeteroConv", "HANConv", "GraphModule"}
"""`to_hetero` makes a GraphModule."""


@dataclass(frozen=True, eq=False)
class _ByType:
    """A graph in the forms that typed models take. A relation that an edit emptied is kept."""

    graph: Graph
    known: KnownRelations

    @cached_property
    def nodes(self) -> dict[str, Indices]:
        present = self.graph.schema.nodes_by_type
        return dict.fromkeys(self.known.node_types, NO_INDICES) | present

    @cached_property
    def edges(self) -> dict[Any, Tensor]:
        schema = self.graph.schema
        edges = dict.fromkeys(self.known.triples, torch.empty(2, 0, dtype=torch.long))
        for relation in schema.relations:
            triple = self.known.triples[self.known.place_of(relation)]
            edges[triple] = torch.from_numpy(np.stack(schema.local_edges(relation)))
        return edges

    @cached_property
    def heterograph(self) -> DGLGraph:
        counts = {name: len(nodes) for name, nodes in self.nodes.items()}
        return dgl.heterograph({triple: tuple(ends) for triple, ends in self.edges.items()}, counts)

    @cached_property
    def edge_types(self) -> Tensor:
        return torch.from_numpy(relation_numbers(self.graph))


class FlatTypedModel(UserModel):
    """It takes one graph, with each edge's relation and each node's type as a number."""

    known: KnownRelations
    columns: Mapping[str, Indices]
    """Those of the input that each type gets. A type that is not listed gets them all."""

    def mark(self, g: DGLGraph, graph: Graph) -> None:
        g.by_type = _ByType(graph, self.known)

    def arguments(self, g: DGLGraph, x: Tensor) -> Arguments:
        plain, typed = super().arguments(g, x), g.by_type
        node_types = torch.from_numpy(typed.graph.schema.type_of)
        numbers = dict.fromkeys(_EDGE_TYPE_ARGUMENTS, typed.edge_types)
        numbers |= dict.fromkeys(_NODE_TYPE_ARGUMENTS, node_types)
        if not self.is_pyg:
            own = plain.args[0]
            own.edata[dgl.ETYPE], own.ndata[dgl.NTYPE] = typed.edge_types, node_types
        named = {name: numbers[name] for name in numbers if name in self.accepted}
        return Arguments(plain.args, {**plain.kwargs, **named})


class ByTypeModel(FlatTypedModel):
    """It takes `(g, x_dict)` or `(x_dict, edge_index_dict)`."""

    def arguments(self, g: DGLGraph, x: Tensor) -> Arguments:
        if edge_weights(g) is not None:
            raise UserError("A model that takes its features by type cannot be given edge weights.")
        typed, features = g.by_type, {}
        for name, nodes in typed.nodes.items():
            rows = x[nodes]
            features[name] = rows[:, self.columns[name]] if name in self.columns else rows
        if self.is_pyg:
            return Arguments((features, dict(typed.edges)))
        return Arguments((typed.heterograph.local_var(), features))

    def flattened(self, g: DGLGraph, value: Any, name: str | None = None) -> Any:
        graph = g.by_type.graph
        if isinstance(value, Tensor) and len(value) == graph.num_nodes:
            return value
        predicted = graph.labelled_types
        if name is None and isinstance(value, dict):
            absent = [each for each in predicted if value.get(each) is None]
            if absent:
                raise FileError(self.path, f"The model returns nothing for the type {absent[0]!r}.")
        return of_all_types(value, name or "", graph, predicted[0] if predicted else None)


def build_typed_user_model(
    spec: ModelSpec, encoder: Encoder, out_width: int, whole: Graph, run: Callable[[UserModel], Any]
) -> UserModel:
    """Nothing says for certain how a module takes a typed graph, so each way is tried by `run`.

    Each type gets its own features alone or, if the module cannot take those, the whole input.
    Where no way works, the error is that of the first.
    """
    known, random_state = KnownRelations.of(whole), torch.get_rng_state()
    offers: dict[str, Any] = {
        "metadata": ([each.name for each in whole.schema.types], list(known.triples)),
        "num_relations": int(relation_numbers(whole).max(initial=0)) + 1,
    }

    own_columns = encoder.columns_by_type()
    widths = {len(own_columns.get(name, range(encoder.width))) for name in offers["metadata"][0]}
    ways: list[tuple[type[FlatTypedModel], int, Mapping[str, Indices]]] = [
        (FlatTypedModel, encoder.width, {}),
        (ByTypeModel, min(widths) if len(widths) == 1 else encoder.width, own_columns),
        (ByTypeModel, encoder.width, {}),
    ]
    errors = []
    for kind, in_width, columns in ways:
        torch.set_rng_state(random_state)
        try:
            model = build_user_model(spec, in_width, out_width, kind=kind, offers=offers)
            assert isinstance(model, FlatTypedModel)
            model.known, model.columns = known, columns
            if kind is ByTypeModel or not _looks_by_type(model.module, model.accepted):
                run(model)
                return model
        except FileError as error:
            errors.append(error)
    raise errors[0]


def _looks_by_type(module: nn.Module, arguments: Any) -> bool:
    kinds = {kind.__name__ for part in module.modules() for kind in type(part).__mro__}
    return bool(kinds & _TYPED_LAYERS) or any(name.endswith("_dict") for name in arguments)
