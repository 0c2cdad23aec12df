"""A run of floats that compiled code keeps in vector registers. numba has no such type itself."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

STRIP = 64 if binding.get_host_cpu_features().get("avx512f") else 16
"""Seven strips fit the registers of AVX-512, or else those of AVX2 and of Arm's Neon."""

_VECTOR = ir.VectorType(ir.FloatType(), STRIP)


class _StripType(types.Type):
    pass


_strip = _StripType("strip")


@register_model(_StripType)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, matrix_type: Any, arguments: Any) -> Any:
    matrix, row, column = arguments[:3]
    array = context.make_array(matrix_type)(context, builder, matrix)
    pointer = cgutils.get_item_pointer(context, builder, matrix_type, array, [row, column])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + STRIP]`, which must all exist, side by side in memory."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, arguments), align=4)

    return _strip(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, strip: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, matrix, arguments), align=4)

    return types.none(matrix, types.intp, types.intp, _strip), emit


@intrinsic
def add_multiple(_: Any, total: Any, factor: Any, strip: Any) -> Any:
    """`total + factor * strip`."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        total, factor, strip = arguments
        first_lane = ir.IntType(32)(0)
        in_first_lane = builder.insert_element(_VECTOR(ir.Undefined), factor, first_lane)
        all_from_first = ir.VectorType(first_lane.type, STRIP)([first_lane] * STRIP)
        factors = builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first)
        product = builder.fmul(factors, strip, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])

    return _strip(_strip, types.float32, _strip), emit
