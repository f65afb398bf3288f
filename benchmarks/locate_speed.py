"""Sliding-window detection beside obspy's array_processing, one window of SBL, and one location. All on one core."""

import sys
from functools import partial

import numpy as np
from obspy.core.util import AttribDict
from obspy.signal.array_analysis import array_processing
from timing import ROOT, median_seconds, seconds

from farfield import locate
from farfield.factory.fanout import one_blas_thread
from farfield.locate import simulation
from farfield.locate.beams import GREATEST_SLOWNESS_S_KM, Beams
from farfield.locate.sbl import SparseLearner
from farfield.locate.spectra import balanced, spectra

sys.path.append(str(ROOT / "tests"))
from array_samples import BLAST, START, stream_of

BAND_HZ, WINDOW_S, STEP_S_KM = (0.5, 2.0), 20, 0.03


def detection(sensors, aperture_m, rate_hz):
    stream = stream_of(sensors=sensors, aperture_m=aperture_m, duration_s=1200, rate_hz=rate_hz)
    for trace in stream:
        trace.stats.coordinates = AttribDict(latitude=trace.stats.sac.stla, longitude=trace.stats.sac.stlo, elevation=0)

    def ours():
        options = {"band_hz": BAND_HZ, "window_s": WINDOW_S, "slowness_step_s_km": STEP_S_KM, "workers": 1}
        return locate.find_bearings(locate.read_arrays(stream), **options)

    limits, span = [-GREATEST_SLOWNESS_S_KM, GREATEST_SLOWNESS_S_KM] * 2, (START, stream[0].stats.endtime)
    theirs_s = seconds(
        lambda: array_processing(stream, WINDOW_S, 0.5, *limits, STEP_S_KM, -1e9, -1e9, *BAND_HZ, *span, 0)
    )
    ours_s = median_seconds(ours, 5)
    print(
        f"{sensors} sensors at {rate_hz} Hz: obspy {theirs_s:.1f} s, ours {ours_s:.3f} s, {theirs_s / ours_s:.0f} times"
    )


def sbl(sensors, aperture_m):
    (array,) = locate.read_arrays(stream_of([BLAST, simulation.Wave(335, 2)], sensors, aperture_m))
    beams = Beams(array.places_km, np.linspace(0.5, 3, 11))
    learner = SparseLearner(beams)
    snapshots = balanced(spectra(array, START.timestamp + 280 + 5 * np.arange(8), 10, beams.frequencies_hz), True, True)
    took_s = median_seconds(partial(learner.sources, snapshots))
    print(
        f"SBL, {sensors} sensors, {learner.nodes[..., 0].size:,} nodes, 11 frequencies: {1000 * took_s:.0f} ms a window"
    )


def location(arrays):
    random = np.random.default_rng(0)
    places = simulation.network((40, 0), random.uniform(0, 360, arrays), random.uniform(100, 800, arrays))
    detections = simulation.detections_of((40, 0), 0, places, random)
    took_s = median_seconds(lambda: locate.find_sources(detections).described(), 3)
    print(f"a location from {arrays} arrays, with times: {took_s:.2f} s")


if __name__ == "__main__":
    with one_blas_thread():
        for each in ((4, 160, 100), (6, 900, 50), (8, 1500, 20)):
            detection(*each)
            sbl(*each[:2])
        for count in (3, 7, 20):
            location(count)
