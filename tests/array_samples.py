"""Waveforms of plane waves, as obspy's streams."""

import numpy as np
import obspy

from farfield.earth.geodesics import offset_from
from farfield.locate import simulation

START, PLACE = obspy.UTCDateTime(2021, 7, 15, 18), (39.5, -110.7)
BLAST = simulation.Wave(315, 3, time_s=300, width_s=12, speed_m_s=360)


def stream_of(waves=(BLAST,), sensors=5, aperture_m=400, duration_s=600, rate_hz=20, place=PLACE, name="AB", seed=0):
    places_m = simulation.sensor_places_m(sensors, aperture_m)
    samples = simulation.waveforms(places_m, waves, duration_s, rate_hz, np.random.default_rng(seed))
    track, traces = offset_from(*place, *places_m.T / 1000), []
    for number, data in enumerate(samples):
        header = {"station": f"{name}{number}", "network": "XX", "channel": "BDF", "starttime": START}
        header |= {"sampling_rate": rate_hz, "sac": {"stla": track.latitude[number], "stlo": track.longitude[number]}}
        traces.append(obspy.Trace(data.astype(np.float32), header))
    return obspy.Stream(traces)


def off_deg(one, other):
    return abs((np.subtract(one, other) + 180) % 360 - 180)
