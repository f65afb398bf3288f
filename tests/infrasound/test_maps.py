import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from farfield import InputError
from farfield.earth.geodesics import follow_geodesic, towards
from farfield.infrasound import SeasonalWeather, Station, climatology, detectability, loss_map, transmission_loss
from farfield.infrasound.emulator.prediction import open_model
from farfield.infrasound.maps.blast import duration_db, kinney_graham, source_energy_db
from farfield.infrasound.maps.options import FREQUENCIES_HZ
from farfield.infrasound.maps.reception import Reception
from farfield.infrasound.maps.stations import noise_db, read_stations
from farfield.infrasound.maps.threshold import LOG_TONNES, Criterion, thresholds

JANUARY, JULY = SeasonalWeather("2021-01-15"), SeasonalWeather("2021-07-15")
THREE = [Station("A", 45, 0), Station("B", 48, 8), Station("C", 41, 9)]
SMALL = {"region": (0, 10, 40, 50), "step_deg": 2.5, "members": 1}


def search(needed_db, least, probability=0.9, dropped=None):
    """One cell and frequency, for a source of 20 dB a decade and a spread of 10 dB. Rows are members."""
    levels = np.atleast_2d(needed_db)[:, :, None]
    needed, station = np.stack([levels, np.full(levels.shape, 0.1)], axis=2).astype("f4"), np.arange(levels.shape[1])
    criterion = Criterion(20 * LOG_TONNES[:, None], least, probability)
    found, critical = thresholds(
        np.array([0, len(station)]), station, needed, criterion, np.isin(station, dropped or [])
    )
    return *(20 * found[:2, 0]), critical[0]


def test_thresholds_against_closed_forms():
    assert search([30], 1)[:2] == pytest.approx((30 + 10 * norm.ppf(0.9), np.inf), abs=0.03)
    assert search([30, 30], 2)[0] == pytest.approx(30 + 10 * norm.ppf(0.9**0.5), abs=0.03)
    assert search([30, 30], 1)[0] == pytest.approx(30 + 10 * norm.ppf(1 - 0.1**0.5), abs=0.03)
    assert search([30, 30, 30], 2, 0.5)[0] == pytest.approx(30, abs=0.03)
    assert search([[20], [40]], 1, 0.5)[0] == pytest.approx(30, abs=0.03)
    assert search([[30], [np.inf]], 1, 0.25)[0] == pytest.approx(30, abs=0.03)
    assert search([30, np.inf], 2)[0] == np.inf
    assert search([50, 10, 30], 2)[1:] == pytest.approx((search([50, 30], 2)[0], 1), abs=0.03)
    assert search([50, 10, 30], 2, dropped=[0])[1] == pytest.approx(search([10, 30], 2)[0], abs=0.03)


def test_the_blast():
    peak_pa, duration_s = kinney_graham(10)
    assert (peak_pa, 100 * duration_s) == pytest.approx((10e3, 0.35), rel=0.03)  # a kilotonne at 1 km
    peak_pa, duration_s = kinney_graham(100)  # a tonne at 1 km, whose pulse's transform is taken here
    time = np.arange(0.5, 400_000) * 1e-5 / (10 * duration_s)
    pulse_pa = peak_pa * (1 - time) * np.exp(-time)
    transform = 1e-5 * (pulse_pa * np.exp(-2j * np.pi * 0.8 * time * 10 * duration_s)).sum()
    assert source_energy_db(np.array(1.0), np.array(0.8)) == pytest.approx(
        10 * np.log10(2 * abs(transform) ** 2), abs=0.02
    )


def test_one_stations_map_is_the_sonar_equation_with_the_ground_counted_once():
    one = {"least_stations": 1, "probability": 0.5, "frequency_hz": 0.4, "members": 9, "noise_curve": "high"}
    found = detectability(JULY, [Station("A", 40, 0)], region=(17.5, 18.5, 39.5, 40.5), **one).yield_t.item()
    azimuth_deg, range_km = towards(40, 18, 40, 0)
    solved = transmission_loss(JULY.at(40, 18), azimuth_deg, 0.4, range_km + 40, members=9)
    loss_db = solved.smoothed_tl_db.sel(range_km=range_km, method="nearest")
    assert source_energy_db(found, 0.4) - loss_db - duration_db(range_km) == pytest.approx(7.8, abs=3)


