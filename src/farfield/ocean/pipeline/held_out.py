"""A dataset's test cases, with a model's predictions for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.learning.batches import Batch
from farfield.learning.inference import predict
from farfield.learning.model_file import Card, is_emulator, read_card
from farfield.ocean import pdfs
from farfield.ocean.baseline import Baseline
from farfield.ocean.emulator.network import Emulator, load_emulator
from farfield.ocean.network import FoldEnsemble, load_ensemble
from farfield.ocean.options import REFINING_MEMBERS
from farfield.ocean.pipeline.cases import SETS
from farfield.ocean.pipeline.emulator_examples import as_picks, emulator_examples
from farfield.ocean.pipeline.examples import examples
from farfield.ocean.prediction import require_trained_for
from farfield.ocean.receivers import Receivers

_BATCH_EXAMPLES = 8192
Network = FoldEnsemble | Emulator


@dataclass(frozen=True)
class TestCase:
    """One case's scored receivers. `scored` is [range, level], and `truth` and each prediction [example, bin]."""

    index: int
    name: str
    set: str
    receivers: Receivers
    baseline: Baseline
    scored: np.ndarray
    truth: np.ndarray
    predicted: dict[str, np.ndarray]


def load_model(path: Path, dataset: Dataset) -> tuple[Network, Card]:
    dataset.require_part("ocean")
    network, card = load_emulator(path) if is_emulator(read_card(path)) else load_ensemble(path)
    keys = "frequency_hz", "source_depth_m", "range_km"
    for name, *values in zip(*map(dataset.whole, ("name", *keys)), strict=True):
        asked = dict(zip(keys, values, strict=True))
        require_trained_for(path, card, f"{dataset.path}, case {name}", asked, "train another model")
    return network, card


def held_out_cases(dataset: Dataset, network: Network, card: Card) -> Iterator[TestCase]:
    """The dataset's test cases, less any at a site that the model trained on."""
    names, sets, scored = dataset.whole("name"), dataset.whole("set"), dataset.whole("scored") > 0
    unseen = ~np.isin(dataset.whole("site").astype(str), card["data"]["training_sites"])
    indices = np.flatnonzero((sets != SETS[0]) & unseen & scored.any(axis=(1, 2)))
    if not len(indices):
        raise InputError(f"{dataset.path}: has no test case that the model did not train on; add sites")
    for index in indices.tolist():
        tl_db, wet, depth_step_m, depth_m, counts = (
            dataset.rows(name, np.array([index]))[0]
            for name in ("baseline_tl_db", "wet", "depth_step_m", "depth_m", "counts")
        )
        baseline = Baseline(tl_db[wet > 0], wet[wet > 0].astype(np.int64), depth_step_m)
        truth, predicted = pdfs.normalised(counts[scored[index]]), _predictions(dataset, network, index, scored[index])
        receivers = Receivers(dataset.whole("range_m"), depth_m)
        yield TestCase(index, names[index], sets[index], receivers, baseline, scored[index], truth, predicted)


def _predictions(dataset: Dataset, network: Network, index: int, scored: np.ndarray) -> dict[str, np.ndarray]:
    """An emulator is also refined, by members of the twin ensemble."""

    def run(batches: Iterable[Batch]) -> np.ndarray:
        return np.concatenate([predict(network, batch).numpy() for batch in batches])

    if isinstance(network, FoldEnsemble):
        return {"network": run(examples(dataset, scored[None], network.config.patch, index).batches(_BATCH_EXAMPLES))}
    picks = as_picks(scored[None], dataset.rows("example", np.array([index])) > 0)
    batches = [*emulator_examples(dataset, picks, index).batches(_BATCH_EXAMPLES)]
    members = min(batches[0]["member_db"].shape[1], REFINING_MEMBERS)
    refined = (batch | {name: batch[name][:, :members] for name in ("member_db", "member_traits")} for batch in batches)
    return {
        "network": run({"features": batch["features"]} for batch in batches),
        f"refined_{members}": run(refined),
    }
