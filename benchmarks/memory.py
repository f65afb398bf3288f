"""The peak memory and the CPU time of every rule, as its dataset grows tenfold.

python benchmarks/memory.py           the demo's datasets, and ten times their sites; about 25 minutes
python benchmarks/memory.py tools     the maps', casts' and locating rules, on usual and tenfold work; about 10 minutes
python benchmarks/memory.py RESULTS   the models' rules alone, on a finished demo's datasets repeated 3 and 30 times

The demo's datasets do not fill the loader's buffer, so the second shows what remains once it is full. Solves are kept
cheap and epochs few, as neither bears on how memory grows.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import netCDF4
import numpy as np
from measured_builds import full_config, measure
from timing import FARFIELD, ROOT

from farfield.app.build import PARTS, Build
from farfield.earth.geodesics import towards
from farfield.locate.simulation import Wave

sys.path.insert(0, str(ROOT / "tests"))
from array_samples import stream_of

BRIEF = {"training": {"max_epochs": 1}}
CHEAP = {
    "infrasound": {
        "datasets": {"global": {"frequencies_hz": [0.02, 0.03, 0.04, 0.05, 0.06]}},
        "models": {"crnn": BRIEF | {"uncertainty": {"dropout_passes": 4}}},
        "maps": None,
    },
    "ocean": {
        "datasets": {"global": {"members": 4, "cases": {"frequency_hz": [20, 30]}}},
        "models": {"histogram": BRIEF | {"runs": 2, "tuning_trials": 1}, "ln3": None, "emulator": None},
    },
    "footprint": {"datasets": {"global": {"hours": 1, "particles": 50}}, "models": {"footnet": BRIEF | {"runs": 1}}},
    "casts": None,
    "locate": None,
}


def usage(times):
    """Each rule's peak memory in MB, and the CPU seconds of all its jobs."""
    config = full_config(CHEAP)
    for part in PARTS:
        config[part]["datasets"]["global"]["sites"]["count"] *= times
    return usage_of(config)


def tools_usage(times, folder):
    """Of other places and sizes than the demo's. The event is three arrays' records, of 20 minutes times `times`."""
    event = Path(folder, f"event{times}")
    event.mkdir()
    for number, place in enumerate(((46.5, 9), (49, 10), (47, 13))):
        azimuth_deg, range_km = towards(*place, 48, 11)
        waves = [Wave(float(azimuth_deg), 3, 1200 * each + float(range_km) / 0.3, 12) for each in range(times)]
        for trace in stream_of(waves, duration_s=1200 * times, place=place, name=f"A{number}", seed=number):
            trace.write(f"{event}/{trace.id}.sac", format="SAC")
    maps = {
        "date": "2023-08-09",
        "loss": {"latitude": -38, "longitude": 62, "azimuth_step_deg": 10 / times},
        "detectability": {"members": times, "step_deg": 4, "range_km": 3000},
    }
    empty = {part: {key: dict.fromkeys(full_config()[part][key]) for key in ("datasets", "models")} for part in PARTS}
    own = {"casts": {"simulated": 50 * times}, "locate": {"event": str(event), "study_trials": 4 * times}}
    return usage_of(full_config(empty, own | {"infrasound": {"maps": maps}}))


def usage_of(config):
    used = defaultdict(lambda: (0, 0))
    for job in measure(config, 2):
        used[job.rule] = max(used[job.rule][0], job.memory_mb), used[job.rule][1] + job.cpu_s
    return used


def repeat(source, target, times):
    """Each copy of a sample is at a site of its own."""
    with netCDF4.Dataset(source) as small, netCDF4.Dataset(target, "w") as large:
        count = small.dimensions["sample"].size
        large.setncatts(small.__dict__ | {"sites": small.sites * times})
        for name, dimension in small.dimensions.items():
            large.createDimension(name, dimension.size * (times if name == "sample" else 1))
        for name, variable in small.variables.items():
            about = variable.__dict__
            copy = large.createVariable(
                name, variable.dtype, variable.dimensions, fill_value=about.pop("_FillValue", None)
            )
            copy.setncatts(about)
            for each in (variable, copy):
                each.set_auto_maskandscale(False)
            values = variable[...]
            if "sample" not in variable.dimensions:
                copy[...] = values
            for number in range(times * ("sample" in variable.dimensions)):
                own = {
                    "site": lambda v, n: np.array([f"{x} {n}" for x in v], object),
                    "site_index": lambda v, n: v + n * small.sites,
                }
                copy[number * count : (number + 1) * count] = own[name](values, number) if name in own else values


def repeated_usage(results, times):
    used = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, part in Build(full_config(CHEAP)).parts.items():
            repeat(results / f"demo/{name}/datasets/global/dataset.nc", "data.nc", times)
            arguments = {
                "tune": ["data.nc", "-o", "tuning.json"],
                "train": ["data.nc", "-o", "run.safetensors"],
                "evaluate": ["data.nc", "run.safetensors", "--model", "model.safetensors", "-o", "scores"],
                "uncertainty": ["model.safetensors", "data.nc", "-o", "spread"],
            }
            for (stage, _), settings in part.stages.items():
                if stage in arguments:
                    settings.freeze()
                    command = [FARFIELD, "stage", stage, settings.path, *arguments[stage], "--threads", "1"]
                    said = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr
                    cpu_s, memory_mb = re.findall(r"([\d.]+) s of CPU and (\d+) MB", said)[-1]
                    used[f"{name}_{stage}"] = float(memory_mb), float(cpu_s)
    return used


if __name__ == "__main__":
    if sys.argv[1:] == ["tools"]:
        with tempfile.TemporaryDirectory() as scratch:
            small, large = (tools_usage(times, scratch) for times in (1, 10))
    elif sys.argv[1:]:
        small, large = (repeated_usage(Path(sys.argv[1]).absolute(), times) for times in (3, 30))
    else:
        small, large = usage(1), usage(10)
    for rule in sorted(small):
        pairs = zip(small[rule], large[rule], ("MB", "s"), strict=True)
        print(f"{rule:24}", *(f"{a:6.0f}{b:6.0f} {unit:2}{b / a:6.2f}" for a, b, unit in pairs))
