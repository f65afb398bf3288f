"""Drive the real workflow in a scratch folder."""

import contextlib
import copy
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import yaml
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, Quietness, ResourceSettings
from snakemake.utils import update_config

from farfield.app.config import validate_config

ROOT = Path(__file__).parents[1]
SMALLEST = yaml.safe_load((ROOT / "tests/data/stored/build.yaml").read_text())


def merged(*configs):
    result = {}
    for config in configs:
        update_config(result, copy.deepcopy(config))
    return result


def shipped_config(name):
    return validate_config(merged(*(yaml.safe_load((ROOT / f"config/{n}.yaml").read_text()) for n in ("config", name))))


WITHOUT = dict.fromkeys(("infrasound", "ocean", "footprint", "casts", "locate"))


def infrasound(dataset=None, model=None):
    return WITHOUT | {
        "infrasound": {"datasets": {"global": dataset or {}}, "models": {"crnn": model or {}}, "maps": None}
    }


def ocean(dataset=None, model=None):
    return {
        "footprint": WITHOUT["footprint"],
        "casts": None,
        "locate": None,
        "ocean": {
            "datasets": {"global": dataset or {}},
            "models": {"histogram": model or {}, "ln3": None, "emulator": None},
        },
    }


def footprint(dataset=None, model=None):
    return WITHOUT | {"footprint": {"datasets": {"global": dataset or {}}, "models": {"footnet": model or {}}}}


def only(part, *changes):
    """One part of the smallest build."""
    return merged(WITHOUT | {"run": SMALLEST["run"], part: SMALLEST[part]}, *changes)


def snakemake_command(folder, config, *arguments):
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    return [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", *arguments, "--configfile", "my.yaml"]


def snakemake(folder, config, *arguments, check=True):
    command = snakemake_command(folder, config, *arguments)
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert (done.returncode == 0) == check, done.stdout[-3000:]
    return done.stdout


def dry_run(folder, config, target="all", forced=()):
    """The number of jobs of each rule that Snakemake would run. In this process, which is far quicker."""
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    with contextlib.chdir(folder), SnakemakeApi(OutputSettings(quiet={Quietness.ALL}, dryrun=True)) as api:
        files = ConfigSettings(configfiles=[folder / "my.yaml"])
        workflow = api.workflow(ResourceSettings(cores=2), files, snakefile=ROOT / "Snakefile")
        workflow.dag(DAGSettings(targets={target}, forcerun={*forced})).execute_workflow("dryrun")
        jobs = workflow._workflow.dag.needrun_jobs(exclude_finished=False)
        return Counter(job.rule.name for job in jobs if job.is_shell)


def planned_jobs(folder, config, part="infrasound", target="all"):
    jobs = dry_run(folder, config, target)
    return {rule.removeprefix(f"{part}_"): count for rule, count in jobs.items() if rule.startswith(part)}


def wait_for(condition, seconds=300):
    """The limit only ends a test that has hung."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found
