"""The scene of the shown graph, before any mode adapts it."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from gnnviz.scene.graph_scene import GraphScene
from gnnviz.scene.graph_view import graph_scene
from gnnviz.state.document import DocumentState
from gnnviz.state.preferences import Preferences


class Picture(QObject):
    changed = Signal()

    def __init__(self, document: DocumentState, preferences: Preferences) -> None:
        super().__init__()
        self._document, self._preferences = document, preferences
        self._built: tuple[object, GraphScene] | None = None
        for signal in (
            document.graph_changed,
            document.positions_changed,
            document.view_changed,
            preferences.theme_changed,
        ):
            signal.connect(self.changed)

    @property
    def scene(self) -> GraphScene:
        graph, positions = self._document.graph, self._document.positions
        view, theme = self._document.document.view, self._preferences.theme
        key = (graph.key, view, theme.name)
        if self._built is None or self._built[0] != key:
            self._built = key, graph_scene(graph, positions, view, theme)
        elif self._built[1].positions is not positions:
            self._built = key, replace(self._built[1], positions=positions)
        return self._built[1]
