from datetime import datetime

import numpy as np
import pytest
import xarray as xr
from scipy.signal import welch

from farfield import InputError
from farfield.earth.geodesics import Track
from farfield.infrasound import GravityWaves, climatology, read_atmosphere
from farfield.infrasound.gravity_waves import rms_wind_m_s
from farfield.infrasound.seasonal import winds_m_s

RANGES_KM = np.arange(0, 4000, 100.0)


def at_km(values, altitude_km):
    return values[..., round(10 * altitude_km)]


def test_stratospheric_jet_reverses_with_season_and_hemisphere():
    for latitude, date, eastward in ((45, "2021-01-15", 1), (45, "2021-07-15", -1), (-45, "2021-07-15", 1)):
        assert eastward * at_km(climatology(latitude, 10, date).slice(90, 1).wind_m_s[0], 55) > 25


def test_climatology_matches_the_separately_computed_slice(january_slice):
    theirs, ours = read_atmosphere(january_slice).slice(90, 4000), climatology(45, -30, "2021-01-15").slice(70, 3900)
    assert abs(ours.air.temperature_k - theirs.air.temperature_k).mean() < 0.3
    assert abs(ours.air.density_kg_m3 / theirs.air.density_kg_m3 - 1).mean() < 0.005
    assert abs(ours.wind_m_s - theirs.wind_m_s)[:, :50].mean() < 0.7  # below that slice's gravity waves


@pytest.mark.parametrize(("latitude", "longitude", "azimuth"), [(90, 0, 10), (-85, 30, 180), (10, 179.9, 90)])
def test_poles_and_date_line_are_ordinary_places(latitude, longitude, azimuth):
    path = climatology(latitude, longitude, "2020-12-31T23:00", weather_seed=1).slice(azimuth, 3000)
    assert abs(np.diff(path.effective_speed_m_s[:, :800], axis=0)).max() < 15


def test_either_longitude_convention_and_a_shared_source():
    west, east = (climatology(-20, longitude, "2022-01-15", weather_seed=4) for longitude in (-175, 185))
    assert west.slice(30, 500).wind_m_s == pytest.approx(east.slice(30, 500).wind_m_s, abs=1e-6)
    assert west.slice(30, 500).wind_m_s[0] == pytest.approx(-west.slice(210, 500).wind_m_s[0], abs=1e-6)
    with pytest.raises(InputError, match="latitude"):
        climatology(120, 0, "2022-01-15")


def test_embedded_winds_reproduce_the_full_table(reference_data):
    table = xr.open_dataset(reference_data / "infrasound/climatology/hwm14_winds.nc")
    for month, hour, latitude, longitude in ((1, 0, 40, -80), (1, 18, -70, 160), (7, 6, 0, -180)):
        ours = winds_m_s(Track(*np.array([[latitude], [longitude], [0.0]])), datetime(2021, month, 15, hour))
        theirs = table.sel(month=month, hour=hour, latitude=latitude, longitude=longitude)
        theirs = theirs.sel(altitude=(table.altitude <= 20) | (table.altitude % 2 == 0))
        assert abs(np.concatenate(ours) - [theirs.u, theirs.v]).max() < 2.5


def test_perturbed_climatology_spreads_like_a_real_year(reference_data):
    real = xr.open_dataset(reference_data / "infrasound/atmospheres/stochprop/g2s_2011_daily.nc")
    levels = np.array([2, 10, 20, 30, 40, 50, 60, 70]) * 10

    def state(time, seed):
        air = climatology(real.latitude, real.longitude, str(time)[:16], weather_seed=seed)
        east, north = air.slice(90, 1), air.slice(0, 1)
        return [east.wind_m_s[0, levels], north.wind_m_s[0, levels], east.air.temperature_k[0, levels]]

    typical = np.array([state(time, None) for time in real.time.values])
    drawn = np.array([state(time, seed) for seed, time in enumerate(real.time.values)]) - typical
    observed = np.stack([real[name].values[:, levels] for name in "uvt"], axis=1) - typical
    for months in ((12, 1, 2), (6, 7, 8), range(1, 13)):
        days = np.isin(real.time.dt.month, months)
        ratio = np.sqrt((drawn[days] ** 2).mean(axis=0) / (observed[days] ** 2).mean(axis=0))
        assert 0.6 < ratio.min() <= ratio.max() < 1.7
        assert 0.85 < np.median(ratio) < 1.2


@pytest.fixture(scope="module")
def wave_fields():
    return np.array([GravityWaves().winds_m_s(RANGES_KM, 1301, np.random.default_rng(seed)) for seed in range(40)])


def test_waves_have_the_papers_extremes_and_grow_with_height(wave_fields):
    assert wave_fields.max(axis=(1, 2)).mean() == pytest.approx(25, abs=3)
    assert wave_fields.min(axis=(1, 2)).mean() == pytest.approx(-25, abs=3)
    assert not wave_fields[:, :, 0].any()
    for altitude_km, published in ((21, 3.73), (45, 7.4), (70, 15.13), (84, 22.53)):
        assert rms_wind_m_s(np.array(1000.0 * altitude_km)) == pytest.approx(published, rel=0.02)
        assert at_km(wave_fields, altitude_km).std() == pytest.approx(0.3 * 0.75 * published, rel=0.15)


def test_waves_have_the_saturated_spectrum_and_the_stated_correlation(wave_fields):
    per_km, power = welch(wave_fields[:, :, 400:656], fs=10)
    saturated = (per_km > 0.5) & (per_km < 2.5)
    slope = np.polyfit(np.log(per_km[saturated]), np.log(power.mean(axis=(0, 1))[saturated]), 1)[0]
    assert slope == pytest.approx(-3, abs=0.2)
    assert (wave_fields[:, 3:] * wave_fields[:, :-3]).mean() / wave_fields.var() == pytest.approx(1 / np.e, abs=0.05)


def test_a_longer_path_extends_the_same_waves():
    short, long = (GravityWaves().winds_m_s(RANGES_KM[:count], 500, np.random.default_rng(1)) for count in (10, 40))
    assert short == pytest.approx(long[:10], abs=1e-9)
