"""A still of a graph."""

from gnnviz.render.figure import Figure
from gnnviz.render.graph import paint_graph
from gnnviz.render.graph.camera import Camera
from gnnviz.scene.graph_scene import GraphScene


def graph_figure(scene: GraphScene, camera: Camera | None = None) -> Figure:
    return Figure(
        "graph", "Graph", lambda painter, rect, _: paint_graph(painter, rect, scene, camera)
    )
