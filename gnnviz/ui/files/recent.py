"""The menu of recent files."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from gnnviz.state.preferences import Preferences
from gnnviz.ui.widgets.text import menu_text, plain_tooltip


def list_recent_files(
    menu: QMenu, preferences: Preferences, open_file: Callable[[str], object]
) -> None:
    """Refills the menu each time that it opens."""

    def refill() -> None:
        menu.clear()
        for path in preferences.recent_files:
            action = menu.addAction(menu_text(path.name), partial(open_file, str(path)))
            action.setToolTip(plain_tooltip(str(path)))
            action.setEnabled(path.exists())
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    menu.aboutToShow.connect(refill)
