"""`find_bearings`: from arrays' waveforms to detections."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from farfield.factory.fanout import fan_out, one_blas_thread
from farfield.files.errors import InputError, require_between
from farfield.locate import detector
from farfield.locate.amplitude import amplitude_and_period
from farfield.locate.arrays import Array
from farfield.locate.beams import Beams
from farfield.locate.detections import Detection
from farfield.locate.estimators import Meter
from farfield.locate.health import mended
from farfield.locate.options import ESTIMATORS, FALSE_ALARMS, SOUND_SPEED_M_S, Estimator
from farfield.locate.scan import Scan, Windows, scan
from farfield.locate.spectra import window_starts_s

_MOST_WINDOWS_MEASURED, _WIDEST_USUAL_KM = 6, 3.5


@dataclass(frozen=True)
class Scanned:
    """One array, as mended, with each window's result and threshold of F."""

    array: Array
    windows: Windows
    scan: Scan
    threshold: np.ndarray
    detections: list[Detection]
    notes: list[str]


@dataclass(frozen=True)
class Bearings:
    arrays: list[Scanned]
    estimator: Estimator

    @property
    def detections(self) -> list[Detection]:
        return sorted((each for array in self.arrays for each in array.detections), key=lambda each: each.time_s)

    @property
    def notes(self) -> list[str]:
        return [f"{each.array.name}: {note}" for each in self.arrays for note in each.notes]


def find_bearings(
    arrays: Sequence[Array],
    estimator: Estimator = "bartlett",
    *,
    band_hz: tuple[float, float] | None = None,
    window_s: float | None = None,
    step_s: float | None = None,
    false_alarms: float = FALSE_ALARMS,
    sound_speed_m_s: float = SOUND_SPEED_M_S,
    slowness_step_s_km: float | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Bearings:
    """Detect waves in sliding windows, and measure each with the estimator. `arrays` come from `read_arrays`.

    The speed of sound is used only for sensors on a line, or on a slope.
    """
    if not all(isinstance(array, Array) for array in arrays):
        raise InputError("these are not arrays; give what read_arrays returns")
    if estimator not in ESTIMATORS:
        raise InputError(f"the estimator is {estimator!r}; use one of {', '.join(ESTIMATORS)}")
    require_between("the chance of a false alarm", false_alarms, 1e-12, 0.5)
    require_between("the speed of sound", sound_speed_m_s, 280, 380, "m/s")
    plans = [(array, Windows.of(array, band_hz, window_s, step_s)) for array in arrays]
    done, total = 0, sum(len(window_starts_s(array, each.length_s, each.step_s)) for array, each in plans)

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress is not None:
            progress(min(done, total), total)

    def analysed(plan: tuple[Array, Windows]) -> Scanned:
        (array, windows), notes = plan, list[str]()
        for _ in range(len(array.sensors)):
            beams = Beams(array.places_km, windows.frequencies_hz(), array.line, slowness_step_s_km)
            scanned = scan(array, windows, beams, estimator != "fk", advance)
            if (better := mended(array, windows, beams, scanned)) is None:
                break
            if len(better[0].sensors) < 2:
                raise InputError(f"{array.name}: under two of its sensors have a signal; leave the array out")
            notes.append(better[1])
            if better[0] is array:
                break
            array = better[0]
        if array.line is not None:
            notes.append(
                f"its sensors stand on a line, so each bearing has a mirror and assumes {sound_speed_m_s:g} m/s"
            )
        adapted, white = detector.thresholds(scanned, windows, false_alarms)
        runs = detector.detections(scanned, windows, adapted, white, array.line is not None)
        meter = partial(Meter, windows=windows, sound_speed_m_s=sound_speed_m_s)
        found = [*_measured(array, windows, scanned, runs, meter, estimator)]
        if not found and array.aperture_km > _WIDEST_USUAL_KM:
            notes.append("if its sensors are of several arrays, name those in a table's column array")
        return Scanned(array, windows, scanned, adapted, found, notes)

    with one_blas_thread():
        return Bearings(fan_out(analysed, plans, workers), estimator)


def _measured(
    array: Array,
    windows: Windows,
    scanned: Scan,
    runs: Iterator[tuple[np.ndarray, bool]],
    new_meter: Callable[..., Meter],
    estimator: Estimator,
) -> Iterator[Detection]:
    """From each detection's best windows, with the sensors that are live at its peak."""
    f, meter, metered = scanned.f_statistic, None, None
    for run, persistent in runs:
        peak = run[f[run].argmax()]
        live = scanned.live[peak]
        alike = run[scanned.live[run][:, live].all(axis=1)]
        own = array.with_sensors(sensor for sensor, alive in zip(array.sensors, live, strict=True) if alive)
        kind = live.tobytes(), "fk" if scanned.tonal[peak] else estimator
        if meter is None or metered != kind:
            meter, metered = new_meter(own, estimator=kind[1]), kind
        for slowness, direction in meter.waves(
            scanned.starts_s[np.sort(alike[np.argsort(-f[alike])[:_MOST_WINDOWS_MEASURED]])]
        ):
            loudest_s = scanned.starts_s[alike[scanned.level[alike].argmax()]]
            sizes = amplitude_and_period(own, windows, loudest_s, slowness) if array.calibrated else {}
            when = {"time_s": scanned.starts_s[peak] + windows.length_s / 2, "f_statistic": f[peak]}
            when["duration_s"] = np.ptp(scanned.starts_s[run]) + windows.length_s
            yield Detection(
                array.latitude, array.longitude, **direction, **when, **sizes, persistent=persistent, array=array.name
            )
