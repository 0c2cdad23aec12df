"""Sparse matrices that multiply tensors, with gradients."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from gnnviz.core.arrays import Indices
from gnnviz.core.limits import FEATURE_CELLS
from gnnviz.engine.kernels import dense_linear

_MOST_WRITTEN_OUT = 2**24


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a CSR matrix's values lie."""

    shape: tuple[int, int]
    offsets: Tensor
    columns: Tensor

    @classmethod
    def of(cls, matrix: csr_array) -> Pattern:
        return cls(matrix.shape, torch.tensor(matrix.indptr), torch.tensor(matrix.indices))

    def holding(self, values: Tensor) -> csr_array:
        return csr_array((values.numpy(), self.columns.numpy(), self.offsets.numpy()), self.shape)

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.offsets.diff())

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transpose's pattern, and the position here of each of its values."""
        positions = self.holding(torch.arange(len(self.columns))).T.tocsr()
        return Pattern.of(positions), torch.from_numpy(positions.data)


class SparseMatrix:
    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values, self.shape = pattern, values, pattern.shape

    @classmethod
    def of(cls, matrix: csr_array) -> SparseMatrix:
        return cls(Pattern.of(matrix), torch.from_numpy(matrix.data.astype(np.float32)))

    @property
    def coordinates(self) -> tuple[Tensor, Tensor]:
        """The row and the column of each value."""
        return self.pattern.rows, self.pattern.columns

    def to_scipy(self) -> csr_array:
        return self.pattern.holding(self.values.detach())

    def with_values(self, values: Tensor) -> SparseMatrix:
        return SparseMatrix(self.pattern, values)

    @cached_property
    def transposed(self) -> SparseMatrix:
        pattern, positions = self.pattern.transposed
        return SparseMatrix(pattern, self.values.index_select(0, positions))

    def __getitem__(self, rows: Indices) -> SparseMatrix:
        return SparseMatrix.of(self.to_scipy()[rows])

    def __matmul__(self, right: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
            return self.times(right)
        return _Product.apply(self, self.values, right)

    def times(self, right: Tensor) -> Tensor:
        # A weighted bag of embeddings is a CSR product, on torch's best-tuned CPU kernel.
        pattern = self.pattern
        # With a gradient on either, torch would also prepare for a backward pass of its own.
        return torch.embedding_bag(
            _detached(right).contiguous(),
            pattern.columns,
            pattern.offsets,
            per_sample_weights=_detached(self.values),
            include_last_offset=True,
        )[0]


def _detached(tensor: Tensor) -> Tensor:
    return tensor.detach() if tensor.requires_grad else tensor


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, left: SparseMatrix, values: Tensor, right: Tensor) -> Tensor:
        context.left = left
        if values.requires_grad:
            context.save_for_backward(right)
        return left.times(right)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor | None, Tensor]:
        of_values = None
        if context.needs_input_grad[1]:
            rows, columns = context.left.coordinates
            of_values = (gradients[0][rows] * context.saved_tensors[0][columns]).sum(dim=1)
        return None, of_values, context.left.transposed.times(gradients[0])


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Sparse columns, then dense ones. Joined, they would be too large or too slow."""

    left: SparseMatrix
    right: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.right), self.left.shape[1] + self.right.shape[1]

    def __getitem__(self, rows: Indices) -> SideBySide:
        return SideBySide(self.left[rows], self.right[rows])

    def __matmul__(self, weight: Tensor) -> Tensor:
        for_left, for_right = weight.split([self.left.shape[1], self.right.shape[1]])
        return self.left @ for_left + project(self.right, for_right)

    def joined(self) -> SparseMatrix:
        """Without gradients."""
        parts = [self.left.to_scipy(), csr_array(self.right.detach().numpy())]
        return SparseMatrix.of(hstack(parts, format="csr"))


Rows = Tensor | SparseMatrix | SideBySide
"""A row for each node. Each kind can be multiplied by a weight matrix."""


def project(rows: Rows, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`rows @ weight + bias`."""
    if isinstance(rows, Tensor):
        return dense_linear(rows, weight.T, bias)
    return rows @ weight if bias is None else (rows @ weight).add_(bias)


def is_too_wide(rows: Rows) -> bool:
    """Whether sparse rows must stay so, even where writing them out would be the plainer way."""
    return not isinstance(rows, Tensor) and rows.shape[0] * rows.shape[1] > _MOST_WRITTEN_OUT


def dense(rows: Rows) -> Tensor:
    if isinstance(rows, Tensor):
        return rows
    if isinstance(rows, SideBySide):
        return torch.cat([dense(rows.left), rows.right], dim=1)
    height, width = rows.shape
    FEATURE_CELLS.check(
        height * width,
        "Writing these sparse features out in full",
        "Choose narrower features, such as learnable ones.",
    )
    return torch.zeros(height, width).index_put_(rows.coordinates, rows.values, accumulate=True)
