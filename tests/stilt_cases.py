"""Compare footprints with stored STILT cases. The tests and `benchmarks/` both use it."""

import csv
from pathlib import Path

import numpy as np
import xarray as xr

from farfield import footprint
from farfield.footprint.scores import log_correlation, overlap

COMMITTED = Path(__file__).parent / "data/footprint"


def read_cases(folder, weather_folder):
    with (folder / "cases.csv").open() as file:
        return {
            case["name"]: case
            | {"met_file": weather_folder / case["met_file"], "footprint": folder / case["footprint"]}
            for case in csv.DictReader(file)
        }


def reference_cases(data):
    return read_cases(data / "footprint/stilt", data / "footprint")


def receptor_of(case):
    return footprint.Receptor(float(case["lat"]), float(case["lon"]), float(case["zagl_m"]), case["time_utc"])


def grid_of(case):
    return [float(case[key]) for key in ("xmn", "xmx", "ymn", "ymx", "res_deg")]


def run_case(case, **options):
    settings = {
        "hours": float(case["hours"]),
        "mixing_depth": "file" if "KMIXD=0" in case["settings"] else "richardson",
    }
    weather = footprint.read_weather(case["met_file"])
    return footprint.compute_footprint(weather, receptor_of(case), grid_of(case), **settings | options)


def likeness(first, second):
    """The ratio of totals, the overlap and log-r of two results' sums over time."""
    a, b = (result.foot.values.sum(axis=0, dtype=float) for result in (first, second))
    return np.array([a.sum() / b.sum(), overlap(a, b), log_correlation(a, b)])


def departures(case, result):
    """The total's relative error, and the overlap and log-r less STILT's own between two seeds."""
    seeds = [1, float(case["seed_overlap"]), float(case["seed_log_r"])]
    return likeness(result, xr.load_dataset(case["footprint"])) - seeds


def tolerance(case):
    return 0.10 if "met_real" in str(case["met_file"]) else 0.05
