"""Join a dataset to the network: batches, splits and saved models."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.infrasound.config import CrnnConfig
from farfield.infrasound.crnn import Crnn
from farfield.learning.batches import Batch, Examples
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, read_card

AXES = ("height_km", "profile_km", "range_km", "frequency_hz")


def examples(dataset: Dataset, chosen: np.ndarray, *extra: str, first_sample: int = 0) -> Examples:
    """The chosen [sample, frequency] pairs. Batches also carry the `extra` variables."""
    frequencies_hz = dataset.whole("frequency_hz").astype(np.float32)
    labels = ("smoothed_tl_db", *extra)

    def collate(variables: Mapping[str, np.ndarray], samples: np.ndarray, columns: np.ndarray) -> Batch:
        distinct, slices = np.unique(samples, return_inverse=True)
        arrays = {"c_ratio": variables["c_ratio"][distinct], "slice": slices, "frequency_hz": frequencies_hz[columns]}
        arrays |= {name: variables[name][samples, columns] for name in labels}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    return Examples(dataset, ("c_ratio", *labels), collate, chosen, first_sample)


def load_model(path: Path, dataset: Dataset) -> tuple[Crnn, Card]:
    """A saved network, after checking that the dataset lies within what it was trained for."""
    card = read_card(path)
    dataset.require_part(card["part"])
    trained, range_km, frequencies_hz = card["ranges"], dataset.whole("range_km")[-1], dataset.whole("frequency_hz")
    lowest_hz, highest_hz = trained["frequencies_hz"][0], trained["frequencies_hz"][-1]
    if range_km != trained["range_km"] or frequencies_hz.min() < lowest_hz or frequencies_hz.max() > highest_hz:
        raise InputError(
            f"{dataset.path}: is {range_km:g} km at {frequencies_hz.min():g} to {frequencies_hz.max():g} Hz, but the "
            f"model is for {trained['range_km']:g} km at {lowest_hz:g} to {highest_hz:g} Hz; "
            "train another, or use `farfield infrasound tl`"
        )
    return restored(path, lambda _: Crnn(CrnnConfig.model_validate(card["network"]), *card["shape"]), card), card
