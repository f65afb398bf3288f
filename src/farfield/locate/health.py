"""Find a sensor that is dead, reversed or out of step, from the record's clearest windows."""

from dataclasses import replace

import numpy as np

from farfield.locate.arrays import Array
from farfield.locate.beams import Beams
from farfield.locate.scan import Scan, Windows, strongest
from farfield.locate.spectra import balanced, spectra

_CLEAREST, _JUDGED = 8, 4
_CLEAR_GAIN, _CLEAR_CORRELATION, _NO_CORRELATION = 0.25, 0.45, 0.12


def mended(array: Array, windows: Windows, beams: Beams, scanned: Scan) -> tuple[Array, str] | None:
    """The array with one fault mended, and what was done."""
    sensors, silent = array.sensors, ~scanned.live.any(axis=0)
    if silent.any():
        dead = sensors[int(silent.argmax())]
        return array.with_sensors(each for each in sensors if each is not dead), f"{dead.name} is dead, and is left out"
    # A fault may hide the very coherence that marks a signal, so the loudest windows count too.
    ranked = (np.argsort(-np.nan_to_num(each))[:_CLEAREST] for each in (scanned.coherence, scanned.level))
    values = balanced(
        spectra(array, scanned.starts_s[np.union1d(*ranked)], windows.length_s, beams.frequencies_hz), True
    )
    own = np.eye(len(sensors), dtype=np.float32)[:, None, :, None]

    def each_with(factor: float) -> tuple[np.ndarray, np.ndarray]:
        """As [changed sensor, window, ...]."""
        changed = values * (1 + (factor - 1) * own)
        slowness, coherence = strongest(beams, changed.reshape(-1, *values.shape[1:]))
        return slowness.reshape(*changed.shape[:2], 2), coherence.reshape(changed.shape[:2])

    flipped, plain = each_with(-1)[1], strongest(beams, values)[1]
    judged = np.argsort(-np.maximum(flipped.max(axis=0), plain))[:_JUDGED]
    gains = np.median(((flipped - plain) / (1.01 - plain))[:, judged], axis=1)
    if gains.max() > _CLEAR_GAIN:
        wrong = sensors[int(gains.argmax())]
        turned = (replace(each, gain=-each.gain) if each is wrong else each for each in sensors)
        return array.with_sensors(turned), f"{wrong.name} is reversed, and is turned over"
    if len(sensors) < 4:
        return None
    slowness, coherence = each_with(0)
    worst = int(np.sort(coherence)[:, -_JUDGED:].mean(axis=1).argmax())
    judged, its_pairs = np.argsort(-coherence[worst])[:_JUDGED], (np.array(beams.pairs) == worst).any(axis=0)
    correlations = beams.aligned(beams.cross(values[judged]), slowness[worst, judged]).real.mean(axis=(0, 2))
    if (
        correlations[~its_pairs].mean() > _CLEAR_CORRELATION
        and correlations[its_pairs].mean() < _NO_CORRELATION
        and values[judged, worst].any()
    ):
        note = f"{sensors[worst].name} does not hear what the others do, and is left out; check its clock and position"
        return array.with_sensors(each for each in sensors if each is not sensors[worst]), note
    return None
