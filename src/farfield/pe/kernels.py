"""The march's inner loops. Compiled code in a part may call the public ones, to change medium between steps.

The column is folded at its middle: row k holds nodes k and n − 1 − k, its two *sides*, so elimination runs from both
ends at once, for all terms. `lanes` is a tuple whose length, known when compiling, is the number of lanes on a side.
Nothing here checks bounds: callers do.
"""

from typing import Any, NamedTuple

import numpy as np

from farfield.compiling import cached, inlined, inner
from farfield.pe import lanes as vector

# Added to every right-hand side. It keeps the decaying field in absorbing layers clear of slow denormal numbers.
_DENORMAL_GUARD = 1e-18
# In a uniform layer every row would round the same way, and the field would drift. This much noise prevents it.
_DITHER = 3e-7
# Elimination forgets a change as it goes. It stops once the new factors are this near the old, squared, over all lanes.
_SETTLED_SINGLE, _SETTLED_DOUBLE = 1e-8, 1e-26
_WHOLE_VECTORS = 32

# The work array holds four planes of lanes, each with every folded row, so that a sweep streams only what it needs.
_ELIMINATE, _PIVOT, _SUBSTITUTE, _SOLUTION = range(4)
_OUTER, _CENTRE, _INNER = range(3)
_POLE, _MINUS_GAIN, _MINUS_ONE = range(3)


class Column(NamedTuple):
    """A march's state. Bands are [outer, centre, inner][real, imaginary][folded node]."""

    nodes: int
    symmetric: bool
    mass: np.ndarray
    depth: np.ndarray
    working_depth: np.ndarray
    real: np.ndarray
    imaginary: np.ndarray
    product: np.ndarray
    constants: np.ndarray
    work: np.ndarray


class Outputs(NamedTuple):
    """At each of the rising `at_steps`, the first `counts` probes are read, and appended to `values`.

    `nodes` and `weights` are [probe, point]. `progress` holds the number of outputs made and of values written.
    """

    at_steps: np.ndarray
    counts: np.ndarray
    nodes: np.ndarray
    weights: np.ndarray
    values: np.ndarray
    progress: np.ndarray


@inlined
def _folded(node: int, rows: int) -> int:
    return 2 * node if node < rows else 2 * (2 * rows - 1 - node) + 1


