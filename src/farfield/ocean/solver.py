"""The parabolic equation in water, on any grid: from a point source to transmission loss."""

import math
from dataclasses import dataclass

import numpy as np

from farfield.files.errors import InputError
from farfield.ocean import legs
from farfield.ocean.options import MAX_NODES, MAX_STEPS
from farfield.ocean.section import LOSS_PER_DB_WAVELENGTH, Section
from farfield.pe.kernels import Outputs
from farfield.pe.march import Precision, Probes, lanes_for, plan_outputs, within_step_table, work_array
from farfield.pe.operator import lagrange_probes
from farfield.pe.pade import SMOOTHING, Step

SMOOTHINGS = 2
STARTER_POWER = -0.25
_QUIETEST_AMPLITUDE = 1e-20
_EXACT_DEG = 21.0  # our scheme has no dispersion at this angle, and little among the paths that travel far
_STEPS_A_COLUMN = 512  # a new column costs about seven


@dataclass(frozen=True)
class Grid:
    """A section made ready to march. The starter reaches `edges_m[0]`, and step i ends at `edges_m[i + 1]`.

    `floors` (in cells), `profiles` and `kinds` (indices of `steps`) run by step. The column ends `seabed_depth_m` under
    the floor. With `nodes` it has no more than those, and the scheme is RAMGEO's; without, the scheme is ours.
    """

    frequency_hz: float
    reference_speed_m_s: float
    dz_m: float
    starter: Step
    steps: list[Step]
    precision: Precision
    edges_m: np.ndarray
    source_floor: float
    floors: np.ndarray
    profiles: np.ndarray
    kinds: np.ndarray
    seabed_depth_m: np.ndarray
    sponge_m: np.ndarray
    nodes: int | None = None

    @property
    def wavenumber(self) -> float:
        return 2 * math.pi * self.frequency_hz / self.reference_speed_m_s

    def probes(self, depths_m: np.ndarray) -> Probes:
        """The field is odd about the surface, which has no row."""
        probes = lagrange_probes(np.asarray(depths_m) / self.dz_m, 6 if self.nodes is None else 2)
        return Probes(np.maximum(abs(probes.nodes) - 1, 0), probes.weights * np.sign(probes.nodes))


def require_size(name: str, nodes: float, steps: float, remedy: str) -> None:
    for count, limit, what in ((nodes, MAX_NODES, "nodes in depth"), (steps, MAX_STEPS, "range steps")):
        if not count <= limit:
            raise InputError(f"{name}: the grid needs {count:.3g} {what}, over the limit of {limit:,}; {remedy}")


def pressure(
    section: Section,
    grid: Grid,
    source_depth_m: float,
    at_steps: np.ndarray,
    probes: Probes,
    counts: np.ndarray | None = None,
) -> np.ndarray:
    """√r times the pressure at the first `counts` probes, output after output. Step 0 is the starter's range."""
    medium, counts = _medium(section, grid), np.full(len(at_steps), len(probes.nodes)) if counts is None else counts
    read = 0 if grid.nodes is None else int(probes.nodes.max(initial=0))  # RAMGEO's field goes on into the seabed
    march = _legs(grid, medium, read, grid.profiles, grid.kinds, grid.floors, grid.steps, grid.precision)
    kinds = np.array([0] * SMOOTHINGS + [1])
    start_floors = np.full(len(kinds), grid.source_floor)
    steps = [SMOOTHING, grid.starter]
    start = _legs(grid, medium, read, 0 * kinds, kinds, start_floors, steps, "double")

    field = np.zeros(max(march.nodes.max(), start.nodes.max()), complex)
    source = grid.probes(np.array([source_depth_m]))
    np.add.at(field, source.nodes[0], source.weights[0])
    terms, started = grid.starter.poles.size, np.searchsorted(at_steps, 0, side="right")
    first = plan_outputs(np.full(started, len(kinds)), probes, counts[:started])
    rest = plan_outputs(at_steps[started:], probes, counts[started:])
    stages: tuple[tuple[legs.Legs, Outputs, Precision], ...] = (start, first, "double"), (march, rest, grid.precision)
    for stage, outputs, precision in stages:
        work = work_array(len(field), terms, precision)
        legs.run(field, stage is start, medium, stage, outputs, work, lanes_for(terms))
    return np.concatenate([first.values, rest.values]) * np.float32(
        math.sqrt(2 * math.pi / grid.wavenumber) / grid.dz_m
    )


def loss_db(scaled_pressure: np.ndarray, range_m: np.ndarray) -> np.ndarray:
    """TL re 1 m from the result of `pressure`."""
    return 10 * np.log10(range_m, dtype=np.float32) - 20 * np.log10(abs(scaled_pressure) + _QUIETEST_AMPLITUDE)


def _medium(section: Section, grid: Grid) -> legs.Medium:
    units = np.array([1 / grid.reference_speed_m_s, 1, LOSS_PER_DB_WAVELENGTH])[:, None]
    loss = section.absorption_db_km * section.speed_m_s * (LOSS_PER_DB_WAVELENGTH / (1000 * grid.frequency_hz))
    kappa = (grid.wavenumber * grid.dz_m) ** 2
    return legs.Medium(
        grid.nodes is not None,
        kappa,
        kappa * math.sin(math.radians(_EXACT_DEG)) ** 2 / 20,
        section.depth_m / grid.dz_m,
        np.ascontiguousarray(section.speed_m_s / grid.reference_speed_m_s),
        np.ascontiguousarray(loss),
        np.ascontiguousarray(section.seabed.depth_m / grid.dz_m),
        np.ascontiguousarray(section.seabed.values.transpose(1, 0, 2) * units),
        grid.sponge_m / grid.dz_m,
        np.ceil(grid.seabed_depth_m / grid.dz_m).astype(np.int64) + 2,
    )


def _legs(
    grid: Grid,
    medium: legs.Medium,
    deepest_read: int,
    profiles: np.ndarray,
    kinds: np.ndarray,
    floors: np.ndarray,
    steps: list[Step],
    precision: Precision,
) -> legs.Legs:
    starts = np.append(0, np.flatnonzero(np.diff(profiles) | np.diff(kinds)) + 1)
    if grid.nodes is not None:
        starts = np.union1d(starts, np.arange(0, len(floors), _STEPS_A_COLUMN))
    profile, terms = profiles[starts], grid.starter.poles.size
    nodes = np.maximum.reduceat(floors, starts).astype(np.int64).clip(deepest_read) + medium.seabed_cells[profile]
    coefficients = np.zeros((2, len(steps), terms), complex)
    for kind, step in enumerate(steps):
        coefficients[:, kind, : step.poles.size] = step.poles, step.gains
    # Nothing is read within a smoothing step, so it borrows its neighbour's table.
    undone = np.stack([within_step_table(steps[-1] if step is SMOOTHING else step, precision) for step in steps])
    return legs.Legs(
        np.append(starts, len(floors)),
        profile,
        kinds[starts],
        nodes.clip(max=grid.nodes),
        floors,
        coefficients[0],
        coefficients[1],
        undone,
    )
