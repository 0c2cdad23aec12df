"""Seeding and dropout."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.random.bit_generator import ISeedSequence
from torch import Tensor

from gnnviz.core.arrays import Array, Mask
from gnnviz.engine.sparse import Rows, SideBySide, SparseMatrix

_LEVELS = 2**16
_VALUES_AT_ONCE = 2**16
_ZERO = torch.zeros(())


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
        return h.with_values(drop_values(h.values, share))
    if isinstance(h, SideBySide):
        left = h.left.with_values(drop_values(h.left.values, share))
        return SideBySide(left, drop_values(h.right, share))
    return drop_values(h, share)


def drop_values(values: Tensor, share: float) -> Tensor:
    kept, scale = _draw_kept(values.numel(), share), 1 / (1 - share)
    if values.requires_grad:
        return _Dropout.apply(values, kept, scale)
    return _masked(values, kept, scale)


class _Dropout(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, kept: Mask, scale: float) -> Tensor:
        context.kept, context.scale = kept, scale
        return _masked(values, kept, scale)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _masked(gradients[0], context.kept, context.scale), None, None


class _TorchSeed(ISeedSequence):
    """numpy's own way of seeding takes longer than a small graph's dropout."""

    def generate_state(self, n_words: int, dtype: Any = np.uint64) -> Array:
        return torch.randint(2**62, (n_words,)).numpy().astype(dtype)


def _draw_kept(count: int, share: float) -> Mask:
    """Several times faster than torch's draws: each random word decides 4 values, or 64."""
    words = np.random.SFC64(_TorchSeed())  # type: ignore[arg-type]
    if share == 0.5:
        bits = np.unpackbits(words.random_raw(count // 64 + 1).view(np.uint8), count=count)
        return bits.view(bool)
    kept = np.empty(count, dtype=bool)
    for start in range(0, count, _VALUES_AT_ONCE):
        piece = kept[start : start + _VALUES_AT_ONCE]
        draws = words.random_raw(len(piece) // 4 + 1).view(np.uint16)[: len(piece)]
        np.greater_equal(draws, int(share * _LEVELS), out=piece)
    return kept


def _masked(values: Tensor, kept: Mask, scale: float) -> Tensor:
    # torch converts bytes sooner than booleans, and `addcmul` multiplies twice in one pass.
    factors = torch.from_numpy(kept.view(np.uint8).reshape(values.shape)).to(values.dtype)
    return torch.addcmul(_ZERO, factors, values, value=scale, out=factors)
