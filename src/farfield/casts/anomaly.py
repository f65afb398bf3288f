"""The default merge: condition the process of departures from climatology on a cast."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from farfield.casts.covariance import Term, covariance, variance
from farfield.earth.grids import along_levels

_FINEST_NOISE = 0.003  # what averaging cannot remove


@dataclass(frozen=True)
class Binned:
    """Means of the samples nearest each level, so that the work does not grow with the samples."""

    depth_m: np.ndarray
    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, levels_m: np.ndarray, depth_m: np.ndarray, values: np.ndarray) -> Binned:
        known = np.isfinite(values)
        bins = np.searchsorted((levels_m[1:] + levels_m[:-1]) / 2, depth_m[known])
        counts = np.bincount(bins)
        means = (np.bincount(bins, each[known])[counts > 0] / counts[counts > 0] for each in (depth_m, values))
        return cls(*means, counts[counts > 0])  # type: ignore[call-arg]


@dataclass(frozen=True)
class Posterior:
    """On the column's levels. Its covariance is the prior's, less `explained`ᵀ`explained`, plus `added`ᵀ`added`."""

    mean: np.ndarray
    terms: list[Term]
    explained: np.ndarray
    added: np.ndarray

    def variance(self) -> np.ndarray:
        return np.maximum(variance(self.terms) - (self.explained**2).sum(axis=0), 0) + (self.added**2).sum(axis=0)

    def covariance(self) -> np.ndarray:
        return covariance(self.terms, self.terms) - self.explained.T @ self.explained + self.added.T @ self.added


def unmeasured(terms: list[Term], levels_m: np.ndarray) -> Posterior:
    nothing = np.empty((0, len(levels_m)))
    return Posterior(0 * levels_m, terms, nothing, nothing)


def conditioned(
    terms: list[Term], levels_m: np.ndarray, anomaly: Binned, noise: float, biases: np.ndarray
) -> Posterior:
    """`biases` is [kind, bin]: the standard errors that a whole cast shares. They widen the band, but move no value."""
    seen = [
        (along_levels(levels_m, each, anomaly.depth_m), np.interp(anomaly.depth_m, levels_m, x)) for each, x in terms
    ]
    among = covariance(seen, seen) + np.diag(noise**2 / anomaly.counts + _FINEST_NOISE**2)
    sides = np.column_stack([anomaly.values, biases.T, covariance(seen, terms)])
    whitened = solve_triangular(cholesky(among, lower=True, check_finite=False), sides, lower=True, check_finite=False)
    explained = whitened[:, 1 + len(biases) :]
    responses = whitened[:, : 1 + len(biases)].T @ explained
    return Posterior(responses[0], terms, explained, responses[1:])
