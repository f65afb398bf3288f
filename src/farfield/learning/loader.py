"""Feed training with epoch after epoch of batches. For a GPU, threads read and collate ahead of it."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, starmap
from typing import Any

import numpy as np

from farfield.learning.batches import Batch, Buffer, Examples, Picks
from farfield.learning.config import TrainingConfig


class Loader:
    """One process's share of every batch. Iterating gives one epoch, and `waited_s` sums the time that this blocks.

    The epochs are one stream, so that reading runs on across their ends. Without `random` they are all in order.
    """

    def __init__(
        self,
        examples: Examples,
        config: TrainingConfig,
        random: np.random.Generator | None,
        first_epoch: int = 0,
        share: tuple[int, int] = (0, 1),
        threads: int = 0,
        pinned: bool = False,
    ) -> None:
        self._examples, self._config, self._share, self._pinned = examples, config, share, pinned
        self._last: Buffer | None = None
        self.waited_s = 0.0
        self._buffers = _ahead(self._read, self._plans(random, first_epoch), min(threads, 1), 1)
        self._batches = _ahead(self._batch, self._picks(), threads, 3 * threads)

    def __iter__(self) -> Iterator[Batch]:
        while True:
            start_s = time.perf_counter()
            batch = next(self._batches)
            self.waited_s += time.perf_counter() - start_s
            if batch is None:
                return
            yield batch

    def close(self) -> None:
        self._batches.close()
        self._buffers.close()

    def _plans(self, random: np.random.Generator | None, first_epoch: int) -> Iterator[tuple[np.ndarray, list, bool]]:
        """Each buffer's samples and batches, and whether it ends an epoch. Earlier epochs are drawn, but not read."""
        rank, ranks = self._share
        least = 1 if random is None else 2  # in training, batch normalisation needs two examples
        for epoch in count():
            plan = self._examples.plan(self._config.batch_size, random, self._config.share_inputs)
            following = next(plan, None)
            while following is not None:
                (samples, batches), following = following, next(plan, None)
                if ranks > 1:
                    batches = [_own_part(picks, rank, ranks, least) for picks in batches]
                    samples = np.unique(np.concatenate([picks.samples for picks in batches]))
                if epoch >= first_epoch:
                    yield samples, batches, following is None

    def _read(self, samples: np.ndarray, batches: list[Picks], ends_epoch: bool) -> list[tuple[Any, Any]]:
        if self._last is None or not np.array_equal(self._last.samples, samples):  # a small dataset is read once
            self._last = None
            self._last = self._examples.read(samples)
        return [(self._last, picks) for picks in batches] + [(None, None)] * ends_epoch

    def _picks(self) -> Iterator[tuple[Any, Any]]:
        for tasks in self._buffers:
            tasks.reverse()
            while tasks:  # emptied as it goes, so that the buffer is freed before the next is read
                yield tasks.pop()

    def _batch(self, buffer: Buffer | None, picks: Picks) -> Batch | None:
        if buffer is None:
            return None
        batch = self._examples.batch(buffer, picks)
        return {name: value.pin_memory() for name, value in batch.items()} if self._pinned else batch


def _own_part(picks: Picks, rank: int, ranks: int, least: int) -> Picks:
    """Every process must take a step, so a batch that is too short to divide goes whole to each."""
    if len(picks.samples) < least * ranks:
        return picks
    return Picks(*(np.array_split(array, ranks)[rank] for array in picks))


def _ahead(task: Callable[..., Any], arguments: Iterable[tuple], threads: int, depth: int) -> Generator[Any]:
    """The task's results in order, with `depth` more under way."""
    if not threads:
        yield from starmap(task, arguments)
        return
    started: deque[Future] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for each in arguments:
            started.append(pool.submit(task, *each))
            if len(started) > depth:
                yield started.popleft().result()
