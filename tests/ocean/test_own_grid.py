"""Our grid, against closed forms and converged solutions."""

from dataclasses import replace

import numpy as np
import pytest
from ocean_cases import (
    CASES,
    averaged_error_db,
    converged_line,
    pekeris_mode_sum_db,
    reference_line,
    uniform_sea,
    write_table,
)

from farfield import ocean
from farfield.ocean import grid, seawater, solver
from farfield.ocean.bottom_loss import bounce_loss_db
from farfield.ocean.section import Layers

LAYER_COLUMNS = "depth_m,sound_speed_m_s,density_g_cm3,attenuation_db_per_wavelength"


def half_space(folder, *values):
    return write_table(folder / "seabed.csv", LAYER_COLUMNS, (0, *values))


def test_a_sea_without_a_floor_is_lloyds_mirror_at_every_angle(tmp_path):
    sea = uniform_sea(tmp_path, 1500, 3, seabed=half_space(tmp_path, 1500, 1, 0))
    field = ocean.transmission_loss(sea, 100, 41.3, field=True, absorption=False).field_tl_db
    range_m, depth_m = field.field_range_m.values[:, None], field.depth_m.values
    direct, echo = (np.hypot(range_m, depth_m + side * 41.3) for side in (-1, 1))
    exact = abs(np.exp(2j * np.pi * direct / 15) / direct - np.exp(2j * np.pi * echo / 15) / echo)
    error = abs(10 ** (-field.values / 20) - exact) * direct / 2  # as a share of the mirror's crests
    assert np.median(error) < 0.005
    assert np.percentile(error, 99) < 0.1


@pytest.mark.parametrize(("accuracy", "median_db"), [("standard", 0.5), ("high", 0.08)])
def test_pekeris_waveguide_matches_its_mode_sum(accuracy, median_db):
    result = ocean.transmission_loss(ocean.read_ramgeo(CASES / "pekeris/ramgeo.in"), accuracy=accuracy)
    far = result.sel(range_m=slice(2000, None))
    assert np.median(abs(far.tl_db - pekeris_mode_sum_db(far.range_m.values, 100))) < median_db


@pytest.mark.parametrize("floor_m", [100.25, 100.5, 100.75])
def test_a_floor_within_a_cell_lies_where_it_should(tmp_path, floor_m):
    """The cells are set by the first metres, and are 0.93 m high: a staircase could not tell these floors apart."""
    sea = uniform_sea(
        tmp_path, [(0, 100), (0.001, floor_m), (10, floor_m)], 10, seabed=half_space(tmp_path, 1700, 1.5, 0.5)
    )
    far = ocean.transmission_loss(sea, 100, 36, 46, accuracy="high", absorption=False).sel(range_m=slice(2000, None))
    own, *others = (
        np.median(abs(far.tl_db - pekeris_mode_sum_db(far.range_m.values, floor_m + d))) for d in (0, -0.25, 0.25)
    )
    assert own < 0.2 < min(others)


@pytest.mark.parametrize("name", ["deep_100hz", "slope_325hz", "shelf_500hz", "deep_basalt_100hz"])
def test_it_is_closer_to_the_converged_line_than_the_papers_grid(name):
    deck, (range_m, converged_db) = ocean.read_ramgeo(CASES / name / "ramgeo.in"), converged_line(CASES / name)
    ours = ocean.transmission_loss(replace(deck, range_m=range_m[-1] + 1), accuracy="standard", range_step_m=deck.dr_m)
    papers_db = averaged_error_db(range_m, reference_line(CASES / name)[1], converged_db)
    assert averaged_error_db(range_m, ours.tl_db, converged_db) < papers_db * (0.7 if "basalt" in name else 0.2)


@pytest.mark.parametrize("water_m_s", [1310, 1500, 1690])
def test_long_steps_agree_with_short_ones_in_slow_and_fast_water(tmp_path, monkeypatch, water_m_s):
    sea = uniform_sea(tmp_path, 150, 20, water_m_s, seabed=half_space(tmp_path, 1.05 * water_m_s, 1.6, 0.5))
    standard = grid.RESOLUTIONS["standard"]
    assert np.diff(grid.plan_grid(sea.section, 150, 25, 20_000, standard).edges_m).max() > 50
    long_db = ocean.transmission_loss(sea, 150, 40).tl_db
    monkeypatch.setitem(grid.RESOLUTIONS, "standard", replace(standard, steps=(1,)))
    assert abs(long_db - ocean.transmission_loss(sea, 150, 40).tl_db).quantile(0.95) < 0.05


