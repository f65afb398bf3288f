"""Monte Carlo studies: how finely two sources are resolved, and what a network's layout does to a location."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from farfield.earth.geodesics import towards
from farfield.factory.seeds import random_stream
from farfield.files.errors import InputError
from farfield.locate import simulation
from farfield.locate.beams import Beams
from farfield.locate.estimators import SBL_FREQUENCIES, bearing_deg
from farfield.locate.options import BAND_HZ, RESOLVED_SHARE, SIGNAL_DB, SNAPSHOTS
from farfield.locate.sbl import SparseLearner
from farfield.locate.sources import find_sources
from farfield.locate.spectra import balanced

ARRAYS = {"4 sensors over 160 m": (4, 160.0), "6 sensors over 900 m": (6, 900.0)}
_SEPARATIONS = 2 ** np.arange(-3.5, 0.6, 0.25)  # in beamwidths at the band's middle
# Each study's values, as the number of arrays, the arc that they span seen from the source, and their range.
LAYOUTS = {
    "Arrays": {count: (count, 240, 300) for count in (2, 3, 4, 6, 8)},
    "Arc that they span (°)": {arc: (4, arc, 300) for arc in (20, 45, 90, 180, 270)},
    "Range (km)": {km: (4, 240, km) for km in (50, 100, 300, 600, 1000)},
}


def resolution(sensors: int, aperture_m: float, trials: int) -> dict[str, Any]:
    """Two equal sources count as resolved if each has an estimate within a quarter of their separation."""
    beams = Beams(simulation.sensor_places_m(sensors, aperture_m) / 1000, np.linspace(*BAND_HZ, SBL_FREQUENCIES))
    learner, random = SparseLearner(beams), random_stream(0, "resolution", sensors)

    def estimates(bearings_deg: np.ndarray) -> dict[str, np.ndarray]:
        steering = beams.steering(np.array([simulation.Wave(each, 1).slowness for each in bearings_deg]))
        sound, noise = (
            random.normal(0, 0.5**0.5, (SBL_FREQUENCIES, rows, SNAPSHOTS, 2)) @ [1, 1j]
            for rows in (len(bearings_deg), sensors)
        )
        snapshots = balanced((10 ** (SIGNAL_DB / 20) * steering @ sound + noise).T, True, True)
        peaks = learner.peaks(learner.steered(snapshots.T @ snapshots.T.conj().mT))[:2]
        return {
            "bartlett": bearing_deg(peaks),
            "sbl": bearing_deg(np.array([each for each, _ in learner.sources(snapshots)])),
        }

    separations_deg = _SEPARATIONS * np.degrees(350 / np.mean(BAND_HZ) / aperture_m)
    shares: dict[str, list[float]] = {"bartlett": [], "sbl": []}
    for apart_deg in separations_deg:
        truths = random.uniform(0, 360, (trials, 1)) + np.array([0, apart_deg])
        found = [*map(estimates, truths)]
        for name, each in shares.items():
            misses = (
                abs((one[name] - true[:, None] + 180) % 360 - 180).min(axis=1)
                for one, true in zip(found, truths, strict=True)
            )
            each.append(float(np.mean([miss.max() < apart_deg / 4 for miss in misses])))
    needed = {name: _least_resolved(separations_deg, each) for name, each in shares.items()}
    singles = [len(estimates(random.uniform(0, 360, 1))["sbl"]) for _ in range(2 * trials)]
    found_all = {"separations_deg": separations_deg.tolist(), "resolved": shares, "needed_deg": needed}
    return found_all | {"split_percent": 100 * float(np.mean(np.array(singles) > 1))}


def _least_resolved(separations_deg: np.ndarray, shares: Sequence[float]) -> float | None:
    """From which on enough trials are resolved."""
    holds = np.logical_and.accumulate(np.array(shares[::-1]) >= RESOLVED_SHARE)[::-1]
    return float(separations_deg[holds][0]) if holds.any() else None


def layout(arrays: int, arc_deg: float, range_km: float, trials: int) -> dict[str, float]:
    random, found = random_stream(0, "layout"), []
    for _ in range(trials):
        azimuths_deg = np.linspace(0, arc_deg, arrays) + random.uniform(0, 360)
        places = simulation.network((0, 0), azimuths_deg, range_km * random.uniform(0.8, 1.2, arrays))
        found.append(located((0, 0), simulation.detections_of((0, 0), 0, places, random)))
    error_km, area_km2, level = np.transpose(found)
    return {
        "error_km": float(np.median(error_km)),
        "area_90_km2": float(np.median(area_km2)),
        "covered_percent": 100 * float(np.mean(level < 0.9)),
    }


def located(truth: tuple[float, float], detections: list, **options: Any) -> tuple[float, float, float]:
    """The best event's error, its 0.90 area, and the level at the truth. A refusal counts as a miss."""
    try:
        posterior = find_sources(detections, **options).events[0].posterior
    except InputError:
        return np.inf, np.inf, 1.0
    return float(towards(*truth, *posterior.peak)[1]), posterior.area_within(0.9), posterior.level_at(*truth)
