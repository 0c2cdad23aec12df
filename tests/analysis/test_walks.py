import numpy as np

from gnnviz.analysis.walks import ENDED, Walker, window_pairs
from gnnviz.core.graph import Graph


def walks_on(graph, starts, length):
    return Walker(graph.messages).walks(np.array(starts), length, np.random.default_rng(0))


def test_walks_follow_edges(karate):
    walks = walks_on(karate, range(34), 20)
    edges = set(zip(karate.messages.src, karate.messages.dst, strict=True))
    assert walks[:, 0].tolist() == list(range(34))
    assert set(zip(walks[:, :-1].ravel(), walks[:, 1:].ravel(), strict=True)) <= edges


def test_a_repeated_edge_is_twice_as_likely():
    steps = walks_on(Graph.numbered([0, 0, 0], [1, 1, 2]), [0] * 6000, 2)[:, 1]
    assert abs(np.mean(steps == 1) - 2 / 3) < 0.02


def test_a_walk_ends_where_there_is_no_way_out():
    chain = Graph.numbered([0, 1], [1, 2], 4, directed=True)
    assert walks_on(chain, [0, 3], 4).tolist() == [[0, 1, 2, ENDED], [3, ENDED, ENDED, ENDED]]


def test_the_window_pairs_each_visit_with_those_in_its_reach():
    walks = np.array([[5, 6, 7, ENDED]], dtype=np.int32)
    centres, contexts = window_pairs(walks, 1)
    assert list(zip(centres, contexts, strict=True)) == [(5, 6), (6, 5), (6, 7), (7, 6)]
