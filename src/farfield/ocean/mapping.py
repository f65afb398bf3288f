"""`received_level_map`: received level on radials round a source, summed over frequency bands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date as Date
from itertools import count, product
from typing import Any

import numpy as np
import xarray as xr

from farfield.earth.places import place_name
from farfield.factory.fanout import fan_out
from farfield.factory.seeds import random_stream
from farfield.files.errors import InputError, require_between
from farfield.files.times import parse_time
from farfield.ocean.environment import Environment, scene_of
from farfield.ocean.grid import Resolution, resolution_for, solve
from farfield.ocean.map_result import level_percentiles_db, radial_dataset, with_ranges
from farfield.ocean.options import (
    BAND_OCTAVES,
    FREQUENCIES_A_BAND,
    FREQUENCY_LIMITS_HZ,
    MAP_MEMBERS,
    MAX_DEPTH_M,
    MAX_MEMBERS,
    MAX_RANGE_KM,
    PERCENTILES,
    Accuracy,
)
from farfield.ocean.perturbation import Perturber
from farfield.ocean.receivers import Numbers, Receivers, require_values, rising, round_step, steps_to
from farfield.ocean.results import described
from farfield.ocean.section import Section
from farfield.ocean.survey import Ray, build_environment
from farfield.ocean.uncertainty import Uncertainty

_LEAST_RANGES = 200
_NEAREST_M, _NEAR_STEPS, _NEAR_RANGES = 10.0, 10, 60
_COLUMN_DEPTHS, _COLUMN_TOP_M = 100, 1.0
_ENVIRONMENT_VALUES_A_KM = 2000
_DEFAULT_BEARINGS_DEG = np.arange(0, 360, 15.0)


@dataclass(frozen=True)
class _Source:
    """`frequencies_hz` is [band, frequency within it]."""

    depth_m: float
    centre_hz: np.ndarray
    frequencies_hz: np.ndarray
    level_db: np.ndarray


def received_level_map(
    latitude: float,
    longitude: float,
    date: str | Date,
    range_km: float,
    frequency_hz: Numbers,
    source_level_db: Numbers,
    source_depth_m: float,
    *,
    bearing_deg: Numbers = _DEFAULT_BEARINGS_DEG,
    receiver_depth_m: float | None = None,
    threshold_db: Numbers | None = None,
    band_octaves: float = BAND_OCTAVES,
    frequencies_a_band: int = FREQUENCIES_A_BAND,
    members: int = MAP_MEMBERS,
    seed: int = 0,
    uncertainty: Uncertainty | None = None,
    percentiles: Sequence[float] = PERCENTILES,
    range_step_m: float | None = None,
    accuracy: Accuracy = "standard",
    absorption: bool | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **data: Any,
) -> xr.Dataset:
    """`level_db(bearing_deg, range_m)`, its percentiles over `members` realisations, and ranges to thresholds.

    Each band has a centre and a source level, in dB re 1 µPa m, of the whole band. Without a `receiver_depth_m` the
    level is the highest at any depth. Radials end at the coast. `data` takes the files of `build_environment`.
    """
    source = _source(frequency_hz, source_level_db, source_depth_m, band_octaves, frequencies_a_band)
    require_between("members", members, 0, MAX_MEMBERS, "realisations")
    if receiver_depth_m is not None:
        require_between("the receiver's depth", receiver_depth_m, 0.01, MAX_DEPTH_M, "m")
    bearings = np.unique(rising("a bearing", bearing_deg, -360, 360, "degrees") % 360)
    thresholds = None if threshold_db is None else rising("a threshold", threshold_db, -100, 400, "dB")
    shares, resolution = rising("a percentile", percentiles, 0.1, 99.9, "%"), resolution_for(accuracy)
    require_between("the range", range_km, 0.01, MAX_RANGE_KM, "km")
    step_m = round_step(1000 * range_km, _LEAST_RANGES) if range_step_m is None else range_step_m
    require_between("the range step", step_m, 1e-3, 1000 * range_km, "m")
    kept = len(bearings) * (members + len(source.level_db) + len(shares))
    size = 1000 * range_km / step_m * max(kept, _COLUMN_DEPTHS * len(source.level_db))
    require_values(size, "widen the range step, or give fewer bearings or members")
    require_values(len(bearings) * range_km * _ENVIRONMENT_VALUES_A_KM, "give fewer bearings, or a shorter range")

    range_m, uncertainty = steps_to(1000 * range_km, step_m), uncertainty or Uncertainty()
    if range_step_m is None and step_m > _NEAREST_M:
        # The ranges of the highest thresholds are short, and need finer steps.
        near_m = np.geomspace(_NEAREST_M, _NEAR_STEPS * step_m, _NEAR_RANGES).round()
        range_m = np.union1d(near_m, range_m[_NEAR_STEPS:])
    level_db = np.full((1 + members, len(bearings), len(range_m)), np.nan, np.float32)
    band_db = np.full((len(source.level_db), *level_db.shape[1:]), np.nan, np.float32)
    # Every radial is built first, so that a fault in the data stops the work at once.
    radials = [build_environment(latitude, longitude, b, date, range_km, end_at_coast=True, **data) for b in bearings]
    scenes = [scene_of(radial, source.centre_hz[0], source_depth_m, absorption) for radial in radials]
    perturbers, finished = [Perturber(scene, uncertainty) for scene in scenes if members], count(1)

    def run(task: tuple[int, int]) -> None:
        index, member = task
        environment = scenes[index].environment
        receivers = Receivers(
            range_m[range_m <= environment.range_m], _depths_m(environment, source_depth_m, receiver_depth_m)
        )
        if receivers.shape[0]:
            # Radials share each member's stream, and so its seabed and season.
            section = perturbers[index].realise(random_stream(seed, member - 1)) if member else environment.section
            total, bands = _levels_db(environment, section, source, receivers, resolution)
            level_db[member, index, : len(total)] = total
            if not member:
                band_db[:, index, : len(total)] = bands
        if progress is not None:
            progress(next(finished), len(bearings) * (1 + members))

    fan_out(run, list(product(range(len(bearings)), range(1 + members))), workers)

    result = radial_dataset(Ray(latitude, longitude, 0), bearings, range_m, radials, range_km, level_db[0])
    result = result.assign_coords(frequency_hz=source.centre_hz)
    result["source_level_db"] = "frequency_hz", source.level_db
    result["band_level_db"] = ("frequency_hz", "bearing_deg", "range_m"), band_db
    if members:
        result = result.assign_coords(percentile=shares)
        result["level_percentile_db"] = ("percentile", "bearing_deg", "range_m"), level_percentiles_db(level_db, shares)
    if thresholds is not None:
        result = with_ranges(result, level_db, thresholds)
    settings = {"latitude": latitude, "longitude": longitude, "source_depth_m": source_depth_m, "members": members}
    settings |= {"receiver_depth_m": receiver_depth_m, "band_octaves": band_octaves, "seed": seed}  # type: ignore[dict-item]
    solver = {"frequencies_a_band": source.frequencies_hz.shape[1], "accuracy": accuracy}
    solver |= {"absorption": scenes[0].environment.absorption, "uncertainty": uncertainty.model_dump()}
    depth = "the highest level at any depth" if receiver_depth_m is None else f"the level {receiver_depth_m:g} m deep"
    method = depth + f"; percentiles of {members} realisations of a synthetic uncertainty model" * bool(members)
    sources = {"path": f"radials from {place_name(latitude, longitude)}, {parse_time(date):%Y-%m-%d}", "method": method}
    return described(result, "Received level", settings | solver, radials[0].sources | sources)


def _source(centres: Numbers, levels: Numbers, depth_m: float, octaves: float, each: int) -> _Source:
    centre_hz, level_db = np.ravel(centres).astype(float), np.ravel(levels).astype(float)
    if len(centre_hz) != len(level_db):
        raise InputError(f"there are {len(centre_hz)} bands and {len(level_db)} source levels; give one level a band")
    if len(rising("a band's frequency", centre_hz, *FREQUENCY_LIMITS_HZ, "Hz")) < len(centre_hz):
        raise InputError("a band's frequency is repeated; give each band once")
    rising("a source level", level_db, -100, 400, "dB")
    require_between("the width of a band", octaves, 0, 1, "octaves")
    require_between("the count within a band", each, 1, 100, "frequencies")
    order, each = np.argsort(centre_hz), each if octaves else 1
    ratios = 2 ** (octaves * ((np.arange(each) + 0.5) / each - 0.5))
    return _Source(depth_m, centre_hz[order], np.outer(centre_hz[order], ratios), level_db[order])


def _depths_m(environment: Environment, source_depth_m: float, receiver_depth_m: float | None) -> np.ndarray:
    """The column's are closer near the surface, so that a radial's shallow end is sampled too."""
    if receiver_depth_m is not None:
        return np.array([receiver_depth_m])
    return np.union1d(np.linspace(_COLUMN_TOP_M**0.5, environment.deepest_m**0.5, _COLUMN_DEPTHS) ** 2, source_depth_m)


def _levels_db(
    environment: Environment, section: Section, source: _Source, receivers: Receivers, resolution: Resolution
) -> tuple[np.ndarray, np.ndarray]:
    """The level of all bands as [range], and of each as [band, range], at the depth where it is highest."""
    power = np.zeros((len(source.level_db), *receivers.shape))
    for (band, _), frequency_hz in np.ndenumerate(source.frequencies_hz):
        absorbing = environment.at_frequency(frequency_hz, section)
        tl_db = solve(absorbing, frequency_hz, source.depth_m, receivers, resolution)
        power[band] += 10 ** ((source.level_db[band] - tl_db) / 10) / source.frequencies_hz.shape[1]
    power[:, ~receivers.in_water(section)] = np.nan
    return 10 * np.log10(np.fmax.reduce(power.sum(axis=0), axis=-1)), 10 * np.log10(np.fmax.reduce(power, axis=-1))
