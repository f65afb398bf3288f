from pathlib import Path

import numpy as np
import pytest
import references
import xarray as xr
from samples import UNIFORM_SPEED_M_S, jet_table, still_air, write_profile

from farfield import InputError
from farfield.infrasound import read_atmosphere, transmission_loss
from farfield.infrasound.absorption import absorption_np_m
from farfield.infrasound.smoothing import paper_zero_db, smoothed_tl_db

DATA = Path(__file__).parents[1] / "data"
MEDIAN_LIMIT_DB, SMOOTHED_LIMIT_DB = 0.6, 0.7


@pytest.fixture(scope="module")
def jet(tmp_path_factory):
    return read_atmosphere(write_profile(tmp_path_factory.mktemp("jet") / "jet.met"))


def image_pair_db(range_km, frequency_hz, source_km, receiver_km):
    paths_km = [np.hypot(range_km, receiver_km + side * source_km) for side in (-1, 1)]
    k_per_km = 2000 * np.pi * frequency_hz / UNIFORM_SPEED_M_S
    return -20 * np.log10(abs(sum(np.exp(1j * k_per_km * path) / path for path in paths_km)))


@pytest.mark.parametrize("range_km", [2, 300, 4000])
@pytest.mark.parametrize("frequency_hz", [0.05, 0.4, 1.6])
def test_uniform_air_over_rigid_ground_matches_the_closed_form(frequency_hz, range_km):
    result = transmission_loss(still_air(), 90, frequency_hz, range_km, lossless=True)
    assert abs(result.tl_db - 20 * np.log10(result.range_km / 2)).max() < 0.1
    assert result.tl_db.sel(range_km=1) == pytest.approx(-6.02, abs=0.05)


@pytest.mark.parametrize(("source_km", "receiver_km"), [(0.3, 0), (0, 1.234), (2, 5)])
def test_raised_source_and_receiver_match_the_image_pair(source_km, receiver_km):
    heights = {"source_height_km": source_km, "receiver_height_km": receiver_km}
    result = transmission_loss(still_air(), 0, 0.5, 300, lossless=True, **heights).sel(range_km=slice(30, None))
    expected = image_pair_db(result.range_km, 0.5, source_km, receiver_km)
    assert (abs(10 ** (-result.tl_db / 20) - 10 ** (-expected / 20)) * result.range_km / 2).max() < 0.02


def test_pressure_aloft_falls_with_the_root_of_density():
    air = still_air(scale_height_m=8000)
    true, reduced = (
        transmission_loss(air, 0, 0.5, 200, source_height_km=2, receiver_height_km=10, reduced_pressure=flag).tl_db
        for flag in (False, True)
    )
    assert (true - reduced).values == pytest.approx(10 * np.log10(np.e), abs=1e-3)


@pytest.mark.parametrize("name", ["slice_down_0.1hz", "slice_down_0.2hz", "slice_up_0.4hz"])
def test_committed_references(january_slice, name):
    azimuth, frequency = 270 if "up" in name else 90, float(name[-5:-2])
    result = transmission_loss(read_atmosphere(january_slice), azimuth, frequency, 4000, absorber="epape")
    reference = references.converged_loss(DATA / f"{name}.csv")
    median, smoothed = references.errors_db(result.range_km.values, result.tl_db.values, *reference)
    assert median <= MEDIAN_LIMIT_DB
    assert smoothed <= SMOOTHED_LIMIT_DB


def test_raised_source_and_receiver_match_epape(january_slice):
    range_km, level_db = np.loadtxt(DATA / "raised_0.2hz.csv", delimiter=",", skiprows=2).T
    options = {"source_height_km": 3, "receiver_height_km": 12, "absorber": "epape", "reduced_pressure": True}
    result = transmission_loss(read_atmosphere(january_slice.with_name("profile01.dat")), 90, 0.2, 800, **options)
    assert max(references.errors_db(result.range_km.values, result.tl_db.values, range_km, -level_db)) < 0.4


