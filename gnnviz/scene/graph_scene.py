"""A picture of nodes and edges. The graph, the embedding and thumbnails are all one of these."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from gnnviz.core.arrays import NO_INDICES, Array, Floats, Indices, Mask
from gnnviz.scene.theme import Colours, Theme

Bounds = tuple[float, float, float, float]
"""Least x, least y, greatest x, greatest y."""
Room = tuple[float, float]
"""The width and height of a plot, in logical pixels."""
Mark = Literal["fill", "ring", "badge", "rim", "cross", "bare cross", "line"]
SHAPES = (
    *("disc", "square", "triangle", "diamond"),
    *("hexagon", "inverted triangle", "pentagon", "pointer"),
)
DISC = 0
DASHES: tuple[tuple[float, ...], ...] = ((), (6, 2.5), (1.5, 2), (7, 2, 1.5, 2))
"""Lengths of ink and of gaps, in line widths."""


class Labels(Protocol):
    """Each node's text: an array of strings, or anything that makes them on demand."""

    def __getitem__(self, node: int, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class LegendEntry:
    text: str
    colour: str
    mark: Mark = "fill"
    members: Indices | Callable[[], Indices] | None = None
    """The nodes that clicking the entry selects, or what finds them once they are wanted."""
    shape: int = DISC
    dash: int = 0

    @property
    def nodes(self) -> Indices | None:
        return self.members() if callable(self.members) else self.members


@dataclass(frozen=True, eq=False)
class ColourBar:
    stops: tuple[str, ...]
    low: str
    high: str


@dataclass(frozen=True, eq=False)
class Legend:
    title: str
    entries: tuple[LegendEntry, ...] = ()
    bar: ColourBar | None = None


@dataclass(frozen=True, eq=False)
class Links:
    """Node-to-node strokes over the graph, which need not be its rows: messages, walks, blocks."""

    src: Indices
    dst: Indices
    colours: Colours
    """(4,) for all, or (links, 4)."""
    widths: Floats | float = 2.0
    """In pixels."""
    arrows: bool = True
    dashed: bool = False
    travel: float | None = None
    """Where set, draws a dot this far along each link (0 to 1) and no stroke."""


@dataclass(frozen=True, eq=False)
class Parcels:
    """Messages that carry their values along edges."""

    src: Indices
    dst: Indices
    edge_ids: Indices
    """In their round."""
    travel: Floats
    """For each: 0 in its sender, 1 waiting on its edge, 2 in its receiver."""
    values: Array | None
    """(messages, width), where they are known."""
    scale: float
    column: int
    """The one that colours a message which has room only for a dot."""
    as_dots: bool = False


@dataclass(frozen=True, eq=False)
class Region:
    """A tinted polygon behind the nodes, such as where one class is predicted."""

    corners: Floats
    colour: Colours


@dataclass(frozen=True)
class PlotAxis:
    """A value lies at `value * scale + offset` in the scene."""

    title: str
    scale: float = 1.0
    offset: float = 0.0
    is_numbered: bool = True

    def place_of(self, value: float) -> float:
        return value * self.scale + self.offset

    def value_at(self, place: float) -> float:
        return (place - self.offset) / self.scale

    def toward(self, later: "PlotAxis", share: float) -> "PlotAxis":
        scale = self.scale + (later.scale - self.scale) * share
        return replace(self, scale=scale, offset=self.offset + (later.offset - self.offset) * share)


@dataclass(frozen=True)
class Axes:
    x: PlotAxis
    y: PlotAxis
    has_diagonal: bool = False
    """A line where the two have the same value."""

    def places_of(self, values: Floats) -> Floats:
        places = np.empty(values.shape)
        for column, axis in enumerate((self.x, self.y)):
            np.multiply(values[:, column], axis.scale, out=places[:, column], dtype=float)
            places[:, column] += axis.offset
        return places

    def values_at(self, places: Floats) -> Floats:
        return (places - (self.x.offset, self.y.offset)) / (self.x.scale, self.y.scale)


@dataclass(frozen=True, eq=False)
class Nudges:
    """The nodes have been moved apart, as discs of that radius in the scene's units."""

    true_places: Floats
    radius: float


@dataclass(frozen=True, eq=False)
class EdgeStyles:
    relations: Indices
    """For each row. Undirected rows are drawn as one edge only if they have the same."""
    styles: Indices
    """For each row, a byte: its place in `colours` and, counting round and round, in `DASHES`."""
    colours: Colours


@dataclass(frozen=True, eq=False)
class Shown:
    """What a filter leaves of a scene. The rest can be neither seen nor clicked."""

    nodes: Mask
    rows: Indices
    src: Indices
    dst: Indices
    """`src` and `dst` are the ends of `rows`."""


@dataclass(frozen=True, eq=False)
class GraphScene:
    """Per-node arrays follow the graph's order. Modes adapt a scene with `dataclasses.replace`."""

    theme: Theme
    positions: Floats
    """(nodes, 2), y upward."""
    fills: Colours
    src: Indices = field(default_factory=lambda: NO_INDICES)
    dst: Indices = field(default_factory=lambda: NO_INDICES)
    directed: bool = False
    labels: Labels | None = None
    sizes: Floats | None = None
    """Factors on the radius that the painter chooses for the zoom."""
    rings: Colours | None = None
    """Transparent where a node has none."""
    badges: Mask | None = None
    wrong: Mask | None = None
    """Nodes that are marked as wrongly predicted."""
    dimmed: Mask | None = None
    """Nodes that recede, with their edges."""
    notes: dict[int, str] = field(default_factory=dict)
    """Short text in a pill beside a node, such as its value."""
    edge_widths: Floats | None = None
    """Factors on the usual width."""
    edge_opacity: float = 1.0
    bond_orders: Floats | None = None
    """For each row, how many lines it is drawn with. A half is dashed."""
    glows: tuple[Links, ...] = ()
    """Drawn beneath the edges."""
    links: tuple[Links, ...] = ()
    parcels: tuple[Parcels, ...] = ()
    trails: Floats | None = None
    """(steps, nodes, 2): earlier positions, oldest first."""
    regions: tuple[Region, ...] = ()
    selected_nodes: Indices = field(default_factory=lambda: NO_INDICES)
    selected_rows: Indices = field(default_factory=lambda: NO_INDICES)
    hovered_node: int | None = None
    legends: tuple[Legend, ...] = ()
    legends_above: bool = False
    """Even in a wide view, which leaves a graph the whole width."""
    corner: tuple[float, float] = (0.0, 0.0)
    """The width and height of controls at the view's top right, which legends and nodes avoid."""
    caption: str = ""
    axes: Axes | None = None
    """With them the scene is a plot, which fills its `bounds` exactly."""
    nudges: Nudges | None = None
    bounds: Bounds | None = None
    """What a fitted view shows, where that must hold still while the nodes move."""
    shapes: Indices | None = None
    """Each node's place in `SHAPES`."""
    edge_styles: EdgeStyles | None = None
    type_legends: tuple[Legend, ...] = ()
    """Of the shapes and the edge styles, which stay when a mode recolours the nodes."""
    shown: Shown | None = None

    def with_more_nodes(self, positions: Floats, fills: Colours) -> "GraphScene":
        """They come last, as plain discs. The caller extends `labels` and `sizes`."""
        more = (0, len(positions))
        return replace(
            self,
            positions=np.concatenate([self.positions, positions]),
            fills=np.concatenate([self.fills, fills]),
            rings=None if self.rings is None else np.pad(self.rings, (more, (0, 0))),
            badges=None if self.badges is None else np.pad(self.badges, more),
            wrong=None if self.wrong is None else np.pad(self.wrong, more),
            dimmed=None if self.dimmed is None else np.pad(self.dimmed, more),
            shapes=None if self.shapes is None else np.pad(self.shapes, more),
        )

    def is_same_as(self, other: "GraphScene") -> bool:
        """Arrays count as the same only if they are one object."""
        return all(
            mine is theirs or (isinstance(mine, tuple | dict | Axes) and mine == theirs)
            for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)
        )


def stroke_opacity(count: int) -> int:
    """Out of 255. A hub's marked edges would be one blot, so they fade as they grow in number."""
    return int(np.interp(count, (20, 150, 600), (255, 70, 40)))
