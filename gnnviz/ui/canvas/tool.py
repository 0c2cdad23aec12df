"""How a mode takes part in the canvas's mouse handling."""

from PySide6.QtGui import QMouseEvent, QPainter


class Tool:
    """Sees each event first; returning true keeps it from the canvas. Positions are in pixels."""

    def press(self, event: QMouseEvent) -> bool:
        return False

    def move(self, event: QMouseEvent) -> bool:
        return False

    def release(self, event: QMouseEvent) -> bool:
        return False

    def double_click(self, event: QMouseEvent) -> bool:
        return False

    def paint(self, painter: QPainter) -> None:
        """Draws over the graph; call the canvas's `redraw` when that would change."""
