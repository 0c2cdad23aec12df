"""The graph beside what DeepWalk or graph2vec reads from it."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gnnviz.render.figure import Figure
from gnnviz.render.graph import paint_graph
from gnnviz.render.skip_gram_panels import paint_relabelling, paint_walk
from gnnviz.scene.graph_scene import GraphScene
from gnnviz.scene.relabelling import Relabelling, relabelling_scene
from gnnviz.scene.walks import WalkTour, walk_scene

STEPS_A_SECOND, ROUNDS_A_SECOND = 3.0, 0.5
_PANEL_WIDTH = 380.0


def walks_figure(picture: GraphScene, tour: WalkTour) -> Figure:
    def paint(painter: QPainter, rect: QRectF, time: float) -> None:
        left, right = _halves(rect)
        paint_graph(painter, left, walk_scene(picture, tour, time))
        paint_walk(painter, right, tour, time, picture.theme)

    midway = tour.length - len(tour.followed) // 2
    return Figure("walks", "Walks", paint, midway, tour.length, "step", STEPS_A_SECOND)


def relabelling_figure(picture: GraphScene, relabelling: Relabelling) -> Figure:
    def paint(painter: QPainter, rect: QRectF, time: float) -> None:
        left, right = _halves(rect)
        paint_graph(painter, left, relabelling_scene(picture, relabelling, time))
        paint_relabelling(painter, right, relabelling, time, picture.theme)

    rounds = relabelling.length
    return Figure("relabelling", "Relabelling", paint, rounds, rounds, "round", ROUNDS_A_SECOND)


def _halves(rect: QRectF) -> tuple[QRectF, QRectF]:
    panel = min(_PANEL_WIDTH, rect.width() / 2)
    return rect.adjusted(0, 0, -panel, 0), rect.adjusted(rect.width() - panel, 0, 0, 0)
