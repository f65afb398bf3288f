"""Builds through a real Slurm. Start one with scripts/local_slurm.sh."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr
import yaml
from workflow_runs import ROOT, SMALLEST, merged, only, wait_for

from farfield.app.build import PARTS

MARK = "# Written by Farfield's local_slurm.sh"
CONF = Path("/etc/slurm/slurm.conf")
pytestmark = pytest.mark.skipif(
    not (CONF.exists() and CONF.read_text().startswith(MARK)), reason="scripts/local_slurm.sh is not running"
)
QUICK_POLLS = "--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"
RUN = Path("results/stored/infrasound/models/crnn/runs/0.safetensors")
DATASET = Path("results/stored/infrasound/datasets/global/dataset.nc")


@pytest.fixture
def clone(tmp_path):
    """What a user's clone has of the workflow."""
    shutil.copy(ROOT / "Snakefile", tmp_path)
    for name in ("workflow", "config", "slurm"):
        shutil.copytree(ROOT / name, tmp_path / name)
    return tmp_path


def start(clone, config, *arguments, **variables):
    (clone / "my.yaml").write_text(yaml.safe_dump(config))
    command = [Path(sys.executable).with_name("snakemake"), *arguments, "--profile", "slurm", *QUICK_POLLS]
    with (clone / "log").open("a") as log:
        options = {"cwd": clone, "stdout": log, "stderr": log, "env": os.environ | variables}
        return subprocess.Popen([*command, "--slurm-keep-successful-logs", "--configfile", "my.yaml"], **options)


def finish(clone, build):
    assert build.wait(900) == 0, (clone / "log").read_text()[-4000:] + logs(clone)[-4000:]
    assert not [*clone.glob("results/**/.partial-*"), *clone.glob("results/**/*.checkpoint")]


def logs(clone):
    return "".join(path.read_text() for path in sorted(clone.glob(".snakemake/slurm_logs/**/*.log")))


def jobs(clone, rule=""):
    """Slurm's own record of this folder's jobs, oldest first."""
    fields = {
        "id": "%i",
        "state": "%T",
        "partition": "%P",
        "account": "%a",
        "limit": "%l",
        "comment": "%k",
        "folder": "%Z",
    }
    query = ["squeue", "--noheader", "--states=all", "--sort=i", f"--format={'|'.join(fields.values())}"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    found = (dict(zip(fields, line.split("|"), strict=True)) for line in lines)
    return [job for job in found if job["folder"] == str(clone) and rule in job["comment"]]


def slow_training(epochs):
    """Each epoch is one step, which takes a second."""
    network = {"custom": f"{ROOT}/tests/own_networks.py:Dense", "custom_options": {"pause_s": 1}}
    training = {"max_epochs": epochs, "early_stopping_epochs": epochs, "batch_size": 64}
    return only("infrasound", {"infrasound": {"models": {"crnn": {"network": network, "training": training}}}})


def epochs_of(clone):
    with (clone / RUN.with_suffix(".curves") / "curves.csv").open() as file:
        return [int(row["epoch"]) for row in csv.DictReader(file)]


def test_slurm_listens_on_loopback_only():
    sockets = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout.splitlines()
    assert {line.split()[3].rpartition(":")[0] for line in sockets if '"slurm' in line} == {"127.0.0.1"}


def test_every_part_is_built_as_it_is_locally(clone, smallest_build):
    finish(clone, start(clone, SMALLEST, SBATCH_ACCOUNT="acoustics"))
    assert (clone / "results/stored/report.html").exists() and "Slurm refuses" not in (clone / "log").read_text()
    for part in PARTS:
        path = f"results/stored/{part}/datasets/global/dataset.nc"
        assert (clone / path).read_bytes() == (smallest_build / path).read_bytes()
    for job in jobs(clone):
        trains = "_train_" in job["comment"] or "_tune_" in job["comment"]
        assert (job["state"], job["partition"], job["account"]) == (
            "COMPLETED",
            "gpu" if trains else "cpu",
            "acoustics",
        )
    shown = subprocess.run(
        ["scontrol", "show", "job", jobs(clone, "ocean_train")[0]["id"]], capture_output=True, text=True
    )
    assert "gpu:a100:1" in shown.stdout


def test_a_gpu_that_the_cluster_lacks_is_named_at_once(clone):
    build = start(clone, only("infrasound"), "--retries=0", FARFIELD_GPU_MODEL="h100")
    assert build.wait(300) and "set FARFIELD_GPU_PARTITION and FARFIELD_GPU_MODEL" in (clone / "log").read_text()


def test_an_edit_cannot_reach_a_queued_job(clone):
    subprocess.run(["scontrol", "update", "PartitionName=gpu", "State=DOWN"], check=True)
    try:
        build = start(clone, only("infrasound"), DATASET, SBATCH_PARTITION="gpu")
        wait_for(lambda: jobs(clone) or build.poll() is not None)
        edited = only("infrasound", {"infrasound": {"datasets": {"global": {"seed": 5, "members": 3}}}})
        (clone / "my.yaml").write_text(yaml.safe_dump(edited))
    finally:
        subprocess.run(["scontrol", "update", "PartitionName=gpu", "State=UP"], check=True)
    finish(clone, build)
    dataset = xr.load_dataset(clone / DATASET)
    assert (json.loads(dataset.config)["seed"], dataset.members) == (0, 2)
    assert {job["partition"] for job in jobs(clone)} == {"gpu"}


def test_training_goes_on_after_scancel_and_after_snakemake_is_killed(clone):
    config = slow_training(45)
    build = start(clone, config, RUN)
    wait_for((clone / RUN.with_suffix(".checkpoint")).exists)
    subprocess.run(["scancel", jobs(clone, "train")[0]["id"]], check=True)
    wait_for(lambda: "going on from the checkpoint" in logs(clone))
    build.kill()
    build.wait()
    finish(clone, start(clone, config, RUN))
    ended = [(job["state"], job["limit"]) for job in jobs(clone, "train")]
    assert ended == [("CANCELLED", "10:00"), ("CANCELLED", "20:00"), ("COMPLETED", "10:00")]
    assert logs(clone).count("going on from the checkpoint") == 2 and len(jobs(clone, "simulate")) == 1
    assert epochs_of(clone) == [*range(1, 46)]


def test_training_on_two_devices_outlasts_the_time_limit(clone):
    """Slurm checks its limit of one minute twice a minute, so 95 epochs cannot be done in one job."""
    finish(clone, start(clone, merged(slow_training(95), {"gpus": 2}), RUN, "--retries=5", FARFIELD_MAX_HOURS="0.017"))
    states = [job["state"] for job in jobs(clone, "train")]
    assert (states[0], states[-1]) == ("TIMEOUT", "COMPLETED")
    assert epochs_of(clone) == [*range(1, 96)]
