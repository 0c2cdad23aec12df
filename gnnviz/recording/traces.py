"""The traces that a recording keeps: of its graph, of its collection's graphs, of drawn batches."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gnnviz.core.arrays import Indices, concatenated_ranges
from gnnviz.core.errors import UserError
from gnnviz.core.graph.column import Column
from gnnviz.core.run import Frame
from gnnviz.core.trace import Trace
from gnnviz.core.trace.batches import BatchTrace
from gnnviz.formats.columns import matrix_column
from gnnviz.recording.adapters.fields import PYG_IDS, fields_of, is_sampled
from gnnviz.recording.backward import with_backward
from gnnviz.recording.budget import column_bytes
from gnnviz.recording.capture.calls import Arguments, leaves
from gnnviz.recording.capture.listener import Batch
from gnnviz.recording.plan import Plan

TRACE_NUMBERS = 32_000_000
"""How many numbers a stored trace keeps; its largest arrays are left out first."""
_SECONDS_FOR_SINGLE_GRAPHS = 0.2
_FEWEST_SINGLE_GRAPHS = 3
_DRAWN_BATCHES = 3


@dataclass(frozen=True, eq=False)
class DrawnBatch:
    """One that the script's sampler made."""

    arguments: Arguments
    nodes: Any
    """PyG's node ids, by type if there are several. DGL's blocks hold their own."""

    @classmethod
    def of(cls, arguments: Arguments, batch: Batch | None) -> "DrawnBatch | None":
        values = list(arguments.leaves().values())
        values += [] if batch is None else [value for _, value in leaves(batch.content)]
        if (graph := next(filter(is_sampled, values), None)) is None:
            return None
        fields = fields_of(graph)
        ids = {name.rpartition(".")[0]: fields[name] for name in fields if name.endswith(PYG_IDS)}
        return cls(arguments, ids.get("", ids) if ids else None)

    def trace(self, plan: Plan) -> Trace:
        return _compact(plan.model.trace(self.arguments, plan.graph, self.nodes))


class DrawnBatches:
    """The first sampled batches of each epoch that may yet be traced."""

    def __init__(self) -> None:
        self.may_be_sampled = True
        self._by_epoch: dict[int, list[DrawnBatch]] = {}

    def add(self, epoch: int, arguments: Arguments, batch: Batch | None) -> None:
        kept = self._by_epoch.setdefault(epoch, [])
        if len(kept) < _DRAWN_BATCHES:
            drawn = DrawnBatch.of(arguments, batch)
            self.may_be_sampled = drawn is not None
            if drawn is not None:
                kept.append(drawn)

    def of(self, epoch: int) -> list[DrawnBatch]:
        """The trained model's epoch has no steps, and takes those of the one before."""
        return self._by_epoch.get(epoch) or self._by_epoch.get(epoch - 1, [])

    def forget_before(self, epoch: int) -> None:
        self._by_epoch = {at: drawn for at, drawn in self._by_epoch.items() if at >= epoch}


def trace_of(plan: Plan, wants_backward: Callable[[Trace], bool]) -> Trace:
    """Of the whole graph, or of a collection's first."""
    members = plan.inputs.members
    if members is None:
        trace = plan.model.trace(plan.inputs.chunks[0].arguments, plan.graph)
        return _compact(with_backward(trace, plan) if wants_backward(trace) else trace)
    if plan.graph.collection is not None:
        return _of_members(plan, [0])
    everything = members.arguments(range(len(members.items)))
    return _compact(plan.model.trace(everything, plan.graph))


def member_traces(plan: Plan, frame: Frame, room: float) -> list[BatchTrace]:
    """Of as many graphs as there is room for, the worst predicted first."""
    assert plan.graph.collection is not None
    offsets, order = plan.graph.collection.offsets, plan.worst_first(frame)
    worst = BatchTrace(frame.epoch, _of_members(plan, order[:1]), order[:1])
    if plan.inputs.members.at_once > 1 and len(order) > 1:
        sizes = np.diff(offsets)[order]
        count = int(np.searchsorted(sizes.cumsum(), room / _bytes_for_a_node(worst.trace)))
        members = order[: max(count, 2)]
        batch = BatchTrace(frame.epoch, _of_members(plan, members), members)
        if trace_bytes(batch.trace) <= room and _divides(batch, worst, offsets):
            return [batch]
    traces, started = [worst], time.thread_time()
    room -= trace_bytes(worst.trace)
    for member in order[1:]:
        is_late = time.thread_time() - started > _SECONDS_FOR_SINGLE_GRAPHS
        if room < trace_bytes(worst.trace) or (is_late and len(traces) >= _FEWEST_SINGLE_GRAPHS):
            break
        traces.append(BatchTrace(frame.epoch, _of_members(plan, [member]), np.array([member])))
        room -= trace_bytes(traces[-1].trace)
    return traces


def numbers_in(trace: Trace) -> int:
    return sum(int(np.prod(array.shape)) for array in trace.arrays if array is not None)


def trace_bytes(trace: Trace) -> int:
    own = edge_bytes(trace) + sum(column_bytes(array) for array in trace.arrays if array)
    return own + (trace_bytes(trace.backward) if trace.backward else 0)


def edge_bytes(trace: Trace) -> int:
    wirings = {round_.wiring for round_ in trace.rounds}
    return sum(8 * (len(wiring.edges.src) + 3 * len(wiring.senders)) for wiring in wirings)


def _of_members(plan: Plan, members: Sequence[int] | Indices) -> Trace:
    assert plan.graph.collection is not None
    offsets, chosen = plan.graph.collection.offsets, np.asarray(members)
    graph = plan.graph.subgraph(concatenated_ranges(offsets[chosen], offsets[chosen + 1]))
    return _compact(plan.model.trace(plan.inputs.members.arguments(chosen.tolist()), graph))


def _bytes_for_a_node(trace: Trace) -> float:
    """With a margin, since graphs differ in their edges. Weights do not grow with the batch."""
    lengths = {trace.num_nodes}
    for round_ in trace.rounds:
        lengths |= {len(round_.wiring.edges.src), len(round_.wiring.senders)}
    growing = sum(column_bytes(array) for array in trace.arrays if array and len(array) in lengths)
    return 1.25 * max(growing + edge_bytes(trace), 1) / max(trace.num_nodes, 1)


def _divides(batch: BatchTrace, alone: BatchTrace, offsets: Indices) -> bool:
    """Whether a graph that is cut out of the batch's trace is as it is when traced alone."""
    assert alone.members is not None
    try:
        cut, single = batch.of_member(int(alone.members[0]), offsets), alone.trace
    except UserError:
        return False
    if len(cut.rounds) != len(single.rounds) or cut.output is None or single.output is None:
        return False
    for ours, theirs in zip(cut.rounds, single.rounds, strict=True):
        if not np.array_equal(ours.wiring.ends(), theirs.wiring.ends()):
            return False
    first, second = (trace.arrays[trace.output.index] for trace in (cut, single))  # type: ignore[union-attr]
    if first is None or second is None or first.values.size != second.values.size:
        return False
    return np.allclose(first.dense().ravel(), second.dense().ravel(), 1e-3, 1e-4, equal_nan=True)


def _compact(trace: Trace) -> Trace:
    """A bag of words, left dense, would be most of the trace."""

    def compact(array: Column | None) -> Column | None:
        is_matrix = array is not None and not array.is_sparse and array.values.ndim == 2
        return matrix_column(array.dense()) if array is not None and is_matrix else array

    backward = trace.backward and _compact(trace.backward)
    return replace(trace, arrays=tuple(map(compact, trace.arrays)), backward=backward)
