"""What a job costs: its operations, counted from the config, times the seconds that each takes.

An operation is named `family.what`. The rates are fitted on one machine. A calibration scales each family to another.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

from farfield.files.atomic import read_json
from farfield.files.errors import InputError

FAMILIES = ("python", "air", "water", "particles", "torch")
CALIBRATION = Path("results/calibration.json")
# What the libraries take before any data is read. torch is its CUDA build; the CPU's takes 400 MB less.
START_MEMORY_MB = {"netcdf": 140, "numba": 230, "torch": 780, "lightning": 960}
_TORCH_LOSS_A_DOUBLING = 0.2  # its threads wait for each other


@dataclass(frozen=True)
class Work:
    """`memory_mb` grows by `thread_memory_mb` for each thread.

    If it can use a GPU, `gpu_s` is its time on one, and `host_mb` the memory that it then needs outside the GPU.
    """

    operations: Mapping[str, float]
    memory_mb: float
    disk_bytes: float = 0
    most_threads: int = 1
    thread_memory_mb: float = 0
    gpu_s: float = 0
    trains: bool = False
    host_mb: float = 0

    def repeated(self, times: float) -> Work:
        """In one process, which starts once."""
        more = {name: count * (1 if "start" in name else times) for name, count in self.operations.items()}
        return replace(self, operations=more, gpu_s=self.gpu_s * times)

    def counts(self, threads: int) -> dict[str, float]:
        waiting = 1 + _TORCH_LOSS_A_DOUBLING * math.log2(threads)
        return {name: count * (waiting if name.startswith("torch") else 1) for name, count in self.operations.items()}


def summed(*operations: Mapping[str, float]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for each in operations:
        total.update(each)
    return dict(total)


def reference() -> dict[str, Any]:
    """The fitted `rates`, and the seconds that the calibration's `probes` took on the same machine."""
    return read_json(Path(str(resources.files("farfield") / "data/costs.json")))


class Rates:
    def __init__(self) -> None:
        self._seconds = reference()["rates"]
        self.calibrated = CALIBRATION.exists()
        try:
            known = read_json(CALIBRATION)["slowness"] if self.calibrated else dict.fromkeys(FAMILIES, 1)
            self._slowness = {family: float(known[family]) for family in FAMILIES}
        except KeyError, TypeError, ValueError:
            raise InputError(f"{CALIBRATION}: is not a calibration; delete it") from None

    def seconds(self, counts: Mapping[str, float]) -> float:
        return sum(
            count * self._seconds[name] * self._slowness[name.partition(".")[0]] for name, count in counts.items()
        )
