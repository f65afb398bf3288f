import json
from datetime import timedelta

import numpy as np
import pytest
import xarray as xr
import yaml
from weather_files import START, Air, conic_nodes, write_arl
from workflow_runs import ROOT, WITHOUT, footprint, merged, planned_jobs, snakemake

import farfield
from farfield.app import cli
from farfield.app.build import Build
from farfield.factory.simulation import simulate
from farfield.factory.store import open_dataset
from farfield.footprint import pipeline
from farfield.footprint.options import model_path
from farfield.footprint.pipeline.layout import unpacked
from farfield.footprint.pipeline.sets import scoring_sets
from farfield.footprint.scores import overlap
from farfield.learning.model_file import read_card

SMALL = {"hours": 3, "particles": 100, "cells": 16, "cell_km": 4}
DATASET = SMALL | {"sites": {"count": 8}, "members": 10, "hours_between": 2, "shard": {"sites": 4}}
MODEL = {
    "runs": 2,
    "training": {"max_epochs": 12, "batch_size": 4},
    "split": {"validation": 0.2, "held_out_times": 0.4},
}
TINY = footprint(DATASET, MODEL)
DATA, FOOTNET = "results/demo/footprint/datasets/global/dataset.nc", "results/demo/footprint/models/footnet"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footprint build")
    snakemake(folder, TINY, "footprint", "-c", "all")
    return folder


def shard_of(folder, dataset, name):
    settings = Build(footprint(dataset, {"compared_history_hours": []})).parts["footprint"].stages["simulate", "global"]
    simulate(pipeline.SIMULATOR, settings.content, folder / f"{name}.nc")
    return xr.load_dataset(folder / f"{name}.nc")


def test_report_has_the_baseline_the_floor_and_the_comparisons(built):
    scores = json.loads((built / FOOTNET / "evaluation/scores.json").read_text())
    assert set(scores["sets"]["held_out_sites_and_times"]["all"]) == {"footnet", "plume", "floor"}
    assert sorted(run["history_hours"] for run in scores["model"]["single_runs"]) == [0, 6, 6]
    uncertainty = json.loads((built / FOOTNET / "uncertainty/uncertainty.json").read_text())
    assert len(uncertainty["importance"]) == 10
    assert 0 < uncertainty["coverage"]["cells"]["coverage_percent"] < 100
    page = (built / "results/demo/footprint/report.html").read_text()
    assert "synthetic" in page
    assert page.count("<img") == 4


def test_held_out_sets_share_no_site_or_hour_with_training(built):
    card = read_card(built / FOOTNET / "model.safetensors")
    with open_dataset(built / DATA) as dataset:
        strict, site, member = (
            scoring_sets(dataset, card)["held_out_sites_and_times"],
            dataset.whole("site"),
            dataset.whole("member"),
        )
    assert not set(site[strict]) & set(card["data"]["training_sites"])
    assert set(member[strict]) == {7, 8, 9}  # 0 to 5 train, and the particles of 6 go back to before 5


def test_the_shipped_emulator_is_fine_tuned_to_another_grid_and_scored_on_another_dataset(tmp_path):
    recipe = SMALL | {"sites": {"count": 6}, "members": 8, "first_guess": True, "height_m": [5, 100]}
    recipe |= {"cells": 32, "input_cells": 16}
    test = recipe | {"seed": 1, "region": {"latitude": [0, 50]}, "start": "2024-01-01", "members": 3}
    own = {"architecture": "emulator", "start_from": "shipped", "test_dataset": "test"}
    own["training"] = {"max_epochs": 3, "batch_size": 4, "learning_rate": 5e-4}
    own["split"] = {"validation": 0.3}
    config = merged(
        footprint(recipe), {"footprint": {"datasets": {"test": test}, "models": {"footnet": None, "own": own}}}
    )
    snakemake(tmp_path, config, "footprint", "-c", "all")
    folder = tmp_path / "results/demo/footprint"
    (scores,) = read_card(folder / "models/own/model.safetensors")["scores"].values()
    assert scores["emulator"]["footprints"] == 18
    assert scores["emulator"]["iou"] > scores["guess"]["iou"] - 0.05 > scores["plume"]["iou"]
    card = read_card(folder / "models/own/model.safetensors")
    assert {*read_card(model_path(None))["data"]["training_sites"]} <= {*card["data"]["training_sites"]}
    assert "Its first guess alone" in (folder / "report.html").read_text()
    heights_m = xr.load_dataset(tmp_path / DATA).height_m
    assert 5 <= heights_m.min() < 10 < 50 < heights_m.max() <= 100
    weather, receptor = farfield.footprint.GeneratedWeather(), farfield.footprint.Receptor(40, -100, 100, START)
    (result,) = farfield.footprint.predict_footprints(weather, [receptor], folder / "models/own/model.safetensors")
    assert (result.foot.shape, result.hours) == ((1, 32, 32), 3)


