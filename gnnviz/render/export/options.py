"""The choices that the export dialog and the command line share."""

from dataclasses import dataclass
from math import inf

import numpy as np
from PySide6.QtCore import QRectF

from gnnviz.core.arrays import Floats
from gnnviz.core.errors import UserError
from gnnviz.render.figure import Figure

DEFAULT_SIZE, DEFAULT_FPS, MOST_FPS = (1280, 720), 20, 50
SMALLEST_SIDE = 16
_MOST_FRAMES = 100_000
_ROOMIEST, _TIGHTEST = (1024, 576), (480, 320)
"""Outside these sizes a figure is magnified or reduced, so that its text keeps in proportion."""


@dataclass(frozen=True)
class ExportOptions:
    """`start`, `stop`, `at` and `pace` are in the figure's unit of time, and default to its own."""

    background: str | None
    """`None` is transparent."""
    width: int = DEFAULT_SIZE[0]
    height: int = DEFAULT_SIZE[1]
    at: float | None = None
    start: float = 0.0
    stop: float | None = None
    pace: float | None = None
    fps: int = DEFAULT_FPS

    @property
    def magnification(self) -> float:
        roomy, tight = (min(self.width / w, self.height / h) for w, h in (_ROOMIEST, _TIGHTEST))
        return max(roomy, min(tight, 1.0))

    @property
    def page(self) -> QRectF:
        """What the figure paints into, in logical pixels."""
        return QRectF(0, 0, self.width / self.magnification, self.height / self.magnification)

    def moment(self, figure: Figure) -> float:
        """The time that a still shows."""
        return _within(figure, figure.time if self.at is None else self.at)

    def times(self, figure: Figure) -> Floats:
        """The time of each frame of an animation, both ends included."""
        start = _within(figure, self.start)
        stop = figure.length if self.stop is None else _within(figure, self.stop)
        pace = figure.pace if self.pace is None else self.pace
        if stop <= start:
            raise UserError("The animation must stop later than it starts.")
        if not 0 < pace < inf:
            raise UserError("The pace must be a number above 0.")
        if not 1 <= self.fps <= MOST_FPS:
            raise UserError(f"An animation has from 1 to {MOST_FPS} frames a second.")
        steps = (stop - start) / pace * self.fps
        if steps > _MOST_FRAMES:
            raise UserError(
                f"That would take more than {_MOST_FRAMES:,} frames. "
                "Raise the pace, or shorten the range."
            )
        return np.linspace(start, stop, max(round(steps), 1) + 1)


def _within(figure: Figure, time: float) -> float:
    if not figure.length and time:
        raise UserError(f"The {figure.view} view does not change with time.")
    if not 0 <= time <= figure.length:
        raise UserError(f"There is no {figure.unit} {time:g}: choose from 0 to {figure.length:g}.")
    return time
