import json
import shutil

import numpy as np
import pytest
import xarray as xr
import yaml
from samples import jet_table, write_profile
from workflow_runs import ROOT, infrasound, merged, planned_jobs, snakemake

from farfield.app import cli
from farfield.factory.shards import Shard
from farfield.files.provenance import FORMAT_VERSION
from farfield.learning.model_file import read_card

DATASET = {"sites": {"count": 5}, "members": 2, "range_km": 400, "frequencies_hz": [0.1, 0.3], "shard": {"sites": 2}}
MODEL = {"runs": 2, "split": {"training_members": 1}, "training": {"max_epochs": 2, "batch_size": 8}}
TINY = infrasound(DATASET, MODEL)
DATA, CRNN = "results/demo/infrasound/datasets/global", "results/demo/infrasound/models/crnn"
AFTER_DATA = {"train": 2, "evaluate": 1, "uncertainty": 1}
EVERYTHING = {"simulate": 3, "assemble": 1} | AFTER_DATA


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a build")
    snakemake(folder, TINY, "-c", "all")
    return folder


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def test_dataset_holds_every_sample_with_its_provenance(built):
    dataset = xr.load_dataset(built / DATA / "dataset.nc")
    assert dict(dataset.tl_db.sizes) == {"sample": 5 * 2 * 2 * 2, "frequency_hz": 2, "range_km": 80}
    assert dataset.c_ratio.shape == (40, 433, 4)
    assert dataset.c_ratio[:, 0].values == pytest.approx(1)
    assert len(np.unique(dataset.tl_db.values[:, 0], axis=0)) == 40
    assert dataset.smoothed_tl_db.max() <= 100.001
    assert abs(dataset.tl_db.rolling(range_km=17, center=True).mean().clip(max=100) - dataset.smoothed_tl_db).mean() < 1
    assert dataset.twin_smoothed_tl_db[:, 0, 0].count() == 10
    assert dataset.format_version == FORMAT_VERSION
    assert json.loads(dataset.config)["range_km"] == 400
    assert "synthetic" in dataset.comment


def test_model_keeps_the_best_run_and_its_card_has_the_scores(built, capsys):
    card, scores = (
        read_card(built / CRNN / "model.safetensors"),
        json.loads((built / CRNN / "evaluation/scores.json").read_text()),
    )
    assert len(set(scores["validation_losses"])) == 2
    assert card["run"] == np.argmin(scores["validation_losses"])
    assert set(card["scores"]) == {"held_out_sites", "held_out_members", "random_test"}
    assert (
        cli.run(["evaluate", str(built / CRNN / "model.safetensors"), str(built / DATA / "dataset.nc"), "--json"]) == 0
    )
    again = json.loads(capsys.readouterr().out)["sets"]["held_out_sites"]["all"]
    assert again == pytest.approx(card["scores"]["held_out_sites"], rel=1e-4)


def test_report_is_self_contained_and_says_what_it_rests_on(built):
    page = (built / "results/report.html").read_text()
    assert page.count("<img") == page.count('src="data:image/png;base64,') == 7
    assert page.count("href=") == page.count('href="#section-') == page.count('id="section-')
    for words in ("weather is synthetic", "small-scale", "Speckle floor", "Baseline RMSE", "Both together"):
        assert words in page


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        ({}, {}),
        (infrasound({"frequencies_hz": [0.3, 0.1], "range_km": 400.0, "date": "15 Jan 2021"}) | {"threads": 1}, {}),
        (infrasound({"seed": 1}), EVERYTHING),
        (infrasound({"sites": {"count": 7}}), {"simulate": 2, "assemble": 1} | AFTER_DATA),
        (infrasound({"sites": {"count": 4}}), {"assemble": 1} | AFTER_DATA),
        (infrasound(model={"training": {"learning_rate": 0.01}}), AFTER_DATA),
        (infrasound(model={"runs": 3}), {"train": 1, "evaluate": 1, "uncertainty": 1}),
        (infrasound(model={"uncertainty": {"dropout_passes": 3}}), {"uncertainty": 1}),
        ({"infrasound": {"models": {"second": {}}}}, {"train": 1, "evaluate": 1, "uncertainty": 1}),
        ({"run": "other"}, EVERYTHING),
    ],
)
def test_a_change_reruns_just_what_it_affects(built, change, jobs):
    assert planned_jobs(built, merged(TINY, change)) == jobs


