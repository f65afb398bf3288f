"""Search for the network, patch and training with the lowest cross-validated L1. Test cases take no part."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import optuna

from farfield.factory.store import open_dataset
from farfield.files.errors import InputError
from farfield.learning.checkpoints import Checkpoint
from farfield.ocean.config import OceanModel
from farfield.ocean.pipeline.examples import fold_of_cases
from farfield.ocean.pipeline.training import fit_fold

_STEP_LIMITS = {"metre": ((50, 1000), (5, 100)), "wavelength": ((5, 200), (0.5, 25))}


def tune(settings: dict[str, Any], dataset_path: Path, checkpoint: Checkpoint) -> dict[str, Any]:
    """The first trial is the config's own, so tuning cannot end worse than it on validation.

    The search is seeded, so after a stop it takes the same path, and finds the finished losses in the checkpoint.
    """
    given = OceanModel.model_validate(settings["model"])
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=given.training.seed % 2**32), pruner=optuna.pruners.MedianPruner(3)
    )
    with open_dataset(dataset_path) as dataset:
        fold_of_cases(dataset, given.runs, given.training.seed)  # or too few cases would fail every trial
        known = checkpoint.load().get("losses", {})

        def fold_l1(config: OceanModel, fold: int) -> float:
            if (key := f"{config.model_dump_json()} {fold}") not in known:
                known[key] = min(epoch["validation_loss"] for epoch in fit_fold(dataset, config, fold)[1])
                checkpoint.save({"losses": known})
            return known[key]

        study.optimize(lambda trial: _cross_validated_l1(trial, fold_l1, given), given.tuning_trials)
    trials = [{"state": t.state.name.lower(), "l1": t.value, **t.user_attrs["settings"]} for t in study.trials]
    if not any(trial["state"] == "complete" for trial in trials):
        raise InputError("training diverged in every trial; lower training.learning_rate")
    return {"best": study.best_trial.user_attrs["settings"], "l1": study.best_value, "trials": trials}


def _cross_validated_l1(trial: optuna.Trial, fold_l1: Callable[[OceanModel, int], float], given: OceanModel) -> float:
    chosen = given.model_dump(include={"network", "training"}) if trial.number == 0 else _suggested(trial, given)
    trial.set_user_attr("settings", chosen)
    config, losses = OceanModel.model_validate(given.model_dump() | chosen), []
    for fold in range(config.runs):
        try:
            losses.append(fold_l1(config, fold))
        except InputError as diverged:
            raise optuna.TrialPruned from diverged
        trial.report(float(np.mean(losses)), fold)
        if trial.should_prune():
            raise optuna.TrialPruned
    return float(np.mean(losses))


def _suggested(trial: optuna.Trial, given: OceanModel) -> dict[str, Any]:
    unit = trial.suggest_categorical("unit", list(_STEP_LIMITS))
    patch: dict[str, Any] = {"unit": unit} | {
        key: trial.suggest_int(key, 5, 41, step=2) for key in ("ranges", "depths")
    }
    for key, limits in zip(("range_step", "depth_step"), _STEP_LIMITS[unit], strict=True):
        patch[key] = trial.suggest_float(f"{key}_{unit}", *limits, log=True)
    network = {
        "layers": trial.suggest_int("layers", 1, 6),
        "width": trial.suggest_int("width", 32, 512, log=True),
        "activation": trial.suggest_categorical("activation", ["relu", "elu", "swish"]),
        "patch": patch,
    }
    training = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        "batch_size": trial.suggest_categorical("batch_size", [256, 512, 1024]),
    }
    return {"network": given.network.model_dump() | network, "training": given.training.model_dump() | training}
