"""A faint grid with numbers, for scenes whose coordinates mean something."""

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from gnnviz.render.graph.camera import Camera
from gnnviz.render.style import CENTRE, RIGHT, SMALL_TEXT, draw_text, pen
from gnnviz.scene.chart import Axis
from gnnviz.scene.theme import Theme

AXIS_WIDTH, AXIS_HEIGHT = 52.0, 36.0
"""The room that numbers and titles take left of the plot and below it."""
_TICK_GAP, _TICK_TEXT, _LINE = 60, SMALL_TEXT - 1, 14.0


def paint_axes(
    painter: QPainter, camera: Camera, plot: QRectF, titles: tuple[str, str], theme: Theme
) -> None:
    if plot.isEmpty():
        return
    left, bottom, right, top = camera.bounds_of(plot)
    for value in Axis(left, right).ticks(int(plot.width() / _TICK_GAP)):
        x = camera.origin_x + camera.scale * value
        _rule(painter, QLineF(x, plot.top(), x, plot.bottom()), value, theme)
        box = QRectF(x - _TICK_GAP / 2, plot.bottom() + 2, _TICK_GAP, _LINE)
        draw_text(painter, box, f"{value:g}", theme.muted, _TICK_TEXT, align=CENTRE)
    for value in Axis(bottom, top).ticks(int(plot.height() / _TICK_GAP)):
        y = camera.origin_y - camera.scale * value
        _rule(painter, QLineF(plot.left(), y, plot.right(), y), value, theme)
        box = QRectF(plot.left() - AXIS_WIDTH + _LINE, y - _LINE / 2, AXIS_WIDTH - _LINE - 4, _LINE)
        draw_text(painter, box, f"{value:g}", theme.muted, _TICK_TEXT, align=RIGHT)
    box = QRectF(plot.left(), plot.bottom() + _LINE + 3, plot.width(), _LINE)
    draw_text(painter, box, titles[0], theme.muted, SMALL_TEXT, align=CENTRE)
    painter.save()
    painter.translate(plot.left() - AXIS_WIDTH + 6, plot.bottom())
    painter.rotate(-90)
    box = QRectF(0, 0, plot.height(), _LINE)
    draw_text(painter, box, titles[1], theme.muted, SMALL_TEXT, align=CENTRE)
    painter.restore()


def _rule(painter: QPainter, line: QLineF, value: float, theme: Theme) -> None:
    painter.setPen(pen(theme.hover if value else theme.border))
    painter.drawLine(line)
