"""Set the cost model beside a measured build, or fit its rates to one.

python benchmarks/costs.py check [CONFIG]    about 5 minutes; run it in an empty folder, where it calibrates
python benchmarks/costs.py planning          the time that a plan takes
python benchmarks/costs.py fit               about 15 minutes; rewrites src/farfield/data/costs.json
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from statistics import mean

import numpy as np
import yaml
from measured_builds import full_config, measure
from scipy.optimize import nnls
from timing import FARFIELD, ROOT, median_seconds

from farfield.app.build import Build
from farfield.app.calibration import calibrate, probe_seconds
from farfield.app.needs import Site

CORES = 2


def compare(config, jobs):
    site, rows = Site(Build(config), False, CORES), defaultdict(lambda: np.zeros(6))
    for job in jobs:
        needs = site.needs(job.rule, job.wildcards)
        for key in (f"{job.rule} {job.name}", f"~ all of {job.rule.partition('_')[0]}", "~~ the build"):
            rows[key][:4] += needs.cpu_s, job.cpu_s, needs.disk_bytes / 1e6, job.disk_bytes / 1e6
            rows[key][4:] = np.maximum(rows[key][4:], (needs.memory_mb, job.memory_mb))
    print(f"{'planned / measured':34}{'CPU (s)':>22}{'disk (MB)':>24}{'memory (MB)':>24}")
    for key, row in sorted(rows.items()):
        print(f"{key.strip('~ '):34}", *(f"{a:8.1f} /{b:7.1f} ={a / b:5.2f}" for a, b in row.reshape(3, 2)))


def fitted_rates(config, jobs):
    """Least squares on relative errors, with long jobs counting for more."""
    build = Build(config)
    works = [build.work(job.rule, job.wildcards) for job in jobs]
    counts = [work.counts(min(work.most_threads, CORES)) for work in works]
    names = sorted({name for each in counts for name in each})
    seconds = np.array([job.cpu_s for job in jobs])
    matrix = np.array([[each.get(name, 0) for name in names] for each in counts]) / seconds[:, None] ** 0.75
    scale = matrix.max(axis=0)
    rates = nnls(matrix / scale, seconds**0.25)[0] / scale
    return {name: float(f"{rate:.3g}") for name, rate in zip(names, rates, strict=True)}


def fit():
    config, before = full_config(ROOT / "benchmarks/builds/fitted.yaml"), probe_seconds()
    jobs, after = measure(config, CORES), probe_seconds()
    probes = {family: round(mean([before[family], after[family]]), 4) for family in before}
    costs = {"probes": probes, "rates": fitted_rates(config, jobs)}
    (ROOT / "src/farfield/data/costs.json").write_text(json.dumps(costs, indent=2) + "\n")
    compare(config, jobs)


def check(path=ROOT / "benchmarks/builds/unseen.yaml"):
    print("slowness:", {family: round(ratio, 2) for family, ratio in calibrate().items()})
    config = full_config(path)
    compare(config, measure(config, CORES))


def planning():
    for times in (1, 100):
        config = full_config(ROOT / "config/paper.yaml")
        for part, sites in (("infrasound", 162), ("ocean", 300), ("footprint", 100)):
            config[part]["datasets"]["global"]["sites"] = {"count": times * sites}
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            yaml.safe_dump(config, file)
            command = [FARFIELD, "plan", "--json", "--configfile", file.name]
            jobs = json.loads(subprocess.check_output(command))["total"]["jobs"]
            took_s = median_seconds(partial(subprocess.check_output, command), 3)
        print(f"the papers' sites x {times}: {jobs:,} jobs planned in {took_s:.1f} s")


if __name__ == "__main__":
    {"fit": fit, "check": check, "planning": planning}[sys.argv[1]](*sys.argv[2:])
