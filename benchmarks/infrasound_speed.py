"""Time infrasound TL through the library, the command and a shard, beside ePape.

    python benchmarks/infrasound_speed.py [--epape PATH]

Run it on an idle machine. It needs only the repository: the slice is the one in tests/data/.
"""

import argparse
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import yaml
from timing import FARFIELD, ROOT, median_seconds, seconds, speed_up

from farfield import infrasound
from farfield.app.build import Build
from farfield.factory.shards import Shard
from farfield.factory.simulation import simulate as build_shard
from farfield.infrasound.pipeline import simulation

FREQUENCIES_HZ = [0.1, 0.2, 0.4, 0.8, 1.6]

# In a new process, so that the first figure includes starting numba's runtime and loading the compiled kernels.
MEMORY_PROBE = """
import re, sys
from farfield.infrasound import read_atmosphere, transmission_loss
def peak_mb():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
imports = peak_mb()
transmission_loss(read_atmosphere(sys.argv[1]), 90, [0.1, 0.2, 0.4, 0.8, 1.6], 4000, workers=1)
print(imports, peak_mb() - imports)
"""


def against_epape(summary, epape):
    atmosphere = infrasound.read_atmosphere(summary)

    def solve(air):
        return infrasound.transmission_loss(air, 90, FREQUENCIES_HZ, 4000, workers=1)

    ours_s = median_seconds(lambda: solve(atmosphere))
    with_reading_s = median_seconds(lambda: solve(infrasound.read_atmosphere(summary)))
    probe = subprocess.run([sys.executable, "-c", MEMORY_PROBE, summary], capture_output=True, check=True, text=True)
    imports_mb, extra_mb = map(float, probe.stdout.split())
    print(f"five frequencies, one core: {ours_s:.3f} s; {with_reading_s:.3f} s with reading the 40 files")
    print(f"memory: {extra_mb:.0f} MB beyond {imports_mb:.0f} MB of imports")
    if epape is None:
        return
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for frequency in FREQUENCIES_HZ:
        options = (
            f"--singleprop --starter self --atmosfile2d summary.dat --freq {frequency} --azimuth 90 --maxrange_km 4000"
        )
        # ePape exits with 1 even when it succeeds, so its output is the only sign.
        subprocess.run([epape.resolve(), *options.split()], cwd=summary.parent, capture_output=True, check=False)
        summary.with_name("tloss_1d.pe").unlink()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    user_s, system_s = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
    total_s = user_s + system_s
    print(f"ePape: {total_s:.1f} CPU s ({system_s:.1f} in the system), {after.ru_maxrss / 1024:.0f} MB")
    print(f"times ePape: {total_s / ours_s:.0f}; {total_s / with_reading_s:.0f} with reading")


def scaling(summary):
    atmosphere = infrasound.read_atmosphere(summary)
    for name, azimuths in (("16 azimuths", range(50, 130, 5)), ("one azimuth", [90])):
        ratio = speed_up(
            lambda n, a=azimuths: infrasound.transmission_loss(atmosphere, a, FREQUENCIES_HZ, 4000, workers=n)
        )
        print(f"two cores over one, {name} x five frequencies: {ratio:.2f}")


def commands(summary):
    def timed(arguments, repeats=5):
        return median_seconds(lambda: subprocess.run([FARFIELD, *arguments], capture_output=True, check=True), repeats)

    tl = ["infrasound", "tl", "-o", summary.with_name("tl.csv")]
    print(f"farfield --help: {timed(['--help']):.2f} s")
    small = [*tl, summary.with_name("profile01.dat"), "--azimuth", "90", "--freq", "0.4", "--range", "1000"]
    print(f"tl, one profile, 0.4 Hz, 1000 km: {timed(small):.2f} s")
    large = [*tl, summary, "--azimuth", "0:360:10", "--freq", "0.1,0.2,0.4,0.8,1.6", "--range", "4000"]
    print(f"tl, 36 azimuths x five frequencies, 4000 km, to CSV: {timed(large, 1):.1f} s")


def shards(folder):
    """Every ninth site of the paper's build, one member of each."""
    build = Build(yaml.safe_load((ROOT / "config/paper.yaml").read_text()))
    settings = build.parts["infrasound"].stages["simulate", "global"].content
    solver_s, total_s, runs = [], 0.0, 0
    solve = simulation.solve

    def timed_solve(*arguments):
        start = time.perf_counter()
        result = solve(*arguments)
        solver_s.append(time.perf_counter() - start)
        return result

    def simulate(sites, workers):
        build_shard(simulation.SIMULATOR, settings, folder / f"{Shard(sites, range(1)).name}.nc", workers)

    simulate(range(1), 1)
    with patch.object(simulation, "solve", timed_solve):
        for site in range(4, 162, 9):
            total_s += seconds(lambda site=site: simulate(range(site, site + 1), 1))
            runs += 8 * 2 * len(FREQUENCIES_HZ)
    print(f"shards: {100 * sum(solver_s) / total_s:.0f} % in the solver, {1000 * total_s / runs:.0f} ms a run")
    print(f"the paper's 129,600 runs: {129_600 * total_s / runs / 3600:.2f} core-hours")
    print(f"two cores over one, a shard: {speed_up(lambda n: simulate(range(100, 104), n), 3):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epape", type=Path, help="the ePape executable")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(ROOT / "tests/data/slice_january.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        summary = Path(scratch) / "summary.dat"
        against_epape(summary, arguments.epape)
        scaling(summary)
        commands(summary)
        shards(Path(scratch))


if __name__ == "__main__":
    main()
