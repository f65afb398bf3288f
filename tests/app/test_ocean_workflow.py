import json
import shutil
from collections import Counter

import numpy as np
import pytest
import xarray as xr
import yaml
from ocean_cases import CASES
from workflow_runs import ROOT, merged, ocean, planned_jobs, shipped_config, snakemake

from farfield import InputError
from farfield.app import cli
from farfield.app.build import Build
from farfield.factory.store import open_dataset
from farfield.learning.model_file import read_card
from farfield.ocean.config import OceanDataset
from farfield.ocean.options import model_path
from farfield.ocean.pipeline import draw_cases
from farfield.ocean.pipeline.cases import Case
from farfield.ocean.pipeline.examples import fold_of_cases

RULES = {"candidates": 20, "frequency_hz": [50, 60], "range_km": [4, 6]}
DATASET = {"sites": {"count": 9}, "members": 12, "test_share": 0.2, "cases": RULES, "shard": {"sites": 5}}
MODEL = {"runs": 2, "tuning_trials": 2, "training": {"max_epochs": 2}}
TINY = ocean(DATASET, MODEL)
DATA, HISTOGRAM = "results/demo/ocean/datasets/global", "results/demo/ocean/models/histogram"
AFTER_DATA = {"tune": 1, "train": 2, "evaluate": 1, "uncertainty": 1}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an ocean")
    snakemake(folder, TINY, "ocean", "-c", "all")
    return folder


def drawn(**dataset):
    recipe = OceanDataset(**dataset)
    stages, _ = recipe.stages()
    return recipe, [Case(**case) for case in draw_cases(stages["simulate"], stages["cases"]["rounds"])]


def test_cases_follow_the_papers_rules():
    rules = shipped_config("paper").ocean.datasets["global"].model_dump(include={"cases", "test_share"})
    recipe, cases = drawn(**merged(rules, {"cases": {"candidates": 60}}))
    assert Counter(case.set for case in cases) == {"training": 20, "test_1": 20, "test_2": 20}
    assert len({case.site for case in cases}) == 60
    for case in cases:
        section = case.scene(recipe).environment.section
        assert -50 <= case.latitude <= 65 and 50 <= case.frequency_hz <= 600 and 30 <= case.range_km <= 100
        assert 50 <= case.source_depth_m <= min(200, section.floor_at(0) - 100)
        assert section.floor_depth_m.min() > 9 and case.date.startswith("2019")


def test_more_cases_than_candidates_change_none_of_the_first():
    few, many = (drawn(sites={"count": count}, cases=RULES | {"candidates": 5})[1] for count in (4, 12))
    assert (many[:5], len({case.name for case in many})) == (few, 15)


def test_cases_at_the_users_places(tmp_path):
    places = [{"latitude": 33, "longitude": -72, "name": "A", "date": date} for date in ("2020-02-15", "2020-08-15")]
    first, second = drawn(sites={"places": places})[1]
    assert (first.latitude, first.date[:10], first.set) == (33, "2020-02-15", second.set)
    with pytest.raises(InputError, match=r"no case fits Paris; .* on land"):
        drawn(sites={"places": [{"latitude": 48.8, "longitude": 2.3, "name": "Paris"}]})


def test_dataset_holds_each_cases_pdfs_and_baseline(built):
    dataset = xr.load_dataset(built / DATA / "dataset.nc")
    assert dict(dataset.counts.sizes) == {"sample": 9, "range_m": 12, "level": 32, "tl_bin": 100}
    shard = xr.load_dataset(next(built.glob(f"{DATA}/shards/sites-00005-00008_members-0-11_*.nc")))
    assert (dataset.counts[6, 7, 3] == np.bincount(shard.bins[12:24, 7, 3], minlength=100)).all()
    tested = (dataset["set"] != "training").values
    assert (
        dataset.cheap_l1[:, -1].where(dataset.example).mean(["range_m", "level"]) > 0.3
    ).values.tolist() == tested.tolist()
    assert not dataset.example[:, 0, -8].any(), "these lie too steeply under the source"
    at_receivers = dataset.baseline_tl_db.sel(
        baseline_range_m=dataset.range_m, baseline_level=(dataset.depth_m / dataset.depth_step_m).round().astype(int)
    )
    mean_db = (dataset.counts * dataset.tl_bin).sum("tl_bin") / dataset.counts.sum("tl_bin")
    assert abs(mean_db - at_receivers).where(dataset.scored).median() < 2
    assert "synthetic" in dataset.comment and dataset.area_length_m >= 250


