"""The graph as a whole: its degrees, and its summary in DGL's words."""

from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gnnviz.analysis.summary import as_dgl_prints, described_schema, field_summaries
from gnnviz.core.arrays import Indices
from gnnviz.core.wording import listed
from gnnviz.scene.degrees import DegreeHistogram
from gnnviz.state.document import DocumentState
from gnnviz.state.preferences import Preferences
from gnnviz.state.selection import Selection
from gnnviz.ui.explore.schema_panel import TypeChoice
from gnnviz.ui.widgets.chart import ChartView
from gnnviz.ui.widgets.code_text import code_font
from gnnviz.ui.widgets.controls import Segmented
from gnnviz.ui.widgets.layout import column, framed, row
from gnnviz.ui.widgets.style import MEDIUM, SMALL
from gnnviz.ui.widgets.text import ElidedLabel, Label, plain_tooltip

_MOST_FIELDS, _MOST_LINES = 12, 60
_BREAKS = (
    ("\n      ", "\n"),
    ("={'", "={\n  '"),
    ("), '", "),\n  '"),
    (", dtype=torch", ",\n    dtype=torch"),
)


class DegreePanel(QWidget):
    def __init__(
        self,
        document: DocumentState,
        selection: Selection,
        preferences: Preferences,
        types: TypeChoice,
    ) -> None:
        super().__init__()
        self._document, self._selection, self._preferences = document, selection, preferences
        self._types = types
        self.side = Segmented([("in", "In"), ("out", "Out")])
        self.side.setToolTip("Count the edges that nodes receive, or those that they send")
        self.statistics = ElidedLabel(role="muted")
        self.chart = ChartView("Degree histogram", 96)
        self._histogram = DegreeHistogram.of(document.graph.src[:0])
        top = row(self.statistics, self.side)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.chart, spacing=SMALL))
        self.side.chosen.connect(self.refresh)
        self.chart.bars_chosen.connect(
            lambda first, last: selection.select(self._histogram.nodes_in(first, last))
        )

    def refresh(self) -> None:
        edges = self._document.graph.messages
        degrees = edges.in_degrees if self.side.value == "in" else edges.out_degrees
        chosen = self._types.filter
        if chosen is None:
            self._histogram = DegreeHistogram.of(degrees)
        else:
            degrees = chosen.degrees(incoming=self.side.value == "in")
            self._histogram = DegreeHistogram.of(degrees).spread(chosen.nodes, edges.num_nodes)
        self.statistics.setText(_range_of(degrees))
        for part in (self.side, self.chart):
            part.setVisible(len(degrees) > 0)
        self.show_selection()

    def show_selection(self) -> None:
        chart = self._histogram.chart(self._selection.nodes, self._preferences.theme)
        self.chart.set_chart(chart if self._document.graph.num_nodes else None)


class SummaryPanel(QWidget):
    def __init__(self, document: DocumentState) -> None:
        super().__init__()
        self._document = document
        self.printed, self.stores = Label(wrap=True), Label(role="muted", wrap=True)
        self.printed.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.stores.setToolTip(
            plain_tooltip(
                "With one type of node, ndata, srcdata and dstdata are the same table. "
                "A message function reads it as edges.src and edges.dst, and edata as edges.data."
            )
        )
        self.printed.setFont(code_font())
        self.printed.setObjectName("code")
        self.setLayout(column(framed(column(self.printed, margin=MEDIUM), "card"), self.stores))

    def refresh(self) -> None:
        graph = self._document.graph
        self.printed.setText(
            _narrowed(described_schema(graph, between="\n    ") or as_dgl_prints(graph))
        )
        self.printed.setToolTip("" if graph.is_typed else "What print(g) shows in DGL")
        lines = [
            f"In {listed(stores)}: {listed([field.name for field in fields], most=_MOST_FIELDS)}"
            for stores, fields in groupby(field_summaries(graph), lambda field: field.stores)
        ]
        self.stores.setText("\n".join(lines))
        self.stores.setVisible(not graph.is_typed)


def _range_of(degrees: Indices) -> str:
    if not len(degrees):
        return "No nodes yet."
    low, high, mean = degrees.min(), degrees.max(), degrees.sum() / len(degrees)
    return f"{low:,} everywhere" if low == high else f"{low:,} to {high:,}, mean {mean:.3g}"


def _narrowed(printed: str) -> str:
    """The same words, with line breaks that suit a side panel."""
    for old, new in _BREAKS:
        printed = printed.replace(old, new)
    lines = printed.splitlines()
    return "\n".join(lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], "  …"])
