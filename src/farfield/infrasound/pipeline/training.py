"""Train one run of a CRNN."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from farfield.factory.store import open_dataset
from farfield.infrasound.config import InfrasoundModel
from farfield.infrasound.crnn import Crnn
from farfield.infrasound.pipeline.examples import AXES, examples
from farfield.learning.batches import Examples
from farfield.learning.model_file import best_run, save_model
from farfield.learning.splits import plan_run

if TYPE_CHECKING:
    from farfield.learning.loop import Setup

merge_runs = best_run


def train(settings: dict[str, Any], dataset_path: Path, run: int, target: Path, setup: "Setup | None" = None) -> None:
    from farfield.learning.loop import fit  # Lightning, which merging the runs is spared

    config = InfrasoundModel.model_validate(settings["model"])
    with open_dataset(dataset_path) as dataset:
        shape = [len(dataset.whole(axis)) for axis in AXES]
        withheld = dataset.whole("member") >= config.split.training_members
        plan = plan_run(dataset, shape[-1], withheld, config.split, config.training, run)
        training, validation = examples(dataset, plan.training), examples(dataset, plan.validation)
        torch.manual_seed(plan.seed)
        network = Crnn(config.network, *shape)
        _standardise(network, training)
        history = fit(network, training, validation, config.training, plan.seed, setup)
        card = plan.card | {
            "part": "infrasound",
            "architecture": config.network.custom or "crnn",
            "network": config.network.model_dump(),
            "shape": shape,
            "parameters": sum(parameter.numel() for parameter in network.parameters()),
            "normalisation": "mean and standard deviation of each input and output point, stored with the weights",
            "ranges": {key: dataset.config[key] for key in ("frequencies_hz", "range_km")},
            "history": history,
        }
    save_model(target, network.state_dict(), card)


def _standardise(network: Crnn, training: Examples) -> None:
    """Set the network's statistics from the training examples alone."""
    inputs, curves = np.zeros((2, *network.input_mean.shape)), np.zeros((2, *network.mean_curve_db.shape))
    for samples, variables in training.buffers():
        chosen = training.chosen[samples].astype(float)
        for row, weights in enumerate(chosen):
            c_ratio, tl_db = variables["c_ratio"][row].astype(float), variables["smoothed_tl_db"][row].astype(float)
            inputs += weights.sum() * np.stack([c_ratio, c_ratio**2])
            curves += weights[:, None] * np.stack([tl_db, tl_db**2])
    for (mean, square), mean_buffer, sd_buffer, least_sd in (
        (inputs / len(training), network.input_mean, network.input_sd, 1e-3),
        (curves.sum(axis=1) / len(training), network.output_mean_db, network.output_sd_db, 0.1),
    ):
        mean_buffer.copy_(torch.from_numpy(mean))
        sd_buffer.copy_(torch.from_numpy(np.sqrt(np.maximum(square - mean**2, least_sd**2))))
    counts = training.chosen.sum(axis=0)[:, None]
    mean_curves = np.where(counts > 0, curves[0] / np.maximum(counts, 1), network.output_mean_db.numpy())
    network.mean_curve_db.copy_(torch.from_numpy(mean_curves))
