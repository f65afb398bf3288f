"""The depth operator in water and seabed, by RAMGEO's scheme or by ours.

Depths are in cells, speeds are ratios to the reference speed, and a loss is the imaginary part of k over its real
part. Node 0 is the surface, where the field is zero, so node i is row i − 1. Both schemes march u = p/α.

A scheme first describes each *cell*, and then turns neighbouring cells into rows. When the floor moves, the
seabed's cells are copied to their new place, and only the rows that they touch are built again.

- RAMGEO's cell i is the medium at node i. The floor is a staircase.
- Our cell i is the linear element from node i to i + 1, with the mean of its consistent and lumped masses, which is of
  fourth order. An element that the floor or a layer's boundary cuts is integrated piece by piece.
"""

import math

import numpy as np

from farfield.compiling import inlined, inner
from farfield.ocean.section import ATTENUATION, DENSITY, SPEED

# RAMGEO's cells. An index is (k/k0)² − 1, and takes two places: its real and imaginary parts.
_INDEX, _INVERSE_DENSITY, _ALPHA = 0, 2, 3
# Ours. The first three each have an entry for the upper node, for the coupling and for the lower node.
_MASS, _REAL, _IMAGINARY, _UPPER_FLUX, _LOWER_FLUX, _MEAN_DENSITY = 0, 3, 6, 9, 10, 11
CELL_VALUES = 12

_SPONGE_LOSS = 0.2  # about 11 dB a wavelength, at its end


@inlined
def _index(speed: float, loss: float) -> tuple[float, float]:
    slowness_squared = 1 / (speed * speed)
    return slowness_squared * (1 - loss * loss) - 1, 2 * loss * slowness_squared


@inner
def sample_water(levels: np.ndarray, speed: np.ndarray, loss: np.ndarray, water: np.ndarray, nodes: int) -> None:
    """Fill water[speed, real index, imaginary index][node]."""
    speeds, real, imaginary = water[0], water[1], water[2]
    first = 0
    for level in range(len(levels)):
        below = min(level + 1, len(levels) - 1)
        stop = nodes if below == level else min(max(math.ceil(levels[below]), first), nodes)
        top, top_speed, top_loss = levels[level], speed[level], loss[level]
        per_cell = 1 / max(levels[below] - top, 1e-9)
        speed_slope, loss_slope = (speed[below] - top_speed) * per_cell, (loss[below] - top_loss) * per_cell
        for node in range(first, stop):
            speeds[np.uint64(node)] = top_speed + speed_slope * (node - top)
            imaginary[np.uint64(node)] = top_loss + loss_slope * (node - top)
        first = stop
    for node in range(nodes):
        real[node], imaginary[node] = _index(speeds[node], imaginary[node])


@inner
def water_cells(cells: np.ndarray, water: np.ndarray, first: int, stop: int, ramgeo: bool) -> None:
    speed, count = water[0, first:], stop - first
    if ramgeo:
        for i in range(count):
            cells[_INDEX, first + i], cells[_INDEX + 1, first + i] = water[1, first + i], water[2, first + i]
            cells[_INVERSE_DENSITY, first + i], cells[_ALPHA, first + i] = 1.0, math.sqrt(speed[i])
        return
    for entry in range(3):
        weight, share = (1 / 12 if entry == 1 else 5 / 12), 0.1 + 0.4 * entry
        cells[_MASS + entry, first:stop] = weight
        for part in range(2):
            index, target = water[1 + part, first:], cells[_REAL + 3 * part + entry, first:]
            for i in range(count):
                target[i] = weight * (index[i] + share * (index[i + 1] - index[i]))
    upper, lower = cells[_UPPER_FLUX, first:], cells[_LOWER_FLUX, first:]
    for i in range(count):
        upper[i], lower[i] = 0.5 / speed[i], 0.5 / speed[i + 1]
    cells[_MEAN_DENSITY, first:stop] = 1.0


@inlined
def _knot_above(knots: np.ndarray, depth: float, knot: int) -> int:
    while knot + 1 < len(knots) and knots[knot + 1] <= depth:
        knot += 1
    return knot


