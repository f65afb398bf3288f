"""Linear interpolation on evenly spaced axes."""

import numpy as np

Bracket = tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def bracket(axis: np.ndarray, values: np.ndarray, *, periodic: bool = False) -> Bracket:
    """(indices, weights) of the grid points below and above each value. A periodic axis wraps after its last cell."""
    position = (values - axis[0]) / (axis[1] - axis[0])
    below = np.floor(position).astype(int)
    if not periodic:
        below = np.clip(below, 0, len(axis) - 2)
    weight = position - below
    return (below % len(axis), 1 - weight), ((below + 1) % len(axis), weight)
