"""The curves along the bottom, which are also the scrubber."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from gnnviz.scene.chart import Chart
from gnnviz.scene.curves import curve_charts
from gnnviz.state.preferences import Preferences
from gnnviz.state.runs import Runs
from gnnviz.ui.widgets.chart import ChartView
from gnnviz.ui.widgets.controls import Choice
from gnnviz.ui.widgets.layout import row
from gnnviz.ui.widgets.style import HUGE

_HEIGHT = 88


class Scrubber(QWidget):
    """Shows the run's first chart, and whichever other one is chosen."""

    def __init__(self, runs: Runs, preferences: Preferences) -> None:
        super().__init__()
        self._runs, self._preferences = runs, preferences
        self._charts: list[Chart] = []
        self.views = [
            ChartView(name, _HEIGHT, faint_ahead=True) for name in ("Loss", "Second metric")
        ]
        self.second = Choice(tip="The metric in the second chart")
        self.second.setMinimumContentsLength(9)
        self.setLayout(row(*self.views, self.second, spacing=HUGE))
        for view in self.views:
            view.setToolTip("Drag to scrub through training")
            view.scrubbed.connect(lambda epoch: runs.playhead.seek(round(epoch)))
        self.second.chosen.connect(self._show)
        runs.changed.connect(self._rebuild)
        preferences.theme_changed.connect(self._rebuild)
        runs.playhead.moved.connect(self._move_cursors)
        self._rebuild()

    def _rebuild(self) -> None:
        run, theme = self._runs.current, self._preferences.theme
        charts = [] if run is None else curve_charts(run, theme)
        blank = [Chart(theme, "Loss"), Chart(theme, "Accuracy", scale="percent")]
        self._charts = charts or blank
        titles = [chart.title or chart.lines[0].name for chart in self._charts[1:]]
        self.second.set_options(enumerate(titles, 1))
        self.second.setVisible(len(titles) > 1)
        self.views[1].setVisible(bool(titles))
        self._show()

    def _show(self) -> None:
        for view, index in zip(self.views, (0, self.second.value or 0), strict=True):
            chart = self._charts[index]
            cursor = self._runs.playhead.position if chart.lines else None
            view.set_chart(replace(chart, cursor=cursor))

    def _move_cursors(self) -> None:
        for view in self.views:
            view.move_cursor(self._runs.playhead.position)
