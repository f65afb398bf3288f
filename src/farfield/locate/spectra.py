"""Each sensor's spectrum in windows of time. A sensor keeps its own rate and clock, so nothing is resampled."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farfield.locate.arrays import Array

_TAPERED = 0.5  # of a window. Less would let the far stronger low frequencies leak in
INDEPENDENT_SHARE = 0.82  # of neighbouring frequencies, under that taper


def spectra(array: Array, starts_s: np.ndarray, length_s: float, frequencies_hz: np.ndarray) -> np.ndarray:
    """As [window, sensor, frequency], and zero where a sensor has a gap or is flat. `starts_s` must rise."""
    found = np.zeros((len(starts_s), len(array.sensors), len(frequencies_hz)), np.complex64)
    for number, sensor in enumerate(array.sensors):
        for piece in sensor.pieces:
            if piece.end_s < starts_s[0] or piece.start_s > starts_s[-1] + 1:
                continue
            size, exact = round(length_s * piece.rate_hz), (starts_s - piece.start_s) * piece.rate_hz
            firsts = np.rint(exact).astype(int)
            inside = np.flatnonzero((firsts >= 0) & (firsts + size <= piece.samples))
            for some in np.split(inside, np.flatnonzero(np.diff(firsts[inside]) > size) + 1) if len(inside) else ():
                first = firsts[some[0]]
                windows = sliding_window_view(piece.read(first, firsts[some[-1]] + size), size)[firsts[some] - first]
                windows = (windows - windows[:, :1]).astype(np.float32)  # an offset would cost precision
                values = (windows @ _transform(size, piece.rate_hz, (*frequencies_hz,))).view(np.complex64)
                late_s = (firsts[some] - exact[some]) / piece.rate_hz
                values *= sensor.gain * np.exp(-2j * np.pi * np.outer(late_s, frequencies_hz))
                found[some, number] = np.nan_to_num(values, posinf=0, neginf=0)
    return found


@lru_cache(8)
def _transform(size: int, rate_hz: float, frequencies_hz: tuple[float, ...]) -> np.ndarray:
    """Removes the trend, tapers and transforms. As [sample, real and imaginary part of each frequency]."""
    place = (np.arange(size) + 0.5) / size
    taper = np.sin(np.pi / 2 * np.minimum(2 * np.minimum(place, 1 - place) / _TAPERED, 1)) ** 2
    waves = taper[:, None] * np.exp(-2j * np.pi * np.outer(np.arange(size) / rate_hz, frequencies_hz)) / rate_hz
    trend = np.linalg.qr(np.vander(place, 2))[0]
    return (waves - trend @ (trend.T @ waves)).astype(np.complex64).view(np.float32)


def balanced(values: np.ndarray, whiten: bool, together: bool = False) -> np.ndarray:
    """Every sensor at one level, so that a noisy one does not rule; with `whiten`, every frequency too.

    With `together`, the windows keep their levels relative to each other.
    """
    for axis in (1, 2, 1) if whiten else (2,):
        power = (abs(values) ** 2).mean(axis=(0, axis) if together else axis, keepdims=True)
        values = values / np.sqrt(np.where(power > 0, power, 1))
    return values


def window_starts_s(array: Array, length_s: float, step_s: float) -> np.ndarray:
    """Whole steps of the clock, wherever two sensors or more have a whole window."""
    steps = [
        np.unique(
            np.concatenate(
                [
                    np.arange(np.ceil(p.start_s / step_s - 1e-3), (p.end_s - length_s) / step_s + 1e-3)
                    for p in sensor.pieces
                ]
            )
        )
        for sensor in array.sensors
    ]
    values, counts = np.unique(np.concatenate(steps), return_counts=True)
    return step_s * values[counts >= 2]
