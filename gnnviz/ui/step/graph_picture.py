"""What the canvas shows in Step: the whole graph or one node's field, by class or by value."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from gnnviz.core.arrays import NO_INDICES, Indices
from gnnviz.scene.graph_scene import GraphScene
from gnnviz.scene.step.field import hops_reaching, receptive_field, with_field
from gnnviz.scene.step.field_layout import Field
from gnnviz.scene.step.overlay import Drawing, RoundOverlay, with_extra_nodes
from gnnviz.scene.step.stages import drawing_of
from gnnviz.scene.step.values import Look
from gnnviz.scene.step.view import LayerView, RoundView
from gnnviz.state.session import Session
from gnnviz.state.stepper import Stepper
from gnnviz.ui.canvas.corner import CanvasCorner, switch
from gnnviz.ui.canvas.field_pointer import FieldPointer
from gnnviz.ui.canvas.graph_canvas import GraphCanvas
from gnnviz.ui.widgets.style import SMALL

_FIELD_TIP = "Only the node's receptive field, or the whole graph (G)"
_MOST_READABLE_NODES = 100
"""In a larger graph, a followed node's field is shown on its own until the user says otherwise."""


class GraphPicture(QObject):
    changed = Signal()

    def __init__(self, stepper: Stepper, session: Session, canvas: GraphCanvas) -> None:
        super().__init__()
        self._stepper, self._session, self._canvas = stepper, session, canvas
        self.by_value = switch("Values", "palette-outline", "Colour nodes by what they hold (V)")
        self.field_only = switch("Field", "target", _FIELD_TIP)
        self.field_only.setAccessibleName("Receptive field")
        self._switches = CanvasCorner(canvas, self.by_value, self.field_only, top_right=True)
        self.shows_reach = False
        """Whether nodes are coloured by their distance from the followed one."""
        self.field: Field | None = None
        self._pointer = FieldPointer(canvas, session.selection)
        self._field_key: object = None
        self._allows_field = True
        self._drawn: tuple[object, Drawing] | None = None
        for signal in (self.by_value.toggled, self.field_only.toggled, stepper.look_changed):
            signal.connect(self._redraw)
        stepper.source.rows_arrived.connect(self._redraw)
        session.document.opened.connect(self._choose_look)
        self._choose_look()

    @property
    def can_show_field(self) -> bool:
        view = self._stepper.view
        if view is None or self._stepper.node is None or not self._allows_field:
            return False
        return bool(view.reader.trace.rounds) and not view.reader.trace.extra_nodes

    def set_active(self, active: bool) -> None:
        self._switches.setVisible(active)
        if not active:
            self._drawn = None
            self._use_field(None, None)

    def allow_field(self, allowed: bool) -> None:
        self._allows_field = allowed
        self._redraw()

    def show_field_if_needed(self) -> None:
        self.field_only.setChecked(self._session.document.graph.num_nodes > _MOST_READABLE_NODES)

    def adapt(self, plain: GraphScene) -> GraphScene:
        stepper, view = self._stepper, self._stepper.view
        if self.field_only.isHidden() == self.can_show_field:
            self.field_only.setVisible(self.can_show_field)
        if view is None or not stepper.source.is_current:
            self._drawn = None
            self._use_field(None, None)
            return replace(plain, legends_above=True, corner=self._corner)
        # What does not move is made once, so that the canvas can keep what it drew from it.
        key = (plain, view, stepper.node, stepper.focus, self.shows_reach)
        if self._drawn is None or self._drawn[0] != key:
            self._find_field(plain, view)
            self._drawn = key, self.drawing(plain, view)
        return replace(self._drawn[1](stepper.instant), corner=self._corner)

    def drawing(self, plain: GraphScene, view: LayerView) -> Drawing:
        """It reads nothing but `view` from then on, so an export may call it from a thread."""
        whole, field = self._whole(plain, view), self.field
        return whole if field is None else lambda instant: field.cut_from(whole(instant))

    @property
    def _corner(self) -> tuple[float, float]:
        """Room for both switches, so that the graph stays still when the second one comes."""
        sizes = self.by_value.sizeHint(), self.field_only.sizeHint()
        zoom = self._canvas.magnification
        return (sizes[0].width() + sizes[1].width() + SMALL) / zoom, sizes[0].height() / zoom

    def _whole(self, plain: GraphScene, view: LayerView) -> Drawing:
        node, trace = self._stepper.node, view.reader.trace
        shown = None if self.field is None else self.field.nodes
        look = Look(self.by_value.isChecked(), self._stepper.columns, shown, node)
        scene = replace(with_extra_nodes(plain, trace), legends_above=True)
        if self.shows_reach and node is not None:
            reach = with_field(scene, receptive_field(trace, node))
            return lambda _: reach
        if isinstance(view, RoundView):
            focus, feeding = self._stepper.focus, self._feeding(view)
            return RoundOverlay(scene, view, focus, feeding=feeding, look=look).at
        return drawing_of(view, scene, look)

    def _find_field(self, plain: GraphScene, view: LayerView) -> None:
        node = self._stepper.node
        if node is None or not (self.field_only.isChecked() and self.can_show_field):
            self._use_field(None, None)
        elif (key := (plain, view.reader, node)) != self._field_key:
            hops = receptive_field(view.reader.trace, node)
            depth = len(hops_reaching(view.reader.trace, node))
            field = Field.of(replace(plain, legends_above=True), hops, depth)
            if view.is_backward:
                field = replace(field, title="Its gradient's way")
            self._use_field(key, field)

    def _use_field(self, key: object, field: Field | None) -> None:
        old, self._field_key, self.field = self.field, key, field
        self._pointer.follow(field)
        if old is not field and not (
            old and field and np.array_equal(old.positions, field.positions)
        ):
            self._canvas.fit()

    def _feeding(self, view: RoundView) -> Indices:
        """The other receivers whose results, in this round, will still reach the followed node."""
        if (field := self.field) is None:
            return NO_INDICES
        hops = hops_reaching(view.reader.trace, int(field.nodes[field.hops == 0][0]))
        remaining = next((number for number, hop in enumerate(hops) if view.round in hop), 0)
        needed = field.nodes[(field.hops > 0) & (field.hops <= remaining)]
        return np.flatnonzero(np.isin(view.wiring.receivers, needed))

    def _choose_look(self) -> None:
        """Values colour a graph that has no colours of its own."""
        self.by_value.setChecked(not self._session.picture.scene.legends)
        self.show_field_if_needed()
        self._redraw()

    def _redraw(self) -> None:
        self._drawn = None
        self.changed.emit()
