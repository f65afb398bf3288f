"""Errors of predicted TL, for each example and band of range, and their summaries."""

from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np

from farfield.infrasound.smoothing import is_audible

_BAND_EDGES_KM = (0, 250, 1000, 2000, 4000, np.inf)
_LEAST_LEVEL_DB = 1.0  # keeps a relative error finite where a label passes through zero


def range_bands(range_km: np.ndarray) -> dict[str, slice]:
    edges = np.unique(np.searchsorted(range_km, _BAND_EDGES_KM, side="right"))
    return {f"{range_km[a]:g}–{range_km[b - 1]:g} km": slice(a, b) for a, b in pairwise(edges)}


def relative_error_percent(predicted_db: np.ndarray, label_db: np.ndarray) -> np.ndarray:
    return 100 * abs(predicted_db - label_db) / np.maximum(abs(label_db), _LEAST_LEVEL_DB)


def point_errors(
    predicted_db: np.ndarray,
    label_db: np.ndarray,
    baseline_db: np.ndarray,
    formula_db: np.ndarray,
    twin_db: np.ndarray,
    zero_db: np.ndarray,
) -> dict[str, np.ndarray]:
    """Each kind of error as [example, range]. `zero_db` is [example], and `twin_db` is NaN where there is no twin."""
    zero = zero_db[:, None]
    return {
        "square": (predicted_db - label_db) ** 2,
        "baseline_square": (baseline_db - label_db) ** 2,
        "le_pichon_square": (formula_db - label_db) ** 2,
        # Two curves with independent fringes differ by twice the variance of either.
        "speckle_square": (twin_db - label_db) ** 2 / 2,
        "relative": relative_error_percent(predicted_db, label_db),
        "baseline_relative": relative_error_percent(baseline_db, label_db),
        "rezeroed_relative": relative_error_percent(predicted_db - zero, label_db - zero),
        "baseline_rezeroed_relative": relative_error_percent(baseline_db - zero, label_db - zero),
    }


def interval_errors(label_db: np.ndarray, interval_db: list[np.ndarray]) -> dict[str, np.ndarray]:
    """For a network that gives [low, high]. A capped label is trivially covered, so it is not counted."""
    if not interval_db:
        return {}
    audible, (low_db, high_db) = is_audible(label_db), interval_db
    return {"audible": audible, "covered": audible & (low_db <= label_db) & (label_db <= high_db)}


@dataclass(frozen=True)
class Errors:
    """Means of `point_errors` as [example, band], with the whole path as the last band."""

    means: dict[str, np.ndarray]
    bands: list[str]
    frequency_hz: np.ndarray
    downwind: np.ndarray

    def scores(self) -> dict[str, Any]:
        everything = np.ones(len(self.downwind), bool)
        winds = {"downwind": self.downwind, "upwind": ~self.downwind}
        frequencies = np.unique(self.frequency_hz)
        figures = next(each for each in count(3) if len({f"{f:.{each}g}" for f in frequencies}) == len(frequencies))
        return {
            "all": self._summary(everything),
            "by_frequency": {f"{f:.{figures}g} Hz": self._summary(self.frequency_hz == f) for f in frequencies},
            "by_wind": {name: self._summary(chosen) for name, chosen in winds.items() if chosen.any()},
            "by_range": {name: self._summary(everything, band) for band, name in enumerate(self.bands)},
        }

    def _summary(self, chosen: np.ndarray, band: int = -1) -> dict[str, float | None]:
        mean = {name: values[chosen, band].astype(float) for name, values in self.means.items()}
        speckle = mean["speckle_square"][np.isfinite(mean["speckle_square"])]
        audible = mean.get("audible", np.zeros(1)).sum()
        interval = {"coverage_percent": float(100 * mean["covered"].sum() / audible)} if audible else {}
        return {
            "examples": int(chosen.sum()),
            "rmse_db": float(np.sqrt(mean["square"].mean())),
            "per_example_rmse_db": float(np.sqrt(mean["square"]).mean()),
            "baseline_rmse_db": float(np.sqrt(mean["baseline_square"].mean())),
            "le_pichon_rmse_db": float(np.sqrt(mean["le_pichon_square"].mean())),
            "speckle_floor_db": float(np.sqrt(speckle.mean())) if len(speckle) else None,
            "mrae_percent": float(np.median(mean["relative"])),
            "baseline_mrae_percent": float(np.median(mean["baseline_relative"])),
            "rezeroed_mrae_percent": float(np.median(mean["rezeroed_relative"])),
            "baseline_rezeroed_mrae_percent": float(np.median(mean["baseline_rezeroed_relative"])),
        } | interval
