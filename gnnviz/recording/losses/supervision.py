"""Finds the supervised terms of a loss, and lines their targets up with the model's output."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor

from gnnviz.recording.capture.calls import CapturedCall, Edge, Output
from gnnviz.recording.losses.record import (
    Node,
    chain,
    gradient_below,
    inputs_of,
    moves_values,
    operation,
    pulled_back,
    signed,
    walk,
)

Predicts = Literal["classes", "flags", "values"]

_NAMED: dict[str, Predicts] = {
    "NllLoss": "classes",
    "MultiMarginLoss": "classes",
    "BinaryCrossEntropy": "flags",
    "BinaryCrossEntropyWithLogits": "flags",
    "MseLoss": "values",
    "SmoothL1Loss": "values",
    "HuberLoss": "values",
}
_KEEP_MEANING: dict[Predicts, set[str]] = {
    "classes": {"LogSoftmax", "Softmax", "Log"},
    "flags": {"Sigmoid", "LogSigmoid", "Log"},
    "values": set(),
}
"""What may stand between an output and its loss without changing which answer it gives."""


@dataclass(frozen=True, eq=False)
class Term:
    """A part of the loss that compares a prediction with a target."""

    node: Node
    predicts: Predicts
    prediction: Edge
    shape: tuple[int, ...]
    """Of the prediction."""
    target: Tensor
    """A class for each row of the prediction, or else a value for each element; NaN for none."""
    is_named: bool = True
    """Whether it is one of torch's loss functions. Hand-written arithmetic may be a penalty."""
    is_difference: bool = False
    """Whether `target` holds the prediction minus the target, which is all that autograd kept."""


@dataclass(frozen=True, eq=False)
class Supervision:
    term: Term
    output: Output
    target: Tensor
    """A row for each row of the output; NaN where none reached the loss. Classes take a column."""
    columns: Tensor
    """Those of the output that the loss reads."""
    is_probability: bool
    """Whether the output has been through a softmax or a sigmoid."""

    @property
    def rows(self) -> Tensor:
        return (~self.target.isnan()).any(dim=1).nonzero()[:, 0]


def terms_of(head: Mapping[Node, Node | None], ends: set[Node]) -> list[Term]:
    """`head` is the record from the loss down to the model's outputs. Named terms come first."""
    terms = [term for node in head if node not in ends for term in _terms_at(node)]
    return sorted(terms, key=lambda term: not term.is_named)


def supervision_of(loss: Tensor, outputs: list[Output]) -> tuple[list[Supervision], list[Term]]:
    """The terms that read the outputs directly, and the others."""
    by_edge = {output.edge: output for output in outputs if output.edge[0] is not None}
    ends = {node for node, _ in by_edge}
    head = walk(loss.grad_fn, ends.__contains__)
    direct, others = [], []
    for term in terms_of(head, ends):
        edges = chain(term.prediction, by_edge, lambda node, term=term: _passes(node, term))  # type: ignore[misc]
        if edges is None:
            others.append(term)
        elif found := _lined_up(term, edges, by_edge[edges[-1]], _counted(term, head, loss)):
            direct.append(found)
    return direct, others


def items_in(loss: Tensor, call: CapturedCall) -> int:
    """How many items a batch's loss averages over, and so its weight in the epoch's loss."""
    ends = {output.edge[0] for output in call.outputs}
    for node in walk(loss.grad_fn, ends.__contains__):
        if node not in ends and operation(node) in _NAMED:
            shape = node._saved_self.shape
            return max(shape[0], 1) if shape else 1
    return max(len(call.outputs[0].tensor), 1) if call.outputs else 1


def _terms_at(node: Node) -> Iterator[Term]:
    name, below = operation(node), inputs_of(node)
    if len(below) != 1:
        return
    if name in _NAMED:
        is_swapped = node.next_functions[0][0] is None
        target = (node._saved_self if is_swapped else node._saved_target).detach().float()
        if name == "NllLoss":
            target = target.masked_fill(target == signed(node._saved_ignore_index), torch.nan)
        yield Term(node, _NAMED[name], below[0], tuple(node._saved_self.shape), target)
    elif name in ("Abs", "Pow") and operation(below[0][0]) == "Sub":
        yield from _difference(node, below[0][0])
    elif name in ("Mul", "Gather", "Index"):
        yield from _likelihood(node, name, below[0])


def _difference(node: Node, subtraction: Node) -> Iterator[Term]:
    """`(output - y).abs()` or `.pow(2)`, which is also how torch works out its L1 loss."""
    if len(inputs_of(subtraction)) == 1 and hasattr(node, "_saved_self"):
        sign = -1 if subtraction.next_functions[0][0] is None else 1
        difference = sign * node._saved_self.detach().float()
        yield Term(
            node, "values", inputs_of(subtraction)[0], difference.shape, difference, False, True
        )


