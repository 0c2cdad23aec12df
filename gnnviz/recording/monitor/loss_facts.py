"""Exact tests of what a loss is given, on its autograd record."""

import math
from collections.abc import Iterator
from dataclasses import replace

import torch

from gnnviz.core.run.facts import Broadcast, Fact, LossInput, MaskAsIndex
from gnnviz.recording.losses.record import Node, inputs_of, operation, shape_at, signed
from gnnviz.recording.monitor.autograd import Record, producers, saved
from gnnviz.recording.monitor.source import Source

_CLASS_LOSSES = ("NllLoss", "NllLoss2D")
_ELEMENT_LOSSES = ("MseLoss", "SmoothL1Loss", "HuberLoss")
_FUNCTIONS = {"Softmax": "softmax", "LogSoftmax": "log_softmax", "Sigmoid": "sigmoid", "Exp": "exp"}
_SPELLINGS = {
    "softmax": ("softmax", "Softmax"),
    "log_softmax": ("log_softmax", "LogSoftmax"),
    "sigmoid": ("sigmoid", "Sigmoid"),
    "exp": ("exp",),
}
LOSS_FUNCTIONS = (
    "cross_entropy", "nll_loss", "binary_cross_entropy_with_logits", "binary_cross_entropy",
    "mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss",
)  # fmt: skip
_ROUNDING = 1e-3
_FEWEST_MASK_ROWS = 5
_NO_REDUCTION = 0


def loss_facts(record: Record, source: Source) -> Iterator[Fact]:
    if not hasattr(next(iter(record.reader_of)), "_input_metadata"):
        return  # Before torch 2.3 the record does not show shapes.
    if (given := next(_wrong_inputs(record), None)) is not None:
        loss_place = source.loss_place(LOSS_FUNCTIONS)
        place = source.use_of(_SPELLINGS.get(given.squashing, ()), in_model_first=True)
        yield replace(given, place=place or loss_place, loss_place=loss_place)
    for fact in (next(_broadcasts(record), None), next(_masks_as_indices(record), None)):
        if fact is not None:
            yield replace(fact, place=source.loss_place(LOSS_FUNCTIONS))


def _wrong_inputs(record: Record) -> Iterator[LossInput]:
    for loss in record.nodes(*_CLASS_LOSSES):
        yield from _wrong_class_scores(loss)
    # Cross-entropy with soft targets is plain arithmetic on a `log_softmax`.
    for node in record.nodes("LogSoftmax"):
        if any(operation(below) == "Softmax" for below in producers(node)):
            yield LossInput(problem="squashed-twice", loss="cross_entropy", squashing="softmax")
        if _axis_length(node) == 1:
            yield LossInput(problem="one-column", loss="cross_entropy", squashing="log_softmax")
    for node in record.nodes("BinaryCrossEntropyWithLogits", "LogSigmoid", "Sigmoid"):
        is_loss = operation(node) == "BinaryCrossEntropyWithLogits"
        squashings = ("Sigmoid", "Softmax", "LogSoftmax") if is_loss else ("Sigmoid",)
        name = "binary_cross_entropy_with_logits" if is_loss else "sigmoid"
        for below in map(operation, producers(node)):
            if below in squashings:
                yield LossInput(problem="squashed-twice", loss=name, squashing=_FUNCTIONS[below])


def _wrong_class_scores(loss: Node) -> Iterator[LossInput]:
    shape = shape_at(inputs_of(loss)[0])
    classes = shape[1] if len(shape) > 1 else 0
    for node in producers(loss):
        name = operation(node)
        if name in ("LogSoftmax", "Log"):
            lower = list(producers(node))
            for each in (node, *lower):
                if _runs_down_rows(each, classes):
                    squashing = _FUNCTIONS[operation(each)]
                    yield LossInput(problem="across-rows", loss="nll_loss", squashing=squashing)
            for each in filter(_gives_probabilities, lower if name == "LogSoftmax" else ()):
                squashing = _FUNCTIONS[operation(each)]
                yield LossInput(problem="squashed-twice", loss="cross_entropy", squashing=squashing)
        # Unreduced, `nll_loss` is also a way of picking each row's own class.
        elif loss._saved_reduction != _NO_REDUCTION:
            scores = saved(loss, "self")
            if scores is not None and scores.numel() and (largest := scores.max()) > _ROUNDING:
                yield LossInput(
                    problem="not-logarithms",
                    loss="nll_loss",
                    squashing=_FUNCTIONS.get(name, ""),
                    largest=float(largest),
                )


