"""Draws the bulk of a large graph: edges as a density, then nodes as discs."""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from gnnviz.core.arrays import Array, Floats, Indices
from gnnviz.render.graph.kernels import add_discs, add_lines, shade
from gnnviz.render.graph.nodes import DIMMED_OPACITY, RING_SHARE
from gnnviz.render.graph.shot import Shot
from gnnviz.render.style import qcolour
from gnnviz.scene.theme import Colours, rgba

_DRAFT_PIXELS, _DRAFT_ROWS = 3_000_000, 150_000
"""What a draft may spend on edges."""
_PROBE_ROWS = 2000
_SHADES, _VECTOR_RATIO, _BORDER = 4096, 2.0, 2
_NO_RINGS, _NO_WEIGHTS = np.empty((0, 4), np.uint8), np.empty(0)


@dataclass(frozen=True)
class _Sheet:
    """A grid of device pixels over a view, with a border that lines may spill into."""

    rect: QRectF
    ratio: float

    @classmethod
    def under(cls, painter: QPainter, shot: Shot) -> "_Sheet":
        return cls(
            shot.camera.rect, painter.deviceTransform().m11() if shot.detail == 1 else _VECTOR_RATIO
        )

    def zeros(self, dtype: type) -> Array:
        width, height = self.rect.width() * self.ratio, self.rect.height() * self.ratio
        return np.zeros((ceil(height) + 2 * _BORDER, ceil(width) + 2 * _BORDER), dtype)

    def cells(self, points: Array) -> Floats:
        """Complex logical points as (count, 2) coordinates in which cells' centres are whole."""
        cells = points * self.ratio
        cells += (_BORDER - 0.5) * (1 + 1j) - complex(self.rect.x(), self.rect.y()) * self.ratio
        return np.asarray(cells.view(float).reshape(-1, 2))

    def draw(self, painter: QPainter, pixels: Array) -> None:
        height, width = pixels.shape
        image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
        source = QRectF(0, 0, width, height).adjusted(_BORDER, _BORDER, -_BORDER, -_BORDER)
        painter.drawImage(QRectF(self.rect.topLeft(), source.size() / self.ratio), image, source)


_finished_edges: deque[tuple[object, tuple[object, ...], Array]] = deque(maxlen=2)
"""A key, the arrays whose ids are in it, and pixels: edges hold still while colours change."""


def paint_edge_density(painter: QPainter, shot: Shot, draft: bool) -> None:
    scene, sheet = shot.scene, _Sheet.under(painter, shot)
    settings = (shot.camera, sheet, scene.theme.name)
    arrays = (scene.positions, scene.src, scene.dst, scene.edge_widths, scene.dimmed)
    key = (settings, *map(id, arrays))
    pixels = next((pixels for known, _, pixels in list(_finished_edges) if known == key), None)
    if pixels is None:
        pixels, is_whole = _edge_pixels(shot, sheet, draft)
        if is_whole:
            _finished_edges.append((key, arrays, pixels))
    opacity = painter.opacity()
    painter.setOpacity(opacity * scene.edge_opacity)
    sheet.draw(painter, pixels)
    painter.setOpacity(opacity)


def paint_node_discs(painter: QPainter, shot: Shot) -> None:
    scene, sheet = shot.scene, _Sheet.under(painter, shot)
    image, cells, radii = sheet.zeros(np.uint32), sheet.cells(shot.points), shot.radii * sheet.ratio
    fills = np.ascontiguousarray(scene.fills)
    rings = _NO_RINGS if scene.rings is None else np.ascontiguousarray(scene.rings)
    rim_width = min(shot.radius / 5, 1.0) * sheet.ratio if shot.radius > 1.6 else 0.0

    def add(nodes: Indices, rim: str, width: float, opacity: float = 1.0) -> None:
        colour = qcolour(rim).rgba()
        add_discs(
            image, cells, radii, nodes, fills, rings, 1.5 * RING_SHARE, colour, width, opacity
        )

    order = _shuffled(len(cells))
    if scene.dimmed is not None:
        dimmed = scene.dimmed[order]
        add(order[dimmed], scene.theme.canvas, 0.0, DIMMED_OPACITY)
        order = order[~dimmed]
    # Beside a large selection the rest recedes, since rims alone are lost among small discs.
    recedes = len(scene.selected_nodes) > 50
    add(order, scene.theme.canvas, rim_width, 0.3 if recedes else 1.0 if rim_width else 0.8)
    if scene.badges is not None and rim_width:
        add(order[scene.badges[order]], scene.theme.text, max(rim_width, 0.9 * sheet.ratio))
    add(scene.selected_nodes.astype(np.int64), scene.theme.accent, 1.8 * rim_width)
    sheet.draw(painter, image)


def paint_plain_discs(
    painter: QPainter, shot: Shot, points: Array, radii: Floats, fills: Colours
) -> None:
    sheet = _Sheet.under(painter, shot)
    image, order = sheet.zeros(np.uint32), np.arange(len(points))
    add_discs(
        image, sheet.cells(points), radii * sheet.ratio, order, fills, _NO_RINGS, 0.0, 0, 0.0, 1.0
    )
    sheet.draw(painter, image)


@lru_cache(maxsize=2)
def _shuffled(count: int) -> Indices:
    """An order to paint in, so that no class covers another merely by being listed last."""
    return np.random.default_rng(0).permutation(count)


def _edge_pixels(shot: Shot, sheet: _Sheet, draft: bool) -> tuple[Array, bool]:
    """The shaded density, and whether every row is in it."""
    scene, count = shot.scene, len(shot.scene.src)
    weights = _NO_WEIGHTS if scene.edge_widths is None else scene.edge_widths.astype(float)
    if scene.dimmed is not None:
        receding = np.where(scene.dimmed[scene.src] | scene.dimmed[scene.dst], DIMMED_OPACITY, 1.0)
        weights = receding * weights if len(weights) else receding
    density = sheet.zeros(np.float32)
    lines = (density, sheet.cells(shot.points), scene.src, scene.dst, weights)
    stride = 1
    if draft:
        # A few rows of no weight tell how long they all are.
        probe = max(count // _PROBE_ROWS, 1)
        src, dst = scene.src[::probe].copy(), scene.dst[::probe].copy()
        length = probe * add_lines(*lines[:2], src, dst, np.zeros(len(src)), 1)
        stride = max(ceil(length / _DRAFT_PIXELS), ceil(count / _DRAFT_ROWS))
    add_lines(*lines, stride)
    # Density counts lines across a logical pixel, whatever the draft and the screen.
    per_cell = stride * sheet.ratio**0.5
    usual = per_cell * float(density[::7, ::7].mean())
    return _shaded(density, per_cell, usual, scene.theme.edge), stride == 1


def _shaded(density: Floats, per_cell: float, usual: float, colour: str) -> Array:
    """Opacity grows with the logarithm of density: lone edges show, and bundles keep their form."""
    knee, full = 0.35 + 0.6 * usual, 14.0 + 60.0 * usual
    opacity = 0.9 * np.log1p(np.linspace(0, full, _SHADES) / knee) / np.log1p(full / knee)
    blue_first = rgba(colour)[[2, 1, 0, 3]]
    palette = (opacity[:, None] * blue_first).round().astype(np.uint8).view("<u4").ravel()
    return np.asarray(shade(density, per_cell * (_SHADES - 1) / full, palette))
