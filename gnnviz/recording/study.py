"""The facts that a loop's first steps show about its model, its data and its loss."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from gnnviz.recording.adapters import is_graph, library_of
from gnnviz.recording.adapters.fields import (
    DGL_IDS,
    PYG_IDS,
    Fields,
    fields_of,
    is_sampled,
    node_count,
)
from gnnviz.recording.capture.calls import Arguments, CapturedCall, Path, leaves
from gnnviz.recording.capture.listener import Batch
from gnnviz.recording.capture.variables import Variables, script_variables
from gnnviz.recording.forward_pass import ForwardPass
from gnnviz.recording.layers import is_convolution
from gnnviz.recording.losses.links import scores_by_dot_product, scores_pairs
from gnnviz.recording.losses.record import pulled_back
from gnnviz.recording.losses.supervision import Predicts, Supervision, supervision_of
from gnnviz.recording.model import RecordedModel, unwrapped

_MOST_STEPS_COMPARED = 100


@dataclass(eq=False)
class Example:
    """One call of the model, with what the script had at hand. It holds no autograd record."""

    arguments: Arguments
    batch: Batch | None
    variables: Variables
    first_layer_values: list[Any]
    output_rows: int | None
    changes_graph: bool = False
    """Whether the next step was on a graph of another size, or on another of a list."""

    @classmethod
    def of(cls, call: CapturedCall, batch: Batch | None, last: CapturedCall | None) -> Example:
        layer = next((inner for inner in call.all_calls() if is_convolution(inner.module)), None)
        values = [] if layer is None else layer.arguments.leaves().values()
        variables = {
            name: value
            for name, value in script_variables().items()
            if not (issubclass(type(value), Tensor) and value.grad_fn is not None)
        }
        outputs = (last or call).outputs
        rows = len(outputs[0].tensor) if outputs else None
        constants = [value for value in values if getattr(value, "grad_fn", None) is None]
        return cls(call.arguments, batch, variables, constants, rows)

    @cached_property
    def batch_graph(self) -> Any:
        """The graph object that the arguments came from."""
        values = list(self.arguments.leaves().values())
        if self.batch is not None:
            values = [value for _, value in leaves(self.batch.content)] + values
        if (graph := next(filter(is_graph, values), None)) is not None:
            return graph
        given = {id(value) for value in values if isinstance(value, Tensor)}
        graphs = filter(is_graph, self.variables.values())
        return next(
            (g for g in graphs if not given.isdisjoint(map(id, fields_of(g).values()))), None
        )

    @cached_property
    def batch_fields(self) -> Fields:
        graph = self.batch_graph
        if self.batch is not None and not is_sampled(graph):
            return fields_of(self.batch.content)
        return {} if graph is None else fields_of(graph)

    @property
    def predicts_nodes(self) -> bool:
        """For a batch of graphs."""
        graph = self.batch_graph
        is_dense = graph is not None and library_of(graph) != "dgl" and "adj" in graph
        return graph is not None and not is_dense and self.output_rows == node_count(graph) > 1


@dataclass(frozen=True, eq=False)
class Target:
    """What one term of the loss compares the model's output with."""

    predicts: Predicts
    values: Tensor
    """As `Supervision.target`."""
    is_named: bool
    path: Path
    width: int
    columns: Tensor
    is_probability: bool
    nodes: Tensor | None = None
    """The whole graph's node for each row, where the batches were sampled."""
    node_type: str = ""


