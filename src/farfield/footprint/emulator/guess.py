"""The first guess at a footprint: what a bundle of trajectories meets in the whole period's weather, on the knots."""

from functools import lru_cache

import numpy as np

from farfield.earth.weather.grid import METRES_A_DEGREE
from farfield.factory.seeds import random_stream
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.emulator.bundle import LOST, advance
from farfield.footprint.emulator.knots import knot_edges, stretch_of
from farfield.footprint.frames import Frames
from farfield.footprint.levels import LOW_LEVELS
from farfield.footprint.options import GUESSED, TRAJECTORIES, knot_count
from farfield.footprint.particles import STEP_S
from farfield.footprint.receptors import Receptor
from farfield.footprint.release import release
from farfield.footprint.transport import interval_between, spare

_STEPS_AN_AGE, _LONGEST_STEP_MINUTES = 6, 15


@lru_cache(8)
def _ages_minutes(minutes: int) -> np.ndarray:
    """The edges of the steps, which lengthen as the knots widen."""
    ages = [0]
    while ages[-1] < minutes:
        ages.append(min(ages[-1] + min(max(ages[-1] // _STEPS_AN_AGE, 1), _LONGEST_STEP_MINUTES), minutes))
    return np.array(ages)


@lru_cache(8)
def _scales(cells: int, cell_km: float) -> np.ndarray:
    widths_km = cell_km * np.diff(knot_edges(cells))
    return 1 / np.multiply.outer([*GUESSED.values()], TRAJECTORIES * np.outer(widths_km, widths_km)).astype(np.float32)


def first_guess(frames: Frames, receptor: Receptor, cells: Cells, minutes: int) -> tuple[np.ndarray, float]:
    """As [channel, row, column]: for each of `GUESSED`, ln(1 + its amount a square kilometre over its unit).

    With it comes the share of the trajectories that left the weather's domain while they were near the cells.
    """
    weather, grid, end_s = frames.weather, frames.weather.grid, seconds_of(receptor.time)
    times_s, ages = weather.times_covering(end_s - minutes * STEP_S, end_s).tolist(), _ages_minutes(minutes)
    row, column = weather.locate(receptor.latitude, receptor.longitude)
    random, needed = random_stream(0, "guess", receptor.name), grid.window(row, row, column, column)
    ample = spare(grid, needed)
    bundle = release(frames, receptor, TRAJECTORIES, random, ample)
    seed, box = random.integers(2**64, dtype=np.uint64), np.empty(4)
    place = receptor.longitude, receptor.latitude, cells.longitude_step, cells.latitude_step
    layout = tuple(map(float, (*place, cells.rows / 2, stretch_of(cells.rows))))
    sums = np.zeros((knot_count(cells.rows) + 2, knot_count(cells.rows) + 2, len(GUESSED)), np.float32)
    # A step belongs to the interval that holds its middle.
    stops, done = np.searchsorted((ages[1:] + ages[:-1]) / 2, (end_s - np.array(times_s[-2::-1])) / STEP_S, "right"), 0
    for later_s, earlier_s, stop in zip(times_s[:0:-1], times_s[-2::-1], stops.tolist(), strict=True):
        while done < stop:
            later, earlier = (frames.get(time_s, needed, ample, LOW_LEVELS) for time_s in (later_s, earlier_s))
            interval = interval_between(later, earlier, (later_s, earlier_s), end_s, grid)
            done += advance(bundle, ages[done : stop + 1], seed, tuple(interval), layout, sums, box)
            if box[0] > box[1]:
                break
            needed = grid.window(*box.tolist())
            ample = spare(grid, spare(grid, needed))
        if box[0] > box[1] and done:
            break
    # The rim holds what was shared outwards, and nothing was shared in from beyond it.
    sums[[1, -2]] += sums[[0, -1]]
    sums[:, [1, -2]] += sums[:, [0, -1]]
    cell_km = round(cells.latitude_step * METRES_A_DEGREE / 1000, 9)
    guess = np.log1p(sums[1:-1, 1:-1].transpose(2, 0, 1) * _scales(cells.rows, cell_km), order="C")
    return guess, np.count_nonzero(bundle["left_in_minute"] == LOST) / TRAJECTORIES
