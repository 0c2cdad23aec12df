"""Follows one model through the user's loop, and divides its steps into epochs.

Epoch k holds the loss of its steps, and the model as that epoch found it. An epoch ends at
`Recorder.log`; without that, when the script's `epoch` variable moves on, or else when its loader
starts another pass, or else at every step.
"""

import sys
import weakref
from collections.abc import Hashable, Mapping
from dataclasses import replace

from torch import Tensor, nn
from torch.optim import Optimizer

from gnnviz.core.run import Outcome
from gnnviz.recording.capture.calls import CapturedCall
from gnnviz.recording.capture.listener import Batch
from gnnviz.recording.capture.variables import EpochLoop, words_in
from gnnviz.recording.forward_pass import ForwardPass, passes_messages, without_idle_heads
from gnnviz.recording.layers import all_modules
from gnnviz.recording.losses.record import weights_behind
from gnnviz.recording.losses.supervision import items_in
from gnnviz.recording.model import RecordedModel
from gnnviz.recording.run_builder import RunBuilder
from gnnviz.recording.scores import ScriptScores
from gnnviz.recording.splits import part_named
from gnnviz.recording.state import State, States
from gnnviz.recording.steps import NotedStep, Step
from gnnviz.recording.study import Study

_STEPS_STUDIED = 2


