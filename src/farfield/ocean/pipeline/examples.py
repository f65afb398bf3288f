"""Join a dataset to the patch networks: batches and folds."""

from collections.abc import Mapping

import numpy as np
import torch

from farfield.factory.seeds import unit_hash
from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.learning.batches import Batch, Examples
from farfield.ocean import pdfs
from farfield.ocean.baseline import RANGE_STEP_M
from farfield.ocean.config import MIXED_CASES, Patch
from farfield.ocean.patches import Fields, network_inputs
from farfield.ocean.pipeline.cases import SETS
from farfield.ocean.pipeline.layout import LEVELS

_FIELDS = ("baseline_tl_db", "wet", "depth_step_m", "frequency_hz")


def examples(dataset: Dataset, chosen: np.ndarray, patch: Patch, first_case: int = 0) -> Examples:
    """The receivers marked in `chosen`, which is [case, range, level]."""
    range_index = np.rint(dataset.whole("range_m") / RANGE_STEP_M).astype(np.int64).clip(1) - 1

    def collate(variables: Mapping[str, np.ndarray], cases: np.ndarray, columns: np.ndarray) -> Batch:
        ranges, levels = np.divmod(columns, LEVELS)
        depths = (
            np.rint(variables["depth_m"][cases, levels] / variables["depth_step_m"][cases]).astype(np.int64).clip(1) - 1
        )
        inputs = network_inputs(
            patch, Fields(*(variables[name] for name in _FIELDS)), cases, range_index[ranges], depths
        )
        pdf = pdfs.normalised(variables["counts"][cases, ranges, levels])
        return {"inputs": torch.from_numpy(inputs), "pdf": torch.from_numpy(pdf)}

    return Examples(
        dataset, (*_FIELDS, "depth_m", "counts"), collate, chosen.reshape(len(chosen), -1), first_case, MIXED_CASES
    )


def fold_of_cases(dataset: Dataset, folds: int, seed: int) -> np.ndarray:
    """The fold that each training case validates, and -1 for a test case. Cases at one site share a fold."""
    site, training = dataset.whole("site"), dataset.whole("set") == SETS[0]
    order = sorted(set(site[training]), key=lambda name: unit_hash(seed, "fold", name))
    if len(order) < folds:
        raise InputError(
            f"{dataset.path}: {len(order)} training sites cannot fill {folds} folds; add sites, or lower runs"
        )
    fold = {name: index % folds for index, name in enumerate(order)}
    return np.where(training, [fold.get(name, -1) for name in site], -1)
