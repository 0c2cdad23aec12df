"""Wires the state, the window, the modes and the commands together."""

from importlib import import_module

from PySide6.QtCore import QObject, QTimer

from gnnviz.core.arrays import Floats
from gnnviz.jobs.pool import Pool
from gnnviz.state.navigation import ModeName
from gnnviz.state.preferences import Preferences
from gnnviz.state.session import Session
from gnnviz.ui.canvas.graph_canvas import GraphCanvas
from gnnviz.ui.files.autosave import Autosave
from gnnviz.ui.files.saving import Saver
from gnnviz.ui.menus import Menus
from gnnviz.ui.mode import Mode
from gnnviz.ui.notice_stack import NoticeStack
from gnnviz.ui.top_bar import TopBar
from gnnviz.ui.widgets.style import apply_theme
from gnnviz.ui.window import Window


class App(QObject):
    def __init__(self, pool: Pool, preferences: Preferences, mode: ModeName = "explore") -> None:
        super().__init__()
        self.session = session = Session(pool, preferences)
        self._apply_theme()
        self.canvas = GraphCanvas(session.selection)
        self.window = Window(
            TopBar(session.document, session.navigation, session.tasks), self.canvas
        )
        self.menus = Menus(self.window, session.navigation, session.notices)
        self.notices = NoticeStack(self.window.centre, session.notices, session.navigation)
        self.saver = Saver(session, self.window)
        self.autosave = Autosave(session, self.window)
        self._modes: dict[ModeName, Mode] = {}
        self._shown: Mode | None = None
        self.menus.add(self.saver.commands)
        self._connect()
        session.navigation.mode = mode
        self._show_mode()

    def mode(self, name: ModeName) -> Mode:
        """Modes are built on first use, which keeps the launch quick."""
        if name not in self._modes:
            mode_class = getattr(import_module(f"gnnviz.ui.{name}.mode"), f"{name.title()}Mode")
            mode = self._modes[name] = mode_class(self.session, self.canvas)
            mode.scene_changed.connect(self._draw)
            self.menus.add(mode.commands)
        return self._modes[name]

    def _connect(self) -> None:
        session, document = self.session, self.session.document
        document.may_discard = self.window.may_close = self.saver.may_discard
        document.changed.connect(self._show_title)
        document.opened.connect(self._opened)
        session.picture.changed.connect(self._draw)
        session.layouts.placed.connect(self.canvas.fit)
        session.navigation.mode_changed.connect(self._show_mode)
        session.preferences.theme_changed.connect(self._apply_theme)
        for signal in (
            document.changed,
            session.selection.changed,
            session.navigation.mode_changed,
        ):
            signal.connect(self.menus.refresh)
        self.canvas.nodes_dragged.connect(document.preview_positions)
        self.canvas.nodes_dropped.connect(self._drop_nodes)
        self.window.closed.connect(self.close)

    def close(self) -> None:
        if self._shown is not None and self._shown.playhead is not None:
            self._shown.playhead.pause()
        self.session.tasks.close()
        self.autosave.close()

    def _show_mode(self) -> None:
        if (leaving := self._shown) is not None:
            leaving.active = False
            if leaving.playhead is not None:
                leaving.playhead.pause()
            leaving.deactivate()
        self._shown = mode = self.mode(self.session.navigation.mode)
        self.window.show_mode(mode)
        mode.active = True
        mode.activate()
        self._draw()

    def _draw(self) -> None:
        if self._shown is not None:
            self.canvas.set_scene(self._shown.adapt(self.session.picture.scene))

    def _opened(self) -> None:
        QTimer.singleShot(0, self, self.canvas.fit)

    def _drop_nodes(self, positions: Floats) -> None:
        self.session.document.edit("Move", positions=positions)

    def _show_title(self) -> None:
        document = self.session.document
        self.window.setWindowTitle(f"{document.document.name}[*] · gnnviz")
        self.window.setWindowModified(document.modified)

    def _apply_theme(self) -> None:
        apply_theme(self.session.preferences.theme)
