"""A detection's beam, and the amplitude and period that a yield is estimated from."""

import numpy as np

from farfield.locate.arrays import Array
from farfield.locate.scan import Windows
from farfield.locate.spectra import spectra

_OF_LOWEST = 0.2  # the main period of a large explosion lies below the band that it is detected in
_SAMPLES_A_PERIOD = 16


def amplitude_and_period(array: Array, windows: Windows, start_s: float, slowness: np.ndarray) -> dict[str, float]:
    """Of the beam's largest whole cycle in one window: half its swing, and its length."""
    length_s, (low_hz, high_hz) = 2 * windows.length_s, windows.band_hz  # so that the taper lies outside the window
    frequencies_hz = np.arange(np.ceil(_OF_LOWEST * low_hz * length_s), high_hz * length_s) / length_s
    values = spectra(array, np.array([start_s - windows.length_s / 2]), length_s, frequencies_hz)[0]
    if not (live := values.any(axis=1)).any():
        return {}
    beam = (values * np.exp(-2j * np.pi * np.outer(array.places_km @ slowness, frequencies_hz)))[live].mean(axis=0)
    time_s = np.arange(length_s / 4, 3 * length_s / 4, 1 / (_SAMPLES_A_PERIOD * high_hz))
    pressure_pa = 2 / length_s * (np.exp(2j * np.pi * np.outer(time_s, frequencies_hz)) @ beam).real
    crossings = np.flatnonzero(np.diff(pressure_pa > 0)) + 1
    if len(crossings) < 3:
        return {}
    lobes_pa = np.maximum.reduceat(abs(pressure_pa), crossings)[:-1]
    first = (swings_pa := lobes_pa[:-1] + lobes_pa[1:]).argmax()
    return {"amplitude_pa": swings_pa[first] / 2, "period_s": time_s[crossings[first + 2]] - time_s[crossings[first]]}
