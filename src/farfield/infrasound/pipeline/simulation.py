"""The samples of a site and member: directions × projections, each solved at every frequency."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np

from farfield.factory.seeds import random_stream
from farfield.factory.simulation import Simulator
from farfield.factory.sites import Site, site_at
from farfield.files.times import parse_time, seconds_of
from farfield.infrasound.atmosphere import Atmosphere, Slice
from farfield.infrasound.config import InfrasoundConfig, InfrasoundDataset
from farfield.infrasound.gravity_waves import GravityWaves
from farfield.infrasound.interpolation import resample
from farfield.infrasound.medium import Medium
from farfield.infrasound.options import STORED_RANGE_STEP_KM, SolverOptions
from farfield.infrasound.pipeline import layout
from farfield.infrasound.profile_file import read_atmosphere
from farfield.infrasound.seasonal import Climatology
from farfield.infrasound.smoothing import paper_zero_db, smoothed_tl_db
from farfield.infrasound.solver import solve
from farfield.infrasound.weather_anomaly import WeatherAnomaly

_STRATOSPHERE = (layout.HEIGHTS_KM >= 30) & (layout.HEIGHTS_KM <= 60)


class InfrasoundSimulator(Simulator):
    code_version = InfrasoundConfig.code_versions["simulate"]
    title = "Infrasound transmission-loss dataset"
    variables = layout.VARIABLES

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self.recipe = recipe = InfrasoundDataset.model_validate(settings["recipe"])
        self.axes, self.rows = layout.axes(recipe), len(recipe.directions_deg) * len(recipe.projections_deg)
        if self.from_files:
            weather = "Atmospheres are the user's own files"
        else:
            weather = "The weather is synthetic: NRLMSISE-00 and HWM14 climatology"
            weather += " with random large-scale perturbations" * recipe.large_scale_perturbations
        self.comment = weather + (", plus synthetic gravity waves." if recipe.gravity_waves.strength else ".")

    def site_name(self, index: int) -> str:
        return site_at(self.settings["sites"], index).name

    def prepare(self, index: int) -> tuple[Site, Atmosphere]:
        site = site_at(self.settings["sites"], index)
        return site, _atmosphere(self.recipe, site)

    def solve(self, prepared: tuple[Site, Atmosphere], index: int, member: int) -> list[dict[str, Any]]:
        directions = range(len(self.recipe.directions_deg))
        return [row for direction in directions for row in _samples(self.recipe, *prepared, index, member, direction)]


SIMULATOR = InfrasoundSimulator


def _atmosphere(recipe: InfrasoundDataset, site: Site) -> Atmosphere:
    if site.latitude is None or site.longitude is None:
        return read_atmosphere(str(site.file), recipe.header_file)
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
    kept, count = slice(STORED_RANGE_STEP_KM - 1, None, STORED_RANGE_STEP_KM), len(frequencies)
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
