"""Finds where the first NaN or infinity was made."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.core.arrays import NO_INDICES, Indices
from gnnviz.core.run.facts import FirstNan
from gnnviz.recording.adapters import is_graph
from gnnviz.recording.adapters.fields import fields_of, node_counts
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.losses.record import Node, inputs_of, operation, shape_at
from gnnviz.recording.monitor.autograd import Record, layer_under, saved
from gnnviz.recording.monitor.replay import OperationWatcher, Pass, dense_floats, operation_name
from gnnviz.recording.monitor.source import Source, present_place

_NEEDS_POSITIVE = ("log", "log2", "log10", "sqrt", "rsqrt", "pow")
_UNFILLED = ("empty", "empty_like", "new_empty", "new")
_STEEP_AT_ZERO = {
    "Sqrt": "sqrt", "Rsqrt": "rsqrt", "Log": "log", "Pow": "pow", "Std": "std", "Acos": "acos",
    "Asin": "asin", "Atanh": "atanh", "Reciprocal": "reciprocal", "Div": "div",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Located:
    """A fact whose rows are those of a tensor, and not yet the graph's nodes."""

    fact: FirstNan
    rows: Indices
    length: int
    order: int = 0
    """Rises along a pass."""


def is_finite(tensor: Tensor) -> bool:
    """The sum is much quicker, and seldom overflows."""
    values = tensor.detach()
    values = values.coalesce().values() if values.is_sparse else values
    return math.isfinite(values.sum()) or bool(values.isfinite().all())


def holds_nan(tensor: Tensor) -> bool:
    """Minus infinity alone may be a mask."""
    return math.isnan(tensor.detach().sum()) and bool(tensor.isnan().any())


def _located(fact: FirstNan, tensor: Tensor) -> Located:
    values = tensor.detach().reshape(len(tensor) if tensor.ndim else 1, -1)
    is_nan = values.isnan().any(dim=1)
    bad = is_nan if is_nan.any() else ~values.isfinite().all(dim=1)
    rows = np.flatnonzero(bad.cpu().numpy())
    made = "NaN" if is_nan.any() else "infinity"
    return Located(replace(fact, made=made, rows=len(rows)), rows, len(values))


def row_counts(arguments: Arguments) -> set[int]:
    """How many rows a tensor has if they stand for nodes."""
    values = list(arguments.leaves().values())
    counts = {count for graph in filter(is_graph, values) for count in node_counts(graph).values()}
    return counts or {len(each) for each in dense_floats(values)[:1] if each.ndim > 1}


class _Provenance(OperationWatcher):
    """Follows every value that is not finite from the operation that made it.

    Libraries make infinities on purpose and then mask them, so the first is not always the one.
    """

    def __init__(self, layers: Mapping[nn.Module, str], arguments: Arguments) -> None:
        super().__init__(layers)
        self._origins: dict[int, tuple[Tensor, Located]] = {}
        self._latest: Located | None = None
        self._numbers = itertools.count(1)
        self._node_rows = row_counts(arguments)

    def origin_of(self, tensor: Tensor) -> Located:
        if id(tensor) in self._origins:
            return self._origins[id(tensor)][1]
        # DGL's kernels pass values on unseen. With nothing before, it came from outside.
        if self._latest is not None:
            return self._latest
        is_by_node = tensor.ndim and len(tensor) in self._node_rows
        operand = "features" if is_by_node else "edge data or other inputs"
        return _located(FirstNan(stage="input", operand=operand, layers=self.layer), tensor)

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, inputs = operation_name(function), dense_floats((args, kwargs or {}))
        spoilt = [each for each in inputs if not is_finite(each)]
        # An operation in place overwrites what would explain its result.
        operand = "" if spoilt else _operand_text(name, inputs)
        origins = [self.origin_of(each) for each in spoilt]
        result = function(*args, **(kwargs or {}))
        for output in dense_floats(args[0] if name == "setitem" else result):
            if name in _UNFILLED or is_finite(output):
                self._origins.pop(id(output), None)
                continue
            if origins:
                origin = self._placed(min(origins, key=lambda each: each.order), output)
            else:
                where: dict[str, Any] = {"layers": self.layer, "place": present_place()}
                fact = FirstNan(stage="forward", operation=name, operand=operand, **where)
                origin = replace(_located(fact, output), order=next(self._numbers))
            self._origins[id(output)], self._latest = (output, origin), origin
        return result

    def _placed(self, origin: Located, output: Tensor) -> Located:
        """What was made on the edges is placed at the first nodes that it reaches."""
        is_placed = origin.length in self._node_rows
        if is_placed or not output.ndim or len(output) not in self._node_rows:
            return origin
        return replace(_located(origin.fact, output), fact=origin.fact, order=origin.order)


