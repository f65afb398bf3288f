"""Print the figures in docs/footprint_emulator.md.

python benchmarks/footprint_emulator.py scores   # after the build of benchmarks/builds/footprint_rivals.yaml
python benchmarks/footprint_emulator.py real     # needs FARFIELD_REFERENCE_DATA
python benchmarks/footprint_emulator.py hours | twin | speed
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from timing import FARFIELD, ROOT, seconds

from farfield import footprint
from farfield.footprint.cells import Cells

sys.path.insert(0, str(ROOT / "tests"))
from emulated_footprints import REAL_FILES, compare, receptors_in, twin_errors

MODELS = Path("results/footprint_model/footprint/models")
START = datetime(2024, 10, 3)


def say(name, methods):
    for method, each in methods.items():
        errors = f"{each['mass_error_percent']:.1f} %, {each['concentration_error_percent']:.1f} %"
        print(f"{name}, {method}, {each['footprints']} footprints: IoU {each['iou']:.3f}, r {each['r']:.3f}, {errors}")


def scores():
    for path in sorted(MODELS.glob("*/evaluation/scores.json")):
        result = json.loads(path.read_text())
        for group, methods in result["sets"]["held_out_sites_and_times"].items():
            say(f"{path.parts[-3]}, {group}", methods)


def real():
    for name, hours in REAL_FILES.items():
        weather = footprint.read_weather(Path(os.environ["FARFIELD_REFERENCE_DATA"], "footprint/met_real", name))
        methods, covered = compare(weather, receptors_in(weather, hours, 100), hours)
        say(name, methods)
        print(f"{name}: the interval covers {covered:.0%}")


def hours():
    random = np.random.default_rng(0)
    receptors = [
        footprint.Receptor(a, b, round(2 * 250**c), START + timedelta(hours=round(d)))
        for a, b, c, d in random.uniform((-60, -180, 0, 0), (60, 180, 1, 8760), (60, 4)).tolist()
    ]
    for period in (2, 6, 72):
        methods, covered = compare(footprint.GeneratedWeather(5), receptors, period)
        say(f"{period} h", methods)
        print(f"{period} h: the interval covers {covered:.0%}")


def twin():
    with tempfile.TemporaryDirectory() as folder:
        prior, *posteriors = twin_errors(Path(folder), days=14, hours_between=3, draws=10)
    for name, (particles, emulator) in zip(("default", "0.5 ppm"), np.reshape(posteriors, (2, 2)), strict=True):
        print(f"model error {name}: prior {prior:.3f}, particles {particles:.3f}, emulator {emulator:.3f}")


def speed():
    """The particles get the same cells as the emulator's first footprint, summed over time."""
    data = os.environ.get("FARFIELD_REFERENCE_DATA")
    jobs = {
        "9 towers, hourly for 3 days": ("generated", (48, 11), 9, 72, 1, START),
        "1 tower, hourly for 10 days": ("generated", (48, 11), 1, 240, 1, START),
        "1 tower, every 30 hours": ("generated", (48, 11), 1, 24, 30, START),
    }
    if data:
        real_file = f"{data}/footprint/met_real/ngm_north_america_19951016.arl"
        jobs["9 towers, hourly for 45 hours, NGM"] = (real_file, (40, -90), 9, 45, 1, datetime(1995, 10, 17))
    for name, (met, (latitude, longitude), towers, times, step_hours, start) in jobs.items():
        receptors = [
            footprint.Receptor(
                latitude + i // 3 / 4, longitude + i % 3 / 4, 30, start + timedelta(hours=t * step_hours)
            )
            for t in range(times)
            for i in range(towers)
        ]
        cells = Cells.around(latitude, longitude, 400, 1)
        edges = cells.west, 2 * longitude - cells.west, cells.south, 2 * latitude - cells.south
        grid = *edges, (cells.longitude_step * cells.latitude_step) ** 0.5

        def emulate(some=receptors, met=met):
            footprint.predict_footprints(footprint.read_weather(met), some, keep=len)

        def simulate(some=receptors, met=met, grid=grid):
            footprint.compute_footprints(footprint.read_weather(met), some, grid, summed=True, keep=len)

        emulate(receptors[:2]), simulate(receptors[:2])
        before, particles, after = map(seconds, (emulate, simulate, emulate))
        each_ms = 500 * (before + after) / len(receptors), 1000 * particles / len(receptors)
        print(f"{name}: {each_ms[0]:.1f} ms against {each_ms[1]:.0f} ms, {each_ms[1] / each_ms[0]:.1f}x")
        if towers > 1 and met == "generated":
            _commands(receptors, grid)


def _commands(receptors, grid):
    with tempfile.TemporaryDirectory() as folder:
        rows = [f"{each.time},{each.latitude},{each.longitude},{each.height_m}" for each in receptors]
        Path(folder, "table.csv").write_text("\n".join(["time,latitude,longitude,height_m", *rows]))
        common = ["generated", "--receptors", "table.csv", "-o", "feet"]
        emulated, simulated = (
            seconds(
                lambda c=c: subprocess.run([FARFIELD, "footprint", *c], cwd=folder, check=True, capture_output=True)
            )
            for c in (["predict", *common], ["run", *common, "--summed", "--grid", *map(str, grid)])
        )
    print(f"  as commands, with a file each: {emulated:.1f} s against {simulated:.1f} s, {simulated / emulated:.1f}x")


if __name__ == "__main__":
    {job.__name__: job for job in (scores, real, hours, twin, speed)}[sys.argv[1]]()
