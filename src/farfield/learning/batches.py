"""Stream batches of examples from a dataset, through a buffer of fixed size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from farfield.factory.store import Dataset

Batch = dict[str, torch.Tensor]
# Builds a batch from variables[sample, ...] and each example's sample and column.
Collate = Callable[[Mapping[str, np.ndarray], np.ndarray, np.ndarray], Batch]

BUFFER_BYTES = 256_000_000
_SAMPLES_PER_BLOCK = 4


@dataclass(frozen=True)
class Examples:
    """The examples marked in `chosen`, which is [sample, column]."""

    dataset: Dataset
    variables: Sequence[str]
    collate: Collate
    chosen: np.ndarray

    def __len__(self) -> int:
        return int(self.chosen.sum())

    def buffers(self, random: np.random.Generator | None = None) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Sample numbers and their variables. With `random`, each buffer is drawn from all over the dataset."""
        samples = np.flatnonzero(self.chosen.any(axis=1))
        if not len(samples):
            return
        if random is not None:
            block = np.arange(len(samples)) // _SAMPLES_PER_BLOCK
            samples = samples[np.argsort(random.permutation(block[-1] + 1)[block], kind="stable")]
        sample_bytes = sum(self.dataset.rows(name, samples[:1]).nbytes for name in self.variables)
        for part in np.array_split(samples, min(len(samples), -(-len(samples) * sample_bytes // BUFFER_BYTES))):
            rising = np.sort(part)
            yield rising, {name: self.dataset.rows(name, rising) for name in self.variables}

    def batches(
        self, size: int, random: np.random.Generator | None = None, share_inputs: bool = True
    ) -> Iterator[Batch]:
        """In order and complete; or with `random` shuffled, and without each buffer's last, short batch."""
        for samples, variables in self.buffers(random):
            rows, columns = np.nonzero(self.chosen[samples])
            order = np.arange(len(rows))
            if random is not None:
                keys = random.permutation(len(samples))[rows] if share_inputs else random.permutation(len(rows))
                order = np.argsort(keys, kind="stable")[: max(len(rows) - len(rows) % size, size)]
            for first in range(0, len(order), size):
                picked = order[first : first + size]
                batch = self.collate(variables, rows[picked], columns[picked])
                yield batch | {
                    "sample": torch.from_numpy(samples[rows[picked]]),
                    "column": torch.from_numpy(columns[picked]),
                }
