"""What a run is: its graph, its task, and how its model is run and read."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.run import Frame
from gnnviz.core.run.targets import Targets
from gnnviz.core.specs import Level, TaskKind, TaskSpec
from gnnviz.core.wording import listed
from gnnviz.recording.adapters import is_graph
from gnnviz.recording.adapters.fields import is_heterograph, node_counts
from gnnviz.recording.capture.calls import leaves
from gnnviz.recording.inputs import Inputs
from gnnviz.recording.inputs.collection import collection_inputs, training_graphs
from gnnviz.recording.inputs.whole_graph import whole_graph_inputs
from gnnviz.recording.labels import may_hold_labels
from gnnviz.recording.links import LinkScorer, link_plan
from gnnviz.recording.model import RecordedModel
from gnnviz.recording.options import Options
from gnnviz.recording.study import Study
from gnnviz.recording.targets import (
    Supervised,
    supervised_as_stated,
    supervised_by_loss,
    targets_of,
)
from gnnviz.tasks import TASKS
from gnnviz.tasks.base import Task
from gnnviz.tasks.items import rows_of
from gnnviz.tasks.labels import LABEL_KINDS

UNKNOWN_TASK = "The loss does not show what the model predicts. State it with Recorder(task=...)."
UNKNOWN_SPLIT = (
    "The held-out {noun}s are not known, so only the training score is measured. "
    "State them with Recorder(split=...), or name them like val_idx and test_idx."
)
UNREAD_OUTPUT = (
    "The script does more to the model's output than gnnviz can follow, so no scores are "
    "measured. Move those steps into the model's forward."
)
LABELS_ON_EDGES = (
    "The model predicts a label for each edge. gnnviz does not score those, so the scores are the "
    "script's own."
)


@dataclass(frozen=True, eq=False)
class Plan:
    model: RecordedModel
    inputs: Inputs
    task: TaskSpec
    targets: Targets
    supervised: Supervised | None = None
    nodes: Indices | None = None
    """In a graph with several types, the nodes that the model's output stands for."""
    notes: tuple[str, ...] = ()
    links: LinkScorer | None = None

    @cached_property
    def task_reader(self) -> Task:
        return TASKS[self.task.kind](self.graph, self.task, self.targets)

    @property
    def inputs_text(self) -> str:
        """The model's arguments, such as `x (2,708 × 1,433), edge_index (2 × 10,556)`."""
        if not self.inputs.chunks or self.inputs.members is not None:
            return ", ".join(self.graph.features)
        names = {id(value): name for name, value in self.inputs.fields.items()}
        described = []
        for value in self.inputs.chunks[0].arguments.leaves().values():
            if isinstance(value, Tensor):
                shape = " × ".join(f"{size:,}" for size in value.shape)
                described.append(f"{names.get(id(value), 'a tensor')} ({shape})")
            elif is_graph(value):
                described.append("the graph")
        return listed(described) if described else ", ".join(self.graph.features)

    def worst_first(self, frame: Frame) -> Indices:
        """Every item. Those without a prediction or a label come last, in their own order."""
        predictions = self.task_reader.predictions(frame)
        if predictions is None:
            return np.arange(len(self.task_reader.points))
        return np.argsort(-np.nan_to_num(predictions.loss, nan=-1), kind="stable")

    @property
    def graph(self) -> Graph:
        return self.inputs.dataset.graph

    @property
    def is_by_type(self) -> bool:
        """Whether the script numbers each type's nodes apart."""
        return self.inputs.native is not None and is_heterograph(self.inputs.native)

    def output_of(self, result: object, rows: int) -> Floats | None:
        """What the task reads, from one call of the model on so many rows."""
        if self.supervised is None:
            return None
        if self.nodes is None:
            return self.supervised.reader.read(result, rows)
        if (output := self.supervised.reader.read(result, len(self.nodes))) is None:
            return None
        spread = np.zeros((rows, output.shape[1]), output.dtype)
        spread[self.nodes] = output
        return spread


def inputs_of(study: Study, options: Options, *, is_final: bool) -> Inputs:
    """Raises `Undecided`, unless `is_final`, where another step of the loop would tell more."""
    if options.dataset is not None:
        is_collection = options.dataset.graph.collection is not None
    else:
        is_collection = training_graphs(study.first) is not None
    if is_collection:
        return collection_inputs(study, options)
    return whole_graph_inputs(study, options, is_final=is_final)