@dataclass(eq=False)
class Study:
    model: RecordedModel
    first: Example | None = None
    second: Example | None = None
    evaluation: Example | None = None
    saw_loss: bool = False
    scores_pairs: bool = False
    scores_by_dot_product: bool = False
    targets: list[Target] = field(default_factory=list)
    """Of the first step, the likeliest first."""
    later_targets: list[list[Target]] = field(default_factory=list)
    indirect_targets: list[tuple[Predicts, Tensor]] = field(default_factory=list)
    """Of terms that do not read the model's output directly."""
    passes_messages: bool = True
    passes_in_first_epoch: int = 0
    _may_gain_rows: bool = True

    @classmethod
    def of(cls, forward: ForwardPass, passes_messages: bool) -> Study:
        model = RecordedModel.of(forward, script_variables())
        return cls(model, passes_messages=passes_messages)

    def wants_loss(self, epochs_done: int) -> bool:
        """While further steps may bring further training rows, which batches and samples do."""
        if not self.saw_loss:
            return True
        if not self.targets:
            return False
        if self.targets[0].nodes is not None:
            return epochs_done == 0
        return self._may_gain_rows and not (self.first and self.first.batch)

    def _has_gained_rows(self) -> bool:
        steps = [step[0].values for step in (self.targets, *self.later_targets) if step]
        are_alike = all(values.shape == steps[0].shape for values in steps)
        if len(steps) < 2 or not are_alike or self.targets[0].nodes is not None:
            return False
        unseen = torch.stack(steps[:-1]).isnan().all(dim=0)
        return len(steps) < _MOST_STEPS_COMPARED and bool((unseen & ~steps[-1].isnan()).any())

    def is_of(self, call: CapturedCall) -> bool:
        return unwrapped(call.module) is self.model.module and call.method == self.model.method

    def add_call(self, call: CapturedCall, batch: Batch | None, last: CapturedCall | None) -> None:
        if self.first is None:
            self.first = Example.of(call, batch, last)
        elif self.second is None and call.arguments is not self.first.arguments:
            self.second = Example.of(call, batch, last)
            graphs = self.first.batch_graph, self.second.batch_graph
            if graphs[0] is not graphs[1] and graphs[0] is not None and graphs[1] is not None:
                lasts = any(value is graphs[0] for value in self.second.variables.values())
                self.first.changes_graph = lasts or node_count(graphs[0]) != node_count(graphs[1])

    def add_loss(self, loss: Tensor, forward: ForwardPass, batch: Batch | None) -> None:
        direct, others = supervision_of(loss, forward.last.outputs)
        targets = [_target(found, forward, batch) for found in direct]
        if self.saw_loss:
            self.later_targets.append(targets)
            self._may_gain_rows = self._may_gain_rows and self._has_gained_rows()
            return
        self.saw_loss, self.targets, self.scores_pairs = True, targets, scores_pairs(loss)
        edges = {output.edge for output in forward.last.outputs}
        self.scores_by_dot_product = self.scores_pairs and scores_by_dot_product(loss, edges)
        named = (term for term in others if term.is_named)
        self.indirect_targets = [(term.predicts, term.target.cpu()) for term in named]


def _target(found: Supervision, forward: ForwardPass, batch: Batch | None) -> Target:
    output, values = found.output, found.target
    for head in reversed(forward.heads):
        # The head may have been given some rows only.
        argument = head.call.arguments.tensors()[0]
        rows = torch.arange(1, len(argument) + 1, device=argument.device)
        rows = rows.reshape(-1, *[1] * (argument.ndim - 1)).expand(argument.shape)
        rows = pulled_back(head.edges, rows).reshape(len(head.reads.tensor), -1)[:, 0].cpu()
        values = values[(rows - 1).clamp(0, len(values) - 1)]
        values = values.masked_fill(rows[:, None] == 0, torch.nan)
    term, width = found.term, output.tensor.shape[1:].numel()
    target = Target(
        term.predicts,
        values,
        term.is_named,
        output.path,
        width,
        found.columns,
        found.is_probability,
    )
    drawn = None if batch is None else batch.content
    if isinstance(drawn, Tensor) and drawn.dtype == torch.int64 and drawn.shape == (len(values),):
        # A loader of numbers may be one of nodes. Only their labels can confirm it.
        return replace(target, nodes=drawn.cpu(), is_named=False)
    sampled = sampled_nodes(forward.main.arguments, batch)
    if sampled is None or len(sampled[1]) < len(values):
        return target
    return replace(target, node_type=sampled[0], nodes=sampled[1][: len(values)])


def sampled_nodes(arguments: Arguments, batch: Batch | None) -> tuple[str, Tensor] | None:
    """The seeds' type, and the batch's nodes by their numbers in the whole graph, seeds first."""
    drawn = [] if batch is None else [value for _, value in leaves(batch.content)]
    graphs = [value for value in (*arguments.leaves().values(), *drawn) if is_graph(value)]
    for graph in graphs:
        if library_of(graph) == "dgl" and not graph.is_block and batch is None:
            continue
        fields = fields_of(graph)
        names = [name for name in fields if name.rpartition(".")[2] in (DGL_IDS, PYG_IDS)]
        names = [name for name in names if not name.startswith("edata") and name.count(".") < 2]
        if len(names) > 1:
            # Of several node types, the one that the batch was drawn for.
            names = [name for name in names if name.replace(PYG_IDS, "input_id") in fields]
        if len(names) == 1:
            return names[0].rpartition(".")[0], fields[names[0]].cpu().long()
    return None
