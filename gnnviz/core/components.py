"""Connected components."""

import numpy as np

from gnnviz.core.arrays import Indices
from gnnviz.core.graph import Graph


def component_of(graph: Graph) -> Indices:
    """Each node's component, whichever way the edges point, numbered from 0."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ones, shape = np.ones(graph.num_rows), (graph.num_nodes, graph.num_nodes)
    _, components = connected_components(coo_array((ones, (graph.src, graph.dst)), shape), False)
    return np.asarray(components, dtype=np.int64)
