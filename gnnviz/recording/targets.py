"""Draws a run's task, labels and split from what its loss compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import NO_INDICES, Array, Indices, Mask, Texts, texts
from gnnviz.core.graph.column import MISSING
from gnnviz.core.run.targets import PARTS, Split, Targets
from gnnviz.core.specs import TaskKind
from gnnviz.recording.adapters.fields import fields_of
from gnnviz.recording.adapters.tables import class_numbers
from gnnviz.recording.capture.calls import same_tensor
from gnnviz.recording.capture.variables import words_in
from gnnviz.recording.inputs import Inputs
from gnnviz.recording.labels import (
    LabelField,
    OutputReader,
    is_label_name,
    label_field,
    may_hold_labels,
)
from gnnviz.recording.splits import held_out, masks_of, part_named, stated_split
from gnnviz.recording.study import Example, Study, Target
from gnnviz.tasks.items import rows_of


@dataclass(frozen=True, eq=False)
class Supervised:
    """What a model is trained to say of each row of its output."""

    reader: OutputReader
    labels: Tensor
    """(rows, columns), with NaN for none."""
    trained: Mask | None
    """The rows that reach the loss, where a loss was seen."""
    label: LabelField | None = None
    named: Mapping[str, Any] = field(default_factory=dict)
    """The fields and variables among which the split may be."""


def supervised_by_loss(study: Study, inputs: Inputs, rows: Mapping[str, int]) -> Supervised | None:
    """`rows` are the lengths that an output may have, by node type."""
    assert study.first is not None
    named = _with_variables(inputs, study.first.variables)
    for position, target in enumerate(study.targets):
        steps = [target, *(step[position] for step in study.later_targets if position < len(step))]
        values = None if inputs.members is not None else _on_whole_graph(steps, rows)
        if values is not None:
            found = _by_rows(target, values, inputs, named)
        else:
            found = _by_names(target, study.first, inputs, named)
        if found is None or len(found.labels) not in rows.values():
            continue
        if found.label is None:
            # Without the data's own labels, only one graph that stays the same can be scored.
            is_constant = not study.first.changes_graph and not _are_contradictory(steps)
            if target.is_named and is_constant and not _is_of_other_nodes(study, inputs):
                return found
        elif not _is_input(found.label, study, named):
            return found
    return None


def _with_variables(inputs: Inputs, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The script's own masks come before the graph's, which may have the same names."""
    own = {} if inputs.members else {f"script.{name}": value for name, value in variables.items()}
    return own | inputs.fields


def _by_rows(
    target: Target, values: Tensor, inputs: Inputs, named: Mapping[str, Any]
) -> Supervised | None:
    trained = (~values.isnan()).any(dim=1).numpy()
    label = label_field(values, {**inputs.fields, **named})
    labels = _with_held_out_labels(values, named) if label is None else label.values(named)
    return Supervised(_reader(target), labels, trained, label, named) if trained.any() else None


def _by_names(
    target: Target, example: Example, inputs: Inputs, named: Mapping[str, Any]
) -> Supervised | None:
    """For batches whose rows cannot be placed: their fields have the whole data's names."""
    batch = {name: value for name, value in example.batch_fields.items() if name in inputs.fields}
    if (label := label_field(target.values, batch)) is None:
        return None
    labels, reached = label.values(inputs.fields), (~target.values.isnan()).any(dim=1)
    masks = (name for name in batch if part_named(name) and same_tensor(batch[name], reached))
    trained: Mask | None = None
    if (name := next(masks, None)) is not None:
        trained = inputs.fields[name].cpu().numpy() != 0
    elif example.batch is not None or "train" in inputs.parts:
        trained = np.ones(len(labels), dtype=bool)
    if trained is not None and "train" in inputs.parts:
        trained = trained & np.isin(np.arange(len(labels)), inputs.parts["train"])
    return Supervised(_reader(target), labels, trained, label, named)


def _are_contradictory(steps: list[Target]) -> bool:
    """As with pseudo-labels, or a graph's snapshots over time."""
    first, second = steps[0], steps[-1]
    if first.nodes is not None or first.values.shape != second.values.shape:
        return False
    both = first.values.isfinite() & second.values.isfinite()
    return not torch.allclose(first.values[both], second.values[both], atol=1e-4)


def _is_of_other_nodes(study: Study, inputs: Inputs) -> bool:
    """Whether the run's graph is an evaluation's, with other features than were trained on."""
    assert study.first is not None
    graph = study.first.batch_graph
    if graph is None or inputs.native is None or graph is inputs.native:
        return False
    return not same_tensor(fields_of(graph).get("x"), inputs.fields.get("x"))


def _reader(target: Target) -> OutputReader:
    kind: TaskKind = "regression" if target.predicts == "values" else "classification"
    if target.predicts == "flags" and len(target.columns) > 1:
        kind = "multilabel"
    return OutputReader(kind, target.width, target.path, target.columns, target.is_probability)


def _is_input(label: LabelField, study: Study, named: Mapping[str, Any]) -> bool:
    """A model that restores its own features is self-supervised."""
    assert study.first is not None
    if is_label_name(label.name):
        return False
    given = study.first.arguments.tensors()
    is_given = any(same_tensor(named.get(label.name), tensor) for tensor in given)
    return is_given or label.name.rpartition(".")[2] in ("x", "feat", "features")


