"""A map of surface fluxes: steady, a series in time, or one day's cycle."""

from functools import lru_cache
from pathlib import Path

import netCDF4
import numpy as np

from farfield.earth.axes import find_axis, times_s
from farfield.files.errors import InputError
from farfield.files.times import stamp
from farfield.footprint.maps import Box, MapVariable
from farfield.footprint.units import FILL_VALUES, flux_factor

MOST_FLUX_CELLS = 4_000_000
HOUR_S, _DAY_S = 3600, 86_400
_KEPT_CELLS = 200_000_000


class FluxMap:
    """In µmol m-2 s-1."""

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
            self._bounds_s, hours = np.arange(25.0) * HOUR_S, np.array(file.variables.get("hour", np.arange(24))[:])
            self._step_of_hour = np.argsort(hours).tolist()
            if sorted(np.floor(hours)) != list(range(24)):
                raise InputError(f"{path}: hour is not each of 0 to 23; give each hour's start, in UTC")
        elif varying:
            self._bounds_s = _bounds_s(path, file, time)  # type: ignore[arg-type]
        self.changes_within_a_day = np.diff(self._bounds_s).min() < _DAY_S
        self.step = lru_cache(max(_KEPT_CELLS // int(np.prod(self.shape)), 1))(self._read)

    def _read(self, step: int) -> np.ndarray:
        """As [row, column]. A missing value, as over the sea, is no flux."""
        at = self._at | ({self._varying: step} if self._varying else {})
        values = self._map.read(at)
        if (
            np.isnan(values).all()
            or (abs(values) > 1e19).any()
            or np.isin(values, np.array(FILL_VALUES, np.float32)).any()
        ):
            raise InputError(
                f"{self._map.where} is all missing here, or holds a fill value such as -9999; set its _FillValue"
            )
        return np.nan_to_num(values * np.float32(self._factor))

    def steps_in_hour(self, start_s: float) -> dict[int, float]:
        """The share of the hour that each step of the map fills."""
        bounds_s = self._bounds_s
        if self._daily:
            hour, late = divmod(start_s / HOUR_S, 1)
            return {
                self._step_of_hour[int(hour + step) % 24]: share for step, share in enumerate((1 - late, late)) if share
            }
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
        bounds_s = _implied_bounds_s(starts_s)
    steps_s = np.diff(bounds_s)
    if steps_s.min() <= 0 or steps_s.max() > 1.5 * steps_s.min():
        raise InputError(f"{path}: its times are out of order, repeated or have a gap; give an even series")
    return bounds_s


def _implied_bounds_s(stamps_s: np.ndarray) -> np.ndarray:
    """Months and years are those that hold the stamps. Shorter steps start at them, unless they are half a step off."""
    step_s = np.diff(stamps_s).min()
    if step_s < 28 * _DAY_S:
        centred = step_s > 0 and _DAY_S % step_s == 0 and stamps_s[0] % step_s == step_s / 2
        return np.append(stamps_s, stamps_s[-1] + step_s) - centred * step_s / 2
    starts = stamps_s.astype("datetime64[s]").astype("datetime64[M]" if step_s < 360 * _DAY_S else "datetime64[Y]")
    return np.append(starts, starts[-1] + np.diff(starts).min()).astype("datetime64[s]").astype(float)
