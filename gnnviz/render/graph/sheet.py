"""The rasteriser's canvas."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from gnnviz.core.arrays import Array
from gnnviz.render.graph.shot import Shot

_VECTOR_RATIO, _BORDER = 2.0, 2


@dataclass(frozen=True)
class Sheet:
    """A grid of device pixels over the nodes in view, with a border that lines may spill into."""

    rect: QRectF
    ratio: float

    @classmethod
    def under(cls, painter: QPainter, shot: Shot) -> "Sheet":
        ratio = painter.deviceTransform().m11() if shot.detail == 1 else _VECTOR_RATIO
        # Most views have wide empty margins, which need be neither cleared nor blended.
        to_device = painter.deviceTransform() if shot.detail == 1 else QTransform()
        cells = to_device.mapRect(shot.extent).toAlignedRect()
        return cls(to_device.inverted()[0].mapRect(QRectF(cells)), ratio)

    def zeros(self, dtype: type) -> Array:
        width, height = self.rect.width() * self.ratio, self.rect.height() * self.ratio
        return np.zeros((round(height) + 2 * _BORDER, round(width) + 2 * _BORDER), dtype)

    @property
    def placing(self) -> tuple[float, float, float]:
        """A factor and two shifts: from logical pixels to cells, whose centres are whole."""
        shift = _BORDER - 0.5
        return self.ratio, shift - self.rect.x() * self.ratio, shift - self.rect.y() * self.ratio

    def draw(self, painter: QPainter, pixels: Array) -> None:
        height, width = pixels.shape
        image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
        source = QRectF(0, 0, width, height).adjusted(_BORDER, _BORDER, -_BORDER, -_BORDER)
        painter.drawImage(QRectF(self.rect.topLeft(), source.size() / self.ratio), image, source)
