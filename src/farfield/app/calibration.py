"""Time a little of each kind of work on this machine, beside the machine that the cost model was fitted on."""

import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

from farfield.app.build import PARTS, Build
from farfield.factory.cost import CALIBRATION, reference
from farfield.factory.simulation import for_sites
from farfield.files.atomic import write_json

_REPEATS = 5
# For each family: a part, and a dataset whose samples spend most of their time in that part's kernel.
_SAMPLES: dict[str, tuple[str, dict[str, Any]]] = {
    "air": ("infrasound", {"directions_deg": [90], "accuracy": "standard"}),
    "water": ("ocean", {"cases": {"candidates": 2, "frequency_hz": [400, 400], "range_km": [80, 80]}}),
    "particles": ("footprint", {"particles": 1000, "hours": 24}),
}


def calibrate() -> dict[str, float]:
    """Each family's time over the reference's, which is also saved for later plans."""
    slowness = {family: seconds / reference()["probes"][family] for family, seconds in probe_seconds().items()}
    write_json(CALIBRATION, {"machine": platform.node(), "slowness": slowness})
    return slowness


def probe_seconds() -> dict[str, float]:
    probes = {family: _sample(*given) for family, given in _SAMPLES.items()} | {"python": _imports, "torch": _layers()}
    rounds = [{family: _cpu_seconds(probe) for family, probe in probes.items()} for _ in range(_REPEATS + 1)]
    return {family: median(each[family] for each in rounds[1:]) for family in probes}  # the first compiles


def _cpu_seconds(work: Callable[[], object]) -> float:
    def used_s() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start_s = used_s()
    work()
    return used_s() - start_s


def _sample(part: str, dataset: dict[str, Any]) -> Callable[[], object]:
    config: dict[str, Any] = {each: {"datasets": {}, "models": {}} for each in PARTS}
    config[part]["datasets"]["probe"] = dataset | {"sites": {"count": 2}}
    stages, pipeline = Build(config).parts[part].stages, import_module(f"farfield.{part}.pipeline")
    settings = stages["simulate", "probe"].content
    if ("cases", "probe") in stages:
        settings = settings | {"cases": pipeline.draw_cases(settings)}
    return partial(pipeline.SIMULATOR(for_sites(settings, range(1))).samples, 0, 0)


def _imports() -> None:
    subprocess.run([sys.executable, "-c", "import numba, xarray"], check=True)


def _layers() -> Callable[[], object]:
    import torch
    from torch import nn

    torch.set_num_threads(1)
    layers = nn.Sequential(nn.Conv2d(16, 64, 3), nn.Tanh(), nn.MaxPool2d(2), nn.Conv2d(64, 64, 3), nn.ReLU())
    maps = torch.ones(16, 16, 64, 64).contiguous(memory_format=torch.channels_last)
    return lambda: [layers(maps).sum().backward() for _ in range(4)]