def plan_of(study: Study, options: Options, inputs: Inputs) -> Plan:
    graph = inputs.dataset.graph
    count = len(rows_of(graph))
    is_typed = inputs.native is not None and is_heterograph(inputs.native)
    rows = node_counts(inputs.native) if is_typed else {"": count}
    found = supervised_by_loss(study, inputs, rows) if study.targets else None
    # There may be as many pairs as nodes.
    if found and study.scores_pairs and (found.label is None or "edge" in found.label.name):
        found = None
    if found is None and options.task != "link" and (task := _task_on_edges(study, graph)):
        return Plan(study.model, inputs, task, _no_targets(task, count), notes=(LABELS_ON_EDGES,))
    kind = options.task or (found.reader.kind if found else _unsupervised_kind(study, inputs))
    if found is not None and found.reader.kind != kind:
        found = None
    if found is None and options.task in LABEL_KINDS and inputs.chunks:
        found = _as_stated(kind, study, inputs)
    if kind == "link" and graph.collection is None:
        targets, scorer = link_plan(study, inputs)
        return Plan(study.model, inputs, TaskSpec(kind=kind, level="edge"), targets, links=scorer)
    kind = "embedding" if kind == "link" else kind
    task = TaskSpec(kind=kind, level=_level(graph))
    if found is None:
        notes = _notes_without_scores(kind, study)
        return Plan(study.model, inputs, task, _no_targets(task, count), notes=notes)
    nodes = None
    if is_typed:
        task = replace(task, node_type=_node_type(found, rows))
        nodes = graph.schema.type_named(task.node_type or "").nodes
    targets = targets_of(found, inputs, nodes, options.split)
    has_held_out = len(targets.split.val) or len(targets.split.test)
    is_all_trained = len(targets.split.train) == len(found.labels) and inputs.members is None
    knows_split = has_held_out or is_all_trained
    notes = () if knows_split else (UNKNOWN_SPLIT.format(noun=rows_of(graph).noun),)
    return Plan(study.model, inputs, task, targets, found, nodes, notes)


def _level(graph: Graph) -> Level:
    return "node" if graph.collection is None else "graph"


def _task_on_edges(study: Study, graph: Graph) -> TaskSpec | None:
    """Where the pairs' targets are more than link or no link, as ratings are."""
    if not study.scores_pairs or graph.collection is not None:
        return None
    if study.targets:
        predicts, values = study.targets[0].predicts, study.targets[0].values
    elif study.indirect_targets:
        predicts, values = study.indirect_targets[0]
    else:
        return None
    # A target that was recovered from a difference has lost its last digits.
    answers = values[values.isfinite()].round(decimals=3).unique()
    if predicts == "flags" or len(answers) <= 2:
        return None
    return TaskSpec(kind="regression" if predicts == "values" else "classification", level="edge")


def _unsupervised_kind(study: Study, inputs: Inputs) -> TaskKind | None:
    if not study.saw_loss:
        return None
    if study.scores_pairs:
        return "link"
    for predicts, target in study.indirect_targets:
        if _holds_labels(target, study, inputs):
            if predicts == "values":
                return "regression"
            is_wide = predicts == "flags" and target.shape[1:].numel() > 1
            return "multilabel" if is_wide else "classification"
    assert study.first is not None
    return "embedding" if study.first.output_rows is not None else None


def _holds_labels(target: Tensor, study: Study, inputs: Inputs) -> bool:
    """Whether it is a batch's labels, or those of the training nodes."""
    assert study.first is not None
    named = {**study.first.variables, **inputs.fields, **study.first.batch_fields}
    tensors = {name: v for name, v in named.items() if issubclass(type(v), Tensor) and v.ndim}
    choices = [v for name, v in tensors.items() if re.search("train", name) and v.ndim == 1]
    for labels in (value for name, value in tensors.items() if may_hold_labels(name)):
        rows = (chosen.to(labels.device) for chosen in choices if _picks_from(chosen, len(labels)))
        for part in (labels, *(labels[chosen] for chosen in rows)):
            fits = part.numel() == target.numel()
            if fits and (part.cpu().reshape(target.shape) == target).all():
                return True
    return False


def _picks_from(chosen: Tensor, count: int) -> bool:
    """Whether it is a mask or indices for so many rows."""
    if chosen.is_floating_point() or not len(chosen) or chosen.max() >= count:
        return False
    is_mask = chosen.dtype.itemsize == 1
    return not is_mask or len(chosen) == count


def _as_stated(kind: TaskKind | None, study: Study, inputs: Inputs) -> Supervised | None:
    assert kind is not None
    outputs = []
    for chunk in inputs.chunks:
        values = (value for _, value in leaves(study.model.result(chunk.arguments)))
        floats = [v for v in values if isinstance(v, Tensor) and v.is_floating_point() and v.ndim]
        if not floats:
            return None
        outputs.append(floats[0].cpu())
    variables = {} if study.first is None or inputs.members is not None else study.first.variables
    return supervised_as_stated(kind, inputs, torch.cat(outputs), variables)


def _notes_without_scores(kind: TaskKind | None, study: Study) -> tuple[str, ...]:
    if kind in LABEL_KINDS:
        return (UNREAD_OUTPUT,)
    return (UNKNOWN_TASK,) if kind is None and study.saw_loss else ()


def _node_type(found: Supervised, rows: dict[str, int]) -> str:
    fitting = [name for name, count in rows.items() if count == len(found.labels)]
    label_type = "" if found.label is None else found.label.name.rpartition(".")[0]
    named = [name for name in fitting if name == label_type or name in found.reader.path]
    if len(named or fitting) != 1:
        raise UserError("Several node types are as many as the model's predictions.")
    return (named or fitting)[0]


def _no_targets(task: TaskSpec, count: int) -> Targets:
    targets = Targets.unlabelled(count)
    if task.kind in ("multilabel", "regression"):
        return replace(targets, labels=np.zeros((count, 0), np.float32))
    return targets
