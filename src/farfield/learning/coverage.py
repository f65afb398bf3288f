"""How often a stated interval holds the truth."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

NOMINAL = 0.9
INTERVAL_SD = NormalDist().inv_cdf((1 + NOMINAL) / 2)


@dataclass
class Coverage:
    """Running totals for Gaussian 90 % intervals."""

    points: int = 0
    covered: int = 0
    sd_sum: float = 0.0

    def add(self, truth: np.ndarray, mean: np.ndarray, sd: np.ndarray, counted: np.ndarray) -> None:
        """All four broadcast together; only the `counted` points are scored."""
        truth, mean, sd = (np.broadcast_to(array, counted.shape)[counted] for array in (truth, mean, sd))
        self.points += truth.size
        self.covered += int((abs(truth - mean) <= INTERVAL_SD * sd).sum())
        self.sd_sum += float(sd.sum(dtype=float))

    def summary(self) -> dict[str, float | None]:
        if not self.points:
            return {"coverage_percent": None, "mean_sd": None}
        return {"coverage_percent": 100 * self.covered / self.points, "mean_sd": self.sd_sum / self.points}
