"""Graphs that open by name, with no file and no network."""

import json
from collections.abc import Callable

import numpy as np

from gnnviz.core.column import Column
from gnnviz.core.dataset import Dataset
from gnnviz.core.graph import Graph
from gnnviz.core.resources import resource_path


def karate() -> Dataset:
    """Zachary's karate club (1977), as networkx ships it."""
    import networkx as nx

    club = nx.karate_club_graph()
    src, dst, weights = np.array(list(club.edges(data="weight"))).T
    graph = Graph.numbered(src, dst).with_data(
        ndata={"club": Column.from_text(name for _, name in club.nodes(data="club"))},
        edata={"weight": Column(weights)},
        label="club",
    )
    # Its Kamada-Kawai layout is stored, so that the first launch draws at once.
    positions = json.loads(resource_path("examples", "karate-positions.json").read_bytes())
    return Dataset("Karate club", graph, np.array(positions))


EXAMPLES: dict[str, Callable[[], Dataset]] = {"karate": karate}
