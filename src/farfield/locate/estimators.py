"""Measure one detection's waves, by the chosen estimator, and turn their slowness into bearing and speed."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from farfield.locate.arrays import Array
from farfield.locate.beams import Beams
from farfield.locate.options import SOUND_SPEED_M_S, Estimator
from farfield.locate.sbl import SparseLearner
from farfield.locate.scan import Windows, crossing_s
from farfield.locate.spectra import balanced, spectra

SBL_FREQUENCIES = 11
_SNAPSHOT_CROSSINGS = 4
_SPEED_DOUBT = 0.07  # on a line: steep arrivals cross it faster than sound
_LOADING = 0.05  # of the mean power, as there are few snapshots


class Meter:
    """Capon and SBL need several snapshots, so for them each window is cut into shorter ones."""

    def __init__(
        self, array: Array, windows: Windows, estimator: Estimator, sound_speed_m_s: float = SOUND_SPEED_M_S
    ) -> None:
        self._array, self._windows, self._estimator, self._speed_m_s = array, windows, estimator, sound_speed_m_s
        self._length_s, frequencies_hz = windows.length_s, windows.frequencies_hz()
        if estimator in ("capon", "sbl"):
            needed_s = max(
                _SNAPSHOT_CROSSINGS * crossing_s(array),
                (SBL_FREQUENCIES - 1) / np.ptp(windows.band_hz),
                2 / windows.band_hz[0],
            )
            self._length_s = min(needed_s, windows.length_s)
            frequencies_hz = (
                np.linspace(*windows.band_hz, SBL_FREQUENCIES)
                if estimator == "sbl"
                else windows.frequencies_hz(self._length_s)
            )
        self._beams = Beams(array.places_km, frequencies_hz, array.line)

    @cached_property
    def _learner(self) -> SparseLearner:
        return SparseLearner(self._beams, self._array.line)

    def waves(self, starts_s: np.ndarray) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
        """Each wave's slowness, and its bearing and speed. Every sensor must be live in these windows."""
        within_s = np.arange(0, self._windows.length_s - self._length_s + 1e-6, self._length_s / 2)
        starts_s, beams = np.unique(starts_s[:, None] + within_s), self._beams
        snapshots = balanced(
            spectra(self._array, starts_s, self._length_s, beams.frequencies_hz), self._estimator != "fk", True
        )
        if self._estimator == "sbl":
            found = self._learner.sources(snapshots)
        elif self._estimator == "capon":
            # A harmonic mean over frequencies is linear in the inverse covariance, so it steers as a beam does.
            covariance = snapshots.T @ snapshots.T.conj().mT / len(snapshots) + _LOADING * np.eye(snapshots.shape[1])
            found = [(beams.best(-np.linalg.inv(covariance)[(..., *beams.pairs)].T[None])[0], snapshots)]
        else:
            found = [(beams.best(beams.cross(snapshots).sum(axis=0, keepdims=True))[0], snapshots)]
        for slowness, own in found:
            cross = beams.cross(own).sum(axis=0, keepdims=True)
            spread = beams.covariance(cross, slowness[None])[0]
            if len(others := beams.aliases(cross, slowness) - slowness):
                spread = spread + others.T @ others / len(others)
            yield slowness, self._direction(slowness, spread)

    def _direction(self, slowness: np.ndarray, spread: np.ndarray) -> dict[str, float]:
        line, whole = self._array.line, 1000 / self._speed_m_s
        if line is not None:
            cosine, error = np.clip(slowness @ line / whole, -1, 1), math.sqrt(max(line @ spread @ line, 0)) / whole
            error = math.hypot(error, _SPEED_DOUBT * cosine)
            off_deg, *ends = np.degrees(np.arccos(np.clip([cosine, cosine - error, cosine + error], -1, 1)))
            return {
                "back_azimuth_deg": (bearing_deg(line) + off_deg) % 360,
                "mirror_back_azimuth_deg": (bearing_deg(line) - off_deg) % 360,
                "back_azimuth_sd_deg": (ends[0] - ends[1]) / 2,
                "trace_velocity_m_s": self._speed_m_s,
            }
        slowness = self._levelled(slowness, whole)
        size = float(np.hypot(*slowness))
        along, across = slowness / size, np.array([slowness[1], -slowness[0]]) / size
        return {
            "back_azimuth_deg": float(bearing_deg(slowness)),
            "back_azimuth_sd_deg": math.degrees(math.sqrt(across @ spread @ across) / size),
            "trace_velocity_m_s": 1000 / size,
            "trace_velocity_sd_m_s": 1000 * math.sqrt(along @ spread @ along) / size**2,
        }

    def _levelled(self, measured: np.ndarray, whole_s_km: float) -> np.ndarray:
        """On a slope, a descending wave reaches the higher sensors early."""
        heights_km = np.array([sensor.elevation_m for sensor in self._array.sensors]) / 1000
        if not np.isfinite(heights_km).all():
            return measured
        slope = np.linalg.lstsq(self._array.places_km, heights_km - heights_km.mean())[0]
        # The vertical slowness v solves |measured − v slope|² + v² = whole².
        a, b, c = 1 + slope @ slope, measured @ slope, measured @ measured - whole_s_km**2
        return measured - slope * max((b + math.sqrt(b * b - a * c)) / a if c < 0 else 0, 0)


def bearing_deg(slowness: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(slowness[..., 0], slowness[..., 1])) % 360
