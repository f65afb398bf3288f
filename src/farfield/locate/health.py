"""Find a sensor that is dead, reversed or out of step, from the record's clearest windows."""

from dataclasses import replace

import numpy as np

from farfield.locate.arrays import Array
from farfield.locate.beams import Beams
from farfield.locate.scan import Scan, Windows, strongest
from farfield.locate.spectra import balanced, spectra

_CLEAREST, _JUDGED = 8, 4
_CLEAR_GAIN = 0.25  # of the coherence that is lacking
_CLEAR_CORRELATION, _DEAF_SHARE, _MISFIT_SHARE = 0.45, 0.55, 0.85


def mended(array: Array, windows: Windows, beams: Beams, scanned: Scan) -> tuple[Array, str] | None:
    """The array with one fault mended, and what was done. A fault that cannot be placed leaves the array as it is."""
    sensors, silent = array.sensors, ~scanned.live.any(axis=0)

    def without(number: int, why: str) -> tuple[Array, str]:
        return array.with_sensors([*sensors[:number], *sensors[number + 1 :]]), f"{sensors[number].name} {why}"

    if silent.any():
        return without(int(silent.argmax()), "is dead, and is left out")
    # A fault may hide the very coherence that marks a signal, so the loudest windows count too.
    ranked = (np.argsort(-np.nan_to_num(each))[:_CLEAREST] for each in (scanned.coherence, scanned.level))
    values = balanced(
        spectra(array, scanned.starts_s[np.union1d(*ranked)], windows.length_s, beams.frequencies_hz), True
    )
    values = values[np.all(values.any(axis=2), axis=1)]
    if not len(values):
        return None
    values = values[np.argsort(-_at_any_lag(beams, values).mean(axis=0))[:_JUDGED]]
    own, free = np.eye(len(sensors), dtype=np.float32)[:, None, :, None], _at_any_lag(beams, values).mean(axis=1)

    (slowness, plain), flipped = strongest(beams, values), values * (1 - 2 * own)
    gains = [np.median((strongest(beams, each)[1] - plain) / (1.01 - plain)) for each in flipped]
    worst = int(np.argmax(gains))
    # Being half a period late looks like a reversal, but turning such a sensor over spoils its likeness to the others.
    if gains[worst] > _CLEAR_GAIN and _at_any_lag(beams, flipped[worst]).mean() > free.mean():
        turned = (replace(each, gain=-each.gain) if each is sensors[worst] else each for each in sensors)
        return array.with_sensors(turned), f"{sensors[worst].name} is reversed, and is turned over"
    if len(sensors) < 4:
        return None

    # Any three sensors fit a plane wave, so it takes five to tell which is out of step.
    pairs = (np.array(beams.pairs)[:, None] == np.arange(len(sensors))[:, None]).any(axis=0)
    each_without = (_on_the_wave(beams, values, strongest(beams, each)[0]) for each in values * (1 - own))
    fits = [free] * 4 if len(sensors) == 4 else [*each_without]
    worst = int(np.argmax([fit[~its].mean() for fit, its in zip(fits, pairs, strict=True)]))
    others, its = fits[worst][~pairs[worst]].mean(), fits[worst][pairs[worst]].mean()
    if others > _CLEAR_CORRELATION and its < _DEAF_SHARE * others:
        return without(worst, "does not hear what the others do, and is left out; check its clock and position")
    if free.mean() > _CLEAR_CORRELATION and _on_the_wave(beams, values, slowness).mean() < _MISFIT_SHARE * free.mean():
        return (
            array,
            "caution: its sensors fit no one plane wave, so its bearings may be wrong; check clocks and positions",
        )
    return None


def _at_any_lag(beams: Beams, values: np.ndarray) -> np.ndarray:
    """Each pair's highest correlation, as [pair, window]."""
    return beams.correlations(beams.cross(values)).max(axis=0) / values.shape[2]


def _on_the_wave(beams: Beams, values: np.ndarray, slowness: np.ndarray) -> np.ndarray:
    """Each pair's correlation at the lags of these waves."""
    return beams.aligned(beams.cross(values), slowness).real.mean(axis=(0, 2))
