"""The export as it will look, drawn in a thread. An animation plays in a loop."""

from time import monotonic

from PySide6.QtCore import QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QBrush, QHideEvent, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gnnviz.render.export.options import ExportOptions
from gnnviz.render.export.stills import render_image
from gnnviz.render.figure import Figure
from gnnviz.render.style import pen, qcolour
from gnnviz.scene.theme import Theme
from gnnviz.state.tasks import InThread, Task, Tasks

_FRAME_MS, _CHECK = 40, 8


class Preview(QWidget):
    failed = Signal(object)

    def __init__(self, tasks: Tasks, theme: Theme) -> None:
        super().__init__()
        self._tasks, self._theme = tasks, theme
        self.image: QImage | None = None
        self._subject: tuple[Figure, ExportOptions, list[float]] | None = None
        self._drawn: object = None
        self._task: Task | None = None
        self._started = monotonic()
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._draw)
        self.setMinimumSize(480, 320)
        self.setAccessibleName("Preview")

    def show_figure(self, figure: Figure, options: ExportOptions, times: list[float]) -> None:
        self._subject, self._started = (figure, options, times), monotonic()
        self._timer.start()

    def pause(self) -> None:
        self._timer.stop()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.pause()
            if self._task is not None:
                self._task.cancel()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image is None:
            return
        place = QRectF()
        place.setSize(self._fitted(QSizeF(self.image.size())))
        place.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(place.toRect(), self._chequers())
            painter.drawImage(place.toRect(), self.image)
            painter.setPen(pen(self._theme.border))
            painter.drawRect(place.toRect().adjusted(0, 0, -1, -1))

    def _fitted(self, size: QSizeF) -> QSizeF:
        return size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)

    def _chequers(self) -> QBrush:
        tile = QImage(2, 2, QImage.Format.Format_RGB32)
        tile.fill(qcolour(self._theme.canvas))
        for corner in (0, 1):
            tile.setPixelColor(corner, corner, qcolour(self._theme.hover))
        return QBrush(tile.scaled(2 * _CHECK, 2 * _CHECK))

    def _draw(self) -> None:
        if self._subject is None or (self._task is not None and self._task.running):
            return
        figure, options, times = self._subject
        frame = int((monotonic() - self._started) * options.fps) % (len(times) + options.fps)
        time = times[min(frame, len(times) - 1)]
        width = self._fitted(QSizeF(options.width, options.height)).width()
        zoom = width * self.devicePixelRatioF() / options.width
        if self._drawn != (wanted := (figure, options, time, zoom)):
            self._drawn = wanted
            work = InThread(lambda _: render_image(figure, options, time, zoom))
            self._task = self._tasks.start(work, self._show, on_error=self._fail)

    def _show(self, image: QImage) -> None:
        self.image = image
        self.update()

    def _fail(self, error: Exception) -> None:
        self.pause()
        self.failed.emit(error)
