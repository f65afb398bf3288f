"""Turn the levels on radials into a map's variables: percentiles, places and ranges to thresholds."""

import numpy as np
import xarray as xr

from farfield.ocean.environment import Environment
from farfield.ocean.survey import Ray


def level_percentiles_db(level_db: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Over the realisations in which a receiver is in the water."""
    known = np.isfinite(level_db[0]) & np.isfinite(level_db[1:]).any(axis=0)
    result = np.full((len(shares), *known.shape), np.nan, np.float32)
    result[:, known] = np.nanpercentile(level_db[1:, known], shares, axis=0)
    return result


def radial_dataset(
    source: Ray,
    bearings: np.ndarray,
    range_m: np.ndarray,
    radials: list[Environment],
    range_km: float,
    level: np.ndarray,
) -> xr.Dataset:
    tracks, grid = (
        [Ray(source.latitude, source.longitude, b).track(range_m) for b in bearings],
        ("bearing_deg", "range_m"),
    )
    length_m = np.array([radial.range_m for radial in radials])
    floor_m = np.where(range_m <= length_m[:, None], [radial.section.floor_at(range_m) for radial in radials], np.nan)
    places = {name: (grid, np.array([getattr(track, name) for track in tracks])) for name in ("latitude", "longitude")}
    return xr.Dataset(
        {
            "level_db": (grid, level),
            "floor_depth_m": (grid, floor_m),
            "radial_length_m": ("bearing_deg", length_m),
            "ends_at_coast": ("bearing_deg", (length_m < 1000 * range_km).astype(np.int8)),
        },
        {"bearing_deg": bearings, "range_m": range_m} | places,
    )


def with_ranges(result: xr.Dataset, level_db: np.ndarray, thresholds_db: np.ndarray) -> xr.Dataset:
    """Ranges are rounded up, to the first beyond the last that reaches the threshold. Each realisation has its own."""
    range_m, grid = result.range_m.values, ("threshold_db", "bearing_deg")
    next_m = np.append(range_m[1:], range_m[-1])
    reach_m = np.stack(
        [np.where(level_db >= level, next_m, range_m[0]).max(axis=-1) for level in thresholds_db], axis=1
    )
    reach_m = np.minimum(reach_m, result.radial_length_m.values)
    # An interference null can hide the last crossing, so the outer tenth of an open radial counts as its end.
    open_end_m = np.where(result.ends_at_coast, np.inf, 0.9 * range_m[-1])
    result = result.assign_coords(threshold_db=thresholds_db)
    result["threshold_range_m"], result["beyond_range"] = (
        (grid, reach_m[0]),
        (grid, (reach_m[0] >= open_end_m).astype(np.int8)),
    )
    if len(reach_m) > 1:
        spread_m = np.percentile(reach_m[1:], result.percentile.values, axis=0)
        result["threshold_range_percentile_m"] = ("percentile", *grid), spread_m
        result["percentile_beyond_range"] = ("percentile", *grid), (spread_m >= open_end_m).astype(np.int8)
    return result
