"""Train one run of a CRNN or an emulator."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from farfield.factory.store import Dataset, open_dataset
from farfield.infrasound.config import InfrasoundModel
from farfield.infrasound.crnn import Crnn
from farfield.infrasound.emulator.network import Emulator, load_emulator
from farfield.infrasound.pipeline.examples import examples, require_within
from farfield.infrasound.smoothing import is_audible
from farfield.learning.batches import Examples
from farfield.learning.coverage import NOMINAL
from farfield.learning.model_file import Card
from farfield.learning.runs import best_run, save_run, starting_model
from farfield.learning.splits import plan_run

if TYPE_CHECKING:
    from farfield.learning.loop import Setup

merge_runs = best_run
_FACTORS = np.geomspace(0.05, 50, 2000)


def train(settings: dict[str, Any], dataset_path: Path, run: int, target: Path, setup: Setup | None = None) -> None:
    from farfield.learning.loop import fit  # Lightning, which merging the runs is spared

    config = InfrasoundModel.model_validate(settings["model"])
    with ExitStack() as stack:
        dataset = stack.enter_context(open_dataset(dataset_path))
        withheld = dataset.whole("member") >= config.split.training_members
        plan = plan_run(dataset, len(dataset.whole("frequency_hz")), withheld, config.split, config.training, run)
        torch.manual_seed(plan.seed)
        network, card = _new(config, dataset) if config.start_from is None else _resumed(settings, dataset)
        inputs = "c_ratio"
        if isinstance(network, Emulator):
            from farfield.infrasound.pipeline.stored_features import stored_features

            dataset = stack.enter_context(stored_features(dataset, plan.training | plan.validation, target))
            inputs = "features"
        training, validation = (examples(dataset, chosen, [inputs]) for chosen in (plan.training, plan.validation))
        if config.start_from is None:
            _standardise(network, training, inputs)
        if not network.mean_curve_db.any():
            _set_mean_curves(network, training)
        history = fit(network, training, validation, config.training, plan.seed, setup)
        if isinstance(network, Emulator):
            _calibrate(network, validation, config.training.batch_size)
    card["normalisation"] = "mean and standard deviation of each input, and the CRNN's outputs, stored with the weights"
    save_run(target, network, plan.card | card | {"part": "infrasound", "history": history})


def _emulator_shape(dataset: Dataset) -> list[int]:
    return [len(dataset.whole("profile_km")) + 1, len(dataset.whole("range_km")), len(dataset.whole("frequency_hz"))]


def _new(config: InfrasoundModel, dataset: Dataset) -> tuple[Crnn | Emulator, Card]:
    ranges = {key: dataset.config[key] for key in ("frequencies_hz", "range_km")}
    card = {"ranges": ranges, "baseline_hz": dataset.whole("frequency_hz").tolist()}
    if config.architecture == "emulator":
        shape = _emulator_shape(dataset)
        card |= {"architecture": "emulator", "network": config.emulator.model_dump(), "shape": shape}
        return Emulator(config.emulator, *shape), card
    shape = [len(dataset.whole(axis)) for axis in ("height_km", "profile_km", "range_km", "frequency_hz")]
    card |= {"architecture": config.network.custom or "crnn", "network": config.network.model_dump(), "shape": shape}
    return Crnn(config.network, *shape), card


def _resumed(settings: dict[str, Any], dataset: Dataset) -> tuple[Emulator, Card]:
    network, card, kept = starting_model(settings, load_emulator)
    kept |= {key: card[key] for key in ("architecture", "shape", "baseline_hz")}
    require_within(card | {"ranges": card["ranges"] | {"range_km": math.inf}}, dataset)
    if (shape := _emulator_shape(dataset))[0] > card["shape"][0]:
        network.lengthen(*shape)
        kept |= {"shape": shape, "baseline_hz": dataset.whole("frequency_hz").tolist()}
    kept["ranges"] = {key: dataset.config[key] for key in card["ranges"]}  # beyond them it is no longer tested
    return network.train(), kept


def _standardise(network: Crnn | Emulator, training: Examples, name: str) -> None:
    """Set the network's statistics from the training examples alone."""
    moments = np.zeros((2, *network.input_mean.shape))
    for samples, variables in training.buffers():
        for examples_of_it, inputs in zip(training.chosen[samples].sum(axis=1), variables[name], strict=True):
            values = inputs.astype(float).reshape(-1, *moments.shape[1:])
            moments += examples_of_it * np.stack([values.mean(axis=0), (values**2).mean(axis=0)])
    _set_moments(network.input_mean, network.input_sd, moments / len(training), network.least_input_sd)


def _set_mean_curves(network: Crnn | Emulator, training: Examples) -> None:
    curves = np.zeros((2, *network.mean_curve_db.shape))
    for samples, variables in replace(training, variables=["smoothed_tl_db"]).buffers():
        for chosen, tl_db in zip(training.chosen[samples], variables["smoothed_tl_db"], strict=True):
            curves += chosen[:, None] * np.stack([tl_db, tl_db.astype(float) ** 2])
    overall, counts = curves.sum(axis=1) / len(training), training.chosen.sum(axis=0)[:, None]
    network.mean_curve_db.copy_(torch.from_numpy(np.where(counts > 0, curves[0] / np.maximum(counts, 1), overall[0])))
    if isinstance(network, Crnn):
        _set_moments(network.output_mean_db, network.output_sd_db, overall, 0.1)


def _set_moments(mean: torch.Tensor, sd: torch.Tensor, moments: np.ndarray, least_sd: float) -> None:
    mean.copy_(torch.from_numpy(moments[0]))
    sd.copy_(torch.from_numpy(np.sqrt(np.maximum(moments[1] - moments[0] ** 2, least_sd**2))))


@torch.no_grad()
def _calibrate(network: Emulator, validation: Examples, batch_size: int) -> None:
    """Scale the intervals until they hold 90 % of the validation labels that are below the cap."""
    counts = np.zeros(len(_FACTORS))
    for batch in validation.batches(batch_size):
        on_device = {name: value.to(network.input_mean.device) for name, value in batch.items()}
        (loss_db, below_db, above_db), label_db = network.uncapped(on_device).cpu(), batch["smoothed_tl_db"]
        needed = torch.maximum((loss_db - label_db) / below_db, (label_db - loss_db) / above_db)
        counts += np.bincount(
            np.searchsorted(_FACTORS[:-1], needed[is_audible(label_db)].numpy()), minlength=len(counts)
        )
    if counts.any():
        network.interval_factor.fill_(_FACTORS[np.searchsorted(np.cumsum(counts), NOMINAL * counts.sum())])
