"""`merge`: from a cast to a full-depth profile."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from farfield.casts import atlas, leroy
from farfield.casts.cast import SALINITY, SPEED, TEMPERATURE, Cast
from farfield.casts.cleaning import clean
from farfield.casts.options import DEEPEST_M, Method
from farfield.casts.profile import column_for, merged_profile
from farfield.files.errors import InputError, require_between
from farfield.files.provenance import provenance

COLUMNS = (
    "depth_m",
    TEMPERATURE,
    SALINITY,
    SPEED,
    "sound_speed_sd_m_s",
    "climatology_sound_speed_m_s",
    "measured",
)
_ATTRIBUTES = (
    {"standard_name": "depth", "units": "m", "positive": "down"},
    {"standard_name": "sea_water_temperature", "units": "degC"},
    {"standard_name": "sea_water_practical_salinity", "units": "1"},
    {"standard_name": "speed_of_sound_in_sea_water", "units": "m s-1"},
    {"long_name": "standard deviation of the sound speed; 1.645 of them make the 90 % band", "units": "m s-1"},
    {"long_name": "sound speed of the climatology alone", "units": "m s-1"},
    {"long_name": "1 within the depths of the cast's good samples"},
)
_FLOOR_MARGIN, _SUSPICIOUS_C = 1.05, 7.0


def merge(
    cast: Cast,
    method: Method = "anomaly",
    *,
    water: str | Path | Sequence[str | Path] = (),
    max_depth_m: float | None = None,
    salinity: float | None = None,
) -> xr.Dataset:
    """Temperature, salinity, sound speed and its standard deviation, from the surface to the floor or `max_depth_m`.

    The cast is cleaned first. `water` is WOA, HYCOM or Copernicus files; by default the climatology is embedded.
    `salinity` is assumed through a cast that has none.
    """
    if not isinstance(cast, Cast):
        raise InputError(f"{cast}: not a cast; give what read_cast returns")
    (latitude, longitude, time), kept = cast.place(), clean(cast)
    if salinity is not None and SALINITY not in kept.values:
        require_between("the salinity", salinity, 0, 45)
        values = kept.values | {SALINITY: np.full(len(kept.depth_m), float(salinity))}
        kept = replace(kept, values=values, notes=(*kept.notes, f"the salinity is assumed to be {salinity:g}"))
    floor_m = atlas.deepest_floor_m(latitude, longitude)
    if max_depth_m is not None:
        require_between("the greatest depth", max_depth_m, 1, DEEPEST_M, "m")
    shown_m = atlas.levels_m(
        max_depth_m or min(math.ceil(max(_FLOOR_MARGIN * floor_m, kept.depth_m[-1], 1)), DEEPEST_M)
    )
    paths = [Path(path) for path in ([water] if isinstance(water, str | Path) else water)]
    column = column_for(kept, shown_m, paths, at_sea=floor_m > 0)
    profile = merged_profile(kept, column, method)
    climatology_m_s = leroy.sound_speed_m_s(column.temperature_c, column.salinity, column.depth_m, latitude)
    measured = (column.depth_m >= kept.depth_m[0]) & (column.depth_m <= kept.depth_m[-1]) & (method != "climatology")
    arrays = column.depth_m, profile.temperature_c, profile.salinity, profile.speed_m_s, profile.speed_sd_m_s
    variables = {
        name: ("depth_m", values[: len(shown_m)].round(4), attributes)
        for name, values, attributes in zip(
            COLUMNS, (*arrays, climatology_m_s, measured.astype(np.int8)), _ATTRIBUTES, strict=True
        )
    }
    about = provenance("Merged sound-speed profile", {"method": method, "max_depth_m": max_depth_m})
    about |= {
        "cast": Path(kept.name).name,
        "time": f"{time:%Y-%m-%dT%H:%M:%S}Z",
        "latitude": round(latitude, 7),
        "longitude": round(longitude, 7),
    }
    about |= {
        "method": method,
        "water": column.source,
        "cleaning": "; ".join([*_cuts(kept), *_notes(kept, column)]),
    }
    return xr.Dataset(variables, attrs=about)


def _cuts(kept: Cast) -> list[str]:
    rejected = [f"rejected {cut}" for cut in kept.cuts or ()]
    return [*rejected, f"kept {kept.depth_m[0]:.1f} to {kept.depth_m[-1]:.1f} m"] if rejected else []


def _notes(cast: Cast, column: atlas.Column) -> list[str]:
    if cast.measured == SPEED:
        return [*cast.notes, "only sound speed was measured, so the temperature is inferred"]
    away_c = abs(cast.values[TEMPERATURE] - np.interp(cast.depth_m, column.depth_m, column.temperature_c)).mean()
    caution = f"caution: it is {away_c:.0f} °C from the climatology on average, so check its position and date"
    return [*cast.notes, *[caution] * bool(away_c > _SUSPICIOUS_C and column.months_c.any())]
