"""Train the network of one fold or run, and make a model of them."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from farfield.factory.seeds import torch_seed
from farfield.factory.store import Dataset, open_dataset
from farfield.learning.batches import Examples
from farfield.learning.model_file import Card, is_emulator, read_card
from farfield.learning.runs import best_run, numbered_weights, save_run
from farfield.learning.splits import data_card
from farfield.ocean.config import OceanModel
from farfield.ocean.network import PdfNetwork
from farfield.ocean.options import MAX_DEPTH_M, SHELF_M
from farfield.ocean.pipeline.emulator_training import fit_emulator
from farfield.ocean.pipeline.examples import examples, fold_of_cases

if TYPE_CHECKING:
    from farfield.learning.loop import Setup

_STATISTICS_BATCHES, _STATISTICS_BATCH_SIZE = 10, 2048


def train(settings: dict[str, Any], dataset_path: Path, run: int, target: Path, setup: Setup | None = None) -> None:
    """`settings["tuned"]`, if there is one, replaces the model's network and training."""
    config = OceanModel.model_validate(settings["model"] | (settings.get("tuned") or {}).get("best", {}))
    with open_dataset(dataset_path) as dataset:
        dataset.require_part("ocean")
        network: torch.nn.Module
        if config.architecture == "emulator":
            network, own = fit_emulator(dataset, config, settings, run, setup)
        else:
            network, history = fit_fold(dataset, config, run, setup)
            own = {"history": history}
        save_run(target, network, _card(dataset, config) | own | {"run": run})


def fit_fold(
    dataset: Dataset, config: OceanModel, fold: int, setup: Setup | None = None
) -> tuple[PdfNetwork, list[dict[str, float]]]:
    from farfield.learning.loop import fit  # Lightning takes seconds to import, which merging is spared

    folds, is_example = fold_of_cases(dataset, config.runs, config.training.seed), dataset.whole("example") > 0
    training, validation = (
        examples(dataset, is_example & cases[:, None, None], config.network.patch)
        for cases in ((folds >= 0) & (folds != fold), folds == fold)
    )
    seed = torch_seed(config.training.seed, fold)
    torch.manual_seed(seed)
    network = PdfNetwork(config.network)
    _standardise(network, training, seed)
    return network, fit(network, training, validation, config.training, seed, setup)


def _standardise(network: PdfNetwork, training: Examples, seed: int) -> None:
    """All of a patch shares one mean and spread, so that its pattern is kept."""
    batches = training.batches(_STATISTICS_BATCH_SIZE, np.random.default_rng(seed), share_inputs=False)
    inputs = torch.cat([network.features(batch) for batch in islice(batches, _STATISTICS_BATCHES)])
    for columns in (slice(-3), slice(-3, -2), slice(-2, -1), slice(-1, None)):
        network.input_sd[columns] = inputs[:, columns].std(correction=0).clamp(min=0.1)
        network.input_mean[columns] = inputs[:, columns].mean()


def _card(dataset: Dataset, config: OceanModel) -> Card:
    about, training = dataset.attributes, dataset.whole("set") == "training"
    data = data_card(dataset, dataset.whole("site")[training])
    data |= {"training_cases": int(training.sum()), "training_examples": int(dataset.whole("example")[training].sum())}
    ranges = {"range_km": [0, float(dataset.whole("range_km").max())]}
    for key in ("frequency_hz", "source_depth_m"):
        drawn = not np.isnan(dataset.whole("latitude")).any()
        values = dataset.config["cases"][key] if drawn else dataset.whole(key)
        ranges[key] = [float(min(values)), float(max(values))]
    if dataset.config["cases"].get("shelf_share") is not None:
        ranges["water_m"] = [SHELF_M[0], MAX_DEPTH_M]
    return {
        "receiver_range_m": dataset.whole("range_m").tolist(),
        "part": "ocean",
        "architecture": config.network.custom or "patch_mlp",
        "network": config.network.model_dump(),
        "training": config.training.model_dump(),
        "normalisation": "relative to the patch's mean level; means and spreads are stored with the weights",
        "ranges": ranges,
        "area_box": {"length_m": float(about["area_length_m"]), "height_m": float(about["area_height_m"])},
        "data": data,
    }


def merge_runs(paths: Sequence[Path]) -> tuple[dict[str, torch.Tensor], Card]:
    """The weights and card of a `FoldEnsemble`, or of the best emulator."""
    if is_emulator(read_card(paths[0])):
        return best_run(paths)
    cards = [read_card(path) for path in paths]
    card = {key: value for key, value in cards[0].items() if key not in ("run", "history")}
    card |= {"folds": len(paths), "histories": [each["history"] for each in cards]}
    return numbered_weights(paths, "folds."), card
