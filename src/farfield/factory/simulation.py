"""Build one shard of any part: solve each site and member, and record those that fail."""

import json
import pickle
import uuid
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar

import numpy as np

from farfield.factory.checksums import require_unchanged, seal
from farfield.factory.fanout import Workers, fan_out, worker_count
from farfield.factory.settings import recorded
from farfield.factory.shards import FAILED_SUFFIX, Shard, ShardFolder
from farfield.factory.store import Variable, packed, sample_bytes, write_samples
from farfield.files.atomic import atomic_path, write_json
from farfield.files.errors import InputError
from farfield.files.outputs import NETCDF_LOCK
from farfield.files.provenance import provenance

# Between writes: enough tasks that the wait for the slowest is small, as long as their results fit.
_TASKS_A_WORKER, _BYTES_A_WORKER, _MOST_BYTES = (4, 200), 8_000_000, 1_000_000_000
_SITES_KEPT, _LONGEST_CAUSE = 16, 400
_Block = dict[str, np.ndarray]


class Simulator:
    """What a part must supply. It is made from frozen settings alone, so any process can make its own."""

    code_version: ClassVar[int]
    title: ClassVar[str]
    variables: Mapping[str, Variable]
    axes: dict[str, np.ndarray]
    comment: str
    rows = 1  # samples of each site and member

    def __init__(self, settings: Mapping[str, Any]) -> None:
        if settings["code_version"] != self.code_version:
            raise InputError("this Farfield is not the version that planned the build; install that one everywhere")
        listed = settings["sites"].get("list", {}).values()
        for owner in (settings, *listed):
            require_unchanged(owner["checksums"])
        self.settings, self.from_files = settings, any(site["file"] for site in listed)
        self._prepared: OrderedDict[int, Any] = OrderedDict()

    def site_name(self, index: int) -> str:
        raise NotImplementedError

    def prepare(self, index: int) -> Any:
        """What a site's members share."""
        raise NotImplementedError

    def solve(self, prepared: Any, index: int, member: int) -> list[dict[str, Any]]:
        """The values of each of the `rows` samples. Many threads call this at once."""
        raise NotImplementedError

    def samples(self, index: int, member: int) -> _Block:
        """As they are stored."""
        with NETCDF_LOCK:  # preparing may read netCDF files
            if index not in self._prepared:
                self._prepared[index] = self.prepare(index)
                if len(self._prepared) > _SITES_KEPT:
                    self._prepared.popitem(last=False)
            prepared = self._prepared[index]
        solved = [row | {"site_index": index, "member": member} for row in self.solve(prepared, index, member)]
        block = {name: np.array([row[name] for row in solved]) for name in solved[0]}
        for name, values in block.items():
            if values.dtype.kind == "f" and not (self.variables[name].may_be_missing or np.isfinite(values).all()):
                raise InputError(f"{name} is not finite")
        return {name: packed(values, self.variables[name]) for name, values in block.items()}


@dataclass(frozen=True, order=True)
class Failure:
    site_index: int
    member: int
    site: str
    cause: str

    def __str__(self) -> str:
        return f"site {self.site_index} ({self.site}), member {self.member}: {self.cause}"


def too_many(failures: list[Failure], allowed: int, folder: Path) -> InputError:
    first = failures[0]
    return InputError(
        f"{folder}: {len(failures)} failed, and max_failed_percent allows {allowed}. The first is {first}. "
        f"To run it alone: farfield retry {folder} --site {first.site_index} --member {first.member}"
    )


def for_sites(settings: Mapping[str, Any], sites: range) -> dict[str, Any]:
    """The settings with their long lists cut to these sites, as they travel with every task."""
    cut = {**settings, "sites": {**settings["sites"]}}
    for owner, key in ((cut["sites"], "list"), (cut, "cases")):
        if key in owner:
            if sites.stop > len(owner[key]):
                raise InputError(f"there is no site {sites[-1]}; the last is {len(owner[key]) - 1}")
            owner[key] = {index: owner[key][index] for index in sites}
    return cut


def simulate(
    kind: type[Simulator],
    settings: Mapping[str, Any],
    target: Path,
    workers: Workers = None,
    allowed_failures: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> list[Failure]:
    """Build the shard that the target's name describes. Past the allowed failures it stops, and only lists them."""
    shard, failed_list = Shard.named(target.stem), target.with_suffix(FAILED_SUFFIX)
    if shard.digest and target != ShardFolder(target.parent, settings).path_of(shard):
        raise InputError(f"{target}: is not a shard of these settings; run snakemake again")
    own = for_sites(settings, shard.sites)
    # A number of its own keeps a long-lived worker from reusing a simulator whose files have since changed.
    recipe = pickle.dumps((kind, own, uuid.uuid4()))
    simulator, failures = _simulator(recipe), list[Failure]()
    about = provenance(kind.title, recorded(own, own["sites"].get("list", {}).values()))
    about |= {"part": settings["part"], "comment": simulator.comment}
    task_bytes = simulator.rows * sample_bytes(simulator.variables, simulator.axes)

    def blocks() -> Iterator[tuple[int, _Block]]:
        done = 0
        while done < shard.size:
            size = worker_count(workers) * int(np.clip(_BYTES_A_WORKER // task_bytes, *_TASKS_A_WORKER))
            stop = min(done + max(min(size, _MOST_BYTES // task_bytes), 1), shard.size)
            places = (divmod(task, len(shard.members)) for task in range(done, stop))
            tasks = [(shard.sites[site], shard.members[member]) for site, member in places]
            results = fan_out(partial(_attempt, recipe), tasks, workers)
            failures.extend(result for result in results if isinstance(result, Failure))
            if len(failures) > allowed_failures:
                write_json(failed_list, [*map(asdict, failures)])
                raise too_many(failures, allowed_failures, target.parent.parent)
            for first, block in _joined(results):
                yield (done + first) * simulator.rows, block
            done = stop
            if progress is not None:
                progress(done, shard.size)
        about["failures"] = json.dumps([*map(asdict, failures)])

    with atomic_path(target) as unfinished:
        write_samples(unfinished, simulator.variables, simulator.axes, shard.size * simulator.rows, blocks(), about)
        seal(unfinished)
    failed_list.unlink(missing_ok=True)
    return failures


_making = Lock()


def _simulator(recipe: bytes) -> Simulator:
    with _making:
        return _made(recipe)


@lru_cache(4)
def _made(recipe: bytes) -> Simulator:
    kind, settings, _ = pickle.loads(recipe)
    return kind(settings)


def _attempt(recipe: bytes, task: tuple[int, int]) -> _Block | Failure:
    simulator = _simulator(recipe)
    try:
        return simulator.samples(*task)
    except MemoryError, OSError:
        raise  # the machine's fault, not the sample's: a retry of the job may mend it
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failure(*task, simulator.site_name(task[0]), " ".join(cause.split())[:_LONGEST_CAUSE])


def _joined(results: list[_Block | Failure]) -> Iterator[tuple[int, _Block]]:
    """Each run of successes as one block, with its place among the results."""
    run: list[_Block] = []
    for place, result in enumerate([*results, None]):
        if isinstance(result, dict):
            run.append(result)
        elif run:
            yield place - len(run), {name: np.concatenate([each[name] for each in run]) for name in run[0]}
            run = []
