"""Find one steady descent in the record of an instrument that was lowered on a wire."""

import numpy as np

_SPLASH_M, _SURFACE_M, _SOAK_M = 0.3, 1.5, 15.0
_STEEPEST_SETTLED_C_PER_M = 1.5
_PARTS = 20


def in_air(depth_m: np.ndarray, salinity: np.ndarray) -> np.ndarray:
    """A pressure sensor can be off by a metre, but a dry cell reads almost no salt."""
    steps_m = np.diff(depth_m)
    is_raw = (steps_m > 0).any() and (steps_m < 0).any() and np.median(abs(steps_m)) < 2
    below = salinity[np.isfinite(salinity) & (depth_m > _SURFACE_M)]
    dry = (depth_m < _SURFACE_M) & (salinity < (np.median(below) / 10 if len(below) else 0))
    return (depth_m < _SPLASH_M * is_raw) | dry


def is_unordered(depth_m: np.ndarray) -> bool:
    """Whether the rows are a list in no order, and not a record of a motion."""
    steps_m = np.diff(depth_m)
    turns = np.count_nonzero(np.diff(np.sign(steps_m[steps_m != 0])))
    return bool(turns >= 2 and abs(steps_m).mean() > 0.15 * np.ptp(depth_m))


def best_leg(depth_m: np.ndarray) -> tuple[np.ndarray, bool]:
    """The places of the downcast; or of the upcast, from the top down, if that covers far more of the column."""
    deepest = int(depth_m.argmax())
    down, up = np.arange(deepest + 1), np.arange(len(depth_m) - 1, deepest - 1, -1)
    covered = [len(np.unique(np.ceil(_PARTS * depth_m[leg] / max(depth_m[deepest], 1)))) for leg in (down, up)]
    return (up, True) if covered[0] < 0.75 * covered[1] else (down, False)


def descending(depth_m: np.ndarray) -> np.ndarray:
    """Near the top, the last pass at each depth, which follows the soak. Below, the first, which meets still water."""
    soaked = np.flatnonzero(depth_m < _SOAK_M).max(initial=0)
    top, rest = depth_m[: soaked + 1], depth_m[soaked:]
    last = top[:-1] < np.minimum.accumulate(top[::-1])[::-1][1:]
    return np.concatenate([last, [True], rest[1:] > np.maximum.accumulate(rest)[:-1]])


def settling(depth_m: np.ndarray, temperature_c: np.ndarray) -> np.ndarray:
    """A sensor that was not soaked still has the air's temperature."""
    steep = abs(np.diff(temperature_c)) > np.maximum(_STEEPEST_SETTLED_C_PER_M * np.diff(depth_m), 0.1)
    return np.arange(len(depth_m)) <= np.flatnonzero(steep & (depth_m[1:] < _SURFACE_M)).max(initial=-1)


def filling(depth_m: np.ndarray, salinity: np.ndarray) -> np.ndarray:
    """The first scan, if the cell was still half full of air."""
    is_short = len(depth_m) > 1 and depth_m[0] < _SURFACE_M and salinity[0] < 0.75 * salinity[1] - 1
    return (np.arange(len(depth_m)) == 0) & is_short