def _likelihood(node: Node, name: str, prediction: Edge) -> Iterator[Term]:
    """Log-probabilities that are weighted by the labels, or picked out by them."""
    source = _source(prediction[0])
    if name == "Mul" and source in ("LogSoftmax", "LogSigmoid", "Log"):
        factor = node._saved_self if node.next_functions[0][0] is None else node._saved_other
        if isinstance(factor, Tensor) and factor.ndim:
            if source == "LogSoftmax":
                yield Term(
                    node, "classes", prediction, factor.shape, factor.argmax(dim=-1).float(), False
                )
            else:
                yield Term(node, "flags", prediction, factor.shape, factor.detach().float(), False)
    elif name != "Mul" and source == "LogSoftmax":
        picked = [node._saved_index] if name == "Gather" else node._saved_indices[1:]
        shape = tuple(node._saved_self.shape if name == "Gather" else node._saved_self_sym_sizes)
        if picked and picked[0] is not None and picked[0].numel() == shape[0]:
            yield Term(node, "classes", prediction, shape, picked[0].reshape(-1).float(), False)


def _source(node: Node) -> str:
    """The nearest operation that computes anything."""
    while moves_values(node) and len(inputs_of(node)) == 1:
        node = inputs_of(node)[0][0]
    return operation(node)


def _passes(node: Node, term: Term) -> bool:
    name = operation(node)
    if name in ("Mul", "Div") and term.predicts == "classes":
        # A temperature.
        factor = torch.as_tensor(node._saved_other if node.next_functions[0][0] else 0)
        return factor.numel() == 1 and bool(factor > 0)
    return moves_values(node) or name in _KEEP_MEANING[term.predicts]


def _counted(term: Term, head: Mapping[Node, Node | None], loss: Tensor) -> Tensor | None:
    """For a term with `reduction="none"`, the elements that are kept by what follows it."""
    if term.is_named and term.node._saved_reduction:
        return None
    path = [term.node]
    while (reader := head[path[-1]]) is not None:
        path.append(reader)
    gradient = torch.ones_like(loss)
    for reader, node in pairwise(reversed(path)):
        try:
            gradient = gradient_below(reader, gradient, of=node)
        except (RuntimeError, TypeError):
            return None  # It has several outputs, or is written in Python.
    return gradient != 0


def _lined_up(
    term: Term, edges: list[Edge], output: Output, counted: Tensor | None
) -> Supervision | None:
    shape, target = term.shape, term.target
    size, device = torch.Size(shape).numel(), output.tensor.device
    if not size or not target.numel():
        return None
    if counted is not None and counted.numel() % target.numel() == 0:
        kept = counted.reshape(target.numel(), -1).any(dim=1).reshape(target.shape)
        target = target.masked_fill(~kept, torch.nan)
    per_target = shape[-1] if term.predicts == "classes" else 1
    if target.numel() * per_target != size:
        return None
    ones = torch.ones(shape, dtype=torch.long, device=target.device)
    try:
        counts = pulled_back(edges, ones)
        positions = pulled_back(edges, ones.reshape(-1).cumsum(0).reshape(shape))
    except (RuntimeError, AttributeError):
        return None
    if counts.numel() != output.tensor.numel():
        return None  # The prediction was broadcast against its target.
    counts, positions = (
        each.reshape(len(output.tensor), -1).to(device) for each in (counts, positions)
    )
    # A row that is read twice has the sum of two positions, so its target must come from the data.
    places = ((positions - 1) // per_target).clamp(0, target.numel() - 1)
    values = target.reshape(-1).to(device)[places]
    if term.is_difference:
        values = output.tensor.detach().reshape(counts.shape).float() - values
    values = values.masked_fill(counts > 1, torch.inf).masked_fill(counts == 0, torch.nan)
    columns = counts.any(dim=0).nonzero()[:, 0]
    values = values[:, columns[:1] if term.predicts == "classes" else columns]
    return Supervision(term, output, values.cpu(), columns.cpu(), _is_probability(term, edges))


def _is_probability(term: Term, edges: list[Edge]) -> bool:
    if term.predicts == "values":
        return False
    above = {operation(node) for node, _ in edges[:-1]}
    needs_probability = "Log" in above or operation(term.node) == "BinaryCrossEntropy"
    squashed_later = not above.isdisjoint({"Softmax", "Sigmoid"})
    return _source(edges[-1][0]) in ("Softmax", "Sigmoid") or (
        needs_probability and not squashed_later
    )
