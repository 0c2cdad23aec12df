"""The graph beside its embedding, over the curves."""

from dataclasses import replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gnnviz.core.graph import Graph
from gnnviz.render.figure import Figure
from gnnviz.render.figures.curves import MARGIN, paint_curves, run_figure
from gnnviz.render.graph import paint_graph
from gnnviz.render.graph.legend import Key
from gnnviz.render.style import CENTRE, RIGHT, SMALL_TEXT, TITLE_TEXT, draw_text
from gnnviz.scene.curves import curve_charts
from gnnviz.scene.graph_scene import GraphScene
from gnnviz.scene.playback import Playback

_HEADING, _CAPTION, _CURVES_SHARE = 28.0, 16.0, 0.22


def training_figure(playback: Playback, graph: Graph, picture: GraphScene) -> Figure:
    """`picture` shows `graph`, and is left out unless that is the graph that was trained on."""
    run, theme = playback.run, playback.theme
    charts = curve_charts(run, theme)[:2]
    with_graph = run.fits(graph) and graph.collection is None

    def paint(painter: QPainter, rect: QRectF, epoch: float) -> None:
        embedding = playback.embedding(epoch)
        views = [(embedding, f"{playback.layer_name} · {playback.describe(epoch)}")]
        if with_graph:
            views.insert(0, (playback.colouring(epoch).on(picture), "Graph"))
        heading = QRectF(rect.left() + MARGIN, rect.top() + 6, rect.width() - 2 * MARGIN, _HEADING)
        name_box = heading.adjusted(0, 0, -heading.width() / 2, 0)
        draw_text(painter, name_box, run.name, theme.text, TITLE_TEXT, bold=True)
        count = f"Epoch {int(epoch):,} of {run.last_epoch:,}"
        draw_text(painter, heading, count, theme.text, TITLE_TEXT, bold=True, align=RIGHT)
        curves = rect.adjusted(MARGIN, 0, -MARGIN, -MARGIN / 2)
        curves.setTop(curves.bottom() - rect.height() * _CURVES_SHARE * bool(charts))
        paint_curves(painter, curves, charts, epoch, columns=max(len(charts), 1))
        middle = QRectF(rect)
        middle.setTop(heading.bottom() - 8)
        middle.setBottom(curves.top() - MARGIN)
        key = Key.of(replace(embedding, axes=None), middle, beside=False)
        key.paint(painter)
        _paint_views(painter, key.free, views)

    return run_figure("training", "Training", run, paint)


def _paint_views(painter: QPainter, rect: QRectF, views: list[tuple[GraphScene, str]]) -> None:
    width = (rect.width() - MARGIN) / len(views)
    for index, (scene, caption) in enumerate(views):
        left = rect.left() + MARGIN + index * width
        place = QRectF(left, rect.top() + 2, width - MARGIN, rect.height() - _CAPTION - 2)
        paint_graph(painter, place, replace(scene, legends=()))
        under = QRectF(left, place.bottom(), place.width(), _CAPTION)
        draw_text(painter, under, caption, scene.theme.muted, SMALL_TEXT, align=CENTRE)
