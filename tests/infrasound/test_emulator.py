from dataclasses import replace

import numpy as np
import pytest
import torch
from samples import still_air

from farfield import InputError
from farfield.infrasound import climatology, predict, read_atmosphere, transmission_loss
from farfield.infrasound.emulator.air import PathAir, path_air
from farfield.infrasound.emulator.features import cell_features
from farfield.infrasound.emulator.guide import BANDS, guide_levels
from farfield.infrasound.emulator.network import load_emulator
from farfield.infrasound.gravity_waves import GravityWaves
from farfield.infrasound.le_pichon import le_pichon_tl_db
from farfield.infrasound.medium import Medium
from farfield.infrasound.options import GUIDE_STEPS, SolverOptions, model_path
from farfield.infrasound.variety import varied
from farfield.learning.model_file import read_card
from farfield.learning.muon import _orthogonal


def against_the_solver(air, azimuths, frequencies):
    """The RMSE, and the share of audible values in the interval."""
    ours = predict(air, azimuths, frequencies)
    solved = transmission_loss(air, azimuths, frequencies, 4000, range_step_km=5).smoothed_tl_db
    inside = (ours.tl_low_db <= solved) & (solved <= ours.tl_high_db)
    return float(np.sqrt(((ours.tl_db - solved) ** 2).mean())), float(inside.where(solved < 100).mean())


def test_the_shipped_model_follows_the_solver_on_and_off_the_papers_frequencies(january_slice):
    rmse_db, covered = against_the_solver(
        read_atmosphere(january_slice), [90, 150, 200, 270], [0.1, 0.17, 0.4, 0.63, 1.6]
    )
    assert rmse_db < 3
    assert 0.85 < covered < 0.95
    assert model_path(None).stat().st_size < 10e6
    assert "synthetic" in read_card(model_path(None))["data"]["comment"]


def test_the_shipped_model_reaches_8000_km():
    job = climatology(40, -100, "2021-02-10", weather_seed=3), [30, 60, 90, 120], [0.15, 0.5], 8000
    solved = transmission_loss(*job, range_step_km=5).smoothed_tl_db.sel(range_km=slice(4000, None))
    assert (solved < 100).mean() > 0.3
    assert np.sqrt(((predict(*job, weather_spread=False).tl_db - solved) ** 2).mean()) < 4


def test_a_lengthened_network_starts_as_it_was(january_slice):
    network = load_emulator(model_path(None))[0].cpu()
    features = cell_features(
        PathAir(*(each[None] for each in path_air(read_atmosphere(january_slice).slice(90, 9000), 9000)))
    )
    batch = {"slice": torch.tensor([0]), "frequency_hz": torch.tensor([0.4])}
    before = network(batch | {"features": torch.from_numpy(features[:, :81]), "ranges": torch.tensor(1600)})
    network.lengthen(91, 1800, 3)
    after = network(batch | {"features": torch.from_numpy(features), "ranges": torch.tensor(1800)})
    assert after.shape == (3, 1, 1800)
    assert (after[..., :1580] - before[..., :1580]).abs().max() < 1e-3


def test_the_shipped_model_on_real_profiles(reference_data):
    for name in ("g2s_2011011518.met", "g2s_2011071518.met"):
        air = read_atmosphere(reference_data / "infrasound/atmospheres/stochprop" / name)
        rmse_db, covered = against_the_solver(air, [0, 60, 120, 180, 240, 300], [0.13, 0.3, 0.9])
        assert rmse_db < 3.7
        assert covered > 0.8


@pytest.mark.parametrize("change_km", [1450, 1451, 1549, 1730])
def test_air_beyond_a_range_changes_nothing_before_it(january_slice, change_km):
    air = read_atmosphere(january_slice)
    start_km = np.union1d(air.air.start_km, [change_km])
    held, sign = air.air.profile_at(start_km), np.where(start_km >= change_km, -1, 1)[:, None]
    changed = replace(
        air,
        air=air.air.take(held, start_km),
        wind_east_m_s=sign * air.wind_east_m_s[held],
        wind_north_m_s=air.wind_north_m_s[held],
    )
    difference = abs(predict(changed, 90, 0.4) - predict(air, 90, 0.4)).to_dataarray()
    assert difference.sel(range_km=slice(change_km - 40)).max() == 0
    assert difference.sel(range_km=slice(change_km + 500, None)).mean() > 3


