"""Run independent tasks on every core that the process is given."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from farfield.files.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fan_out(task: Callable[[Item], Result], items: Sequence[Item], workers: int | None = None) -> list[Result]:
    """`task` applied to each item, on dask threads, started in order.

    Threads suffice because the kernels release the GIL. Tasks must not touch netCDF files, which are not thread-safe.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}; give 1 or more")
    workers = min(workers or available_cores(), len(items))
    if workers <= 1:
        return [task(item) for item in items]
    import dask.threaded  # a tenth of a second that single runs are spared

    # dask starts independent tasks in descending order of key.
    keys = [f"task-{len(items) - index:09d}" for index in range(len(items))]
    graph = {key: (lambda item=item: task(item),) for key, item in zip(keys, items, strict=True)}
    return list(dask.threaded.get(graph, keys, num_workers=workers, chunksize=1))
