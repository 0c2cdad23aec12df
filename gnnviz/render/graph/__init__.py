"""Draws a `GraphScene`: with QPainter while little is in view, and the rasteriser beyond that."""

from gnnviz.render.graph.painting import paint_graph

__all__ = ["paint_graph"]
