"""Follow one receptor's particles back through the weather, gridding their influence as they go."""

import math
from dataclasses import dataclass

import numpy as np

from farfield.earth.weather.grid import Grid, Window
from farfield.factory.seeds import random_stream
from farfield.files.errors import InputError, require_between
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.draws import GROUP
from farfield.footprint.frames import Frame, Frames
from farfield.footprint.gridding import Gridder
from farfield.footprint.levels import LEVELS_M, LOW_LEVELS
from farfield.footprint.options import MOST_CELLS, MOST_HOURS, MOST_PARTICLES
from farfield.footprint.particles import DONE, FOOT, NEEDS_LEVELS, STEP_S, Interval, march
from farfield.footprint.receptors import Receptor
from farfield.footprint.release import release

_MOST_ROWS_AT_ONCE = 250_000
_MOST_TRAJECTORY_ROWS = 50_000_000
_SPARE_M, _SPARE_NODES = 15_000, 1


@dataclass(frozen=True)
class Run:
    """What a run is asked for, apart from its receptor and cells."""

    hours: float = 24
    particles: int = 1000
    seed: int = 0
    summed: bool = False
    near_field: bool = True
    smoothing: float = 1.0
    trajectories: bool = False

    @property
    def minutes(self) -> int:
        return round(60 * abs(self.hours))  # STILT counts backward hours as negative

    def check(self, cells: Cells) -> None:
        require_between("hours", abs(self.hours), 1 / 60, MOST_HOURS, "h")
        require_between("particles", self.particles, 2, MOST_PARTICLES)
        require_between("smoothing", self.smoothing, 0, 10, "times STILT's")
        values = cells.rows * cells.columns * (1 if self.summed else math.ceil(self.minutes / 60))
        if values > MOST_CELLS:
            raise InputError(
                f"the footprint would hold {values:,} values, more than {MOST_CELLS:,}; "
                "coarsen the grid or sum the hours"
            )
        if self.trajectories and self.minutes * self.particles > _MOST_TRAJECTORY_ROWS:
            raise InputError(
                f"the trajectories would have more than {_MOST_TRAJECTORY_ROWS:,} rows; use fewer particles"
            )


@dataclass(frozen=True)
class Traced:
    """`layers` are [hour back, row, column]. `total` includes the influence that fell outside the cells."""

    layers: np.ndarray
    total: float
    release_height_m: float
    particles: np.ndarray
    rows: np.ndarray | None


def trace(frames: Frames, receptor: Receptor, cells: Cells, run: Run) -> Traced:
    weather, end_s = frames.weather, seconds_of(receptor.time)
    times_s = weather.times_covering(end_s - run.minutes * STEP_S, end_s)
    random = random_stream(run.seed, receptor.name)
    row, column = weather.locate(receptor.latitude, receptor.longitude)
    first_window = _spare(weather.grid, weather.grid.window(row, row, column, column))
    particles = release(frames, receptor, run.particles, random, first_window)
    particles["longitude"] = cells.own_longitude(receptor.longitude)
    seed = random.integers(2**64, dtype=np.uint64)
    gridder, kept = Gridder(cells, run.minutes, not run.summed, run.smoothing), []
    total, done, release_height_m = 0.0, 0, float(particles["true_height_m"].min())
    for later_s, earlier_s in zip(times_s[:0:-1], times_s[-2::-1], strict=True):
        # A minute belongs to the interval that holds its middle.
        last = min(math.floor((end_s - earlier_s) / STEP_S + 0.5), run.minutes)
        while done < last:
            minutes = min(last - done, max(_MOST_ROWS_AT_ONCE // run.particles, 1))
            rows = np.empty((4, minutes, run.particles), np.float32)
            cursor, status = np.zeros(3 + GROUP, int), None
            cursor[0] = done + 1
            while status != DONE:
                ahead = last - done, (later_s - earlier_s) / STEP_S
                interval = _interval(frames, particles, (later_s, earlier_s), end_s, ahead, status == NEEDS_LEVELS)
                status = march(particles, cursor, seed, interval, rows, run.near_field)
            gridder.add(rows)
            total, done = total + float(rows[FOOT].sum(dtype=float)), done + minutes
            kept += [rows] * run.trajectories
    return Traced(
        gridder.layers,
        total / run.particles,
        release_height_m,
        particles,
        np.concatenate(kept, axis=1) if kept else None,
    )


def _interval(
    frames: Frames,
    particles: np.ndarray,
    times_s: tuple[float, float],
    end_s: float,
    ahead: tuple[float, float],
    high: bool,
) -> Interval:
    """Frames that hold the particles now. Those that must be read reach as far as the particles are heading."""
    grid = frames.weather.grid
    moving = particles[particles["left_in_minute"] == 0] if particles["left_in_minute"].any() else particles
    moving = moving if len(moving) else particles[:1]

    def reach(*minutes: float) -> Window:
        rows, columns = (moving[name] + np.outer(minutes, moving[f"{name}s_a_step"]) for name in ("row", "column"))
        return grid.window(rows.min(), rows.max(), columns.min(), columns.max())

    levels = len(LEVELS_M) if high or moving["layer"].max() + 4 > LOW_LEVELS else LOW_LEVELS
    needed, ample = reach(0.5), _spare(grid, reach(0.5, sum(ahead)))
    later, earlier = (frames.get(time_s, needed, ample, levels) for time_s in times_s)
    return interval_between(later, earlier, times_s, end_s, grid)


def interval_between(later: Frame, earlier: Frame, times_s: tuple[float, float], end_s: float, grid: Grid) -> Interval:
    span_s, earlier_s = times_s[0] - times_s[1], times_s[1]
    share = (end_s + STEP_S / 2 - earlier_s) / span_s
    limits = (-math.inf, math.inf) if grid.periodic else (0.0, grid.columns - 1.0)
    origins = [(frame.window.row, frame.window.column) for frame in (later, earlier)]
    return Interval(
        later.nodes, origins[0], earlier.nodes, origins[1], share, -STEP_S / span_s, grid.rows - 1.0, limits
    )


def _spare(grid: Grid, window: Window) -> Window:
    return grid.widened(window, max(round(_SPARE_M / grid.step_m), _SPARE_NODES))
