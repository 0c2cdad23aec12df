"""A first layout from distances to a few pivots (Brandes and Pich, 2007)."""

import numpy as np

from gnnviz.analysis.layout.adjacency import breadth_first
from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.progress import Progress

_FEWEST_PIVOTS, _MOST_PIVOTS, _ENTRY_BUDGET = 8, 50, 30_000_000


def pivot_mds(offsets: Indices, neighbours: Indices, progress: Progress) -> Floats:
    count = len(offsets) - 1
    pivots = int(np.clip(_ENTRY_BUDGET // len(neighbours), _FEWEST_PIVOTS, _MOST_PIVOTS))
    squares = np.empty((pivots, count), np.float32)
    hops, queue = np.empty(count, np.int32), np.empty(count, np.uint32)
    for row, pivot in enumerate(np.random.default_rng(0).choice(count, pivots, replace=False)):
        progress.report("Laying out")
        hops.fill(-1)
        breadth_first(offsets, neighbours, pivot, hops, queue)
        squares[row] = hops
    squares **= 2
    squares -= squares.mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    strengths, axes = np.linalg.eigh((squares @ squares.T).astype(float))
    # Projection scales an axis by its eigenvalue, where classical scaling wants the root.
    axes = axes[:, [-1, -2]] / np.maximum(strengths[[-1, -2]], strengths[-1] * 1e-6) ** 0.25
    return np.asarray(squares.T @ axes.astype(np.float32))
