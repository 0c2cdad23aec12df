"""Dense operations where torch's default CPU kernel is several times slower than it need be."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from gnnviz.core.arrays import Floats

_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
_FEWEST_PRODUCTS_FOR_ONEDNN = 2**23
"""oneDNN compiles a kernel for each new shape, which a smaller product would not repay."""
_NARROW, _TALL = 16, 1000
LARGEST_SMALL_PRODUCT = 2**26
"""In multiplications. A larger one is worth several threads, and a kernel compiled for it."""

small_linear: ContextVar[Callable[..., Tensor] | None] = ContextVar("small_linear", default=None)
"""What computes the small products, where they are many enough to repay importing numba."""


def as_array(tensor: Tensor) -> Floats:
    """For a compiled loop."""
    return tensor.detach().contiguous().numpy()


def dense_linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `torch.nn.functional.linear`, with `weight` as (out, in)."""
    small = small_linear.get()
    # A tracer must see the plain operation.
    if not torch.overrides.has_torch_function((rows,)):
        if small and rows.shape[0] * weight.numel() <= LARGEST_SMALL_PRODUCT:
            return small(rows, weight, bias)
        if _suits_onednn(rows, weight) or _is_slender(rows, weight):
            return _Linear.apply(rows, weight, bias)
    # With narrow weights stored as (out, in), MKL finds their gradient ten times sooner.
    return functional.linear(rows, weight.contiguous(), bias)


def _suits_onednn(rows: Tensor, weight: Tensor) -> bool:
    """torch multiplies with MKL, which leaves the widest instructions of AMD's processors idle."""
    return _HAS_ONEDNN and rows.shape[0] * weight.numel() >= _FEWEST_PRODUCTS_FOR_ONEDNN


def _is_slender(rows: Tensor, weight: Tensor) -> bool:
    """MKL writes a tall, narrow product four times as fast by columns as by rows."""
    return rows.shape[0] >= _TALL and weight.shape[0] < _NARROW


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(rows, weight)
        return _linear(rows, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), (gradient,) = context.saved_tensors, gradients
        needs_rows, needs_weight, needs_bias = context.needs_input_grad
        return (
            _linear(gradient, weight.T) if needs_rows else None,
            _weight_gradient(gradient, rows) if needs_weight else None,
            gradient.sum(dim=0) if needs_bias else None,
        )


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _suits_onednn(rows, weight):
        return _onednn_linear(rows, weight, bias)
    if not _is_slender(rows, weight):
        return functional.linear(rows, weight, bias)
    output = (weight @ rows.T).T.contiguous()
    return output if bias is None else output.add_(bias)


def _weight_gradient(gradient: Tensor, rows: Tensor) -> Tensor:
    """oneDNN needs a transposed copy of the first factor, which only wider instructions repay."""
    if not (_HAS_AVX512 and _suits_onednn(gradient.T, rows.T)):
        return gradient.T @ rows
    if gradient.shape[1] <= rows.shape[1]:
        return _onednn_linear(gradient.T, rows.contiguous().T)
    return _onednn_linear(rows.T, gradient.contiguous().T).T


def _onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not (weight.is_contiguous() or weight.T.is_contiguous()):
        weight = weight.contiguous()
    return torch.ops.mkldnn._linear_pointwise(rows.contiguous(), weight, bias, "none", [], "")


def segment_products(rows: Tensor, weights: Tensor, counts: list[int]) -> Tensor:
    """The first `counts[0]` rows times `weights[0]`, the next `counts[1]` times `weights[1]`…"""
    return _SegmentProducts.apply(rows, weights, counts)


class _SegmentProducts(torch.autograd.Function):
    """One step in autograd's record, where a product for each relation would make hundreds."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Tensor, counts: list[int]) -> Tensor:
        context.save_for_backward(rows, weights)
        context.counts = counts
        return _by_segment(rows, weights, counts)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (rows, weights), counts = context.saved_tensors, context.counts
        gradient, transposed = gradients[0].contiguous(), weights.new_zeros(weights.mT.shape)
        segments = zip(gradient.T.split(counts, dim=1), rows.split(counts), strict=True)
        for place, (of_segment, segment) in enumerate(segments):
            if counts[place]:
                torch.mm(of_segment, segment, out=transposed[place])
        return _by_segment(gradient, weights.mT, counts), transposed.mT, None


def _by_segment(rows: Tensor, weights: Tensor, counts: list[int]) -> Tensor:
    output = rows.new_empty(len(rows), weights.shape[2])
    segments = zip(counts, rows.split(counts), weights.unbind(), output.split(counts), strict=True)
    for count, segment, weight, target in segments:
        if _is_slender(segment, weight.T):
            target.copy_((weight.T @ segment.T).T)
        elif count:
            torch.mm(segment, weight, out=target)
    return output


def segment_sums(rows: Tensor, counts: Tensor) -> Tensor:
    """The sum of the first `counts[0]` rows, that of the next `counts[1]`…"""
    return _SegmentSums.apply(rows, counts)


class _SegmentSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, counts: Tensor) -> Tensor:
        context.counts = counts
        starts = counts.cumsum(0) - counts
        return torch.embedding_bag(rows.detach().contiguous(), torch.arange(len(rows)), starts)[0]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0].repeat_interleave(context.counts, dim=0), None


def elu(h: Tensor) -> Tensor:
    return _ELU.apply(h)


class _ELU(torch.autograd.Function):
    """torch's own uses expm1, which takes ten times as long as exp."""

    @staticmethod
    def forward(context: Any, h: Tensor) -> Tensor:
        slope = h.clamp(max=0).exp_()
        context.save_for_backward(slope)
        output = slope - 1
        return torch.maximum(output, h, out=output)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return gradients[0] * context.saved_tensors[0]
