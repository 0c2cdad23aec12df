"""What lies under the canvas: the node table, the edge table or the matrix."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from gnnviz.ui.explore.matrix_view import MatrixView
from gnnviz.ui.explore.tables import TablePage
from gnnviz.ui.widgets.controls import Segmented
from gnnviz.ui.widgets.layout import column, framed, row
from gnnviz.ui.widgets.style import LARGE, MEDIUM, SMALL

_MATRIX_HEIGHT = 330


class Stage(QWidget):
    """Only the page in view is kept up to date."""

    def __init__(self, nodes: TablePage, edges: TablePage, matrix: MatrixView) -> None:
        super().__init__()
        self.nodes, self.edges, self.matrix = nodes, edges, matrix
        self._pages: dict[str, TablePage | MatrixView] = {
            "nodes": nodes,
            "edges": edges,
            "matrix": matrix,
        }
        self.tabs = Segmented((name, name.title()) for name in self._pages)
        tips = "ndata: a row for each node", "edata: a row for each edge", "The adjacency matrix"
        for tab, tip in zip(self.tabs.buttons.values(), tips, strict=True):
            tab.setToolTip(tip)
        self._stack = QStackedWidget()
        bar = row(self.tabs, spacing=LARGE)
        bar.setContentsMargins(MEDIUM, SMALL, MEDIUM, SMALL)
        for page in self._pages.values():
            self._stack.addWidget(page)
            bar.addWidget(page.controls, 1)
        self.setLayout(column(framed(bar, "modeHeader"), self._stack, spacing=0))
        edges.controls.hide()
        matrix.controls.hide()
        self.tabs.chosen.connect(self.show_page)

    def show_page(self, name: str) -> None:
        self.tabs.set_value(name)
        self._stack.setCurrentWidget(self._pages[name])
        for page in self._pages.values():
            page.controls.hide()
        self._pages[name].controls.show()
        self.setMinimumHeight(_MATRIX_HEIGHT if name == "matrix" else 0)
        self.refresh()

    def refresh(self) -> None:
        self._pages[self.tabs.value].refresh()
