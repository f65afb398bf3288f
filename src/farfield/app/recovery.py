"""Who is running a build here, so that the next one can clear up after one that was killed."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import psutil

from farfield.factory.checksums import RECORDS
from farfield.files.atomic import read_json, write_json

_OWNERS, _SNAKEMAKES_LOCKS = RECORDS / "owners", Path(".snakemake/locks")
_VARIABLE = "FARFIELD_BUILD"  # every job inherits it, on Slurm too


class Owner:
    """This process's record. It also carries the planned build to the jobs, so that later edits cannot reach them."""

    def __init__(self, planned: dict[str, Any]) -> None:
        self._path = (_OWNERS / f"{uuid.uuid4().hex}.json").absolute()
        self._record = {"host": socket.gethostname(), "pid": os.getpid(), "slurm_name": None, "planned": planned}
        write_json(self._path, self._record)
        os.environ[_VARIABLE] = str(self._path)

    def submits_as(self, slurm_name: str) -> None:
        write_json(self._path, self._record | {"slurm_name": slurm_name})

    def leave(self) -> None:
        del os.environ[_VARIABLE]
        self._path.unlink(missing_ok=True)


def planned_by_owner() -> dict[str, Any] | None:
    path = Path(os.environ.get(_VARIABLE, ""))
    return read_json(path)["planned"] if path.is_file() else None


def clear_up(other_hosts_are_dead: bool = False) -> None:
    """Stop the jobs of dead owners, which would duplicate ours. If no live one is left, Snakemake's lock is stale."""
    owners = {path.absolute(): read_json(path) for path in _OWNERS.glob("[0-9a-f]*.json")}
    here = socket.gethostname()
    dead = [
        path
        for path, owner in owners.items()
        if (not _is_alive(owner["pid"]) if owner["host"] == here else other_hosts_are_dead)
    ]
    for path in dead:
        print("An earlier build was killed. Stopping any jobs that it left.", file=sys.stderr)
        _stop_jobs(path, owners[path]["slurm_name"])
    if dead and len(dead) == len(owners) and _SNAKEMAKES_LOCKS.exists():
        shutil.rmtree(_SNAKEMAKES_LOCKS)
    for path in dead:
        path.unlink()


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _stop_jobs(owner: Path, slurm_name: str | None) -> None:
    if slurm_name:
        subprocess.run(["scancel", "--me", f"--name={slurm_name}"], check=True)
        queue = ["squeue", "--me", "--noheader", f"--name={slurm_name}"]
        while subprocess.run(queue, check=True, capture_output=True).stdout.strip():
            time.sleep(1)  # a dying job removes its output, which may by then be ours
    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get(_VARIABLE) == str(owner) and process.pid != os.getpid():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
