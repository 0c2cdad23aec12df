import numpy as np

from gnnviz.scene.chart import Chart, Line
from gnnviz.scene.theme import load_theme
from gnnviz.ui.widgets.chart import ChartView


def test_a_line_is_faint_beyond_the_cursor_wherever_that_moves(qtbot, main_thread_gc):
    view = ChartView("Loss", faint_ahead=True)
    qtbot.addWidget(view)
    view.resize(400, 120)

    def show(colour):
        line = Line("", colour, np.full(11, 0.5))
        view.set_chart(Chart(load_theme("light"), lines=(line,), scale="percent", cursor=2))

    def saturation_and_hue(x):
        image, middle = view.grab().toImage(), view.point_at(x).toPoint()
        column = [image.pixelColor(middle.x(), middle.y() + down) for down in range(-2, 3)]
        strongest = max(column, key=lambda colour: colour.saturation())
        return strongest.saturation() > 150, round(strongest.hue() / 120) % 3

    show("#ff0000")
    assert [saturation_and_hue(x) for x in (1, 5, 9)] == [(True, 0), (False, 0), (False, 0)]
    view.move_cursor(7)
    assert [saturation_and_hue(x) for x in (1, 5, 9)] == [(True, 0), (True, 0), (False, 0)]
    show("#00ff00")
    assert saturation_and_hue(1) == (True, 1)
