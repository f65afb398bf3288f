"""The first guess at a footprint: what a bundle of trajectories meets in the whole period's weather, on the knots."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from farfield.factory.seeds import random_stream
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.emulator.bundle import LOST, REACH, RECEPTOR, advance
from farfield.footprint.emulator.knots import knot_edges, stretch_of
from farfield.footprint.frames import Frames
from farfield.footprint.levels import LOW_LEVELS
from farfield.footprint.options import GUESSED, TRAJECTORIES, knot_count
from farfield.footprint.particles import PARTICLE, STEP_S
from farfield.footprint.receptors import Receptor
from farfield.footprint.release import release
from farfield.footprint.transport import interval_between

_STEPS_AN_AGE, _LONGEST_STEP_MINUTES = 6, 15
_SPARE_M = 30_000  # of weather, read ahead of the trajectories


def _ages_minutes(minutes: int) -> np.ndarray:
    """The edges of the steps, which lengthen as the knots widen."""
    ages = [0]
    while ages[-1] < minutes:
        ages.append(min(ages[-1] + min(max(ages[-1] // _STEPS_AN_AGE, 1), _LONGEST_STEP_MINUTES), minutes))
    return np.array(ages)


def _scales(cells: int, cell_km: float) -> np.ndarray:
    widths_km = cell_km * np.diff(knot_edges(cells))
    return 1 / np.multiply.outer([*GUESSED.values()], TRAJECTORIES * np.outer(widths_km, widths_km)).astype(np.float32)


class Guesser:
    """First guesses on so many cells around each receptor. Each depends on its own receptor alone."""

    def __init__(self, frames: Frames, cells: int, cell_km: float, minutes: int) -> None:
        self._frames, self._grid, self._cells, self._cell_km = frames, frames.weather.grid, cells, cell_km
        self._scales = _scales(cells, cell_km)
        self._ages, self._period_s = _ages_minutes(minutes), minutes * STEP_S
        self._reach_rows = REACH * 500 * cells * cell_km / self._grid.step_m
        self._spare_nodes = math.ceil(_SPARE_M / self._grid.step_m)

    def cells_around(self, receptor: Receptor) -> Cells:
        return Cells.around(receptor.latitude, receptor.longitude, self._cells, self._cell_km)

    def __call__(self, receptors: Sequence[Receptor]) -> tuple[np.ndarray, np.ndarray]:
        """As [receptor, channel, row, column]: for each of `GUESSED`, ln(1 + its amount a square km over its unit).

        With them come the shares of the trajectories that left the weather's domain while they were near the cells.
        """
        knots = knot_count(self._cells) + 2
        sums, lost = np.zeros((len(receptors), knots, knots, len(GUESSED)), np.float32), np.empty(len(receptors))
        places = np.array(
            [(*self._frames.weather.locate(each.latitude, each.longitude), seconds_of(each.time)) for each in receptors]
        )
        first, near = 0, (2 * self._reach_rows, 2 * self._reach_rows, self._period_s)
        while first < len(receptors):
            within = (abs(places[first:] - places[first]) <= near).all(axis=1)
            some = slice(first, first + [*within, False].index(False))
            lost[some], first = self._follow(receptors[some], places[some], sums[some]), some.stop
        # The rim holds what was shared outwards, and nothing was shared in from beyond it.
        sums[:, [1, -2]] += sums[:, [0, -1]]
        sums[:, :, [1, -2]] += sums[:, :, [0, -1]]
        scaled = np.multiply(sums[:, 1:-1, 1:-1].transpose(0, 3, 1, 2), self._scales, order="C")
        return np.log1p(scaled, out=scaled), lost

    def _follow(self, receptors: Sequence[Receptor], places: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Neighbours in place and time go back through the weather together. `places` are rows, columns and times."""
        frames, grid = self._frames, self._grid
        (south, west, start_s), (north, east, end_s) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
        needed = grid.window(south, north, west, east)
        ample = grid.widened(needed, self._spare_nodes)
        bundles, states = np.empty((len(receptors), TRAJECTORIES), PARTICLE), np.empty(len(receptors), RECEPTOR)
        for index, (each, time_s) in enumerate(zip(receptors, places[:, 2], strict=True)):
            random, cells = random_stream(0, "guess", each.name), self.cells_around(each)
            bundles[index] = release(frames, each, TRAJECTORIES, random, ample)
            seed = random.integers(2**64, dtype=np.uint64)
            states[index] = time_s, each.latitude, each.longitude, cells.latitude_step, cells.longitude_step, seed, 0
        knots, box = (self._cells / 2, stretch_of(self._cells)), np.zeros(4)
        for times_s in pairwise(frames.weather.times_covering(start_s - self._period_s, end_s)[::-1].tolist()):
            finished = False
            while not finished and box[0] <= box[1]:
                later, earlier = (frames.get(time_s, needed, ample, LOW_LEVELS) for time_s in times_s)
                weather = tuple(interval_between(later, earlier, times_s, times_s[0], grid))
                finished = advance(bundles, states, self._ages, weather, times_s[0], knots, sums, box)
                if box[0] <= box[1]:
                    needed = grid.window(*box.tolist())
                    ample = grid.widened(needed, self._spare_nodes)
        return (bundles["left_in_minute"] == LOST).mean(axis=1)