@inlined
def _seabed_at(knots: np.ndarray, values: np.ndarray, knot: int, depth: float) -> tuple[float, float, float]:
    below = min(knot + 1, len(knots) - 1)
    share = min(max((depth - knots[knot]) / max(knots[below] - knots[knot], 1e-9), 0.0), 1.0)
    return (
        values[SPEED, knot] + share * (values[SPEED, below] - values[SPEED, knot]),
        values[DENSITY, knot] + share * (values[DENSITY, below] - values[DENSITY, knot]),
        values[ATTENUATION, knot] + share * (values[ATTENUATION, below] - values[ATTENUATION, knot]),
    )


@inlined
def _add_piece(
    cells: np.ndarray, cell: int, a: float, b: float, speed: float, density: float, index: tuple[float, float]
) -> None:
    """Add a uniform medium between fractions `a` and `b` of an element."""
    length, first_moment, second_moment = b - a, (b * b - a * a) / 2, (b * b * b - a * a * a) / 3
    coupling = (first_moment - second_moment) / (2 * density)
    upper, lower = (length - first_moment) / density, first_moment / density
    for entry, mass in enumerate((upper - coupling, coupling, lower - coupling)):
        cells[_MASS + entry, cell] += mass
        cells[_REAL + entry, cell] += mass * index[0]
        cells[_IMAGINARY + entry, cell] += mass * index[1]
    cells[_UPPER_FLUX, cell] += upper / speed
    cells[_LOWER_FLUX, cell] += lower / speed
    cells[_MEAN_DENSITY, cell] += density * length


@inner
def seabed_elements(
    cells: np.ndarray,
    first: int,
    stop: int,
    floor: float,
    start: float,
    knots: np.ndarray,
    values: np.ndarray,
    sponge: tuple[float, float],
) -> None:
    """Our cells, holding only what lies below `start`. Above `floor` the seabed has its surface's values.

    `sponge` is the depth below the floor at which extra loss begins, and the thickness over which it grows.
    """
    knot = 0
    for cell in range(first, stop):
        for value in range(CELL_VALUES):
            cells[value, cell] = 0.0
        a = max(start - cell, 0.0)
        while a < 1:
            knot = _knot_above(knots, cell + a - floor + 1e-7, knot)
            b = min(knots[knot + 1] + floor - cell, 1.0) if knot + 1 < len(knots) else 1.0
            depth = cell + (a + b) / 2 - floor
            speed, density, loss = _seabed_at(knots, values, knot, depth)
            loss += _SPONGE_LOSS * min(max((depth - sponge[0]) / sponge[1], 0.0), 1.0) ** 2
            _add_piece(cells, cell, a, b, speed, density, _index(speed, loss))
            a = b


@inlined
def add_water_piece(cells: np.ndarray, water: np.ndarray, floor: float) -> None:
    """Complete the element that the floor cuts."""
    cell = int(floor)
    _add_piece(cells, cell, 0.0, floor - cell, water[0, cell], 1.0, (water[1, cell], water[2, cell]))


@inner
def seabed_nodes(cells: np.ndarray, count: int, knots: np.ndarray, values: np.ndarray) -> None:
    """RAMGEO's cells, from the floor down."""
    knot = 0
    for cell in range(count):
        knot = _knot_above(knots, cell + 1e-7, knot)
        speed, density, loss = _seabed_at(knots, values, knot, cell)
        cells[_INDEX, cell], cells[_INDEX + 1, cell] = _index(speed, loss)
        cells[_INVERSE_DENSITY, cell], cells[_ALPHA, cell] = 1 / density, math.sqrt(density * speed)


@inner
def copy_cells(cells: np.ndarray, table: np.ndarray, count: int, base: int, first: int, stop: int) -> None:
    """Cell i takes entry i − `base` of the table's first `count`, or the nearest that there is."""
    low, high = min(max(base, first), stop), min(max(base + count, first), stop)
    for value in range(len(cells)):
        target, source = cells[value, low:], table[value, min(max(low - base, 0), count) :]
        for i in range(high - low):
            target[i] = source[i]
        cells[value, first:low] = table[value, 0]
        cells[value, high:stop] = table[value, count - 1]


