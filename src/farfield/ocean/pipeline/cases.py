"""Draw cases by the paper's rules, and put them in an order whose every beginning represents them all."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from farfield.earth.geodesics import Track, follow_geodesic
from farfield.earth.places import place_name
from farfield.earth.relief import open_relief
from farfield.factory.checksums import require_unchanged
from farfield.factory.seeds import random_stream, unit_hash
from farfield.factory.sites import Site
from farfield.files.errors import InputError
from farfield.ocean import variety
from farfield.ocean.config import OceanDataset
from farfield.ocean.environment import Scene, scene_of
from farfield.ocean.options import SHALLOWEST_M, SHELF_M
from farfield.ocean.ramgeo_file import read_ramgeo
from farfield.ocean.seabed import Sediment
from farfield.ocean.survey import build_environment, reach_m
from farfield.ocean.uncertainty import Uncertainty

SETS = ("training", "test_1", "test_2")
_MOST_TRIES, _MOST_TRIES_AT_A_PLACE = 2000, 200


@dataclass(frozen=True)
class Case:
    """A source and a path from it, or a `ramgeo.in`. `site` decides which set it is in."""

    name: str
    site: str
    frequency_hz: float
    source_depth_m: float
    range_km: float
    latitude: float | None = None
    longitude: float | None = None
    bearing_deg: float | None = None
    date: str | None = None
    file: str | None = None
    set: str = ""

    def scene(self, recipe: OceanDataset) -> Scene:
        """Variety changes only what the user did not give."""
        scene, random = self.plain_scene(recipe), random_stream(recipe.seed, "variety", self.name)
        if not recipe.varied or self.file is not None:
            return scene
        if recipe.seabed is None and recipe.relief is None:
            scene = replace(scene, environment=variety.varied_floor(scene.environment, random))
        if not recipe.water:
            scene = replace(scene, environment=variety.varied_water(scene, random))
        if recipe.seabed is None:
            scene = replace(scene, environment=variety.varied_seabed(scene.environment, random))
        return scene

    def uncertainty(self, recipe: OceanDataset) -> Uncertainty:
        random = random_stream(recipe.seed, "amplitudes", self.name)
        return variety.varied_uncertainty(recipe.uncertainty, random) if recipe.varied else recipe.uncertainty

    def plain_scene(self, recipe: OceanDataset, end_at_coast: bool = False) -> Scene:
        if self.file is not None:
            return scene_of(replace(read_ramgeo(self.file), range_m=1000 * self.range_km), None, None)
        path = self.latitude, self.longitude, self.bearing_deg, self.date, self.range_km
        environment = build_environment(*path, **recipe.environment_options(), end_at_coast=end_at_coast)
        return Scene(environment, self.frequency_hz, self.source_depth_m)


def case_at(simulation: Mapping[str, Any], index: int) -> Case:
    """A file may have moved since its case was drawn."""
    listed = simulation["sites"].get("list")
    return Case(**simulation["cases"][index] | {"file": listed and listed[index]["file"]})


def draw_cases(settings: dict[str, Any], rounds: int = 1) -> list[dict[str, Any]]:
    """For a simulation's settings."""
    recipe = OceanDataset.model_validate(settings["recipe"])
    for owner in (settings, *settings["sites"].get("list", [])):
        require_unchanged(owner["checksums"])
    if "list" in settings["sites"]:
        sites = [Site(**site) for site in settings["sites"]["list"]]
        cases = [_file_case(recipe, site) if site.file else _drawn(recipe, site, site.name)[0] for site in sites]
        places = [unit_hash(recipe.seed, "set", case.site) for case in cases]
    else:
        cases, size = [], recipe.cases.candidates
        for first in range(0, rounds * size, size):  # each round is ordered alone, so more change none
            drawn = [_drawn(recipe, None, index) for index in range(first, first + size)]
            cases += [drawn[index][0] for index in representative_order(np.array([traits for _, traits in drawn]))]
        # Each run of 30 cases takes every place once, so that the sets keep their shares at any count.
        places = [(index * 11 % 30 + 0.5) / 30 for index in range(len(cases))]
    sets = np.searchsorted([1 - 2 * recipe.test_share, 1 - recipe.test_share], places)
    return [asdict(replace(case, set=SETS[index])) for case, index in zip(cases, sets, strict=True)]


def representative_order(traits: np.ndarray) -> list[int]:
    """Kernel herding on [candidate][position xyz, other traits]: each pick best mends what the earlier ones miss."""
    scaled = (traits - traits.mean(axis=0)) / np.maximum(traits.std(axis=0), 1e-9)
    groups = [np.ascontiguousarray(group.T, np.float32) for group in (scaled[:, :3], scaled[:, 3:])]

    def likeness(index: int) -> np.ndarray:
        return np.add(*(np.exp(-((group - group[:, index, None]) ** 2).sum(axis=0)) for group in groups))

    wanted, covered = np.array([likeness(index).mean() for index in range(len(traits))]), np.zeros(len(traits))
    order: list[int] = []
    while len(order) < len(traits):
        order.append(int(np.argmax(wanted - covered / (len(order) + 1))))
        covered += likeness(order[-1])
        wanted[order[-1]] = -np.inf
    return order


