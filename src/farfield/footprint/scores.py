"""How alike two time-summed footprints are."""

import numpy as np


def intersection_over_union(first: np.ndarray, second: np.ndarray) -> float:
    """Of the cells above zero."""
    return int(((first > 0) & (second > 0)).sum()) / max(int(((first > 0) | (second > 0)).sum()), 1)


def log_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's r of the logarithms, where both are above zero. With nothing to correlate it is 0."""
    both = (first > 0) & (second > 0)
    if both.sum() < 3:
        return 0.0
    a, b = (logs - logs.mean() for logs in (np.log(first[both], dtype=float), np.log(second[both], dtype=float)))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The sum of the cell-wise minimum, with each map scaled to sum 1."""
    return float(np.minimum(first / first.sum(), second / second.sum()).sum())
