"""The widget around a chart."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from gnnviz.render.chart import Plot, paint_chart
from gnnviz.scene.chart import Chart
from gnnviz.ui.widgets.style import magnification_of
from gnnviz.ui.widgets.text import plain_tooltip


class ChartView(QWidget):
    """Dragging across a chart that has a cursor scrubs; bars are clicked, or swept by a drag."""

    scrubbed = Signal(float)
    bars_chosen = Signal(int, int)
    """The first and last bar; the same one for a click."""

    def __init__(self, name: str, height: int = 120) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self._least_height = height
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.chart: Chart | None = None
        self._hovered_bar: int | None = None
        self._pressed_bar: int | None = None

    def minimumSizeHint(self) -> QSize:
        return QSize(80, round(self._least_height * magnification_of(self)))

    def set_chart(self, chart: Chart | None) -> None:
        self.chart = chart
        self.update()

    def point_at(self, x: float) -> QPointF:
        """Where a value of x, or a bar's number, is in the widget."""
        assert self.chart is not None
        plot = self._plot(self.chart)
        return QPointF(float(plot.left_of(x)), plot.area.center().y()) * magnification_of(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.chart is not None:
            with QPainter(self) as painter:
                painter.scale(magnification_of(self), magnification_of(self))
                paint_chart(painter, self._plot(self.chart).rect, self.chart, self._hovered_bar)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_bar = self._bar_at(event.position())
            self._drag(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        bar = self._bar_at(event.position())
        if event.buttons() & Qt.MouseButton.LeftButton and (
            bar is None or bar != self._hovered_bar
        ):
            self._drag(event.position())
        self._hover(bar)
        if self.chart is None:
            return
        if bar is not None and self.chart.bars is not None and self.chart.bars.tips:
            tip = plain_tooltip(self.chart.bars.tips[bar])
            QToolTip.showText(event.globalPosition().toPoint(), tip, self)
        if self.chart.cursor is not None:
            self.setCursor(Qt.CursorShape.SizeHorCursor)
        else:
            shapes = Qt.CursorShape
            self.setCursor(shapes.ArrowCursor if bar is None else shapes.PointingHandCursor)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _plot(self, chart: Chart) -> Plot:
        return Plot(QRectF(QPointF(), self.size().toSizeF() / magnification_of(self)), chart)

    def _x_at(self, chart: Chart, point: QPointF) -> float:
        return self._plot(chart).x_at(point.x() / magnification_of(self))

    def _hover(self, bar: int | None) -> None:
        if bar != self._hovered_bar:
            self._hovered_bar = bar
            self.update()

    def _bar_at(self, point: QPointF) -> int | None:
        if self.chart is None or self.chart.bars is None or not len(self.chart.bars.heights):
            return None
        nearest = round(self._x_at(self.chart, point))
        return min(max(nearest, 0), len(self.chart.bars.heights) - 1)

    def _drag(self, point: QPointF) -> None:
        bar = self._bar_at(point)
        if bar is not None and self._pressed_bar is not None:
            self.bars_chosen.emit(*sorted((self._pressed_bar, bar)))
        elif self.chart is not None and self.chart.cursor is not None:
            self.scrubbed.emit(self._x_at(self.chart, point))
