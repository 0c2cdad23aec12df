"""Maps a scene's coordinates to logical pixels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import log10, sqrt
from weakref import finalize

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from gnnviz.core.arrays import Floats
from gnnviz.scene.graph_scene import Bounds, GraphScene

_SMALLEST_RADIUS, _LARGEST_RADIUS = 0.7, 17.0
_WIDEST_SPACING = 190.0
"""Pixels between nodes: a fitted view does not fling a few nodes to its corners."""
_BOUNDS: dict[int, Bounds] = {}
"""By the id of each living array of positions: one change of mode asks several times."""


@dataclass(frozen=True)
class Camera:
    """A point (x, y) is drawn at (origin_x + scale·x, origin_y − scale·y)."""

    rect: QRectF
    origin_x: float
    origin_y: float
    scale: float
    spacing: float
    """The usual distance between nodes in the scene's units, which sets their size."""

    @classmethod
    def fitting(cls, scene: GraphScene, rect: QRectF, area: QRectF) -> Camera:
        """A view of `rect` with the whole scene inside `area`, and as central as that allows."""
        left, bottom, right, top = scene_bounds(scene)
        longest = max(right - left, top - bottom) or 1.0
        width, height = max(right - left, longest / 1e3), max(top - bottom, longest / 1e3)
        count = len(scene.positions)
        spacing = sqrt(longest * max(min(width, height), longest / 3) / max(count, 1))

        if scene.axes is not None:
            # A plot has been laid out for its area, with margins of its own.
            plot = cls(QRectF(area), 0, 0, 1, spacing)
            return replace(plot.framing((left, bottom, left + width, bottom + height)), rect=rect)

        def scale_within(margin: float) -> float:
            across, down = max(area.width() - margin, 1.0), max(area.height() - margin, 1.0)
            return min(across / width, down / height, _WIDEST_SPACING / spacing)

        largest = 1.0 if scene.sizes is None else float(scene.sizes.max(initial=1.0))
        radius = largest * _radius(scale_within(0) * spacing, count)
        margin = 2 * (radius + _overhang(scene, radius)) + min(
            area.height() / 12, 2 * radius + 6, 28
        )
        scale = scale_within(margin)
        centre, wish = area.center(), rect.center() - area.center()
        slack_x = max(area.width() - margin - scale * width, 0) / 2
        slack_y = max(area.height() - margin - scale * height, 0) / 2
        origin_x = centre.x() + np.clip(wish.x(), -slack_x, slack_x) - scale * (left + right) / 2
        origin_y = centre.y() + np.clip(wish.y(), -slack_y, slack_y) + scale * (bottom + top) / 2
        return cls(QRectF(rect), float(origin_x), float(origin_y), scale, spacing)

    def framing(self, bounds: Bounds) -> Camera:
        """Looks at the middle of `bounds`, from as near as shows all of them."""
        left, bottom, right, top = bounds
        scale = min(self.rect.width() / (right - left), self.rect.height() / (top - bottom))
        origin_x = self.rect.center().x() - scale * (left + right) / 2
        origin_y = self.rect.center().y() + scale * (bottom + top) / 2
        return Camera(self.rect, origin_x, origin_y, scale, self.spacing)

    def moved_to(self, rect: QRectF, zoom: float = 1.0) -> Camera:
        """Looks at the same point, from the middle of another rectangle."""
        origin = rect.center() + (QPointF(self.origin_x, self.origin_y) - self.rect.center()) * zoom
        return Camera(QRectF(rect), origin.x(), origin.y(), self.scale * zoom, self.spacing)

    def radius(self, count: int) -> float:
        """Of an ordinary node among `count`."""
        return _radius(self.scale * self.spacing, count)

    def to_pixels(self, positions: Floats) -> Floats:
        # Complex numbers are several times quicker than broadcasting over a last axis of two.
        pixels = np.multiply(positions, self.scale, dtype=float, order="C")
        points = pixels.view(complex)
        np.conjugate(points, out=points)
        points += complex(self.origin_x, self.origin_y)
        return pixels

    def to_scene(self, point: QPointF) -> Floats:
        return np.array([point.x() - self.origin_x, self.origin_y - point.y()]) / self.scale

    def bounds_of(self, rect: QRectF) -> Bounds:
        (left, bottom), (right, top) = map(self.to_scene, (rect.bottomLeft(), rect.topRight()))
        return left, bottom, right, top

    def rect_of(self, bounds: Bounds) -> QRectF:
        (left, bottom), (right, top) = self.to_pixels(np.reshape(bounds, (2, 2))).tolist()
        return QRectF(left, top, right - left, bottom - top)


def _radius(spacing: float, count: int) -> float:
    """Grows more slowly than the spacing, so that zooming in opens up piles."""
    # Large layouts are clumpy: neighbours are closer than the mean spacing suggests.
    clumping = min(max(1.33 - 0.27 * log10(max(count, 1)), 0.72), 1.0)
    return float(min(max(0.47 * clumping * spacing**0.8, _SMALLEST_RADIUS), _LARGEST_RADIUS))


def _overhang(scene: GraphScene, radius: float) -> float:
    """How far the loops of a small graph reach beyond their nodes."""
    has_loops = len(scene.positions) < 100 and (scene.src == scene.dst).any()
    return 1.6 * radius if has_loops else 0.0


def scene_bounds(scene: GraphScene) -> Bounds:
    if scene.bounds is not None:
        return scene.bounds
    positions, key = scene.positions, id(scene.positions)
    if key not in _BOUNDS:
        _BOUNDS[key] = _bounds_of(positions)
        finalize(positions, _BOUNDS.pop, key, None)
    return _BOUNDS[key]


def aspect_of(scene: GraphScene) -> float | None:
    """Its width for each unit of its height; `None` if it has no height."""
    left, bottom, right, top = scene_bounds(scene)
    return (right - left) / (top - bottom) if top > bottom else None


def _bounds_of(positions: Floats) -> Bounds:
    if not len(positions):
        return 0.0, 0.0, 0.0, 0.0
    x, y = positions.T
    bounds = float(x.min()), float(y.min()), float(x.max()), float(y.max())
    if np.isfinite(bounds).all():
        return bounds
    return _bounds_of(positions[np.isfinite(positions).all(axis=1)])
