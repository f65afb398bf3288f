"""Complex arithmetic on generic LLVM vectors, so that one source serves every precision, width and CPU.

A vector has a lane for each side of a folded column and each Padé term. In memory a row is
[real, imaginary] × [term] × [side]. With the sides innermost, a folded row spreads by a plain load, and sums over the
terms seldom cross a register's halves, which is slow.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

Parts = tuple[Any, Any]


class _Lanes(types.Type):
    """A vector of complex numbers, held as a real and an imaginary LLVM vector."""

    def __init__(self, dtype: Any, terms: int) -> None:
        self.dtype, self.terms = dtype, terms
        super().__init__(f"Lanes({dtype}, {terms})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(_vector(lanes.dtype, 2 * lanes.terms), 2))


def _vector(dtype: Any, width: int) -> Any:
    return ir.VectorType(ir.FloatType() if dtype == types.float32 else ir.DoubleType(), width)


def _split(builder: Any, value: Any) -> Parts:
    return builder.extract_value(value, 0), builder.extract_value(value, 1)


def _join(builder: Any, parts: Sequence[Any]) -> Any:
    value = ir.ArrayType(parts[0].type, 2)(ir.Undefined)
    return builder.insert_value(builder.insert_value(value, parts[0], 0), parts[1], 1)


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, width: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _vector(array_type.dtype, width).as_pointer())


def _row_addresses(context: Any, builder: Any, array_type: Any, array: Any, row: Any, terms: int) -> list[Any]:
    start = builder.mul(row, row.type(4 * terms))
    offsets = start, builder.add(start, row.type(2 * terms))
    return [_address(context, builder, array_type, array, offset, 2 * terms) for offset in offsets]


@intrinsic
def load(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Read a row. The length of the tuple `lanes` is the number of lanes on a side."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        addresses = _row_addresses(context, builder, array, args[0], args[1], len(lanes))
        return _join(builder, [builder.load(address, align=4) for address in addresses])

    return _Lanes(array.dtype, len(lanes))(array, types.intp, lanes), generate


@intrinsic
def widen(_: Any, value: Any) -> Any:
    """The same in double precision."""

    def generate(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        wide = _vector(types.float64, 2 * value.terms)
        return _join(builder, [builder.fpext(part, wide) for part in _split(builder, args[0])])

    return _Lanes(types.float64, value.terms)(value), generate


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Write a row of the array's own precision."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        addresses = _row_addresses(context, builder, array, args[0], args[1], value.terms)
        for address, part in zip(addresses, _split(builder, args[2]), strict=True):
            builder.store(part, address, align=4)

    return types.void(array, types.intp, value), generate


@intrinsic
def spread(_: Any, real: Any, imaginary: Any, row: Any, lanes: Any) -> Any:
    """Copy each side's value of a folded column into all of that side's lanes."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        offset = builder.add(args[2], args[2])
        pairs = [builder.load(_address(context, builder, real, part, offset, 2), align=4) for part in args[:2]]
        return _join(builder, [_shuffle(builder, pair, pair, [0, 1] * len(lanes)) for pair in pairs])

    return _Lanes(real.dtype, len(lanes))(real, imaginary, types.intp, lanes), generate


