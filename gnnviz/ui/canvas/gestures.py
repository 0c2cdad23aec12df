"""What a drag on the canvas does."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from gnnviz.core.arrays import Floats, Indices
from gnnviz.render.graph.shot import Shot
from gnnviz.render.style import pen, qcolour


class Gesture:
    def move(self, point: QPointF) -> None: ...

    def finish(self) -> None: ...

    def paint(self, painter: QPainter) -> None: ...


class Pan(Gesture):
    def __init__(self, start: QPointF, pan: Callable[[QPointF], None]) -> None:
        self._last, self._pan = start, pan

    def move(self, point: QPointF) -> None:
        self._pan(point - self._last)
        self._last = point


class MoveNodes(Gesture):
    def __init__(
        self,
        start: QPointF,
        shot: Shot,
        nodes: Indices,
        dragged: Callable[[Floats], None],
        dropped: Callable[[Floats], None],
    ) -> None:
        self._start, self._shot, self._nodes = start, shot, nodes
        self._dragged, self._dropped = dragged, dropped
        self._positions = shot.scene.positions

    def move(self, point: QPointF) -> None:
        camera = self._shot.camera
        self._positions = self._shot.scene.positions.astype(float)
        self._positions[self._nodes] += camera.to_scene(point) - camera.to_scene(self._start)
        self._dragged(self._positions)

    def finish(self) -> None:
        self._dropped(self._positions)


class Enclose(Gesture):
    """A box, or a lasso that follows the pointer."""

    def __init__(
        self, start: QPointF, shot: Shot, select: Callable[[Indices], None], *, lasso: bool
    ) -> None:
        self._start, self._shot, self._select, self._lasso = start, shot, select, lasso
        self._outline = QPolygonF([start])

    def move(self, point: QPointF) -> None:
        if self._lasso:
            self._outline.append(point)
        else:
            self._outline = QPolygonF(QRectF(self._start, point))

    def finish(self) -> None:
        # Looking nodes up in a painted stencil costs the same however long the outline is.
        size = self._shot.camera.rect.size().toSize()
        stencil = QImage(size, QImage.Format.Format_RGB32)
        stencil.fill(Qt.GlobalColor.black)
        with QPainter(stencil) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(self._outline, Qt.FillRule.WindingFill)
        inside = np.frombuffer(stencil.constBits(), np.uint32).reshape(size.height(), -1) & 1
        nodes = self._shot.nodes
        x, y = np.floor(self._shot.pixels[nodes]).astype(int).T
        shown = (x >= 0) & (x < size.width()) & (y >= 0) & (y < size.height())
        self._select(nodes[shown][inside[y[shown], x[shown]] == 1])

    def paint(self, painter: QPainter) -> None:
        accent = self._shot.scene.theme.accent
        painter.setPen(pen(accent, dashed=True))
        painter.setBrush(qcolour(accent, 0.1))
        painter.drawPolygon(self._outline, Qt.FillRule.WindingFill)