def test_renewing_only_the_rows_near_a_moving_floor_changes_nothing(tmp_path):
    """Alternating between two copies of one step starts a new leg, and so a whole new column, at every step."""
    sea = uniform_sea(tmp_path, [(0, 900), (2, 1000), (4, 700), (6, 720)], 6, seabed="sand")
    section, depth_m = sea.section, np.array([30.0, 600.0])
    plan = grid.plan_grid(section, 60, 25, 6000, replace(grid.RESOLUTIONS["high"], nodes_a_wavelength=6, steps=(2,)))
    plan = replace(plan, sponge_m=plan.sponge_m * [np.inf, 1], seabed_depth_m=plan.seabed_depth_m * 20)
    renewed = replace(plan, steps=plan.steps * 2, kinds=np.arange(len(plan.kinds)) % 2)
    at_steps = np.arange(len(plan.edges_m))
    partly, wholly = (solver.pressure(section, p, 50, at_steps, p.probes(depth_m)) for p in (plan, renewed))
    assert len(np.unique(plan.floors)) > 80
    assert abs(partly - wholly).max() < 1e-4 * abs(wholly).max()


def test_swapping_source_and_receiver_on_a_slope_changes_little(tmp_path):
    def last_db(floor, source_m, receiver_m):
        sea = uniform_sea(tmp_path, floor, 4, seabed="sand")
        return ocean.transmission_loss(sea, 25, source_m, receiver_m, accuracy="high").tl_db.values[-1]

    assert last_db([(0, 200), (4, 100)], 120, 60) == pytest.approx(last_db([(0, 100), (4, 200)], 60, 120), abs=0.3)


def test_water_absorbs_as_francois_and_garrison_say(tmp_path):
    water = np.array(4.0), np.array(35.0), np.array(1000.0)
    assert [seawater.absorption_db_km(f, *water) for f in (100, 325, 600)] == pytest.approx(
        [0.0012, 0.012, 0.032], rel=0.04
    )
    sea = uniform_sea(tmp_path, 40, 30, 1467, seabed=half_space(tmp_path, 1800, 2, 0))
    on, off = (ocean.transmission_loss(sea, 600, 20, absorption=flag).tl_db.values[-50:] for flag in (None, False))
    expected_db = 30 * seawater.absorption_db_km(600, *water[:2], np.array(20.0))
    assert np.median(on - off) == pytest.approx(expected_db, rel=0.08)


def test_sound_speed_is_near_mackenzies_check_value_and_can_be_inverted():
    water = np.array([35.0]), np.array([1000.0])
    assert seawater.sound_speed_m_s(np.array([25.0]), *water) == pytest.approx(1550.744, abs=0.5)
    temperature_c = np.array([-1.0, 4, 18, 30])
    assert seawater.temperature_for(seawater.sound_speed_m_s(temperature_c, *water), *water) == pytest.approx(
        temperature_c, abs=0.02
    )


def test_bounce_loss_of_a_half_space_is_rayleighs():
    seabed = Layers(np.zeros((1, 1)), np.array([1800.0, 2.0, 0.0])[:, None, None])
    loss_db = bounce_loss_db(seabed.depth_m, seabed.values, 100.0, 1500.0, np.radians([30.0, 90.0]))[0]
    assert loss_db == pytest.approx([0, -20 * np.log10((3600 - 1500) / (3600 + 1500))], abs=1e-4)


def test_a_seabed_as_slow_as_the_water_does_not_echo_from_the_grids_end(tmp_path, monkeypatch):
    sea = uniform_sea(tmp_path, 80, 10, 1505, seabed="clay")
    lines = [ocean.transmission_loss(sea, 30, 20, 30)]
    for wavelengths in (10, 400):
        monkeypatch.setattr(grid, "_GRAZING_SPONGE_WAVELENGTHS", wavelengths)
        lines.append(ocean.transmission_loss(sea, 30, 20, 30))
    ours_db, thin_db = (averaged_error_db(line.range_m.values, line.tl_db, lines[-1].tl_db) for line in lines[:2])
    assert ours_db < 1.5 < 10 < thin_db
