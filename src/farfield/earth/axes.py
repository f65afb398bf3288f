"""Find and read the coordinate axes of a netCDF file, and blocks along them."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import netCDF4
import numpy as np

from farfield.files.errors import InputError

_NAMES = {"latitude": ("lat", "latitude"), "longitude": ("lon", "longitude", "long"), "time": ("valid_time", "time")}
_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east"}
_PASCALS = {"pa": 1, "hpa": 100, "mb": 100, "mbar": 100, "millibar": 100, "millibars": 100}
EPOCH_SECONDS = "seconds since 1970-01-01 00:00:00Z"


def units_of(variable: netCDF4.Variable) -> str:
    return str(getattr(variable, "units", "")).strip()


def find_axis(file: netCDF4.Dataset, kind: str) -> netCDF4.Variable | None:
    """The latitude, longitude or time, by its name in any letter case, or else by its units."""
    axes = {name.lower(): variable for name, variable in file.variables.items() if variable.ndim <= 1}
    by_units = (axis for axis in axes.values() if units_of(axis) == _UNITS.get(kind))
    return next(chain((axes[name] for name in _NAMES[kind] if name in axes), by_units), None)


def first_column(longitudes: np.ndarray) -> int:
    """A region across the seam may have been sorted, which puts its eastern part first."""
    steps = np.diff(longitudes)
    gaps = np.flatnonzero((abs(steps) > 180) & ((steps > 0).all() or (steps < 0).all()))
    return int(gaps[0]) + 1 if len(gaps) else 0


def times_s(path: Path, axis: netCDF4.Variable, values: np.ndarray | None = None) -> np.ndarray:
    """A time axis, or other values in its units, as seconds since 1970."""
    values = np.atleast_1d(axis[:] if values is None else values)
    try:
        dates = netCDF4.num2date(values, units_of(axis), str(getattr(axis, "calendar", "standard")))
    except ValueError, OverflowError:
        raise InputError(
            f"{path}: {axis.name} is in {units_of(axis)!r}; give units such as 'hours since 2020-01-01'"
        ) from None
    try:
        stamps = np.array(
            [date.isoformat() for date in np.ma.filled(np.ma.asarray(dates), None).flat], "datetime64[ms]"
        )
    except AttributeError, ValueError:
        raise InputError(
            f"{path}: {axis.name} has a missing value, or a day such as 30 February; use the standard calendar"
        ) from None
    return np.rint(stamps.astype(float) / 1000).reshape(values.shape)


def pressure_pa(axis: netCDF4.Variable) -> np.ndarray | None:
    """An axis in pascals, if its units are a pressure's."""
    factor = _PASCALS.get(units_of(axis).lower())
    return None if factor is None else factor * np.array(axis[:], float)


def read_block(variable: netCDF4.Variable, chosen: Mapping[str, int | slice], order: Sequence[str]) -> np.ndarray:
    """Part of a variable, with NaN where it is missing. The dimensions named in `order` come last, in that order."""
    values = variable[tuple(chosen.get(name, slice(None)) for name in variable.dimensions)]
    kept = [name for name in variable.dimensions if isinstance(chosen.get(name, slice(None)), slice)]
    values = np.ma.filled(values.astype(np.float32), np.nan)
    return np.moveaxis(values, [kept.index(name) for name in order], range(-len(order), 0))


def read_across_seam(
    variable: netCDF4.Variable,
    chosen: Mapping[str, int | slice],
    order: Sequence[str],
    columns: np.ndarray,
    step: int = 1,
) -> np.ndarray:
    """The same at these indices of the last dimension in `order`. Those that cross a seam are read in pieces."""
    runs = np.split(columns, np.flatnonzero(np.diff(columns) != step) + 1)
    pieces = [read_block(variable, {**chosen, order[-1]: slice(run[0], run[-1] + 1, step)}, order) for run in runs]
    return np.concatenate(pieces, axis=-1)
