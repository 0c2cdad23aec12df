"""Sets laid-out components side by side."""

import numpy as np

from gnnviz.core.arrays import Array, Floats, Indices

_ASPECT, _GAP = 1.5, 1.0


def pack(positions: Floats, starts: Indices) -> Floats:
    """Turns each component to lie along x, then stacks them in columns, widest first."""
    firsts, sizes = starts[:-1], np.diff(starts)
    points = positions[:, 0] + 1j * positions[:, 1]
    points -= np.repeat(np.add.reduceat(points, firsts) / sizes, sizes)
    points *= np.repeat(np.exp(-1j * _tilts(points, firsts)), sizes)
    turned = points.view(float).reshape(-1, 2)
    low, high = np.minimum.reduceat(turned, firsts), np.maximum.reduceat(turned, firsts)
    centres = _stack(high - low + _GAP)
    return np.asarray(turned + np.repeat(centres - (low + high) / 2, sizes, axis=0))


def _tilts(points: Array, firsts: Indices) -> Floats:
    """The direction of greatest variance or, where there is none, of a square's sides."""
    squares = points**2
    second, fourth, size = (
        np.add.reduceat(part, firsts) for part in (squares, squares**2, abs(squares))
    )
    return np.where(abs(second) > 0.1 * size, np.angle(second) / 2, np.angle(-fourth) / 4)


def _stack(boxes: Floats) -> Floats:
    """The centres of boxes, given as widths and heights."""
    order = np.argsort(-boxes[:, 0].round(1), kind="stable")
    widths, heights = boxes[order].T
    tallest = max(heights.max(), np.sqrt((widths * heights).sum() / _ASPECT))
    bottoms = np.cumsum(heights)
    centres = np.empty_like(boxes)
    first, left = 0, 0.0
    while first < len(order):
        top = bottoms[first] - heights[first]
        stop = max(int(np.searchsorted(bottoms, top + 1.05 * tallest, "right")), first + 1)
        column = slice(first, stop)
        middle = (top + bottoms[stop - 1]) / 2
        centres[order[column], 0] = left + widths[first] / 2
        centres[order[column], 1] = middle - (bottoms[column] - heights[column] / 2)
        first, left = stop, left + widths[first]
    return centres
