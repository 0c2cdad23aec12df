"""Makes a run of what a loop has shown: its plan, its epochs, and its details at the end."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

import torch
from torch import nn

from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.graph.dataset import Dataset
from gnnviz.core.run import Outcome
from gnnviz.recording.budget import Clock, Pace, room_for_run, room_in_file
from gnnviz.recording.capture.calls import CapturedCall
from gnnviz.recording.capture.listener import Batch
from gnnviz.recording.capture.quiet import silently
from gnnviz.recording.epochs import Epochs
from gnnviz.recording.file import RecordingFile, RunWriter
from gnnviz.recording.frames import Frames
from gnnviz.recording.inputs import Undecided
from gnnviz.recording.inputs.comparing import covers, same_arguments
from gnnviz.recording.inputs.trimming import within_budget
from gnnviz.recording.observer import Observer, Observers
from gnnviz.recording.options import LAST, Options
from gnnviz.recording.plan import Plan, inputs_of, plan_of
from gnnviz.recording.scoreboard import HELD_OUT
from gnnviz.recording.state import State
from gnnviz.recording.steps import Step
from gnnviz.recording.study import Example, Study
from gnnviz.recording.traces import DrawnBatches
from gnnviz.recording.tracing.tracer import undisturbed

_MOST_WAITING_EPOCHS = 3


class RunBuilder:
    def __init__(
        self,
        file: RecordingFile,
        options: Options,
        clock: Clock,
        tell: Callable[[str], None],
        observer: Callable[["RunBuilder"], Observer],
    ) -> None:
        self.writer, self.pace = RunWriter(file), Pace(clock, options.every)
        self.study: Study | None = None
        self.plan: Plan | None = None
        self.is_dropped = False
        """For a model with no graph, such as a probe on embeddings."""
        self.may_plan = True
        self.clock, self.drawn, self.observers = clock, DrawnBatches(), Observers(self.note)
        self.epochs = Epochs(self.writer, self.pace, options.trace_at, self.observers, self.note)
        self._file, self._options, self._tell = file, options, tell
        self._frames: Frames | None = None
        self._has_failed = self._was_evaluated = False
        self._steps_planned = 0
        if options.dataset is not None and options.model is not None:
            self.writer.begin(options.name or "", options.dataset)
        self.observers.all.append(observer(self))

    def evaluated(self, state: State, call: CapturedCall, batch: Batch | None) -> None:
        """The script has called the model, and computed no gradient from the result."""
        state.was_evaluated = True
        if self.study is None or self._has_failed:
            return
        if not call.training and not self._was_evaluated:
            with self._guarded():
                self._take_inputs_from(call, batch)
        try:
            if self.plan is not None and self.plan.supervised and state.is_current:
                state.evaluations.add(self.plan, call, batch)
        except Exception as error:
            self._fail(error)

    def add_epoch(
        self,
        logged: Mapping[str, float],
        steps: list[Step],
        state: State,
        *,
        is_last: bool = False,
        is_urgent: bool = False,
    ) -> None:
        if is_last:
            with self._guarded():
                self._make_plan(is_final=True)
            if self._has_failed and not state.script_scores:
                return
        if is_urgent or is_last:
            self.epochs.next_flush = -math.inf
        self.clock.took_steps(len(steps))
        is_due = self.epochs.add(logged, steps, state)
        if self.plan is None:
            self.epochs.log_ended()
            with self._guarded():
                self._make_plan(is_final=len(self.epochs.waiting) >= _MOST_WAITING_EPOCHS)
        if is_due:
            self.keep_up(ends_run=is_last)

    def keep_up(self, *, ends_run: bool = False) -> None:
        """Measures the ended epochs, once there is a plan, and writes them if it is time."""
        self.epochs.log_ended()
        if self.plan is not None or self._has_failed:
            self._measure_waiting(ends_run=ends_run)
        with self.clock.spending():
            self.epochs.flush_if_due()

    def is_on_inputs(self, call: CapturedCall) -> bool:
        """Whether an evaluation needs nothing but its result to be kept."""
        plan = self.plan
        if plan is None or not self._was_evaluated or plan.inputs.members is not None:
            return False
        if plan.supervised is None:
            return True
        if not plan.model.is_one_call or not plan.inputs.chunks:
            return False
        return same_arguments(plan.inputs.chunks[0].arguments, call.arguments)

    def trace_now(self, epoch: int) -> None:
        """Keeps the messages of the model as it is, for the epoch in which something went wrong."""
        if self.plan is None or self._frames is None:
            self.epochs.also_traced.add(epoch)
        else:
            self._frames.trace(self.plan, epoch, is_needed=True)

    def wants_weights(self, epoch: int) -> bool:
        return not self._has_failed and (self.pace.is_due(epoch) or epoch in self._options.trace_at)

    def take_remaining_room(self) -> None:
        """For the last run, as it ends."""
        self.keep_up()
        if self._frames is not None and self._options.is_budgeted:
            room = self._room_in_file - self._frames.unwritten_bytes
            self.pace.room = max(self.pace.room, room)

    def stop(self, reason: str) -> None:
        """After a fault of ours, keeps the loop's own numbers so far."""
        with suppress(Exception):
            self.epochs.log_ended()
        self.writer.flush("stopped", reason)

    def close(self, outcome: Outcome, reason: str, *, is_last_run: bool) -> None:
        with self._guarded():
            self._make_plan(is_final=True)
            study, plan = self.study, self.plan
            if study and plan and len(study.later_targets) > self._steps_planned:
                self._adopt(plan_of(study, self._options, plan.inputs))
        self.epochs.log_ended()
        self._measure_waiting(ends_run=False)
        with self._guarded():
            self._add_details(is_last_run=is_last_run)
        self.observers.tell("closing", outcome)
        if outcome == "finished" and self.writer.divergence:
            outcome = "diverged"
        self.writer.flush(outcome, reason)

    def note(self, sentence: str) -> None:
        """Something that gnnviz cannot follow: said once, and kept with the run."""
        if sentence not in self.writer.notes:
            self.writer.notes.append(sentence)
            self._tell(sentence)

    @property
    def _room_in_file(self) -> int:
        return room_in_file(self._file.size + self.writer.unwritten_bytes)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with torch.inference_mode(False), self.clock.spending():
                yield
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        """From here on, only the loop's own numbers are kept."""
        self._has_failed, self._frames = True, None
        if self.plan is None and self.study is not None and not self.study.passes_messages:
            self.is_dropped = self.writer.run is None
        if self.is_dropped:
            return
        if self.writer.run is None:
            self.writer.begin(self._name(), Dataset("", Graph.empty()))
        kind = f"The model or its data raised {type(error).__name__}. "
        if isinstance(error, UserError):
            kind = ""
        epoch = min(self.epochs.measured, max(self.writer.epochs - 1, 0))
        self.note(f"From epoch {epoch:,}, only metrics are recorded. {kind}{error}".strip())

    def _name(self) -> str:
        return self._options.name or ("" if self.study is None else self.study.model.name)

    def _make_plan(self, *, is_final: bool) -> None:
        if self.study is None or self.plan or self._has_failed or not (self.may_plan or is_final):
            return
        try:
            # Reading a dataset runs its transforms, which may draw random numbers or print.
            with undisturbed(nn.Module()), silently():
                inputs = inputs_of(self.study, self._options, is_final=is_final)
        except Undecided:
            return
        if self._options.is_budgeted and self._options.dataset is None:
            inputs = within_budget(inputs)
        plan = plan_of(self.study, self._options, inputs)
        is_of_nodes = self.study.passes_messages or plan.supervised or plan.model.tables
        if not is_of_nodes and self.writer.run is None:
            raise UserError("The model passes no messages.")
        if self.writer.run is None:
            self.writer.begin(self._name(), inputs.dataset)
        self._adopt(plan)
        if inputs.obstacle:
            raise UserError(inputs.obstacle)
        if self._options.is_budgeted:
            self.pace.room = room_for_run(self._file.size, len(self._file.writers))
        self._frames = Frames(self.writer, self.pace, self.drawn, self.note)

    def _adopt(self, plan: Plan) -> None:
        assert self.writer.run is not None
        self.plan, known = plan, self.writer.run
        self._steps_planned = len(self.study.later_targets) if self.study else 0
        task = replace(plan.task, monitor=known.task.monitor, monitor_mode=known.task.monitor_mode)
        changes = {} if plan.graph is known.graph else {"graph": plan.graph}
        self.writer.settle(task=task, targets=plan.targets, inputs=plan.inputs_text, **changes)
        for sentence in (*plan.inputs.notes, *plan.notes):
            self.note(sentence)

    def _take_inputs_from(self, call: CapturedCall, batch: Batch | None) -> None:
        """Training may augment or hide inputs. The first evaluation shows the real ones."""
        assert self.study is not None
        plan = self.plan
        if plan is None:
            self.study.evaluation = self.study.evaluation or Example.of(call, batch, None)
            self.study.model.autocast = call.autocast
            self._make_plan(is_final=False)
            plan = self.plan
        if plan is None or not plan.inputs.chunks:
            return
        is_stated = self._options.inputs is not None or self.study.scores_pairs or plan.model.tables
        self._was_evaluated = bool(is_stated) or plan.inputs.members is not None
        if self._was_evaluated or not covers(call.arguments, batch, plan.inputs.native):
            return
        self._was_evaluated, plan.model.autocast = True, call.autocast
        (chunk,) = plan.inputs.chunks
        if not same_arguments(chunk.arguments, call.arguments, plan.model.computed_arguments):
            chunks = (replace(chunk, arguments=call.arguments),)
            self.plan = replace(plan, inputs=replace(plan.inputs, chunks=chunks))
            self.epochs.scores.forget(HELD_OUT)
            if measured := self.epochs.measured:
                self.note(
                    f"Epochs before {measured:,} show the model on its training inputs, and later "
                    "ones on those of the script's evaluation."
                )

    def _measure_waiting(self, *, ends_run: bool) -> None:
        epochs = self.epochs
        if not epochs.waiting:
            return
        with self._guarded():
            epochs.score_waiting(self.plan)
        with self._guarded():
            while epochs.waiting:
                is_last = ends_run and len(epochs.waiting) == 1
                try:
                    epochs.measure_next(self.plan, self._frames, is_last=is_last)
                except Exception as error:
                    self._fail(error)
                epochs.pass_on(is_last=is_last)
        self.drawn.forget_before(epochs.count - 1)

    def _add_details(self, *, is_last_run: bool) -> None:
        """The best epoch's frame, what moved its worst predictions, and a collection's traces."""
        plan, frames, best, latest = self.plan, self._frames, self.epochs.best, self.epochs.last
        if plan is None or frames is None or latest is None:
            return
        epoch, reported = best if best and best[1].can_be_run else latest
        if reported.frame is None:
            self.epochs.scores.add(epoch, frames.add(plan, epoch, reported), {})
        has_output = reported.frame is not None and reported.frame.output is not None
        if reported.frame and has_output and reported.can_be_run:
            with reported.applied():
                frames.explain(plan, reported.frame, self.clock.for_explanations())
        last = latest[1]
        if plan.graph.collection and last.frame and LAST in self._options.trace_at:
            room = self._room_in_file
            share = room if is_last_run else min(room, self.pace.room) / 4
            with last.applied():
                frames.trace_members(plan, last.frame, share)
        frames.close()
