"""Time ocean TL through the library and the commands, beside RAMGEO.

    python benchmarks/ocean_speed.py [--ramgeo PATH]

Run it on an idle machine. RAMGEO needs room for 20,000 nodes. Everything else is in the repository.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import FARFIELD, ROOT, median_seconds, seconds, speed_up

from farfield import ocean
from farfield.ocean.grid import RESOLUTIONS
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.ramgeo_output import ramgeo_text

sys.path.insert(0, str(ROOT / "tests"))
from ocean_cases import CASES, paper_scenes

MEMBERS, PEER_MEMBERS = 40, 2
PLACE = "--lat 33 --lon -72 --bearing 110 --date 2020-02-15 --range 50 --freq 100 --source-depth 150"
MEMORY_PROBE = """
import re, sys
from farfield import ocean
ocean.tl_ensemble(ocean.build_environment(48.6, -8, 30, "2020-07-15", 20), 100, 50, members=int(sys.argv[1]))
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


def ramgeo_seconds(ramgeo, folder, text):
    (folder / "ramgeo.in").write_text(text)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([ramgeo.resolve()], cwd=folder, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    last_range_m = np.loadtxt(folder / "tl.line")[-1, 0]
    assert last_range_m > 0.99 * ocean.read_ramgeo(folder / "ramgeo.in").range_m, "RAMGEO stopped early"
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


def same_grid(ramgeo, folder):
    """The two take turns, so that a drift in the machine's speed cancels."""
    for name in ("deep_100hz", "slope_325hz", "shelf_500hz"):
        path, ours_s, peer_s = CASES / name / "ramgeo.in", [], []
        for _ in range(7):
            ours_s.append(median_seconds(lambda path=path: ocean.transmission_loss(ocean.read_ramgeo(path)), 3))
            peer_s.append(ramgeo_seconds(ramgeo, folder, path.read_text()) if ramgeo else np.nan)
        ours, peer, ratio = np.median([ours_s, peer_s, np.divide(peer_s, ours_s)], axis=1)
        print(f"{name}: {1000 * ours:.1f} ms" + f", RAMGEO {1000 * peer:.0f} ms: {ratio:.1f} times" * bool(ramgeo))


def ensembles(ramgeo, folder):
    """RAMGEO solves the first of the same realisations, on the paper's grid and with the same depth of seabed."""
    ratios = []
    for scene in paper_scenes(10):
        environment, source = scene.environment, (scene.frequency_hz, scene.source_depth_m)
        ocean.tl_ensemble(environment, *source, members=1)
        ours_s = seconds(lambda e=environment, s=source: ocean.tl_ensemble(e, *s, members=MEMBERS, workers=1)) / MEMBERS
        line = f"{scene.frequency_hz:3.0f} Hz, {environment.deepest_m:4.0f} m: {1000 * ours_s:5.1f} ms a realisation"
        if ramgeo:
            realisations = MonteCarlo(scene, ocean.Uncertainty(), None, RESOLUTIONS["standard"])
            sections = (realisations.section(0, member) for member in range(PEER_MEMBERS))
            texts = (ramgeo_text("", one, environment.range_m, source[0], (source[1],) * 2, 5) for one in sections)
            peer_s = statistics.mean(ramgeo_seconds(ramgeo, folder, text) for text in texts)
            ratios.append(peer_s / ours_s)
            line += f", RAMGEO {peer_s:.2f} s: {ratios[-1]:.0f} times"
        print(line)
    if ratios:
        print(f"ensembles, geometric mean: {statistics.geometric_mean(ratios):.1f} times RAMGEO")


def scaling():
    environment = ocean.build_environment(33, -72, 110, "2020-02-15", 50)
    ratio = speed_up(lambda n: ocean.tl_ensemble(environment, 100, 150, members=60, workers=n), 5)
    print(f"two cores over one, an ensemble: {ratio:.2f}")
    for members in (200, 20_000):
        probe = subprocess.run([sys.executable, "-c", MEMORY_PROBE, str(members)], capture_output=True, check=True)
        print(f"peak memory with {members} members: {int(probe.stdout)} MB")


def commands(folder):
    spectrum = "--freq 63,125,250 --source-level 200,205,200 --threshold 140"
    for arguments, repeats in (
        (f"tl {CASES}/deep_100hz/ramgeo.in -o tl.csv", 3),
        (f"tl {PLACE} -o tl.csv", 3),
        (f"ensemble {PLACE} --members 500 -o pdf.nc", 1),
        (f"pdf {PLACE} -o pdf.nc", 3),
        (f"pdf {PLACE} --method area -o pdf.nc", 3),
        (f"map --lat 40.3 --lon -70.8 --date 2020-08-15 --range 50 --source-depth 10 {spectrum} -o map.nc", 1),
    ):
        command = [FARFIELD, "ocean", *arguments.split()]
        taken_s = median_seconds(
            lambda c=command: subprocess.run(c, cwd=folder, capture_output=True, check=True), repeats
        )
        print(f"{taken_s:5.1f} s: ocean {arguments.replace(str(ROOT), '.')}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ramgeo", type=Path, help="the RAMGEO executable")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        same_grid(arguments.ramgeo, Path(scratch))
        ensembles(arguments.ramgeo, Path(scratch))
        scaling()
        commands(Path(scratch))


if __name__ == "__main__":
    main()
