"""Finds the data's labels from the few that reach the loss, and reads the model's output."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gnnviz.core.arrays import Floats
from gnnviz.core.specs import TaskKind
from gnnviz.recording.adapters.structure import is_sparse
from gnnviz.recording.capture.calls import Path, leaves
from gnnviz.recording.capture.variables import words_in

_LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
_MOST_COLUMNS_TRIED = 64
_FEWEST_ROWS_TO_FIT = 8
_TINY = torch.finfo(torch.float32).tiny


@dataclass(frozen=True)
class LabelField:
    """The target is `scale * field[:, column] + shift`."""

    name: str
    column: int | None = None
    scale: float = 1.0
    shift: float = 0.0

    def values(self, fields: Mapping[str, Any]) -> Tensor:
        matrix = _matrix(fields[self.name])
        chosen = matrix if self.column is None else matrix[:, [self.column]]
        return chosen * self.scale + self.shift


def is_label_name(name: str) -> bool:
    return not _LABEL_WORDS.isdisjoint(words_in(name))


def may_hold_labels(name: str) -> bool:
    """Also the second item of a batch that is a pair, as DGL's loaders give."""
    return is_label_name(name) or name == "1"


def label_field(target: Tensor, fields: Mapping[str, Any]) -> LabelField | None:
    """The field that agrees with the target wherever that is known. Labels by name come first."""
    known = target.isfinite()
    rows = known.any(dim=1)
    candidates = [
        (name, column)
        for name in sorted(fields, key=lambda name: not is_label_name(name))
        for column in _columns_to_try(name, fields[name], target)
    ]
    wanted = target[known].double()
    for may_scale in (False, True):
        for name, column in candidates:
            if not is_label_name(name) and (may_scale or not rows.any()):
                continue
            values = LabelField(name, column).values(fields)[known]
            scale, shift = _fit(values, wanted) if may_scale else (1.0, 0.0)
            # A target that was recovered from a difference has lost its last digits.
            if torch.allclose(values * scale + shift, wanted, rtol=1e-4, atol=1e-4):
                return LabelField(name, column, scale, shift)
    return None


def _columns_to_try(name: str, field: Any, target: Tensor) -> list[int | None]:
    if not issubclass(type(field), Tensor) or is_sparse(field) or field.requires_grad:
        return []
    if not field.ndim or len(field) != len(target) or field.is_complex():
        return []
    width = field.shape[1:].numel()
    if width == target.shape[1]:
        return [None]
    is_table = target.shape[1] == 1 and is_label_name(name) and width <= _MOST_COLUMNS_TRIED
    return list(range(width)) if is_table else []


def _matrix(field: Tensor) -> Tensor:
    return field.detach().reshape(len(field), -1).to("cpu", torch.float64)


def _fit(values: Tensor, wanted: Tensor) -> tuple[float, float]:
    """For labels that are standardised, or counted from 1, on their way to the loss."""
    if len(values) < _FEWEST_ROWS_TO_FIT or not values.std() > 0 or not wanted.std() > 0:
        return 1.0, 0.0
    centred = values - values.mean()
    scale = float((centred * wanted).sum() / centred.square().sum())
    return scale, float(wanted.mean() - scale * values.mean())


@dataclass(frozen=True, eq=False)
class OutputReader:
    """Turns what the model returns into what its `Task` reads."""

    kind: TaskKind
    width: int
    """Of the model's output."""
    path: Path = ()
    columns: Tensor | None = None
    is_probability: bool = False

    @property
    def classes(self) -> int:
        """One number stands for two classes."""
        return max(2, self.width if self.columns is None else len(self.columns))

    def read(self, result: Any, rows: int) -> Floats | None:
        output = self.find(result, rows)
        return None if output is None else self.scores(output.detach())

    def find(self, result: Any, rows: int) -> Tensor | None:
        """A model may return more while it trains, so the path is only the first place to look."""
        found = dict(leaves(result))
        for value in (found.get(self.path), *found.values()):
            if not isinstance(value, Tensor) or not value.is_floating_point():
                continue
            # `squeeze` leaves a batch of one graph without its first axis.
            if value.numel() == rows * self.width and (rows == 1 or len(value) == rows):
                output = value.reshape(rows, self.width)
                reads_all = self.columns is None or len(self.columns) == self.width
                return output if reads_all else output[:, self.columns]
        return None

    def logits(self, output: Tensor) -> Tensor:
        """From some rows of what `find` gave, within autograd's record."""
        is_two_way = self.kind == "multilabel" or output.shape[1] == 1
        if self.is_probability:
            logs = output.clamp(min=_TINY).log()
            output = logs - (1 - output).clamp(min=_TINY).log() if is_two_way else logs
        if self.kind == "classification" and is_two_way:
            return torch.cat([torch.zeros_like(output), output], dim=1)
        return output

    def scores(self, output: Tensor) -> Floats:
        return self.logits(output.to("cpu", torch.float32, copy=True)).numpy()
