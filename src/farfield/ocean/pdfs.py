"""PDFs of TL: 100 bins of 1 dB from 40 to 140 dB, whose end bins take the tails. The bin is always the last axis."""

from collections.abc import Iterable

import numpy as np

from farfield.ocean.options import BINS

LOWEST_DB = 40
EDGES_DB = LOWEST_DB + np.arange(BINS + 1.0)
CENTRES_DB = EDGES_DB[:-1] + 0.5
IN_SEABED = BINS  # the bin of a realisation whose seabed covers the receiver


def bin_of(tl_db: np.ndarray) -> np.ndarray:
    return np.clip(tl_db - LOWEST_DB, 0, BINS - 1).astype(np.uint8)


class Histograms:
    """Counts at a grid of receivers. Its memory does not depend on how many realisations it has seen."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._counts = np.zeros((*shape, BINS + 1), np.uint16)
        self._starts = np.arange(0, self._counts.size, BINS + 1).reshape(shape)

    def add(self, bins: np.ndarray) -> None:
        self._counts.reshape(-1)[self._starts + bins] += 1

    @property
    def counts(self) -> np.ndarray:
        return self._counts[..., :BINS]


def normalised(counts: np.ndarray) -> np.ndarray:
    """NaN where there are no counts."""
    with np.errstate(invalid="ignore"):
        return np.divide(counts, counts.sum(axis=-1, keepdims=True), dtype=np.float32)


def l1_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From 0 for equal PDFs to 2 for ones that do not overlap."""
    return abs(first - second).sum(axis=-1)


def percentiles_db(pdf: np.ndarray, percents: Iterable[float]) -> np.ndarray:
    """Along a new first axis, and linear within a bin. One that falls in an end bin is only a bound."""
    cumulative, found = np.cumsum(pdf, axis=-1), []
    for percent in percents:
        share = percent / 100 * cumulative[..., -1:]
        index = (cumulative >= share).argmax(axis=-1, keepdims=True)
        above, width = (np.take_along_axis(values, index, axis=-1) for values in (cumulative, pdf))
        found.append((LOWEST_DB + index + 1 - (above - share) / np.maximum(width, 1e-12))[..., 0])
    return np.array(found, np.float32)


def probability_below(pdf: np.ndarray, tl_db: np.ndarray | float) -> np.ndarray:
    covered = np.clip(np.asarray(tl_db)[..., None] - EDGES_DB[:-1], 0, 1).astype(np.float32)
    return np.minimum((pdf * covered).sum(axis=-1), 1)