def test_predict_gives_what_evaluation_scored(built, capsys):
    from farfield.footprint.footnet import load_model
    from farfield.footprint.pipeline.scoring import footprints

    model, sample = built / FOOTNET / "model.safetensors", xr.load_dataset(built / DATA).isel(sample=13)
    network, card = load_model(model)
    with open_dataset(built / DATA) as dataset:
        ((_, _, scored),) = footprints(network, dataset, np.arange(80) == 13, card)
    place, target = [str(sample[name].item()) for name in ("latitude", "longitude")], str(built / "predicted.nc")
    command = [
        "footprint",
        "predict",
        "generated",
        "--model",
        str(model),
        "--time",
        str(sample.time.values)[:19],
        "-o",
        target,
    ]
    assert cli.run([*command, "--receptor", *place, "10"]) == 0
    result = xr.load_dataset(target)
    assert overlap(result.foot.values[0], scored["footnet"]) > 0.99
    assert (result.lat.mean(), result.lon.mean()) == pytest.approx([float(each) for each in place])
    assert cli.run([*command, "--receptor", *place, "300"]) == 1
    assert "use `farfield footprint run`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        (footprint(), {}),
        (footprint(model={"runs": 3}), {"train": 1, "evaluate": 1, "uncertainty": 1}),
        (
            footprint({"particles": 50}),
            {"simulate": 2, "assemble": 1, "train": 2, "history": 1, "evaluate": 1, "uncertainty": 1},
        ),
    ],
)
def test_a_change_reruns_what_it_affects(built, change, jobs):
    assert planned_jobs(built, merged(TINY, change), "footprint", "footprint") == jobs


def test_paper_config_plans_its_shards(tmp_path):
    paper = yaml.safe_load((ROOT / "config/paper.yaml").read_text())
    plan = planned_jobs(tmp_path, WITHOUT | {"footprint": paper["footprint"]}, "footprint", "footprint")
    assert (plan["simulate"], plan["train"], plan["history"]) == (25, 5, 2)


def test_a_users_archive_and_their_own_footprints_give_the_same_samples(tmp_path):
    archive = write_arl(tmp_path / "met.arl", Air(), conic_nodes(), range(10))
    places = [{"latitude": 40, "longitude": -100}, {"latitude": 40.5, "longitude": -100}]
    common = SMALL | {"weather": str(archive), "particles": 1000, "start": "2021-06-01T06:00", "hours_between": 3}
    simulated = shard_of(
        tmp_path, common | {"sites": {"places": places}, "members": 2}, "sites-00000-00001_members-0-1"
    )
    assert "met.arl" in simulated.config
    assert str(tmp_path) not in simulated.config

    def write(result):
        farfield.footprint.write_footprint(tmp_path / f"feet/{result.receptor}_foot.nc", result.drop_attrs(deep=False))

    receptors = [
        farfield.footprint.Receptor(*place.values(), 10, START + timedelta(hours=hour))
        for place in places
        for hour in (6, 9)
    ]
    weather = farfield.footprint.read_weather(archive)
    farfield.footprint.compute_footprints(weather, receptors, (-101, -99, 39, 41, 0.005), hours=3, keep=write)
    stored = shard_of(tmp_path, common | {"sites": {"files": f"{tmp_path}/feet/*.nc"}}, "sites-00000-00003_members-0-0")
    stored = stored.sortby(["latitude", "time"])
    assert stored[["u10", "site", "time"]].equals(simulated[["u10", "site", "time"]])
    for ours, theirs in zip(unpacked(simulated.log_foot.values), unpacked(stored.log_foot.values), strict=True):
        assert overlap(ours, theirs) > 0.93
        assert ours.sum() == pytest.approx(theirs.sum(), rel=0.02)
