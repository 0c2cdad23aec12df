"""The choice of layout."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QStandardItemModel

from gnnviz.analysis.layout import METHODS, carry_positions, positions_from_columns
from gnnviz.core.arrays import Floats
from gnnviz.core.document import Document
from gnnviz.core.errors import UserError
from gnnviz.state.document import DocumentState
from gnnviz.state.layouts import Layouts
from gnnviz.state.notices import Notices
from gnnviz.ui.explore.dialogs import Prompt
from gnnviz.ui.widgets.commands import Command
from gnnviz.ui.widgets.controls import Choice
from gnnviz.ui.widgets.layout import form
from gnnviz.ui.widgets.text import Label


class LayoutChooser(Choice):
    """Choosing a layout applies it, as an undoable step."""

    def __init__(self, document: DocumentState, layouts: Layouts, notices: Notices) -> None:
        super().__init__(tip="Arrange the nodes afresh")
        self._document, self._layouts, self._notices = document, layouts, notices
        self._as_opened: Document | None = None
        self.setPlaceholderText("Arrange…")
        self.commands = [
            *(
                self._command(title, partial(layouts.arrange, method))
                for method, title in METHODS.items()
            ),
            self._command("From columns…", self._ask_columns, self._why_not_columns),
            self._command("From the file", self._restore, self._why_not_restore),
        ]
        self.set_options((command, command.text) for command in self.commands)
        self.chosen.connect(lambda command: command.run())
        document.opened.connect(self._remember)

    def refresh(self) -> None:
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        for place, command in enumerate(self.commands):
            reason = command.why_not()
            model.item(place).setEnabled(reason is None)
            model.item(place).setToolTip(reason or "")

    def _command(
        self, text: str, run: Callable[[], object], why_not: Callable[[], str | None] = lambda: None
    ) -> Command:
        def reason() -> str | None:
            return why_not() if self._document.graph.num_nodes else "There are no nodes yet."

        return Command(text, run, "Graph/Layout", 80, why_not=reason, mode="explore")

    def _remember(self) -> None:
        is_drawn = self._document.laid_out and self._document.graph.num_nodes
        self._as_opened = (
            self._document.document if is_drawn and self._document.member is None else None
        )
        self.setCurrentIndex(-1)

    def _why_not_restore(self) -> str | None:
        return None if self._as_opened else "The graph came with no positions."

    def _restore(self) -> None:
        opened = self._as_opened
        assert opened is not None and opened.positions is not None
        positions = carry_positions(opened.graph, opened.positions, self._document.graph)
        if positions is None:
            self._notices.report(
                UserError("Too few of the file's nodes are left to place the rest.")
            )
        else:
            self._place(positions.copy())

    def _numeric_columns(self) -> list[str]:
        return [name for name, each in self._document.graph.ndata.items() if not each.is_text]

    def _why_not_columns(self) -> str | None:
        return None if self._numeric_columns() else "The nodes have no columns of numbers."

    def _ask_columns(self) -> None:
        graph, names = self._document.graph, self._numeric_columns()
        x, y = (Choice((name, name) for name in names) for _ in "xy")
        y.setCurrentIndex(min(1, len(names) - 1))
        fields = form(("x", x), ("y", y))

        def chosen() -> list[str]:
            return [x.value] if graph.ndata[x.value].width > 1 else [x.value, y.value]

        x.chosen.connect(lambda: fields.setRowVisible(y, len(chosen()) == 2))
        x.chosen.emit(x.value)
        about = Label(
            "A column of vectors gives both, from its first two numbers.", "muted", wrap=True
        )
        Prompt(
            self,
            "Lay out from columns",
            "Place",
            lambda: self._place(positions_from_columns(graph, *chosen())),
            fields,
            about,
        )

    def _place(self, positions: Floats) -> None:
        self._document.edit("Lay out", positions=positions)
        self._layouts.placed.emit()
