"""The two slowest non-trivial modes of a random walk on each component (Koren, 2005)."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh

from gnnviz.core.arrays import Floats
from gnnviz.core.progress import Progress


def spectral_alike(adjacency: csr_array, size: int) -> Floats:
    """For a block of small components that all have `size` nodes."""
    rows, columns = adjacency.nonzero()
    matrices = np.zeros((adjacency.shape[0] // size, size, size))
    matrices[rows // size, rows % size, columns % size] = 1
    scale = matrices.sum(axis=2, keepdims=True) ** -0.5
    _, vectors = np.linalg.eigh(scale * matrices * scale.transpose(0, 2, 1))
    modes = vectors[:, :, [-2, -3]] * scale
    modes *= (
        0.4
        * np.sqrt(size)
        / modes.std(axis=1, keepdims=True).max(axis=2, keepdims=True)
        / np.sqrt(2)
    )
    return np.asarray(modes.reshape(-1, 2))


def spectral(adjacency: csr_array, progress: Progress) -> Floats:
    """For one large component."""
    weights = adjacency.astype(float)
    scale = weights.sum(axis=1) ** -0.5

    def multiply(vector: Floats) -> Floats:
        progress.report("Finding eigenvectors")
        return np.asarray(scale * (weights @ (scale * vector)))

    start = np.random.default_rng(0).random(len(scale))
    operator = LinearOperator(adjacency.shape, multiply, dtype=float)
    _, vectors = eigsh(operator, k=3, which="LA", v0=start, ncv=40, tol=1e-5)
    return np.asarray(vectors[:, [1, 0]] * scale[:, None])
