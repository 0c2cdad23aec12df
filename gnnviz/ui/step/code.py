"""The round as DGL and as PyG code, with the present phase's lines lit."""

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from gnnviz.scene.step.code import CodeLine, dgl_code, pyg_code
from gnnviz.state.preferences import Preferences
from gnnviz.state.stepper import Stepper
from gnnviz.ui.widgets.code_text import CodeText
from gnnviz.ui.widgets.controls import Segmented
from gnnviz.ui.widgets.layout import column, row
from gnnviz.ui.widgets.style import MEDIUM
from gnnviz.ui.widgets.text import ElidedLabel

_STOCK_LAYERS = {
    "gcn": ("GraphConv", "GCNConv"),
    "sage": ("SAGEConv", "SAGEConv"),
    "gat": ("GATConv", "GATConv"),
    "gin": ("GINConv", "GINConv"),
}


class CodeView(QWidget):
    def __init__(self, stepper: Stepper, preferences: Preferences) -> None:
        super().__init__()
        self._stepper, self._preferences = stepper, preferences
        self._lines: list[CodeLine] = []
        self.library = Segmented((("dgl", "DGL"), ("pyg", "PyG")))
        self.library.setAccessibleName("Library")
        self.stock = ElidedLabel(role="muted")
        self.text = CodeText("This round as code", preferences.theme)
        self.text.setReadOnly(True)
        bar = row(self.library, self.stock)
        bar.setStretch(1, 1)
        self.setLayout(column(bar, self.text, margin=MEDIUM))
        self.library.chosen.connect(self._write)
        stepper.view_changed.connect(self._write)
        stepper.stop_changed.connect(self._light)
        preferences.theme_changed.connect(self._recolour)

    def _write(self) -> None:
        view, in_pyg = self._stepper.round_view, self.library.value == "pyg"
        if view is None:
            self._lines = [CodeLine("# No messages pass here.")] if self._stepper.view else []
        else:
            self._lines = pyg_code(view) if in_pyg else dgl_code(view)
        self.text.setPlainText("\n".join(line.text for line in self._lines))
        stock = _STOCK_LAYERS.get(self._stepper.source.spec.kind)
        package = "torch_geometric.nn" if in_pyg else "dgl.nn"
        self.stock.setText(f"Ready-made: {package}.{stock[in_pyg]}" if stock else "")
        self._light()

    def _light(self) -> None:
        phase = self._stepper.instant.stop.phase
        lit = [number for number, line in enumerate(self._lines) if line.phase == phase]
        self.text.light_lines(lit, self._preferences.theme.accent_soft)
        for number in lit[-1:] + lit[:1]:
            self.text.setTextCursor(QTextCursor(self.text.document().findBlockByNumber(number)))

    def _recolour(self) -> None:
        self.text.set_theme(self._preferences.theme)
        self._light()
