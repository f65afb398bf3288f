"""Drive the real workflow in a scratch folder."""

import copy
import re
import subprocess
import sys
from pathlib import Path

import yaml
from snakemake.utils import update_config

from farfield.app.config import validate_config

ROOT = Path(__file__).parents[1]


def merged(*configs):
    result = {}
    for config in configs:
        update_config(result, copy.deepcopy(config))
    return result


def shipped_config(name):
    return validate_config(merged(*(yaml.safe_load((ROOT / f"config/{n}.yaml").read_text()) for n in ("config", name))))


WITHOUT = {
    "infrasound": {"datasets": {"global": None}, "models": {"crnn": None}},
    "ocean": {"datasets": {"global": None}, "models": {"histogram": None, "ln3": None}},
    "footprint": {"datasets": {"global": None}, "models": {"footnet": None}},
}


def infrasound(dataset=None, model=None):
    return WITHOUT | {"infrasound": {"datasets": {"global": dataset or {}}, "models": {"crnn": model or {}}}}


def ocean(dataset=None, model=None):
    return {
        "footprint": WITHOUT["footprint"],
        "ocean": {"datasets": {"global": dataset or {}}, "models": {"histogram": model or {}, "ln3": None}},
    }


def footprint(dataset=None, model=None):
    return WITHOUT | {"footprint": {"datasets": {"global": dataset or {}}, "models": {"footnet": model or {}}}}


def snakemake(folder, config, *arguments, check=True):
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", *arguments, "--configfile", "my.yaml"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert (done.returncode == 0) == check, done.stdout[-3000:]
    return done.stdout


def planned_jobs(folder, config, part="infrasound", target="all"):
    """The number of jobs of each of a part's rules that a dry run lists."""
    plan = snakemake(folder, config, target, "-n")
    return {rule: int(n) for rule, n in re.findall(rf"^{part}_(\w+) +(\d+)$", plan, re.M)}
