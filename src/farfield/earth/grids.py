"""Linear interpolation along one axis."""

import numpy as np

Bracket = tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def bracket(axis: np.ndarray, values: np.ndarray, *, periodic: bool = False) -> Bracket:
    """(indices, weights) of the grid points below and above each value, on an even axis. A periodic one wraps."""
    position = (values - axis[0]) / (axis[1] - axis[0])
    below = np.floor(position).astype(int)
    if not periodic:
        below = np.clip(below, 0, len(axis) - 2)
    weight = position - below
    return (below % len(axis), 1 - weight), ((below + 1) % len(axis), weight)


def along_levels(levels: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Interpolate the last axis linearly, holding the end values."""
    position = np.interp(at, levels, np.arange(len(levels)))
    above = position.astype(int)
    below, share = np.minimum(above + 1, len(levels) - 1), position - above
    return values[..., above] * (1 - share) + values[..., below] * share
