"""Plans, and what jobs ask of Slurm. Times are checked in benchmarks/costs.py."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from workflow_runs import ROOT, SMALLEST, infrasound, merged, shipped_config, snakemake

from farfield.app import cli
from farfield.app.build import PARTS, Build
from farfield.app.needs import SHARD_MINUTES, Site
from farfield.factory.cost import CALIBRATION, FAMILIES, reference
from farfield.files.atomic import write_json

PAPER = str(ROOT / "config/paper.yaml")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cluster():
    return Site(Build(shipped_config("paper").model_dump(mode="json")), on_slurm=True)


def plan(capsys, config, *arguments):
    Path("plan.yaml").write_text(yaml.safe_dump(config))
    assert cli.run(["plan", "--json", *arguments, "--configfile", "plan.yaml"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_papers_build_is_planned_with_no_data(tmp_path, capsys):
    assert cli.run(["plan", "--configfile", PAPER, "--profile", str(ROOT / "slurm")]) == 0
    table = capsys.readouterr().out
    totals = table.partition("On Slurm, ")[2].partition(".\n")[0]
    assert "GPU-hours" in totals and "not built yet" in table and "shard:" not in table
    assert totals in snakemake(tmp_path, yaml.safe_load(Path(PAPER).read_text()), "-n", "--profile", ROOT / "slurm")
    assert not Path("results").exists()


def test_a_plan_names_what_changed(smallest_build, capsys):
    shutil.copytree(smallest_build / "results", "results")
    assert plan(capsys, SMALLEST)["stages"] == []
    changes = {
        "infrasound": {"datasets": {"global": {"gravity_waves": {"strength": 0.2}}}},
        "ocean": {"datasets": {"global": {"members": 9}}},
        "footprint": {"models": {"footnet": {"training": {"max_epochs": 5}}}},
    }
    why = {row["rule"]: (row["jobs"], row["why"]) for row in plan(capsys, merged(SMALLEST, changes))["stages"]}
    assert why["infrasound_simulate"] == (1, "gravity_waves.strength: 0.3 → 0.2")
    assert why["infrasound_train"] == (1, "follows infrasound_assemble")
    assert why["ocean_simulate"] == why["ocean_examples"] == (1, "members: 6 → 9")
    assert why["footprint_train"] == (2, "training.max_epochs: 2 → 5")


def test_a_checkpoint_outlasts_its_job_but_not_a_build_that_succeeds(smallest_build, tmp_path):
    shutil.copytree(smallest_build / "results", "results")
    run = Path("results/stored/infrasound/models/crnn/runs/0.safetensors")
    run.with_suffix(".checkpoint").touch()
    (settings,) = Path("results/stored/infrasound/settings/train/crnn").glob("*.json")
    job = "stage", "train", settings, "results/stored/infrasound/datasets/global/dataset.nc", "-o", run
    subprocess.run([sys.executable, "-m", "farfield", *job], check=True, capture_output=True)
    assert run.with_suffix(".checkpoint").exists()
    snakemake(tmp_path, SMALLEST, run, "-c", "1", "--force")
    assert not run.with_suffix(".checkpoint").exists()


def test_a_plans_mistakes_are_one_line(capsys):
    Path("plan.yaml").write_text(yaml.safe_dump(infrasound({"member": 3})))
    assert cli.run(["plan", "--configfile", "plan.yaml"]) == 1
    assert capsys.readouterr().err.endswith("unknown key 'member'; did you mean 'members'?\n")
    Path("plan.yaml").write_text("run: mine\nocean:\n\tmodels: {}\n")
    assert cli.run(["plan", "--configfile", "plan.yaml"]) == 1
    assert "plan.yaml: line 3: " in capsys.readouterr().err


def test_a_new_folder_plans_a_config_saved_on_windows(capsys, monkeypatch):
    assert cli.run(["init", "my run"]) == 0
    monkeypatch.chdir("my run")
    Path("my.yaml").write_bytes("\ufeffocean: null\r\n\r\nfootprint: null\r\n".encode())
    capsys.readouterr()
    assert cli.run(["plan", "--json", "--configfile", "my.yaml"]) == 0
    parts = {row["rule"].partition("_")[0] for row in json.loads(capsys.readouterr().out)["stages"]}
    assert "infrasound" in parts and not parts & {"ocean", "footprint"}


def test_init_overwrites_nothing(capsys):
    assert cli.run(["init", "."]) == cli.run(["init", "."]) == 0
    Path("slurm/config.yaml").write_text("jobs: 3")
    Path("Snakefile").unlink()
    assert cli.run(["init", "."]) == 1
    assert "slurm/config.yaml: exists and differs" in capsys.readouterr().err
    assert Path("slurm/config.yaml").read_text() == "jobs: 3" and not Path("Snakefile").exists()


def test_planned_sizes_are_those_of_the_networks_and_files(smallest_build, capsys):
    from farfield.learning.model_file import read_card

    parts = Build(SMALLEST).parts
    for part in PARTS:
        (run,) = smallest_build.glob(f"results/stored/{part}/models/*/runs/0.safetensors")
        work = parts[part].work("train", {"model": run.parents[1].name})
        parameters = work.operations["torch.parameter_step"] / work.operations[f"python.{part}_step"]
        assert parameters == pytest.approx(read_card(run)["parameters"], rel=0.25)  # biases are not counted
        size = (smallest_build / parts[part].datasets()[0]).stat().st_size
        assert parts[part].work("assemble", {"dataset": "global"}).disk_bytes == pytest.approx(size, rel=0.25)


@pytest.mark.parametrize("part", PARTS)
def test_the_papers_shards_suit_a_cluster(cluster, part):
    shards = cluster.build.parts[part].shards("global")
    needs = [cluster.needs(f"{part}_simulate", {"dataset": "global", "shard": Path(path).stem}) for path in shards]
    assert all(SHARD_MINUTES[0] <= each.wall_s / 60 <= SHARD_MINUTES[1] and not each.gpus for each in needs)


def test_training_asks_for_the_sites_gpus_and_a_retry_for_more(cluster, monkeypatch):
    first, second = (cluster.resources("infrasound_train", {"model": "crnn"}, attempt) for attempt in (1, 2))
    assert (first["slurm_partition"], first["gpu_model"], first["gpu"]) == ("gpu", "a100", 1)
    assert (second["runtime"], second["mem_mb"]) == pytest.approx((2 * first["runtime"], 1.5 * first["mem_mb"]), abs=1)
    for name, value in {"GPU_PARTITION": "big", "GPU_MODEL": "", "MAX_HOURS": "0.5"}.items():
        monkeypatch.setenv(f"FARFIELD_{name}", value)
    asked = Site(cluster.build, True).resources("infrasound_train", {"model": "crnn"}, 1)
    assert (asked["slurm_partition"], asked["gpu_model"], asked["runtime"]) == ("big", None, 30)


@pytest.mark.parametrize(("partition", "largest"), [("", 1.2), ("fat", 1.7)])
def test_a_retry_asks_for_no_more_memory_than_a_node_has(cluster, tmp_path, monkeypatch, partition, largest):
    job = "ocean_examples", {"dataset": "global"}
    first_mb = cluster.resources(*job, 1)["mem_mb"]
    nodes = f"fat {int(1.7 * first_mb)}" + f"\nusual* {first_mb}\nusual* {int(1.2 * first_mb)}" * (not partition)
    (tmp_path / "sinfo").write_text(f"#!/bin/sh\necho '{nodes}'")
    (tmp_path / "sinfo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SBATCH_PARTITION", partition)
    assert cluster.resources(*job, 3)["mem_mb"] == int(largest * first_mb)


def test_a_calibration_scales_later_plans(cluster):
    job = "ocean_examples", {"dataset": "global"}
    before_s = cluster.needs(*job).cpu_s
    write_json(CALIBRATION, {"slowness": dict.fromkeys(FAMILIES, 2)})
    assert Site(cluster.build, True).needs(*job).cpu_s == pytest.approx(2 * before_s)
    assert {name.partition(".")[0] for name in reference()["rates"]} == {*reference()["probes"]} == {*FAMILIES}
