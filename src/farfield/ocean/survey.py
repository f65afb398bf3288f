"""Build an environment from a position, a bearing and a date, or from the user's tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date as Date
from pathlib import Path

import numpy as np

from farfield.casts.cast import Cast
from farfield.casts.options import FADE_KM, Method
from farfield.earth.geodesics import Track, follow_geodesic
from farfield.earth.places import place_name, require_place
from farfield.earth.relief import Relief, open_relief
from farfield.files.errors import InputError, require_between
from farfield.files.times import parse_time
from farfield.ocean import seawater, user_tables
from farfield.ocean.environment import (
    Environment,
    bottom_speed_m_s,
    profile_starts_m,
    require_profiles_fit,
    standard_levels_m,
)
from farfield.ocean.options import MAX_RANGE_KM, SEDIMENT_THICKNESS_M
from farfield.ocean.seabed import SeabedDraw
from farfield.ocean.seabed_choice import choose_seabed
from farfield.ocean.section import Section
from farfield.ocean.water_column import gridded_water, tabled_speed

COAST_DEPTH_M = 2.0
_FLOOR_SPACING_M = (25.0, 2000.0)


@dataclass(frozen=True)
class Ray:
    """A geodesic from the source."""

    latitude: float
    longitude: float
    bearing_deg: float

    def track(self, range_m: np.ndarray) -> Track:
        return follow_geodesic(self.latitude, self.longitude, self.bearing_deg, range_m / 1000)

    def floor(self, relief: Relief, range_m: float) -> np.ndarray:
        """[range, depth][point], twice in each of the relief's cells."""
        spacing_m = np.clip(500 * relief.cell_km, *_FLOOR_SPACING_M)
        ranges_m = np.linspace(0, range_m, math.ceil(range_m / spacing_m) + 1)
        return np.stack([ranges_m, relief.depth_m(self.track(ranges_m))])


def build_environment(
    latitude: float | None = None,
    longitude: float | None = None,
    bearing_deg: float | None = None,
    date: str | Date | None = None,
    range_km: float | None = None,
    *,
    relief: str | Path | None = None,
    water: str | Path | Sequence[str | Path] = (),
    floor_table: str | Path | None = None,
    speed_table: str | Path | None = None,
    seabed: float | str | Path | None = None,
    sediment_thickness: float | str | Path = SEDIMENT_THICKNESS_M,
    basement: str = "basalt",
    cast: Cast | str | Path | None = None,
    cast_index: int | None = None,
    cast_method: Method = "anomaly",
    cast_fade_km: float = FADE_KM,
    end_at_coast: bool = False,
) -> Environment:
    """The water and seabed along one geodesic. The place and date may be left out if both tables are given.

    `relief` is a GEBCO or ETOPO file, and `water` WOA, HYCOM or Copernicus files; by default both are embedded.
    `seabed` is a grain size in φ, a material or a table of layers; by default a fixed rule gives the grain size.
    `sediment_thickness` is in metres, or a GlobSed file. With `end_at_coast`, land shortens the path.
    A `cast` is merged into the water, and fades from it with distance. It and the path lend each other a missing place.
    """
    water = [Path(path) for path in ([water] if isinstance(water, str | Path) else water)]
    for kind, table, grids in (("floor", floor_table, relief), ("sound speed", speed_table, water)):
        if table and grids:
            raise InputError(f"{table}: gives the {kind}, and so does a gridded file; leave one of them out")
    if cast is not None:
        if speed_table:
            raise InputError(f"{speed_table}: gives the sound speed, and so does the cast; leave one of them out")
        from farfield.ocean import measured_water  # other paths are spared its imports

        cast, (latitude, longitude, date) = measured_water.sharing_place(cast, cast_index, latitude, longitude, date)
    place = {"--lat": latitude, "--lon": longitude, "--bearing": bearing_deg, "--date": date}
    ray = None if floor_table and speed_table and set(place.values()) == {None} else _ray(place)
    name = f"{place_name(ray.latitude, ray.longitude)}, bearing {ray.bearing_deg:g}°" if ray else str(floor_table)
    floor, range_m = _floor(ray, range_km, relief, floor_table)
    range_m = _range_at_sea_m(name, floor, range_m, end_at_coast)
    starts_m = profile_starts_m(range_m)
    middles_m = (starts_m + np.append(starts_m[1:], range_m)) / 2
    floor_m, track = np.interp(middles_m, *floor), ray.track(middles_m) if ray else None
    deepest_m = np.interp(floor[0].clip(0, range_m), *floor).max()

    profiles = user_tables.read_profiles(Path(speed_table)) if speed_table else []
    levels_m = standard_levels_m(deepest_m)
    levels_m = np.unique(np.concatenate([levels_m, *(points[0][points[0] < levels_m[-1]] for _, points in profiles)]))
    if cast is not None:
        levels_m = measured_water.with_cast_levels(levels_m, cast)
    require_profiles_fit(str(speed_table), len(starts_m) + len(profiles), len(levels_m))
    column, water_source = gridded_water(track, date, water, levels_m, name, required=not profiles)
    temperature_c, salinity = column.temperature_c, column.salinity
    speed_m_s = seawater.sound_speed_m_s(temperature_c, salinity, levels_m, latitude or 45.0)
    if profiles:
        salinity = np.where(np.isnan(salinity), seawater.TYPICAL_SALINITY, salinity) * np.ones((len(starts_m), 1))
        speed_m_s = tabled_speed(str(speed_table), profiles, middles_m, floor_m, levels_m, speed_m_s)
        temperature_c, water_source = (
            seawater.temperature_for(speed_m_s, salinity, levels_m),
            Path(str(speed_table)).name,
        )
    measurement, cast_source = None, {}
    if cast is not None and track is not None and date is not None:
        joined = measured_water.join(cast, cast_method, cast_fade_km, water, track, parse_time(date), levels_m)
        temperature_c, salinity, speed_m_s = joined.changes + [temperature_c, salinity, speed_m_s]  # noqa: RUF005
        measurement, cast_source = joined.measurement, {"cast": joined.source}

    bottom_m_s = bottom_speed_m_s(levels_m, speed_m_s, floor_m)
    model, seabed_source = choose_seabed(seabed, sediment_thickness, basement.lower(), track, floor_m, bottom_m_s)
    section = Section(floor[0], floor[1], starts_m, levels_m, speed_m_s, 0 * speed_m_s, model.layers(SeabedDraw()))
    floor_source = Path(floor_table or relief or "embedded ETOPO5 (5′), which is coarse near coasts").name
    sources = {"path": f"{name}, {parse_time(date):%Y-%m-%d}"} if date is not None else {}
    sources |= {"relief": floor_source, "water": water_source, "seabed": seabed_source} | cast_source
    seasons = column.seasonal_change_c if ray else None
    return Environment(name, range_m, section, temperature_c, salinity, seasons, model, True, sources, measurement)


