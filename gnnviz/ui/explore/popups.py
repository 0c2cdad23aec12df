"""Menus that open at the pointer."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gnnviz.ui.widgets.text import plain_tooltip


def pop_up(over: QWidget, point: QPoint, fill: Callable[[QMenu], object]) -> None:
    menu = QMenu(over)
    menu.aboutToHide.connect(menu.deleteLater)
    fill(menu)
    menu.popup(over.mapToGlobal(point))


def add_item(
    menu: QMenu, text: str, run: Callable[[], object], reason: str | None, **state: Any
) -> None:
    """With a `reason`, it is disabled and says why."""
    menu.setToolTipsVisible(True)
    action = QAction(text, menu, enabled=not reason, toolTip=plain_tooltip(reason or text), **state)
    action.triggered.connect(lambda: run())
    menu.addAction(action)
