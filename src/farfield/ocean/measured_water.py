"""Put a merged cast into the water along a path."""

import math
from dataclasses import dataclass
from datetime import date as Date
from datetime import datetime
from pathlib import Path

import numpy as np

from farfield.casts import atlas
from farfield.casts.cast import Cast
from farfield.casts.cleaning import clean
from farfield.casts.options import Method
from farfield.casts.profile import column_for, merged_profile
from farfield.casts.readers import read_cast
from farfield.earth.geodesics import Track, towards
from farfield.files.errors import InputError, require_between
from farfield.ocean import seawater
from farfield.ocean.environment import Measurement

FADE_DAYS = 30.0
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Joined:
    """`changes` is [temperature, salinity, speed][profile, level], to be added to the climatology's."""

    changes: np.ndarray
    measurement: Measurement | None
    source: str


def sharing_place(
    cast: Cast | str | Path, index: int | None, latitude: float | None, longitude: float | None, date: str | Date | None
) -> tuple[Cast, tuple[float, float, str | Date]]:
    """The cleaned cast, and the source's place."""
    if (latitude is None) != (longitude is None):
        raise InputError("the source has half a position; give both --lat and --lon, or neither to take the cast's")
    cast = (cast if isinstance(cast, Cast) else read_cast(cast, index)).filled(latitude, longitude, date)
    own = cast.place()
    return clean(cast), (
        own[0] if latitude is None else latitude,
        own[1] if longitude is None else longitude,
        date or own[2],
    )


def with_cast_levels(levels_m: np.ndarray, cast: Cast) -> np.ndarray:
    """The merge's own levels, down to just past the cast, so that a thin duct or a step at its end is kept."""
    fine_m = atlas.levels_m(levels_m[-1])
    fine_m = fine_m[: np.searchsorted(fine_m, cast.depth_m[-1], side="right") + 2]
    return np.append(fine_m, levels_m[levels_m > fine_m[-1]])


def join(
    cast: Cast, method: Method, fade_km: float, water: list[Path], track: Track, time: datetime, levels_m: np.ndarray
) -> Joined:
    """The cast's departure from its own climatology, weighted by its distance in space and time."""
    require_between("the cast's fade", fade_km, 1, math.inf, "km")
    latitude, longitude, cast_time = cast.place()
    away_km = towards(latitude, longitude, track.latitude, track.longitude)[1]
    days = abs((time - cast_time).total_seconds()) / 86400
    weight = np.exp(-((away_km / fade_km) ** 2) - (days / FADE_DAYS) ** 2)
    if weight.max() < _LEAST_WEIGHT:
        raise InputError(
            f"{cast.name}: is {away_km.min():.0f} km and {days:.0f} days from the path, too far to tell of it; "
            "leave out --lat, --lon and --date to take the cast's"
        )
    column = column_for(cast, levels_m, water)
    profile, levels = merged_profile(cast, column, method), slice(len(levels_m))
    # The merge's speed is Leroy's, and the path's TEOS-10's. This takes the path to the very merged profile.
    before = [column.temperature_c, column.salinity]
    before.append(seawater.sound_speed_m_s(column.temperature_c, column.salinity, column.depth_m, latitude))
    changes = np.subtract([profile.temperature_c, profile.salinity, profile.speed_m_s], before)[:, None, levels]
    if method == "climatology":
        return Joined(0 * changes, None, f"{Path(cast.name).name}, for its place and date alone")
    source = f"{Path(cast.name).name}, good from {cast.depth_m[0]:.0f} to {cast.depth_m[-1]:.0f} m"
    source += f", merged by the {method} method" * (method != "anomaly")
    source += f", with a weight of {weight[0]:.2f} at the source and {weight[-1]:.2f} at the end"
    return Joined(weight[:, None] * changes, Measurement(weight, profile.speed_modes_m_s()[:, levels]), source)
