"""Stream batches of examples from a dataset, through a buffer of fixed size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from farfield.factory.store import Dataset
from farfield.learning.config import BUFFER_BYTES

Batch = dict[str, torch.Tensor]
# Builds a batch from variables[sample, ...] and each example's sample and column.
Collate = Callable[[Mapping[str, np.ndarray], np.ndarray, np.ndarray], Batch]

_SAMPLES_PER_BLOCK, _BLOCKS_THAT_MIX = 4, 16


class Picks(NamedTuple):
    """The examples of one batch."""

    samples: np.ndarray
    columns: np.ndarray


class Buffer(NamedTuple):
    """Rising sample numbers, and their variables."""

    samples: np.ndarray
    variables: dict[str, np.ndarray]


@dataclass(frozen=True)
class Examples:
    """The examples marked in `chosen`, which is [sample, column] and starts at `first_sample`.

    Where one sample gives many examples, `mixed_samples` are buffered together however large they are.
    """

    dataset: Dataset
    variables: Sequence[str]
    collate: Collate
    chosen: np.ndarray
    first_sample: int = 0
    mixed_samples: int = 1

    def __len__(self) -> int:
        return int(self.chosen.sum())

    @cached_property
    def _most_buffered(self) -> int:
        sample_bytes = sum(self.dataset.rows(name, np.zeros(1, int)).nbytes for name in self.variables)
        return max(BUFFER_BYTES // sample_bytes, self.mixed_samples)

    def _parts(self, size: int, random: np.random.Generator | None) -> list[np.ndarray]:
        """The samples of each buffer. With `random`, each is drawn from all over the dataset."""
        samples, most = np.flatnonzero(self.chosen.any(axis=1)) + self.first_sample, self._most_buffered
        if not len(samples):
            return []
        if random is not None:
            in_block = _SAMPLES_PER_BLOCK if most >= _SAMPLES_PER_BLOCK * _BLOCKS_THAT_MIX else 1
            block = np.arange(len(samples)) // in_block
            samples = samples[np.argsort(random.permutation(block[-1] + 1)[block], kind="stable")]
        if self.chosen.shape[1] > 1 or len(samples) <= most:
            return [*map(np.sort, np.array_split(samples, -(-len(samples) // most)))]
        whole_batches = max(most // size, 1) * size
        return [*map(np.sort, np.split(samples, range(whole_batches, len(samples), whole_batches)))]

    def read(self, samples: np.ndarray) -> Buffer:
        return Buffer(samples, {name: self.dataset.rows(name, samples) for name in self.variables})

    def buffers(self) -> Iterator[Buffer]:
        return map(self.read, self._parts(1, None))

    def plan(
        self, size: int, random: np.random.Generator | None = None, share_inputs: bool = True
    ) -> Iterator[tuple[np.ndarray, list[Picks]]]:
        """Each buffer's samples and batches: in order and complete; or shuffled, and less a short batch at its end."""
        for number, samples in enumerate(self._parts(size, random)):
            rows, columns = np.nonzero(self.chosen[samples - self.first_sample])
            order = np.arange(len(rows))
            if random is not None:
                keys = random.permutation(len(samples))[rows] if share_inputs else random.permutation(len(rows))
                order = np.argsort(keys, kind="stable")[: max(len(rows) - len(rows) % size, 0 if number else size)]
            batches = (order[first : first + size] for first in range(0, len(order), size))
            if len(order):
                yield samples, [Picks(samples[rows[picked]], columns[picked]) for picked in batches]

    def batch(self, buffer: Buffer, picks: Picks) -> Batch:
        batch = self.collate(buffer.variables, np.searchsorted(buffer.samples, picks.samples), picks.columns)
        return batch | {"sample": torch.from_numpy(picks.samples), "column": torch.from_numpy(picks.columns)}

    def batches(
        self, size: int, random: np.random.Generator | None = None, share_inputs: bool = True
    ) -> Iterator[Batch]:
        for samples, batches in self.plan(size, random, share_inputs):
            buffer = self.read(samples)
            yield from (self.batch(buffer, picks) for picks in batches)
            del buffer  # before the next is read