def test_folds_are_whole_training_cases(built):
    with open_dataset(built / DATA / "dataset.nc") as dataset:
        folds, training = fold_of_cases(dataset, 2, 0), dataset.whole("set") == "training"
        trained = read_card(built / HISTOGRAM / "model.safetensors")["data"]["training_sites"]
        assert sorted(dataset.whole("site")[training]) == trained
    assert sorted(folds[training]) == [0, 0, 0, 1, 1, 1] and set(folds[~training]) == {-1}


def test_model_is_the_tuned_one_and_can_be_scored_and_used(built, tmp_path, capsys):
    model, tuning = built / HISTOGRAM / "model.safetensors", json.loads((built / HISTOGRAM / "tuning.json").read_text())
    card = read_card(model)
    assert (card["network"], card["folds"], len(tuning["trials"])) == (tuning["best"]["network"], 2, 2)
    assert cli.run(["evaluate", str(model), str(built / DATA / "dataset.nc"), "--json"]) == 0
    again = json.loads(capsys.readouterr().out)["sets"]["both"]["all"]
    assert again["mean_l1"] == pytest.approx(card["scores"]["both"]["mean_l1"], rel=1e-4)
    assert again["cases"] == 3
    path = "--lat 33 --lon -72 --bearing 110 --date 2020-02-15 --range 5 --freq 55 --source-depth 150"
    assert cli.run(["ocean", "pdf", *path.split(), "--model", str(model), "-o", str(tmp_path / "pdf.nc")]) == 0


def test_the_word_shipped_scores_the_parts_own_emulator(built, capsys):
    printed = []
    for model in ("shipped", str(model_path(None))):
        assert cli.run(["evaluate", model, str(built / DATA / "dataset.nc"), "--json"]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] and "refined" in printed[0]
    assert cli.run(["inspect", "shipped-ocean", "--json"]) == 0
    assert '"ocean"' in capsys.readouterr().out


def test_the_target_builds_only_the_oceans_report(built):
    page = (built / "results/demo/ocean/report.html").read_text()
    assert page.count('src="data:image/png;base64,') == 6
    for words in ("synthetic", "small-scale", "Area Statistics", "One-sample PDF", "Noise floor", "Monte Carlo of 3"):
        assert words in page
    assert not (built / "results/demo/infrasound").exists()


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        (ocean({"cases": {"range_km": [4.0, 6]}, "uncertainty": {"eddy_c": 0.75}}), {}),
        (ocean({"uncertainty": {"eddy_c": 1}}), {"simulate": 2, "examples": 1} | AFTER_DATA),
        (ocean({"sites": {"count": 12}}), {"simulate": 2, "examples": 1} | AFTER_DATA),
        (ocean({"sites": {"count": 25}}), {"cases": 1, "simulate": 4, "examples": 1} | AFTER_DATA),
        (ocean({"seabed": "sand"}), {"cases": 1, "simulate": 2, "examples": 1} | AFTER_DATA),
        (ocean(model={"tuning_trials": 0}), {"train": 2, "evaluate": 1, "uncertainty": 1}),
    ],
)
def test_a_change_reruns_just_what_it_affects(built, change, jobs):
    assert planned_jobs(built, merged(TINY, change), "ocean", "ocean") == jobs


def test_examples_do_not_depend_on_shards_or_threads(built, tmp_path):
    config = merged(TINY, ocean({"shard": {"sites": 9, "members": 7}}), {"threads": 1})
    snakemake(tmp_path, config, f"{DATA}/dataset.nc", "-c", "all")
    assert (tmp_path / DATA / "dataset.nc").read_bytes() == (built / DATA / "dataset.nc").read_bytes()


