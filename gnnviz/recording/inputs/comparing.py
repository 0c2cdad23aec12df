"""Whether a call is on the whole graph, and on the same data as another."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from gnnviz.recording.adapters import is_graph, library_of
from gnnviz.recording.adapters.fields import (
    GRAPH,
    edge_count,
    fields_of,
    is_sampled,
    node_counts,
    sampled_graph,
)
from gnnviz.recording.capture.calls import Arguments, Path, same_tensor
from gnnviz.recording.capture.listener import Batch


def covers(arguments: Arguments, batch: Batch | None, native: Any) -> bool:
    """Whether a call is on the whole graph, and not on a batch that was cut from it."""
    values = list(arguments.leaves().values())
    if any(map(is_sampled, values)) or (batch is not None and _is_cut(batch, values)):
        return False
    if native is None:
        return True
    counts = node_counts(native)
    if graphs := [value for value in values if is_graph(value)]:
        return sum(node_counts(graphs[0]).values()) == sum(counts.values())
    matrices = [v for v in values if isinstance(v, Tensor) and v.ndim > 1 and v.is_floating_point()]
    return not matrices or any(len(matrix) in counts.values() for matrix in matrices)


def _is_cut(batch: Batch, values: list[Any]) -> bool:
    """A sample may reach every node of a small graph, in another order."""
    fields = fields_of(batch.content).values()
    is_part = sampled_graph(batch.loader) is not None or len(batch.loader) > 1
    if not is_part or not any(map(is_graph, fields)):
        return False
    return any(same_tensor(field, value) for field in fields for value in values)


def same_arguments(first: Arguments, second: Arguments, ignored: Iterable[Path] = ()) -> bool:
    """Passing an argument by position, by keyword or as `None` makes no difference."""
    are_positional = not first.kwargs and not second.kwargs
    if are_positional and list(map(id, first.args)) == list(map(id, second.args)):
        return True
    ours, theirs = (
        [v for path, v in arguments.leaves().items() if v is not None and path not in ignored]
        for arguments in (first, second)
    )
    return len(ours) == len(theirs) and all(map(same_value, ours, theirs))


def same_value(first: Any, second: Any) -> bool:
    if first is second or same_tensor(first, second):
        return True
    if not (is_graph(first) and is_graph(second)):
        return isinstance(first, str | int | float) and first == second
    if edge_count(first) != edge_count(second):
        return False
    ours, theirs = fields_of(first), fields_of(second)
    if library_of(first) == "dgl":
        for graph, fields in ((first, ours), (second, theirs)):
            ends = (torch.stack(graph.edges(etype=kind)) for kind in graph.canonical_etypes)
            fields["ends"] = torch.cat(list(ends), dim=1)
    shared = (name for name in ours if name in theirs and name != GRAPH)
    return all(same_value(ours[name], theirs[name]) for name in shared)
