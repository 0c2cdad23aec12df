"""The node types and relations of a graph, and the nodes and message edges of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gnnviz.core.arrays import Indices, Mask
from gnnviz.core.errors import UserError
from gnnviz.core.graph.column import MISSING, Column
from gnnviz.core.graph.edges import Incidence, MessageEdges
from gnnviz.core.wording import listed

DEFAULT_TYPE = "node"
"""The type of a node that has none."""
DEFAULT_RELATION = "to"
"""The relation of an edge that has none."""
REVERSE_PREFIX = "rev_"
"""As in PyG's `ToUndirected`."""

Triple = tuple[str, str, str]
"""A relation's source type, name and target type."""


@dataclass(frozen=True, eq=False)
class Kinds:
    """What a role's column says of each row, with a default in the place of gaps."""

    codes: Indices
    names: tuple[str, ...]
    """In the column's order. Some may have no rows, so that a code outlasts an edit."""

    @classmethod
    def of(cls, column: Column | None, rows: int, default: str) -> Kinds:
        if column is None:
            return cls(np.zeros(rows, dtype=np.int64), (default,))
        if column.categories is None:
            codes, texts = column.classes()
        else:  # `classes` would copy the codes.
            codes, texts = column.dense(), column.categories
        names = texts.tolist()
        gaps = codes == MISSING
        if gaps.any():
            if default not in names:
                names.append(default)
            codes = np.where(gaps, names.index(default), codes)
        return cls(codes, tuple(names))

    def with_reverses_merged(self) -> Indices:
        """The codes, with the same one for `cites` and `rev_cites`."""
        stems = [name.removeprefix(REVERSE_PREFIX) for name in self.names]
        code_of = {stem: code for code, stem in enumerate(dict.fromkeys(stems))}
        if len(code_of) == len(stems):
            return self.codes
        return np.array([code_of[stem] for stem in stems], dtype=np.int32)[self.codes]


def reverse_name(name: str) -> str:
    if name.startswith(REVERSE_PREFIX):
        return name.removeprefix(REVERSE_PREFIX)
    return REVERSE_PREFIX + name


@dataclass(frozen=True, eq=False)
class NodeType:
    name: str
    nodes: Indices
    """Rising, so `nodes[i]` is the node that DGL and PyG number i within this type."""

    def __len__(self) -> int:
        return len(self.nodes)


@dataclass(frozen=True, eq=False)
class Relation:
    source: str
    name: str
    target: str
    edge_ids: Indices
    """Among the graph's message edges, rising."""
    is_added: bool
    """True for a reverse that has no rows, and exists because the graph is undirected."""

    def __len__(self) -> int:
        return len(self.edge_ids)

    @property
    def triple(self) -> Triple:
        """DGL's canonical edge type, and PyG's edge type."""
        return self.source, self.name, self.target

    @property
    def title(self) -> str:
        return f"{self.source} –{self.name}→ {self.target}"