def _ray(place: dict) -> Ray:
    if missing := [option for option, value in place.items() if value is None]:
        raise InputError(f"the path is not described; give {', '.join(missing)}, or else a ramgeo.in or both tables")
    require_place(place["--lat"], place["--lon"])
    require_between("the bearing", place["--bearing"], -360, 360, "degrees")
    return Ray(place["--lat"], place["--lon"], place["--bearing"])


def _floor(
    ray: Ray | None, range_km: float | None, relief: str | Path | None, table: str | Path | None
) -> tuple[np.ndarray, float]:
    given = user_tables.read_floor(Path(table)) if table else None
    if range_km is None:
        if given is None or given.shape[1] == 1:
            raise InputError("the path has no length; give --range in km")
        range_km = given[0, -1] / 1000
    require_between("the range", range_km, 0.01, MAX_RANGE_KM, "km")
    if given is not None:
        if given.shape[1] > 1 and given[0, -1] < 999.99 * range_km:
            raise InputError(f"{table}: ends at {given[0, -1] / 1000:g} km, short of the range; extend it")
        if given.shape[1] > 1 and given[0, 0] > 50 * range_km:
            raise InputError(f"{table}: starts at {given[0, 0] / 1000:g} km; count its ranges from the source")
        return given, 1000 * range_km
    assert ray is not None
    with open_relief(Path(relief) if relief else None) as opened:
        return ray.floor(opened, 1000 * range_km), 1000 * range_km


def reach_m(floor: np.ndarray, least_depth_m: float) -> float:
    """The range at which the water first becomes that shallow, or infinity."""
    shallow = np.flatnonzero(floor[1] <= least_depth_m)
    if not len(shallow) or shallow[0] == 0:
        return 0.0 if len(shallow) else math.inf
    last_two = floor[:, [shallow[0], shallow[0] - 1]]
    return float(np.interp(least_depth_m, last_two[1], last_two[0]))


def _range_at_sea_m(name: str, floor: np.ndarray, range_m: float, end_at_coast: bool) -> float:
    coast_m = reach_m(floor, COAST_DEPTH_M)
    if coast_m == 0:
        raise InputError(
            f"{name}: the source is on land, or nearly: the depth there is {floor[1, 0]:.0f} m; "
            "check the position, and that the relief is fine enough and has the right sign"
        )
    if coast_m < range_m and not end_at_coast:
        shown_km = math.floor(coast_m / 10) / 100
        raise InputError(f"{name}: the path runs ashore at {shown_km:g} km; shorten the range, or use `ocean map`")
    return min(coast_m, range_m)
