"""Join a dataset to FootNet or to the emulator."""

from collections.abc import Mapping

import numpy as np
import torch

from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.footprint.emulator.network import INPUTS
from farfield.footprint.inputs import FIELDS, input_cells, network_inputs
from farfield.footprint.options import LOG_FLOOR
from farfield.learning.batches import Batch, Examples
from farfield.learning.model_file import Card, is_emulator


def examples(dataset: Dataset, chosen: np.ndarray, card: Card, *extra: str) -> Examples:
    """The chosen samples, as the card's network takes them. Batches also carry the `extra` variables."""
    if is_emulator(card):
        names = [*{*INPUTS, "log_foot", *extra}]
        return Examples(dataset, names, _as_stored, chosen.reshape(-1, 1))
    config, stored_hours = card["network"], dataset.whole("history_hours").tolist()
    times = [stored_hours.index(hours) for hours in card["history_hours"]]

    def collate(variables: Mapping[str, np.ndarray], samples: np.ndarray, _: np.ndarray) -> Batch:
        fields = {name: variables[name][np.ix_(samples, times)] for name in FIELDS}
        arrays = {name: variables[name][samples] for name in extra}
        arrays["inputs"] = network_inputs(fields, input_cells(dataset.config)[1], config["wind_scale"])
        arrays["target"] = np.maximum(variables["log_foot"][samples] + (LOG_FLOOR - config["log_floor"]), 0)
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    return Examples(dataset, [*{*FIELDS, "log_foot", *extra}], collate, chosen.reshape(-1, 1))


def _as_stored(variables: Mapping[str, np.ndarray], samples: np.ndarray, _: np.ndarray) -> Batch:
    return {name: torch.from_numpy(values[samples]) for name, values in variables.items()}


def require_compatible(dataset: Dataset, card: Card) -> None:
    dataset.require_part("footprint")
    for key in ("cells", "cell_km", "hours"):
        if dataset.config[key] != card["ranges"][key]:
            raise InputError(
                f"{dataset.path}: has {key} {dataset.config[key]:g}, but the model is for {card['ranges'][key]:g}; "
                "train another"
            )
    if is_emulator(card) and not dataset.config.get("first_guess"):
        raise InputError(f"{dataset.path}: lacks the emulator's input; build it with first_guess: true")
    if not {*card.get("history_hours", ())} <= {*dataset.config["history_hours"]}:
        raise InputError(f"{dataset.path}: lacks inputs at {card['history_hours']} hours back; set its history_hours")
