"""The smallest yield that enough stations detect, cell by cell. In one member, stations hear independently."""

import math
from typing import NamedTuple

import numpy as np

from farfield.compiling import inner, kernel

LOG_TONNES = np.linspace(-4, 6, 201)  # the yields searched
_HALVINGS = 13
_SURE_SD = 5.0


class Criterion(NamedTuple):
    """`source_db` is [yield, frequency]."""

    source_db: np.ndarray
    least_stations: int
    probability: float


@kernel(error_model="numpy")
def thresholds(
    first_pair: np.ndarray, station: np.ndarray, needed: np.ndarray, criterion: Criterion, dropped: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Log tonnes as [kind, cell], and the station that dropped out if that was left to be found.

    The kinds: over all members, the same less the `dropped` stations, and each member alone. With none dropped, the
    one whose loss costs most is. A cell's pairs with stations run from its `first_pair`. `needed` is [member, pair,
    kind, frequency]: the source level in dB that is heard half of the time, and one over its standard deviation.
    """
    cells, members = len(first_pair) - 1, len(needed)
    found, critical = np.full((2 + members, cells), np.inf, np.float32), np.full(cells, -1, np.int32)
    for cell in range(cells):
        first, stop = first_pair[cell], first_pair[cell + 1]
        own, working = np.ascontiguousarray(needed[:, first:stop]), np.ones(stop - first, np.bool_)
        for member in range(members):
            found[2 + member, cell] = _solve(own[member : member + 1], working, criterion)
        found[0, cell] = found[1, cell] = whole = _solve(own, working, criterion)
        if whole == np.inf:
            continue
        if dropped.any():
            found[1, cell] = _solve(own, ~dropped[station[first:stop]], criterion)
            continue
        # The loss of each is tried at the yield so far, so those that matter more are best taken first.
        left = np.empty(stop - first)
        for pair in range(stop - first):
            working[pair] = False
            left[pair], working[pair] = _chance(own, working, criterion, whole), True
        for pair in np.argsort(left):
            if left[pair] >= criterion.probability or found[1, cell] == np.inf:
                break
            working[pair] = False
            if _chance(own, working, criterion, np.float64(found[1, cell])) < criterion.probability:
                found[1, cell], critical[cell] = _solve(own, working, criterion), station[first + pair]
            working[pair] = True
    return found, critical


@inner
def _solve(needed: np.ndarray, working: np.ndarray, criterion: Criterion) -> float:
    low, high = LOG_TONNES[0], LOG_TONNES[-1]
    if _chance(needed, working, criterion, high) < criterion.probability:
        return np.inf
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        enough = _chance(needed, working, criterion, middle) >= criterion.probability
        low, high = (low, middle) if enough else (middle, high)
    return high


@inner
def _chance(needed: np.ndarray, working: np.ndarray, criterion: Criterion, log_t: float) -> float:
    """That enough stations hear, as a mean over the members."""
    place, source_db = (log_t - LOG_TONNES[0]) / (LOG_TONNES[1] - LOG_TONNES[0]), criterion.source_db
    below = min(int(place), len(LOG_TONNES) - 2)
    level_db, too_few = np.empty(source_db.shape[1]), np.empty(criterion.least_stations)  # the chance of each count
    for f in range(len(level_db)):
        level_db[f] = source_db[below, f] + (place - below) * (source_db[below + 1, f] - source_db[below, f])
    missed = 0.0
    for member in range(len(needed)):
        too_few[:], too_few[0] = 0, 1
        for pair in range(len(working)):
            margin = -_SURE_SD  # at the best frequency, as noise rises and falls at all of them together
            for f in range(len(level_db) * working[pair]):
                margin = max(margin, (level_db[f] - needed[member, pair, 0, f]) * needed[member, pair, 1, f])
            if margin > -_SURE_SD:
                hears = 1.0 if margin > _SURE_SD else 0.5 * math.erfc(-margin / math.sqrt(2))
                for count in range(len(too_few) - 1, 0, -1):
                    too_few[count] += hears * (too_few[count - 1] - too_few[count])
                too_few[0] *= 1 - hears
        missed += too_few.sum()
    return 1 - missed / len(needed)
