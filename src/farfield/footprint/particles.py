"""March particles back in time, a minute a step.

STILT renews a particle's vertical velocity ten times in each Lagrangian time scale T. Here a particle carries a clock
that ticks every T / 2 of its own layer, and each tick keeps 0.6 of the velocity. That gives the diffusivity σ² T
exactly, with a fifth of the steps and no exponential. The clock runs on across interfaces, so with Thomson's rule a
well-mixed state is exactly steady.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from farfield.compiling import cached, inlined
from farfield.footprint import levels as at
from farfield.footprint.blending import between, blend
from farfield.footprint.dilution import diluted
from farfield.footprint.draws import GROUP, balanced, normal, rank_by_height, scrambled, uniform
from farfield.footprint.levels import LEVEL_FLOATS, LEVELS_M, LOW_LEVELS, MODEL_TOP_M, SAMPLED_SHARE, SURFACE_FLOATS
from farfield.footprint.weather.columns import SCREEN_M

STEP_S = 60.0
PARTICLE = np.dtype(
    [
        *((name, "f8") for name in ("column", "row", "latitude", "longitude")),
        ("height_m", "f8"),  # nominal, as the levels are
        ("w", "f8"),  # over σw
        ("clock", "f8"),  # the share of a tick that is left
        *((name, "f4") for name in ("u", "v", "columns_a_step", "rows_a_step", "plume_m", "weight")),
        *((name, "f4") for name in ("true_height_m", "pressure_pa", "heading_for_m")),
        ("layer", "i4"),
        ("left_in_minute", "i4"),  # 0 while it is inside the weather's domain
    ],
    align=True,
)
LONGITUDE, LATITUDE, FOOT, HEIGHT = range(4)  # of a minute's rows
DONE, NEEDS_WINDOW, NEEDS_LEVELS = range(3)

_TICK = 0.5
_KEPT = (2 - _TICK) / (2 + _TICK)
_FRESH = math.sqrt(1 - _KEPT**2)
HORIZONTAL_SCALE_S = 10_800
_HORIZONTAL_KEPT = math.exp(-STEP_S / HORIZONTAL_SCALE_S)
_HORIZONTAL_FRESH = math.sqrt((1 - _HORIZONTAL_KEPT**2) / 2)
AIR_KG_A_MOLE = 0.02884
_DEEPEST_PLUME_M = SAMPLED_SHARE * LEVELS_M[LOW_LEVELS - 1]
FLOORS_M = np.concatenate([[0], LEVELS_M[1:]])
_PER_THICKNESS = 1 / np.diff(LEVELS_M)
_CROSSING_DRAWS, _HORIZONTAL_DRAWS = 2**20 + 1, 2**21


class Interval(NamedTuple):
    """Two frames, and where their windows start. The later has the weight `share + minute × share_a_minute`."""

    later: np.ndarray
    later_origin: tuple[int, int]
    earlier: np.ndarray
    earlier_origin: tuple[int, int]
    share: float
    share_a_minute: float
    last_row: float
    column_limits: tuple[float, float]


@inlined
def _corners(nodes: np.ndarray, origin: tuple[int, int], row: int, column: int) -> tuple[int, int, int, int]:
    """Where a cell's corners start in a frame. The first is -1 if the frame lacks the cell."""
    rows, columns, floats = nodes.shape
    row, column = row - origin[0], column - origin[1]
    first = (row * columns + column) * floats
    held = 0 <= row < rows - 1 and 0 <= column < columns - 1
    return first if held else -1, first + floats, first + columns * floats, first + (columns + 1) * floats


class Place(NamedTuple):
    """A place and time between eight nodes: four of the later frame, then four of the earlier."""

    corners: tuple[int, ...]
    weights: tuple[float, ...]
    nearest: tuple[int, int]
    share: float


@inlined
def place_in(interval: Interval, y: float, x: float, share: float) -> Place:
    row, column = math.floor(min(y, interval.last_row - 1)), math.floor(min(x, interval.column_limits[1] - 1))
    later = _corners(interval.later, interval.later_origin, row, column)
    earlier = _corners(interval.earlier, interval.earlier_origin, row, column)
    y, x, rest = y - row, x - column, 1 - share
    a, b, c, d = (1 - y) * (1 - x), (1 - y) * x, y * (1 - x), y * x
    weights = a * share, b * share, c * share, d * share, a * rest, b * rest, c * rest, d * rest
    up, right = y >= 0.5, x >= 0.5
    nearest = (
        later[0] + up * (later[2] - later[0]) + right * (later[1] - later[0]),
        earlier[0] + up * (earlier[2] - earlier[0]) + right * (earlier[1] - earlier[0]),
    )
    return Place(later + earlier, weights, nearest, share)