def test_stale_results_never_pass_as_current_without_snakemakes_records(copy):
    changed = merged(TINY, infrasound({"seed": 1}))
    shutil.rmtree(copy / ".snakemake")
    assert planned_jobs(copy, TINY) == {}
    snakemake(copy, changed, "-c", "all", "--until", "infrasound_assemble")
    shutil.rmtree(copy / ".snakemake")
    assert planned_jobs(copy, changed) == AFTER_DATA
    assert planned_jobs(copy, TINY) == EVERYTHING
    assert planned_jobs(copy, TINY, target=f"{CRNN}/runs/0.safetensors") == {"simulate": 3, "assemble": 1, "train": 1}


def test_raising_counts_keeps_every_shard_and_every_sites_side(built, copy):
    shards = {path: path.stat().st_mtime_ns for path in (copy / DATA / "shards").iterdir()}
    more = merged(TINY, infrasound({"sites": {"count": 7}, "members": 3}, {"runs": 1}))
    snakemake(copy, more, "-c", "all")
    assert {path: path.stat().st_mtime_ns for path in shards} == shards
    assert sum(Shard.named(path.stem).size for path in (copy / DATA / "shards").iterdir()) == 7 * 3
    before, after = (xr.load_dataset(folder / DATA / "dataset.nc") for folder in (built, copy))
    assert before.equals(after.isel(sample=(after.site_index < 5) & (after.member < 2)))
    trained = [
        set(read_card(folder / CRNN / "model.safetensors")["data"]["training_sites"]) for folder in (built, copy)
    ]
    assert trained[0] == trained[1] & set(before.site.values)
    assert planned_jobs(copy, TINY) == {"assemble": 1} | AFTER_DATA


def test_samples_do_not_depend_on_shards_or_threads(built, tmp_path):
    config = merged(TINY, infrasound({"shard": {"sites": 3, "members": 1}}), {"infrasound": {"models": {"crnn": None}}})
    snakemake(tmp_path, config | {"threads": 1}, "-c", "all")
    assert "weather is synthetic" in (tmp_path / "results/report.html").read_text()
    assert (tmp_path / DATA / "dataset.nc").read_bytes() == (built / DATA / "dataset.nc").read_bytes()


def test_users_files_are_watched_and_scored_by_another_model(built, tmp_path, capsys):
    for name, jet_m_s in (("a", 70), ("b", -20)):
        write_profile(tmp_path / f"{name}.met", jet_table(jet_m_s=jet_m_s))
    (tmp_path / "path.txt").write_text("0 a.met\n200 b.met\n")
    config = merged(
        TINY, infrasound({"sites": {"files": ["a.met", "*.txt"]}}), {"infrasound": {"models": {"crnn": None}}}
    )
    snakemake(tmp_path, config, "-c", "all")
    dataset = tmp_path / DATA / "dataset.nc"
    assert cli.run(["evaluate", str(built / CRNN / "model.safetensors"), str(dataset), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["sets"]["held_out_sites"]["all"]["examples"] == 2 * 2 * 2 * 2 * 2

    write_profile(tmp_path / "b.met", jet_table(jet_m_s=-20))
    assert planned_jobs(tmp_path, config) == {}
    write_profile(tmp_path / "z.met", jet_table(jet_m_s=5))
    longer = merged(config, infrasound({"sites": {"files": ["z.met", f"{tmp_path}/a.met", "./*.txt"]}}))
    longer["infrasound"]["models"]["crnn"] = None
    assert planned_jobs(tmp_path, longer) == {"simulate": 1, "assemble": 1}, "the first two are kept"
    write_profile(tmp_path / "b.met", jet_table(jet_m_s=-21))
    assert planned_jobs(tmp_path, config) == {"simulate": 1, "assemble": 1}

    snakemake(tmp_path, merged(config, infrasound({"frequencies_hz": [0.8]})), "-c", "all")
    assert cli.run(["evaluate", str(built / CRNN / "model.safetensors"), str(dataset)]) == 1
    assert "farfield infrasound tl" in capsys.readouterr().err


def test_paper_build_is_planned(tmp_path):
    jobs = planned_jobs(tmp_path, yaml.safe_load((ROOT / "config/paper.yaml").read_text()))
    once = dict.fromkeys(("assemble", "evaluate", "uncertainty", "map", "detectability"), 1)
    assert jobs == {"simulate": 5, "train": 10} | once


def test_a_bad_config_stops_with_one_line(tmp_path):
    output = snakemake(tmp_path, infrasound({"member": 3}), "-n", check=False)
    assert "error: config: infrasound.datasets.global: unknown key 'member'; did you mean 'members'?" in output
    assert "Traceback" not in output
