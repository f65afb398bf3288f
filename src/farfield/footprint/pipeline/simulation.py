"""The sample of a site and time: a footprint, and the network's inputs."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from farfield.earth.places import place_name, sequence_point
from farfield.earth.weather.source import Weather
from farfield.factory.seeds import identity_hash, unit_hash
from farfield.factory.simulation import Simulator
from farfield.factory.sites import Site, site_at
from farfield.files.errors import InputError
from farfield.files.times import parse_time, seconds_of, time_of
from farfield.footprint.cells import Cells
from farfield.footprint.config import FootprintConfig, FootprintDataset, Region
from farfield.footprint.emulator.guess import Guesser
from farfield.footprint.frames import Frames
from farfield.footprint.inputs import input_cells, surface_fields
from farfield.footprint.options import GENERATED
from farfield.footprint.pipeline import layout
from farfield.footprint.receptors import Receptor
from farfield.footprint.transport import Run, trace
from farfield.footprint.weather.generated import GeneratedWeather
from farfield.footprint.weather.opening import read_weather

_SCALE_HEIGHT_M = 8400


class FootprintSimulator(Simulator):
    code_version = FootprintConfig.code_versions["simulate"]
    title = "Footprint dataset"

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self.recipe = recipe = FootprintDataset.model_validate(settings["recipe"])
        generated = recipe.weather == GENERATED
        self.weather = GeneratedWeather(recipe.seed) if generated else read_weather(recipe.weather)
        self.shared = Frames(self.weather, recipe.mixing_depth) if recipe.shares_weather(self.from_files) else None
        self.variables, self.axes = layout.variables(recipe), layout.axes(recipe)
        made = "the user's own files" if self.from_files else "from Farfield's particles"
        self.comment = f"{self.weather.origin} The footprints are {made}."

    def site_name(self, index: int) -> str:
        return self.prepare(index).name

    def prepare(self, index: int) -> Site:
        return _site(self.settings["sites"], index, self.recipe.region)

    def solve(self, prepared: Site, index: int, member: int) -> list[dict[str, Any]]:
        recipe = self.recipe
        if self.from_files:
            receptor, values = _stored(recipe, prepared)
        else:
            twinned = (index + member) % recipe.twin_every == 0
            receptor, values = _traced(recipe, self._frames(), prepared, member, twinned)
        if recipe.first_guess:
            guesser = Guesser(self._frames(), recipe.cells, recipe.cell_km, Run(recipe.hours).minutes)
            (values["guess"],), _ = guesser([receptor])
        return [values | _inputs(recipe, self.weather, receptor)]

    def _frames(self) -> Frames:
        return self.shared or Frames(self.weather, self.recipe.mixing_depth, shared=False)


SIMULATOR = FootprintSimulator


def _site(frozen: dict[str, Any], index: int, region: Region) -> Site:
    if frozen:
        return site_at(frozen, index)
    latitude, longitude = sequence_point(index)
    sine = np.interp(np.sin(np.radians(latitude)), (-1, 1), np.sin(np.radians(region.latitude)))
    place = (
        round(float(np.degrees(np.arcsin(sine))), 4),
        round(float(np.interp(longitude, (-180, 180), region.longitude)), 4),
    )
    return Site(place_name(*place), *place)


def _cells(recipe: FootprintDataset, receptor: Receptor) -> Cells:
    return Cells.around(receptor.latitude, receptor.longitude, recipe.cells, recipe.cell_km)


def _traced(
    recipe: FootprintDataset, frames: Frames, site: Site, member: int, twinned: bool
) -> tuple[Receptor, dict[str, Any]]:
    time = parse_time(site.date or recipe.start) + timedelta(minutes=round(60 * recipe.hours_between * member))
    try:
        frames.weather.times_covering(seconds_of(time) - 3600 * recipe.hours, seconds_of(time))
    except InputError as error:
        raise InputError(f"{error} by the dataset's start, hours_between or members") from None
    if isinstance(height_m := recipe.height_m, tuple):
        low_m, high_m = height_m
        height_m = round(low_m * (high_m / low_m) ** unit_hash(recipe.seed, "height", site.name, member), 1)
    receptor = Receptor(site.latitude, site.longitude, height_m, time)  # type: ignore[arg-type]
    cells, run = _cells(recipe, receptor), Run(recipe.hours, recipe.particles, recipe.seed, summed=True)
    traced = trace(frames, receptor, cells, run)
    values: dict[str, Any] = {"site": site.name, "log_foot": layout.packed(traced.layers[0])}
    values["particles_left_domain"] = np.count_nonzero(traced.particles["left_in_minute"])
    values["twin_log_foot"] = np.full((cells.rows, cells.columns), np.nan)
    if twinned:
        twin = trace(frames, receptor, cells, replace(run, seed=identity_hash(recipe.seed, "twin")))
        values["twin_log_foot"] = layout.packed(twin.layers[0])
    return receptor, values


def _stored(recipe: FootprintDataset, site: Site) -> tuple[Receptor, dict[str, Any]]:
    from farfield.footprint.regridding import Edges, Regridder
    from farfield.footprint.stored import read_footprint  # xarray, which simulated shards are spared

    stored = read_footprint(Path(str(site.file)))
    if np.isnan(stored.height_m):
        raise InputError(f"{site.file}: is a column's footprint; FootNet learns only those of points")
    receptor = Receptor(stored.latitude, stored.longitude, stored.height_m, time_of(stored.time_s))
    cells = _cells(recipe, receptor)
    edges = Edges.around(cells.latitudes, cells.longitudes)
    layers, about = stored.layers(), stored.attributes
    foot, stated_hours = layers.sum(axis=0), about.get("hours")
    # STILT leaves out empty hours, so its files can only show that they are too long.
    hours = stated_hours or max((stored.time_s - stored.starts_s.min()) / 3600, recipe.hours)
    if abs(hours - recipe.hours) >= 1:
        raise InputError(f"{site.file}: goes back {hours:g} hours, not {recipe.hours:g}; set the dataset's hours")
    regrid = Regridder(stored.edges, edges)
    covered = regrid(stored.edges.areas_m2) > 0.99 * edges.areas_m2
    beyond = (foot[0].any(), foot[-1].any(), foot[:, 0].any(), foot[:, -1].any())
    sides = (covered[0], covered[-1], covered[:, 0], covered[:, -1])
    if any(cut and not side.any() for cut, side in zip(beyond, sides, strict=True)):
        raise InputError(f"{site.file}: runs off its grid inside the network's; lower the dataset's cells or cell_km")
    values = {"site": place_name(stored.latitude, stored.longitude), "particles_left_domain": -1}
    values["log_foot"] = layout.packed(regrid(foot))
    return receptor, values | {"twin_log_foot": np.full(covered.shape, np.nan)}


def _inputs(recipe: FootprintDataset, weather: Weather, receptor: Receptor) -> dict[str, Any]:
    cells = Cells.around(receptor.latitude, receptor.longitude, *input_cells(dict(recipe)))
    fields = surface_fields(weather, receptor, cells, recipe.history_hours)
    return fields | {
        "latitude": receptor.latitude,
        "longitude": receptor.longitude,
        "height_m": receptor.height_m,
        "time": seconds_of(receptor.time),
        "relief_m": _SCALE_HEIGHT_M * np.log(fields["surface_pressure"][0], dtype=float).std(),
    }
