"""A `ramgeo.in` as a section, and on its own grid as RAMGEO discretises it."""

import math
from collections.abc import Callable

import numpy as np

from farfield.files.errors import InputError
from farfield.ocean.options import MAX_VALUES
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.section import ATTENUATION, SPEED, Layers, Section
from farfield.ocean.solver import SMOOTHINGS, STARTER_POWER, Grid, require_size
from farfield.pe.pade import pade_step

_ZEROS = (-3.0, -1.5)
# Rounding grows with the step's gains and as the cells shrink. Beyond these, single precision is not enough.
_SINGLE_MAX_GAIN, _SINGLE_MIN_K_DZ = 100.0, 0.04
_ROUNDING = 1e-9
_JUMP_M = 1e-3
_DEAD_DB = 80.0  # each way, so an echo from beyond is lost in rounding


def ramgeo_section(deck: Ramgeo, prepare: Callable[[np.ndarray], np.ndarray] | None = None) -> Section:
    """The file's environment, with no absorption in the water. `prepare` may first move each block's points."""
    sets = [[(prepare or _with_thin_jumps)(block) for block in profiles[1:]] for profiles in deck.sets]
    levels = np.unique(np.concatenate([[0.0], *(blocks[0][0] for blocks in sets)]))
    knots = [np.unique(np.concatenate([[0.0], *(block[0] for block in blocks[1:])])) for blocks in sets]
    most = max(map(len, knots))
    if len(sets) * (len(levels) + most) > MAX_VALUES / 5:
        raise InputError(f"{deck.path}: its profiles have too many different depths; give them on the same depths")
    depth_m = np.array([np.append(depths, depths[-1:].repeat(most - len(depths))) for depths in knots])
    seabed = [[np.interp(at, *blocks[i]) for at, blocks in zip(depth_m, sets, strict=True)] for i in (1, 2, 3)]
    speed_m_s = np.array([np.interp(levels, *blocks[0]) for blocks in sets])
    starts_m = np.array([profiles.start_m for profiles in deck.sets])
    floor = _with_thin_jumps(deck.floor)
    return Section(*floor, starts_m, levels, speed_m_s, np.zeros_like(speed_m_s), Layers(depth_m, np.array(seabed)))  # type: ignore[call-arg]


def _with_thin_jumps(block: np.ndarray) -> np.ndarray:
    """Part the points that share a position, so that interpolation is defined."""
    spread = _JUMP_M * np.arange(block.shape[1])
    repeated = (np.diff(block[0]) == 0).any()
    return np.stack([np.maximum.accumulate(block[0] - spread) + spread, block[1]]) if repeated else block


def _at_nodes(block: np.ndarray, dz_m: float) -> np.ndarray:
    """Each point moves to its nearest node, or to the next if the point before it took that one."""
    values, previous = {0: block[1, 0]}, -1
    for depth_m, value in block.T.tolist():
        node = int(depth_m / dz_m + 0.5 + _ROUNDING)
        previous = node + (node == previous)
        values[previous] = value
    return np.array(sorted(values.items())).T * [[dz_m], [1]]


def _live_depth_m(seabed: Layers, frequency_hz: float) -> np.ndarray:
    """How far under the floor sound still matters. A grid deep enough for a slope's foot is mostly dead at its top."""
    half_space_db_m = seabed.values[ATTENUATION, :, -1] * frequency_hz / seabed.values[SPEED, :, -1]
    return seabed.depth_m[:, -1] + _DEAD_DB / np.maximum(half_space_db_m, 1e-12)


def node_count(deck: Ramgeo) -> int:
    return int(deck.bottom_m / deck.dz_m - 0.5 + _ROUNDING)


def field_nodes(deck: Ramgeo) -> np.ndarray:
    """Those of `tl.grid`, which counts the surface as its first."""
    plotted = min(int(deck.field_bottom_m / deck.dz_m - 0.5 + _ROUNDING), node_count(deck) + 1)
    return np.arange(deck.depth_stride, plotted + 1, deck.depth_stride) - 1


def on_ramgeo_grid(deck: Ramgeo) -> tuple[Section, Grid]:
    name, dr_m, dz_m = str(deck.path), deck.dr_m, deck.dz_m
    require_size(name, deck.bottom_m / dz_m, deck.range_m / dr_m, "raise dz or dr, or lower zmax or rmax")
    nodes, outputs = node_count(deck), max(math.ceil(deck.range_m / dr_m - _ROUNDING), 2)
    if nodes < 4:
        raise InputError(f"{name}: zmax is {deck.bottom_m:g} m, only {nodes} steps of dz; lower dz")
    for field, depth_m in (("zs", deck.source_depth_m), ("zr", deck.receiver_depth_m)):
        if not 0 <= depth_m < nodes * dz_m:
            raise InputError(f"{name}: {field} is {depth_m:g} m, outside the grid; put it above zmax, or raise zmax")

    section = ramgeo_section(deck, lambda block: _at_nodes(block, dz_m))
    edges_m = dr_m * np.arange(1, outputs + 1)
    floors = np.floor(section.floor_at(np.append(0, edges_m[:-1] + dr_m / 2)) / dz_m + _ROUNDING).clip(1, nodes - 1)
    wavenumber, zeros = 2 * math.pi * deck.frequency_hz / deck.reference_speed_m_s, _ZEROS[: deck.constraints]
    released = (edges_m[:-1] * (1 + _ROUNDING) >= deck.constraint_range_m) & (deck.constraint_range_m >= dr_m)
    steps = [pade_step(wavenumber * dr_m, deck.terms, some) for some in (zeros, ())[: 1 + int(released.any())]]
    single = max(abs(step.gains).max() for step in steps) <= _SINGLE_MAX_GAIN and wavenumber * dz_m >= _SINGLE_MIN_K_DZ
    return section, Grid(
        deck.frequency_hz,
        deck.reference_speed_m_s,
        dz_m,
        pade_step(wavenumber * dr_m, deck.terms, zeros, STARTER_POWER, SMOOTHINGS),
        steps,
        "single" if single else "double",
        edges_m,
        floors[0],
        floors[1:],
        section.profile_at(edges_m[:-1]),
        released.astype(np.int64),
        np.minimum(_live_depth_m(section.seabed, deck.frequency_hz), deck.bottom_m),
        np.zeros((len(deck.sets), 2)),
        nodes,
    )
