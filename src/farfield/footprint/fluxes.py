"""A map of surface fluxes: steady, a series in time, or one day's cycle."""

from functools import lru_cache
from pathlib import Path

import netCDF4
import numpy as np

from farfield.earth.axes import find_axis, times_s
from farfield.files.errors import InputError
from farfield.footprint.maps import Box, MapVariable
from farfield.footprint.units import flux_factor
from farfield.footprint.weather.source import stamp

MOST_FLUX_CELLS = 4_000_000
HOUR_S, _DAY_S = 3600, 86_400
_KEPT_CELLS = 200_000_000


class FluxMap:
    """In µmol m-2 s-1. A value holds from its time until the next, unless the file gives bounds."""

    def __init__(
        self, path: Path, file: netCDF4.Dataset, box: Box, variable: str | None, units: str | None, species: str | None
    ) -> None:
        self._map = MapVariable(path, file, variable, box)
        self.path, self.edges = path, self._map.edges
        self.latitudes, self.longitudes = self._map.latitudes, self._map.longitudes
        self.shape = len(self.latitudes), len(self.longitudes)
        if np.prod(self.shape) > MOST_FLUX_CELLS:
            raise InputError(f"{path}: has more than {MOST_FLUX_CELLS:,} cells under the footprints; coarsen it")
        self._factor = flux_factor(units or self._map.units, species, self._map.where)
        self._at = dict.fromkeys(self._map.other_dimensions, 0)
        varying = [name for name in self._at if file.dimensions[name].size > 1]
        time = find_axis(file, "time")
        self._daily = varying == ["hour"] and file.dimensions["hour"].size == 24
        if varying and not self._daily and (time is None or varying != [*time.dimensions]):
            raise InputError(
                f"{self._map.where} varies along {', '.join(varying)}; leave only time, or 24 values of hour"
            )
        self._varying = varying[0] if varying else None
        self._bounds_s = np.array([-np.inf, np.inf])
        if self._daily:
            self._bounds_s = np.arange(25.0) * HOUR_S
        elif varying:
            self._bounds_s = _bounds_s(path, file, time)  # type: ignore[arg-type]
        self.changes_within_a_day = np.diff(self._bounds_s).min() < _DAY_S
        self.step = lru_cache(max(_KEPT_CELLS // int(np.prod(self.shape)), 1))(self._read)

    def _read(self, step: int) -> np.ndarray:
        """As [row, column]. A missing value, as over the sea, is no flux."""
        at = self._at | ({self._varying: step} if self._varying else {})
        return np.nan_to_num(self._map.read(at) * np.float32(self._factor), posinf=0, neginf=0)

    def steps_in_hour(self, start_s: float) -> dict[int, float]:
        """The share of the hour that each step of the map fills."""
        bounds_s = self._bounds_s
        if self._daily:
            hour, late = divmod(start_s / HOUR_S, 1)
            return {int(hour + step) % 24: share for step, share in enumerate((1 - late, late)) if share}
        if start_s < bounds_s[0] or start_s + HOUR_S > bounds_s[-1]:
            raise InputError(
                f"{self.path}: runs from {stamp(bounds_s[0])} to {stamp(bounds_s[-1])}, but a footprint needs the hour "
                f"from {stamp(start_s)}; give fluxes for every hour"
            )
        shares = np.diff(bounds_s.clip(start_s, start_s + HOUR_S)) / HOUR_S
        return {int(step): float(shares[step]) for step in np.flatnonzero(shares)}


def _bounds_s(path: Path, file: netCDF4.Dataset, time: netCDF4.Variable) -> np.ndarray:
    starts_s = times_s(path, time)
    if getattr(time, "bounds", None) in file.variables:
        stated_s = times_s(path, time, file[time.bounds][:])
        bounds_s = np.append(stated_s[:, 0], stated_s[-1, 1])
    else:
        last_s = starts_s[-1] - starts_s[-2]
        # A last month or year may be longer than the one before it.
        bounds_s = np.append(starts_s, starts_s[-1] + last_s + 3 * _DAY_S * (last_s >= 28 * _DAY_S))
    steps_s = np.diff(bounds_s)
    if steps_s.min() <= 0 or steps_s.max() > 1.5 * steps_s.min():
        raise InputError(f"{path}: its times are out of order, repeated or have a gap; give an even series")
    return bounds_s
