"""The emulator: its guide, its likelihood, and the shipped model against ensembles that it never saw."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from ocean_cases import CASES

from farfield import InputError, ocean
from farfield.ocean import variety
from farfield.ocean.config import EmulatorConfig
from farfield.ocean.emulator import guide
from farfield.ocean.emulator.network import Emulator
from farfield.ocean.emulator.windows import window_sums
from farfield.ocean.environment import Scene, scene_of
from farfield.ocean.grid import resolution_for, solve
from farfield.ocean.options import FEATURES, model_path
from farfield.ocean.perturbation import Draw, Perturber
from farfield.ocean.receivers import Receivers
from farfield.ocean.uncertainty import VARIED_LIMITS

DEEP, SHELF = (-21.3, 61.7, 200, "2021-06-01", 40), (55, 3, 20, "2020-07-15", 20)
CERTAIN = {key: 0 for key, (low, _) in VARIED_LIMITS.items() if not low}


def l1(first, second):
    return float(abs(first.pdf - second.pdf).sum("tl_bin", skipna=False).mean())


def test_window_sums_are_cut_at_the_ends():
    values = np.arange(12.0).reshape(1, 6, 2)
    sums = window_sums(values, np.array([0, 4]), [(-1, 1), (0, 9)])[:, 0, :, 0]
    assert sums.tolist() == [[2, 24], [30, 18]]


def rays_of(scene, range_m):
    perturber = Perturber(scene, ocean.Uncertainty())
    return perturber, guide.ray_sums(scene, perturber, perturber.spreads(), range_m)


def test_rays_that_meet_no_boundary_spread_spherically():
    range_m = np.arange(5.0, 1000, 5)
    scene = Scene(ocean.build_environment(*DEEP), 200, 2000)
    cell = int(guide.CELLS * np.sqrt(2000 / scene.environment.section.floor_at(800)))
    intensity = rays_of(scene, range_m)[1][120:, cell - 1 : cell + 2, 0].mean(axis=1) / range_m[120:]
    assert np.mean(-10 * np.log10(intensity) - 20 * np.log10(range_m[120:])) == pytest.approx(0, abs=1)


def test_the_rays_follow_the_solvers_answer_to_another_seabed():
    scene, range_m = Scene(ocean.build_environment(*SHELF), 400, 18), np.arange(125.0, 2e4, 125)
    perturber, sums = rays_of(scene, range_m)
    ray_db = -10 * np.log10(np.diff(np.linspace(0, 1, guide.CELLS + 1) ** 2) @ sums[-40:, :, 1:6].mean(axis=0))
    far = Receivers(range_m[-40:], np.arange(1.0, scene.environment.deepest_m))
    solved_db = []
    for lane in range(5):
        seabed = scene.environment.seabed.layers(perturber.seabed_of(Draw(0.5, (lane + 0.5) / 6, 0, 0, 0)))
        section = replace(perturber.section, seabed=seabed)
        tl_db = solve(section, 400, 18, far, resolution_for("standard"))
        solved_db.append(-10 * np.log10((far.range_m[:, None] * 10 ** (-tl_db / 10))[far.in_water(section)].mean()))
    assert np.ptp(solved_db) > 5
    assert ray_db == pytest.approx(solved_db, abs=3)


def test_the_loss_is_the_likelihood_of_the_pdf_and_hides_its_targets():
    torch.manual_seed(0)
    network, features = Emulator(EmulatorConfig(width=16)).eval(), torch.randn(200, FEATURES)
    features[:, 0] = torch.linspace(30, 150, 200)
    bins = (features[:, :1] - 40 + 4 * torch.randn(200, 1)).long().clamp(0, 99)
    batch = {"features": features, "member_db": (40.5 + bins)[..., None].repeat(1, 1, 4)}
    batch["member_traits"] = torch.rand(200, 1, 4)
    pdf = network({"features": features})
    assert pdf.sum(dim=1).detach().numpy() == pytest.approx(1, abs=1e-5)
    assert network.loss(batch).item() == pytest.approx(-(pdf.gather(1, bins) + 1e-6).log().mean().item(), abs=2e-3)
    batch["member_db"][::2] = torch.nan
    network.loss(batch).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


def test_varied_cases_are_ones_that_the_solver_takes():
    plain, kinds = Scene(ocean.build_environment(*SHELF[:4], 3), 60, 5), set()
    for seed in range(30):
        random = np.random.default_rng(seed)
        environment = variety.varied_seabed(variety.varied_floor(plain.environment, random), random)
        amplitudes = variety.varied_uncertainty(ocean.Uncertainty(), random)
        assert all(low <= getattr(amplitudes, key) <= high for key, (low, high) in VARIED_LIMITS.items())
        result = ocean.tl_ensemble(environment, 60, 5, members=1, uncertainty=amplitudes, range_step_m=1000)
        assert result.pdf.sum("tl_bin").max() == 1
        kinds |= {(type(environment.seabed).__name__, environment.seabed.is_assumed)}
    assert len(kinds) == 3


@pytest.mark.parametrize(("path", "frequency_hz", "source_m"), [(DEEP, 90, 120), (DEEP, 60, 3), (SHELF, 250, 2)])
def test_the_shipped_model_beats_area_statistics_and_a_hundred_members(path, frequency_hz, source_m):
    job = ocean.build_environment(*path), frequency_hz, source_m
    truth, hundred = ocean.tl_ensemble(*job, members=300, seed=1), ocean.tl_ensemble(*job, members=100)
    alone, refined = ocean.tl_pdf(*job), ocean.tl_pdf(*job, members=8)
    assert alone.pdf.coords.equals(truth.pdf.coords)
    assert (alone.pdf.isnull() == truth.pdf.isnull()).all()
    assert l1(alone, truth) < 0.81 * l1(ocean.tl_pdf(*job, method="area"), truth)
    assert l1(refined, truth) < l1(hundred, truth)
    assert model_path(None).stat().st_size < 10e6


def test_a_known_seabed_and_smaller_amplitudes_narrow_it_as_they_do_the_ensemble():
    small = ocean.Uncertainty(depth_percent=0.5, depth_least_m=0.5, grain_size_phi=0.2, log_attenuation=0.1)
    for seabed, amplitudes in ((None, None), ("sand", small)):
        job = ocean.build_environment(*SHELF[:4], 8, seabed=seabed), 150, 20
        results = [ocean.tl_pdf(*job, uncertainty=amplitudes, members=count) for count in (0, 8)]
        alone, refined, theirs = (
            float(each.tl_percentile_db.diff("percentile").sum("percentile").median())
            for each in (*results, ocean.tl_ensemble(*job, uncertainty=amplitudes))
        )
        for width_db in (alone, refined):
            assert 0.7 < width_db / theirs < 1.7  # so narrow a PDF comes out too wide, as the manual says
        assert (theirs > 20) == (seabed is None)


def test_with_no_uncertainty_it_gives_the_solve():
    scene = scene_of(ocean.read_ramgeo(CASES / "pekeris/ramgeo.in"), None, None)
    job, certain = (scene.environment, scene.frequency_hz, scene.source_depth_m), ocean.Uncertainty(**CERTAIN)
    solved = ocean.tl_ensemble(*job, uncertainty=certain, members=1)
    error_db = abs(ocean.tl_pdf(*job, uncertainty=certain) - solved).tl_percentile_db.sel(percentile=[5, 95])
    assert error_db.median() < 1


@pytest.mark.parametrize("members", [0, 3])
def test_a_pdf_does_not_depend_on_the_other_receivers(members):
    job = ocean.build_environment(*SHELF), 100, 10
    many = ocean.tl_pdf(*job, range_step_m=250, receiver_depth_m=[3, 12, 20], members=members)
    one = ocean.tl_pdf(*job, range_step_m=5000, receiver_depth_m=12, members=members, workers=1)
    assert l1(one, many) < 0.005


def test_what_it_was_not_trained_for_is_refused():
    environment = ocean.build_environment(*SHELF)
    with pytest.raises(InputError, match=r"frequency is 10 Hz, .* 20 to 600 Hz; use `farfield ocean ensemble`"):
        ocean.tl_pdf(environment, 10, 10)
    with pytest.raises(InputError, match="eddy_c from 0 to 3, not 4"):
        ocean.tl_pdf(environment, 100, 10, uncertainty=ocean.Uncertainty(eddy_c=4))
    with pytest.raises(InputError, match=r"stands for eddy_c=0\.75, not 2"):
        ocean.tl_pdf(environment, 100, 10, method="area", uncertainty=ocean.Uncertainty(eddy_c=2))
    assert "Area Statistics" in ocean.tl_pdf(environment, 10, 10, method="area").method


def test_the_shipped_model_holds_near_the_source_and_on_a_shelf():
    environment, grid = ocean.build_environment(48.6, -8, 30, "2020-07-15", 10), {"range_step_m": 100}
    truth, ours = (
        ocean.tl_ensemble(environment, 150, 60, members=100, **grid),
        ocean.tl_pdf(environment, 150, 60, **grid),
    )
    error_db = abs(ours - truth).tl_percentile_db.sel(percentile=50).median("depth")
    assert error_db.sel(range=slice(400)).max() < 1.5
    assert error_db.max() < 4


def test_a_shelf_of_clay_is_not_made_louder_than_it_is():
    job = ocean.build_environment(*SHELF[:4], 5, seabed="clay"), 50, 10
    ours, truth = ocean.tl_pdf(*job), ocean.tl_ensemble(*job, members=300, seed=1)
    assert abs(ours - truth).tl_percentile_db.sel(percentile=50).mean() < 2
    assert "Monte Carlo" in ours.method
    assert "Monte Carlo" not in ocean.tl_pdf(ocean.build_environment(*SHELF[:4], 5, seabed="sand"), 50, 10).method