class TrainingLoop:
    def __init__(self, builder: RunBuilder, states: States, model: nn.Module | None = None) -> None:
        self.builder, self.states = builder, states
        self.modules: set[nn.Module] = set()
        self.is_logged = model is not None
        """Whether `log` ends the epochs."""
        self.epoch_loop: EpochLoop | None = None
        self._optimisers: weakref.WeakSet[Optimizer] = weakref.WeakSet()
        self._has_optimiser = self._has_new_optimiser = False
        self._state: State | None = None
        self._start: State | None = None
        """As the present epoch found the model."""
        self._steps: list[Step] = []
        self._pending: Step | None = None
        self._was_called = False
        """Since the last step."""
        self._script_scores = ScriptScores()
        self._steps_studied = 0
        if model is not None:
            builder.study = Study(RecordedModel(model))
            self.modules = set(all_modules(model).values())

    @property
    def study(self) -> Study | None:
        return self.builder.study

    @property
    def has_begun(self) -> bool:
        return self._state is not None

    @property
    def is_studying(self) -> bool:
        """Whether the calls inside the model's own are still wanted."""
        return self.builder.plan is None and self._steps_studied <= _STEPS_STUDIED

    @property
    def is_abandoned(self) -> bool:
        """Whether the script has let go of the model's optimisers, or has left their loop."""
        if self._has_optimiser and not self._optimisers:
            return True
        loop = self.epoch_loop
        return loop is not None and loop.frame.f_code.co_name != "<module>" and not loop.is_running

    @property
    def is_settled(self) -> bool:
        """Whether further steps can show nothing new about the model, its data or its loss."""
        study = self.study
        if study is None or self.is_logged or self.is_studying or not self.builder.may_plan:
            return False
        is_between_steps = bool(self._steps) and self._pending is None
        return is_between_steps and not study.wants_loss(self.builder.epochs.count)

    @property
    def last_epoch_key(self) -> Hashable:
        return self._steps[-1].epoch_key

    def has_part_in(self, call: CapturedCall) -> bool:
        return call.module in self.modules or not self.modules.isdisjoint(call.module.modules())

    def holds(self, optimiser: Optimizer) -> bool:
        groups = optimiser.param_groups
        return optimiser in self._optimisers or any(
            self.states.holds(weight) for group in groups for weight in group["params"]
        )

    def optimiser_made(self, optimiser: Optimizer) -> None:
        self._has_new_optimiser |= self.holds(optimiser)

    def starts_again(self, loop: EpochLoop | None) -> bool:
        """Whether this backward pass begins another run of the same model, as for another seed."""
        if self.is_logged or self._state is None or not self._has_optimiser:
            return False
        if loop is not None and self.epoch_loop is not None and loop.continues(self.epoch_loop):
            self._has_new_optimiser = False
            return False
        return self._has_new_optimiser or (loop is not None and not self._state.is_current)

    def called(self, call: CapturedCall, batch: Batch | None) -> None:
        """The model has returned. Whether a loss follows is not yet known."""
        self._was_called = True
        is_evaluation = not (call.training and call.with_gradients)
        if self.is_logged and not is_evaluation and self._start is None:
            self._start = self._present_state()
        if self.is_logged and self.study is not None and not self.study.saw_loss:
            self._study_call(call, batch, is_evaluation)

    def evaluated(self, call: CapturedCall, batch: Batch | None) -> None:
        assert self._state is not None
        self._was_called = True
        self.builder.evaluated(self._state, call, batch)

    def backward(
        self, loss: Tensor, forward: ForwardPass | None, batch: Batch | None, loop: EpochLoop | None
    ) -> None:
        builder, key = self.builder, epoch_key(loop, batch)
        if self._pending is not None and self._has_moved_on(key):
            self._step(by_optimiser=False)
        if forward is not None:
            self._study_step(loss, forward, batch)
        self.epoch_loop = loop or self.epoch_loop
        state = self._present_state()
        if self._start is None:
            self._start = state
            self.read_script_scores()
        ends_epoch = self._is_new_epoch(key)
        epoch = builder.epochs.count + 1 if ends_epoch else builder.epochs.count
        begins_epoch = ends_epoch or not self._steps
        if begins_epoch and state.weights is None and builder.wants_weights(epoch):
            state.weights = self.states.copy()
        if self._pending is None:
            self._pending = Step(key, items_in(loss, forward.last) if batch and forward else 1, [])
        self._pending.losses.append(loss.detach())
        self._was_called = False
        if forward is not None and builder.drawn.may_be_sampled:
            builder.drawn.add(epoch, forward.main.arguments, batch)
        if self.study is not None and not epoch:
            self.study.passes_in_first_epoch += 1
        builder.observers.tell("before_backward", epoch, loss, forward, batch)

    def repeat(self, noted: NotedStep) -> None:
        """A step that was made a while ago."""
        before = self._state
        assert before is not None
        self._state = state = self.states.after(before, noted.copy)
        if noted.step is not None:
            self._add_step(noted.step, before, noted.script_scores)
        if noted.result is not None:
            state.was_evaluated, state.evaluations.result = True, noted.result

    def resume(self, pending: Step | None) -> None:
        """After the last of those, with the backward passes that have followed it."""
        self._pending = pending

    def stepped(self, optimiser: Optimizer) -> None:
        if self.holds(optimiser):
            self._optimisers.add(optimiser)
            self._has_optimiser = True
        elif self._has_optimiser:
            # An explainer's backward passes run through the model, and do not train it.
            if self.study is not None and not self.study.model.module.training:
                self._pending = None
            return
        if self._pending is not None:
            self._step()
        elif not self._was_called and self._state is not None:
            self._new_state()  # A second optimiser has finished the same step.

    def log(self, numbers: Mapping[str, float]) -> None:
        """The epoch shows the model that its numbers describe: as it was evaluated, if it was."""
        self.is_logged = True
        is_scored = any(
            part_named(name) in ("val", "test") or "loss" not in words_in(name) for name in numbers
        )
        is_after = self._steps and self._state and self._state.was_evaluated and is_scored
        state = self._present_state() if is_after or self._start is None else self._start
        if self._pending is not None:
            self._steps.append(self._pending)
        self._pending = None
        self._end_epoch(numbers, state)
        self._start = None

    def close(self, outcome: Outcome, reason: str, *, is_last_run: bool) -> None:
        if is_last_run:
            self.builder.take_remaining_room()
        if not self.is_logged:
            # After training, a backward pass outside the epochs is an explainer's.
            pending, last = self._pending, self._steps[-1] if self._steps else None
            is_in_loop = pending and last and pending.epoch_key and last.epoch_key
            if pending and (outcome != "finished" or not self._has_optimiser or is_in_loop):
                self._step(by_optimiser=False)
            if self._steps and self._start is not None:
                self._end_epoch({}, self._start)
        if outcome == "finished" or (not self.is_logged and self._state is not None):
            state = self._state if self._state and not self.is_logged else self._present_state()
            if state.is_current:
                state.script_scores |= self.read_script_scores()
            self.builder.add_epoch({}, [], state, is_last=True)
        self.builder.close(outcome, reason, is_last_run=is_last_run)

    def _has_moved_on(self, key: Hashable) -> bool:
        """With no step since the last backward pass: one was skipped, or made by hand."""
        assert self._pending is not None
        if key is None:
            return not self._has_optimiser and self._was_called
        return key != self._pending.epoch_key

    def _is_new_epoch(self, key: Hashable) -> bool:
        if self.is_logged or not self._steps:
            return False
        return key is None or key != self._steps[-1].epoch_key

    def _step(self, *, by_optimiser: bool = True) -> None:
        step, before = self._pending, self._state
        assert step is not None and before is not None and self._start is not None
        self._pending = None
        if by_optimiser or not before.is_current:
            self._new_state()
        ends_epoch = self._is_new_epoch(step.epoch_key)
        self._add_step(step, before, self.read_script_scores() if ends_epoch else {})

    def _add_step(self, step: Step, before: State, script_scores: dict[str, float]) -> None:
        if self._start is not None and self._is_new_epoch(step.epoch_key):
            before.script_scores = script_scores
            self._end_epoch({}, self._start)
            self._start = before
        self._steps.append(step)

    def _new_state(self) -> State:
        if self.states.is_empty:
            self.states.include(self.modules)
        self._was_called = False
        self._state = self.states.after(self._state, self.states.packing.copy())
        return self._state

    def _present_state(self) -> State:
        """Without an optimiser to watch, the weights may have changed at any time."""
        state = self._state
        if state is None or (self.is_logged and not self._has_optimiser and self._start is None):
            return self._new_state()
        if self.is_logged and not state.is_current:
            return self._new_state()
        return state

    def _end_epoch(self, logged: Mapping[str, float], state: State) -> None:
        steps, self._steps = self._steps, []
        self.builder.add_epoch(logged, steps, state, is_urgent=self.is_logged)

    def read_script_scores(self) -> dict[str, float]:
        if self.is_logged:
            return {}
        frame = self.epoch_loop and self.epoch_loop.frame
        return self._script_scores.read(frame.f_locals if frame else vars(sys.modules["__main__"]))

    def _study_call(self, call: CapturedCall, batch: Batch | None, is_evaluation: bool) -> None:
        """For a loop that logs, and whose backward passes are not seen."""
        assert self.study is not None
        if self.builder.plan is None and call.outputs and not is_evaluation:
            if self.study.first is None and not self.study.is_of(call):
                self.builder.study = Study(RecordedModel(call.module, call.method))
            if self.study.is_of(call):
                self.study.add_call(call, batch, None)

    def _study_step(self, loss: Tensor, forward: ForwardPass, batch: Batch | None) -> None:
        study, builder = self.study, self.builder
        if self.is_studying:
            forward = without_idle_heads(forward, loss)
        elif forward.heads and study is not None and study.model.is_one_call:
            forward = replace(forward, heads=())
        if self.is_studying:
            self._steps_studied += 1
            builder.may_plan = forward.is_whole
            if study is None or not study.saw_loss or not study.is_of(forward.main):
                study = builder.study = Study.of(forward, passes_messages(forward.main))
                self.modules |= set(all_modules(study.model.root).values())
                self.modules |= {call.module for call in forward.calls}
                self.states.include(self.modules, weights_behind(loss))
            study.add_call(forward.main, batch, forward.last)
        else:
            builder.may_plan = True
        if study and study.is_of(forward.main) and study.wants_loss(builder.epochs.count):
            study.add_loss(loss, forward, batch)


def epoch_key(loop: EpochLoop | None, batch: Batch | None) -> Hashable:
    if loop is not None:
        return id(loop.frame), loop.start, loop.value
    return None if batch is None else batch.pass_number
