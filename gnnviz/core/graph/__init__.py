"""The immutable graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gnnviz.core.arrays import NO_INDICES, Indices, Mask, Texts, content_key, texts
from gnnviz.core.errors import UserError
from gnnviz.core.graph.collection import Collection as Collection
from gnnviz.core.graph.column import Column, column_keys, spelt_as_in
from gnnviz.core.graph.edges import Edges, MessageEdges
from gnnviz.core.graph.schema import DEFAULT_RELATION, DEFAULT_TYPE, Kinds, Schema

MASK_COLUMNS = ("train_mask", "val_mask", "test_mask")
"""The boolean columns that hold a dataset's own split, named as in DGL and PyG.

They are in ndata, gdata or edata, whichever is split. With k splits they have k columns.
"""
_DATA_FIELDS = {"ndata", "edata", "label", "features", "type_column", "relation_column"}


@dataclass(frozen=True, eq=False)
class Graph:
    """Named nodes and edge rows exactly as listed. Two graphs are equal when their content is.

    `label` names the ndata column of classes, and `features` the columns that a model reads
    unless told otherwise. With a `collection`, this is a batch of graphs, as in `dgl.batch`.

    `type_column` names the ndata column of node types, and `relation_column` the edata column of
    relations. A type has only the columns in which one of its nodes holds a value: its rows of
    the others are NaN, or empty if the column is sparse.
    """

    names: Texts
    src: Indices
    dst: Indices
    directed: bool = False
    ndata: Mapping[str, Column] = field(default_factory=dict)
    edata: Mapping[str, Column] = field(default_factory=dict)
    label: str | None = None
    features: tuple[str, ...] = ()
    collection: Collection | None = None
    type_column: str | None = None
    relation_column: str | None = None

    def __post_init__(self) -> None:
        for end in ("src", "dst"):
            object.__setattr__(self, end, np.asarray(getattr(self, end), dtype=np.int64))
        if len(self.src) != len(self.dst):
            raise ValueError("src and dst differ in length")
        for columns, rows in ((self.ndata, self.num_nodes), (self.edata, self.num_rows)):
            for name, column in columns.items():
                if len(column) != rows:
                    raise ValueError(f"column {name!r} has {len(column)} rows, not {rows}")
        for role in (self.label, self.type_column, *self.features):
            if role is not None and role not in self.ndata:
                raise ValueError(f"there is no ndata column {role!r}")
        if self.relation_column is not None and self.relation_column not in self.edata:
            raise ValueError(f"there is no edata column {self.relation_column!r}")

    @classmethod
    def empty(cls, *, directed: bool = False) -> Graph:
        return cls(texts(()), NO_INDICES, NO_INDICES, directed)

    @classmethod
    def numbered(
        cls, src: ArrayLike, dst: ArrayLike, num_nodes: int | None = None, *, directed: bool = False
    ) -> Graph:
        """Nodes named 0, 1, 2 and so on, as in `dgl.graph((src, dst))`."""
        senders, receivers = np.asarray(src, dtype=np.int64), np.asarray(dst, dtype=np.int64)
        if num_nodes is None:
            num_nodes = int(max(senders.max(initial=-1), receivers.max(initial=-1))) + 1
        return cls(texts(range(num_nodes)), senders, receivers, directed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return (
            f"Graph(nodes={self.num_nodes}, rows={self.num_rows}, directed={self.directed}, "
            f"ndata={list(self.ndata)}, edata={list(self.edata)})"
        )

    @property
    def num_nodes(self) -> int:
        return len(self.names)

    @property
    def num_rows(self) -> int:
        return len(self.src)

    @cached_property
    def num_edges(self) -> int:
        """As people count them: an undirected edge that is listed both ways is one edge."""
        loops = np.count_nonzero(self.src == self.dst)
        if self.directed or len(self.messages) == 2 * self.num_rows - loops:
            return self.num_rows
        return self.num_rows - self.rows_by_relation(merge_reverses=True).count_mirrors()

    @cached_property
    def structure_key(self) -> str:
        """Changes with the topology, and not with names or data."""
        return content_key(self.num_nodes, self.src, self.dst, self.directed)

    @cached_property
    def names_key(self) -> str:
        return content_key(self.names)

    @cached_property
    def key(self) -> str:
        return content_key(
            self.structure_key,
            self.names_key,
            column_keys(self.ndata),
            column_keys(self.edata),
            self.label,
            tuple(self.features),
            self.type_column,
            self.relation_column,
            None if self.collection is None else self.collection.key,
        )

    @cached_property
    def messages(self) -> MessageEdges:
        """The listed rows plus, when undirected, each reverse that its relation lacks."""
        rows = np.arange(self.num_rows)
        if self.directed:
            return MessageEdges(self.src, self.dst, self.num_nodes, rows)
        added = np.flatnonzero(self.rows_by_relation(merge_reverses=True).one_way())
        return MessageEdges(
            np.concatenate([self.src, self.dst[added]]),
            np.concatenate([self.dst, self.src[added]]),
            self.num_nodes,
            np.concatenate([rows, added]),
        )

    @property
    def is_typed(self) -> bool:
        return self.type_column is not None or self.relation_column is not None

    @cached_property
    def schema(self) -> Schema:
        types = Kinds.of(self._types, self.num_nodes, DEFAULT_TYPE)
        return Schema(self.messages, types, self.row_relations)

    @property
    def row_relations(self) -> Kinds:
        return Kinds.of(self._relations, self.num_rows, DEFAULT_RELATION)

    @property
    def _types(self) -> Column | None:
        return None if self.type_column is None else self.ndata[self.type_column]

    @property
    def _relations(self) -> Column | None:
        return None if self.relation_column is None else self.edata[self.relation_column]

    @cached_property
    def features_by_type(self) -> dict[str, tuple[str, ...]]:
        """For each node type, those of `features` that it has."""
        holders = {name: self.schema.types_with(self.ndata[name]) for name in self.features}
        return {
            node_type.name: tuple(name for name in self.features if holders[name][place])
            for place, node_type in enumerate(self.schema.types)
        }

    @cached_property
    def labelled_types(self) -> tuple[str, ...]:
        if self.label is None:
            return ()
        holders = np.flatnonzero(self.schema.types_with(self.ndata[self.label]))
        return tuple(self.schema.types[place].name for place in holders)

    def rows_by_relation(self, *, merge_reverses: bool = False) -> Edges:
        """The rows among renumbered nodes, so that only rows of one relation repeat or mirror.

        With `merge_reverses`, `rev_cites` mirrors `cites`.
        """
        rows = Edges(self.src, self.dst, self.num_nodes)
        if self.relation_column is None:
            return rows
        relations = self.row_relations
        return rows.split_by(
            relations.with_reverses_merged() if merge_reverses else relations.codes
        )

    def with_data(self, **changes: Any) -> Graph:
        """Like `replace` for ndata, edata and their roles, keeping what the topology cached.

        The types and the relations go with their columns.
        """
        for role, table in (("type_column", "ndata"), ("relation_column", "edata")):
            if table in changes and getattr(self, role) not in changes[table]:
                changes.setdefault(role, None)
        changed = replace(self, **changes)
        if not changes.keys() <= _DATA_FIELDS:
            return changed
        kept = {"structure_key", "names_key"}
        if changed._relations is self._relations:
            kept |= {"messages", "num_edges"}
            if changed._types is self._types:
                kept.add("schema")
        for cached in vars(self).keys() & kept:
            vars(changed)[cached] = vars(self)[cached]
        return changed

    def warmed(self) -> Graph:
        """Itself, with what every view reads computed: call it off the window's thread."""
        edges = self.messages
        _ = self.key, self.num_edges, edges.in_degrees, edges.out_degrees, edges.incoming
        if self.is_typed:
            _ = self.schema.relations, self.features_by_type
        label = self.ndata.get(self.label or "")
        if label is not None and not label.is_vector and label.values.dtype.kind != "f":
            _ = label.kept_classes
        return self

    def index_of(self, name: str) -> int:
        matches = np.flatnonzero(self.names == name)
        if not len(matches):
            raise UserError(f"The graph has no node named {name!r}.")
        return int(matches[0])

    def node_column(self, name: str) -> Column:
        return self.ndata[spelt_as_in(self.ndata, name, "node")]

    def edge_column(self, name: str) -> Column:
        return self.edata[spelt_as_in(self.edata, name, "edge")]

    def mask(self, name: str, fold: int = 0) -> Mask:
        """One of `MASK_COLUMNS`, of one of its splits; all false where the graph lacks it."""
        if name not in self.ndata:
            return np.zeros(self.num_nodes, dtype=bool)
        chosen = np.asarray(self.ndata[name].dense() == 1)
        return chosen[:, fold].copy() if chosen.ndim > 1 else chosen

    def subgraph(self, nodes: Indices) -> Graph:
        """The given nodes, in that order, and the rows among them."""
        renumbered = np.full(self.num_nodes, -1, dtype=np.int64)
        renumbered[nodes] = np.arange(len(nodes))
        src, dst = renumbered[self.src], renumbered[self.dst]
        rows = np.flatnonzero((src >= 0) & (dst >= 0))
        return replace(
            self,
            names=self.names[nodes],
            src=src[rows],
            dst=dst[rows],
            ndata={name: column.take(nodes) for name, column in self.ndata.items()},
            edata={name: column.take(rows) for name, column in self.edata.items()},
            collection=None,
        )

    def member(self, index: int) -> Graph:
        """One graph of a collection. Nodes that were numbered across all graphs start from 0."""
        if self.collection is None:
            raise UserError("This is a single graph, not a collection.")
        start, stop = self.collection.offsets[index : index + 2].tolist()
        member = self.subgraph(np.arange(start, stop))
        for first in (0, 1):
            if np.array_equal(member.names, texts(range(first + start, first + stop))):
                return replace(member, names=texts(range(stop - start)))
        return member

    def indices_in(self, other: Graph) -> Indices:
        """Where each of these nodes is in `other`, by name; -1 where it is absent."""
        if self.names is other.names or self.names_key == other.names_key:
            return np.arange(self.num_nodes)
        # Most edits leave most names where they were, counted from one end or the other.
        places = np.full(self.num_nodes, -1, dtype=np.int64)
        for shift in (0, other.num_nodes - self.num_nodes):
            nodes = np.arange(max(-shift, 0), min(self.num_nodes, other.num_nodes - shift))
            kept = nodes[self.names[nodes] == other.names[nodes + shift]]
            places[kept] = kept + shift
        free = np.delete(np.arange(other.num_nodes), places[places >= 0])
        index_of = dict(zip(other.names[free].tolist(), free.tolist(), strict=True))
        places[places < 0] = [index_of.get(name, -1) for name in self.names[places < 0].tolist()]
        return places
