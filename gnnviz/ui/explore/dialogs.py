"""Explore's small dialogs."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from gnnviz.core.errors import UserError
from gnnviz.ui.widgets.controls import button
from gnnviz.ui.widgets.layout import STRETCH, Item, column, row
from gnnviz.ui.widgets.properties import configured
from gnnviz.ui.widgets.style import HUGE, LARGE
from gnnviz.ui.widgets.text import Label

_WIDTH = 380
_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly


class Prompt(QDialog):
    """Opens at once. If `act` refuses, it says why and stays open with what was typed."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        verb: str,
        act: Callable[[], object],
        *items: Item,
        concerns_graph: bool = True,
    ) -> None:
        super().__init__(parent.window())
        self._act, self.concerns_graph = act, concerns_graph
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(_WIDTH)
        self.problem = Label(role="error", wrap=True)
        confirm = configured(button(verb, self.accept, role="primary"), default=True)
        buttons = row(STRETCH, button("Cancel", self.reject), confirm)
        self.setLayout(column(*items, self.problem, buttons, spacing=LARGE, margin=HUGE))
        self.problem.hide()
        self.open()

    def accept(self) -> None:
        try:
            self._act()
        except UserError as error:
            self.problem.setText(str(error))
            self.problem.show()
            self.adjustSize()
        else:
            super().accept()


def withdraw_prompts(parent: QWidget) -> None:
    """A file can finish opening behind a prompt, whose answer would go to the wrong graph."""
    for prompt in parent.window().findChildren(Prompt, options=_DIRECT):
        if prompt.concerns_graph:
            prompt.reject()


def ask_name(parent: QWidget, title: str, name: str, act: Callable[[str], object]) -> None:
    field = configured(QLineEdit(name), accessibleName="Name")
    field.selectAll()
    Prompt(parent, title, title.split()[0], lambda: act(field.text().strip()), field)
    field.setFocus()
