"""Rational approximations of the one-way propagator, as partial fractions in the depth operator X."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

MAX_TERMS = 10
STABLE = (-3.0,)
_FRACTIONS = 129
_OUT_OF_BAND_WEIGHT = 1e-4


@dataclass(frozen=True, eq=False)
class Step:
    """The factor 1 + X Σ gain_j / (1 + pole_j X).

    `partial` is [fraction, term], for evenly spaced fractions from 0 to 1: a row reweights the terms to give the field
    that far through the step. With only two rows it holds at the step's ends alone.
    """

    poles: np.ndarray
    gains: np.ndarray
    partial: np.ndarray

    def terms(self, x: np.ndarray) -> np.ndarray:
        """Each partial fraction at the eigenvalues `x`, as [x, term]."""
        return x[:, None] * self.gains / (1 + x[:, None] * self.poles)


# 1/(1 − X). Applied to a point source, it leaves a smooth field for a starter with `smoothings` to undo.
SMOOTHING = Step(np.array([-1 + 0j]), np.array([1 + 0j]), np.array([[0j], [1]]))


@lru_cache(maxsize=512)
def pade_step(
    sigma: float, terms: int, zeros: tuple[float, ...] = STABLE, power: float = 0.0, smoothings: int = 0
) -> Step:
    """Approximate (1 − X)^smoothings (1 + X)^power exp(iσ(√(1 + X) − 1)), where σ = k0 dr.

    A `power` of zero gives a range step, and a negative one a starter. Each of the `zeros` gives up one order of
    accuracy to make the factor vanish at that X, which damps the evanescent waves (X < −1) around it.
    """
    if not 1 <= terms <= MAX_TERMS:
        raise ValueError(f"a Padé step has 1 to {MAX_TERMS} terms, not {terms}")
    if len(zeros) > terms:
        raise ValueError(f"{len(zeros)} zeros do not fit {terms} terms")
    # In the variable y = scale X the series' terms stay near one, which keeps the system well conditioned.
    scale = max(1.0, sigma / terms)
    series = _taylor_series(sigma, power, smoothings, 2 * terms) / scale ** np.arange(2 * terms + 1)

    # Unknowns: the numerator's coefficients 1..n, then the denominator's.
    system = np.zeros((2 * terms, 2 * terms), complex)
    system[:terms, :terms] = np.eye(terms)
    for j in range(terms):
        system[j:, terms + j] = -series[: 2 * terms - j]
    target = series[1:].copy()
    for row, zero in enumerate(zeros, start=1):
        system[-row] = 0
        system[-row, :terms] = (zero * scale) ** np.arange(1.0 - terms, 1)
        target[-row] = -((zero * scale) ** -terms)
    numerator, denominator = np.split(np.linalg.solve(system, target), 2)

    return _partial_fractions(numerator, denominator, scale)


@lru_cache(maxsize=512)
def band_step(sigma: float, terms: int, band: tuple[float, float]) -> Step:
    """A range step whose accuracy is spread over a `band` of X around zero, so it may be two to four times as long.

    It touches the propagator at as many points as it has terms, and vanishes at the `STABLE` one. Then |denominator|² −
    |numerator|² has only double roots, so no wave grows.
    """
    cosines = np.sqrt(1 + np.array(band))
    cosines = cosines.mean() + np.diff(cosines) / 2 * np.polynomial.chebyshev.chebpts1(terms)
    cosines[abs(cosines - 1).argmin()] = 1  # a step is exactly 1 at X = 0
    scale = 1 / abs(cosines**2 - 1).max()
    powers = np.vander((cosines**2 - 1) * scale, terms + 1, increasing=True)
    slopes = np.roll(powers, 1, axis=1) * np.arange(terms + 1)
    exact = np.exp(1j * sigma * (cosines - 1))[:, None]
    exact_slope = exact * 0.5j * sigma / (scale * cosines[:, None])
    zero = (STABLE[0] * scale) ** np.arange(-terms, 1.0)
    system = np.block([[powers, -exact * powers], [slopes, -exact_slope * powers - exact * slopes], [zero, 0 * zero]])
    numerator, denominator = np.split(np.linalg.svd(system)[2][-1].conj(), 2)
    return _partial_fractions(numerator[1:] / denominator[0], denominator[1:] / denominator[0], scale)


def _partial_fractions(numerator: np.ndarray, denominator: np.ndarray, scale: float) -> Step:
    """From the coefficients of y, y², …, where y = scale X and both polynomials start with 1."""
    poles = -np.roots(np.append(1, denominator))
    others = 1 - poles / poles[:, None] + np.eye(poles.size)
    gains = np.polyval((numerator - denominator)[::-1], -1 / poles) / others.prod(axis=1)
    return Step(poles * scale, gains * scale, np.outer([0j, 1], np.ones(poles.size)))


@lru_cache(maxsize=512)
def continuous(step: Step, sigma: float, band: tuple[float, float]) -> Step:
    """The range step of length `sigma`, able also to give the field at any range within it.

    The step's own solves are recombined, by least squares over the `band` of X, so outputs cost no further solve and
    do not constrain the step's length.
    """
    terms = step.poles.size
    # A light pull outside the band keeps steep and evanescent waves from being amplified.
    x = np.concatenate([np.linspace(*band, 4 * terms), np.linspace(-3, 2, 4 * terms)])
    weight = np.repeat([1.0, _OUT_OF_BAND_WEIGHT], 4 * terms)[:, None]
    fractions = np.linspace(0, 1, _FRACTIONS)[1:-1]
    change = np.exp(1j * sigma * np.outer(np.sqrt(1 + x + 0j) - 1, fractions)) - 1
    rows = np.linalg.lstsq(weight * step.terms(x), weight * change, rcond=1e-10)[0].T
    return Step(step.poles, step.gains, np.vstack([step.partial[0], rows, step.partial[1]]))


def _taylor_series(sigma: float, power: float, smoothings: int, order: int) -> np.ndarray:
    m = np.arange(1, order + 1)
    logarithm = 1j * sigma * np.cumprod((1.5 - m) / m) - (power * (-1.0) ** m + smoothings) / m
    series = np.ones(order + 1, complex)
    for k in m:
        series[k] = (m[:k] * logarithm[:k]) @ series[k - 1 :: -1] / k
    return series
