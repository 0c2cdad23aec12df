"""The layout of a large component: t-SNE's forces, with the edges as its affinities."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from gnnviz.analysis.layout.adjacency import kernel, lists_of
from gnnviz.analysis.layout.pivots import pivot_mds
from gnnviz.analysis.layout.repulsion import repel
from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.progress import Progress

_STEPS, _PARTING_STEPS = 220, 16
_STAGES, _GATHERING_REPULSION = (0.0, 0.25, 0.5, 1.0), (0.1, 0.1, 0.5)
"""Fractions of the run, and the repulsion then: weak at first, so that communities gather."""
_STARTING_SPREAD, _MOMENTUM, _LONGEST_MOVE, _LEAST_STIFFNESS = 3.0, 0.9, 3.0, 0.05
_ELBOW_ROOM = 0.2
"""Of the mean distance between nodes."""


def settle(adjacency: csr_array, progress: Progress) -> Iterator[tuple[Floats, float]]:
    """Yields the positions, which change in place, and the fraction done."""
    offsets, neighbours = lists_of(adjacency)
    positions = pivot_mds(offsets, neighbours, progress)
    positions *= _STARTING_SPREAD / positions.std()
    # Nodes with the same neighbours start at one point, where nothing would part them.
    positions += np.random.default_rng(0).normal(0, 0.02, positions.shape)
    steps = chain(_balance(offsets, neighbours, positions), _part(positions))
    for step, _ in enumerate(steps):
        yield positions, step / (_STEPS + _PARTING_STEPS)
    yield positions, 1.0


def _balance(offsets: Indices, neighbours: Indices, positions: Floats) -> Iterator[None]:
    degrees = np.diff(offsets)
    shares = (0.5 / degrees).astype(np.float32)
    affinities = np.repeat(shares, degrees) + shares[neighbours]
    # The communities of a dense graph would otherwise end as solid blots.
    repulsions = (*_GATHERING_REPULSION, np.clip(degrees.mean() / 4, 1.0, 2.5))
    velocities, pushes = np.zeros_like(positions), np.empty_like(positions)
    for step in range(_STEPS):
        yield
        closeness = repel(positions, pushes) / len(positions)
        pushes *= float(np.interp(step / _STEPS, _STAGES, repulsions)) / closeness
        velocities *= _MOMENTUM * min(1.0, 10 * (1 - step / _STEPS))
        _accelerate(offsets, neighbours, affinities, pushes, positions, velocities)
        positions += velocities


def _part(positions: Floats) -> Iterator[None]:
    """Opens up the knots that those forces leave, with a repulsion of short reach alone."""
    positions /= _ELBOW_ROOM * 3 * positions.std() / np.sqrt(len(positions))
    positions += np.random.default_rng(0).normal(0, 0.05, positions.shape)
    pushes = np.empty_like(positions)
    for _ in range(_PARTING_STEPS):
        yield
        repel(positions, pushes)
        positions += pushes / (1 + np.hypot(*pushes.T))[:, None]


@kernel
def _accelerate(
    offsets: Indices,
    neighbours: Indices,
    affinities: Floats,
    pushes: Floats,
    positions: Floats,
    velocities: Floats,
) -> None:
    """Adds to each velocity the move that would balance the node's edges and its push."""
    for node in range(len(positions)):
        x, y = positions[node, 0], positions[node, 1]
        force_x, force_y = pushes[node, 0], pushes[node, 1]
        stiffness = np.float32(_LEAST_STIFFNESS)
        for entry in range(offsets[node], offsets[node + 1]):
            dx, dy = positions[neighbours[entry], 0] - x, positions[neighbours[entry], 1] - y
            strength = affinities[entry] / (np.float32(1) + dx * dx + dy * dy)
            force_x += strength * dx
            force_y += strength * dy
            stiffness += strength
        move_x = velocities[node, 0] + force_x / stiffness
        move_y = velocities[node, 1] + force_y / stiffness
        brake = min(1.0, _LONGEST_MOVE / (np.sqrt(move_x * move_x + move_y * move_y) + 1e-9))
        velocities[node, 0], velocities[node, 1] = brake * move_x, brake * move_y
