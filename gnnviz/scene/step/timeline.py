"""The stops that stepping moves between."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from gnnviz.core.trace import Trace

Stride = Literal["phase", "round", "layer"]


class Phase(IntEnum):
    MESSAGE = 0
    MAILBOX = 1
    REDUCE = 2
    UPDATE = 3


@dataclass(frozen=True)
class Stop:
    layer: int
    round: int | None
    """In `Trace.rounds`; `None` in a layer that has none."""
    phase: Phase
    batch: int = 0

    def within(self, stride: Stride) -> tuple[object, ...]:
        return (self.layer, self.round, self.phase)[: 3 - ("phase", "round", "layer").index(stride)]


@dataclass(frozen=True)
class Instant:
    stop: Stop
    progress: float = 1.0
    """How much of the way to the stop has been covered."""

    def done(self, phase: Phase, batch: int = 0) -> float:
        """How far a phase of this round, or one batch of its Reduce, has got: 0 to 1, eased."""
        now, asked = (self.stop.phase, self.stop.batch), (phase, batch)
        if now != asked:
            return float(now > asked)
        return self.progress**2 * (3 - 2 * self.progress)


class Timeline:
    """Position 0 is before anything has happened; position k is the k-th stop, completed."""

    def __init__(self, trace: Trace) -> None:
        self.stops: list[Stop] = []
        index = 0
        for number, layer in enumerate(trace.layers):
            if not layer.rounds:
                self.stops.append(Stop(number, None, Phase.UPDATE))
            for round_ in layer.rounds:
                batches = range(max(len(round_.wiring.batches), 1))
                self.stops += [
                    Stop(number, index, Phase.MESSAGE),
                    Stop(number, index, Phase.MAILBOX),
                    *(Stop(number, index, Phase.REDUCE, batch) for batch in batches),
                    Stop(number, index, Phase.UPDATE),
                ]
                index += 1

    def __len__(self) -> int:
        return len(self.stops)

    def at(self, position: float) -> Instant:
        number = min(max(math.ceil(position - 1e-6), 1), len(self))
        return Instant(self.stops[number - 1], min(max(position - number + 1, 0.0), 1.0))

    def position_of(self, stop: Stop) -> int:
        """Where this stop is or, if it is not on this timeline, the nearest one before it."""
        place = (stop.layer, stop.round or 0, stop.phase, stop.batch)
        earlier = sum((s.layer, s.round or 0, s.phase, s.batch) <= place for s in self.stops)
        return max(earlier, 1)

    def span(self, stop: Stop, stride: Stride) -> tuple[int, int]:
        """The positions at which the stop's phase, round or layer begins and ends."""
        key = stop.within(stride)
        numbers = [number for number, s in enumerate(self.stops) if s.within(stride) == key]
        return numbers[0], numbers[-1] + 1

    def jump(self, position: float, stride: Stride, *, forward: bool) -> int:
        """The end of the next, or of the previous, phase, round or layer."""
        start, end = self.span(self.at(position).stop, stride)
        if not forward:
            return start
        return end if position < end - 1e-6 else self.span(self.at(end + 1).stop, stride)[1]