def _on_whole_graph(steps: list[Target], rows: Mapping[str, int]) -> Tensor | None:
    """The targets of all steps, in the whole graph's rows. `None` where those are not known."""
    first = steps[0]
    count = len(first.values)
    if first.nodes is not None:
        count = rows.get(first.node_type, sum(rows.values()))
    if count not in rows.values():
        return None
    whole = torch.full((count, first.values.shape[1]), torch.nan)
    for step in steps:
        nodes = torch.arange(count) if step.nodes is None else step.nodes
        if step.values.shape == (len(nodes), whole.shape[1]) and nodes.max() < count:
            whole[nodes] = torch.where(step.values.isnan(), whole[nodes], step.values)
    return whole


def _with_held_out_labels(values: Tensor, named: Mapping[str, Any]) -> Tensor:
    """Some datasets list each part's labels apart, as `test_y` beside `test_idx`."""
    labels = values.masked_fill(values.isinf(), torch.nan)
    tensors = {name: v for name, v in named.items() if issubclass(type(v), Tensor) and v.ndim}
    for part in ("val", "test"):
        own = {name: value for name, value in tensors.items() if part_named(name) == part}
        indices = [value for name, value in own.items() if "idx" in words_in(name)]
        listed = [value for name, value in own.items() if is_label_name(name)]
        for rows, given in product(indices, listed):
            fits = len(given) == len(rows) and given.numel() == len(rows) * labels.shape[1]
            if fits and masks_of(rows, len(labels)) is not None:
                labels[rows.cpu()] = given.detach().cpu().reshape(len(rows), -1).float()
    return labels


def supervised_as_stated(
    kind: TaskKind, inputs: Inputs, output: Tensor, named: Mapping[str, Any]
) -> Supervised | None:
    """For a task that the user names: the data's labels, against the model's first output."""
    fits = (
        name for name, value in inputs.fields.items() if isinstance(value, Tensor) and value.ndim
    )
    names = [name for name in fits if len(inputs.fields[name]) == len(output)]
    name = next((name for name in names if may_hold_labels(name)), None)
    if name is None:
        return None
    label, width = LabelField(name), output.shape[1:].numel()
    shares = output.reshape(len(output), -1).float()
    adds_up = width > 1 and bool((shares >= 0).all() and ((shares.sum(1) - 1).abs() < 0.01).all())
    reader = OutputReader(kind, width, is_probability=kind == "classification" and adds_up)
    labels = label.values(inputs.fields)
    if labels.shape[1] != (1 if kind == "classification" else width):
        return None
    return Supervised(reader, labels, None, label, _with_variables(inputs, named))


def targets_of(
    found: Supervised, inputs: Inputs, nodes: Indices | None, split: Mapping[str, Any] | None
) -> Targets:
    """`nodes` places the rows in a graph with several types."""
    values, labelled = labels_of(found.labels, found.reader)
    if found.reader.kind == "classification":
        names = _class_names(values, found.reader.classes, inputs)
    else:
        names = _column_names(found, values.shape[1])
    parts = _parts(found, inputs, split)
    rows = {part: parts[part][labelled[parts[part]]] for part in parts}
    if nodes is not None:
        blank = MISSING if values.ndim == 1 else np.nan
        spread = np.full((inputs.dataset.graph.num_nodes, *values.shape[1:]), blank, values.dtype)
        spread[nodes] = values
        values, rows = spread, {part: nodes[chosen] for part, chosen in rows.items()}
    return Targets(values, names, Split(*(rows.get(part, NO_INDICES) for part in PARTS)))


def labels_of(values: Tensor, reader: OutputReader) -> tuple[Array, Mask]:
    """In the form of `Targets.labels`, and the rows that have any."""
    if reader.kind != "classification":
        labels = values.numpy().astype(np.float32)
        return labels, np.asarray(~np.isnan(labels).all(axis=1))
    rounded = np.rint(values.numpy()[:, 0])
    labelled = (rounded >= 0) & (rounded < reader.classes)
    return np.where(labelled, rounded, MISSING).astype(np.int64), labelled


def _parts(
    found: Supervised, inputs: Inputs, split: Mapping[str, Any] | None
) -> dict[str, Indices]:
    count = len(found.labels)
    parts = dict(inputs.parts)
    if parts.keys() <= {"train"}:
        masks = held_out(found.trained, found.named, count)
        parts |= {part: np.flatnonzero(mask) for part, mask in masks.items()}
    if found.trained is not None:
        parts["train"] = np.flatnonzero(found.trained)
    if split is None:
        return parts
    trained = {} if found.trained is None else {"train": parts["train"]}
    return trained | stated_split(split, count)


def _class_names(labels: Indices, classes: int, inputs: Inputs) -> Texts:
    """The graph's own, where its labels are these."""
    column = next(iter(rows_of(inputs.dataset.graph).label_columns().values()), None)
    if column is not None and column.is_text:
        codes, names = class_numbers(column)
        if len(names) == classes and np.array_equal(codes, labels):
            return names
    return texts(range(classes))


def _column_names(found: Supervised, width: int) -> Texts:
    label = found.label
    name = "label" if label is None or label.name.isdigit() else label.name.rpartition(".")[2]
    if width > 1:
        return texts(f"{name} {column}" for column in range(width))
    return texts([name if label is None or label.column is None else f"{name} {label.column}"])