def test_outward_from_a_station_with_the_winds_reversed_is_the_direct_run():
    station, frequencies = JANUARY.at(48, 10, weather_seed=2), [0.15, 0.5]
    sources = follow_geodesic(48, 10, np.arange(0, 360, 15.0), np.tile([900.0, 1700, 2600], 8))
    reception = Reception(station, sources, sources.local_axes()[2], open_model(None), 4000)
    ((emulated_db, _),) = reception.losses_db(frequencies, [None], [None])
    direct_db, outward_db, unreversed_db = np.empty((3, 24, 2))

    class Reversed:
        name, caveat, ground_m = "reversed", "", 0.0

        def slice(self, azimuth_deg, range_km):
            return station.slice(azimuth_deg, range_km).reversed_wind()

    for index, place in enumerate(zip(sources.latitude, sources.longitude, strict=True)):
        inward_deg, range_km = towards(*place, 48, 10)
        runs = (JANUARY.at(*place, weather_seed=2), inward_deg), (Reversed(), 15 * index), (station, 15 * index)
        for loss_db, (air, azimuth_deg) in zip((direct_db, outward_db, unreversed_db), runs, strict=True):
            solved = transmission_loss(air, azimuth_deg, frequencies, range_km + 40, workers=1).smoothed_tl_db
            loss_db[index] = solved.sel(range_km=range_km, method="nearest")
    solver, emulator, unreversed = (
        np.sqrt(np.mean((each.clip(0, 100) - direct_db) ** 2)) for each in (outward_db, emulated_db, unreversed_db)
    )
    assert solver < 3.5
    assert emulator < 4.5
    assert unreversed > 15


@pytest.mark.parametrize("latitude", [45, -45])
def test_a_station_hears_best_from_the_west_in_its_winter(latitude):
    ratios = []
    for weather in (JANUARY, JULY)[:: np.sign(latitude)]:
        region = (-24, 24, latitude - 3, latitude + 3)
        row = detectability(
            weather, [Station("A", latitude, 0)], region=region, step_deg=6, least_stations=1, members=9
        ).yield_t[0]
        ratios.append(float(row[:3].median() / row[-3:].median()))
    assert ratios[0] < 0.2 < 5 < ratios[1]


def test_each_setting_moves_the_map_as_it_should():
    plain = detectability(JANUARY, THREE, **SMALL)
    assert (
        detectability(JANUARY, THREE, explosive="nuclear", **SMALL).yield_t / plain.yield_t
    ).values == pytest.approx(2, rel=0.01)
    assert (detectability(JANUARY, THREE, least_stations=3, **SMALL).yield_t > plain.yield_t).all()
    assert (detectability(JANUARY, THREE, snr_db=6, **SMALL).yield_t > 1.3 * plain.yield_t).all()
    without = [detectability(JANUARY, THREE, without=[code], **SMALL).yield_without_t for code in "abc"]
    assert without[2].values == pytest.approx(detectability(JANUARY, THREE[:2], **SMALL).yield_t.values, rel=0.01)
    assert plain.yield_without_t.values == pytest.approx(np.max(without, axis=0), rel=0.01)
    assert np.isinf(detectability(JANUARY, THREE, **SMALL | {"region": (170, -170, -5, 5)}).yield_t).all()


def test_a_station_hears_down_the_winter_duct_as_far_as_the_range_allows():
    job, far = (
        (JANUARY, [Station("A", 50, 0)]),
        {"region": (-90.5, -89.5, 34.5, 35.5), "least_stations": 1, "members": 3},
    )
    assert 6000 < towards(50, 0, 35, -90)[1] < 8000
    assert detectability(*job, probability=0.5, **far).yield_t.item() < 1000
    assert np.isinf(detectability(*job, probability=0.5, range_km=6000, **far).yield_t.item())