def test_every_reference_case(reference_data):
    folder = reference_data / "infrasound"
    cases = references.reference_cases(folder)
    assert len(cases) == 19
    for name, case in cases.items():
        median, smoothed = references.case_errors_db(folder, case, **references.epape_absorber(case))
        assert median <= MEDIAN_LIMIT_DB, name
        assert smoothed <= SMOOTHED_LIMIT_DB, name


def test_defaults_match_the_case_that_epape_did_not_damp(reference_data):
    folder = reference_data / "infrasound"
    median, smoothed = references.case_errors_db(folder, references.reference_cases(folder)["g2s_up_0.2hz_top180"])
    assert median <= MEDIAN_LIMIT_DB
    assert smoothed <= SMOOTHED_LIMIT_DB


@pytest.mark.parametrize("frequency_hz", [0.1, 0.2])
def test_real_profile_cut_at_130_km_keeps_its_thermospheric_returns(reference_data, frequency_hz):
    air = read_atmosphere(reference_data / "infrasound/atmospheres/infraga/G2S_example.met")
    whole, cut = (transmission_loss(air, 270, frequency_hz, 1000, top_km=top).smoothed_tl_db for top in (180, 130))
    assert abs(cut - whole)[700:].mean() < 0.5


def test_default_top_keeps_returns_that_epapes_absorber_removes(jet):
    ours, epape = (transmission_loss(jet, 270, 0.1, 1000, absorber=name).tl_db[700:] for name in ("sponge", "epape"))
    assert ours.median() < 65
    assert epape.median() > 85


def test_absorption_matches_epape(reference_data):
    table = np.loadtxt(reference_data / "infrasound/epape/attenuation.csv", delimiter=",", skiprows=1).T
    alpha = absorption_np_m(np.array([0.1, 1.6]), table[0] * 1000, *table[1:4, None])[:, 0]
    aloft = table[0] > 35
    assert alpha[:, aloft] == pytest.approx(table[4:, aloft], rel=1e-3, abs=0)
    # Lower down ePape loses the classical term, 0.7 % of the whole, to round-off in √(1 + ν²) − 1.
    assert alpha == pytest.approx(table[4:], rel=7e-3, abs=0)


def test_absorption_is_applied_along_the_path():
    air = still_air()
    lossy, lossless = (transmission_loss(air, 0, 10.0, 100, lossless=flag).tl_db[-1] for flag in (False, True))
    state = air.air.temperature_k, air.air.pressure_pa, air.air.density_kg_m3
    alpha = absorption_np_m(np.array([10.0]), air.air.altitude_m, *state)[0, 0, 0]
    assert float(lossy - lossless) == pytest.approx(8.686 * alpha * 100e3, rel=0.1)


def test_accuracy_settings_converge(january_slice):
    air = read_atmosphere(january_slice)
    fast, standard, high = (
        transmission_loss(air, 90, 0.8, 2000, accuracy=a).tl_db for a in ("fast", "standard", "high")
    )
    assert abs(standard - high).median() < abs(fast - high).median() < 0.4


def test_results_do_not_depend_on_lists_workers_or_output_spacing(jet):
    together = transmission_loss(jet, [90, 200, 270], [0.2, 0.5], 500, workers=2)
    xr.testing.assert_identical(together, transmission_loss(jet, [90, 200, 270], [0.2, 0.5], 500, workers=1))
    alone = transmission_loss(jet, 200, 0.5, 500, range_step_km=5)
    assert alone.tl_db.dims == ("range_km",)
    expected = together.tl_db.sel(azimuth_deg=200, frequency_hz=0.5, range_km=alone.range_km)
    assert alone.tl_db.values == pytest.approx(expected.values, abs=1e-3)
    expected = together.smoothed_tl_db.sel(azimuth_deg=200, frequency_hz=0.5, range_km=alone.range_km)
    assert alone.smoothed_tl_db.values == pytest.approx(expected.values, abs=1e-3)


