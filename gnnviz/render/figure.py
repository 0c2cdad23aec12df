"""Something that can be exported: a still, or an animation."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter


@dataclass(frozen=True)
class Figure:
    """`paint(painter, rect, time)` draws from frozen data alone, so any thread may call it.

    It leaves the background to the exporter, and keeps axes and colours fixed over time.
    """

    view: str
    """Its name after `--view`."""
    title: str
    paint: Callable[[QPainter, QRectF, float], None]
    time: float = 0.0
    """The moment that a still shows."""
    length: float = 0.0
    """An animation runs from time 0 to this; 0 means a still."""
    unit: str = ""
    """What time counts, such as `epoch`."""
    pace: float = 1.0
    """Units of time a second."""