def test_users_ramgeo_files_are_cases(tmp_path):
    (tmp_path / "mine").mkdir()
    for name in ("awkward", "pekeris", "asa_wedge"):
        shutil.copy(CASES / name / "ramgeo.in", tmp_path / f"mine/{name}.in")
    snakemake(tmp_path, merged(TINY, ocean({"sites": {"files": "mine/*.in"}})), f"{DATA}/dataset.nc", "-c", "all")
    dataset = xr.load_dataset(tmp_path / DATA / "dataset.nc")
    assert (dataset.frequency_hz.values.tolist(), dataset.range_km.values.tolist()) == ([25, 75, 100], [4, 3, 6])
    assert dataset.example.any("level").sum("range_m").values.tolist()[1:] == [6, 12]
    (tmp_path / "moved").mkdir()
    (tmp_path / "mine").rename(tmp_path / "moved/mine")
    moved = merged(TINY, ocean({"sites": {"files": "moved/mine/*.in"}}))
    assert planned_jobs(tmp_path, moved, "ocean", f"{DATA}/dataset.nc") == {}
    snakemake(tmp_path, merged(moved, ocean({"members": 13})), f"{DATA}/dataset.nc", "-c", "all")
    assert xr.load_dataset(tmp_path / DATA / "dataset.nc").counts.sum("tl_bin").max() == 13


def test_an_emulator_learns_from_a_few_members_and_is_scored_on_another_dataset(tmp_path):
    cases = RULES | {"source_depth_m": [2, 20], "clearance_m": 3, "logarithmic": True, "shelf_share": 0.5}
    few = {"sites": {"count": 16}, "members": 4, "cases": cases, "varied": True, "test_share": 0, "examples_a_case": 99}
    test = {"seed": 1, "sites": {"count": 6}, "members": 80, "twin_members": 10, "cases": cases, "test_share": 0.5}
    model = {"architecture": "emulator", "test_dataset": "test", "training": {"max_epochs": 8, "batch_size": 64}}
    config = merged(ocean(few), {"ocean": {"datasets": {"test": test}, "models": {"histogram": None, "own": model}}})
    snakemake(tmp_path, config, "ocean", "-c", "all")
    assert (xr.load_dataset(tmp_path / DATA / "dataset.nc").example.sum(["range_m", "level"]) == 99).all()
    scores = json.loads((tmp_path / "results/demo/ocean/models/own/evaluation/scores.json").read_text())
    l1 = scores["sets"]["both"]["all"]["mean_l1"]
    # Sixteen cases are too few to learn what members add; the shipped model's tests cover that.
    assert max(l1["refined_8"], l1["network"]) < l1["area"] < l1["monte_carlo_10"]
    assert l1["floor"] == pytest.approx(l1["monte_carlo_10"] * np.sqrt(2 / 9), rel=0.2)
    assert sum(water["all"]["cases"] for water in scores["by_water"].values()) == 6 > len(scores["by_water"]) == 2
    assert "Network with 8 members" in (tmp_path / "results/demo/ocean/report.html").read_text()
    more = merged(config, {"ocean": {"datasets": {"test": {"sites": {"count": 7}}}}})
    assert planned_jobs(tmp_path, more, "ocean", "ocean").keys() == {"simulate", "examples", "evaluate", "uncertainty"}


def test_paper_build_is_planned(tmp_path):
    config = yaml.safe_load((ROOT / "config/paper.yaml").read_text())
    jobs = planned_jobs(tmp_path, config, "ocean", "ocean")
    assert jobs == {"cases": 1, "simulate": 60, "examples": 1, "train": 8, "evaluate": 2, "uncertainty": 2}
    planned = Build(config).parts["ocean"].stages["assemble", "global"].content
    assert (planned["sites"], planned["members"]) == (300, 2000)


@pytest.mark.parametrize(
    ("dataset", "named"),
    [
        ({"sites": {"count": 200_000}, "members": 60_000}, "raise shard.sites"),
        ({"sites": {"grid_step_deg": 20}}, "sources on land"),
        ({"cases": {"frequency_hz": [600, 50]}}, "lower limit first"),
        ({"test_share": 0}, "needs cases to train and to test on"),
        ({"relief": "nowhere.nc"}, "nowhere.nc: No such file"),
    ],
)
def test_mistakes_are_named(dataset, named):
    with pytest.raises(InputError, match=named):
        Build(ocean(dataset))
