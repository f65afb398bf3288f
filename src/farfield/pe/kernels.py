"""The march's inner loops, on generic LLVM vectors, so that one source serves every precision, width and CPU.

The column is folded at its middle: row k holds nodes k and n − 1 − k, its two *sides*. A vector has a lane for each
side and Padé term, so elimination runs from both ends at once, for all terms. In memory a row is
[real, imaginary] × [side] × [term]. Nothing here checks bounds: `march.py` does.

The intrinsics share this file with the kernels because numba's cache does not notice edits to imported functions.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

# Added to every right-hand side. It keeps the decaying field in absorbing layers clear of slow denormal numbers.
_DENORMAL_GUARD = 1e-18
# In a uniform layer every row would round the same way, and the field would drift. This much noise prevents it.
_DITHER = 3e-7
_FUSE = ("contract",)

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
def _load(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Read a row. `lanes` is a tuple whose length, known when compiling, is the number of lanes on a side."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        addresses = _row_addresses(context, builder, array, args[0], args[1], len(lanes))
        return _join(builder, [builder.load(address, align=4) for address in addresses])

    return _Lanes(array.dtype, len(lanes))(array, types.intp, lanes), generate


@intrinsic
def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Write a row, rounding to the array's precision."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        addresses = _row_addresses(context, builder, array, args[0], args[1], value.terms)
        for address, part in zip(addresses, _split(builder, args[2]), strict=True):
            if array.dtype != value.dtype:
                part = builder.fptrunc(part, _vector(array.dtype, 2 * value.terms))
            builder.store(part, address, align=4)

    return types.void(array, types.intp, value), generate


@intrinsic
def _spread(_: Any, real: Any, imaginary: Any, row: Any, lanes: Any) -> Any:
    """Copy each side's value of a folded column into all of that side's lanes."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        offset = builder.add(args[2], args[2])
        pairs = [builder.load(_address(context, builder, real, part, offset, 2), align=4) for part in args[:2]]
        return _join(builder, [_shuffle(builder, pair, pair, [0] * len(lanes) + [1] * len(lanes)) for pair in pairs])

    return _Lanes(real.dtype, len(lanes))(real, imaginary, types.intp, lanes), generate


