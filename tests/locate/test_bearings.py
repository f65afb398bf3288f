import tracemalloc
from dataclasses import replace

import numpy as np
import obspy
import pandas as pd
import pytest
from array_samples import BLAST, PLACE, START, off_deg, stream_of
from obspy.core import inventory

from farfield import InputError, locate
from farfield.factory.fanout import one_blas_thread
from farfield.locate import studies
from farfield.locate.options import ESTIMATORS
from farfield.locate.simulation import Wave, sensor_places_m


def found_in(waveforms, *estimator, sensors=(), **options):
    return locate.find_bearings(locate.read_arrays(waveforms, sensors), *estimator, **options)


def assert_the_blast(bearings, within_deg=0.5):
    (one,) = bearings.detections
    assert off_deg(one.back_azimuth_deg, 315) < within_deg and one.trace_velocity_m_s == pytest.approx(
        360, abs=8 * within_deg
    )
    assert abs(one.time_s - START.timestamp - 300) <= 20


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_real_arrivals_agree_with_obspy(reference_data, estimator):
    folder = reference_data / "locate"
    # The reference is itself an FK analysis, so ours gets its bands. The others keep their default.
    bands = {"hrr5": (0.5, 2), "brp2012": (0.5, 2.5)} if estimator == "fk" else dict.fromkeys(("hrr5", "brp2012"))
    found = [one for name, band in bands.items() for one in found_in(folder / name, estimator, band_hz=band).detections]
    peer = pd.read_csv(folder / "reference/bearings.csv", index_col=False).query("array != 'N380'")
    for row in peer.itertuples():
        start_s, end_s = (obspy.UTCDateTime(each).timestamp for each in (row.start_utc, row.end_utc))
        near = [
            one
            for one in found
            if one.array == row.array and start_s - one.duration_s < one.time_s < end_s + one.duration_s
        ]
        assert min(off_deg(one.back_azimuth_deg, row.baz_deg) for one in near) < 2


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("place", [PLACE, (-70, 179.999)])
def test_a_plane_wave_is_found_off_the_grid(estimator, place):
    assert_the_blast(found_in(stream_of(place=place), estimator))


