"""Install the wheel in a new environment, and use it as someone who may not write there."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from workflow_runs import ROOT, SMALLEST


@pytest.fixture(scope="module")
def home():
    with tempfile.TemporaryDirectory(prefix="a new user ") as name:
        home = Path(name)
        pip = [sys.executable, "-m", "pip", "--quiet"]
        subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", home, ROOT], check=True)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
        pins = ROOT / "envs/requirements.txt"
        subprocess.run([*pip, "--python", home / "env", "install", "-c", pins, *home.glob("*.whl")], check=True)
        subprocess.run(["chmod", "-R", "a+rX,a-w", home / "env"], check=True)
        yield home
        subprocess.run(["chmod", "-R", "u+w", home], check=True)


def run(home, command):
    environment = {"HOME": str(home), "PATH": f"{home}/env/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
    # Root writes anywhere, unless it gives up that right.
    limited = [shutil.which("setpriv"), "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    done = subprocess.run([*limited, "bash", "-ec", command], cwd=home, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_the_workflow_runs_with_many_jobs_compiling_at_once(home):
    shards = {"datasets": {"global": {"shard": {"sites": 2}}}}
    (home / "small.yaml").write_text(yaml.safe_dump(SMALLEST))
    (home / "shards.yaml").write_text(yaml.safe_dump({"threads": 1, "infrasound": shards}))
    run(home, "farfield init 'my run'; cd 'my run'; snakemake -c 3 --configfile ../small.yaml ../shards.yaml")
    assert (home / "my run/results/stored/report.html").exists()
    assert any((home / ".cache/numba").rglob("*.nbc"))
    assert not any((home / "env").rglob("*.nbc"))


@pytest.mark.parametrize(
    "command",
    [
        "infrasound predict climatology --lat 45 --lon -30 --date 2021-01-15 --azimuth 90 --freq 0.4",
        "ocean pdf --lat 33 --lon -72 --bearing 110 --date 2020-02-15 --range 50 --freq 100 --source-depth 150",
        "footprint predict generated --receptor 40 -100 10 --time 2020-07-15T21:00",
    ],
)
def test_the_shipped_models_predict(home, command):
    target = home / f"{command.split()[0]}.nc"
    run(home, f"farfield {command} -o {target.name}")
    assert target.stat().st_size > 5000
