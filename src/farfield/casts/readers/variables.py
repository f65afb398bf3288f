"""Whole netCDF variables as numbers, texts and times."""

import math
from datetime import datetime, timedelta

import netCDF4
import numpy as np

from farfield.files.errors import InputError

MOST_VALUES = 50_000_000


def floats(variable: netCDF4.Variable) -> np.ndarray:
    if math.prod(variable.shape) > MOST_VALUES:
        path = variable.group().filepath()
        raise InputError(f"{path}: {variable.name} has over {MOST_VALUES:,} values; split the file")
    return np.ma.filled(np.ma.asarray(variable[...]).astype(float), np.nan)


def characters(variable: netCDF4.Variable) -> np.ndarray:
    variable.set_auto_chartostring(False)
    return np.ma.filled(variable[...], b" ")


def texts(variable: netCDF4.Variable) -> list[str]:
    """One for each cast."""
    if variable.dtype != "S1":
        return [*map(str, np.ravel(variable[...]))]
    return [row.tobytes().decode("latin-1").strip("\0 ") for row in np.atleast_2d(characters(variable))]


def times(variable: netCDF4.Variable) -> list[datetime | None]:
    """To the second."""
    zero, one = netCDF4.num2date([0, 1], variable.units, only_use_cftime_datetimes=False)  # type: ignore[misc]
    start, unit_s = datetime(*zero.timetuple()[:6]), (one - zero).total_seconds()
    counts = floats(variable).ravel()
    return [start + timedelta(seconds=round(count * unit_s)) if np.isfinite(count) else None for count in counts]