@pytest.mark.parametrize("estimator", ["bartlett", "sbl"])
def test_error_bars_hold(estimator):
    waves = [replace(BLAST, time_s=150.0 * (n + 0.5), amplitude=1.5, back_azimuth_deg=37.0 * n) for n in range(120)]
    found = found_in(stream_of(waves, duration_s=18_000, rate_hz=10), estimator).detections
    truths = [waves[int(one.time_s - START.timestamp) // 150].back_azimuth_deg for one in found]
    bearing = np.mean(
        [
            off_deg(one.back_azimuth_deg, true) < 1.645 * one.back_azimuth_sd_deg
            for one, true in zip(found, truths, strict=True)
        ]
    )
    speed = np.mean([abs(one.trace_velocity_m_s - 360) < 1.645 * one.trace_velocity_sd_m_s for one in found])
    assert len(found) == 120 and (bearing + speed) / 2 == pytest.approx(0.9, abs=0.05) and min(bearing, speed) > 0.8


def test_the_threshold_follows_coherent_noise():
    assert not found_in(stream_of([], duration_s=7200)).detections
    found = found_in(stream_of([replace(BLAST, amplitude=8), Wave(100, 1.5)], duration_s=900)).detections
    (blast,), (hum,) = ([one for one in found if one.persistent == kind] for kind in (False, True))
    assert off_deg(blast.back_azimuth_deg, 315) < 1 and off_deg(hum.back_azimuth_deg, 100) < 1


def test_a_record_that_is_all_signal_gives_its_bearing():
    (one,) = found_in(stream_of([Wave(20, 3)], duration_s=60)).detections
    assert off_deg(one.back_azimuth_deg, 20) < 0.5 and not one.persistent


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_tone_is_found_and_its_aliases_widen_its_error(estimator):
    tone = replace(BLAST, band_hz=(1.49, 1.51), amplitude=10)
    (small,), (wide,) = (found_in(stream_of([tone], n, m), estimator).detections for n, m in ((5, 150), (3, 900)))
    assert off_deg(small.back_azimuth_deg, 315) < 1 and small.back_azimuth_sd_deg < 1 and wide.back_azimuth_sd_deg > 10


def test_a_late_sensor_among_four_gets_a_caution_and_no_other_is_blamed(reference_data):
    stream, notes = obspy.read(str(reference_data / "locate/hrr5/W220/*")), []
    assert not found_in(stream).notes
    for late in range(4):
        altered = stream.copy()
        altered[late].stats.starttime += 0.3
        notes += found_in(altered).notes
    assert len(notes) >= 3 and all("caution" in note for note in notes), "one's delay mostly just tilts the wave"


def test_a_pulse_on_every_wire_at_once_is_no_wave():
    stream = stream_of([])
    for trace in stream:
        trace.data[6000:6400] += np.random.default_rng(1).normal(0, 20, 400)
    assert not found_in(stream).detections


def test_gaps_late_starts_and_mixed_rates():
    stream = stream_of(rate_hz=100, aperture_m=150)
    stream[0].trim(START + 16.37)
    stream[1].resample(40, window=None)
    stream[2].data, stream[2].stats.sampling_rate = stream[2].data[2::5] * 1000 + 2e6, 20
    stream[2].stats.starttime += 0.02
    stream.extend([stream[3].slice(START + 310.01), stream[4].slice(START + 120)])
    stream[3].trim(endtime=START + 280), stream[4].trim(endtime=START + 100)
    assert_the_blast(found_in(stream), 1)


@pytest.mark.parametrize(
    ("fault", "sensors", "said"),
    [
        ("reversed", 3, "reversed"),
        ("reversed", 5, "reversed"),
        ("dead", 4, "dead"),
        ("hiss", 5, "does not hear"),
        ("late", 5, "does not hear"),
    ],
)
def test_a_faulty_sensor_is_named_and_mended(fault, sensors, said):
    stream = stream_of(sensors=sensors)
    data = stream[1].data
    hiss = np.random.default_rng(1).normal(0, 30, len(data))
    stream[1].data = {"reversed": -data, "dead": 0 * data + 7, "hiss": hiss, "late": np.roll(data, 20)}[fault]
    assert_the_blast(found := found_in(stream), 1)
    assert len(found.notes) == 1 and "AB1" in found.notes[0] and said in found.notes[0]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_two_sensors_give_both_mirrors(reference_data, estimator):
    pair = [reference_data / f"locate/brp2012/YJ.BRP{number}..EDF.SAC" for number in (1, 3)]
    found = found_in(pair, estimator, sound_speed_m_s=370).detections
    last = max((one for one in found if one.time_s % 3600 > 800), key=lambda one: one.f_statistic)
    assert sorted([last.back_azimuth_deg, last.mirror_back_azimuth_deg]) == pytest.approx([202.5, 321], abs=2.5)


def test_sbl_parts_two_waves_that_bartlett_merges():
    stream = stream_of([BLAST, replace(BLAST, back_azimuth_deg=330)])
    assert len(found_in(stream).detections) == 1
    assert sorted(one.back_azimuth_deg for one in found_in(stream, "sbl").detections) == pytest.approx(
        [315, 330], abs=2
    )


@pytest.mark.parametrize("array", studies.ARRAYS.values())
def test_sbl_resolves_half_of_bartletts_separation(array):
    with one_blas_thread():
        study = studies.resolution(*array, trials=12)
    assert study["needed_deg"]["sbl"] <= study["needed_deg"]["bartlett"] / 2 and study["split_percent"] <= 25


def write_miniseed(folder, stream):
    for number, trace in enumerate(stream):
        trace.stats.station, trace.stats.location, trace.data = (
            "ARR",
            f"0{number}",
            (1000 * trace.data).astype(np.int32),
        )
    stream.write(str(folder / "day.mseed"), "MSEED", reclen=512)
    return folder / "day.mseed"


def write_stationxml(folder, stream, own_positions=True):
    gain = inventory.Response(instrument_sensitivity=inventory.InstrumentSensitivity(1000, 1, "PA", "COUNTS"))
    channels = [
        inventory.Channel(
            "BDF",
            t.stats.location,
            *((t.stats.sac.stla + moved, t.stats.sac.stlo) if own_positions else PLACE),
            0,
            0,
            response=gain,
            **epoch,
        )
        for t in stream
        for moved, epoch in ((1, {"end_date": START - 9e6}), (0, {"start_date": START - 9e6}))
    ]
    obspy.Inventory([inventory.Network("XX", [inventory.Station("ARR", *PLACE, 0, channels)])]).write(
        str(folder / "a.xml"), "STATIONXML"
    )
    return folder / "a.xml"


def test_miniseed_with_stationxml_is_calibrated(tmp_path):
    stream = stream_of(duration_s=9000)
    for trace, early_s in zip(stream, sensor_places_m(5, 400) @ BLAST.slowness / 1000, strict=True):
        time_s = trace.times() + early_s - 300
        trace.data += 40 * np.sin(2 * np.pi * time_s / 1.25) * np.exp(-((time_s / 6) ** 2))
    found = found_in(write_miniseed(tmp_path, stream), sensors=write_stationxml(tmp_path, stream))
    assert_the_blast(found)
    (one,) = found.detections
    assert (one.amplitude_pa, one.period_s) == pytest.approx((40, 1.25), rel=0.12)
    assert (one.latitude, one.longitude, one.array) == (
        pytest.approx(PLACE[0], abs=1e-3),
        pytest.approx(PLACE[1], abs=1e-3),
        "ARR",
    )
    with pytest.raises(InputError, match="share one position"):
        locate.read_arrays(tmp_path, write_stationxml(tmp_path, stream, own_positions=False))
    with pytest.raises(InputError, match=r"has no position.*give --sensors"):
        locate.read_arrays(tmp_path)


def test_a_survey_in_metres_on_a_slope(tmp_path):
    places_m, steep = sensor_places_m(5, 400), Wave(0, 5, 300, 12, speed_m_s=420)
    heights_m, downward_s_m = 0.15 * places_m[:, 0], (340**-2 - 420**-2) ** 0.5
    stream = stream_of([steep], rate_hz=50)
    for trace, height_m in zip(stream, heights_m, strict=True):
        trace.stats.starttime -= height_m * downward_s_m
        trace.stats.pop("sac")
    rows = (
        f"ab{n};{x:.2f};{y:.2f};{z:.2f}".replace(".", ",") for n, (x, y, z) in enumerate(np.c_[places_m, heights_m])
    )
    (tmp_path / "survey.txt").write_text("Survey of May\n\nSensor;X (m);Y (m);Elevation\n" + "\n".join(rows))
    (one,) = locate.find_bearings(
        locate.read_arrays(stream, tmp_path / "survey.txt", latitude=5, longitude=6)
    ).detections
    assert off_deg(one.back_azimuth_deg, 0) < 0.5 and (one.latitude, one.longitude) == (5, 6)


def test_memory_does_not_grow_with_the_record(tmp_path):
    peaks = []
    for hours in (1, 1, 10):
        stream = stream_of(duration_s=3600 * hours)
        files = write_miniseed(tmp_path, stream), write_stationxml(tmp_path, stream)
        tracemalloc.start()
        assert_the_blast(found_in(files[0], sensors=files[1]))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_only_sac_and_miniseed_are_opened(tmp_path):
    stream_of().write(str(tmp_path / "a.sac"), "PICKLE")
    with pytest.raises(InputError, match="neither SAC nor miniSEED"):
        locate.read_arrays(tmp_path / "a.sac")
    stream_of()[0].write(str(tmp_path / "b.sac"), "SAC")
    (tmp_path / "b.sac").write_bytes((tmp_path / "b.sac").read_bytes()[:9000])
    with pytest.raises(InputError, match=r"b\.sac: is damaged"):
        locate.read_arrays(tmp_path / "b.sac")
