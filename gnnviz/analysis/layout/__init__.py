"""Where to draw each node. Positions are (nodes, 2), with neighbours about one unit apart."""

from typing import Literal

import numpy as np

from gnnviz.analysis.layout.placing import carry_positions, circular, positions_from_columns
from gnnviz.core.arrays import Floats
from gnnviz.core.graph import Graph
from gnnviz.core.progress import SILENT, Progress

__all__ = ["METHODS", "Method", "carry_positions", "lay_out", "positions_from_columns"]

Method = Literal["automatic", "kamada-kawai", "spectral", "circular"]
METHODS: dict[Method, str] = {
    "automatic": "Automatic",
    "kamada-kawai": "Kamada-Kawai",
    "spectral": "Spectral",
    "circular": "Circular",
}


def lay_out(graph: Graph, method: Method = "automatic", progress: Progress = SILENT) -> Floats:
    """The same graph always gets the same positions. A large one publishes them as they settle."""
    if graph.num_nodes <= 1:
        return np.zeros((graph.num_nodes, 2))
    if method == "circular":
        return circular(graph)
    progress.report("Laying out")
    from gnnviz.analysis.layout.by_component import lay_out_components

    return lay_out_components(graph, method, progress)
