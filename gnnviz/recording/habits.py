"""What a loop has been seen to do again and again, and so what a `Routine` may take for granted."""

import time
from dataclasses import dataclass
from operator import is_
from typing import Any

from torch.optim import Optimizer

from gnnviz.recording.capture.calls import Arguments, CapturedCall, Site
from gnnviz.recording.capture.listener import Batch
from gnnviz.recording.forward_pass import ForwardPass
from gnnviz.recording.held_calls import MOST_CALLS_HELD
from gnnviz.recording.loop import TrainingLoop

_STEPS_WATCHED = 100
_LONGEST_STEP_SECONDS = 0.025
"""Beside a longer one, the usual cost does not matter."""
_REPEATS = 5
"""After so many calls from one place, the monitor has learnt all that it can from them."""


@dataclass(eq=False, slots=True)
class KnownCall:
    call: CapturedCall
    """Without its arguments and its result."""
    plain_repeats: int = 0
    is_evaluation: bool = False
    is_on_runs_inputs: bool = False
    reaches_cache: bool = False
    """Whether a layer keeps its first graph, so that other arguments are news."""
    arguments: tuple[Any, ...] = ()
    """Kept only where they are compared."""

    def keep_arguments(self, arguments: Arguments) -> None:
        self.arguments = *arguments.args, *arguments.kwargs.values()

    def has_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        given = (*args, *kwargs.values()) if kwargs else args
        return len(given) == len(self.arguments) and all(map(is_, given, self.arguments))

    def made(self, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> CapturedCall:
        call = self.call.with_arguments(Arguments.as_given(args, kwargs))
        call.returned(result)
        return call


class Habits:
    """Of one model and its optimisers. The session says what each event turned out to be."""

    def __init__(self, batch: Batch | None = None) -> None:
        self.batch = batch
        self.passes: dict[tuple[Site, ...], tuple[int, int]] = {}
        """For each row of calls that a loss has followed, where its main and its last call are."""
        self.optimisers: set[int] = set()
        self._known: dict[Site, KnownCall] = {}
        self._row: list[Site] = []
        self._steps, self._started, self._saw_whole_pass = 0, time.thread_time(), False

    def known_calls(self) -> dict[Site, KnownCall]:
        return {site: each for site, each in self._known.items() if each.plain_repeats >= _REPEATS}

    def saw_call(self, call: CapturedCall, *, is_plain: bool, reaches_cache: bool) -> None:
        """An outermost one. It `is_plain` if no listener needs to hear of its repeats."""
        if call.site not in self._known:
            self._known[call.site] = KnownCall(call.with_arguments(Arguments(())))
        known = self._known[call.site]
        known.plain_repeats = known.plain_repeats + 1 if is_plain else 0
        known.reaches_cache = reaches_cache
        if reaches_cache:
            known.is_on_runs_inputs = False
            known.keep_arguments(call.arguments)
        if call.with_gradients:
            self._row = [*self._row[-MOST_CALLS_HELD:], call.site]

    def saw_evaluation(self, call: CapturedCall, *, is_on_runs_inputs: bool) -> None:
        if call.site in self._row:
            self._row.remove(call.site)
        if (known := self._known.get(call.site)) is not None:
            known.is_evaluation, known.is_on_runs_inputs = True, is_on_runs_inputs
            if is_on_runs_inputs:
                known.keep_arguments(call.arguments)

    def drop_calls(self) -> None:
        self._row = []

    def saw_backward(self, forward: ForwardPass | None) -> None:
        row, self._row = tuple(self._row), []
        self._saw_whole_pass = False
        if forward is not None and {forward.main.site, forward.last.site} <= set(row):
            self._saw_whole_pass = True
            self.passes[row] = row.index(forward.main.site), row.index(forward.last.site)

    def saw_step(self, optimiser: Optimizer, loop: TrainingLoop) -> bool:
        """Returns whether a routine may follow the next steps."""
        self._steps += 1
        if self._steps < _STEPS_WATCHED or not loop.holds(optimiser):
            return False
        self.optimisers.add(id(optimiser))
        are_short = time.thread_time() - self._started < self._steps * _LONGEST_STEP_SECONDS
        return are_short and self._saw_whole_pass and not self._row and loop.is_settled
