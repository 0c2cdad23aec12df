"""The rasteriser's inner loops. Points are (count, 2) pixels; images are premultiplied RGBA."""

import numpy as np
from numba import njit

from gnnviz.core.arrays import Array, Floats, Indices
from gnnviz.scene.theme import Colours

Window = tuple[float, float, float, float]
"""Left, top, right, bottom."""

# Without the no-NaN and no-infinity flags: a position may be either.
_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "afn"})


@_kernel
def _clip(x: float, y: float, dx: float, dy: float, window: Window) -> tuple[float, float]:
    """The fractions of a segment between which it is in the window (Liang and Barsky)."""
    left, top, right, bottom = window
    if (
        left <= min(x, x + dx)
        and max(x, x + dx) <= right
        and top <= min(y, y + dy)
        and max(y, y + dy) <= bottom
        and np.isfinite(dx + dy)
    ):
        return 0.0, 1.0
    if not np.isfinite(dx + dy):
        return 1.0, 0.0
    per_x, per_y = 1 / (dx + 1e-9), 1 / (dy + 1e-9)
    at_left, at_right = (left - x) * per_x, (right - x) * per_x
    at_top, at_bottom = (top - y) * per_y, (bottom - y) * per_y
    enter = max(0.0, min(at_left, at_right), min(at_top, at_bottom))
    return enter, min(1.0, max(at_left, at_right), max(at_top, at_bottom))


@_kernel
def rows_in_window(
    points: Floats, src: Indices, dst: Indices, window: Window, most: int
) -> Indices:
    """The first `most` rows that cross the window."""
    rows, found = np.empty(most, np.int64), 0
    for row in range(len(src)):
        x, y = points[src[row], 0], points[src[row], 1]
        enter, leave = _clip(x, y, points[dst[row], 0] - x, points[dst[row], 1] - y, window)
        if enter <= leave:
            rows[found] = row
            found += 1
            if found == most:
                break
    return rows[:found]


@_kernel
def add_lines(
    density: Floats,
    points: Floats,
    src: Indices,
    dst: Indices,
    weights: Floats,
    stride: int,
) -> float:
    """Adds every `stride`th row as an antialiased line (Wu), and returns the pixels crossed.

    `weights` may be empty, for all ones. `density` has a border of one pixel to spare.
    """
    height, width = density.shape
    window = (0.5, 0.5, width - 2.5, height - 2.5)
    cells, crossed = density.reshape(-1), 0.0
    for row in range(0, len(src), stride):
        x, y = points[src[row], 0], points[src[row], 1]
        dx, dy = points[dst[row], 0] - x, points[dst[row], 1] - y
        enter, leave = _clip(x, y, dx, dy, window)
        if enter >= leave:
            continue
        x, y, dx, dy = x + enter * dx, y + enter * dy, (leave - enter) * dx, (leave - enter) * dy
        if abs(dx) >= abs(dy):
            along, across, run, rise, along_step, across_step = x, y, dx, dy, 1, width
        else:
            along, across, run, rise, along_step, across_step = y, x, dy, dx, width, 1
        if run < 0:
            along, across, run, rise = along + run, across + rise, -run, -rise
        start, steps = int(along + 0.5), max(int(run + 0.5), 1)
        ink = np.sqrt(dx * dx + dy * dy) / steps * (weights[row] if len(weights) else 1.0)
        # The offset across the line is in 16.16 fixed point; unsigned indices skip wraparound.
        offset, slope = int(across * 65536), int(rise / steps * 65536)
        whole, share = np.float32(ink), np.float32(ink / 65536)
        base = start * along_step
        for _ in range(steps):
            cell, far = base + (offset >> 16) * across_step, np.float32(offset & 65535) * share
            cells[np.uint64(cell)] += whole - far
            cells[np.uint64(cell + across_step)] += far
            base += along_step
            offset += slope
        crossed += steps
    return crossed


@_kernel
def shade(density: Floats, gain: float, palette: Array) -> Array:
    """Looks each cell up in a palette of packed pixels, at its density times `gain`."""
    cells, last = density.reshape(-1), np.float32(len(palette) - 1)
    pixels = np.empty(len(cells), np.uint32)
    for cell in range(len(cells)):
        pixels[cell] = palette[np.uint32(min(cells[cell] * np.float32(gain), last))]
    return pixels.reshape(density.shape)


@_kernel
def _blend(below: int, colour: int, coverage: float) -> int:
    """Mixes an opaque packed colour over a pixel, two channels at a time."""
    weight = int(coverage * 256)
    rest = 256 - weight
    even = ((colour & 0xFF00FF) * weight + (below & 0xFF00FF) * rest) >> 8
    odd = (colour >> 8 & 0xFF00FF) * weight + (below >> 8 & 0xFF00FF) * rest
    return (even & 0xFF00FF) | (odd & 0xFF00FF00)


@_kernel
def _opaque(colours: Colours, row: int) -> int:
    red, green, blue = (
        np.int64(colours[row, 0]),
        np.int64(colours[row, 1]),
        np.int64(colours[row, 2]),
    )
    return 0xFF000000 | red << 16 | green << 8 | blue


@_kernel
def add_discs(
    image: Array,
    points: Floats,
    radii: Floats,
    order: Indices,
    fills: Colours,
    rings: Colours,
    ring_share: float,
    rim: int,
    rim_width: float,
    opacity: float,
) -> None:
    """Paints discs in `order`, each inside a rim. `rings` may be empty."""
    height, width = image.shape
    for node in order:
        x, y, radius = points[node, 0], points[node, 1], radii[node]
        reach = radius + rim_width + 0.5
        if not (-reach < x < width + reach and -reach < y < height + reach):
            continue
        fill, alpha = _opaque(fills, node), opacity * fills[node, 3] / 255
        ringed = len(rings) > 0 and rings[node, 3] > 0
        ring = _opaque(rings, node) if ringed else fill
        core = radius * (1 - ring_share)
        for row in range(max(int(y - reach + 1), 0), min(int(y + reach) + 1, height)):
            for column in range(max(int(x - reach + 1), 0), min(int(x + reach) + 1, width)):
                distance = np.sqrt((column - x) ** 2 + (row - y) ** 2)
                colour = fill
                if ringed:
                    colour = _blend(ring, fill, min(max(core + 0.5 - distance, 0.0), 1.0))
                if rim_width:
                    colour = _blend(rim, colour, min(max(radius + 0.5 - distance, 0.0), 1.0))
                coverage = min(max(reach - distance, 0.0), 1.0) * alpha
                image[row, column] = _blend(np.int64(image[row, column]), colour, coverage)
