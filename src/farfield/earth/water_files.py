"""Lay temperature and salinity from WOA, HYCOM and Copernicus files over a background."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import gsw
import netCDF4
import numpy as np

from farfield.earth.geodesics import Track
from farfield.earth.ocean_climatology import HALO_CELLS, Water, at_depths
from farfield.earth.places import place_name
from farfield.earth.seasons import DAYS_A_MONTH, months_since_mid_january
from farfield.earth.windows import METRES, Gridded, find_variable, open_grids
from farfield.files.errors import InputError

_POTENTIAL = ("thetao", "potential_temperature")
_NAMES = {"salinity": ("s_an", "so", "salinity"), "temperature": ("t_an", "water_temp", "temperature", *_POTENTIAL)}
_LIMITS = {"salinity": (0, 60), "temperature": (-4, 45)}
CELSIUS = re.compile(r"(deg(rees?)?|°)?[ _]?c(elsius)?")
_MOST_DAYS_AWAY = 47  # half a season
_FADE_M = 500.0


@dataclass(frozen=True)
class _Field:
    """One variable of one file at its time nearest the date. `days_away` is None for an annual mean."""

    path: Path
    name: str
    at: dict[str, int]
    days_away: float | None


def overlay_files(
    background: Water, paths: Sequence[Path], track: Track, time: datetime, depth_m: np.ndarray
) -> tuple[Water, list[str]]:
    """The water, and the quantities that no file holds. An annual mean goes first, then the field nearest the date."""
    fields = [_fields(path, time) for path in paths]
    values, absent = {"salinity": background.salinity, "temperature": background.temperature_c}, []
    for quantity in _NAMES:
        found = [held[quantity] for held in fields if quantity in held]
        absent += [quantity] * (not found)
        for field in _chosen(found, quantity, time):
            levels_m, columns = _read(field, quantity, track)
            own = at_depths(levels_m, columns, depth_m)
            if field.name.lower() in _POTENTIAL:
                own = _in_situ_c(own, np.nan_to_num(values["salinity"], nan=35), depth_m, track)
            deepest_m = np.where(np.isfinite(columns), levels_m, 0).max(axis=1)
            values[quantity] = splice(own, deepest_m, values[quantity], depth_m)
    return replace(background, temperature_c=values["temperature"], salinity=values["salinity"]), absent


def source_of(paths: Sequence[Path], absent: Sequence[str]) -> str:
    others = " ".join([*absent, "and"] * bool(absent) + ["any depths below them"])
    return f"{', '.join(path.name for path in paths)}; {others} from the embedded climatology"


def splice(own: np.ndarray, deepest_m: np.ndarray, background: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    """`own` down to each column's `deepest_m`. Below that its difference from the background fades away."""
    last = np.searchsorted(depth_m, deepest_m, side="right")[:, None] - 1
    difference = np.take_along_axis(own - background, last, axis=1)
    below = background + difference * np.exp(-np.maximum(depth_m - depth_m[last], 0) / _FADE_M)
    return np.where((depth_m <= deepest_m[:, None]) | np.isnan(below), own, below)


def _chosen(found: list[_Field], quantity: str, time: datetime) -> list[_Field]:
    annual = [field for field in found if field.days_away is None]
    dated = sorted((field for field in found if field.days_away is not None), key=lambda field: field.days_away or 0)
    if len(annual) > 1:
        raise InputError(f"{annual[0].path} and {annual[1].path} both hold undated {quantity}; give one of them")
    if dated and (days := dated[0].days_away or 0) > _MOST_DAYS_AWAY:
        raise InputError(
            f"{dated[0].path}: its nearest {quantity} is {days:.0f} days from {time:%Y-%m-%d}; "
            f"give a date within {_MOST_DAYS_AWAY} days of the file's, or another file"
        )
    return annual + dated[:1]


def _fields(path: Path, time: datetime) -> dict[str, _Field]:
    with open_grids(path) as file:
        names = {quantity: name for quantity, known in _NAMES.items() if (name := find_variable(file, known))}
        if not names:
            known = ", ".join(name for spellings in _NAMES.values() for name in spellings)
            raise InputError(f"{path}: holds no temperature or salinity; give a file with one of {known}")
        return {quantity: _nearest_in_time(Gridded(path, file, name), file, time) for quantity, name in names.items()}