@inner
def open_column(field: np.ndarray, symmetric: bool, work: np.ndarray, lanes: tuple) -> Column:
    """A column that holds `field`, in the precision of `work`. It needs `set_step` and `set_operator` next.

    If its operators are `symmetric`, a row eliminates by the last one's substitution, which saves that plane.
    """
    rows = (field.size + 1) // 2
    mass = np.zeros((3, 2, 2 * rows))
    mass[_CENTRE, 0, 1] = 1  # an odd column gains one node, coupled to nothing
    # The product with D has no edge cases: it runs over whole vectors, and the field has a spare row at each end.
    width = -(-2 * rows // _WHOLE_VECTORS) * _WHOLE_VECTORS
    real, imaginary = np.zeros(width + 4, work.dtype), np.zeros(width + 4, work.dtype)
    for node in range(field.size):
        real[_folded(node, rows) + 2], imaginary[_folded(node, rows) + 2] = field[node].real, field[node].imag
    depth, working_depth = np.zeros(mass.shape), np.zeros((3, 2, width), work.dtype)
    product, constants = np.empty((2, width), work.dtype), np.zeros((3, 2, len(lanes), 2))
    return Column(field.size, symmetric, mass, depth, working_depth, real, imaginary, product, constants, work)


@inner
def read_field(column: Column, field: np.ndarray) -> None:
    """The first nodes, as many as `field` holds."""
    real, imaginary, rows = column.real, column.imaginary, (column.nodes + 1) // 2
    for node in range(min(column.nodes, field.size)):
        field[node] = complex(real[_folded(node, rows) + 2], imaginary[_folded(node, rows) + 2])


@inner
def set_step(column: Column, poles: np.ndarray, gains: np.ndarray) -> None:
    """Follow this with `set_operator` on every node."""
    constants = column.constants
    for side in range(2):
        for term in range(constants.shape[2]):
            pole, gain = (poles[term], gains[term]) if term < poles.size else (0j, 0j)
            constants[_POLE, 0, term, side], constants[_POLE, 1, term, side] = pole.real, pole.imag
            constants[_MINUS_GAIN, 0, term, side], constants[_MINUS_GAIN, 1, term, side] = -gain.real, -gain.imag
            constants[_MINUS_ONE, 0, term, side] = -1


@inner
def set_operator(column: Column, mass: np.ndarray, depth: np.ndarray, first: int, stop: int, lanes: tuple) -> None:
    """Take nodes `first` to `stop` from bands that are [lower, diagonal, upper][node], and renew what they affect."""
    rows = (column.nodes + 1) // 2
    _fold(column, mass, depth, first, stop)
    last_row = min(stop - 1, 2 * rows - 1 - first, rows - 1)
    if first >= rows:  # as when a deep floor moves
        _factor(column, 2 * rows - stop, last_row, lanes, (1,))
    else:
        _factor(column, min(first, 2 * rows - stop), last_row, lanes, (0, 1))


@inlined
def _fold(column: Column, mass: np.ndarray, depth: np.ndarray, first: int, stop: int) -> None:
    nodes, rows = column.nodes, (column.nodes + 1) // 2
    folded_mass, folded_depth, working_depth = column.mass, column.depth, column.working_depth
    dither = _DITHER if column.work.itemsize == 4 else 0.0
    for band in range(3):
        low, high = max(first, 1 if band == 0 else 0), min(stop, nodes - 1 if band == 2 else nodes)
        for side in range(2):
            target = np.uint64(2 - band if side else band)
            for node in range(max(low, side * rows), min(high, (side + 1) * rows)):
                source, place = np.uint64(node), np.uint64(4 * rows - 1 - 2 * node if side else 2 * node)
                value = depth[band, source]
                folded_mass[target, 0, place] = mass[band, source]
                folded_depth[target, 0, place], folded_depth[target, 1, place] = value.real, value.imag
                working_depth[target, 0, place], working_depth[target, 1, place] = value.real, value.imag
    for node in range(first, stop):
        i = _folded(node, rows)
        folded_mass[_CENTRE, 0, np.uint64(i)] *= 1 + dither * ((i * i * 2654435761 & 0xFFFFFFFF) / 2**31 - 1)


@inner
def _factor(column: Column, first_row: int, last_row: int, lanes: tuple, sides: tuple) -> None:
    """Factor M + pole D for every term, in double precision, with the gains folded into the pivots."""
    mass, depth, work, rows = column.mass, column.depth, column.work, (column.nodes + 1) // 2
    settled = _SETTLED_SINGLE if work.itemsize == 4 else _SETTLED_DOUBLE

    def read(array: np.ndarray, row: int) -> Any:
        return vector.widen(vector.narrowed(vector.load(array, row, lanes), sides))

    def write(row: int, value: Any) -> None:
        vector.store(work, row, vector.merged(vector.load(work, row, lanes), value))

    pole, minus_gain = read(column.constants, _POLE), read(column.constants, _MINUS_GAIN)

    def entry(band: int, row: int) -> Any:
        depth_entry = vector.narrowed(vector.spread(depth[band, 0], depth[band, 1], row, lanes), sides)
        mass_entry = vector.narrowed(vector.spread(mass[band, 0], mass[band, 1], row, lanes), sides)
        return vector.times_plus(pole, depth_entry, mass_entry)

    # Pivots are stored with the gains in them, so a restart finds the last good one again. Any finite value serves
    # at the first row, which has no outer neighbour.
    start = max(first_row - 1, 0)
    minus_pivot = read(column.constants, _MINUS_ONE)
    substitute = read(work, _SUBSTITUTE * rows + start - 1) if start else minus_pivot
    outer = entry(_OUTER, start)
    for row in range(start, rows):
        if not column.symmetric:
            outer = entry(_OUTER, row)
            if row >= first_row:
                write(_ELIMINATE * rows + row, vector.times(outer, minus_pivot))
        minus_pivot = vector.negative_inverse(vector.times_plus(outer, substitute, entry(_CENTRE, row)))
        outer = entry(_INNER, row)
        substitute = vector.times(outer, minus_pivot)
        if row > last_row and row % 8 == 0:
            change = vector.total(vector.squared_differences(substitute, read(work, _SUBSTITUTE * rows + row)))
            if change[0] + change[1] < settled:
                return
        write(_PIVOT * rows + row, vector.times(minus_gain, minus_pivot))
        write(_SUBSTITUTE * rows + row, substitute)
    # The two sweeps meet in a 2 x 2 system; this is one over its determinant.
    last = vector.merged(vector.widen(vector.load(work, (_SUBSTITUTE + 1) * rows - 1, lanes)), substitute)
    determinant = vector.times_plus(last, vector.other_side(last), vector.load(column.constants, _MINUS_ONE, lanes))
    write(4 * rows, vector.negative_inverse(determinant))


@inner
def _apply_depth(depth: np.ndarray, real: np.ndarray, imaginary: np.ndarray, product: np.ndarray, rows: int) -> None:
    """product = D u."""
    guard = product.dtype.type(_DENORMAL_GUARD)
    middle = 2 * rows  # beyond it each side meets the other
    real[middle + 2], real[middle + 3] = real[middle + 1], real[middle]
    imaginary[middle + 2], imaginary[middle + 3] = imaginary[middle + 1], imaginary[middle]
    for i in range(product.shape[1]):
        total_real = total_imaginary = guard
        for band in range(3):
            a, b, c, d = depth[band, 0, i], depth[band, 1, i], real[i + 2 * band], imaginary[i + 2 * band]
            total_real = total_real + a * c - b * d
            total_imaginary = total_imaginary + a * d + b * c
        product[0, i], product[1, i] = total_real, total_imaginary


@inner
def _add_terms(
    product: np.ndarray,
    work: np.ndarray,
    real: np.ndarray,
    imaginary: np.ndarray,
    rows: int,
    eliminate: int,
    keep: bool,
    lanes: tuple,
) -> None:
    """u += Σ gain (M + pole D)⁻¹ product. With `keep`, each term's share stays in the work array."""
    product_real, product_imaginary = product[0], product[1]
    z = vector.spread(product_real, product_imaginary, 0, lanes)
    vector.store(work, _SOLUTION * rows, vector.times(vector.load(work, _PIVOT * rows, lanes), z))
    for row in range(1, rows):
        right = vector.spread(product_real, product_imaginary, row, lanes)
        z = vector.times_plus(vector.load(work, eliminate + row, lanes), z, right)
        vector.store(work, _SOLUTION * rows + row, vector.times(vector.load(work, _PIVOT * rows + row, lanes), z))

    last = rows - 1
    middle = vector.load(work, _SOLUTION * rows + last, lanes)
    middle = vector.times_plus(vector.load(work, _SUBSTITUTE * rows + last, lanes), vector.other_side(middle), middle)
    x = vector.other_side(vector.times(middle, vector.load(work, 4 * rows, lanes)))
    for row in range(rows - 1, -1, -1):
        eliminated = vector.load(work, _SOLUTION * rows + row, lanes)
        x = vector.times_plus(vector.load(work, _SUBSTITUTE * rows + row, lanes), x, eliminated)
        if keep:
            vector.store(work, _SOLUTION * rows + row, x)
        vector.add_lane_sums(real, imaginary, row + 1, x)


@inlined
def _undone_at(undone: np.ndarray, fraction: float, lanes: tuple) -> Any:
    row = min(int(fraction * len(undone)), len(undone) - 1)
    share = fraction * len(undone) - row
    start, slope = vector.load(undone, 2 * row, lanes), vector.load(undone, 2 * row + 1, lanes)
    one_side = vector.times_plus(vector.on_side(share, 0, start), slope, start)
    return vector.times_plus(vector.on_side(share, 1, start), slope, one_side)


@inner
def take_steps(
    column: Column, first: int, stop: int, undone: np.ndarray, scale: np.ndarray, outputs: Outputs, lanes: tuple
) -> None:
    """Take steps `first` to `stop` of the march, and make the outputs that fall in them, of `scale` times the field.

    `undone` is a step's table from `march.within_step_table`. Probes read zero beyond the column.
    """
    real, imaginary, work, rows = column.real, column.imaginary, column.work, (column.nodes + 1) // 2
    at_steps, counts, nodes, weights, values, progress = outputs
    output, written = progress[0], progress[1]
    nothing, depth, product = (
        vector.on_side(0.0, 0, vector.load(undone, 0, lanes)),
        column.working_depth,
        column.product,
    )
    eliminate = _SUBSTITUTE * rows - 1 if column.symmetric else _ELIMINATE * rows
    for step in range(first, stop):
        _apply_depth(depth, real, imaginary, product, rows)
        within = output < at_steps.size and at_steps[output] < step + 1
        _add_terms(product, work, real, imaginary, rows, eliminate, within, lanes)
        while output < at_steps.size and at_steps[output] <= step + 1:
            fraction = max(at_steps[output] - step, 0.0)
            factors = _undone_at(undone, fraction, lanes) if fraction < 1 else nothing
            for probe in range(counts[output]):
                value_real = value_imaginary = 0.0
                shares = nothing
                for point in range(nodes.shape[1]):
                    node = nodes[probe, point]
                    if node < column.nodes:
                        place, weight = _folded(node, rows), weights[probe, point] * scale[node]
                        value_real += weight * real[place + 2]
                        value_imaginary += weight * imaginary[place + 2]
                        if fraction < 1:
                            share = vector.load(work, _SOLUTION * rows + (place >> 1), lanes)
                            shares = vector.times_plus(vector.on_side(weight, place & 1, nothing), share, shares)
                back = vector.total(vector.times(factors, shares))
                values[written] = complex(value_real + back[0], value_imaginary + back[1])
                written += 1
            output += 1
    progress[0], progress[1] = output, written


@cached("farfield.pe.lanes")
def advance(
    field: np.ndarray,
    mass: np.ndarray,
    depth: np.ndarray,
    poles: np.ndarray,
    gains: np.ndarray,
    undone: np.ndarray,
    count: int,
    outputs: Outputs,
    work: np.ndarray,
    lanes: tuple,
) -> None:
    """March `field` in place by `count` steps through one medium."""
    column, first = open_column(field, np.bool_(False), work, lanes), np.int64(0)
    set_step(column, poles, gains)
    set_operator(column, mass, depth, first, field.size, lanes)
    take_steps(column, first, count, undone, np.ones(field.size), outputs, lanes)
    read_field(column, field)
