"""Join a dataset to the networks: batches, folds and test cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from farfield.factory.seeds import unit_hash
from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.learning.batches import Batch, Examples
from farfield.learning.inference import predict
from farfield.learning.model_file import Card
from farfield.ocean import pdfs
from farfield.ocean.baseline import RANGE_STEP_M, Baseline
from farfield.ocean.config import MIXED_CASES, Patch
from farfield.ocean.network import FoldEnsemble, load_ensemble
from farfield.ocean.patches import Fields, network_inputs
from farfield.ocean.pipeline.cases import SETS
from farfield.ocean.pipeline.layout import LEVELS
from farfield.ocean.prediction import require_trained_for
from farfield.ocean.receivers import Receivers

_FIELDS = ("baseline_tl_db", "wet", "depth_step_m", "frequency_hz")
_BATCH_EXAMPLES = 8192


def examples(dataset: Dataset, chosen: np.ndarray, patch: Patch, first_case: int = 0) -> Examples:
    """The receivers marked in `chosen`, which is [case, range, level]."""
    range_index = np.rint(dataset.whole("range_m") / RANGE_STEP_M).astype(np.int64) - 1

    def collate(variables: Mapping[str, np.ndarray], cases: np.ndarray, columns: np.ndarray) -> Batch:
        ranges, levels = np.divmod(columns, LEVELS)
        depths = np.rint(variables["depth_m"][cases, levels] / variables["depth_step_m"][cases]).astype(np.int64) - 1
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


@dataclass(frozen=True)
class TestCase:
    """One case's scored receivers. `scored` is [range, level], and `truth` and `predicted` are [example, bin]."""

    index: int
    name: str
    set: str
    receivers: Receivers
    baseline: Baseline
    scored: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray


def load_model(path: Path, dataset: Dataset) -> tuple[FoldEnsemble, Card]:
    dataset.require_part("ocean")
    network, card = load_ensemble(path)
    sources = (dataset.whole(name) for name in ("name", "frequency_hz", "source_depth_m", "range_km"))
    for name, *source in zip(*sources, strict=True):
        require_trained_for(path, card, f"{dataset.path}, case {name}", *source, "train another model")  # type: ignore[call-arg]
    return network, card


def held_out_cases(dataset: Dataset, network: FoldEnsemble, card: Card) -> Iterator[TestCase]:
    """The dataset's test cases, less any at a site that the model trained on."""
    names, sets, scored = dataset.whole("name"), dataset.whole("set"), dataset.whole("scored") > 0
    unseen = ~np.isin(dataset.whole("site").astype(str), card["data"]["training_sites"])
    indices = np.flatnonzero((sets != SETS[0]) & unseen & scored.any(axis=(1, 2)))
    if not len(indices):
        raise InputError(f"{dataset.path}: has no test case that the model did not train on; add sites")
    for index in indices.tolist():
        batches = list(examples(dataset, scored[index, None], network.config.patch, index).batches(_BATCH_EXAMPLES))
        tl_db, wet, depth_step_m, depth_m = (
            dataset.rows(name, np.array([index]))[0] for name in (*_FIELDS[:3], "depth_m")
        )
        baseline = Baseline(tl_db[wet > 0], wet[wet > 0].astype(np.int64), depth_step_m)
        truth = np.concatenate([batch["pdf"].numpy() for batch in batches])
        predicted = np.concatenate([predict(network, batch).numpy() for batch in batches])
        receivers = Receivers(dataset.whole("range_m"), depth_m)
        yield TestCase(index, names[index], sets[index], receivers, baseline, scored[index], truth, predicted)
