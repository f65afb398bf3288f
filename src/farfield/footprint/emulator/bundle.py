"""Move a bundle of trajectories on the mean wind, in steps of up to a quarter of an hour.

Each step flies at one vertical speed, chosen to give the layer's diffusivity σ² T over that step. Thomson's rule at the
interfaces then keeps a well-mixed state steady, however long the step.
"""

import math
from typing import Any

import numpy as np

from farfield.compiling import cached, inlined
from farfield.footprint import levels as at
from farfield.footprint.blending import between, blend
from farfield.footprint.dilution import diluted
from farfield.footprint.draws import balanced, normal, rank_by_height, scrambled, uniform
from farfield.footprint.emulator.knots import knots_from
from farfield.footprint.levels import LEVEL_FLOATS, LEVELS_M, LOW_LEVELS, MODEL_TOP_M, SAMPLED_SHARE, SURFACE_FLOATS
from farfield.footprint.particles import (
    AIR_KG_A_MOLE,
    FLOORS_M,
    HORIZONTAL_SCALE_S,
    STEP_S,
    Interval,
    Place,
    place_in,
    stay,
)

LOST, _FAR = 1, 2  # in place of the minute that one left in: out of the weather, or well beyond the cells
REACH = 1.3  # of the grid's half width; few that go further come back
RECEPTOR = np.dtype(
    [
        *((name, "f8") for name in ("time_s", "latitude", "longitude", "latitude_step", "longitude_step")),
        ("seed", "u8"),
        ("steps", "i8"),  # taken so far
    ]
)
_TOP_LAYER = LOW_LEVELS - 2
_CALLED = ("blending", "dilution", "draws", "emulator.knots", "levels", "particles", "weather.columns")


@cached(*(f"farfield.footprint.{name}" for name in _CALLED))
def advance(
    bundles: np.ndarray,
    receptors: np.ndarray,
    ages_minutes: np.ndarray,
    weather: tuple,
    later_s: float,
    knots: tuple[float, float],
    sums: np.ndarray,
    box: np.ndarray,
) -> bool:
    """Take every bundle's steps whose middles lie between two frames, or return False where more weather is needed.

    `weather` has the fields of an `Interval`, whose minutes count back from `later_s`. `knots` are the grid's half
    width in cells and their stretch. `sums` are [bundle, row, column, channel], with a rim of one knot. `box` is given
    the least and greatest row and column that the bundles have come to.
    """
    interval, order, own, finished = Interval(*weather), np.empty(bundles.shape[1], np.intp), np.empty(4), True
    box[::2], box[1::2] = math.inf, -math.inf
    for index in range(len(bundles)):
        bundle, receptor = bundles[index], receptors[index]
        while receptor.steps < len(ages_minutes) - 1:
            start = ages_minutes[receptor.steps]
            span = ages_minutes[receptor.steps + 1] - start
            minute = start + 0.5 * (span + 1) - (receptor.time_s - later_s) / STEP_S
            share = interval.share + minute * interval.share_a_minute
            _enclose(bundle, span, interval, own)
            if own[0] > own[1]:
                receptor.steps = len(ages_minutes)
                break
            low, high = place_in(interval, own[0], own[2], share), place_in(interval, own[1], own[3], share)
            if share < -1e-9 or min(low.corners[0], low.corners[4], high.corners[0], high.corners[4]) < 0:
                finished &= share < -1e-9
                for axis in (0, 2):
                    box[axis], box[axis + 1] = min(box[axis], own[axis]), max(box[axis + 1], own[axis + 1])
                break
            rank_by_height(bundle["height_m"], order)
            _move(bundle, order, receptor, interval, share, start, span, knots, sums[index])
            receptor.steps += 1
    return finished