def test_a_prediction_does_not_depend_on_what_else_is_asked(january_slice):
    air, threads = read_atmosphere(january_slice), torch.get_num_threads()
    alone, among = predict(air, 90, 0.4, 1234, workers=1), predict(air, [*range(0, 360, 10)], [0.2, 0.4])
    assert alone.range_km[-1] == 1230
    assert (
        abs(alone - among.sel(azimuth_deg=90, frequency_hz=0.4)).sel(range_km=slice(1190)).to_dataarray().max() < 1e-3
    )
    assert ((among.tl_low_db <= among.tl_db) & (among.tl_db <= among.tl_high_db) & (among.tl_high_db <= 100)).all()
    assert torch.get_num_threads() == threads


def test_climatologys_interval_holds_other_days():
    place, job = (55, 10, "2021-01-15"), ([20, 200, 290], 0.2, 2000)
    wide, narrow = predict(climatology(*place), *job), predict(climatology(*place), *job, weather_spread=False)
    days = np.array(
        [
            transmission_loss(climatology(*place, weather_seed=day), *job, range_step_km=5).smoothed_tl_db
            for day in range(20)
        ]
    )
    covered = [((each.tl_low_db.values <= days) & (days <= each.tl_high_db.values)).mean() for each in (wide, narrow)]
    assert covered[1] < 0.7 < 0.85 < covered[0] < 0.98
    assert np.array_equal(wide.tl_db, narrow.tl_db)
    assert "large-scale perturbations" in wide.comment


def test_members_give_the_solvers_ensemble_mean():
    job = climatology(45, -30, "2021-01-15", weather_seed=0), [*range(20, 360, 60)], 0.5, 1500
    solved = transmission_loss(*job, range_step_km=5, members=12).smoothed_tl_db
    with_waves, without = (np.sqrt(((predict(*job, members=count).tl_db - solved) ** 2).mean()) for count in (12, 0))
    assert with_waves < 2.5 < without


@pytest.mark.parametrize(("frequency_hz", "range_km"), [(0.09, 1000), (2, 1000), (0.4, 8005)])
def test_what_is_outside_its_training_is_refused(frequency_hz, range_km):
    with pytest.raises(InputError, match="farfield infrasound tl"):
        predict(still_air(), 90, frequency_hz, range_km)


def test_the_guide_follows_the_solver_at_its_own_frequency(january_slice):
    air = read_atmosphere(january_slice)
    levels = guide_levels(PathAir(*(each[None] for each in path_air(air.slice(90, 1500), 1500))))
    guide_db = -20 * levels[0, 1:, BANDS : BANDS + GUIDE_STEPS].ravel() + 10 * np.log10(np.arange(60, 1551, 10))
    solved_db = transmission_loss(air, 90, 0.24, 1550, range_step_km=10).tl_db.values[5:]
    assert np.corrcoef(*(np.convolve(each, np.ones(8), "valid") for each in (guide_db, solved_db)))[0, 1] > 0.9


def test_varied_slices_are_air_that_the_solver_takes():
    plain = climatology(-60, 0, "2021-07-01").slice(90, 1000)
    paths = [varied(plain, GravityWaves(), 1000, np.random.default_rng(seed)) for seed in range(30)]
    for path in paths:
        Medium(path, [0.1], SolverOptions(1000), "varied")
        assert (np.diff(path.air.pressure_pa) < 0).all()
        assert path.air.sound_speed_m_s**2 == pytest.approx(1.4 * path.air.pressure_pa / path.air.density_kg_m3)
    assert {1, 11} < {len(path.air.start_km) for path in paths}
    assert len({(path.air.ground_m > 0, path.air.altitude_m[-1]) for path in paths}) > 4


def test_le_pichons_formula_at_its_two_ends():
    near, far = le_pichon_tl_db(np.array([1.0, 2000]), np.array([0.8]), np.array([1.09]))[0]
    assert (near, far) == pytest.approx((0.47 - 6.02, 0.9 * 20 * np.log10(2000) - 6.02), abs=0.01)


def test_muons_step_has_even_singular_values():
    matrix = torch.randn(40, 20, generator=torch.Generator().manual_seed(0)) * torch.logspace(-1, 0, 20)
    assert torch.linalg.svdvals(_orthogonal(matrix)).numpy() == pytest.approx(0.92, abs=0.3)
