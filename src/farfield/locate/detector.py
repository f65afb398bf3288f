"""The F detector, with a threshold that follows the coherent noise."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import percentile_filter
from scipy.special import fdtri

from farfield.locate.scan import Scan, Windows
from farfield.locate.spectra import INDEPENDENT_SHARE

_MEMORY_S, _QUIET_PERCENT = 3600.0, 30  # a low percentile stands for the noise even if signals fill half the time
_SAME_WAVE_S_KM, _FASTEST_M_S = 0.5, 900.0
_LEAST_BACKGROUND_S = 600.0
_ALONE = 3.0  # times the threshold, for one window to be a detection
_STEADY_F = 3.0  # times the white noise's threshold. Picking the best of many beams explains under 2


def thresholds(scanned: Scan, windows: Windows, false_alarms: float) -> tuple[np.ndarray, np.ndarray]:
    """Of F in each window: as adapted, and as for one beam in white noise."""
    freedom = 2 * INDEPENDENT_SHARE * len(windows.frequencies_hz())
    others = np.maximum(scanned.live.sum(axis=1) - 1, 1)
    quiet, white = (
        fdtri(freedom, freedom * np.arange(1, others.max() + 1), p)[others - 1]
        for p in (_QUIET_PERCENT / 100, 1 - false_alarms)
    )
    scale, known = np.ones(len(white)), np.isfinite(scanned.coherence)
    if known.any():
        size = min(round(_MEMORY_S / windows.step_s), 2 * known.sum()) | 1
        scale[known] = percentile_filter((scanned.f_statistic / quiet)[known], _QUIET_PERCENT, size, mode="reflect")
    is_brief = np.ptp(scanned.starts_s) < _LEAST_BACKGROUND_S  # then it may be all signal
    return white * scale.clip(1, _STEADY_F if is_brief else None), white


def detections(
    scanned: Scan, windows: Windows, adapted: np.ndarray, white: np.ndarray, on_line: bool
) -> Iterator[tuple[np.ndarray, bool]]:
    """Each detection's windows, and whether it is the steady background itself."""
    f, slowness = scanned.f_statistic, scanned.slowness_s_km
    acoustic = on_line | (np.hypot(*slowness.T) > 1000 / _FASTEST_M_S)  # electrical noise reaches all sensors at once
    above = np.flatnonzero((f > adapted) & acoustic)
    apart = (np.diff(scanned.starts_s[above]) > 1.01 * windows.length_s) | (
        np.hypot(*np.diff(slowness[above], axis=0).T) > _SAME_WAVE_S_KM
    )
    for run in np.split(above, np.flatnonzero(apart) + 1) if len(above) else ():
        if np.ptp(scanned.starts_s[run]) >= windows.length_s / 2 or (f / adapted)[run].max() > _ALONE:
            yield run, False
    steady = (f > _STEADY_F * white) & (f <= adapted) & acoustic
    for hour in np.split(
        np.arange(len(f)), np.flatnonzero(np.diff((scanned.starts_s - scanned.starts_s[0]) // _MEMORY_S)) + 1
    ):
        if len(run := hour[steady[hour]]):
            run = run[np.hypot(*(slowness[run] - np.median(slowness[run], axis=0)).T) < _SAME_WAVE_S_KM]
        if 3 * len(run) > len(hour):
            yield run, True