@inlined
def _move(
    bundle: np.ndarray,
    order: np.ndarray,
    receptor: Any,
    interval: Interval,
    share: float,
    start: int,
    span: int,
    knots: tuple[float, float],
    sums: np.ndarray,
) -> None:
    seed, kept = scrambled(receptor.seed, start), math.exp(-STEP_S * span / HORIZONTAL_SCALE_S)
    for rank in range(len(bundle)):
        p = bundle[order[rank]]
        if p.left_in_minute:
            continue
        place = place_in(interval, p.row + 0.5 * span * p.rows_a_step, p.column + 0.5 * span * p.columns_a_step, share)
        ground = blend(interval.later, interval.earlier, place.corners, place.weights, 0)
        if math.isnan(ground[at.TERRAIN]):
            p.left_in_minute = LOST
            continue
        x, y = p.longitude, p.latitude
        foot, sampled_s, mixed = _step(p, interval, place, ground, start, span, kept, (seed, rank))
        # The particles' rows are at the end of each minute.
        along = (int(span * uniform(scrambled(seed, rank + 2**20))) + 1) / span
        x = (x + along * (p.longitude - x) - receptor.longitude) / receptor.longitude_step
        y = (y + along * (p.latitude - y) - receptor.latitude) / receptor.latitude_step
        if max(abs(x), abs(y)) < knots[0]:
            sampled, minutes = sampled_s / STEP_S, np.float64(span)
            _add(sums, x, y, knots[1], (foot, sampled, sampled * (start + span) / 60, minutes * mixed, minutes))
        elif not max(abs(x), abs(y)) < REACH * knots[0]:
            p.left_in_minute = _FAR


@inlined
def _enclose(bundle: np.ndarray, span: int, interval: Interval, box: np.ndarray) -> None:
    """The box around the middles of the coming step. Those that leave the weather's domain are dropped."""
    south, north, west, east = math.inf, -math.inf, math.inf, -math.inf
    for p in bundle:
        y, x = p.row + 0.5 * span * p.rows_a_step, p.column + 0.5 * span * p.columns_a_step
        if not (0 <= y <= interval.last_row and interval.column_limits[0] <= x <= interval.column_limits[1]):
            p.left_in_minute = p.left_in_minute or LOST
        if not p.left_in_minute:
            south, north, west, east = min(south, y), max(north, y), min(west, x), max(east, x)
    box[0], box[1], box[2], box[3] = south, north, west, east


@inlined
def _spreading(interval: Interval, place: Place, layer: int, age_s: float, step_s: float) -> float:
    """The speed over σw that spreads a cloud as the layer does: at first less, as velocities are still remembered."""
    level = SURFACE_FLOATS + LEVEL_FLOATS * layer
    scale_s = between(interval.later, interval.earlier, place.nearest, place.share, level + at.TIME_SCALE)
    return math.sqrt(2 * scale_s * age_s / (step_s * (age_s + scale_s)))