def test_hrr5_is_detectable_at_each_of_its_arrays(reference_data):
    from farfield.locate import read_arrays

    weather, (latitude, longitude) = SeasonalWeather("2012-08-27T23:00"), (33.5377, -106.334)
    region = (longitude - 0.01, longitude + 0.01, latitude - 0.01, latitude + 0.01)
    stations = [
        Station(each.name, each.latitude, each.longitude) for each in read_arrays([reference_data / "locate/hrr5"])
    ]
    assert len(stations) == 8
    assert detectability(weather, stations, region=region).yield_t.item() < 45.3
    assert detectability(weather, stations, region=region, least_stations=8, probability=0.5).yield_t.item() < 45.3


def test_the_built_in_noise_is_the_published_one(reference_data):
    from obspy.signal.spectral_estimation import get_idc_infra_hi_noise, get_idc_infra_low_noise

    folder = reference_data / "infrasound/network"
    stations = read_stations(folder / "ims_stations.csv")
    assert len(stations) == 58
    for name, (period_s, published_db) in (("low", get_idc_infra_low_noise()), ("high", get_idc_infra_hi_noise())):
        ours = noise_db(stations, FREQUENCIES_HZ, None, name)[0]
        order = np.argsort(period_s)
        assert ours == pytest.approx(
            np.interp(1 / np.array(FREQUENCIES_HZ), period_s[order], published_db[order]), abs=0.2
        )
        assert ours == pytest.approx(
            noise_db(stations, FREQUENCIES_HZ, folder / "noise_low_high.csv", name)[0], abs=0.3
        )
    median_db = noise_db(stations, FREQUENCIES_HZ, folder / "noise_min_median_max.csv", None)
    assert noise_db(stations, FREQUENCIES_HZ, None, None) == pytest.approx(median_db, abs=5)


def test_tables_as_users_save_them(tmp_path):
    (tmp_path / "s.csv").write_text(
        "My network\r\nStation;Name;Lat;Lon;Noise offset (dB)\r\n\r\nA;Sea;45,5;-3;6\r\nb;;40;350;\r\n"
    )
    pd.DataFrame({"station": ["B", "B", "", ""], "Frequency (Hz)": [0.1, 10] * 2, "PSD": [-20, -60, 0, -40]}).to_csv(
        tmp_path / "n.csv", index=False
    )
    stations = read_stations(tmp_path / "s.csv")
    assert stations == [Station("A", 45.5, -3, 6), Station("b", 40, 350)]
    assert noise_db(stations, [1], tmp_path / "n.csv", None)[:, 0] == pytest.approx([-14, -40])
    for name, text, named in (
        ("s.csv", "code,lat,lon\nA,1,2\na,3,4", "share the code A"),
        ("s.csv", "code,lat,lon\nA,1,-2\nB,1,358", "share the place"),
        ("n.csv", "station,frequency_hz,psd_db\nB,0.1,-20\nB,2,-40", "no curve for A"),
        ("s.csv", "code,lat,Longitude (°W)\nA,1,2", "counts west"),
        ("n.csv", "frequency_hz,psd_db\n0.1,0.003\n2,0.000002", "10 log10"),
        ("n.csv", "where,frequency_hz,psd_db\nA,0.1,-9\nA,2,-50\nB,0.11,-20\nB,3,-60", "start again"),
        ("n.csv", "frequency_hz,psd_db\n0.1,-20\n0.5,-40", "not 1 Hz"),
    ):
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match=named):
            read_stations(tmp_path / name) if name == "s.csv" else noise_db(stations, [1], tmp_path / name, None)


def test_a_loss_map_holds_both_methods_at_their_places():
    air = climatology(-20.5, -175.4, "2022-01-15", weather_seed=0)
    both = loss_map(air, 0.3, 1000, method="both", azimuth_step_deg=45)
    assert np.array_equal(
        both.solver_tl_db.sel(azimuth_deg=270), transmission_loss(air, 270, 0.3, 1000, range_step_km=5).smoothed_tl_db
    )
    assert 0 < np.sqrt((both.difference_db**2).mean()) < 4
    point = both.sel(azimuth_deg=270, range_km=1000)
    assert towards(-20.5, -175.4, point.latitude, point.longitude) == pytest.approx((-90, 1000))
    ensemble = loss_map(climatology(50, 0, "2022-01-15"), 0.1, 300, method="solver", azimuth_step_deg=90, members=3)
    assert (ensemble.tl_low_db < ensemble.tl_high_db).all()
