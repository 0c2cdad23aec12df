"""Paints one value of a column: text, a number, or a vector as a heat strip."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from gnnviz.core.arrays import Array
from gnnviz.render.style import CENTRE, LEFT, RIGHT, SMALL_TEXT, draw_text, ink_on, qcolour
from gnnviz.scene.table import TableColumn
from gnnviz.scene.theme import Colours, Theme

_TEXT = 13
_SWATCH = 4.5
_ROOM_FOR_A_NUMBER = 34


def paint_cell(
    painter: QPainter,
    rect: QRectF,
    shown: TableColumn,
    row: int,
    theme: Theme,
    numbers: float = RIGHT,
) -> None:
    """`numbers` is how they are aligned."""
    column = shown.column
    if column.is_vector:
        _paint_strip(painter, rect, shown.vector_at(row).astype(float), shown.limit, theme)
        return
    text = shown.brief_at(row)
    if text and shown.swatches:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(qcolour(theme.class_colours(shown.classes[row])))
        painter.drawEllipse(QPointF(rect.left() + _SWATCH, rect.center().y()), _SWATCH, _SWATCH)
        rect = rect.adjusted(2 * _SWATCH + 6, 0, 0, 0)
    is_number = column.values.dtype.kind != "b" and not column.is_text and not shown.swatches
    is_quiet = not text or (column.values.dtype.kind == "b" and not column.values[row])
    colour = theme.faint if is_quiet else theme.text
    draw_text(painter, rect, text or "–", colour, _TEXT, align=numbers if is_number else LEFT)


def paint_pixels(painter: QPainter, rect: QRectF, pixels: Colours) -> None:
    """Stretches (height, width, 4) colours over `rect`, with sharp edges unless they shrink."""
    height, width, _ = pixels.shape
    shrinks = width > rect.width() or height > rect.height()
    image = QImage(np.ascontiguousarray(pixels).data, width, height, QImage.Format.Format_RGBA8888)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrinks)
    painter.drawImage(rect, image.copy())


def _paint_strip(
    painter: QPainter, rect: QRectF, values: Array, limit: float, theme: Theme
) -> None:
    if not len(values) or rect.width() < 1:
        return
    colours = theme.signed_colours(_strongest(values, int(rect.width())), limit)
    paint_pixels(painter, rect, colours[None])
    step = rect.width() / len(values)
    if step < _ROOM_FOR_A_NUMBER:
        return
    for place, (value, colour) in enumerate(zip(values, colours, strict=True)):
        cell = QRectF(rect.left() + place * step, rect.top(), step, rect.height())
        text = f"{value:.3g}" if abs(value) >= 1 else f"{value:.2f}".replace("0.00", "0")
        draw_text(painter, cell, text, ink_on(colour), SMALL_TEXT, align=CENTRE)


def _strongest(values: Array, most: int) -> Array:
    """At most so many values; each stands for a run of them, so that a lone 1 still shows."""
    if len(values) <= most:
        return values
    starts = np.arange(most) * len(values) // most
    highs, lows = np.maximum.reduceat(values, starts), np.minimum.reduceat(values, starts)
    return np.where(highs >= -lows, highs, lows)
