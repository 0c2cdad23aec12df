"""Presentation mode: full screen, large type and no side panels."""

from gnnviz.state.notices import Notices
from gnnviz.state.preferences import Preferences
from gnnviz.ui.widgets.commands import Command
from gnnviz.ui.window import Window


class Presentation:
    def __init__(self, window: Window, preferences: Preferences, notices: Notices) -> None:
        self._window, self._preferences, self._notices = window, preferences, notices
        self._state_before = window.windowState()
        self.commands = [
            Command(
                "Present",
                lambda: self.show(not preferences.presenting),
                "View",
                80,
                "F11",
                "Full screen, with large type and no side panels",
                checked=lambda: preferences.presenting,
            )
        ]

    def show(self, presenting: bool) -> None:
        self._window.show_side_panels(not presenting)
        self._window.menuBar().setVisible(not presenting)
        self._preferences.present(presenting)
        if presenting:
            self._state_before = self._window.windowState()
            self._window.showFullScreen()
            self._notices.confirm("Press Esc to stop presenting.")
        else:
            self._window.setWindowState(self._state_before)
