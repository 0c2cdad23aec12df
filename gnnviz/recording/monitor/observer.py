"""The monitor of a run that the user's own loop trains."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
from torch import Tensor
from torch.optim import Optimizer

from gnnviz.core.arrays import NO_INDICES, Floats, Indices
from gnnviz.core.run import Outcome
from gnnviz.core.run.facts import (
    Accumulation,
    FirstNan,
    HeldOutInLoss,
    NoGradient,
    RandomScoring,
    StaleCache,
    UntrainedWeights,
)
from gnnviz.recording.capture.calls import CapturedCall
from gnnviz.recording.capture.listener import Batch
from gnnviz.recording.capture.variables import script_variables
from gnnviz.recording.forward_pass import ForwardPass
from gnnviz.recording.layers import is_convolution
from gnnviz.recording.monitor.held_out_rows import held_out_graphs, held_out_nodes, mentioned_parts
from gnnviz.recording.monitor.learning import Learning
from gnnviz.recording.monitor.loss_facts import LOSS_FUNCTIONS
from gnnviz.recording.monitor.messages import MessageWatch
from gnnviz.recording.monitor.model_facts import Data, model_facts
from gnnviz.recording.monitor.monitor import Monitor
from gnnviz.recording.monitor.parts import ModelParts
from gnnviz.recording.monitor.process import ProcessMonitor
from gnnviz.recording.monitor.replay import Pass, is_plain_data, modes_of
from gnnviz.recording.observer import Observer
from gnnviz.recording.plan import Plan
from gnnviz.recording.run_builder import RunBuilder
from gnnviz.recording.study import Study, sampled_nodes

_STEPS_ON_ACCELERATOR = 32
"""After so many, the loss is looked at only at readings, since each look waits for the device."""
_FIRST_VERDICT = 8
"""By this epoch a script has shown its habits, and whoever follows the run is told of them."""


class RunMonitor(Observer):
    def __init__(self, builder: RunBuilder, process: ProcessMonitor) -> None:
        self.builder, self._process = builder, process
        self._study: Study | None = None
        self._monitor: Monitor | None = None
        self._learning: Learning | None = None
        self._messages: MessageWatch | None = None
        self._nan_nodes: tuple[str, Tensor] | None = None
        """Where the first NaN was made in a sampled batch, that batch's nodes."""
        self._nan_is_in_batch = self._has_probed = self._has_guessed = False
        self._epoch = 0

    @property
    def next_watched_epoch(self) -> float:
        return 0 if self._monitor is None else self._monitor.next_watched_epoch

    @property
    def wants_inner_calls(self) -> bool:
        return self._messages is not None and self._messages.wants_calls

    def before_backward(
        self, epoch: int, loss: Tensor, forward: ForwardPass | None, batch: Batch | None
    ) -> None:
        if (study := self.builder.study) is None:
            return
        if study is not self._study:
            self._begin(study)
        monitor, learning, self._epoch = self._monitor, self._learning, epoch
        assert monitor is not None and learning is not None and self._messages is not None
        record = monitor.before_backward(epoch, loss)
        if record is not None:
            learning.saw(record, self._process.optimisers)
            if forward is not None and study.is_of(forward.main):
                self._messages.trained(loss, forward, batch)
        if loss.is_cpu or record is not None or monitor.steps <= _STEPS_ON_ACCELERATOR:
            last, main = (None, None) if forward is None else (forward.last, forward.main)
            self._check_numbers(loss, last, main, batch)
        if record is not None:
            self._publish(is_final=False)

    def after_backward(self) -> None:
        if self._monitor is not None:
            self._monitor.gradients_ready(_gradient_of)

    def before_step(self, optimiser: Optimizer) -> None:
        # By now a GradScaler has unscaled them, and accumulation is complete.
        self.after_backward()

    def after_step(self, optimiser: Optimizer) -> None:
        if self._monitor is not None:
            self._monitor.after_step()

    def evaluated(self, call: CapturedCall, batch: Batch | None) -> None:
        if self._messages is None or self._monitor is None:
            return
        self._messages.evaluated(call, batch)
        if all(output.tensor.is_cpu for output in call.outputs):
            self._check_numbers(None, call, call, batch)

    def framed(self, epoch: int, outputs: Mapping[str, Floats], is_last: bool) -> None:
        if self._monitor is not None:
            named = {name.removesuffix(" (mean)"): rows for name, rows in outputs.items()}
            self._monitor.see_outputs(epoch, named, is_due=is_last)

    def closing(self, outcome: Outcome) -> None:
        if self._monitor is None or self._learning is None:
            return
        if outcome == "finished":
            self._process.scoring.after_step(None)
        self._monitor.end_step()
        if self.builder.writer.run is not None:
            self._publish(is_final=True)
            return
        # With every convolution cut off from the loss, what trains was not taken for a model.
        modules = {name: module for module, name in self._monitor.parts.name_of.items()}
        for fact in self._learning.facts(self._process, None, is_final=True):
            cut_off = [modules[name] for name in fact.layers if name in modules]
            has_convolution = any(is_convolution(m) for each in cut_off for m in each.modules())
            if isinstance(fact, NoGradient) and has_convolution:
                self._process.homeless.append(fact)

    def _begin(self, study: Study) -> None:
        """The first step may show only a part of the model, and a later one the whole."""
        variables = study.first.variables if study.first else script_variables()
        parts = ModelParts(study.model.root, study.model.layers, variables)
        earlier = self._monitor
        self._study, self._monitor = study, Monitor(parts)
        if earlier is not None and earlier.first_nan is not None:
            self._monitor.first_nan = earlier.first_nan
        self._learning, self._messages = Learning(parts), MessageWatch(study, parts.source)

    def _check_numbers(
        self,
        loss: Tensor | None,
        last: CapturedCall | None,
        main: CapturedCall | None,
        batch: Batch | None,
    ) -> None:
        assert self._monitor is not None and self._study is not None
        model = self._study.model

        def again() -> Pass | None:
            if main is None or not is_plain_data(main.arguments):
                return None
            return Pass(model, main.arguments, modes_of(model.root))

        outputs = [] if last is None else [output.tensor for output in last.outputs]
        if self._monitor.check_numbers(self._epoch, loss, outputs, again):
            self._nan_is_in_batch = batch is not None
            self._nan_nodes = None if main is None else sampled_nodes(main.arguments, batch)
            self.builder.trace_now(self._epoch)
            self._publish(is_final=False)

    def _publish(self, *, is_final: bool) -> None:
        monitor, plan = self._monitor, self.builder.plan
        assert monitor is not None and self._learning is not None and self._messages is not None
        if plan and plan.inputs.chunks and not plan.model.tables and not self._has_probed:
            self._probe(monitor, plan, is_final=is_final)
        if monitor.first_nan is not None:
            monitor.note(FirstNan, [replace(monitor.first_nan.fact, nodes=self._nodes_of_nan())])
        if is_final or self._epoch >= _FIRST_VERDICT:
            self._note_habits(monitor, is_final=is_final)
        if (health := monitor.update(self._learning.optimiser_place)) is not None:
            self.builder.writer.add_health(health)

    def _probe(self, monitor: Monitor, plan: Plan, *, is_final: bool) -> None:
        """It waits two epochs for the script's evaluation, which shows the real inputs."""
        if not is_final and self._epoch < 2:
            return
        self._has_probed = True
        chunk = plan.inputs.chunks[0]
        if chunk.graph_of_node is not None:
            items = chunk.graph_of_node.numpy()
        else:
            items = np.arange(chunk.rows) if plan.nodes is None else plan.nodes
        # A model may rightly be asked to restore a part of its own input.
        split, has_label = plan.targets.split, plan.supervised and plan.supervised.label
        is_all_trained = len(split.train) == len(items) and plan.task.kind == "regression"
        task = plan.task if has_label and not is_all_trained else replace(plan.task, kind=None)
        data = Data(plan.graph, task, plan.targets, items)
        # The recording says so itself where the model cannot be run on the whole graph.
        with suppress(Exception), self.builder.clock.spending():
            monitor.note_all(model_facts(monitor.parts, Pass(plan.model, chunk.arguments), data))

    def _note_habits(self, monitor: Monitor, *, is_final: bool) -> None:
        process, parts, study = self._process, monitor.parts, self._study
        assert study is not None and self._learning is not None and self._messages is not None
        forward = None
        if study.first is not None and is_plain_data(study.first.arguments):
            forward = Pass(study.model, study.first.arguments, self._learning.modes)
        facts = list(self._learning.facts(process, forward, is_final=is_final))
        for kind in (UntrainedWeights, NoGradient, Accumulation):
            monitor.note(kind, (fact for fact in facts if isinstance(fact, kind)))
        monitor.note(RandomScoring, islice(process.scoring.facts_for(parts.name_of), 1))
        monitor.note(StaleCache, _stale_caches(process, parts))
        monitor.note_all(self._messages.facts())
        # A later scoring may show rows that are held out after all.
        is_settled = monitor.knows(HeldOutInLoss) and not (is_final and self._has_guessed)
        if (is_final or self._epoch == _FIRST_VERDICT) and not is_settled:
            monitor.note(HeldOutInLoss, self._held_out_in_loss(study, parts))

    def _held_out_in_loss(self, study: Study, parts: ModelParts) -> Iterator[HeldOutInLoss]:
        if study.first is None or self._messages is None:
            return
        mentioned, scored = mentioned_parts(parts.source.names), self._messages.scored
        fact = held_out_graphs(study) or held_out_nodes(study, self.builder.plan, mentioned, scored)
        if fact is not None:
            self._has_guessed = bool(fact.variable)
            yield replace(fact, place=parts.source.loss_place(LOSS_FUNCTIONS))

    def _nodes_of_nan(self) -> Indices:
        assert self._monitor is not None and self._monitor.first_nan is not None
        located, plan = self._monitor.first_nan, self.builder.plan
        if plan is None or (self._nan_is_in_batch and self._nan_nodes is None):
            return NO_INDICES
        graph, rows = plan.graph, located.rows
        types = graph.schema.nodes_by_type if graph.type_column else {}
        if self._nan_nodes is not None:
            _, ids = self._nan_nodes
            if types or len(ids) != located.length:
                return NO_INDICES
            return np.asarray(ids.numpy()[rows])
        if located.length == graph.num_nodes:
            return rows
        fitting = [nodes for nodes in types.values() if len(nodes) == located.length]
        return fitting[0][rows] if len(fitting) == 1 else NO_INDICES


def _gradient_of(weight: Tensor) -> Tensor | None:
    return weight.grad


def _stale_caches(process: ProcessMonitor, parts: ModelParts) -> Iterator[StaleCache]:
    if stale := list(process.caches.stale(parts.name_of)):
        first, cached, given = stale[0]
        names = tuple(parts.name_of[module] for module, _, _ in stale)
        yield StaleCache(
            layers=names, place=parts.place(first), cached_edges=cached, given_edges=given
        )
