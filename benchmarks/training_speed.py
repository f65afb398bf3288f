"""Train the three papers' networks for a few epochs: examples a second, and the share of time spent waiting for data.

    python benchmarks/training_speed.py [--gpus 2] [--small]

The datasets have the papers' shapes, with cheap physics, and are several times the loader's buffer. They take five
core-minutes. `--small` is for a machine with no GPU. The exit status is 1 if a GPU waited for 10 % of the time or more.
"""

import argparse
import csv
import sys
from statistics import median

import torch
from measured_builds import built, full_config
from timing import ROOT

from farfield.factory.fanout import available_cores

MODELS = {"infrasound": "crnn", "ocean": "histogram", "footprint": "footnet"}
MOST_WAITING_PERCENT = 10


def config_for(small):
    def counts(few, many, members):
        return {"sites": {"count": few if small else many, "grid_step_deg": None}, "members": members}

    datasets = {
        "infrasound": counts(2, 50, 1 if small else 5) | {"frequencies_hz": [0.02, 0.03, 0.04, 0.05, 0.06]},
        "ocean": counts(20, 450, 2) | {"cases": {"candidates": 450, "frequency_hz": [20, 30]}},
        "footprint": counts(4, 30, 3 if small else 20) | {"hours": 2, "particles": 100},
    }
    brief = {"training": {"max_epochs": 2 if small else 5}}
    changes = {part: {"datasets": {"global": datasets[part]}, "models": {name: brief}} for part, name in MODELS.items()}
    if small:
        changes["footprint"]["models"]["footnet"] = {
            "split": {"validation": 0.4},
            "training": {"max_epochs": 2, "batch_size": 2},
        }
    return full_config(ROOT / "config/paper.yaml", changes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, default=1)
    parser.add_argument("--small", action="store_true")
    options, on_gpu, waits = parser.parse_args(), torch.cuda.is_available(), []
    print("on", f"{options.gpus} x {torch.cuda.get_device_name()}" if on_gpu else f"{available_cores()} cores, no GPU")
    for part, name in MODELS.items():
        run = f"results/paper/{part}/models/{name}/runs/0"
        with built(config_for(options.small) | {"gpus": options.gpus}, available_cores(), f"{run}.safetensors") as done:
            _warm_up, *epochs = csv.DictReader((done[0] / f"{run}.curves/curves.csv").read_text().splitlines())
        rate, waiting = (
            median(float(e[key]) for e in epochs) for key in ("examples_per_s", "waiting_for_data_percent")
        )
        print(f"{part}: {rate:,.2f} examples a second, waiting for data {waiting:.1f} % of the time")
        waits.append(waiting)
    sys.exit(on_gpu and max(waits) >= MOST_WAITING_PERCENT)


if __name__ == "__main__":
    main()