@intrinsic
def _add_lane_sums(_: Any, real: Any, imaginary: Any, row: Any, value: Any) -> Any:
    """Add the sum of each side's lanes to a folded column."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        width = value.terms
        sums = _shuffle(builder, *_split(builder, args[3]), range(4 * width))
        while width > 1:
            half = width // 2
            low = [group * width + lane for group in range(4) for lane in range(half)]
            high = [lane + half for lane in low]
            sums = builder.fadd(_shuffle(builder, sums, sums, low), _shuffle(builder, sums, sums, high))
            width = half
        for part, order in zip(args[:2], ([0, 1], [2, 3]), strict=True):
            address = _address(context, builder, real, part, builder.add(args[2], args[2]), 2)
            total = builder.fadd(builder.load(address, align=4), _shuffle(builder, sums, sums, order))
            builder.store(total, address, align=4)

    return types.void(real, imaginary, types.intp, value), generate


def _on_parts(operation: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _join(builder, operation(builder, *(_split(builder, value) for value in args)))

    return generate


def _product(builder: Any, a: Parts, b: Parts, addend: Parts | None = None) -> Parts:
    real, imaginary = (builder.fmul(part, b[0], flags=_FUSE) for part in a)
    if addend is not None:
        real, imaginary = builder.fadd(real, addend[0], flags=_FUSE), builder.fadd(imaginary, addend[1], flags=_FUSE)
    return (
        builder.fsub(real, builder.fmul(a[1], b[1], flags=_FUSE), flags=_FUSE),
        builder.fadd(imaginary, builder.fmul(a[0], b[1], flags=_FUSE), flags=_FUSE),
    )


@intrinsic
def _times(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), _on_parts(_product)


@intrinsic
def _times_plus(_: Any, a: Any, b: Any, addend: Any) -> Any:
    return a(a, a, a), _on_parts(_product)


@intrinsic
def _negative_inverse(_: Any, a: Any) -> Any:
    def operation(builder: Any, z: Parts) -> Parts:
        norm = builder.fadd(builder.fmul(z[0], z[0]), builder.fmul(z[1], z[1]))
        scale = builder.fdiv(norm.type([1.0] * norm.type.count), norm)
        return builder.fneg(builder.fmul(z[0], scale)), builder.fmul(z[1], scale)

    return a(a), _on_parts(operation)


@intrinsic
def _other_side(_: Any, a: Any) -> Any:
    order = [*range(a.terms, 2 * a.terms), *range(a.terms)]
    return a(a), _on_parts(lambda builder, z: [_shuffle(builder, part, part, order) for part in z])


# The work array holds four rows of lanes for each folded row.
_ELIMINATE, _PIVOT, _SUBSTITUTE, _SOLUTION = range(4)
_OUTER, _CENTRE, _INNER = range(3)


@njit(inline="always")
def _folded(node: int, rows: int) -> int:
    return 2 * node if node < rows else 2 * (2 * rows - 1 - node) + 1


@njit(cache=True, nogil=True)
def _fold(bands: np.ndarray, rows: int, padding: float) -> np.ndarray:
    """Turn [lower, diagonal, upper][node] into [outer, centre, inner][real, imaginary][folded node]."""
    folded = np.zeros((3, 2, 2 * rows))
    nodes = bands.shape[1]
    folded[_CENTRE, 0, 1] = padding  # an odd column gains one node, coupled to nothing
    for band in range(3):
        for node in range(1 if band == 0 else 0, nodes - 1 if band == 2 else nodes):
            target = band if node < rows else 2 - band
            folded[target, 0, _folded(node, rows)] = bands[band, node].real
            folded[target, 1, _folded(node, rows)] = bands[band, node].imag
    return folded


@njit(cache=True, nogil=True)
def _factor(mass: np.ndarray, depth: np.ndarray, constants: np.ndarray, work: np.ndarray, lanes: tuple) -> None:
    """Factor M + pole D for every term, in double precision, with the gains folded into the pivots."""
    rows = mass.shape[2] // 2
    pole, minus_gain, minus_one = _load(constants, 0, lanes), _load(constants, 1, lanes), _load(constants, 2, lanes)
    minus_pivot = substitute = minus_one  # any finite value: the first row has no outer neighbour

    def entry(band: int, row: int) -> Any:
        depth_entry = _spread(depth[band, 0], depth[band, 1], row, lanes)
        return _times_plus(pole, depth_entry, _spread(mass[band, 0], mass[band, 1], row, lanes))

    for row in range(rows):
        outer = entry(_OUTER, row)
        _store(work, 4 * row + _ELIMINATE, _times(outer, minus_pivot))
        minus_pivot = _negative_inverse(_times_plus(outer, substitute, entry(_CENTRE, row)))
        substitute = _times(entry(_INNER, row), minus_pivot)
        _store(work, 4 * row + _PIVOT, _times(minus_gain, minus_pivot))
        _store(work, 4 * row + _SUBSTITUTE, substitute)
    # The two sweeps meet in a 2 x 2 system; this is one over its determinant.
    _store(work, 4 * rows, _negative_inverse(_times_plus(substitute, _other_side(substitute), minus_one)))


@njit(cache=True, nogil=True, fastmath={"contract"})
def _apply_depth(depth: np.ndarray, real: np.ndarray, imaginary: np.ndarray, product: np.ndarray) -> None:
    """product = D u. The field has a spare row at each end, so that the loop has no edge cases and vectorises."""
    guard = product.dtype.type(_DENORMAL_GUARD)
    for part in (real, imaginary):
        part[-2], part[-1] = part[-3], part[-4]
    for i in range(product.shape[1]):
        total_real = total_imaginary = guard
        for band in range(3):
            a, b, c, d = depth[band, 0, i], depth[band, 1, i], real[i + 2 * band], imaginary[i + 2 * band]
            total_real = total_real + a * c - b * d
            total_imaginary = total_imaginary + a * d + b * c
        product[0, i], product[1, i] = total_real, total_imaginary


@njit(cache=True, nogil=True)
def _add_terms(product: np.ndarray, work: np.ndarray, real: np.ndarray, imaginary: np.ndarray, lanes: tuple) -> None:
    """u += Σ gain (M + pole D)⁻¹ product. Each term's share stays in the work array."""
    rows = product.shape[1] // 2
    product_real, product_imaginary = product[0], product[1]
    z = _spread(product_real, product_imaginary, 0, lanes)
    for row in range(rows):
        right = _spread(product_real, product_imaginary, row, lanes)
        z = _times_plus(_load(work, 4 * row + _ELIMINATE, lanes), z, right)
        _store(work, 4 * row + _SOLUTION, _times(_load(work, 4 * row + _PIVOT, lanes), z))

    middle = _load(work, 4 * (rows - 1) + _SOLUTION, lanes)
    middle = _times_plus(_load(work, 4 * (rows - 1) + _SUBSTITUTE, lanes), _other_side(middle), middle)
    x = _other_side(_times(middle, _load(work, 4 * rows, lanes)))
    for row in range(rows - 1, -1, -1):
        x = _times_plus(_load(work, 4 * row + _SUBSTITUTE, lanes), x, _load(work, 4 * row + _SOLUTION, lanes))
        _store(work, 4 * row + _SOLUTION, x)
        _add_lane_sums(real, imaginary, row + 1, x)


