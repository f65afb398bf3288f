"""Drive the engine along a section. The floor may move at every step, so this loop is compiled."""

from typing import NamedTuple

import numpy as np

from farfield.compiling import cached, inner
from farfield.ocean import rows
from farfield.pe import kernels


class Medium(NamedTuple):
    """A section in the units of `rows.py`. Arrays run by profile; `seabed` is [profile, property, knot].

    From `seabed_cells` below the floor nothing changes with depth.
    """

    ramgeo: bool
    kappa: float
    extra_coupling: float
    levels: np.ndarray
    speed: np.ndarray
    loss: np.ndarray
    knots: np.ndarray
    seabed: np.ndarray
    sponge: np.ndarray
    seabed_cells: np.ndarray


class Legs(NamedTuple):
    """Leg i takes steps `edges[i]` to `edges[i + 1]`, with one profile, kind of step and number of nodes.

    `floors` is the floor's depth in cells for each step. `poles`, `gains` and `undone` run by kind.
    """

    edges: np.ndarray
    profile: np.ndarray
    kind: np.ndarray
    nodes: np.ndarray
    floors: np.ndarray
    poles: np.ndarray
    gains: np.ndarray
    undone: np.ndarray


class _Scratch(NamedTuple):
    water: np.ndarray
    table: np.ndarray
    cells: np.ndarray
    mass: np.ndarray
    depth: np.ndarray
    alpha: np.ndarray


@cached("farfield.pe.lanes", "farfield.pe.kernels", "farfield.ocean.rows", "farfield.ocean.section")
def run(
    field: np.ndarray,
    from_source: bool,
    medium: Medium,
    legs: Legs,
    outputs: kernels.Outputs,
    work: np.ndarray,
    lanes: tuple,
) -> None:
    """March `field` in place. It is as long as the tallest column, and with `from_source` holds a source's weights."""
    size, values = field.size, 4 if medium.ramgeo else rows.CELL_VALUES
    scratch = _Scratch(
        np.empty((3, size + 3)),
        np.empty((values, medium.seabed_cells.max())),
        np.empty((values, size + 2)),
        np.empty((3, size)),
        np.empty((3, size), np.complex128),
        np.ones(size),
    )
    floors, top = legs.floors, np.int64(0)
    for leg in range(len(legs.profile)):
        profile, kind, nodes = legs.profile[leg], legs.kind[leg], legs.nodes[leg]
        step, end = legs.edges[leg], legs.edges[leg + 1]
        first_floor = floors[step]
        _enter_profile(medium, profile, first_floor, nodes, scratch)
        if from_source and leg == 0:
            rows.scale_source(field[:nodes], scratch.cells, scratch.alpha, scratch.water, medium.ramgeo)
        column, undone = kernels.open_column(field[:nodes], not medium.ramgeo, work, lanes), legs.undone[kind]
        kernels.set_step(column, legs.poles[kind], legs.gains[kind])
        kernels.set_operator(column, scratch.mass, scratch.depth, top, nodes, lanes)
        while True:
            stop = step + 1
            while stop < end and floors[stop] == floors[step]:
                stop += 1
            kernels.take_steps(column, step, stop, undone, scratch.alpha, outputs, lanes)
            if stop == end:
                break
            low, high = _move_floor(medium, profile, first_floor, floors[step], floors[stop], nodes, scratch)
            kernels.set_operator(column, scratch.mass, scratch.depth, low, high, lanes)
            step = stop
        kernels.read_field(column, field)
        field[nodes:] = 0


@inner
def _enter_profile(medium: Medium, profile: int, floor: float, nodes: int, scratch: _Scratch) -> None:
    knots, seabed, count = medium.knots[profile], medium.seabed[profile], medium.seabed_cells[profile]
    top = np.int64(0)
    rows.sample_water(medium.levels, medium.speed[profile], medium.loss[profile], scratch.water, nodes + 3)
    if medium.ramgeo:
        rows.seabed_nodes(scratch.table, count, knots, seabed)
    else:
        sponge = medium.sponge[profile, 0], medium.sponge[profile, 1]
        rows.seabed_elements(scratch.table, top, count, floor % 1, 0.0, knots, seabed, sponge)
    _place(medium, profile, floor, int(floor), top, nodes + 2, nodes, scratch)


@inner
def _move_floor(
    medium: Medium, profile: int, first_floor: float, old: float, new: float, nodes: int, scratch: _Scratch
) -> tuple[int, int]:
    """The layers follow the floor in whole cells, from where they lay at the leg's start. Returns the changed rows."""
    old_shift, shift = int(np.floor(old - first_floor + 0.5)), int(np.floor(new - first_floor + 0.5))
    stop = int(max(old, new)) + 1
    if shift != old_shift:
        stop = max(stop, int(first_floor) + max(shift, old_shift) + medium.seabed_cells[profile] + 1)
    return _place(medium, profile, new, int(first_floor) + shift, int(min(old, new)), stop, nodes, scratch)


@inner
def _place(
    medium: Medium, profile: int, floor: float, base: int, first: int, stop: int, nodes: int, scratch: _Scratch
) -> tuple[int, int]:
    """Renew cells `first` to `stop`, with the seabed's table starting at cell `base`, and then their rows."""
    cells, cut, stop, count = scratch.cells, int(floor), min(stop, nodes + 2), medium.seabed_cells[profile]
    rows.water_cells(cells, scratch.water, first, cut + 1, medium.ramgeo)
    if medium.ramgeo:
        rows.copy_cells(cells, scratch.table, count, base + 1, cut + 1, stop)
        low, high = max(first - 2, 0), min(stop, nodes)
        rows.ramgeo_rows(cells, medium.kappa, low, high, scratch.mass, scratch.depth, scratch.alpha)
        return low, high
    if stop > cut + 1:
        rows.copy_cells(cells, scratch.table, count, base, cut + 1, stop)
    knots, seabed = medium.knots[profile], medium.seabed[profile]
    rows.seabed_elements(cells, cut, cut + 1, floor, floor, knots, seabed, (np.inf, 1.0))
    rows.add_water_piece(cells, scratch.water, floor)
    low, high = max(first - 1, 0), min(stop, nodes)
    rows.element_rows(
        cells, medium.kappa, medium.extra_coupling, low, high, scratch.mass, scratch.depth, scratch.alpha[:nodes]
    )
    return max(low - 1, 0), min(high + 1, nodes)
