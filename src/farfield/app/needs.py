"""What a job asks of the machine or of Slurm, from its work."""

import math
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from farfield.app.build import Build
from farfield.factory.cost import Rates
from farfield.files.errors import InputError

SHARD_MINUTES = (10, 60)
RESOURCES = ("runtime", "mem_mb", "gpu", "gpu_model", "slurm_partition", "nodes")
_AIMED_S = 30 * 60  # a cluster's job gets the fewest cores that finish it in this, as small jobs start sooner
# On one machine the aim is this over its cores. Short jobs do better side by side, as each starts up on one core.
_LOCAL_AIM_CORE_S = 6 * 60
_CORES_A_GPU, _GPU_RUNTIME_MB = 4, 4000
# Margins for slower nodes and for the cost model's own error. The least time covers compiling, and a slow start.
_TIME_MARGIN, _LEAST_MINUTES, _MEMORY_MARGIN, _SNAKEMAKE_MB = 3, 10, 1.5, 500


@dataclass(frozen=True)
class Needs:
    threads: int
    gpus: int
    cpu_s: float
    wall_s: float
    memory_mb: float
    disk_bytes: float


def local_gpus() -> int:
    present = len([*Path("/dev").glob("nvidia[0-9]*")])
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(present))))
    return min(present, len({*visible.split(",")} - {"", "-1"}))


def _largest_node_mb(partition: str | None) -> float:
    if not shutil.which("sinfo"):
        return math.inf
    command = ["sinfo", "--noheader", "--exact", "--format=%P %m", *[f"--partition={partition}"] * bool(partition)]
    nodes = [line.split() for line in subprocess.run(command, capture_output=True, text=True).stdout.splitlines()]
    return max((int(mb) for name, mb in nodes if partition or name.endswith("*")), default=math.inf)


class Site:
    """Where a build runs: on this machine, with so many cores, or on Slurm."""

    def __init__(self, build: Build, on_slurm: bool, cores: int | None = None) -> None:
        self.build, self.on_slurm, self.rates = build, on_slurm, Rates()
        self.gpus = build.config.gpus if on_slurm else min(build.config.gpus, local_gpus())
        self._most_threads = min(build.config.threads, cores or build.config.threads)
        self._aimed_s = _AIMED_S if on_slurm else _LOCAL_AIM_CORE_S / (cores or build.config.threads)
        self._known: dict[tuple, Needs] = {}
        self._largest_node_mb = cache(_largest_node_mb)  # Snakemake asks for each resource apart
        text = os.environ.get("FARFIELD_MAX_HOURS") or "24"
        try:
            self.most_minutes = max(round(60 * float(text)), 1)
        except OverflowError, ValueError:
            raise InputError(f"FARFIELD_MAX_HOURS is {text!r}; give a number of hours") from None

    def needs(self, rule: str, wildcards: Mapping[str, str]) -> Needs:
        key = rule, *wildcards.items()
        if key not in self._known:
            self._known[key] = self._needs(rule, wildcards)
        return self._known[key]

    def _needs(self, rule: str, wildcards: Mapping[str, str]) -> Needs:
        work = self.build.work(rule, wildcards)
        alone_s = self.rates.seconds(work.counts(1))
        start_s = self.rates.seconds({name: count for name, count in work.operations.items() if "start" in name})
        if self.gpus and work.gpu_s and (work.trains or alone_s > _AIMED_S):
            gpus = self.gpus if work.trains and not rule.endswith("tune") else 1
            threads, wall_s = min(_CORES_A_GPU * gpus, self._most_threads), start_s + work.gpu_s / gpus
            return Needs(
                threads, gpus, threads * wall_s, wall_s, gpus * (work.host_mb + _GPU_RUNTIME_MB), work.disk_bytes
            )
        threads = min(work.most_threads, self._most_threads, math.ceil(alone_s / self._aimed_s))
        cpu_s, memory_mb = self.rates.seconds(work.counts(threads)), work.memory_mb + threads * work.thread_memory_mb
        return Needs(threads, 0, cpu_s, start_s + (cpu_s - start_s) / threads, memory_mb, work.disk_bytes)

    def resources(self, rule: str, wildcards: Mapping[str, str], attempt: int) -> dict[str, int | str | None]:
        """By Snakemake's names. Each retry asks for twice the time, and half as much memory again."""
        needs = self.needs(rule, wildcards)
        minutes = max(_TIME_MARGIN * needs.wall_s / 60, _LEAST_MINUTES) * 2 ** (attempt - 1)
        partition, model = os.environ.get("SBATCH_PARTITION"), None
        if needs.gpus:
            partition = os.environ.get("FARFIELD_GPU_PARTITION", "gpu")
            model = os.environ.get("FARFIELD_GPU_MODEL", "a100")
        memory_mb = needs.memory_mb * _MEMORY_MARGIN + _SNAKEMAKE_MB
        if attempt > 1:  # Slurm would refuse more than a node has, and the last try may only have lacked time
            most_mb = self._largest_node_mb(partition) if self.on_slurm else math.inf
            memory_mb = max(min(memory_mb * 1.5 ** (attempt - 1), most_mb), memory_mb)
        return {
            "runtime": min(math.ceil(minutes), self.most_minutes),
            "mem_mb": math.ceil(memory_mb),
            "gpu": needs.gpus or None,
            "gpu_model": (model or None) if self.on_slurm else None,
            "slurm_partition": (partition or None) if self.on_slurm else None,
            "nodes": 1 if self.on_slurm and needs.gpus > 1 else None,
        }

    def check_gpu_request(self, jobs: Iterable[tuple[str, Mapping[str, str]]]) -> None:
        """Ask Slurm now, as the first training may be submitted only hours later."""
        asked = next((each for job in jobs if (each := self.resources(*job, 1))["gpu"]), None)
        if asked is None:
            return
        gpus = ":".join(str(asked[key]) for key in ("gpu_model", "gpu") if asked[key])
        options = [
            f"--gpus={gpus}",
            "--time=1",
            *[f"--partition={asked['slurm_partition']}"] * bool(asked["slurm_partition"]),
        ]
        done = subprocess.run(
            ["sbatch", "--test-only", *options, "--wrap=true"], capture_output=True, text=True, check=False
        )
        if done.returncode:
            print(
                f"warning: Slurm refuses {' '.join(options)} ({' '.join(done.stderr.split())}); "
                "set FARFIELD_GPU_PARTITION and FARFIELD_GPU_MODEL, or give --config gpus=0",
                file=sys.stderr,
            )