@intrinsic
def on_side(_: Any, value: Any, side: Any, like: Any) -> Any:
    """A real number in the lanes of one side, and zero in the others."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        number = context.cast(builder, args[0], value, like.dtype)
        pair = builder.insert_element(_vector(like.dtype, 2)(None), number, args[1])
        real = _shuffle(builder, pair, pair, [0, 1] * like.terms)
        return _join(builder, [real, real.type(None)])

    return like(value, types.intp, like), generate


@intrinsic
def narrowed(_: Any, value: Any, sides: Any) -> Any:
    """The lanes of the lower side alone, in half the width, if the tuple `sides` has one item."""
    halved = len(sides) == 1 and value.terms > 1
    order = range(1, 2 * value.terms, 2) if halved else range(2 * value.terms)

    def generate(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _join(builder, [_shuffle(builder, part, part, order) for part in _split(builder, args[0])])

    return _Lanes(value.dtype, len(order) // 2)(value, sides), generate


@intrinsic
def merged(_: Any, whole: Any, value: Any) -> Any:
    """`whole`, with the lanes that a `narrowed` value has replaced by it, rounded to its precision."""
    width, step = 2 * whole.terms, whole.terms // value.terms
    order = [width + lane // step if lane % step == step - 1 else lane for lane in range(width)]

    def generate(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        parts = []
        for old, new in zip(_split(builder, args[0]), _split(builder, args[1]), strict=True):
            if whole.dtype != value.dtype:
                new = builder.fptrunc(new, _vector(whole.dtype, 2 * value.terms))
            parts.append(_shuffle(builder, old, _shuffle(builder, new, new, range(width)), order))
        return _join(builder, parts)

    return whole(whole, value), generate


def _add_halves(builder: Any, lanes: Any, width: int) -> Any:
    while (count := lanes.type.count) > width:
        halves = range(count // 2), range(count // 2, count)
        lanes = builder.fadd(*(_shuffle(builder, lanes, lanes, half) for half in halves))
    return lanes


def _side_sums(builder: Any, value: Any) -> Any:
    """The sums over the terms, as [real, imaginary] × [side]."""
    real, imaginary = (_add_halves(builder, part, 8) for part in _split(builder, value))
    count = real.type.count
    if count == 2:
        return _shuffle(builder, real, imaginary, range(4))
    even = [start + lane for start in range(0, count, 4) for lane in (0, 1, count, count + 1)]
    both = builder.fadd(*(_shuffle(builder, real, imaginary, [lane + odd for lane in even]) for odd in (0, 2)))
    return _add_halves(builder, both, 4)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of all lanes, as (real, imaginary)."""
    pair = types.UniTuple(value.dtype, 2)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        sides = _side_sums(builder, args[0])
        sums = builder.fadd(*(_shuffle(builder, sides, sides, [side, side + 2]) for side in (0, 1)))
        return context.make_tuple(builder, pair, [builder.extract_element(sums, ir.IntType(32)(i)) for i in (0, 1)])

    return pair(value), generate


@intrinsic
def add_lane_sums(_: Any, real: Any, imaginary: Any, row: Any, value: Any) -> Any:
    """Add the sum of each side's lanes to a folded column."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        sums = _side_sums(builder, args[3])
        for part, order in zip(args[:2], ([0, 1], [2, 3]), strict=True):
            address = _address(context, builder, real, part, builder.add(args[2], args[2]), 2)
            updated = builder.fadd(builder.load(address, align=4), _shuffle(builder, sums, sums, order))
            builder.store(updated, address, align=4)

    return types.void(real, imaginary, types.intp, value), generate


def _on_parts(operation: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _join(builder, operation(builder, *(_split(builder, value) for value in args)))

    return generate


def _product(builder: Any, a: Parts, b: Parts, addend: Parts | None = None) -> Parts:
    real, imaginary = (builder.fmul(part, b[0]) for part in a)
    if addend is not None:
        real, imaginary = builder.fadd(real, addend[0]), builder.fadd(imaginary, addend[1])
    return builder.fsub(real, builder.fmul(a[1], b[1])), builder.fadd(imaginary, builder.fmul(a[0], b[1]))


@intrinsic
def times(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), _on_parts(_product)


@intrinsic
def times_plus(_: Any, a: Any, b: Any, addend: Any) -> Any:
    return a(a, a, a), _on_parts(_product)


@intrinsic
def negative_inverse(_: Any, a: Any) -> Any:
    def operation(builder: Any, z: Parts) -> Parts:
        norm = builder.fadd(builder.fmul(z[0], z[0]), builder.fmul(z[1], z[1]))
        scale = builder.fdiv(norm.type([1.0] * norm.type.count), norm)
        return builder.fneg(builder.fmul(z[0], scale)), builder.fmul(z[1], scale)

    return a(a), _on_parts(operation)


@intrinsic
def squared_differences(_: Any, a: Any, b: Any) -> Any:
    """The real and the imaginary parts' differences, each squared."""

    def operation(builder: Any, x: Parts, y: Parts) -> list[Any]:
        return [builder.fmul(*[builder.fsub(*pair)] * 2) for pair in zip(x, y, strict=True)]

    return a(a, a), _on_parts(operation)


@intrinsic
def other_side(_: Any, a: Any) -> Any:
    order = [lane ^ 1 for lane in range(2 * a.terms)]
    return a(a), _on_parts(lambda builder, z: [_shuffle(builder, part, part, order) for part in z])