def _nearest_in_time(grid: Gridded, file: netCDF4.Dataset, time: datetime) -> _Field:
    times = [name for name in grid.other_dimensions if name != _depth_dimension(grid, file)]
    if len(times) > 1:
        raise InputError(f"{grid.path}: {grid.name} has the dimensions {', '.join(times)}; keep only time")
    at = dict.fromkeys(times, 0)
    if grid.name.lower() in ("t_an", "s_an") and all(file.dimensions[name].size == 1 for name in times):
        # WOA's time axis is nominal. Its file names give the period: 00 the year, 01-12 months, 13-16 seasons.
        match = re.search(r"_[ts](0\d|1[0-6])_", str(getattr(file, "id", "")) + grid.path.name, re.I)
        if match is None:
            raise InputError(f"{grid.path}: its name does not tell the month; keep WOA's, as woa23_decav_t02_01.nc")
        period = int(match[1])
        month = np.array([period if period <= 12 else 3 * (period - 13) + 2])
        return _Field(grid.path, grid.name, at, _days_from_months(month, time)[0] if period else None)
    times = times or [name for name in ("time", "month") if name in file.variables and file[name].size == 1]
    if not times:
        return _Field(grid.path, grid.name, at, None)
    try:
        axis = file[times[0]]
        if times[0].lower() == "month":
            days = _days_from_months(np.ravel(axis[:]), time)
        else:
            dates = np.array(netCDF4.num2date(np.ravel(axis[:]), axis.units, getattr(axis, "calendar", "standard")))
            days = np.array([abs(date - type(date)(*time.timetuple()[:4])).total_seconds() / 86400 for date in dates])
    except AttributeError, IndexError, ValueError:
        raise InputError(f"{grid.path}: cannot read {times[0]}; give it units such as hours since 2000-01-01") from None
    return _Field(grid.path, grid.name, dict.fromkeys(at, int(days.argmin())), float(days.min()))


def _days_from_months(months: np.ndarray, time: datetime) -> np.ndarray:
    return abs((months - 1 - months_since_mid_january(time) + 6) % 12 - 6) * DAYS_A_MONTH


def _depth_dimension(grid: Gridded, file: netCDF4.Dataset) -> str:
    for name in grid.other_dimensions:
        if name in file.variables and file[name].size > 1 and str(getattr(file[name], "units", "")).lower() in METRES:
            return name
    raise InputError(
        f"{grid.path}: {grid.name!r} has no depth axis with units 'm'; set its units, or give whole profiles"
    )


def _read(field: _Field, quantity: str, track: Track) -> tuple[np.ndarray, np.ndarray]:
    """Rising levels, and the values on them as [point, level]."""
    with open_grids(field.path) as file:
        grid = Gridded(field.path, file, field.name, zero_is_missing=True)  # as some tools fill the seabed
        levels_m, order = np.unique(abs(np.array(file[_depth_dimension(grid, file)][:], float)), return_index=True)
        columns = grid.sample(track.latitude, track.longitude, field.at, HALO_CELLS)[:, order]
        units = grid.attribute("units")
    if quantity == "temperature" and not CELSIUS.fullmatch(units):
        if units not in ("k", "kelvin"):
            raise InputError(f"{field.path}: {field.name} has the units {units!r}; set them to degC or K")
        columns -= 273.15
    dry, (low, high) = np.isnan(columns).all(axis=1), _LIMITS[quantity]
    if dry.any():
        place = place_name(track.latitude[dry][0], track.longitude[dry][0])
        raise InputError(f"{field.path}: has no {quantity} near {place}; shorten the range, or give another file")
    if np.nanmin(columns) < low or np.nanmax(columns) > high:
        raise InputError(f"{field.path}: {field.name} lies outside {low} to {high}; check its scale and fill value")
    return levels_m, columns


def _in_situ_c(potential_c: np.ndarray, salinity: np.ndarray, depth_m: np.ndarray, track: Track) -> np.ndarray:
    pressure_dbar = gsw.p_from_z(-depth_m, track.latitude[:, None])
    return gsw.pt_from_t(gsw.SR_from_SP(salinity), potential_c, 0, pressure_dbar)
