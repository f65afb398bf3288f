"""Build one shard: sites × members × directions × projections, each solved at every frequency."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.fanout import available_cores, fan_out
from farfield.factory.seeds import random_stream
from farfield.factory.settings import recorded, require_unchanged
from farfield.factory.shards import Shard
from farfield.factory.sites import Site, site_at
from farfield.factory.store import write_shard
from farfield.files.errors import InputError
from farfield.files.provenance import provenance
from farfield.files.times import parse_time, seconds_of
from farfield.infrasound.atmosphere import Atmosphere, Slice
from farfield.infrasound.config import InfrasoundDataset
from farfield.infrasound.gravity_waves import GravityWaves
from farfield.infrasound.interpolation import resample
from farfield.infrasound.medium import Medium
from farfield.infrasound.options import SolverOptions
from farfield.infrasound.pipeline import layout
from farfield.infrasound.profile_file import read_atmosphere
from farfield.infrasound.seasonal import Climatology
from farfield.infrasound.smoothing import paper_zero_db, smoothed_tl_db
from farfield.infrasound.solver import solve
from farfield.infrasound.weather_anomaly import WeatherAnomaly

_TASKS_PER_WORKER = 48  # between writes: enough that the wait for the slowest is small
_STRATOSPHERE = (layout.HEIGHTS_KM >= 30) & (layout.HEIGHTS_KM <= 60)


def simulate(
    settings: dict[str, Any],
    shard: Shard,
    target: Path,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    recipe = InfrasoundDataset.model_validate(settings["recipe"])
    sites = {index: site_at(settings["sites"], index) for index in shard.sites}
    require_unchanged(settings["checksums"])
    tasks = list(product(shard.sites, shard.members, range(len(recipe.directions_deg))))

    def blocks() -> Iterator[dict[str, np.ndarray]]:
        size = _TASKS_PER_WORKER * (workers or available_cores())
        for first in range(0, len(tasks), size):
            yield block(tasks[first : first + size])
            if progress is not None:
                progress(min(first + size, len(tasks)), len(tasks))

    def block(some: list[tuple[int, int, int]]) -> dict[str, np.ndarray]:
        air = {index: _atmosphere(recipe, sites[index]) for index in {task[0] for task in some}}
        results = fan_out(lambda task: _samples(recipe, sites[task[0]], air[task[0]], *task), some, workers)
        samples = [sample for result in results for sample in result]
        return {name: np.array([sample[name] for sample in samples]) for name in samples[0]}

    samples = len(tasks) * len(recipe.projections_deg)
    write_shard(target, layout.VARIABLES, layout.axes(recipe), samples, blocks(), _attributes(settings, recipe))


def _atmosphere(recipe: InfrasoundDataset, site: Site) -> Atmosphere:
    if site.latitude is None or site.longitude is None:
        require_unchanged(site.checksums)
        return read_atmosphere(str(site.file), recipe.header_file and Path(recipe.header_file).expanduser())
    random = random_stream(recipe.seed, site.name, site.date or "", "weather")
    shift = timedelta(hours=round(24 * recipe.date_spread_days * random.uniform(-1, 1)))
    time = parse_time(site.date) if site.date else recipe.date + shift
    anomaly = WeatherAnomaly(random) if recipe.large_scale_perturbations else None
    return Climatology(site.latitude, site.longitude, time, anomaly)


def _samples(
    recipe: InfrasoundDataset, site: Site, atmosphere: Atmosphere, site_index: int, member: int, direction: int
) -> list[dict[str, Any]]:
    """One realisation of one path, in each projection."""
    azimuth_deg = recipe.directions_deg[direction]
    random = random_stream(recipe.seed, site.name, site.date or "", member, f"{azimuth_deg:.6f}")
    waves = GravityWaves(recipe.gravity_waves.strength, recipe.gravity_waves.correlation_km)
    path = waves.perturb(atmosphere.slice(azimuth_deg, recipe.range_km), recipe.range_km, random)
    placed = isinstance(atmosphere, Climatology)
    identity = {
        "site": site.name,
        "site_index": site_index,
        "member": member,
        "latitude": site.latitude if placed else np.nan,
        "longitude": site.longitude if placed else np.nan,
        "time": seconds_of(atmosphere.time) if isinstance(atmosphere, Climatology) else np.nan,
        "direction_deg": azimuth_deg,
    }
    # One slice of each site and member also gets a twin, taking directions and projections in turn.
    turn = site_index + member
    twinned = divmod(turn % (len(recipe.directions_deg) * len(recipe.projections_deg)), len(recipe.projections_deg))
    return [
        identity
        | {"projection_deg": projection_deg}
        | _solved(
            recipe, path if projection_deg == 90 else path.reversed_wind(), atmosphere.name, (direction, i) == twinned
        )
        for i, projection_deg in enumerate(recipe.projections_deg)
    ]


def _solved(recipe: InfrasoundDataset, path: Slice, name: str, with_twin: bool) -> dict[str, Any]:
    options = SolverOptions(recipe.range_km, accuracy=recipe.accuracy, top_km=recipe.top_km)
    frequencies = recipe.frequencies_hz
    twins = [frequency * layout.TWIN_FREQUENCY_RATIO for frequency in frequencies] if with_twin else []
    medium = Medium(path, frequencies + twins, options, name)
    tl_db = np.stack([solve(medium, frequency, options, np.zeros(1))[:, 0] for frequency in frequencies + twins])
    if not np.isfinite(tl_db).all():
        raise InputError(f"{name}: the solver gave a value that is not finite; check this atmosphere")
    kept, count = slice(layout.RANGE_STEP_KM - 1, None, layout.RANGE_STEP_KM), len(frequencies)
    smoothed = smoothed_tl_db(tl_db, options.range_step_km)[:, kept]
    profiles = path.air.profile_at(layout.axes(recipe)["profile_km"])
    speed = resample(medium.speed.levels, medium.speed.values[profiles], layout.HEIGHTS_KM * 1000).T
    c_ratio = (speed / speed[0]).astype(np.float32)
    return {
        "c_ratio": c_ratio,
        "duct_ratio": c_ratio[_STRATOSPHERE].max(axis=0).mean(),
        "tl_db": tl_db[:count, kept],
        "smoothed_tl_db": smoothed[:count],
        "twin_smoothed_tl_db": smoothed[count:] if with_twin else np.full_like(smoothed, np.nan),
        "paper_zero_db": paper_zero_db(tl_db[:count], options.range_step_km),
    }


def _attributes(settings: dict[str, Any], recipe: InfrasoundDataset) -> dict[str, Any]:
    described = recorded(settings, ["header_file"])
    if site_at(settings["sites"], 0).file:
        weather = "Atmospheres are the user's own files"
    else:
        weather = "The weather is synthetic: NRLMSISE-00 and HWM14 climatology"
        weather += " with random large-scale perturbations" * recipe.large_scale_perturbations
    weather += ", plus synthetic gravity waves." if recipe.gravity_waves.strength else "."
    return provenance("Infrasound transmission-loss dataset", described) | {"part": "infrasound", "comment": weather}