def _operand_text(name: str, inputs: list[Tensor]) -> str:
    if not inputs:
        return "zero" if name in ("div", "reciprocal", *_NEEDS_POSITIVE) else ""
    if not inputs[0].numel():
        return "no rows"
    if name in _NEEDS_POSITIVE and bool((inputs[0] < 0).any()):
        return "a negative number"
    if name in ("div", "reciprocal", *_NEEDS_POSITIVE):
        is_huge = name == "pow" and not bool((inputs[0] == 0).any())
        return "very large numbers" if is_huge else "zero"
    return "" if name in ("std", "var", "acos", "asin", "atanh") else "very large numbers"


def forward_origin(forward: Pass, layers: Mapping[nn.Module, str]) -> Located | None:
    """`None` where the pass gives finite numbers when it is run again."""
    watcher = _Provenance(layers, forward.arguments)
    spoilt = [each for each in dense_floats(forward.attempt(watcher)) if not is_finite(each)]
    if not spoilt:
        return None
    origin = watcher.origin_of(spoilt[0])
    is_unseen = origin.fact.stage == "input" and all(map(is_finite, _data_of(forward)))
    if is_unseen:
        unseen = replace(origin.fact, stage="forward", operation="", operand="")
        return replace(origin, fact=unseen)
    return origin


def _data_of(forward: Pass) -> Iterator[Tensor]:
    yield from dense_floats(list(fields_of(list(forward.arguments.leaves().values())).values()))
    for module in forward.model.root.modules():
        yield from dense_floats([*vars(module).values(), *module.buffers(recurse=False)])


def loss_origin(record: Record, source: Source, loss: Tensor) -> Located:
    """For a loss that is not finite though the model's output is."""
    made = "NaN" if bool(loss.isnan()) else "infinity"
    fact = FirstNan(stage="loss", made=made, place=source.loss_place())
    for node in reversed(list(record.reader_of)):
        if (cause := _cause_at(node)) is not None:
            name, operand = cause
            place = source.use_of((name,)) or fact.place
            fact = replace(fact, operation=name, operand=operand, place=place)
            break
    return Located(fact, NO_INDICES, 0)


def _cause_at(node: Node) -> tuple[str, str] | None:
    name = operation(node)
    if "Loss" in name or "Entropy" in name or name == "Mean":
        if hasattr(node, "_input_metadata") and not math.prod(shape_at(inputs_of(node)[0])):
            return "mean", "no rows"
        target = saved(node, "target")
        if target is not None and target.is_floating_point() and not is_finite(target):
            return "", "a target that is NaN"
    elif name == "Log" and (given := saved(node, "self")) is not None and (given <= 0).any():
        return "log", "a negative number" if (given < 0).any() else "zero"
    elif name in ("Sqrt", "Exp") and (result := saved(node, "result")) is not None:
        if not is_finite(result):
            return name.lower(), "a negative number" if name == "Sqrt" else "very large numbers"
    elif name == "Div" and (divisor := saved(node, "other")) is not None and (divisor == 0).any():
        return "div", "zero"
    return None


def steep_nodes(record: Record, *, with_divisions: bool) -> list[Node]:
    """The operations that can give a gradient which is not finite from a value that is."""
    nodes = record.nodes(*(name for name in _STEEP_AT_ZERO if with_divisions or name != "Div"))
    return [node for node in nodes if not _is_gentle_power(node)]


def _is_gentle_power(node: Node) -> bool:
    exponent = getattr(node, "_saved_exponent", None) if node.name() == "PowBackward0" else None
    return isinstance(exponent, int | float) and exponent >= 1


def watch_gradients(
    nodes: list[Node], layer_of: Mapping[int, str], found: Callable[[Located], None]
) -> None:
    """A hook that returns nothing leaves the gradients as they are."""
    for node in nodes:
        layer = layer_under(node, layer_of)
        fact = FirstNan(
            stage="backward",
            operation=_STEEP_AT_ZERO[operation(node)],
            layers=() if layer is None else (layer,),
        )

        def look(made: Any, given: Any, fact: FirstNan = fact) -> None:
            spoilt = [each for each in dense_floats(made) if not is_finite(each)]
            if spoilt and all(map(is_finite, dense_floats(given))):
                with torch.no_grad():
                    found(_located(fact, spoilt[0]))

        node.register_hook(look)
