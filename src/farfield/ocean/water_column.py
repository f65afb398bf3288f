"""The water along a path: from the climatology, gridded files, or a table of sound speed."""

from datetime import date as Date
from pathlib import Path

import numpy as np

from farfield.earth import ocean_climatology, water_files
from farfield.earth.geodesics import Track
from farfield.earth.grids import along_levels
from farfield.files.errors import InputError
from farfield.files.times import parse_time
from farfield.ocean import seawater

_PROFILE_REACH = 0.8  # without a climatology to continue it, a profile must reach this share of the depth
_DEEPEST_START_M = 30.0


def gridded_water(
    track: Track | None, date: str | Date | None, paths: list[Path], levels_m: np.ndarray, name: str, required: bool
) -> tuple[ocean_climatology.Water, str]:
    if track is None or date is None:
        unknown = np.full((1, len(levels_m)), np.nan)
        return ocean_climatology.Water(unknown, unknown, unknown), ""
    time, source = parse_time(date), ocean_climatology.EMBEDDED_WATER
    column = ocean_climatology.climatology(track, time, levels_m)
    if paths:
        column, absent = water_files.overlay_files(column, paths, track, time, levels_m)
        source = water_files.source_of(paths, absent)
    if required and np.isnan(column.temperature_c + column.salinity).any():
        raise InputError(f"{name}: the embedded climatology has no sea here; give --water or --speed-table")
    return column, source


def tabled_speed(
    name: str,
    profiles: list[tuple[float, np.ndarray]],
    middles_m: np.ndarray,
    floor_m: np.ndarray,
    levels_m: np.ndarray,
    background_m_s: np.ndarray,
) -> np.ndarray:
    """Linear between the table's profiles. Below their ends it joins the climatology, or keeps its temperature."""
    ranges_m, columns = np.array([range_m for range_m, _ in profiles]), []
    background_m_s = np.broadcast_to(background_m_s, (len(middles_m), len(levels_m)))
    for range_m, (depth_m, speed_m_s) in profiles:
        if depth_m[0] > _DEEPEST_START_M:
            raise InputError(f"{name}: a profile starts {depth_m[0]:g} m deep; extend it up to the surface")
        near = abs(middles_m - range_m).argmin()
        needed_m = floor_m.max() if len(profiles) == 1 else floor_m[near]
        if np.isnan(background_m_s[near, 0]) and depth_m[-1] < _PROFILE_REACH * needed_m - 10:
            raise InputError(
                f"{name}: a profile ends at {depth_m[-1]:g} m, in water {needed_m:.0f} m deep; "
                "extend it, or give --lat, --lon, --bearing and --date to continue it with the climatology"
            )
        salinity = np.array([seawater.TYPICAL_SALINITY])
        last_c = seawater.temperature_for(speed_m_s[-1:], salinity, depth_m[-1:])
        compressed = seawater.sound_speed_m_s(
            last_c, salinity, np.append(depth_m[-1], np.maximum(levels_m, depth_m[-1]))
        )
        own = np.interp(levels_m, depth_m, speed_m_s) + compressed[1:] - compressed[0]
        columns.append(water_files.splice(own[None], depth_m[-1:], background_m_s[near, None], levels_m)[0])
    return along_levels(ranges_m, np.transpose(columns), middles_m).T
