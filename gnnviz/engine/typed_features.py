"""The features of a graph with several node types: each type's own, and some for those without."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from gnnviz.core.arrays import NO_INDICES, Indices, Mask
from gnnviz.core.graph import Graph
from gnnviz.core.graph.schema import NodeType
from gnnviz.core.limits import FEATURE_CELLS
from gnnviz.core.presets import model_info
from gnnviz.core.specs import ModelSpec
from gnnviz.core.wording import listed
from gnnviz.engine.feature_parts import Part, one_hot, side_by_side
from gnnviz.engine.scaling import Matrix

MEAN_HOPS = 2
"""How far neighbours' means are passed on. Two hops reach most nodes, and more would blur."""
_FEW_FEATURES = 32
_HUB_DEGREE = 50
"""A type with this many edges a node is a set of categories, such as genres or venues."""

Fit = Callable[[Graph, Sequence[str]], list[Part]]


class TypedFeatures:
    """Each type's features are scaled by its own nodes, and fill columns of their own.

    A node of a type without features gets the mean of its neighbours' rows. It is also told apart
    from its fellows, by a one-hot column, where that mean would say little.
    """

    def __init__(self, graph: Graph, spec: ModelSpec, names: Sequence[str], fit: Fit) -> None:
        schema = graph.schema
        holders = {name: schema.types_with(graph.ndata[name]) for name in names}
        self._names, self._parts, featureless = {}, {}, []
        for place, node_type in enumerate(schema.types):
            own = [name for name in names if holders[name][place]]
            if own:
                self._names[node_type.name] = own
                self._parts[node_type.name] = fit(_table(graph, node_type.nodes, own), own)
            else:
                featureless.append(node_type)
        self._own_width = sum(part.width for parts in self._parts.values() for part in parts)
        takes_means = spec.featureless != "one-hot" and model_info(spec.kind).uses_edges
        self.averaged = [each.name for each in featureless] if takes_means else []
        """The types that get their neighbours' mean, and whose input so depends on the edges."""
        told_apart = [each for each in featureless if self._needs_identity(graph, spec, each)]
        self._told_apart = [each.name for each in told_apart]
        nodes = np.concatenate([NO_INDICES, *(each.nodes for each in told_apart)])
        self._identified = _table(graph, nodes, ())

    def _needs_identity(self, graph: Graph, spec: ModelSpec, node_type: NodeType) -> bool:
        if spec.featureless != "auto":
            return spec.featureless == "one-hot"
        edges = graph.messages
        degree = np.maximum(edges.in_degrees, edges.out_degrees)[node_type.nodes].mean()
        return bool(self._own_width < _FEW_FEATURES or degree >= _HUB_DEGREE)

    @property
    def width(self) -> int:
        return self._own_width + self._identified.num_nodes

    def describe(self) -> str:
        texts = [
            f"{name}: {', '.join(part.describe() for part in parts)}"
            for name, parts in self._parts.items()
        ]
        if self.averaged:
            texts.append(f"{listed(self.averaged)}: their neighbours' mean")
        if self._told_apart and self._told_apart == self.averaged:
            texts[-1] += " and one-hot"
        elif self._told_apart:
            texts.append(f"{listed(self._told_apart)}: one-hot")
        return "; ".join(texts)

    def column_names(self) -> list[str]:
        names = [
            f"{type_name}: {name}"
            for type_name, parts in self._parts.items()
            for part in parts
            for name in part.column_names()
        ]
        return names + [f"is node {name}" for name in self._identified.names]

    def columns_by_type(self) -> dict[str, Indices]:
        """Where the features of each type that has any stand."""
        columns: dict[str, Indices] = {}
        start = 0
        for name, parts in self._parts.items():
            columns[name] = np.arange(start, start + sum(part.width for part in parts))
            start += len(columns[name])
        return columns

    def encode(self, graph: Graph) -> Matrix:
        nodes = graph.schema.nodes_by_type
        blocks, has_row = [], np.zeros(graph.num_nodes, dtype=bool)
        for name, parts in self._parts.items():
            rows = nodes.get(name, NO_INDICES)
            table = _table(graph, rows, self._names[name])
            blocks += [_spread(part.encode(table), rows, graph.num_nodes) for part in parts]
            has_row[rows] = True
        values = side_by_side(blocks) if blocks else np.zeros((graph.num_nodes, 0), np.float32)
        if self.averaged:
            values = _with_neighbours_means(values, has_row, graph)
        if not self._identified.num_nodes:
            return values
        identities = one_hot(graph.indices_in(self._identified), self._identified.num_nodes)
        return side_by_side([values, identities])


def _table(graph: Graph, nodes: Indices, names: Sequence[str]) -> Graph:
    """Some nodes and some of their columns, without edges."""
    ndata = {name: graph.ndata[name].take(nodes) for name in names if name in graph.ndata}
    return Graph(graph.names[nodes], NO_INDICES, NO_INDICES, ndata=ndata)


def _spread(values: Matrix, rows: Indices, count: int) -> Matrix:
    """Those rows of a matrix that is otherwise zero."""
    ones = np.ones(len(rows), np.float32)
    return csr_array((ones, (rows, np.arange(len(rows)))), (count, len(rows))) @ values


def _with_neighbours_means(values: Matrix, has_row: Mask, graph: Graph) -> Matrix:
    """Along edges either way, nearest types first."""
    ends = np.stack([graph.src, graph.dst])
    src, dst = np.concatenate([ends, ends[::-1]], axis=1)
    has_row = has_row.copy()
    for _ in range(MEAN_HOPS):
        crossing = has_row[src] & ~has_row[dst]
        senders, receivers = src[crossing], dst[crossing]
        if not len(senders):
            break
        shares = (1 / np.bincount(receivers)[receivers]).astype(np.float32)
        if isinstance(values, csr_array):
            sent = np.bincount(receivers, np.diff(values.indptr)[senders])
            cells = int(sent.clip(max=values.shape[1]).sum())
            FEATURE_CELLS.check(cells, "The neighbours' mean features", "Choose one-hot instead.")
        means = csr_array((shares, (receivers, senders)), (len(has_row), len(has_row)))
        values = values + means @ values
        has_row[receivers] = True
    return values
