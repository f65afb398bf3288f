"""Steer an array: find the slowness at which the sensors' cross-spectra add up best, on a grid and then off it.

A slowness is [east, north] in s/km, and points to the source: a sensor at r hears the wave early by r · s.
"""

import math

import numpy as np

from farfield.compiling import kernel
from farfield.files.errors import InputError

GREATEST_SLOWNESS_S_KM = 4.0
_NODES_A_BEAMWIDTH, _COARSEST_S_KM, _MOST_NODES = 5, 0.1, 4_000_000
_LAGS_A_PERIOD = 16
_SUB_BANDS, _FEW_SUB_BANDS = 11, 1.3  # the second is the variance of Student's t with so few
_AS_GOOD, _MAIN_LOBE = 0.9, 0.8  # of the best power; in periods across the array
_LANES = 32  # windows that are scanned together, in vectors


class Beams:
    """`cross` is always [window, pair, frequency]. With a `line`, only the slowness along it is searched."""

    def __init__(
        self,
        places_km: np.ndarray,
        frequencies_hz: np.ndarray,
        line: np.ndarray | None = None,
        step_s_km: float | None = None,
    ) -> None:
        self.places_km, self.frequencies_hz = places_km, frequencies_hz
        self.pairs = np.triu_indices(len(places_km), 1)
        self.baselines_km = places_km[self.pairs[0]] - places_km[self.pairs[1]]
        aperture_km, highest_hz = np.linalg.norm(self.baselines_km, axis=1).max(), frequencies_hz.max()
        self.step_s_km = step_s_km or min(1 / (_NODES_A_BEAMWIDTH * aperture_km * highest_hz), _COARSEST_S_KM)
        reach = int(GREATEST_SLOWNESS_S_KM / self.step_s_km)
        if (2 * reach) ** 2 > _MOST_NODES:
            raise InputError(f"an array {aperture_km:.1f} km wide is too wide for {highest_hz:g} Hz; lower the band")
        axis = self.step_s_km * np.arange(-reach, reach + 1)
        nodes = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2) if line is None else np.outer(axis, line)
        self._nodes = nodes[np.hypot(*nodes.T) <= GREATEST_SLOWNESS_S_KM]
        self._lags_a_s = _LAGS_A_PERIOD * highest_hz
        lags = math.ceil(GREATEST_SLOWNESS_S_KM * aperture_km * self._lags_a_s) + 1
        phases = 2 * np.pi * np.outer(np.arange(-lags, lags + 1) / self._lags_a_s, frequencies_hz)
        self._to_lags = np.hstack([np.cos(phases), np.sin(phases)]).astype(np.float32)

    def cross(self, spectra: np.ndarray) -> np.ndarray:
        return spectra[:, self.pairs[0]] * spectra[:, self.pairs[1]].conj()

    def steering(self, slowness: np.ndarray) -> np.ndarray:
        """As [frequency, sensor, slowness]."""
        return np.exp(2j * np.pi * self.frequencies_hz[:, None, None] * (self.places_km @ slowness.T))

    def correlations(self, cross: np.ndarray) -> np.ndarray:
        """As [lag, pair, window]."""
        parts = np.concatenate([cross.T.real, cross.T.imag], dtype=np.float32)
        return (self._to_lags @ parts.reshape(len(parts), -1)).reshape(-1, *parts.shape[1:])

    def aliases(self, cross: np.ndarray, slowness: np.ndarray) -> np.ndarray:
        """For one window, the nodes outside the main lobe that fit about as well, as they do for a tone."""
        correlations, lags = self.correlations(cross)[..., 0], self._lags_a_s * self.baselines_km
        zero = len(correlations) // 2 + 0.5
        power = sum(correlations[(zero + self._nodes @ lag).astype(int), pair] for pair, lag in enumerate(lags))
        main_hz = np.average(self.frequencies_hz, weights=abs(cross).sum(axis=(0, 1)))
        apart = np.hypot(*(self._nodes - slowness).T) * main_hz * np.hypot(*self.baselines_km.T).max()
        return self._nodes[(power > _AS_GOOD * np.max(power)) & (apart > _MAIN_LOBE)]

    def best(self, cross: np.ndarray) -> np.ndarray:
        """As [window, east or north]. A node's power is a sum of the pairs' correlations at its lags."""
        found = []
        for first in range(0, len(cross), _LANES):
            some = cross[first : first + _LANES]
            correlations = self.correlations(np.pad(some, ((0, _LANES - len(some)), (0, 0), (0, 0))))
            found.append(_best_nodes(correlations, self._lags_a_s * self.baselines_km, self._nodes)[: len(some)])
        return self.refined(cross, self._nodes[np.concatenate(found)])

    def refined(self, cross: np.ndarray, slowness: np.ndarray, steps: int = 3) -> np.ndarray:
        """By Newton's method."""
        for _ in range(steps):
            slopes, inverse = self._derivatives(cross, slowness)
            move = np.einsum("wij,wj->wi", inverse, slopes.sum(axis=1))
            slowness = slowness + move / np.maximum(np.hypot(*move.T) / self.step_s_km, 1)[:, None]
        return slowness

    def aligned(self, cross: np.ndarray, slowness: np.ndarray) -> np.ndarray:
        phases = (slowness @ self.baselines_km.T)[..., None].astype(np.float32) * (
            2 * np.pi * self.frequencies_hz
        ).astype(np.float32)
        return cross * (np.cos(phases) - 1j * np.sin(phases))

    def covariance(self, cross: np.ndarray, slowness: np.ndarray) -> np.ndarray:
        """Of each slowness, by a jackknife over the parts of the band, which assumes nothing of the noise."""
        slopes, inverse = self._derivatives(cross, slowness)
        firsts = np.unique(np.arange(_SUB_BANDS) * len(self.frequencies_hz) // _SUB_BANDS)
        pull = np.add.reduceat(self.frequencies_hz**2, firsts) / (self.frequencies_hz**2).sum()
        slopes = np.add.reduceat(slopes, firsts, axis=1) / (1 - pull)[:, None]
        return _FEW_SUB_BANDS * inverse @ (slopes.mT @ slopes) @ inverse

    def _derivatives(self, cross: np.ndarray, slowness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The power's gradient at each frequency, and the inverse of its downward curvature."""
        aligned, omega = self.aligned(cross, slowness), 2 * np.pi * self.frequencies_hz
        slopes = (aligned.imag * omega).mT @ self.baselines_km
        curvature = (aligned.real @ omega**2)[:, None] * self.baselines_km.T @ self.baselines_km
        bends, axes = np.linalg.eigh(curvature)
        firm = abs(bends) > 1e-9 * abs(bends).max(axis=1, keepdims=True)
        return slopes, axes * (firm / np.where(firm, abs(bends), 1))[:, None] @ axes.mT


@kernel(fastmath=True)
def _best_nodes(correlations: np.ndarray, lags: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """`correlations` is [lag, pair, window], and `lags` each pair's for a unit of slowness."""
    zero, pairs = len(correlations) // 2 + 0.5, len(lags)
    best, top = np.zeros(_LANES, np.int32), np.full(_LANES, -1e30, np.float32)
    power = np.empty(_LANES, np.float32)
    for node in range(len(nodes)):
        power[:] = 0
        for pair in range(pairs):
            row = correlations[np.uint32(zero + lags[pair, 0] * nodes[node, 0] + lags[pair, 1] * nodes[node, 1]), pair]
            for lane in range(len(row)):
                power[lane] += row[lane]
        for lane in range(len(power)):
            best[lane] = node if power[lane] > top[lane] else best[lane]
            top[lane] = max(top[lane], power[lane])
    return best