@njit(cache=True, nogil=True)
def _read_probes(
    real: np.ndarray,
    imaginary: np.ndarray,
    work: np.ndarray,
    width: int,
    nodes: np.ndarray,
    weights: np.ndarray,
    readings: np.ndarray,
) -> None:
    """Fill readings[probe] with each term's share of the last step, and then the field after it."""
    rows, terms = real.size // 2 - 2, readings.shape[1] - 1
    readings[:] = 0
    for probe, point in np.ndindex(nodes.shape):
        place, weight = _folded(nodes[probe, point], rows), weights[probe, point]
        start = ((4 * (place // 2) + _SOLUTION) * 4 + place % 2) * width
        for term in range(terms):
            readings[probe, term] += weight * np.complex128(complex(work[start + term], work[start + 2 * width + term]))
        readings[probe, terms] += weight * np.complex128(complex(real[place + 2], imaginary[place + 2]))


@njit(cache=True, nogil=True, fastmath={"contract"})
def _sample_within_step(readings: np.ndarray, partial: np.ndarray, fraction: float, samples: np.ndarray) -> None:
    position = fraction * (partial.shape[0] - 1)
    row = min(int(position), partial.shape[0] - 2)
    for probe in range(samples.size):
        value = readings[probe, -1]
        for term in range(partial.shape[1]):
            kept = partial[row, term] + (position - row) * (partial[row + 1, term] - partial[row, term])
            value += (kept - 1) * readings[probe, term]
        samples[probe] = value


@njit(cache=True, nogil=True)
def advance(
    field: np.ndarray,
    mass: np.ndarray,
    depth: np.ndarray,
    poles: np.ndarray,
    gains: np.ndarray,
    partial: np.ndarray,
    count: int,
    at_steps: np.ndarray,
    probe_nodes: np.ndarray,
    probe_weights: np.ndarray,
    work: np.ndarray,
    lanes: tuple,
) -> np.ndarray:
    """March `field` in place by `count` steps, in the precision of `work`. Returns the probes as [at_steps, probe]."""
    rows, width = (field.size + 1) // 2, len(lanes)
    constants = np.zeros((3, 2, 2, width))
    for term in range(poles.size):
        constants[0, 0, :, term], constants[0, 1, :, term] = poles[term].real, poles[term].imag
        constants[1, 0, :, term], constants[1, 1, :, term] = -gains[term].real, -gains[term].imag
    constants[2, 0] = -1
    folded_mass, folded_depth = _fold(mass, rows, 1.0), _fold(depth, rows, 0.0)
    if work.itemsize == 4:
        for i in range(2 * rows):
            folded_mass[_CENTRE, 0, i] *= 1 + _DITHER * ((i * i * 2654435761 & 0xFFFFFFFF) / 2**31 - 1)
    _factor(folded_mass, folded_depth, constants, work, lanes)

    working_depth = folded_depth.astype(work.dtype)
    real, imaginary = np.zeros(2 * rows + 4, work.dtype), np.zeros(2 * rows + 4, work.dtype)
    for node in range(field.size):
        real[_folded(node, rows) + 2], imaginary[_folded(node, rows) + 2] = field[node].real, field[node].imag
    product = np.empty((2, 2 * rows), work.dtype)
    readings = np.empty((probe_nodes.shape[0], poles.size + 1), np.complex128)
    samples = np.zeros((at_steps.size, probe_nodes.shape[0]), np.complex64)

    output = 0
    for step in range(count):
        _apply_depth(working_depth, real, imaginary, product)
        _add_terms(product, work, real, imaginary, lanes)
        if output < at_steps.size and at_steps[output] <= step + 1:
            _read_probes(real, imaginary, work, width, probe_nodes, probe_weights, readings)
        while output < at_steps.size and at_steps[output] <= step + 1:
            _sample_within_step(readings, partial, max(at_steps[output] - step, 0.0), samples[output])
            output += 1

    for node in range(field.size):
        field[node] = complex(real[_folded(node, rows) + 2], imaginary[_folded(node, rows) + 2])
    return samples
