"""Drive the real workflow in a scratch folder."""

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
        update_config(result, config)
    return result


def shipped_config(name):
    return validate_config(merged(*(yaml.safe_load((ROOT / f"config/{n}.yaml").read_text()) for n in ("config", name))))


def infrasound(dataset=None, model=None):
    return {"infrasound": {"datasets": {"global": dataset or {}}, "models": {"crnn": model or {}}}}


def snakemake(folder, config, *arguments, check=True):
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", *arguments, "--configfile", "my.yaml"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert (done.returncode == 0) == check, done.stdout[-3000:]
    return done.stdout


def planned_jobs(folder, config):
    """The number of jobs of each working rule that a dry run lists."""
    return {rule: int(n) for rule, n in re.findall(r"^infrasound_(\w+) +(\d+)$", snakemake(folder, config, "-n"), re.M)}
