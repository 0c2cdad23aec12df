"""The selected node's neighbourhood, in place of a graph that is too large to read."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from gnnviz.core.wording import counted
from gnnviz.scene.graph_scene import GraphScene
from gnnviz.scene.step.field_layout import Field
from gnnviz.state.session import Session
from gnnviz.ui.canvas.corner import switch
from gnnviz.ui.canvas.field_pointer import FieldPointer
from gnnviz.ui.canvas.graph_canvas import GraphCanvas

_MOST_READABLE_NODES = 300
_HOPS = 2


class Neighbourhood(QObject):
    changed = Signal()

    def __init__(self, session: Session, canvas: GraphCanvas) -> None:
        super().__init__()
        self._session, self._canvas = session, canvas
        tip = "Only the nodes within two hops of the selected one, or the whole graph (G)"
        self.switch = switch("Neighbourhood", "target", tip)
        self.field: Field | None = None
        self._key: object = None
        self._pointer = FieldPointer(canvas, session.selection)
        self.switch.toggled.connect(self.changed)
        session.selection.changed.connect(self.changed)
        session.document.opened.connect(self._start_afresh)
        self._start_afresh()

    def why_not(self) -> str | None:
        return "Select one node first." if self._node is None else None

    def adapt(self, scene: GraphScene, *, allowed: bool) -> GraphScene:
        """`scene` shows the whole graph."""
        node, plain = self._node if allowed else None, self._session.picture.scene
        self.switch.setVisible(node is not None)
        if node is None or not self.switch.isChecked():
            self.leave()
            return scene
        if self._key != (plain, node):
            hops = self._session.document.graph.messages.hops_to(np.array([node]), _HOPS)
            aspect = self._canvas.key.free.width() / max(self._canvas.key.free.height(), 1)
            field = Field.of(replace(plain, legends_above=True), hops, _HOPS, aspect)
            self._use((plain, node), field)
        assert self.field is not None
        caption = scene.caption or _caption(
            self.field, str(self._session.document.graph.names[node])
        )
        return replace(self.field.cut_from(scene), caption=caption)

    def leave(self) -> None:
        if self.field is not None:
            self._use(None, None)

    @property
    def _node(self) -> int | None:
        selection, count = self._session.selection, self._session.document.graph.num_nodes
        is_one = len(selection.nodes) == 1 and selection.nodes[0] < count
        return int(selection.nodes[0]) if is_one else None

    def _use(self, key: object, field: Field | None) -> None:
        self._key, self.field = key, field
        self._pointer.follow(field)
        self._canvas.fit()

    def _start_afresh(self) -> None:
        self.leave()
        self.switch.setChecked(self._session.document.graph.num_nodes > _MOST_READABLE_NODES)


def _caption(field: Field, name: str) -> str:
    others = field.total - 1
    shown = "" if len(field.nodes) == field.total else f", {len(field.nodes) - 1:,} shown"
    return f"Within {_HOPS} hops of {name}: {counted(others, 'node')}{shown}"
