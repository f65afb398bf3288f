"""Run the solver over azimuths, frequencies and members, on every core."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import count, product

import numpy as np

from farfield.factory.fanout import available_cores, fan_out
from farfield.files.errors import InputError
from farfield.infrasound.medium import Medium
from farfield.infrasound.options import SolverOptions
from farfield.infrasound.smoothing import smoothed_tl_db
from farfield.infrasound.solver import solve

MAX_VALUES = 200_000_000
_COARSEST_SMOOTHING_STEP_KM = 1.0
_Task = tuple[list[int], tuple[int, int]]  # frequencies, and (azimuth, member), all by index


def sweep(
    medium: Callable[[float, int, list[float]], Medium],
    azimuths: list[float],
    frequencies: list[float],
    members: int,
    options: SolverOptions,
    heights_m: np.ndarray,
    workers: int | None,
    progress: Callable[[int, int], None] | None,
) -> tuple[np.ndarray, np.ndarray]:
    """TL as [azimuth, frequency, member, range, height], and smoothed TL at the receiver, without the last axis.

    `medium` builds the air for an azimuth, a member and some frequencies.
    """
    shape = len(azimuths), len(frequencies), members, options.range_count, len(heights_m)
    if (size := math.prod(shape)) > MAX_VALUES:
        raise InputError(
            f"the result would hold {size:.3g} values, over the limit of {MAX_VALUES:.0e}; "
            "widen the range step, or split the azimuths, frequencies or members over several runs"
        )
    tl_db, smoothed_db, finished = np.empty(shape, np.float32), np.empty(shape[:-1], np.float32), count(1)
    receiver = np.searchsorted(heights_m, options.receiver_height_km * 1000)
    # The running mean needs close samples, however far apart the outputs are.
    parts = math.ceil(options.range_step_km / _COARSEST_SMOOTHING_STEP_KM)
    fine = replace(options, range_step_km=options.range_step_km / parts)
    kept = slice(parts - 1, parts * options.range_count, parts)

    def run(task: _Task) -> None:
        group, (azimuth, member) = task
        air = medium(azimuths[azimuth], member, [frequencies[index] for index in group])
        for index in group:
            loss_db = solve(air, frequencies[index], fine, heights_m)
            tl_db[azimuth, index, member] = loss_db[kept]
            smoothed_db[azimuth, index, member] = smoothed_tl_db(loss_db[:, receiver], fine.range_step_km)[kept]
            if progress is not None:
                progress(next(finished), math.prod(shape[:3]))

    slices = list(product(range(len(azimuths)), range(members)))
    fan_out(run, _tasks(slices, frequencies, workers or available_cores()), workers)
    return tl_db, smoothed_db


def _tasks(slices: list[tuple[int, int]], frequencies: list[float], cores: int) -> list[_Task]:
    """A slice's frequencies share its set-up. Only the last slices are split, so that the cores finish together."""
    dearest_first = np.argsort(frequencies)[::-1].tolist()
    split = min(cores, len(slices)) if cores > 1 else 0
    alone = 1 if 2 * split >= cores else len(frequencies)
    groups = [*([index] for index in dearest_first[:alone]), dearest_first[alone:]]
    whole = len(slices) - split
    return [*product([dearest_first], slices[:whole]), *product(filter(None, groups), slices[whole:])]
