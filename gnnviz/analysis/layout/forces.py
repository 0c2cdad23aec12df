"""The layout of a large component: t-SNE's forces, with the edges as its affinities."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from gnnviz.analysis.layout.adjacency import kernel, lists_of
from gnnviz.analysis.layout.pivots import pivot_mds
from gnnviz.analysis.layout.repulsion import hilbert_order, repel
from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.progress import Progress

_STEPS = 240
_REPULSION = ((0.0, 0.25, 0.5, 1.0), (0.1, 0.1, 0.5, 1.0))
"""Fractions of the run, and the repulsion then: weak at first, so that communities gather."""
_MOMENTUM, _LONGEST_MOVE, _SPRING, _START = 0.85, 3.0, 0.0, 3.0
_STEPS_PER_SORT = 4


def settle(adjacency: csr_array, progress: Progress) -> Iterator[tuple[Floats, float]]:
    """Yields the positions, which change in place, and the fraction done."""
    offsets, neighbours = lists_of(adjacency)
    positions = pivot_mds(offsets, neighbours, progress)
    positions *= _START / positions.std()
    # Nodes with the same neighbours start at one point, where nothing would part them.
    positions += np.random.default_rng(0).normal(0, 0.02, positions.shape)
    degrees = np.diff(offsets)
    shares = (0.5 / degrees).astype(np.float32)
    affinities = np.repeat(shares, degrees) + shares[neighbours]
    velocities, pushes = np.zeros_like(positions), np.empty_like(positions)
    for step in range(_STEPS):
        yield positions, step / _STEPS
        if step % _STEPS_PER_SORT == 0:
            order = hilbert_order(positions)
        closeness = repel(positions, order, pushes) / len(positions)
        repulsion = np.interp(step / _STEPS, *_REPULSION) / closeness
        momentum = _MOMENTUM * min(1.0, 10 * (1 - step / _STEPS))
        _move(
            offsets,
            neighbours,
            affinities,
            pushes,
            repulsion,
            momentum,
            positions,
            velocities,
            _SPRING,
        )
    yield positions, 1.0


@kernel
def _move(
    offsets: Indices,
    neighbours: Indices,
    affinities: Floats,
    pushes: Floats,
    repulsion: float,
    momentum: float,
    positions: Floats,
    velocities: Floats,
    spring: float,
) -> None:
    """Moves each node in turn toward where its edges and its push would balance."""
    for node in range(len(positions)):
        x, y = positions[node, 0], positions[node, 1]
        pull_x = pull_y = stiffness = np.float32(0)
        for entry in range(offsets[node], offsets[node + 1]):
            dx, dy = positions[neighbours[entry], 0] - x, positions[neighbours[entry], 1] - y
            strength = affinities[entry] * (
                np.float32(spring) + np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            )
            pull_x += strength * dx
            pull_y += strength * dy
            stiffness += strength
        rate = 1 / (stiffness + 0.05)
        move_x = momentum * velocities[node, 0] + rate * (pull_x + repulsion * pushes[node, 0])
        move_y = momentum * velocities[node, 1] + rate * (pull_y + repulsion * pushes[node, 1])
        brake = min(1.0, _LONGEST_MOVE / (np.sqrt(move_x * move_x + move_y * move_y) + 1e-9))
        velocities[node, 0], velocities[node, 1] = brake * move_x, brake * move_y
        positions[node, 0], positions[node, 1] = x + brake * move_x, y + brake * move_y
