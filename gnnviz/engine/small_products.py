"""A linear layer for mini-batches, where calling a library takes as long as the product does.

oneDNN also compiles a kernel for each new shape, and every batch has another height.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnnviz.analysis.compiling import compiled
from gnnviz.core.arrays import Floats
from gnnviz.engine.kernels import as_array, small_linear
from gnnviz.engine.strips import STRIP, add_multiple, load, store

_NO_BIAS = np.zeros(0, np.float32)
_DEPTH_AT_ONCE = 64
"""A weight's gradient is a product as deep as the batch. This much of it stays in the cache."""


@contextmanager
def small_products() -> Iterator[None]:
    """Inside, `dense_linear` leaves its small products to this module, on one thread."""
    token = small_linear.set(_linear)
    try:
        yield
    finally:
        small_linear.reset(token)


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # Most of a strip would be wasted on a narrow output.
    if weight.shape[0] < STRIP // 2:
        return functional.linear(rows, weight.contiguous(), bias)
    return _Linear.apply(rows, weight, bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(rows, weight)
        added = _NO_BIAS if bias is None else bias.numpy()
        return torch.from_numpy(_product(rows.numpy(), weight.numpy().T, added))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = (tensor.numpy() for tensor in context.saved_tensors)
        gradient = as_array(gradients[0])
        needs_rows, _, needs_bias = context.needs_input_grad
        return (
            torch.from_numpy(_product(gradient, weight, _NO_BIAS)) if needs_rows else None,
            torch.from_numpy(_product(rows.T, gradient, _NO_BIAS).T),
            gradients[0].sum(dim=0) if needs_bias else None,
        )


@compiled()
def _in_whole_strips(matrix: Floats) -> Floats:
    height, width = matrix.shape
    if width % STRIP == 0:
        return np.ascontiguousarray(matrix)
    widened = np.zeros((height, width + -width % STRIP), np.float32)
    for row in range(height):
        for column in range(width):
            widened[row, column] = matrix[row, column]
    return widened


@compiled()
def _product(left: Floats, right: Floats, bias: Floats) -> Floats:
    """`left @ right + bias`."""
    (height, depth), width = left.shape, right.shape[1]
    strips = _in_whole_strips(right)
    start = np.zeros((1, strips.shape[1]), np.float32)
    for column in range(len(bias)):
        start[0, column] = bias[column]
    output = np.empty((height, strips.shape[1]), np.float32)
    for row in range(height):
        for column in range(0, width, STRIP):
            store(output, row, column, load(start, 0, column))
    for first in range(0, depth, _DEPTH_AT_ONCE):
        _add_product(output, left, strips, first, min(first + _DEPTH_AT_ONCE, depth))
    return np.ascontiguousarray(output[:, :width])


@compiled()
def _add_product(output: Floats, left: Floats, strips: Floats, first: int, end: int) -> None:
    """Of `left[:, first:end]` and `strips[first:end]`. Each strip that is read serves six rows."""
    (height, width), last = output.shape, len(output) - 1
    for row0 in range(0, height, 6):
        # Past the end, the last row is worked out again.
        row1, row2, row3 = min(row0 + 1, last), min(row0 + 2, last), min(row0 + 3, last)
        row4, row5 = min(row0 + 4, last), min(row0 + 5, last)
        for column in range(0, width, STRIP):
            sum0, sum1 = load(output, row0, column), load(output, row1, column)
            sum2, sum3 = load(output, row2, column), load(output, row3, column)
            sum4, sum5 = load(output, row4, column), load(output, row5, column)
            for inner in range(np.uint64(first), np.uint64(end)):
                strip = load(strips, inner, column)
                sum0 = add_multiple(sum0, left[row0, inner], strip)
                sum1 = add_multiple(sum1, left[row1, inner], strip)
                sum2 = add_multiple(sum2, left[row2, inner], strip)
                sum3 = add_multiple(sum3, left[row3, inner], strip)
                sum4 = add_multiple(sum4, left[row4, inner], strip)
                sum5 = add_multiple(sum5, left[row5, inner], strip)
            store(output, row0, column, sum0)
            store(output, row1, column, sum1)
            store(output, row2, column, sum2)
            store(output, row3, column, sum3)
            store(output, row4, column, sum4)
            store(output, row5, column, sum5)