@cached(*(f"farfield.footprint.{name}" for name in ("blending", "dilution", "draws", "levels", "weather.columns")))
def march(
    particles: np.ndarray, cursor: np.ndarray, seed: np.uint64, interval: Interval, rows: np.ndarray, near_field: bool
) -> int:
    """Fill `rows`, which are [quantity, minute, particle], or stop where more weather is needed.

    `cursor` holds the first row's minute, the turn and the rank to go on from, and that turn's order of particles.
    In a turn one group moves for one minute.
    """
    later, earlier, order = interval.later, interval.earlier, cursor[3:]
    top_layer = (min(later.shape[2], earlier.shape[2]) - SURFACE_FLOATS) // LEVEL_FLOATS - 2
    (west, east), north = interval.column_limits, interval.last_row
    for turn in range(cursor[1], rows.shape[1] * -(-len(particles) // GROUP)):
        first, line = turn // rows.shape[1] * GROUP, turn % rows.shape[1]
        group, minute = particles[first : first + GROUP], cursor[0] + line
        share, turn_seed = interval.share + minute * interval.share_a_minute, scrambled(seed, (first << 20) + minute)
        if not cursor[2]:
            rank_by_height(group["heading_for_m"], order)
        for rank in range(cursor[2], len(group)):
            p, index = group[order[rank]], first + order[rank]
            y, x = p.row + 0.5 * p.rows_a_step, p.column + 0.5 * p.columns_a_step  # the middle of the step
            if not p.left_in_minute and 0 <= y <= north and west <= x <= east:
                place = place_in(interval, y, x, share)
                too_high = p.layer + 2 > top_layer and top_layer < len(LEVELS_M) - 2
                if too_high or min(place.corners[0], place.corners[4]) < 0:
                    cursor[1], cursor[2] = turn, rank
                    return NEEDS_LEVELS if too_high else NEEDS_WINDOW
                ground = blend(later, earlier, place.corners, place.weights, 0)
                if not math.isnan(ground[at.TERRAIN]):
                    foot = _step(p, later, earlier, place, ground, top_layer, minute, near_field, (turn_seed, rank))
                    rows[LONGITUDE, line, index], rows[LATITUDE, line, index] = p.longitude, p.latitude
                    rows[FOOT, line, index], rows[HEIGHT, line, index] = foot * p.weight, p.true_height_m
                    continue
            p.left_in_minute = p.left_in_minute or minute
            rows[LONGITUDE, line, index] = rows[LATITUDE, line, index] = rows[HEIGHT, line, index] = np.nan
            rows[FOOT, line, index] = 0
        cursor[2] = 0
    return DONE


@inlined
def _step(
    p: Any,
    later: np.ndarray,
    earlier: np.ndarray,
    place: Place,
    ground: tuple[float, ...],
    top_layer: int,
    minute: int,
    near_field: bool,
    stream: tuple[np.uint64, int],
) -> float:
    """Move a particle through one minute, and return its influence.

    As in STILT, winds are interpolated, but the mixing depth and vertical turbulence are those of the nearest node.
    """
    shrink = 1 - ground[at.TERRAIN] * (1 / MODEL_TOP_M)
    stretch = 1 / shrink
    depth_m = between(later, earlier, place.nearest, place.share, at.DEPTH)
    z, w, clock, layer = p.height_m, p.w, p.clock, np.intp(p.layer)
    left_s, sampled_s, x_m, y_m, rise_m = STEP_S, 0.0, 0.0, 0.0, 0.0
    (seed, rank), ticks, crossings = stream, 0, _CROSSING_DRAWS
    while True:
        level = SURFACE_FLOATS + LEVEL_FLOATS * layer
        air = blend(later, earlier, place.corners, place.weights, level)
        sigma = between(later, earlier, place.nearest, place.share, level + at.SIGMA)
        scale_s = between(later, earlier, place.nearest, place.share, level + at.TIME_SCALE)
        motion = sigma * stretch, _TICK * scale_s, SAMPLED_SHARE * depth_m * stretch
        z, w, clock, left_s, ticks, lower_s, upper_s, below_s = stay(layer, motion, z, w, clock, left_s, stream, ticks)
        x_m += lower_s * air[at.U] + upper_s * air[LEVEL_FLOATS + at.U]
        y_m += lower_s * air[at.V] + upper_s * air[LEVEL_FLOATS + at.V]
        rise_m += lower_s * air[at.RISE] + upper_s * air[LEVEL_FLOATS + at.RISE]
        sampled_s += below_s
        if left_s <= 0:
            break
        # Thomson's rule: pass with the ratio of ρ σw beyond the interface to that before it.
        step = 1 if w > 0 else -1
        level += step * LEVEL_FLOATS
        beyond = between(later, earlier, place.nearest, place.share, level + at.MOBILITY)
        before = between(later, earlier, place.nearest, place.share, level - step * LEVEL_FLOATS + at.MOBILITY)
        crossings += 1
        if layer + step <= top_layer and uniform(balanced(seed, rank, crossings)) * before < beyond:
            layer += step
        else:
            w = -w

    _drift(p, ground, x_m, y_m, air[at.SIGMA], minute, scrambled(seed, _HORIZONTAL_DRAWS + rank))
    z = min(abs(z - rise_m * stretch), LEVELS_M[top_layer + 1])
    up = (z - LEVELS_M[layer]) * _PER_THICKNESS[layer]
    p.pressure_pa = air[at.PRESSURE] + up * (air[LEVEL_FLOATS + at.PRESSURE] - air[at.PRESSURE])
    while z > LEVELS_M[layer + 1]:
        layer += 1
    while z < FLOORS_M[layer]:
        layer -= 1
    p.height_m, p.true_height_m, p.w, p.clock, p.layer = z, z * shrink, w, clock, layer
    p.heading_for_m = z + w * sigma * _TICK * scale_s * (clock + _KEPT / (1 - _KEPT))

    foot = sampled_s * AIR_KG_A_MOLE / (ground[at.DRY_DENSITY] * SAMPLED_SHARE * depth_m)
    if near_field and p.plume_m < _DEEPEST_PLUME_M and sampled_s:
        foot, p.plume_m = diluted(foot, p.plume_m, minute * STEP_S, sampled_s, sigma, scale_s, depth_m, air[at.DENSITY])
    return foot


@inlined
def stay(
    layer: int,
    motion: tuple[float, float, float],
    z: float,
    w: float,
    clock: float,
    left_s: float,
    stream: tuple[np.uint64, int],
    ticks: int,
) -> tuple[float, float, float, float, int, float, float, float]:
    """Fly within a layer, until its edge or the minute's end.

    After the new state come the seconds to count the winds of the lower and upper levels for, and those spent in the
    sampled layer.
    """
    speed, tick_s, sampled_top = motion
    floor, level, ceiling = FLOORS_M[layer], LEVELS_M[layer], LEVELS_M[layer + 1]
    windy_s, lifted, sampled_s = 0.0, 0.0, 0.0
    while True:
        flight_s = min(left_s, clock * tick_s)
        reached = z + w * speed * flight_s
        if layer == 0:  # the ground is a mirror
            w, reached = math.copysign(w, w * reached), abs(reached)
        crossing = not floor <= reached <= ceiling
        if crossing:
            edge = ceiling if reached > ceiling else floor
            flight_s, reached = flight_s * (edge - z) / (reached - z), edge
        middle = 0.5 * (z + reached)
        windy_s += flight_s * min(middle * (1 / SCREEN_M), 1.0)  # below 10 m the wind falls to nothing
        lifted += flight_s * max(middle - level, 0.0)
        sampled_s += flight_s if middle < sampled_top else 0.0
        z, left_s = reached, left_s - flight_s
        if crossing or left_s <= 0:
            upper_s = lifted * _PER_THICKNESS[layer]
            return z, w, max(clock - flight_s / tick_s, 0.0), left_s, ticks, windy_s - upper_s, upper_s, sampled_s
        w, clock, ticks = _KEPT * w + _FRESH * normal(balanced(stream[0], stream[1], ticks)), 1.0, ticks + 1


@inlined
def _drift(
    p: Any, ground: tuple[float, ...], x_m: float, y_m: float, sigma: float, minute: int, bits: np.uint64
) -> None:
    """Move against the wind's run, and with the horizontal turbulence, whose σ is σw / √2."""
    if minute == 1:
        p.u, p.v = p.u * sigma / math.sqrt(2), p.v * sigma / math.sqrt(2)
    p.u = _HORIZONTAL_KEPT * p.u + _HORIZONTAL_FRESH * sigma * normal(bits)
    p.v = _HORIZONTAL_KEPT * p.v + _HORIZONTAL_FRESH * sigma * normal(bits << np.uint64(12))
    columns, rows = (p.u * STEP_S - x_m) * ground[at.COLUMNS_A_METRE], (p.v * STEP_S - y_m) * ground[at.ROWS_A_METRE]
    p.columns_a_step, p.rows_a_step, p.column, p.row = columns, rows, p.column + columns, p.row + rows
    p.longitude += columns * ground[at.LONGITUDE_A_COLUMN] + rows * ground[at.LONGITUDE_A_ROW]
    p.latitude += columns * ground[at.LATITUDE_A_COLUMN] + rows * ground[at.LATITUDE_A_ROW]
