"""Measures each layer's gradient, weights, units and output at one epoch."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Floats
from gnnviz.core.run.health import MEASURES, Measure, Reading
from gnnviz.recording.monitor.autograd import Record, can_tell_checkpoints, layer_under, saved

GradientOf = Callable[[Tensor], Tensor | None]
Values = dict[str, dict[Measure, float]]

_MOST_WEIGHTS_COPIED = 1 << 20
"""Of one tensor. The first rows of a larger one stand for it."""
_MOST_ROWS_COMPARED = 1024
_FEWEST_ROWS = 8
"""Among fewer, a healthy unit may well be 0 in all."""


def reading_of(epoch: int, values: Values) -> Reading:
    rows = [[row.get(measure, math.nan) for measure in MEASURES] for row in values.values()]
    return Reading(epoch, tuple(values), np.array(rows, np.float32).reshape(-1, len(MEASURES)))


class StepReading:
    """Begun before a backward pass, and complete once the optimisers have stepped."""

    def __init__(
        self,
        epoch: int,
        record: Record,
        weights_of: Mapping[str, list[Tensor]],
        layer_of: Mapping[int, str],
    ) -> None:
        self.epoch, self.has_stepped = epoch, False
        self._weights_of = {name: weights for name, weights in weights_of.items() if weights}
        self._values: Values = defaultdict(dict)
        self._before = {
            name: [_sample(weight).clone() for weight in weights]
            for name, weights in self._weights_of.items()
        }
        for name, share in _dead_shares(record, layer_of).items():
            self._values[name]["dead"] = share

    def take_gradients(self, gradient_of: GradientOf) -> None:
        for name, weights in self._weights_of.items():
            gradients = [found for found in map(gradient_of, weights) if found is not None]
            if gradients:
                self._values[name]["gradient"] = _norm(gradients)

    def take_changes(self) -> None:
        for name, before in self._before.items():
            pairs = zip(self._weights_of[name], before, strict=True)
            moves = [_sample(weight).to(old.device) - old for weight, old in pairs]
            if size := _norm(before):
                self._values[name]["change"] = _norm(moves) / size

    def finished(self) -> Reading:
        return reading_of(self.epoch, self._values)


def output_values(outputs: Mapping[str, Floats]) -> Values:
    return {
        name: {"lowest": rows.min(), "highest": rows.max(), "smoothness": smoothness(rows)}
        for name, rows in outputs.items()
        if rows.size
    }


@np.errstate(all="ignore")
def smoothness(rows: Floats) -> float:
    """The mean cosine similarity of two different rows, from the sum of their unit vectors."""
    sample = rows[:: math.ceil(len(rows) / _MOST_ROWS_COMPARED)].astype(np.float64)
    lengths = np.sqrt(np.einsum("ij,ij->i", sample, sample))
    count = np.count_nonzero(lengths)
    if count < 2 or rows.shape[1] < 2:
        return math.nan
    total = np.where(lengths > 0, 1 / lengths, 0) @ sample
    return float((total @ total - count) / (count * (count - 1)))


def _dead_shares(record: Record, layer_of: Mapping[int, str]) -> dict[str, float]:
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    for node in record.nodes("Relu"):
        result = saved(node, "result") if can_tell_checkpoints(node, "result") else None
        if result is None or result.ndim < 2 or result.shape[:-1].numel() < _FEWEST_ROWS:
            continue
        if (name := layer_under(node, layer_of)) is not None:
            highest = result.amax(dim=tuple(range(result.ndim - 1)))
            counts[name][0] += int((highest == 0).sum())
            counts[name][1] += len(highest)
    return {name: dead / units for name, (dead, units) in counts.items() if units}


def _sample(weight: Tensor) -> Tensor:
    values = weight.detach()
    if values.numel() <= _MOST_WEIGHTS_COPIED:
        return values
    return values[: max(_MOST_WEIGHTS_COPIED // values[0].numel(), 1)]


def _norm(tensors: list[Tensor]) -> float:
    dense = (each.coalesce().values() if each.is_sparse else each for each in tensors)
    return math.hypot(*(float(torch.linalg.vector_norm(each.detach())) for each in dense))
