"""Which edges a receptive field shows."""

import numpy as np
import pytest

from gnnviz.core.graph import Graph
from gnnviz.core.specs.view_settings import ViewSettings
from gnnviz.scene.graph_view import graph_scene
from gnnviz.scene.step.field_layout import Field
from gnnviz.scene.theme import load_theme


@pytest.mark.parametrize(("depth", "rows"), [(1, [0, 1]), (2, [0, 1, 2])])
def test_an_edge_between_two_neighbours_counts_from_the_second_round(depth, rows):
    triangle = Graph.numbered([0, 0, 1], [1, 2, 2], directed=False)
    scene = graph_scene(triangle, np.zeros((3, 2)), ViewSettings(), load_theme("light"))
    assert sorted(Field.of(scene, np.array([0, 1, 1]), depth).rows) == rows
