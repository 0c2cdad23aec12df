"""Painting classes, the split and types onto nodes, and relations onto edges."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPolygonF

from gnnviz.core.arrays import NO_INDICES, Indices
from gnnviz.core.graph import MASK_COLUMNS, Graph
from gnnviz.core.graph.edits.cells import paint_class, paint_split
from gnnviz.core.graph.edits.types import paint_relation, paint_type
from gnnviz.render.style import pen, qcolour
from gnnviz.scene.graph_scene import GraphScene, Legend, LegendEntry
from gnnviz.scene.theme import rgba
from gnnviz.state.editor import Editor
from gnnviz.state.selection import Selection
from gnnviz.ui.canvas.graph_canvas import GraphCanvas
from gnnviz.ui.canvas.tool import Tool

Paints = Literal["class", "split", "type", "relation"]
SPLIT_TITLES = dict(zip(MASK_COLUMNS, ("Training", "Validation", "Test"), strict=True))
_BRUSH_RADIUS = 7.0
_EDITS: dict[str, Callable[[Graph, Indices, str], Graph]] = {
    "class": paint_class,
    "split": paint_split,
    "type": paint_type,
    "relation": paint_relation,
}


@dataclass(frozen=True)
class Brush:
    paints: Paints
    name: str
    """A class, a mask column, a type or a relation; empty to erase."""


class PaintTool(Tool):
    """A stroke is one undoable edit. Shift, Alt and the middle button still select and pan."""

    def __init__(self, canvas: GraphCanvas, editor: Editor) -> None:
        self._canvas, self._editor = canvas, editor
        self.brush = Brush("class", "")
        self._stroke: list[QPointF] = []
        self._touched: Indices = NO_INDICES

    def selected_in(self, selection: Selection) -> Indices:
        """The nodes or the rows, whichever the brush paints."""
        return selection.rows if self.brush.paints == "relation" else selection.nodes

    def paint_selection(self, selection: Selection) -> None:
        self._paint(self.selected_in(selection))

    def _paint(self, chosen: Indices) -> None:
        edit, name = _EDITS[self.brush.paints], self.brush.name
        if len(chosen):
            self._editor.apply(
                f"Paint {self.brush.paints}", lambda graph: edit(graph, chosen, name)
            )

    def press(self, event: QMouseEvent) -> bool:
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            return False
        self._canvas.pan(QPointF())  # A growing legend must not move the nodes between strokes.
        self._stroke, self._touched = [event.position()], NO_INDICES
        return self.move(event)

    def move(self, event: QMouseEvent) -> bool:
        if self._stroke:
            along = self._rows_along if self.brush.paints == "relation" else self._nodes_along
            self._touched = np.union1d(self._touched, along(self._stroke[-1], event.position()))
            self._stroke.append(event.position())
            self._canvas.redraw()
        return bool(self._stroke)

    def release(self, event: QMouseEvent) -> bool:
        if not self.move(event):
            return False
        self._stroke = []
        scene = self._canvas.scene
        count = len(scene.src if self.brush.paints == "relation" else scene.positions)
        self._paint(self._touched[self._touched < count])
        return True

    def double_click(self, event: QMouseEvent) -> bool:
        return self.press(event)

    def paint(self, painter: QPainter) -> None:
        ink = pen(qcolour(self._canvas.scene.theme.accent, 0.3), 2 * _BRUSH_RADIUS)
        ink.setCapStyle(Qt.PenCapStyle.RoundCap)
        painter.setPen(ink)
        painter.drawPolyline(QPolygonF(self._stroke))

    def _rows_along(self, start: QPointF, end: QPointF) -> Indices:
        steps = ceil((end - start).manhattanLength() / _BRUSH_RADIUS)
        points = (start + (end - start) * share for share in np.linspace(0, 1, steps + 1).tolist())
        return np.concatenate([self._canvas.rows_at(point) for point in points])

    def _nodes_along(self, start: QPointF, end: QPointF) -> Indices:
        """The nodes that the brush touches on its way, however fast it moves."""
        start, end = self._canvas.in_view(start), self._canvas.in_view(end)
        shot, way = self._canvas.shot, complex(end.x() - start.x(), end.y() - start.y())
        offsets = shot.points[shot.nodes] - complex(start.x(), start.y())
        nearest = (offsets / way).real.clip(0, 1) * way if way else 0
        return shot.nodes[
            np.abs(offsets - nearest) <= np.maximum(shot.radii[shot.nodes], _BRUSH_RADIUS)
        ]


def coloured_by_split(scene: GraphScene, graph: Graph) -> GraphScene:
    theme = scene.theme
    fills, entries = np.tile(rgba(theme.unlabelled), (graph.num_nodes, 1)), []
    unassigned = np.ones(graph.num_nodes, dtype=bool)
    for (name, title), colour in zip(SPLIT_TITLES.items(), theme.categorical[2:], strict=False):
        nodes = np.flatnonzero(graph.mask(name))
        fills[nodes], unassigned[nodes] = rgba(colour), False
        entries.append(LegendEntry(title, colour, members=nodes))
    entries.append(LegendEntry("None", theme.unlabelled, members=np.flatnonzero(unassigned)))
    return replace(scene, fills=fills, legends=(Legend("Split", tuple(entries)),))