@inlined
def _step(
    p: Any,
    interval: Interval,
    place: Place,
    ground: tuple[float, ...],
    start: int,
    span: int,
    kept: float,
    stream: tuple[np.uint64, int],
) -> tuple[float, float, bool]:
    """Returns the influence, the seconds in the sampled layer, and whether the step ends in the mixed layer."""
    later, earlier, (seed, rank) = interval.later, interval.earlier, stream
    stretch, step_s, age_s = (
        1 / (1 - ground[at.TERRAIN] * (1 / MODEL_TOP_M)),
        STEP_S * span,
        STEP_S * (start + span / 2),
    )
    depth_m = between(later, earlier, place.nearest, place.share, at.DEPTH)
    z, w, layer, left_s, draw = p.height_m, np.float64(normal(balanced(seed, rank, 0))), np.intp(p.layer), step_s, 0
    spreading, sampled_s, x_m, y_m, rise_m = _spreading(interval, place, layer, age_s, step_s), 0.0, 0.0, 0.0, 0.0
    while True:
        level = SURFACE_FLOATS + LEVEL_FLOATS * layer
        air = blend(later, earlier, place.corners, place.weights, level)
        sigma = between(later, earlier, place.nearest, place.share, level + at.SIGMA)
        motion = sigma * spreading * stretch, 2 * step_s, SAMPLED_SHARE * depth_m * stretch
        z, w, _, left_s, _, lower_s, upper_s, below_s = stay(layer, motion, z, w, 1.0, left_s, stream, 0)
        x_m += lower_s * air[at.U] + upper_s * air[LEVEL_FLOATS + at.U]
        y_m += lower_s * air[at.V] + upper_s * air[LEVEL_FLOATS + at.V]
        rise_m += lower_s * air[at.RISE] + upper_s * air[LEVEL_FLOATS + at.RISE]
        sampled_s += below_s
        if left_s <= 0:
            break
        beyond, draw = layer + (1 if w > 0 else -1), draw + 1
        there = _spreading(interval, place, beyond, age_s, step_s)
        mobility = between(later, earlier, place.nearest, place.share, level + at.MOBILITY)
        level = SURFACE_FLOATS + LEVEL_FLOATS * beyond
        passing = there * between(later, earlier, place.nearest, place.share, level + at.MOBILITY)
        if beyond <= _TOP_LAYER and uniform(balanced(seed, rank, draw)) * spreading * mobility < passing:
            layer, spreading = beyond, there
        else:
            w = -w

    bits, spread = scrambled(seed, rank + 2**21), air[at.SIGMA] / math.sqrt(2)
    old, fresh = (kept * spread if start == 0 else kept), spread * math.sqrt(1 - kept**2)
    p.u, p.v = old * p.u + fresh * normal(bits), old * p.v + fresh * normal(bits << np.uint64(12))
    columns, rows = (p.u * step_s - x_m) * ground[at.COLUMNS_A_METRE], (p.v * step_s - y_m) * ground[at.ROWS_A_METRE]
    p.columns_a_step, p.rows_a_step, p.column, p.row = columns / span, rows / span, p.column + columns, p.row + rows
    p.longitude += columns * ground[at.LONGITUDE_A_COLUMN] + rows * ground[at.LONGITUDE_A_ROW]
    p.latitude += columns * ground[at.LATITUDE_A_COLUMN] + rows * ground[at.LATITUDE_A_ROW]
    z = min(abs(z - rise_m * stretch), LEVELS_M[_TOP_LAYER + 1])
    while z > LEVELS_M[layer + 1]:
        layer += 1
    while z < FLOORS_M[layer]:
        layer -= 1
    p.height_m, p.layer = z, layer

    foot = sampled_s * AIR_KG_A_MOLE / (ground[at.DRY_DENSITY] * SAMPLED_SHARE * depth_m)
    if sampled_s and p.plume_m < SAMPLED_SHARE * LEVELS_M[_TOP_LAYER + 1]:
        level = SURFACE_FLOATS + LEVEL_FLOATS * layer
        scale_s = between(later, earlier, place.nearest, place.share, level + at.TIME_SCALE)
        age_s += STEP_S / 2
        foot, p.plume_m = diluted(foot, p.plume_m, age_s, sampled_s, sigma, scale_s, depth_m, air[at.DENSITY])
    return foot, sampled_s, FLOORS_M[layer] < depth_m * stretch


@inlined
def _add(sums: np.ndarray, x: float, y: float, stretch: float, values: tuple[float, ...]) -> None:
    (column, right), (row, up) = _between_knots(x, stretch, len(sums)), _between_knots(y, stretch, len(sums))
    for channel in range(len(values)):
        lower, upper = (1 - up) * values[channel], up * values[channel]
        sums[row, column, channel] += (1 - right) * lower
        sums[row, column + 1, channel] += right * lower
        sums[row + 1, column, channel] += (1 - right) * upper
        sums[row + 1, column + 1, channel] += right * upper


@inlined
def _between_knots(offset_cells: float, stretch: float, count: int) -> tuple[int, float]:
    """The knot before, and the share of the next. Sharing tells where in a wide knot a plume lies."""
    place, width = knots_from(offset_cells, stretch)
    place += (count - 1) / 2
    before = int(place)
    return before, min(max(0.5 + (place - before - 0.5) * width / (width - 0.999), 0.0), 1.0)