class Schema:
    """Only types with nodes and relations with edges count. A plain graph has one of each."""

    def __init__(self, messages: MessageEdges, types: Kinds, relations: Kinds) -> None:
        self._messages, self._row_relations = messages, relations
        used, self.type_of = _renumbered(types.codes, len(types.names))
        """For each node, its place in `types`."""
        groups = Incidence.by(self.type_of, len(used))
        self.types = tuple(
            NodeType(types.names[code], groups.of(place)) for place, code in enumerate(used)
        )

    @property
    def nodes_by_type(self) -> dict[str, Indices]:
        return {node_type.name: node_type.nodes for node_type in self.types}

    @cached_property
    def local_ids(self) -> Indices:
        """Each node's number within its type."""
        ids = np.empty(len(self.type_of), dtype=np.int64)
        for node_type in self.types:
            ids[node_type.nodes] = np.arange(len(node_type))
        return ids

    @cached_property
    def relation_of(self) -> Indices:
        """For each message edge, its place in `relations`."""
        return self._triples_of_edges[1]

    @cached_property
    def relations(self) -> tuple[Relation, ...]:
        """The listed relations, then the reverses that an undirected graph adds."""
        triples, relation_of = self._triples_of_edges
        groups = Incidence.by(relation_of, len(triples))
        num_rows = len(self._row_relations.codes)
        return tuple(
            Relation(*triple, groups.of(place), is_added=bool(groups.of(place)[0] >= num_rows))
            for place, triple in enumerate(triples)
        )

    @cached_property
    def _triples_of_edges(self) -> tuple[list[Triple], Indices]:
        edges, relations, count = self._messages, self._row_relations, len(self.types)
        num_rows = len(relations.codes)
        packed, type_of = relations.codes.astype(np.int64), self.type_of.astype(np.int32)
        for ends in (edges.src, edges.dst):
            packed *= count
            packed += type_of[ends[:num_rows]]
        used, of_rows = _renumbered(packed, len(relations.names) * count * count)
        type_names = [node_type.name for node_type in self.types]
        triples = []
        for code in used.tolist():
            name, ends = divmod(code, count * count)
            source, target = divmod(ends, count)
            triples.append((type_names[source], relations.names[name], type_names[target]))

        reversed_places, of_added = _renumbered(of_rows[edges.rows[num_rows:]], len(triples))
        place_of = {triple: place for place, triple in enumerate(triples)}
        known = set(triples)
        reverses = [_reverse_of(triples[place], known) for place in reversed_places]
        places = [place_of.setdefault(triple, len(place_of)) for triple in reverses]
        return list(place_of), np.concatenate([of_rows, np.array(places, np.int64)[of_added]])

    def type_named(self, name: str) -> NodeType:
        for node_type in self.types:
            if node_type.name == name:
                return node_type
        offer = listed([node_type.name for node_type in self.types], most=12)
        raise UserError(f"The graph has no node type named {name!r}. It has {offer}.")

    def relations_named(self, name: str) -> tuple[Relation, ...]:
        """All with that name, or the one that `source:name:target` spells out."""
        found = tuple(r for r in self.relations if name in (r.name, ":".join(r.triple)))
        if not found:
            offer = listed(self.relation_names, most=12) or "none"
            raise UserError(f"The graph has no relation named {name!r}. It has {offer}.")
        return found

    @cached_property
    def relation_names(self) -> tuple[str, ...]:
        """Each once: one name may join several pairs of types."""
        return tuple(dict.fromkeys(relation.name for relation in self.relations))

    def local_edges(self, relation: Relation) -> tuple[Indices, Indices]:
        """The relation's senders and receivers, each numbered within its type."""
        edges, ids = self._messages, relation.edge_ids
        return self.local_ids[edges.src[ids]], self.local_ids[edges.dst[ids]]

    def types_with(self, column: Column) -> Mask:
        """Which types hold any value in a node column. The other types do not have the column."""
        return np.bincount(self.type_of[rows_with_values(column)], minlength=len(self.types)) > 0

    def hops_to(self, targets: Sequence[str]) -> dict[str, int]:
        """The types whose data can reach one of these types, and how many layers that takes."""
        hops = dict.fromkeys(targets, 0)
        frontier, distance = set(targets), 0
        while frontier:
            distance += 1
            frontier = {r.source for r in self.relations if r.target in frontier} - hops.keys()
            hops |= dict.fromkeys(sorted(frontier), distance)
        return hops


def _reverse_of(triple: Triple, known: set[Triple]) -> Triple:
    source, name, target = triple
    is_listed_both_ways = source != target and (target, name, source) in known
    # Nothing tells one way from the other in an unnamed, undirected edge within a type.
    has_no_way = source == target and name == DEFAULT_RELATION
    if is_listed_both_ways or has_no_way:
        return target, name, source
    return target, reverse_name(name), source


def _renumbered(codes: Indices, bound: int) -> tuple[Indices, Indices]:
    """The codes below `bound` that occur, and each one's place among them."""
    if bound > len(codes):
        return np.unique(codes, return_inverse=True)
    occurs = np.bincount(codes, minlength=bound) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[codes]


def rows_with_values(column: Column) -> Mask:
    stored: Any = column.values
    if column.is_sparse:
        return np.asarray(np.diff(stored.indptr) > 0)
    if column.is_vector:
        return np.asarray(~np.isnan(stored).all(axis=1))
    return ~column.missing()
