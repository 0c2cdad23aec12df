"""A small chart of lines or bars: training curves, histograms, over-smoothing."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Literal

import numpy as np

from gnnviz.core.arrays import Array, Floats
from gnnviz.scene.theme import Theme

Scale = Literal["linear", "log", "percent", "count"]


@dataclass(frozen=True, eq=False)
class Line:
    """It passes over values that are not finite."""

    name: str
    """Shown in the key; leave it empty to keep the line out."""
    colour: str
    y: Floats
    x: Array | None = None
    """Rising; 0, 1, 2 and so on by default."""
    dashed: bool = False
    dots: bool = False

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        xs, finite = np.arange(len(self.y)) if self.x is None else self.x, np.isfinite(self.y)
        return np.asarray(xs, dtype=float)[finite], np.asarray(self.y, dtype=float)[finite]

    @cached_property
    def thinned(self) -> Callable[[int], tuple[Floats, Floats]]:
        """Gives the points worth drawing across so many columns, and remembers the last answer."""
        return lru_cache(1)(partial(_extremes, *self.points))

    def value_at(self, x: float) -> float:
        """The last finite value at or before `x`; NaN beyond the line's ends."""
        xs, ys = self.points
        index = int(np.searchsorted(xs, x, "right")) - 1
        return float(ys[index]) if index >= 0 and x < xs[-1] + 1 else math.nan


@dataclass(frozen=True, eq=False)
class Bars:
    """Bar i stands at x = i."""

    heights: Array
    labels: Sequence[str]
    colours: str | Sequence[str]
    tips: Sequence[str] = ()
    selected: Array | None = None
    """How much of each bar's height is drawn in the accent colour."""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    scale: Scale = "linear"

    @classmethod
    def around(cls, values: Array, scale: Scale) -> "Axis":
        """Covers the values and, unless logarithmic, zero."""
        usable = values[np.isfinite(values) & ((values > 0) | (scale != "log"))]
        if scale == "percent" and usable.max(initial=0) > 1:
            scale = "linear"
        if scale == "percent" or not len(usable):
            return cls(0.1 if scale == "log" else 0.0, 1.0, scale)
        low, high = float(usable.min()), float(usable.max())
        if scale == "log":
            least, most = math.ceil(math.log10(low)) - 1, math.ceil(math.log10(high))
            return cls(10.0**least, 10.0**most, scale)
        low, high = min(low, 0.0), max(high, 0.0)
        return cls(low, high if high > low else 1.0, scale)

    def fractions(self, values: Array | float) -> Floats:
        """From 0 at `low` to 1 at `high`."""
        ends, numbers = np.array([self.low, self.high]), np.asarray(values, dtype=float)
        if self.scale == "log":
            ends, numbers = np.log(ends), np.log(np.maximum(numbers, self.low))
        return np.asarray((numbers - ends[0]) / ((ends[1] - ends[0]) or 1.0))

    def ticks(self, most: int) -> list[float]:
        """Round values, at most `most` steps apart from end to end."""
        most = max(most, 1)
        if self.scale == "log":
            least, greatest = round(math.log10(self.low)), round(math.log10(self.high))
            stride = max(1, math.ceil((greatest - least) / most))
            return [10.0**power for power in range(greatest, least - 1, -stride)][::-1]
        rough = (self.high - self.low or 1.0) / most
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(decade * size for size in (1, 2, 5, 10) if decade * size >= rough * 0.999)
        step = max(step, 1.0) if self.scale == "count" else step
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [index * step for index in range(first, last + 1)]

    def text(self, value: float) -> str:
        if not math.isfinite(value):
            return "–"
        if self.scale == "percent":
            return f"{value * 100:.1f}".removesuffix(".0") + "%"
        if 1000 <= abs(value) < 1e7:
            return f"{value:,.0f}"
        text = f"{value:.2g}" if abs(value) < 1e-3 else f"{value:.3g}"
        return re.sub(r"e\+?(-?)0?", r"e\1", text)


@dataclass(frozen=True, eq=False)
class Chart:
    theme: Theme
    title: str = ""
    lines: tuple[Line, ...] = ()
    bars: Bars | None = None
    scale: Scale = "linear"
    """Of the y axis. `percent` runs from 0 to 1; `count` has whole ticks."""
    x_title: str = ""
    x_range: tuple[float, float] | None = None
    cursor: float | None = None
    """An x to mark. The key then gives each line's value there."""
    marks: tuple[tuple[float, str], ...] = ()
    """Values of x to point out, with a word each."""

    @cached_property
    def x_axis(self) -> Axis:
        if self.bars is not None:
            return Axis(-0.5, max(len(self.bars.heights), 1) - 0.5, "count")
        ends = [
            float(x) for line in self.lines for x in (*line.points[0][:1], *line.points[0][-1:])
        ]
        low, high = self.x_range or (min(ends, default=0.0), max(ends, default=1.0))
        return Axis(low, high if high > low else low + 1, "count")

    @cached_property
    def y_axis(self) -> Axis:
        heights = np.zeros(0) if self.bars is None else self.bars.heights
        return Axis.around(np.concatenate([heights, *(line.y for line in self.lines)]), self.scale)


def _extremes(x: Floats, y: Floats, columns: int) -> tuple[Floats, Floats]:
    """Of a long line, only the highest and lowest value in each column."""
    if len(x) <= 2 * columns:
        return x, y
    starts = np.linspace(0, len(x), columns, endpoint=False).astype(np.intp)
    extremes = np.column_stack([np.maximum.reduceat(y, starts), np.minimum.reduceat(y, starts)])
    return np.append(np.repeat(x[starts], 2), x[-1]), np.append(extremes, y[-1])
