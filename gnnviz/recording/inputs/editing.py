"""A model's arguments with an edge, a feature or most of the graph taken away."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import NO_INDICES, Indices, Mask
from gnnviz.core.graph.edges import joining
from gnnviz.recording.adapters import is_graph, library_of, shallow_copy
from gnnviz.recording.adapters.fields import EDGE_FIELDS
from gnnviz.recording.adapters.structure import ends_of, is_edge_index
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.edge_lists import is_triple

ONE_TYPE = ""
"""The name of the nodes' type in a graph that has no others."""

Key = Any
"""The node type or the relation under which a script keeps a value, or anything else."""
Change = Callable[[Key, Any], Any]


@dataclass(frozen=True, eq=False)
class _EdgeList:
    holder: Any
    """An `edge_index`, a sparse matrix or a DGL graph."""
    key: Key
    types: tuple[str, str]
    src: Indices
    dst: Indices
    """Both count within their types."""


@dataclass(frozen=True, eq=False)
class EditableInputs:
    arguments: Arguments
    nodes: Mapping[str, Indices]
    """By type, which of the run's nodes the rows stand for, in rising order."""

    @cached_property
    def ends(self) -> tuple[Indices, Indices]:
        """The senders and receivers of all edges, as the run numbers them."""
        src, dst = zip((NO_INDICES, NO_INDICES), *map(self._ends_of, self._lists), strict=True)
        return np.concatenate(src), np.concatenate(dst)

    @cached_property
    def features(self) -> dict[str, Tensor]:
        """Each type's first matrix with a row for each node."""
        found: dict[str, Tensor] = {}
        for key, value in self._values:
            is_matrix = _is_dense(value) and value.ndim == 2 and value.is_floating_point()
            if is_matrix and (name := self._type_of(key, value)) is not None:
                found.setdefault(name, value)
        return found

    def row_of(self, node: int) -> tuple[str, int]:
        name = next(name for name, nodes in self.nodes.items() if node in nodes)
        return name, int(np.searchsorted(self.nodes[name], node))

    def with_features(self, features: Mapping[str, Tensor]) -> EditableInputs:
        new = {id(self.features[name]): x for name, x in features.items()}
        return self._changed(lambda _, value: new.get(id(value), value))

    def without_feature(self, name: str, column: int) -> EditableInputs:
        blanked = self.features[name].detach().clone()
        blanked[:, column] = 0
        return self.with_features({name: blanked})

    def without_edge(self, src: int, dst: int, *, both_ways: bool) -> EditableInputs:
        def stays(senders: Indices, receivers: Indices) -> Mask:
            return ~joining(senders, receivers, src, dst, both_ways=both_ways)

        return self._kept({name: np.arange(len(ids)) for name, ids in self.nodes.items()}, stays)

    def on(self, is_inside: Mask) -> EditableInputs:
        """The subgraph of some of the run's nodes."""
        rows = {name: np.flatnonzero(is_inside[nodes]) for name, nodes in self.nodes.items()}
        return self._kept(rows, lambda src, dst: is_inside[src] & is_inside[dst])

    def _kept(
        self, rows: Mapping[str, Indices], stays: Callable[[Indices, Indices], Mask]
    ) -> EditableInputs:
        edge_ids = {each: np.flatnonzero(stays(*self._ends_of(each))) for each in self._lists}

        def kept(key: Key, value: Any) -> Any:
            if own := {each: ids for each, ids in edge_ids.items() if each.holder is value}:
                return _edges_like(value, own, rows)
            if not _is_dense(value):
                return value
            if (name := self._type_of(key, value)) is not None:
                return value if len(rows[name]) == len(value) else value[rows[name]]
            as_long = [each for each in self._lists if len(each.src) == len(value)]
            as_long.sort(key=lambda each: each.key != key)
            return value[edge_ids[as_long[0]]] if as_long else value

        nodes = {name: self.nodes[name][chosen] for name, chosen in rows.items()}
        return replace(self, nodes=nodes)._changed(kept)

    def _changed(self, change: Change) -> EditableInputs:
        made: dict[int, Any] = {}

        def changed(path: Any, value: Any) -> Any:
            if id(value) not in made:
                made[id(value)] = self._with_fields(change(path[-1], value), change, value)
            return made[id(value)]

        return EditableInputs(self.arguments.map(changed), self.nodes)

    def _with_fields(self, value: Any, change: Change, original: Any) -> Any:
        if not is_graph(value):
            return value
        graph = shallow_copy(value)
        for (key, own), (_, fields) in zip(_stores(graph), _stores(original), strict=True):
            for name, field in list(fields.items()):
                is_count = name == "num_nodes"
                own[name] = len(self.nodes[key or ONE_TYPE]) if is_count else change(key, field)
        return graph

    @cached_property
    def _values(self) -> list[tuple[Key, Any]]:
        """The arguments, then the fields of the graphs among them, apart from pairs to score."""
        values = [(path[-1], value) for path, value in self.arguments.leaves().items()]
        for graph in [value for _, value in values if is_graph(value)]:
            for key, fields in _stores(graph):
                for name, field in fields.items():
                    if name in EDGE_FIELDS or not is_edge_index(field):
                        values.append((key, field))
        return values

    @cached_property
    def _lists(self) -> list[_EdgeList]:
        distinct = {id(value): (key, value) for key, value in self._values}
        return [each for key, value in distinct.values() for each in self._lists_in(key, value)]

    def _lists_in(self, key: Key, value: Any) -> Iterator[_EdgeList]:
        if is_graph(value) and library_of(value) == "dgl":
            found = {triple: value.edges(etype=triple) for triple in value.canonical_etypes}
        elif is_edge_index(value) or self._is_adjacency_matrix(key, value):
            found = {key: ends_of(value)}
        else:
            return
        for relation, ends in found.items():
            types = (ONE_TYPE, ONE_TYPE) if ONE_TYPE in self.nodes else _end_types(relation)
            if types is not None:
                src, dst = (end.cpu().long().numpy() for end in ends)
                yield _EdgeList(value, relation, types, src, dst)

    def _is_adjacency_matrix(self, key: Key, value: Any) -> bool:
        if not isinstance(value, Tensor) or value.layout == torch.strided:
            return False
        return _end_types(key) is not None or value.shape[0] == value.shape[1]

    def _ends_of(self, edges: _EdgeList) -> tuple[Indices, Indices]:
        return self.nodes[edges.types[0]][edges.src], self.nodes[edges.types[1]][edges.dst]

    def _type_of(self, key: Key, value: Tensor) -> str | None:
        """The type for whose nodes it has a row each, by its key or else by its length alone."""
        fitting = [name for name, nodes in self.nodes.items() if len(nodes) == len(value)]
        if key in fitting:
            return str(key)
        is_of_relation = ONE_TYPE not in self.nodes and _end_types(key) is not None
        return fitting[0] if len(fitting) == 1 and not is_of_relation else None


