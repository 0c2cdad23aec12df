"""Which node of the graph each row of a recorded tensor stands for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from gnnviz.core.arrays import NO_INDICES, Indices
from gnnviz.core.graph import Graph
from gnnviz.core.trace.wiring import UNKNOWN
from gnnviz.recording.tracing.rows import (
    WRITING_INTO,
    effect,
    keeps_order,
    picked_rows,
    written_rows,
)
from gnnviz.recording.tracing.tape import Recorded, history

WHOLE = ""
"""In place of a node type: the nodes of every type, in the graph's order."""
_MOST_CHECKED_EDGES = 100_000


@dataclass(frozen=True, eq=False)
class _Rows:
    nodes: Indices
    declared: bool = True
    """False for a tensor that is no input, such as an embedding table, until edges bear it out."""


@dataclass(frozen=True, eq=False)
class Side:
    """What an adapter knows of a round's senders, or of its receivers."""

    count: int
    data: tuple[Recorded, ...] = ()
    """Tensors with a row for each."""
    node_type: str = WHOLE
    stated: Indices | None = None
    """The ids that the library gives them within their type, as on a sampled block."""


class NodeIds:
    """Ids are declared for the inputs and for each round's result, and follow the operations."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.extra_nodes: list[str] = []
        self._of_type: dict[str, Indices] = {WHOLE: np.arange(graph.num_nodes)}
        if graph.type_column is not None:
            self._of_type |= graph.schema.nodes_by_type
        self._inputs = dict(self._of_type)
        self._rows: WeakKeyDictionary[Recorded, _Rows | None] = WeakKeyDictionary()

    def take_sample(self, ids: Mapping[str, Indices]) -> None:
        """The inputs hold these nodes of each type, and not the whole graph."""
        self._inputs = {self._type(name): self._in_graph(name, ids[name]) for name in ids}

    def declare(self, tensor: Recorded, nodes: Indices) -> None:
        self._rows[tensor] = _Rows(nodes)

    def declare_input(self, tensor: Recorded, node_type: str = WHOLE) -> None:
        nodes = self._input_nodes(node_type)
        is_data = tensor.value.is_floating_point() or tensor.value.shape[:1] != (2,)
        if is_data and len(nodes) == tensor.rows:
            self.declare(tensor, nodes)

    def extra_node(self, name: str) -> int:
        """The number of a node that the model adds to the graph."""
        if name not in self.extra_nodes:
            self.extra_nodes.append(name)
        return self.graph.num_nodes + self.extra_nodes.index(name)

    def of(self, tensor: Recorded) -> Indices | None:
        return _nodes(self._rows_of(tensor))

    def same_rows(self, earlier: Recorded, later: Recorded) -> bool:
        if earlier in later.parents and keeps_order(later, earlier):
            return True
        nodes, later_nodes = self.of(earlier), self.of(later)
        return nodes is not None and later_nodes is not None and np.array_equal(nodes, later_nodes)

    def of_type(self, tensor: Recorded, node_type: str) -> Indices:
        """Of a tensor that a layer was given as that type's features."""
        nodes = self.of(tensor)
        if nodes is None and len(self._input_nodes(node_type)) == tensor.rows:
            return self._input_nodes(node_type)
        return _unknown(tensor.rows) if nodes is None else nodes

    def ends(
        self, src: Indices, dst: Indices, sending: Side, receiving: Side, *, leading: bool
    ) -> tuple[Indices, Indices]:
        """The senders' and receivers' nodes. `leading`: the receivers are the first senders.

        Rows are named by their data, else by the library's ids, else by position: whichever comes
        first under which the edges are the graph's. A model may also make edges of its own, and
        then only rows that come from the inputs have a name.
        """
        senders, receivers = self._by_data(sending), self._by_data(receiving)
        first_senders = senders and replace(senders, nodes=senders.nodes[: receiving.count])
        if sending.node_type != receiving.node_type:
            first_senders = None
        elif leading:
            receivers = first_senders
        by_data = _nodes(senders)
        proposals = [
            (by_data, _nodes(receivers)),
            (by_data, self._stated(receiving)),
            (by_data, _nodes(first_senders)),
            (self._stated(sending), self._stated(receiving)),
            (self._by_position(sending), self._by_position(receiving)),
        ]
        whole = [
            (one, other)
            for one, other in proposals
            if one is not None and other is not None and len(other) == receiving.count
        ]
        declared = _if_declared(senders, sending), _if_declared(receivers, receiving)
        if not all(_same_ends(proposal, declared) for proposal in whole):
            fitting = (ends for ends in whole if self.are_edges(ends[0][src], ends[1][dst]))
            declared = next(fitting, declared)
        return self._with_virtual_node(src, dst, *declared)

    def are_edges(self, sources: Indices, targets: Indices) -> bool:
        """Whether the graph joins these pairs, either way. Loops and added nodes may be new."""
        step = len(sources) // _MOST_CHECKED_EDGES + 1
        sources, targets = sources[::step], targets[::step]
        low, high = np.minimum(sources, targets), np.maximum(sources, targets)
        real = (low != high) & (low != UNKNOWN) & (high < self.graph.num_nodes)
        pairs = low[real].astype(np.int64) * self.graph.num_nodes + high[real]
        return bool((self._pairs[self._pairs.searchsorted(pairs)] == pairs).all())

    @cached_property
    def _pairs(self) -> Indices:
        """Sorted, and closed by a pair beyond all others, so that a search never falls off."""
        graph = self.graph
        low, high = np.minimum(graph.src, graph.dst), np.maximum(graph.src, graph.dst)
        pairs = np.sort(low.astype(np.int64) * graph.num_nodes + high)
        return np.append(pairs, graph.num_nodes**2)

    def _input_nodes(self, node_type: str) -> Indices:
        return self._inputs.get(self._type(node_type), NO_INDICES)

    def _type(self, name: str) -> str:
        """DGL has a name for the one type of a plain graph, too."""
        return name if name in self._of_type else WHOLE

    def _in_graph(self, node_type: str, ids: Indices) -> Indices:
        nodes = np.append(self._of_type[self._type(node_type)], UNKNOWN)
        return nodes[np.where((ids >= 0) & (ids < len(nodes)), ids, UNKNOWN)]

    def _by_data(self, side: Side) -> _Rows | None:
        fitting = (self._rows_of(tensor) for tensor in side.data if tensor.rows == side.count)
        return _surest(list(fitting))

    def _stated(self, side: Side) -> Indices | None:
        return None if side.stated is None else self._in_graph(side.node_type, side.stated)

    def _by_position(self, side: Side) -> Indices | None:
        nodes = self._input_nodes(side.node_type)
        if side.count < len(nodes):
            return None
        return np.append(nodes, _unknown(side.count - len(nodes)))

    def _with_virtual_node(
        self, src: Indices, dst: Indices, senders: Indices, receivers: Indices
    ) -> tuple[Indices, Indices]:
        """Names the one row that is no node of the graph and yet hears from all of them."""
        nameless = np.flatnonzero(receivers == UNKNOWN)
        if len(nameless) != 1 or not np.array_equal(senders, receivers):
            return senders, receivers
        heard = np.unique(senders[src[dst == nameless[0]]])
        if np.count_nonzero(heard != UNKNOWN) < self.graph.num_nodes:
            return senders, receivers
        nodes = np.where(receivers == UNKNOWN, self.extra_node("virtual node"), receivers)
        return nodes, nodes

    def _rows_of(self, tensor: Recorded) -> _Rows | None:
        for step in history([tensor], stops_at=self._rows.__contains__):
            if step not in self._rows:
                self._rows[step] = self._derive(step)
        return self._rows[tensor]

    def _derive(self, step: Recorded) -> _Rows | None:
        if not step.parents:
            nodes = self._of_type[WHOLE]
            is_table = step.op in ("", "arange", "eye") and step.rows == len(nodes)
            return _Rows(nodes, declared=False) if is_table else None
        first = self._rows.get(step.parents[0])
        if first and (picked := picked_rows(step)) is not None:
            return replace(first, nodes=first.nodes[picked])
        if step.op in ("cat", "concat") and effect(step, step.parents[0]) == "picks":
            return self._joined(step.parents)
        if step.op in WRITING_INTO:
            return self._written(step, first)
        if step.op == "pad" and first and _pads_only_after(step):
            return replace(first, nodes=np.append(first.nodes, _unknown(step.rows))[: step.rows])
        if step.is_reshaped and not first and step.origin().rows == step.rows:
            return self._rows.get(step.origin())
        known = [parent for parent in step.parents if self._rows.get(parent)]
        return _surest([self._rows[parent] for parent in known if keeps_order(step, parent)])

    def _written(self, step: Recorded, into: _Rows | None) -> _Rows | None:
        """`out[rows] = h` brings the nodes of `h` to those rows of `out` that stood for none."""
        rows, source = written_rows(step), self._rows.get(step.parents[-1])
        if rows is None or source is None or len(rows) != len(source.nodes):
            return into
        nodes = _unknown(step.rows) if into is None else into.nodes.copy()
        nodes[rows] = np.where(nodes[rows] == UNKNOWN, source.nodes, nodes[rows])
        return replace(into or source, nodes=nodes)

    def _joined(self, parts: list[Recorded]) -> _Rows | None:
        found = [self._rows.get(part) for part in parts]
        if not any(found):
            return None
        nodes = [
            rows.nodes if rows else _unknown(part.rows)
            for part, rows in zip(parts, found, strict=True)
        ]
        return _Rows(np.concatenate(nodes), all(rows.declared for rows in found if rows))


def _nodes(rows: _Rows | None) -> Indices | None:
    return None if rows is None else rows.nodes


def _surest(options: list[_Rows | None]) -> _Rows | None:
    return max(filter(None, options), key=lambda rows: rows.declared, default=None)


def _if_declared(rows: _Rows | None, side: Side) -> Indices:
    if rows and rows.declared and len(rows.nodes) == side.count:
        return rows.nodes
    return _unknown(side.count)


def _same_ends(one: tuple[Indices, Indices], other: tuple[Indices, Indices]) -> bool:
    return np.array_equal(one[0], other[0]) and np.array_equal(one[1], other[1])


def _unknown(count: int) -> Indices:
    return np.full(count, UNKNOWN)


def _pads_only_after(step: Recorded) -> bool:
    """`pad` lists what goes before and after each axis, from the last axis to the first."""
    amounts, before_rows = step.argument(1, "pad"), 2 * (step.value.ndim - 1)
    return len(amounts) <= before_rows or amounts[before_rows] == 0