def _file_case(recipe: OceanDataset, site: Site) -> Case:
    deck = read_ramgeo(str(site.file))
    range_km = min(deck.range_m / 1000, recipe.cases.range_km[1])
    if range_km < 2:
        raise InputError(f"{site.file}: rmax is {deck.range_m:g} m; a case needs 2 km or more")
    case = Case(site.name, site.name, deck.frequency_hz, deck.source_depth_m, range_km, file=site.file)
    case.scene(recipe)  # so that a bad file stops the build before any shard starts
    return case


def _drawn(recipe: OceanDataset, site: Site | None, identity: int | str) -> tuple[Case, list[float]]:
    """The first draw that obeys the rules, and its traits."""
    random = random_stream(recipe.seed, "case", identity, site.date or "" if site else "")
    share = None if site else recipe.cases.shelf_share
    water_m = None if share is None else SHELF_M if random.random() < share else (SHELF_M[1], math.inf)
    for _ in range(_MOST_TRIES_AT_A_PLACE if site else _MOST_TRIES):
        try:
            case = _candidate(recipe, site, random)
            if water_m is not None:
                _require_water(recipe, case, *water_m)
            return _checked(recipe, case)
        except InputError as error:
            reason = str(error)
    raise InputError(f"no case fits {site.name if site else 'the rules'}; the last try: {reason}")


def _candidate(recipe: OceanDataset, site: Site | None, random: np.random.Generator) -> Case:
    rules = recipe.cases
    latitude: float | None = round(math.degrees(math.asin(random.uniform(*np.sin(np.radians(rules.latitude))))), 3)
    longitude: float | None = round(random.uniform(*rules.longitude), 3)
    date = f"{rules.date[0] + random.random() * (rules.date[1] - rules.date[0]):%Y-%m-%d}"
    if site is not None:
        latitude, longitude, date = site.latitude, site.longitude, site.date or date
    frequency_hz, source_depth_m = (
        round(math.exp(random.uniform(*np.log(pair))) if rules.logarithmic else random.uniform(*pair), 1)
        for pair in (rules.frequency_hz, rules.source_depth_m)
    )
    bearing_deg = round(random.uniform(0, 360), 1)
    place = site.name if site else place_name(latitude or 0, longitude or 0)
    range_km = rules.range_km[1]
    if recipe.varied and random.random() < 0.5:
        range_km = max(round(math.exp(random.uniform(*np.log(rules.range_km))), 1), rules.range_km[0])
    path = min(range_km, rules.range_km[1]), latitude, longitude, bearing_deg, date
    return Case(f"{place}, {bearing_deg:g}°, {date[:10]}", place, frequency_hz, source_depth_m, *path)


def _require_water(recipe: OceanDataset, case: Case, least_m: float, most_m: float) -> None:
    """Most places fail this, so it builds no environment."""
    with open_relief(Path(recipe.relief) if recipe.relief else None) as relief:
        (depth_m,) = relief.depth_m(Track(*np.array([[case.latitude], [case.longitude], [0.0]])))
    if not least_m <= depth_m <= most_m:
        raise InputError(f"{case.name}: is {depth_m:.0f} m deep; change cases.shelf_share, or the region")


def _checked(recipe: OceanDataset, case: Case) -> tuple[Case, list[float]]:
    rules, environment = recipe.cases, case.plain_scene(recipe, end_at_coast=True).environment
    floor = np.stack(environment.section.floor_points(environment.range_m))
    range_km = math.floor(min(reach_m(floor, SHALLOWEST_M), environment.range_m) / 100 + 1e-6) / 10
    if range_km < rules.range_km[0] or floor[1, 0] < case.source_depth_m + rules.clearance_m:
        raise InputError(f"{case.name}: too shallow; lower cases.range_km, source_depth_m or clearance_m")
    depth_m = environment.section.floor_at(np.linspace(0, 1000 * range_km, 50))
    grain_phi = environment.seabed.grain_phi.mean() if isinstance(environment.seabed, Sediment) else 0.0
    up = follow_geodesic(case.latitude or 0, case.longitude or 0, 0, np.zeros(1)).local_axes()[2, 0]
    traits = [*up, depth_m.mean(), math.log(depth_m.std() + 10), grain_phi, case.frequency_hz]
    if range_km < case.range_km:  # a shorter path is sampled at other points, and one of them may be land
        replace(case, range_km=range_km).plain_scene(recipe)
    return replace(case, range_km=range_km), traits
