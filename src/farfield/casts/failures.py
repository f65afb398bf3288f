"""How sensors fail. Each test takes samples in order of depth, and values in degrees or on a like scale."""

import numpy as np
from scipy.ndimage import median_filter

from farfield.casts.atlas import column_at, deepest_floor_m
from farfield.casts.cast import TEMPERATURE, Cast

_THERMOCLINE_M = 250.0  # above this, water can change far faster
_LEAST_STUCK, _DENSE_M = 10, 1.5
_FLAT_C, _LEAST_FLAT_M, _LONG_FLAT_M = 0.12, 30.0, 80.0


def stuck_from_m(depth_m: np.ndarray, values: np.ndarray) -> float:
    """Where a jump leads to one value that holds to the end. Water that is truly flat has no such jump."""
    first = np.flatnonzero(values != values[-1:]).max(initial=-1) + 1
    if first and len(values) - first >= _LEAST_STUCK:
        step_m = depth_m[first] - depth_m[first - 1]
        if abs(values[first] - values[first - 1]) > 0.2 + 0.2 * step_m:
            return float(depth_m[first])
    return np.inf


def dropouts(depth_m: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Exact zeros among values that are not near zero."""
    zero = values == 0
    if zero.all():
        return ~zero
    step_m = np.median(np.diff(depth_m)) if len(depth_m) > 1 else 0
    return zero & (abs(np.interp(depth_m, depth_m[~zero], values[~zero])) > 0.5 + 0.2 * step_m)


def spikes(depth_m: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A running median follows every step and slope, so only lone extremes stand off it."""
    if len(values) < 3:
        return np.zeros(len(values), bool)
    step_m = np.gradient(depth_m)
    is_dense = np.median(step_m) < _DENSE_M
    medians = median_filter(values, 7, mode="mirror") if is_dense else median_filter(values, 3, mode="nearest")
    shallow = depth_m < _THERMOCLINE_M
    return abs(values - medians) > np.where(
        shallow, np.minimum(0.5 + 0.3 * step_m, 6), np.minimum(0.2 + 0.05 * step_m, 2)
    )


def after_break(depth_m: np.ndarray, values: np.ndarray, stuck_m: float) -> np.ndarray:
    """From the first change that no water makes, or a little above, as a wire often leaks before it parts."""
    step_m = np.diff(depth_m, prepend=depth_m[:1])
    deep = depth_m > _THERMOCLINE_M
    change = np.diff(values, prepend=values[:1])
    # A thermocline may cool as fast as a break does, but none warms so.
    jumps = np.where(deep, np.where(step_m < _DENSE_M, abs(change), change) > 0.7 + 0.1 * step_m, change > 2.5 + step_m)
    warming = deep & (values - np.interp(depth_m - 20, depth_m, values) > 1.5) if len(values) else jumps
    broken_m = depth_m[jumps | warming].min(initial=stuck_m)
    suspect = depth_m > 0.98 * broken_m - 3
    if suspect.any():
        before = values[max(suspect.argmax() - 1, 0)]
        broken_m = depth_m[suspect & (abs(values - before) > 0.15)].min(initial=broken_m)
    return depth_m >= broken_m


def on_the_floor(cast: Cast, depth_m: np.ndarray, values: np.ndarray, stuck_m: float) -> np.ndarray:
    """A landed probe goes on reporting one temperature at ever greater depths.

    Some seas are truly as flat. So a flat end is cut only if the chart, or the climatology's slope, speaks against it.
    """
    if len(values) < _LEAST_STUCK or np.ptp(depth_m[-_LEAST_STUCK:]) > _LONG_FLAT_M:  # too sparse to judge
        return np.zeros(len(values), bool)
    upward = median_filter(values, 9, mode="mirror")[::-1]
    count = np.searchsorted(np.maximum.accumulate(upward) - np.minimum.accumulate(upward), 2 * _FLAT_C)
    top_m, end_m = depth_m[-count], depth_m[-1]
    has_upper_part = top_m > max(depth_m[0], _LEAST_FLAT_M)
    still_cooling = upward[2 * count // 3] - upward[0] > _FLAT_C  # as deep water does, however slowly
    if end_m - top_m < _LEAST_FLAT_M or count < _LEAST_STUCK or still_cooling:
        return depth_m > end_m
    if cast.latitude is None or cast.longitude is None or cast.time is None:
        return (depth_m > top_m) & (has_upper_part and np.isfinite(stuck_m) and end_m - top_m > _LONG_FLAT_M)
    floor_m = deepest_floor_m(cast.latitude, cast.longitude)
    if end_m > 1.1 * floor_m + _LEAST_FLAT_M and cast.probe:
        return depth_m > (top_m if top_m > depth_m[0] or not floor_m else floor_m)
    if cast.measured != TEMPERATURE or not has_upper_part or end_m - top_m < _LONG_FLAT_M:
        return depth_m > end_m
    column = column_at(*cast.place(), np.array([top_m, end_m]))
    return (depth_m > top_m) & (column is not None and abs(np.diff(column.temperature_c)[0]) > 1.5)


def too_fresh(salinity: np.ndarray) -> np.ndarray:
    """Far fresher than the water above, which cannot be stable."""
    return salinity < np.fmax.accumulate(salinity) - 3


def in_mud(salinity: np.ndarray) -> np.ndarray:
    """A conductivity cell that lands reads too fresh from then on."""
    fresh = too_fresh(salinity)
    fresh &= np.logical_and.accumulate((fresh | np.isnan(salinity))[::-1])[::-1]
    return np.logical_or.accumulate(fresh) & (fresh.sum() >= _LEAST_STUCK)
