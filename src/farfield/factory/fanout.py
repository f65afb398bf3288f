"""Run independent tasks on every core that the process is given, or on a dask.distributed cluster."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from farfield.files.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

type Workers = int | DaskThreads | Client | None  # a number of threads, a dask scheduler, or every core


@dataclass(frozen=True)
class DaskThreads:
    """dask's local scheduler, called as a cluster is. A shard so runs the same graph on either."""

    count: int

    def nthreads(self) -> dict[str, int]:
        return {"local": self.count}

    def get(self, graph: dict[str, Any], keys: list[str]) -> Any:
        import dask.threaded

        return dask.threaded.get(graph, keys, num_workers=self.count, chunksize=1)


def available_cores() -> int:
    return os.process_cpu_count() or 1


def worker_count(workers: Workers) -> int:
    if workers is None or isinstance(workers, int):
        return workers or available_cores()
    return max(sum(workers.nthreads().values()), 1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices more threads gain nothing, and on a busy machine they cost ten times the work."""
    with _blas_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _blas_pools() -> Any:
    import scipy.linalg  # noqa: F401  it has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def fan_out[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], workers: Workers = None
) -> list[Result]:
    """`task` applied to each item, started in order. A cluster runs a lost worker's tasks again.

    Threads suffice because the kernels release the GIL. Tasks must hold `NETCDF_LOCK` to touch a netCDF file.
    """
    if not (workers is None or isinstance(workers, int)):
        # dask starts independent tasks in descending order of key. Other jobs may share the cluster.
        name = f"task{uuid.uuid4().hex}"
        graph = {f"{name}-{len(items) - index:09d}": (partial(task, item),) for index, item in enumerate(items)}
        return list(workers.get(graph, [*graph]))
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}; give 1 or more")
    workers = min(worker_count(workers), len(items))
    if workers <= 1:
        return [task(item) for item in items]
    # Importing dask would cost a command half a second, as xarray then loads its arrays too.
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(task, items))


@contextmanager
def workers_at(scheduler: str | None, threads: int | None) -> Iterator[Workers]:
    """The cluster at a scheduler's address, or else threads."""
    if scheduler is None:
        count = worker_count(threads)
        yield DaskThreads(count) if count > 1 else count
        return
    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"scheduler: nothing answers at {scheduler}; start `dask scheduler`, or unset it") from None
    with client:
        if not client.nthreads():
            print(f"waiting for a worker to join {scheduler}", flush=True)
        try:
            yield client
        except KilledWorker:
            raise InputError(f"{scheduler}: one sample killed several workers in turn; give them more memory") from None
