"""Keeps an image of the canvas's latest shot, without ever holding up the window."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter

from gnnviz.core.errors import Cancelled
from gnnviz.render.graph.legend import Key
from gnnviz.render.graph.painting import paint_shot
from gnnviz.render.graph.shot import Shot
from gnnviz.render.style import CENTRE, draw_text, qcolour

_REST_MS = 120
# Two threads, so that a draft never waits for a refinement that is already out of date.
_drafting = ThreadPoolExecutor(1, "gnnviz-draft")
_refining = ThreadPoolExecutor(1, "gnnviz-refine")


class _Bell(QObject):
    """Outlives every canvas, so that a thread can always ring it."""

    rang = Signal()


_bell = _Bell()


@dataclass(frozen=True, eq=False)
class _Order:
    shot: Shot
    key: Key
    ratio: float


@dataclass(frozen=True, eq=False)
class _Print:
    order: _Order
    image: QImage
    is_draft: bool


class Renderer(QObject):
    """Light shots are drawn on the spot. Heavy ones are drafted, then refined, in threads."""

    ready = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: _Order | None = None
        self._shown: _Print | None = None
        self._draft: Future[_Print] | None = None
        self._refined: Future[_Print] | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._advance)
        _bell.rang.connect(self._advance, Qt.ConnectionType.QueuedConnection)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._abandon)

    @property
    def shown(self) -> Shot | None:
        return None if self._shown is None else self._shown.order.shot

    def has_finished(self, shot: Shot) -> bool:
        return self._shown is not None and self.shown is shot and not self._shown.is_draft

    def paint(self, painter: QPainter, shot: Shot, key: Key) -> None:
        self._want(shot, key, painter.deviceTransform().m11())
        self._paint_latest(painter, shot)

    def draft_unseen(self, shot: Shot, key: Key) -> bool:
        """Start on a heavy shot that leaves the screen as it is until `ready`; false for others."""
        if shot.is_light or self._shown is None or self._shown.order.shot.camera != shot.camera:
            return False
        self._want(shot, key, self._shown.order.ratio)
        return True

    def _want(self, shot: Shot, key: Key, ratio: float) -> None:
        wanted = self._wanted
        if wanted is None or wanted.shot is not shot or wanted.ratio != ratio:
            if wanted is not None and wanted.shot is not shot:
                self._abandon()
            self._wanted = _Order(shot, key, ratio)
            if shot.is_light:
                self._shown = _render(self._wanted, draft=False)
            else:
                self._rest.start()
                self._advance()

    def _paint_latest(self, painter: QPainter, shot: Shot) -> None:
        """An older image is moved to where the camera now looks, until the new one is ready."""
        camera, shown = shot.camera, self._shown
        if shown is not None and shown.order.shot.camera == camera:
            painter.drawImage(camera.rect.topLeft(), shown.image)
            return
        painter.fillRect(camera.rect, qcolour(shot.scene.theme.canvas))
        if shown is None or shown.order.shot.is_light:
            draw_text(painter, camera.rect, "Drawing…", shot.scene.theme.muted, align=CENTRE)
            return
        old = shown.order.shot.camera
        place = camera.rect_of(old.bounds_of(old.rect))
        # On whole pixels, a pan is a plain copy.
        painter.drawImage(place.toRect(), shown.image)

    def _advance(self) -> None:
        if (wanted := self._wanted) is None:
            return
        if self._draft is not None and self._draft.done():
            finished, self._draft = self._draft, None
            if not self.has_finished(wanted.shot) and not wanted.shot.is_light:
                self._show(finished)
        if self._refined is not None and self._refined.done():
            finished, self._refined = self._refined, None
            self._show(finished, only=wanted)
        if self._shown is None or self._shown.order is not wanted:
            self._draft = self._draft or _start(_drafting, wanted, draft=True)
        elif self._shown.is_draft and not self._rest.isActive():
            self._refined = self._refined or _start(_refining, wanted, draft=False)

    def _show(self, finished: Future[_Print], only: _Order | None = None) -> None:
        with suppress(Cancelled):
            if only in (None, finished.result().order):
                self._shown = finished.result()
                self.ready.emit()

    def _abandon(self) -> None:
        if self._wanted is not None:
            self._wanted.shot.abandoned.set()


def _start(pool: ThreadPoolExecutor, order: _Order, *, draft: bool) -> Future[_Print]:
    future = pool.submit(_render, order, draft)
    future.add_done_callback(lambda _: _bell.rang.emit())
    return future


def _render(order: _Order, draft: bool) -> _Print:
    shot = order.shot
    image = QImage((shot.camera.rect.size() * order.ratio).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(order.ratio)
    image.fill(qcolour(shot.scene.theme.canvas))
    with QPainter(image) as painter:
        paint_shot(painter, shot, order.key, draft=draft)
    return _Print(order, image, draft and (shot.rows is None or shot.draft_stride > 1))
