"""The adjacency matrix, for export."""

from collections.abc import Callable
from functools import cache

from gnnviz.render.adjacency import paint_adjacency
from gnnviz.render.figure import Figure
from gnnviz.scene.adjacency import AdjacencyScene


def matrix_figure(make_scene: Callable[[], AdjacencyScene]) -> Figure:
    """The scene is made when it is first painted, so that merely offering it costs nothing."""
    scene = cache(make_scene)
    return Figure(
        "matrix",
        "Adjacency matrix",
        lambda painter, rect, _: paint_adjacency(painter, rect, scene()),
    )
