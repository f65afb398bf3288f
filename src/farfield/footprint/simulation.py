"""Footprints by backward particles: the library's calls."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import count
from typing import Any

import xarray as xr

from farfield.factory.fanout import fan_out
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.frames import Frames
from farfield.footprint.options import MixingDepth
from farfield.footprint.particles import STEP_S
from farfield.footprint.receptors import Receptor, neighbours_together, require_list
from farfield.footprint.stilt_layout import footprint_dataset, with_particles
from farfield.footprint.transport import Run, trace
from farfield.footprint.weather.opening import AnyWeather, read_weather


def compute_footprint(weather: AnyWeather, receptor: Receptor, grid: Sequence[float], **options: Any) -> xr.Dataset:
    """`foot(time, lat, lon)` in ppm per µmol m-2 s-1, and the particles' end points.

    `grid` is (west, east, south, north, step), as outer edges in degrees. The options are `hours`, `particles`,
    `mixing_depth`, `seed`, `summed`, `near_field`, `smoothing` and `trajectories`.
    """
    return compute_footprints(weather, [receptor], grid, **options)[0]


def compute_footprints(
    weather: AnyWeather,
    receptors: Sequence[Receptor],
    grid: Sequence[float],
    *,
    keep: Callable[[xr.Dataset], Any] = lambda result: result,
    mixing_depth: MixingDepth = "richardson",
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> list[Any]:
    """The same for many receptors, which share the weather and the cores. Every one is checked before any is run.

    Each result is handed to `keep` as it is finished, and only what that returns is held.
    """
    require_list(receptors)
    weather, run, cells, finished = read_weather(weather), Run(**options), Cells.between(*grid), count(1)
    order = neighbours_together(receptors)
    frames = Frames(weather, mixing_depth, shared=len(order) > 1)
    run.check(cells)
    for receptor in (receptors[index] for index in order):
        weather.locate(receptor.latitude, receptor.longitude)
        weather.times_covering(seconds_of(receptor.time) - run.minutes * STEP_S, seconds_of(receptor.time))
    settings = asdict(run) | {"mixing_depth": mixing_depth, "grid": list(grid)}

    def task(index: int) -> Any:
        traced = trace(frames, receptors[index], cells, run)
        result = footprint_dataset(traced.layers, run.summed, receptors[index], cells, settings, weather.origin)
        kept = keep(with_particles(result, traced, run))
        if progress is not None:
            progress(next(finished), len(order))
        return kept

    results = dict(zip(order, fan_out(task, order, workers), strict=True))
    return [results[index] for index in range(len(order))]
