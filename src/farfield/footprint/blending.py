"""Interpolate between two frames at raw offsets: sixteen floats as one generic LLVM vector, or just one."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_WIDTH = 16
_FUSE = ("contract",)


@intrinsic
def blend(_: Any, later: Any, earlier: Any, corners: Any, weights: Any, offset: Any) -> Any:
    """The weighted sum of the floats that start `offset` past each of eight corners: four in each array."""
    result = types.UniTuple(types.float32, _WIDTH)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector, lane = ir.VectorType(ir.FloatType(), _WIDTH), ir.IntType(32)
        terms = []
        for corner in range(8):
            address = _address(context, builder, later, args[corner // 4], args[2], corner, args[4])
            values = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
            weight = context.cast(builder, builder.extract_value(args[3], corner), weights.dtype, types.float32)
            single = builder.insert_element(vector(ir.Undefined), weight, lane(0))
            spread = builder.shuffle_vector(single, single, ir.VectorType(lane, _WIDTH)(None))
            terms.append(builder.fmul(values, spread, flags=_FUSE))
        while len(terms) > 1:
            terms = [builder.fadd(a, b, flags=_FUSE) for a, b in zip(terms[::2], terms[1::2], strict=True)]
        return context.make_tuple(builder, result, [builder.extract_element(terms[0], lane(i)) for i in range(_WIDTH)])

    return result(later, later, corners, weights, types.intp), generate


@intrinsic
def between(_: Any, later: Any, earlier: Any, nodes: Any, share: Any, offset: Any) -> Any:
    """The float that lies `offset` past a node in each array, with the weight `share` on the first."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first, second = (
            builder.fpext(
                builder.load(_address(context, builder, later, args[i], args[2], i, args[4])), ir.DoubleType()
            )
            for i in range(2)
        )
        return builder.fadd(second, builder.fmul(args[3], builder.fsub(first, second), flags=_FUSE), flags=_FUSE)

    return types.float64(later, later, nodes, types.float64, types.intp), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, starts: Any, which: int, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [builder.add(builder.extract_value(starts, which), offset)])
