"""Train one run of a model, and join runs into one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from farfield.factory.store import Dataset, open_dataset
from farfield.files.errors import InputError
from farfield.footprint.config import FootprintModel
from farfield.footprint.emulator.network import Emulator, load_emulator
from farfield.footprint.footnet import Ensemble, FootNet, batch_size
from farfield.footprint.pipeline.baseline import fit_plume
from farfield.footprint.pipeline.examples import examples
from farfield.footprint.pipeline.scoring import concentration_errors, score, summary
from farfield.footprint.pipeline.sets import fitting_samples, last_training_time_s, scoring_sets
from farfield.learning.coverage import NOMINAL
from farfield.learning.inference import predict
from farfield.learning.model_file import Card, is_emulator, read_card
from farfield.learning.runs import best_run, numbered_weights, save_run, starting_model
from farfield.learning.splits import plan_run

if TYPE_CHECKING:
    from farfield.learning.loop import Setup


def train(settings: dict[str, Any], dataset_path: Path, run: int, target: Path, setup: Setup | None = None) -> None:
    from farfield.learning.loop import fit  # Lightning, which merging the runs is spared

    config = FootprintModel.model_validate(settings["model"])
    with open_dataset(dataset_path) as dataset:
        time_s, last_s = dataset.whole("time"), last_training_time_s(dataset, config.split)
        plan = plan_run(dataset, 1, time_s > last_s, config.split, config.training, run)
        heights_m = dataset.whole("height_m")
        card: Card = plan.card | {
            "part": "footprint",
            "ranges": {key: dataset.config[key] for key in ("cells", "cell_km", "hours")},
            "training_times_s": [time_s.min(), last_s],
            "plume": fit_plume(dataset, plan.training),
        }
        card["ranges"]["height_m"] = [heights_m.min(), heights_m.max()]
        torch.manual_seed(plan.seed)
        network, described = (_new_footnet if config.architecture == "footnet" else _new_emulator)(
            config, settings, dataset.config
        )
        card |= described
        training, validation = (examples(dataset, chosen, card) for chosen in (plan.training, plan.validation))
        card["history"] = fit(network, training, validation, config.training, plan.seed, setup)
        if isinstance(network, Emulator):
            errors, spreads = concentration_errors(network, dataset, plan.validation, card)
            card["interval_spreads"] = float(np.quantile(abs(errors) / spreads, NOMINAL, method="weibull"))
        else:
            cut = _fitted_cut(network, dataset, plan.training, card)
            card["cut"] = cut if config.network.fitted_cut else 0.0
            strictest = next(iter(scoring_sets(dataset, card).values()))
            card["alone"] = summary(score(Ensemble([network]), dataset, strictest, card), strictest).get("footnet")
    save_run(target, network, card)


def _new_footnet(config: FootprintModel, settings: dict[str, Any], recipe: dict[str, Any]) -> tuple[FootNet, Card]:
    compared_hours = settings.get("history_hours")
    most_hours = config.network.history_hours if compared_hours is None else compared_hours
    history_hours = [hours for hours in recipe["history_hours"] if hours <= most_hours]
    return FootNet(config.network, len(history_hours), recipe["cells"]), {
        "architecture": config.network.custom or "footnet",
        "network": config.network.model_dump(),
        "normalisation": "the plume standardised, winds times wind_scale, depth in km, pressure in 1000 hPa",
        "history_hours": history_hours,
        "only_compared": compared_hours is not None,
    }


def _new_emulator(config: FootprintModel, settings: dict[str, Any], recipe: dict[str, Any]) -> tuple[Emulator, Card]:
    card: Card = {"architecture": "emulator", "normalisation": "logarithms of amounts a square kilometre"}
    if not config.start_from:
        card["network"] = config.emulator.model_dump()
        return Emulator(config.emulator, recipe["cells"], recipe["cell_km"]), card
    network, _, kept = starting_model(settings, load_emulator)
    network.cells, network.cell_km = recipe["cells"], recipe["cell_km"]
    return network, card | kept


def _fitted_cut(network: FootNet, dataset: Dataset, training: np.ndarray, card: Card) -> float:
    """A mean squared error leaves a haze wherever a footprint might be. This cut empties as many cells as are empty."""
    chosen = np.isin(range(dataset.samples), fitting_samples(dataset, training))
    batches = examples(dataset, chosen, card, "log_foot").batches(batch_size(card))
    targets, filled, empty = np.empty(chosen.sum() * dataset.config["cells"] ** 2, np.float32), 0, 0
    for batch in batches:
        predicted = predict(network, batch).numpy().ravel()
        targets[filled : filled + predicted.size] = predicted
        filled, empty = filled + predicted.size, empty + int((batch["log_foot"] == 0).sum())
    if not targets.any():
        raise InputError(f"{dataset.path}: training ended on empty footprints; lower training.learning_rate")
    return float(np.quantile(targets, empty / filled, overwrite_input=True))


def merge_runs(paths: Sequence[Path]) -> tuple[dict[str, torch.Tensor], Card]:
    """The best emulator, or an ensemble of FootNets. Of runs with other hours of history, only the scores are kept."""
    cards = {path: read_card(path) for path in paths}
    if is_emulator(cards[paths[0]]):
        return best_run(paths)
    members = [path for path, card in cards.items() if not card["only_compared"]]
    card = {
        key: value
        for key, value in cards[members[0]].items()
        if key not in ("run", "alone", "history", "only_compared")
    }
    card["cut"] = float(np.mean([cards[path]["cut"] for path in members]))
    card["members"] = [cards[path]["history"] for path in members]
    card["single_runs"] = [
        each["alone"] | {"history_hours": each["history_hours"][-1]} for each in cards.values() if each["alone"]
    ]
    return numbered_weights(members), card