@inner
def ramgeo_rows(
    cells: np.ndarray, kappa: float, first: int, stop: int, mass: np.ndarray, depth: np.ndarray, alpha: np.ndarray
) -> None:
    """Rows `first` to `stop`, with `kappa` = (k0 dz)²."""
    real, imaginary = cells[_INDEX, first:], cells[_INDEX + 1, first:]
    q, a = cells[_INVERSE_DENSITY, first:], cells[_ALPHA, first:]
    lower, diagonal, upper, scale = depth[0, first:], depth[1, first:], depth[2, first:], alpha[first:]
    for i in range(stop - first):
        g = 1 / (2 * kappa * q[i + 1] * a[i + 1])
        over, under = g * (q[i] + q[i + 1]), g * (q[i + 1] + q[i + 2])
        real_over, real_under = (real[i] + real[i + 1]) * (1 / 12), (real[i + 1] + real[i + 2]) * (1 / 12)
        loss_over = (imaginary[i] + imaginary[i + 1]) * (1 / 12)
        loss_under = (imaginary[i + 1] + imaginary[i + 2]) * (1 / 12)
        lower[i] = complex(over * a[i] + real_over, loss_over)
        upper[i] = complex(under * a[i + 2] + real_under, loss_under)
        diagonal[i] = complex(
            real_over + real_under + real[i + 1] * (1 / 3) - (over + under) * a[i + 1],
            loss_over + loss_under + imaginary[i + 1] * (1 / 3),
        )
        scale[i] = a[i + 1]
    for band in range(3):
        mass[band, first:stop] = 2 / 3 if band == 1 else 1 / 6


@inner
def element_rows(
    cells: np.ndarray,
    kappa: float,
    extra: float,
    first: int,
    stop: int,
    mass: np.ndarray,
    depth: np.ndarray,
    alpha: np.ndarray,
) -> None:
    """Rows `first` to `stop`, and their couplings to the rows on either side.

    Both matrices are scaled by α on each side, so that u carries the energy across a change of medium. The masses'
    couplings grow by the share `extra`, at the diagonal's cost.
    """
    count, scale = stop - first, alpha[first:]
    upper_flux, lower_flux = cells[_UPPER_FLUX, first + 1 :], cells[_LOWER_FLUX, first:]
    for i in range(count):
        scale[i] = 1 / math.sqrt(upper_flux[i] + lower_flux[i])

    density, mass_row, depth_row = cells[_MEAN_DENSITY, first:], mass[1, first:], depth[1, first:]
    mass_over, mass_under = cells[_MASS + 2, first:], cells[_MASS, first + 1 :]
    real_over, real_under = cells[_REAL + 2, first:], cells[_REAL, first + 1 :]
    loss_over, loss_under = cells[_IMAGINARY + 2, first:], cells[_IMAGINARY, first + 1 :]
    masses, reals, losses = cells[_MASS + 1, first:], cells[_REAL + 1, first:], cells[_IMAGINARY + 1, first:]
    for i in range(count):
        square = scale[i] * scale[i]
        stiffness = (density[i] + density[i + 1]) / (kappa * density[i] * density[i + 1])
        mass_row[i] = square * (mass_over[i] + mass_under[i] - extra * (masses[i] + masses[i + 1]))
        real = square * (real_over[i] + real_under[i] - extra * (reals[i] + reals[i + 1]) - stiffness)
        depth_row[i] = complex(real, square * (loss_over[i] + loss_under[i] - extra * (losses[i] + losses[i + 1])))

    top = max(first, 1)
    scale, density, coupling = alpha[top - 1 :], cells[_MEAN_DENSITY, top:], cells[_MASS + 1, top:]
    real_coupling, loss_coupling = cells[_REAL + 1, top:], cells[_IMAGINARY + 1, top:]
    mass_lower, mass_upper = mass[0, top:], mass[2, top - 1 :]
    depth_lower, depth_upper = depth[0, top:], depth[2, top - 1 :]
    for i in range(min(stop + 1, len(alpha)) - top):
        both = scale[i] * scale[i + 1]
        mass_lower[i] = mass_upper[i] = both * (1 + extra) * coupling[i]
        real = both * ((1 + extra) * real_coupling[i] + 1 / (kappa * density[i]))
        depth_lower[i] = depth_upper[i] = complex(real, both * (1 + extra) * loss_coupling[i])


@inner
def scale_source(field: np.ndarray, cells: np.ndarray, alpha: np.ndarray, water: np.ndarray, ramgeo: bool) -> None:
    """Turn a point source's weights into u."""
    for row in range(len(field)):
        if ramgeo:
            field[row] /= math.sqrt(water[0, row + 1])
        else:
            lumped = cells[_MASS + 1, row] + cells[_MASS + 2, row] + cells[_MASS, row + 1] + cells[_MASS + 1, row + 1]
            field[row] /= alpha[row] * lumped
