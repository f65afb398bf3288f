"""The shipped ocean emulator: its scores beside the best box that Area Statistics could have, and its cost.

python benchmarks/ocean_emulator.py scores DATASET [MODEL ...]     a dataset.nc of config/ocean_model.yaml
python benchmarks/ocean_emulator.py speed
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import FARFIELD, median_seconds

from farfield import ocean
from farfield.factory.store import open_dataset
from farfield.ocean import pdfs
from farfield.ocean.options import SHELF_M, model_path
from farfield.ocean.pipeline import evaluate
from farfield.ocean.pipeline.assembly import box_errors
from farfield.ocean.pipeline.held_out import held_out_cases, load_model

# Latitude, longitude, bearing, date and range; frequency and source depth.
JOBS = {
    "deep water, 50 km, 100 Hz": ((33, -72, 110, "2020-02-15", 50), 100, 150),
    "deep water, 100 km, 400 Hz": ((-30, 80, 10, "2020-09-01", 100), 400, 6),
    "a shelf, 100 km, 200 Hz": ((55, 3, 20, "2020-07-15", 100), 200, 5),
    "a shelf, 10 km, 50 Hz": ((40.6, -71, 180, "2020-03-15", 10), 50, 10),
}


def scores(dataset, *models):
    for index, model in enumerate(models or [None]):
        found = evaluate(model_path(model), Path(dataset))
        print(f"\n{model or 'shipped'}, with the box {found['area_box']}")
        for group, rows in ({"all": found["sets"]["both"]} | found["by_water"]).items():
            for band, row in ({"all": rows["all"]} | rows["by_range"]).items():
                if (row["cases"] and "all" in (group, band)) or band == "to 2.5 km":
                    l1 = " ".join(f"{method} {value:.3f}" for method, value in row["mean_l1"].items())
                    print(
                        f"{group}, {band}, {row['cases']} cases: {l1}; ratio {row['ratio_to_area']:.3f}",
                        np.round(row["ratio_interval"], 2),
                    )
        _coverage_and_best_boxes(model_path(model), Path(dataset), with_boxes=not index)


def _coverage_and_best_boxes(model, path, with_boxes):
    """A box chosen on the test cases themselves, for each kind of water, flatters Area Statistics."""
    totals = defaultdict(lambda: defaultdict(float))
    with open_dataset(path) as dataset:
        for case in held_out_cases(dataset, *load_model(model, dataset)):
            on_shelf, sums = case.baseline.wet[0] * case.baseline.depth_step_m < SHELF_M[1], {}
            for method, pdf in case.predicted.items():
                low, high = (pdfs.probability_below(case.truth, each) for each in pdfs.percentiles_db(pdf, (5, 95)))
                sums[f"per cent in the 90 % interval of {method}"] = 100 * (high - low).sum()
            counts, near = dataset.rows("counts", np.array([case.index]))[0], case.receivers.range_m[:, None] <= 2500
            for suffix, scored in (("", case.scored), (", to 2.5 km", case.scored & near)):
                boxes = (
                    {"L1 of the best box": box_errors(case.baseline, case.receivers, counts, scored)}
                    if with_boxes
                    else {}
                )
                for group in ("all", "shelves" if on_shelf else "deep water"):
                    for name, value in ({"examples": scored.sum()} | boxes | ({} if suffix else sums)).items():
                        totals[group + suffix][name] += value
    for group, total in sorted(totals.items()):
        examples = total.pop("examples")
        print(
            f"{group}, {examples:.0f} receivers:",
            *(f"{name} {np.min(value) / examples:.3f};" for name, value in total.items()),
        )


def speed():
    for name, (path, frequency_hz, source_m) in JOBS.items():
        calls = {
            "tl": ocean.transmission_loss,
            "pdf": ocean.tl_pdf,
            "pdf --members 8": lambda *job: ocean.tl_pdf(*job, members=8),
        }
        values = zip(
            ("lat", "lon", "bearing", "date", "range", "freq", "source-depth"),
            (*path, frequency_hz, source_m),
            strict=True,
        )
        options = [f"--{option}={value}" for option, value in values]
        for words, call in calls.items():
            library_s = median_seconds(
                lambda c=call, p=path, s=(frequency_hz, source_m): c(ocean.build_environment(*p), *s), 7
            )
            with TemporaryDirectory() as folder:
                command = [FARFIELD, "ocean", *words.split(), *options, "-o", f"{folder}/a.nc"]
                command_s = median_seconds(
                    lambda words=command: subprocess.run(words, check=True, capture_output=True), 1
                )
            print(f"{name}: {words}: {1000 * library_s:.0f} ms in the library, {command_s:.1f} s as a command")


if __name__ == "__main__":
    {each.__name__: each for each in (scores, speed)}[sys.argv[1]](*sys.argv[2:])
