"""Sums over windows of range."""

from collections.abc import Sequence

import numpy as np

from farfield.compiling import kernel


def window_sums(values: np.ndarray, centres: np.ndarray, windows: Sequence[tuple[int, int]]) -> np.ndarray:
    """Of values[kind, range, column], as [window, kind, centre, column]. A window is its first and last offsets."""
    return _sums(np.ascontiguousarray(values, np.float32), centres.astype(np.int64), np.array(windows))


@kernel()
def _sums(values: np.ndarray, centres: np.ndarray, windows: np.ndarray) -> np.ndarray:
    kinds, ranges, columns = values.shape
    result, beyond = np.empty((len(windows), kinds, len(centres), columns), np.float32), np.zeros((ranges + 1, columns))
    for kind in range(kinds):
        for row in range(ranges - 1, -1, -1):  # from the quiet end, or the source's rounding would swamp it
            for column in range(columns):
                beyond[row, column] = beyond[row + 1, column] + values[kind, row, column]
        for window, place in np.ndindex(len(windows), len(centres)):
            first = beyond[min(max(centres[place] + windows[window, 0], 0), ranges)]
            stop = beyond[min(max(centres[place] + windows[window, 1] + 1, 0), ranges)]
            for column in range(columns):
                result[window, kind, place, column] = first[column] - stop[column]
    return result