def test_field_agrees_with_single_receivers(jet):
    field = transmission_loss(jet, 90, 0.3, 400, field=True, receiver_height_km=0.123)
    assert field.field_tl_db.dims == ("range_km", "height_km")
    for height_km, values in ((0.123, field.tl_db), (30, field.field_tl_db.sel(height_km=30))):
        single = transmission_loss(jet, 90, 0.3, 400, receiver_height_km=height_km).tl_db
        assert abs(values - single).median() < 0.05


def test_ensemble_fills_the_shadow_and_extends_with_more_members(jet):
    few, more = (transmission_loss(jet, 270, 0.5, 600, members=count, seed=3) for count in (3, 8))
    xr.testing.assert_equal(few.member_tl_db, more.member_tl_db[:3])
    assert (more.tl_high_db - more.tl_low_db).median() > 3
    shadow = slice(120, 200)
    assert more.tl_db[shadow].mean() < transmission_loss(jet, 270, 0.5, 600).tl_db[shadow].mean() - 5
    assert "synthetic" in more.comment


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"frequency_hz": 0}, "frequency"),
        ({"frequency_hz": 400}, "frequency"),
        ({"frequency_hz": np.nan}, "frequency"),
        ({"frequency_hz": [0.2, 0.2]}, "repeats"),
        ({"range_km": -1}, "range"),
        ({"range_km": 4e6}, "range"),
        ({"azimuth_deg": np.inf}, "azimuth"),
        ({"source_height_km": -1}, "source height"),
        ({"receiver_height_km": 500}, "receiver height"),
        ({"top_km": 140}, "ends at 130"),
        ({"top_km": 3, "source_height_km": 5}, "the top"),
        ({"seed": 3}, "set members"),
        ({"accuracy": "best"}, "accuracy"),
        ({"field": True, "members": 2}, "ensemble"),
        ({"field": True, "range_km": 4000, "azimuth_deg": range(360)}, "limit"),
    ],
)
def test_absurd_requests_are_named(jet, change, named):
    with pytest.raises(InputError, match=named):
        transmission_loss(jet, **{"azimuth_deg": 90, "frequency_hz": 0.2, "range_km": 100} | change)


def test_low_profile_serves_short_ranges_only(tmp_path, jet):
    sonde = read_atmosphere(write_profile(tmp_path / "sonde.met", jet_table(top_km=30)))
    assert abs(transmission_loss(sonde, 90, 0.3, 60).tl_db - transmission_loss(jet, 90, 0.3, 60).tl_db).max() < 1
    with pytest.raises(InputError, match=r"sonde\.met: the profile ends at 30 km, too low"):
        transmission_loss(sonde, 90, 0.3, 1000)
    assert np.isfinite(transmission_loss(sonde, 90, 0.3, 1000, top_km=30).tl_db).all()


def test_a_lower_top_acts_like_a_profile_cut_there(tmp_path, jet):
    cut = write_profile(tmp_path / "cut.met", jet_table(top_km=15))
    lowered, from_cut = (transmission_loss(air, 90, 0.2, 600, top_km=15).smoothed_tl_db for air in (jet, cut))
    assert abs(lowered - from_cut).max() < 3
    assert lowered[-1] > transmission_loss(jet, 90, 0.2, 600).smoothed_tl_db[-1] + 25


def test_smoothing_is_a_centred_capped_80_km_mean():
    spike = np.zeros(400)
    spike[200] = 81
    assert np.flatnonzero(smoothed_tl_db(spike, 1.0) == 1).tolist() == list(range(160, 241))
    ramp = smoothed_tl_db(np.arange(400.0), 1.0)
    assert ramp[[0, 40, 99, 150]].tolist() == [20, 40, 99, 100]
    assert paper_zero_db(7 + 0.3 * np.arange(400.0), 1.0) == pytest.approx(7)
