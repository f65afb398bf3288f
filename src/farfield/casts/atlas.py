"""What is known of a place before it is measured: the climatology's column, how that varies, and the sea floor."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from farfield.casts.options import DEEPEST_M
from farfield.earth.geodesics import Track, ring_round
from farfield.earth.ocean_climatology import EMBEDDED_WATER, climatology
from farfield.earth.relief import open_relief
from farfield.earth.water_files import overlay_files, source_of
from farfield.files.outputs import NETCDF_LOCK

NEIGHBOURS, NEIGHBOUR_KM = 8, 167.0
_FLOOR_KM = 9.0  # one cell of the embedded relief
# Down to each depth, the spacing of a merged profile.
_STEPS_M = {10: 0.25, 100: 1, 300: 2, 1000: 5, 2000: 10, 6000: 50, DEEPEST_M: 100}
_LEVELS_M = np.unique(
    np.concatenate(
        [np.arange(top, end + 0.1, _STEPS_M[end]) for top, end in zip([0, *_STEPS_M], _STEPS_M, strict=False)]
    )
)


@dataclass(frozen=True)
class Column:
    """The climatology on a date. `season_c` is the part of its temperature that departs from the annual mean.

    `months_c` and `neighbours_c` are [month or neighbour, level]: how each differs from this place's annual mean.
    """

    depth_m: np.ndarray
    temperature_c: np.ndarray
    salinity: np.ndarray
    season_c: np.ndarray
    months_c: np.ndarray
    neighbours_c: np.ndarray
    source: str = ""


def levels_m(deepest_m: float) -> np.ndarray:
    return np.append(_LEVELS_M[deepest_m - 0.05 > _LEVELS_M], deepest_m)


def column_at(
    latitude: float, longitude: float, time: datetime, depth_m: np.ndarray, water: Sequence[Path] = ()
) -> Column | None:
    """None where no sea is near. Files of `water` replace the mean, but its variations stay the embedded ones."""
    ring = ring_round(latitude, longitude, NEIGHBOUR_KM, NEIGHBOURS)
    with NETCDF_LOCK:
        around = climatology(ring, time, depth_m)
        here, source = around.at(slice(1)), EMBEDDED_WATER
        if water:
            centre = Track(ring.latitude[:1], ring.longitude[:1], ring.heading_deg[:1])
            here, absent = overlay_files(here, water, centre, time, depth_m)
            source = source_of(water, absent)
    if np.isnan(here.temperature_c + here.salinity).any():
        return None
    annual_c = around.temperature_c + around.seasonal_change_c[:12].mean(axis=0)
    months_c = around.temperature_c[0] + around.seasonal_change_c[:12, 0] - annual_c[0]
    season_c = (around.temperature_c[0] - annual_c[0]) * (not water or "temperature" in absent)
    variations = map(np.nan_to_num, (season_c, months_c, annual_c[1:] - annual_c[0]))
    return Column(depth_m, here.temperature_c[0], here.salinity[0], *variations, source)  # type: ignore[call-arg]


def deepest_floor_m(latitude: float, longitude: float) -> float:
    """Near the place, by the embedded relief. Zero on land."""
    with NETCDF_LOCK, open_relief(None) as relief:
        return max(float(relief.depth_m(ring_round(latitude, longitude, _FLOOR_KM, 8)).max()), 0.0)
