"""Join a dataset to the emulator."""

from collections.abc import Mapping

import numpy as np
import torch

from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.learning.batches import Batch, Examples
from farfield.ocean.config import emulator_mixed_cases

INPUTS = ("features", "member_db", "member_traits")


def emulator_examples(dataset: Dataset, chosen: np.ndarray, first_case: int = 0) -> Examples:
    """`chosen` is [case, pick], where a case's picks are its examples in order."""
    if INPUTS[0] not in dataset.sampled_variables():
        raise InputError(
            f"{dataset.path}: lacks the features that the emulator reads; build it again with this release"
        )

    def collate(variables: Mapping[str, np.ndarray], cases: np.ndarray, picks: np.ndarray) -> Batch:
        arrays = variables["features"][cases, picks], variables["member_db"][cases, picks]
        return dict(zip(INPUTS, map(torch.from_numpy, (*arrays, variables["member_traits"][cases])), strict=True))

    return Examples(dataset, INPUTS, collate, chosen, first_case, emulator_mixed_cases(chosen.shape[1]))


def as_picks(marked: np.ndarray, example: np.ndarray) -> np.ndarray:
    """From [case, range, level] to [case, pick]."""
    picks = np.zeros((len(example), example.sum(axis=(1, 2)).max()), bool)
    for row, own, is_example in zip(picks, marked, example, strict=True):
        row[: is_example.sum()] = own[is_example]
    return picks
