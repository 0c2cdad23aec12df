"""One layer's embeddings, moving as the model trains."""

from dataclasses import replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gnnviz.render.figure import Figure
from gnnviz.render.figures.curves import run_figure
from gnnviz.render.graph import paint_graph
from gnnviz.scene.playback import Playback


def embedding_figure(playback: Playback) -> Figure:
    def paint(painter: QPainter, rect: QRectF, epoch: float) -> None:
        caption = f"Epoch {int(epoch):,} · {playback.layer_name} · {playback.describe(epoch)}"
        paint_graph(painter, rect, replace(playback.embedding(epoch), caption=caption))

    return run_figure("embedding", "Embedding", playback.run, paint)