def _is_dense(value: Any) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided and value.ndim > 0


def _end_types(key: Key) -> tuple[str, str] | None:
    return (key[0], key[2]) if is_triple(key) else None


def _stores(graph: Any) -> list[tuple[Key, Any]]:
    """Each type's and each relation's fields."""
    if library_of(graph) != "dgl":
        return [(store._key, store) for store in graph.stores]
    of_nodes = [(name, graph.nodes[name].data) for name in graph.ntypes]
    return of_nodes + [(triple, graph.edges[triple].data) for triple in graph.canonical_etypes]


def _edges_like(
    holder: Any, edge_ids: Mapping[_EdgeList, Indices], rows: Mapping[str, Indices]
) -> Any:
    """Holds only those edges, between the nodes in those rows. A DGL graph has no fields yet."""
    ends = {}
    for edges, ids in edge_ids.items():
        senders, receivers = (rows[name] for name in edges.types)
        src = np.searchsorted(senders, edges.src[ids])
        dst = np.searchsorted(receivers, edges.dst[ids])
        ends[edges] = torch.from_numpy(np.stack([src, dst])).to(holder.device)
    if not isinstance(holder, Tensor):
        from gnnviz.recording.adapters.dgl.runtime import dgl

        by_relation = {edges.key: tuple(pairs) for edges, pairs in ends.items()}
        counts = {name: len(rows[name if name in rows else ONE_TYPE]) for name in holder.ntypes}
        return dgl.heterograph(by_relation, counts, idtype=holder.idtype, device=holder.device)
    ((edges, pairs),) = ends.items()
    if is_edge_index(holder):
        return pairs.to(holder.dtype)
    weights = holder.detach().to_sparse_coo().coalesce().values()[edge_ids[edges]]
    shape = len(rows[edges.types[1]]), len(rows[edges.types[0]]), *weights.shape[1:]
    matrix = torch.sparse_coo_tensor(pairs.flip(0), weights, shape).coalesce()
    return matrix if holder.is_sparse else matrix.to_sparse(layout=holder.layout)
