"""The embedded ocean: annual temperature and salinity, and each month's departure from that temperature."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import scipy  # which loads its modules only when they are used

from farfield.earth.geodesics import Track
from farfield.earth.seasons import months_since_mid_january
from farfield.earth.windows import embedded_grid

MONTH_SHIFTS = np.arange(-6, 7)
HALO_CELLS = 2
EMBEDDED_WATER = "embedded Levitus and WOA climatology (1°), not the day's own ocean"


@dataclass(frozen=True)
class Water:
    """In-situ temperature and practical salinity as [point, level], NaN where no sea is near.

    `seasonal_change_c` is [shift, point, level]: how the temperature differs `MONTH_SHIFTS` from the date.
    """

    temperature_c: np.ndarray
    salinity: np.ndarray
    seasonal_change_c: np.ndarray

    def at(self, points: slice) -> Water:
        return Water(self.temperature_c[points], self.salinity[points], self.seasonal_change_c[:, points])


def climatology(track: Track, time: datetime, depth_m: np.ndarray) -> Water:
    temperature_c, salinity = _sample("water_annual.nc", ("temperature", "salinity"), track, depth_m)
    monthly = np.nan_to_num(_sample("water_monthly.nc", ("temperature_departure",), track, depth_m)[0])
    month, share = divmod(months_since_mid_january(time), 1)
    earlier = int(month) + MONTH_SHIFTS
    departure = ((1 - share) * monthly[:, earlier % 12] + share * monthly[:, (earlier + 1) % 12]).swapaxes(0, 1)
    today = departure[MONTH_SHIFTS == 0][0]
    return Water(temperature_c + today, salinity, departure - today)


def _sample(file_name: str, names: tuple[str, ...], track: Track, depth_m: np.ndarray) -> list[np.ndarray]:
    grids = [embedded_grid(file_name, name) for name in names]
    columns = np.array([grid.sample(track.latitude, track.longitude, halo=HALO_CELLS) for grid in grids])
    return [*at_depths(np.array(grids[0].variable.group()["depth"][:]), columns, depth_m)]


def at_depths(levels_m: np.ndarray, values: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    """A monotone cubic along the last axis. A missing value, or one beyond the levels, repeats the nearest above.

    So temperature and salinity are carried down to the floor, and the sound speed keeps its pressure gradient.
    """
    known = np.isfinite(values)
    source = np.maximum.accumulate(np.where(known, np.arange(len(levels_m)), known.argmax(axis=-1)[..., None]), axis=-1)
    filled = np.nan_to_num(np.take_along_axis(values, source, axis=-1))
    curve = scipy.interpolate.PchipInterpolator(levels_m, filled, axis=-1)(depth_m.clip(levels_m[0], levels_m[-1]))
    return np.where(known.any(axis=-1)[..., None], curve, np.nan)
