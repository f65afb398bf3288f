"""The paper's scores of L1 errors, gathered case by case."""

from collections import defaultdict
from typing import Any

import numpy as np

RANGE_BANDS_KM = {"to 2.5 km": 2.5, "2.5 to 10 km": 10, "10 to 30 km": 30, "beyond 30 km": np.inf}
L1_EDGES = np.linspace(0, 2, 81)
GOOD_L1 = 0.5
_LABELS = {"network": "Network", "area": "Area Statistics", "one_sample": "One-sample PDF"}


def label_of(method: str) -> str:
    if method == "floor":
        return "Noise floor: a second ensemble"
    kind, _, members = method.rpartition("_")
    return _LABELS.get(method) or (
        f"Network with {members} members" if kind == "refined" else f"Monte Carlo of {members}"
    )


def solves_of(method: str) -> int:
    """What a method costs."""
    kind, _, members = method.rpartition("_")
    return int(members) + (kind == "refined") if members.isdigit() else 1


class Tally:
    """For each method: `histograms` [range band, L1 bin], and `sums` of L1 [case, range band]."""

    def __init__(self) -> None:
        self.histograms: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(RANGE_BANDS_KM), len(L1_EDGES) - 1)))
        self.sums: dict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, errors: dict[str, np.ndarray], range_km: np.ndarray) -> None:
        bands = np.searchsorted(list(RANGE_BANDS_KM.values()), range_km)
        for method, l1 in errors.items():
            known = np.isfinite(l1)  # a small ensemble may never have a receiver in the water
            bins = np.searchsorted(L1_EDGES[1:-1], l1[known], side="right")
            np.add.at(self.histograms[method], (bands[known], bins), 1)
            self.sums[method].append(np.bincount(bands[known], l1[known], len(RANGE_BANDS_KM)))

    def scores(self) -> dict[str, Any]:
        return {"all": self.summary(), "by_range": {band: self.summary(band) for band in RANGE_BANDS_KM}}

    def summary(self, band: str | None = None) -> dict[str, Any]:
        """The ratio to Area Statistics comes with a 90 % interval from resampling the cases."""
        bands = [index for index, name in enumerate(RANGE_BANDS_KM) if band in (None, name)]
        counts = {method: histogram[bands].sum(axis=0) for method, histogram in self.histograms.items()}
        sums = {method: np.array(values)[:, bands].sum(axis=1) for method, values in self.sums.items()}
        network, area = (sums[method][sums["area"] > 0] for method in ("network", "area"))
        if not len(area):
            return {"cases": 0, "examples": 0}
        random = np.random.default_rng(0)
        draws = (random.integers(len(area), size=(100, len(area))) for _ in range(20))
        ratios = np.concatenate([network[cases].sum(axis=1) / area[cases].sum(axis=1) for cases in draws])
        totals = {method: max(histogram.sum(), 1) for method, histogram in counts.items()}
        return {
            "cases": len(area),
            "examples": int(totals["network"]),
            "mean_l1": {method: float(sums[method].sum() / total) for method, total in totals.items()},
            "good_percent": {m: float(100 * counts[m][L1_EDGES[1:] <= GOOD_L1].sum() / totals[m]) for m in totals},
            "ratio_to_area": float(network.sum() / area.sum()),
            "ratio_interval": np.percentile(ratios, [5, 95]).tolist(),
        }
