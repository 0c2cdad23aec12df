"""A part of a widget that is painted once, and copied into each frame until it changes."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTransform


class KeptImage:
    def __init__(self) -> None:
        self._key: object = None
        self._image = QImage()

    def draw(
        self, painter: QPainter, rect: QRectF, key: object, paint: Callable[[QPainter], object]
    ) -> None:
        """`key` stands for all that `paint` reads."""
        to_device = painter.deviceTransform()
        pixels = to_device.mapRect(rect).toAlignedRect()
        if pixels.isEmpty():
            return
        if self._key != (key, pixels, to_device):
            self._key = key, pixels, to_device
            self._image = QImage(pixels.size(), QImage.Format.Format_ARGB32_Premultiplied)
            self._image.fill(Qt.GlobalColor.transparent)
            with QPainter(self._image) as own:
                own.setRenderHint(QPainter.RenderHint.Antialiasing)
                own.setTransform(to_device * QTransform.fromTranslate(-pixels.x(), -pixels.y()))
                paint(own)
        painter.drawImage(to_device.inverted()[0].mapRect(QRectF(pixels)), self._image)
