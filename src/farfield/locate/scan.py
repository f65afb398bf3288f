"""Slide a window along an array's record, and find each window's strongest plane wave."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farfield.files.errors import InputError, require_between
from farfield.locate.arrays import Array
from farfield.locate.beams import Beams
from farfield.locate.options import BAND_HZ, SOUND_SPEED_M_S
from farfield.locate.spectra import balanced, spectra, window_starts_s

_WINDOWS_AT_ONCE, _USABLE_OF_RATE, _TONAL_SHARE = 128, 0.45, 0.6
_LEAST_WINDOW_S, _CROSSINGS, _LEAST_FREQUENCIES, _MOST_FREQUENCIES = 20, 4, 5, 3000


@dataclass(frozen=True)
class Windows:
    band_hz: tuple[float, float]
    length_s: float
    step_s: float

    @classmethod
    def of(
        cls, array: Array, band_hz: tuple[float, float] | None, length_s: float | None, step_s: float | None
    ) -> Windows:
        """By default a window spans several crossings of the array, and several of the longest period."""
        top_hz = _USABLE_OF_RATE * min(piece.rate_hz for sensor in array.sensors for piece in sensor.pieces)
        low_hz, high_hz = band_hz or (BAND_HZ[0], min(BAND_HZ[1], top_hz))
        if not 0 < low_hz < high_hz <= top_hz:
            raise InputError(
                f"{array.name}: the band is {low_hz:g} to {high_hz:g} Hz; give a rising one, within {top_hz:g} Hz"
            )
        needed_s = max(
            _LEAST_WINDOW_S, _CROSSINGS * crossing_s(array), 5 / low_hz, 4 * _LEAST_FREQUENCIES / (high_hz - low_hz)
        )
        length_s = 10 * math.ceil(needed_s / 10) if length_s is None else length_s
        least_s = max(_LEAST_FREQUENCIES / (high_hz - low_hz), 2 * crossing_s(array))
        require_between(f"{array.name}: the window", length_s, least_s, _MOST_FREQUENCIES / (high_hz - low_hz), "s")
        require_between("the step", step_s := length_s / 2 if step_s is None else step_s, length_s / 50, length_s, "s")
        return cls((low_hz, high_hz), length_s, step_s)

    def frequencies_hz(self, length_s: float | None = None) -> np.ndarray:
        return np.arange(self.band_hz[0], self.band_hz[1] + 1e-9, 1 / (length_s or self.length_s))


@dataclass(frozen=True)
class Scan:
    """For each window: its start, its best slowness, that beam's share of the power, and which sensors had data.

    A `tonal` window is not whitened, which would hide its tone.
    """

    starts_s: np.ndarray
    slowness_s_km: np.ndarray
    coherence: np.ndarray
    live: np.ndarray
    level: np.ndarray
    tonal: np.ndarray

    @property
    def f_statistic(self) -> np.ndarray:
        return (self.live.sum(axis=1) - 1) * self.coherence / np.maximum(1 - self.coherence, 1e-6)


def crossing_s(array: Array) -> float:
    return 1000 * array.aperture_km / SOUND_SPEED_M_S


def strongest(beams: Beams, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each window's best slowness, and its coherence."""
    cross = beams.cross(values)
    slowness, power = beams.best(cross), (abs(values) ** 2).sum(axis=(1, 2))
    beam = power + 2 * beams.aligned(cross, slowness).real.sum(axis=(1, 2))
    return slowness, beam / np.maximum(values.any(axis=2).sum(axis=1) * power, 1e-30)


def scan(
    array: Array, windows: Windows, beams: Beams, whiten: bool, advance: Callable[[int], None] | None = None
) -> Scan:
    """A block of windows at a time, so that memory does not grow with the record."""
    starts_s, found = window_starts_s(array, windows.length_s, windows.step_s), []
    if not len(starts_s):
        raise InputError(f"{array.name}: no two sensors have {windows.length_s:g} s of record in common; see --window")
    for first in range(0, len(starts_s), _WINDOWS_AT_ONCE):
        values = spectra(array, starts_s[first : first + _WINDOWS_AT_ONCE], windows.length_s, beams.frequencies_hz)
        plain, live = balanced(values, False), values.any(axis=2)
        tonal = _passing_tones(plain)
        slowness, coherence = strongest(
            beams, np.where(tonal[:, None, None] | (not whiten), plain, balanced(values, True))
        )
        coherence[live.sum(axis=1) < (3 if array.line is None else 2)] = np.nan
        found.append((slowness, coherence, live, np.median(abs(values).mean(axis=2), axis=1), tonal))
        if advance is not None:
            advance(len(values))
    return Scan(starts_s, *map(np.concatenate, zip(*found, strict=True)))


def _passing_tones(values: np.ndarray) -> np.ndarray:
    """Three neighbouring frequencies hold most of the power, above the red noise at the band's foot.

    A tone that never stops is better whitened away, or it would hide every event.
    """
    power = (abs(values) ** 2).sum(axis=1)
    threes = sliding_window_view(power, 3, axis=1).sum(axis=2)
    tonal = (threes.max(axis=1) > _TONAL_SHARE * power.sum(axis=1)) & (threes.argmax(axis=1) > 1)
    return tonal & (tonal.mean() < 0.5)