def _gives_probabilities(node: Node) -> bool:
    if operation(node) == "Exp":
        return any(operation(below) == "LogSoftmax" for below in producers(node))
    return operation(node) in ("Softmax", "Sigmoid")


def _axis(node: Node) -> int:
    return signed(node._saved_dim) % max(len(shape_at((node, 0))), 1)


def _axis_length(node: Node) -> int:
    """0 unless the node has several rows."""
    shape = shape_at((node, 0))
    return shape[_axis(node)] if len(shape) > 1 and _axis(node) and math.prod(shape) > 1 else 0


def _runs_down_rows(node: Node, classes: int) -> bool:
    if operation(node) not in ("Softmax", "LogSoftmax"):
        return False
    shape = shape_at((node, 0))
    return len(shape) == 2 and _axis(node) == 0 and shape[1] == classes != shape[0]


def _broadcasts(record: Record) -> Iterator[Broadcast]:
    """Only where both sides grow: a single number may rightly be compared with many."""
    for loss in record.nodes(*_ELEMENT_LOSSES):
        (edge, *others), is_swapped = inputs_of(loss), loss.next_functions[0][0] is None
        target = saved(loss, "self" if is_swapped else "target")
        if others or target is None or operation(edge[0]) != "Expand":
            continue
        output = shape_at(inputs_of(edge[0])[0])
        axes = zip(target.shape, target.stride(), strict=True)
        target_size = math.prod(length for length, stride in axes if stride)
        if target.numel() > max(math.prod(output), target_size):
            yield Broadcast(output=output, compared=tuple(target.shape))
    for node in record.nodes("Sub", "Mul"):
        if (column := _column_made_square(node)) and _is_error_term(node, record):
            yield Broadcast(output=column, compared=shape_at((node, 0)))


def _column_made_square(node: Node) -> tuple[int, ...] | None:
    """The shape of N predictions that meet N constants in an N × N result."""
    if len(inputs := inputs_of(node)) != 1:
        return None
    result = shape_at((node, 0))
    if len(result) != 2 or result[0] != result[1] or result[0] < 2:
        return None
    edge = inputs[0]
    if operation(edge[0]) == "Expand":
        edge = inputs_of(edge[0])[0]
    return shape_at(edge) if shape_at(edge) in ((result[0],), (result[0], 1)) else None


def _is_error_term(node: Node, record: Record) -> bool:
    """A difference that is squared or made absolute, or labels that weight log-probabilities."""
    reader = record.reader_of[node]
    if operation(node) == "Sub":
        return reader is not None and operation(reader) in ("Abs", "Pow")
    factor = saved(node, "self" if node.next_functions[0][0] is None else "other")
    weights_logs = any(operation(below) in ("Log", "LogSigmoid") for below in producers(node))
    return weights_logs and factor is not None and factor.numel() == shape_at((node, 0))[0]


def _masks_as_indices(record: Record) -> Iterator[MaskAsIndex]:
    for node in record.nodes("Index", "IndexSelect"):
        shape = shape_at(inputs_of(node)[0])
        rows = shape[0] if shape else 0
        if rows < _FEWEST_MASK_ROWS or shape_at((node, 0))[:1] != (rows,):
            continue
        index = _row_index(node)
        if index is None or index.dtype not in (torch.int64, torch.int32) or len(index) != rows:
            continue
        if index.min() == 0 and index.max() == 1:
            yield MaskAsIndex(length=rows, ones=int(index.sum()))


def _row_index(node: Node) -> torch.Tensor | None:
    if operation(node) == "IndexSelect":
        return saved(node, "index") if node._saved_dim == 0 else None
    raw = node._raw_saved_indices
    if len(raw) != 1 or getattr(raw[0], "unpack_hook", None) is not None:
        return None
    index = node._saved_indices[0]
    return index if index is not None and index.ndim == 1 else None
