"""Seeding and dropout."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from gnnviz.engine.sparse import Rows, SparseMatrix

_LEVELS = 2**16


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """Inside, torch's random numbers depend on `seed` alone. Its earlier state then returns."""
    generator = torch.default_generator
    earlier = generator.get_state()
    generator.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))
    try:
        yield
    finally:
        generator.set_state(earlier)


def dropout(h: Rows, share: float) -> Rows:
    """Zero a share of the values and scale up the rest. Zeros need no dropping."""
    if isinstance(h, SparseMatrix):
        return h.with_values(h.values * _keep_factors(h.values, share))
    return h * _keep_factors(h, share)


def _keep_factors(values: Tensor, share: float) -> Tensor:
    # Four draws from each 64-bit word: several times faster than torch's own Bernoulli.
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    kept = words.view(np.uint16)[: values.numel()] >= int(share * _LEVELS)
    factors = torch.from_numpy(kept.view(np.uint8)).to(values.dtype)
    return factors.div_(1 - share).view(values.shape)
