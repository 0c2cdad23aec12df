"""The camera: a pyqtgraph ViewBox, and a surface to paint on in pixels."""

from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from gnnviz.render.graph.camera import Camera

_SPACING_PIXELS = (0.02, 5000.0)
"""Zooming stops when nodes are this close together, or this far apart."""


class Viewport(pg.GraphicsView):
    """Its parent takes the mouse events, so that picking comes before panning."""

    def __init__(self, parent: QWidget, paint: Callable[[QPainter], None]) -> None:
        super().__init__(parent, background=None)
        self._paint, self._spacing = paint, 1.0
        self._box = pg.ViewBox(lockAspect=True, enableMenu=False, defaultPadding=0)
        self._box.disableAutoRange()
        self.setCentralItem(self._box)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self._rect = QRectF(0, 0, 1, 1)

    @property
    def camera(self) -> Camera:
        (left, right), (bottom, top) = self._box.viewRange()
        scale, centre = self._rect.width() / (right - left), self._rect.center()
        origin_x = centre.x() - scale * (left + right) / 2
        origin_y = centre.y() + scale * (bottom + top) / 2
        return Camera(self._rect, origin_x, origin_y, scale, self._spacing)

    def look(self, camera: Camera) -> None:
        self._spacing, self._rect = camera.spacing, camera.rect
        self._box.setGeometry(camera.rect)
        left, bottom, right, top = camera.bounds_of(camera.rect)
        self._box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def pan(self, pixels: QPointF) -> None:
        scale = self.camera.scale
        self._box.translateBy(x=-pixels.x() / scale, y=pixels.y() / scale)

    def zoom(self, factor: float, about: QPointF) -> None:
        camera = self.camera
        spacing, (closest, furthest) = camera.scale * camera.spacing, _SPACING_PIXELS
        factor = min(max(factor, closest / spacing), furthest / spacing)
        self._box.scaleBy((1 / factor, 1 / factor), center=tuple(camera.to_scene(about)))

    def drawForeground(self, painter: QPainter, _exposed: QRectF) -> None:
        painter.save()
        painter.resetTransform()
        self._paint(painter)
        painter.restore()
