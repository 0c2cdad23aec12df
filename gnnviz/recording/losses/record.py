"""Walks the autograd record without running it, so that the backward pass finds it unchanged."""

from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from gnnviz.recording.capture.calls import Edge

Node = Any

_RESHAPES = frozenset({"View", "UnsafeView", "ReshapeAlias", "Squeeze", "Unsqueeze"})
_SPLITS = frozenset({"Split", "SplitWithSizes", "Unbind"})
_SELECTIONS = frozenset({"Index", "IndexSelect", "Slice", "Select", "MaskedSelect", *_SPLITS})
_COPIES = frozenset({"ToCopy", "Clone", "Alias", "_DDPSink"})


def operation(node: Node) -> str:
    """`Index` for `IndexBackward0`."""
    return str(node.name()).partition("Backward")[0]


def moves_values(node: Node) -> bool:
    """Whether it only selects, reshapes or copies."""
    name = operation(node)
    return name in _RESHAPES or name in _SELECTIONS or name in _COPIES


def inputs_of(node: Node) -> list[Edge]:
    """Those that need a gradient."""
    return [edge for edge in node.next_functions if edge[0] is not None]


def shape_at(edge: Edge) -> tuple[int, ...]:
    """Raises `AttributeError` on torch 2.2, whose record does not show shapes."""
    return tuple(edge[0]._input_metadata[edge[1]].shape)


def signed(number: int) -> int:
    """Autograd shows a saved negative integer as unsigned."""
    return number - 2**64 if number >= 2**63 else number


def walk(start: Node, stops: Callable[[Node], bool]) -> dict[Node, Node | None]:
    """Each node from `start` down to the stops, nearest first, with a node that reads it."""
    reader_of: dict[Node, Node | None] = {start: None}
    waiting = [start]
    for node in waiting:
        if not stops(node):
            for below, _ in node.next_functions:
                if below is not None and below not in reader_of:
                    reader_of[below] = node
                    waiting.append(below)
    return reader_of


def weights_behind(loss: Tensor) -> list[Tensor]:
    """Every parameter that the loss depends on, whichever module holds it."""
    leaves = (getattr(node, "variable", None) for node in walk(loss.grad_fn, lambda _: False))
    return [leaf for leaf in leaves if isinstance(leaf, torch.nn.Parameter)]


def chain(
    top: Edge, ends: Container[Edge], passes: Callable[[Node], bool] = moves_values
) -> list[Edge] | None:
    """The edges from `top` to one of `ends`, where every node between them `passes`."""
    edges = [top]
    while edges[-1] not in ends:
        node = edges[-1][0]
        if node is None or not passes(node) or len(inputs_of(node)) != 1:
            return None
        edges.append(inputs_of(node)[0])
    return edges


def pulled_back(edges: list[Edge], values: Tensor) -> Tensor:
    """Puts each value where the chain took its element from; elsewhere 0, and repeats add up.

    Any node that does more than move values counts as working element by element.
    """
    for node, number in edges[:-1]:
        if operation(node) in _SELECTIONS or operation(node) in _RESHAPES:
            values = _through(node, number, values)
    return values


def _through(node: Node, number: int, values: Tensor) -> Tensor:
    """A node's own backward function undoes its selection, but may insist on its own type."""
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        with suppress(RuntimeError):
            return _through_as(node, number, values, dtype)
    return _through_as(node, number, values, torch.float64)


def _through_as(node: Node, number: int, values: Tensor, dtype: torch.dtype) -> Tensor:
    # Digits of these sizes are exact.
    base = 2**24 if dtype in (torch.float32, torch.float64) else 2**7
    outputs = len(node._input_metadata) if operation(node) in _SPLITS else 1
    result: Any = 0
    scale, values = 1, values.long()
    while scale == 1 or values.any():
        given: list[Any] = [None] * outputs
        given[number] = (values % base).to(dtype)
        result = result + gradient_below(node, *given).long() * scale
        values, scale = values // base, scale * base
    return torch.as_tensor(result)


def gradient_below(node: Node, *gradients: Tensor, of: Node = None) -> Tensor:
    """What the node hands to its input `of`, or to its only one."""
    with torch.no_grad():
        results = node(*gradients)
    results = results if isinstance(results, tuple) else (results,)
    position = next(
        position
        for position, (below, _) in enumerate(node.next_functions)
        if below is not None and (of is None or below is of)
    )
    return results[position]
