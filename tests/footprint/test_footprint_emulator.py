from datetime import timedelta

import numpy as np
import pytest
import torch
import xarray as xr
from emulated_footprints import REAL_FILES, compare, receptors_in, twin_errors
from weather_files import START

from farfield import footprint
from farfield.app import cli
from farfield.footprint.config import EmulatorConfig
from farfield.footprint.emulator import network
from farfield.footprint.emulator.guess import Guesser
from farfield.footprint.emulator.knots import guessed_footprint, interpolation, knot_edges, knots_from, stretch_of
from farfield.footprint.frames import Frames
from farfield.footprint.options import model_path
from farfield.footprint.pipeline.scoring import patchy_flux
from farfield.footprint.transport import Run, trace
from farfield.learning.model_file import read_card

WEATHER = footprint.GeneratedWeather(3)


def scattered(count):
    draws = np.random.default_rng(0).uniform((-60, -180, 0, 0), (60, 180, 1, 8760), (count, 4)).tolist()
    return [footprint.Receptor(a, b, round(2 * 250**c), START + timedelta(hours=round(d))) for a, b, c, d in draws]


@pytest.mark.parametrize("cells", [16, 96, 400])
def test_knots_fill_the_cells_and_are_one_cell_wide_at_the_receptor(cells):
    edges = knot_edges(cells)
    assert edges[[0, -1]] == pytest.approx([-cells / 2, cells / 2])
    assert np.diff(edges).min() == pytest.approx(1, abs=0.11)
    steps = np.arange(len(edges) - 1) - len(edges) / 2 + 1
    at_cells = knots_from(np.arange(cells) - (cells - 1) / 2, stretch_of(cells))[0]
    inner = abs(at_cells) < steps[-2]
    assert (interpolation(cells) @ steps**2)[inner] == pytest.approx(at_cells[inner] ** 2)


def test_the_first_guess_alone_has_the_particles_total():
    frames, receptors = Frames(WEATHER, "richardson"), scattered(12)
    guesser = Guesser(frames, 96, 2, 600)
    guessed = [guessed_footprint(each, {"cells": 96, "cell_km": 2}).sum() for each in guesser(receptors)[0]]
    traced = [trace(frames, each, guesser.cells_around(each), Run(10, summed=True)).layers.sum() for each in receptors]
    assert sum(guessed) == pytest.approx(sum(traced), rel=0.05)
    assert np.median(abs(np.divide(guessed, traced) - 1)) < 0.05


def test_a_footprint_does_not_depend_on_its_neighbours_or_the_date_line():
    receptors = [
        footprint.Receptor(-20, x, 10, START + timedelta(minutes=47 * i)) for i in range(4) for x in (179.9, -180)
    ]
    together = footprint.predict_footprints(WEATHER, receptors, hours=6)
    for receptor, result in zip(receptors, together, strict=True):
        (alone,) = footprint.predict_footprints(WEATHER, [receptor], hours=6, workers=1)
        assert abs(result.foot - alone.foot).sum() < 1e-4 * alone.foot.sum()
        assert result.share_left_domain == 0


def test_turning_is_undone_and_an_empty_footprint_trains():
    maps = torch.rand(2, 3, 8, 8)
    assert len({tuple(network._turned(maps, each).ravel().tolist()) for each in range(8)}) == 8
    assert all(network._turned_back(network._turned(maps, each), each).equal(maps) for each in range(8))
    emulator = network.Emulator(EmulatorConfig(), 16, 4)
    batch = {"guess": torch.zeros(2, 5, 16, 16), "log_foot": torch.zeros(2, 16, 16)}
    batch |= {"height_m": torch.ones(2), "latitude": torch.ones(2)}
    emulator.loss(batch).backward()
    assert all(parameter.grad.isfinite().all() for parameter in emulator.parameters())
    assert not any(foot.any() for foot, _ in emulator.emulate(batch))


@pytest.mark.parametrize("cell_km", [0.1, 0.5, 6])
def test_the_scoring_flux_varies_alike_on_any_grid(cell_km):
    assert np.log(patchy_flux(0, 32, cell_km)).std() == pytest.approx(1)


def test_the_shipped_model_is_about_as_good_as_another_seed():
    scores, covered = compare(WEATHER, scattered(16), 24)
    assert all(scores["emulator"][key] > scores["floor"][key] - 0.03 for key in ("iou", "r"))
    assert max(scores["emulator"][f"{key}_error_percent"] for key in ("mass", "concentration")) < 6
    assert covered > 0.7
    assert model_path(None).stat().st_size < 10e6
    assert "synthetic" in read_card(model_path(None))["data"]["comment"]


@pytest.mark.parametrize(("name", "hours"), REAL_FILES.items())
def test_it_beats_the_plume_on_real_weather(reference_data, name, hours):
    weather = footprint.read_weather(reference_data / "footprint/met_real" / name)
    scores, _ = compare(weather, receptors_in(weather, hours, 6), hours)
    ours, plume = scores["emulator"], scores["plume"]
    assert all(ours[key] > plume[key] for key in ("iou", "r"))
    assert all(ours[key] < min(plume[key], 10) for key in ("mass_error_percent", "concentration_error_percent"))


def test_an_inversion_is_as_good_as_with_particles(tmp_path):
    prior, particles, emulator, *_ = twin_errors(tmp_path, days=3, hours_between=9, draws=2)
    assert emulator < min(1.1 * particles, prior)


def test_the_command_needs_no_model_and_concentrations_get_its_interval(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = "footprint predict generated --time 2020-07-15T21:00 -o a_foot.nc --receptor 40 -100"
    assert cli.run(f"{command} 10".split()) == 0
    assert "90 % interval" in capsys.readouterr().err
    axes = {"lat": np.arange(37.05, 43, 0.1), "lon": np.arange(-103.95, -96, 0.1)}
    xr.DataArray(np.full((60, 80), -2.0), axes, name="flux", attrs={"units": "umol/m2/s"}).to_netcdf("flux.nc")
    result = footprint.model_concentrations("a_foot.nc", "flux.nc").squeeze()
    assert result.enhancement_ppm == pytest.approx(-2 * float(xr.load_dataset("a_foot.nc").foot.sum()), rel=1e-4)
    assert result.enhancement_low_ppm < result.enhancement_ppm < result.enhancement_high_ppm < 0
    in_stripes = np.where(np.arange(80) % 2, 2.0, -2.0) * np.ones((60, 1))
    xr.DataArray(in_stripes, axes, name="flux", attrs={"units": "umol/m2/s"}).to_netcdf("mixed.nc")
    widths = [
        float(each.enhancement_high_ppm - each.enhancement_low_ppm)
        for each in (result, footprint.model_concentrations("a_foot.nc", "mixed.nc").squeeze())
    ]
    assert widths[1] == pytest.approx(widths[0], rel=1e-3)
    for more, named in (("900", "use `farfield footprint run`"), ("10 --hours 100", "hours")):
        assert cli.run(f"{command} {more}".split()) == 1
        assert named in capsys.readouterr().err
