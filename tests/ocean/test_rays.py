from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from ocean_cases import CASES

from farfield import ocean


def environment(folder, speeds, floor, range_km, **options):
    for name, header, rows in (("c", "depth_m,speed", speeds), ("floor", "range_km,depth_m", floor)):
        np.savetxt(folder / name, rows, "%.9g", ",", header=header, comments="")
    return ocean.build_environment(range_km=range_km, speed_table=folder / "c", floor_table=folder / "floor", **options)


def test_bellhops_rays_and_loss(tmp_path):
    peer = xr.load_dataset(Path(__file__).parents[1] / "data/bellhop_munk.nc")
    munk = environment(tmp_path, np.c_[peer.profile_depth, peer.sound_speed], [[0, 5000]], 100)
    ours = ocean.trace_rays(munk, 100, 300, range_step_m=250, depth_step_m=50, absorption=False)
    assert abs(ours.ray_depth_m.values - peer.ray_depth.values).max() < 2
    assert abs(ours.travel_time_s.values - peer.ray_time.values).max() < 2e-4
    loss_db = ours.incoherent_tl_db.sel(range_m=peer.range, depth_m=peer.depth)
    assert abs(loss_db - peer.tl_incoherent).median() < 0.3
    assert (loss_db.isnull() != peer.tl_incoherent.isnull()).mean() < 0.02


def test_a_gradient_gives_circles_that_skip_along_the_surface(tmp_path):
    gradient, angle = 0.016, np.radians(8)
    where = environment(tmp_path, [[0, 1500], [4000, 1500 + 4000 * gradient]], [[0, 4000]], 90)
    ray = ocean.trace_rays(where, 100, 1e-6, 8).squeeze()
    radius_m = 1500 / gradient / np.cos(angle)
    skips, rest_m = np.divmod(ray.range_m.values, 2 * radius_m * np.sin(angle))
    sine = np.sin(angle) - rest_m / radius_m
    assert ray.ray_depth_m.values == pytest.approx(radius_m * (np.sqrt(1 - sine**2) - np.cos(angle)), abs=0.001)
    time_s = ((2 * skips + 1) * np.arctanh(np.sin(angle)) - np.arctanh(sine)) / gradient
    assert ray.travel_time_s.values == pytest.approx(time_s, abs=1e-6)
    assert (ray.surface_bounces == skips).all() and skips[-1] == 3


def test_a_wedge_steepens_a_ray_until_it_turns_back(tmp_path):
    where = environment(tmp_path, [[0, 1500], [1100, 1500]], [[0, 1000], [10, 20]], 10, seabed="basalt")
    ray, wedge = ocean.trace_rays(where, 100, 500, 5, range_step_m=1).squeeze(), np.degrees(np.arctan(0.098))
    angle_deg = np.degrees(np.arctan(abs(ray.ray_depth_m.diff("range_m"))))
    for bounces in range(5):
        assert angle_deg[ray.floor_bounces[1:] == bounces].median() == pytest.approx(5 + 2 * bounces * wedge)
    assert ray.ray_depth_m[-1].isnull() and not (ray.ray_depth_m > ray.floor_depth_m + 1e-3).any()


def test_uniform_water_spreads_spherically(tmp_path):
    where = environment(tmp_path, [[0, 1500], [6000, 1500]], [[0, 6000]], 2)
    loss_db = ocean.trace_rays(where, 100, 3000, [-45, 45], absorption=False).incoherent_tl_db.sel(range_m=2000)
    lit = loss_db.sel(depth_m=slice(1100, 4900))
    assert lit.values == pytest.approx(20 * np.log10(np.hypot(2000, lit.depth_m.values - 3000)), abs=0.01)
    assert loss_db.sel(depth_m=slice(900)).isnull().all()


@pytest.mark.parametrize("floor", [[[0, 200]], [[0, 250], [20, 120]]])
def test_a_lossy_floor_gives_the_pes_mean_level(tmp_path, floor):
    where = environment(tmp_path, [[0, 1505], [300, 1495]], floor, 20, seabed="sand")
    by_rays = ocean.trace_rays(where, 500, 50, [-40, 40]).incoherent_tl_db
    by_pe = ocean.transmission_loss(where, 500, 50, field=True).field_tl_db.rename(field_range_m="range_m")
    for first_m in (4000, 16_000):
        box = {"range_m": slice(first_m, first_m + 4000), "depth_m": slice(20, 110)}
        rays_db, pe_db = (-10 * np.log10((10 ** (-each.sel(box) / 10)).mean()) for each in (by_rays, by_pe))
        assert abs(rays_db - pe_db) < 0.7


def test_a_ramgeo_file_and_the_axis_of_a_duct(tmp_path):
    assert ocean.trace_rays(ocean.read_ramgeo(CASES / "pekeris/ramgeo.in")).floor_bounces.max() > 0
    where = environment(tmp_path, [[0, 1520], [500, 1500], [1100, 1520]], [[0, 1000]], 50)
    axial = ocean.trace_rays(where, 100, 500, [0, 0.01, -0.001])
    assert abs(axial.ray_depth_m - 500).max(skipna=False) < 0.01
    assert axial.travel_time_s[:, -1].values == pytest.approx(50_000 / 1500, abs=1e-5)
