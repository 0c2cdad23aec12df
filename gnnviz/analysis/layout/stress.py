"""Kamada and Kawai's energy, minimised by stochastic descent over pairs (Zheng et al., 2018)."""

import numpy as np
from scipy.sparse import csr_array

from gnnviz.analysis.layout.adjacency import breadth_first, kernel, lists_of
from gnnviz.core.arrays import Floats, Indices

_SWEEPS, _SEPARATING_SWEEPS = 40, 12
_CLEARANCE = 0.5
"""No two nodes end up much closer than this share of an edge."""


def kamada_kawai(adjacency: csr_array, starts: Indices) -> Floats:
    """Lays out each component of a block; `starts` counts from the block's first node."""
    positions = np.random.default_rng(0).random((adjacency.shape[0], 2))
    _lay_out_each(*lists_of(adjacency), starts, positions)
    return positions


@kernel
def _lay_out_each(
    offsets: Indices, neighbours: Indices, starts: Indices, positions: Floats
) -> None:
    hops, queue = np.empty(len(positions), np.int32), np.empty(len(positions), np.uint32)
    for component in range(len(starts) - 1):
        first, size = starts[component], starts[component + 1] - starts[component]
        distances = np.empty((size, size), np.int32)
        for node in range(size):
            for other in range(size):
                hops[first + other] = -1
            breadth_first(offsets, neighbours, first + node, hops, queue)
            for other in range(size):
                distances[node, other] = hops[first + other]
        _descend(distances, positions[first : first + size])


@kernel
def _descend(distances: Indices, positions: Floats) -> None:
    size, widest, state = len(positions), 1, 1
    for node in range(size):
        widest = max(widest, distances[0, node])
    order = np.empty(size, np.int64)
    for node in range(size):
        order[node] = node
    first_rate = 4.0 * widest * widest
    for sweep in range(_SWEEPS + _SEPARATING_SWEEPS):
        rate = first_rate * (0.02 / first_rate) ** (sweep / (_SWEEPS - 1))
        clearance = _CLEARANCE if sweep >= _SWEEPS - 8 else 0.0
        for slot in range(size):
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            swap = (state >> 8) % (slot + 1)
            order[slot], order[swap] = order[swap], order[slot]
        # Taken by their gap in the order, successive pairs seldom share a node.
        for gap in range(1, size):
            for slot in range(size - gap):
                one, other = order[slot], order[slot + gap]
                dx = positions[one, 0] - positions[other, 0]
                dy = positions[one, 1] - positions[other, 1]
                length, wanted = np.sqrt(dx * dx + dy * dy) + 1e-9, distances[one, other]
                excess = min(rate / (wanted * wanted), 1.0) * (length - wanted)
                if length < clearance:
                    excess = length - clearance
                step = excess / (2 * length)
                positions[one, 0] -= step * dx
                positions[one, 1] -= step * dy
                positions[other, 0] += step * dx
                positions[other, 1] += step * dy
