"""One step's autograd record, walked once for all the tests that read it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cached_property

from torch import Tensor

from gnnviz.recording.losses.record import Node, inputs_of, moves_values, operation, walk

_KEEPS_VALUES = frozenset({"Cat", "Stack", "Permute", "T", "Transpose", "Clamp", "Expand"})


class Record:
    def __init__(self, loss: Tensor) -> None:
        self.reader_of = walk(loss.grad_fn, lambda _: False)
        self._by_operation: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self.reader_of:
            self._by_operation[operation(node)].append(node)

    def nodes(self, *operations: str) -> list[Node]:
        """Within each operation, those nearest the loss come first."""
        return [node for name in operations for node in self._by_operation.get(name, ())]

    @cached_property
    def leaves(self) -> list[Tensor]:
        """The tensors that get a gradient."""
        return [node.variable for node in self.reader_of if hasattr(node, "variable")]


def leaves_under(tensors: list[Tensor], stops: Container[Node] = ()) -> set[int]:
    """By `id`, those that would get a gradient from the tensors, by a path past no stop."""
    found = {id(tensor) for tensor in tensors if tensor.is_leaf and tensor.requires_grad}
    for tensor in (tensor for tensor in tensors if tensor.grad_fn is not None):
        nodes = walk(tensor.grad_fn, stops.__contains__)
        found |= {id(node.variable) for node in nodes if hasattr(node, "variable")}
    return found


def saved(node: Node, name: str) -> Tensor | None:
    """A tensor that the node keeps, where reading it has no effect.

    Reading one under a checkpoint would run its layers again, and update their statistics twice.
    """
    if getattr(getattr(node, f"_raw_saved_{name}", None), "unpack_hook", None) is not None:
        return None
    try:
        value = getattr(node, f"_saved_{name}", None)
    except RuntimeError:  # It has been changed in place since.
        return None
    return value.detach() if isinstance(value, Tensor) else None


def can_tell_checkpoints(node: Node, name: str) -> bool:
    """An older torch cannot, and only the loss's own nodes are then safe to read."""
    return hasattr(getattr(node, f"_raw_saved_{name}", None), "unpack_hook")


def producers(node: Node) -> Iterator[Node]:
    """The nearest operations under a node that compute anything, past selections and joins."""
    waiting, seen = [below for below, _ in inputs_of(node)], set()
    for below in waiting:
        if below in seen:
            continue
        seen.add(below)
        if moves_values(below) or operation(below) in _KEEPS_VALUES:
            waiting += [lower for lower, _ in inputs_of(below)]
        else:
            yield below


def layer_under(node: Node, layer_of: Mapping[int, str]) -> str | None:
    """The layer whose weights are nearest below it."""
    waiting, seen = [node], {node}
    for each in waiting:
        if (name := layer_of.get(id(getattr(each, "variable", None)))) is not None:
            return name
        for below, _ in each.next_functions:
            if below is not None and below not in seen:
                seen.add(below)
                waiting.append(below)
    return None
