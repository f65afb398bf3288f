"""Join a dataset to a network: batches and saved models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.infrasound.config import CrnnConfig
from farfield.infrasound.crnn import Crnn
from farfield.infrasound.emulator.air import PathAir
from farfield.infrasound.emulator.network import Emulator, load_emulator
from farfield.learning.batches import Batch, Examples
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, is_emulator, read_card


def examples(
    dataset: Dataset, chosen: np.ndarray, inputs: Sequence[str], *extra: str, first_sample: int = 0
) -> Examples:
    """The chosen [sample, frequency] pairs. A batch has its slices' `inputs`, and `extra` labels of its examples."""
    frequencies_hz, labels = dataset.whole("frequency_hz").astype(np.float32), ("smoothed_tl_db", *extra)
    drawn = dataset.config.get("continuous_frequencies", False)

    def collate(variables: Mapping[str, np.ndarray], samples: np.ndarray, columns: np.ndarray) -> Batch:
        distinct, slices = np.unique(samples, return_inverse=True)
        arrays = {name: variables[name][distinct] for name in inputs} | {"slice": slices}
        if PathAir._fields[0] in inputs:
            from farfield.infrasound.emulator.features import cell_features  # numba, which the CRNN is spared

            arrays["features"] = cell_features(PathAir(*map(arrays.pop, PathAir._fields)))
        arrays |= {name: variables[name][samples, columns] for name in labels}
        arrays["frequency_hz"] = variables["solved_hz"][samples, columns] if drawn else frequencies_hz[columns]
        arrays["ranges"] = np.array(arrays["smoothed_tl_db"].shape[1])
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    return Examples(dataset, (*inputs, *labels, *["solved_hz"] * drawn), collate, chosen, first_sample)


def air_inputs(dataset: Dataset) -> Sequence[str]:
    if PathAir._fields[0] not in dataset.sampled_variables():
        raise InputError(f"{dataset.path}: lacks the air that the emulator reads; build it again with this release")
    return PathAir._fields


def inputs_of(network: Crnn | Emulator, dataset: Dataset) -> Sequence[str]:
    return air_inputs(dataset) if isinstance(network, Emulator) else ("c_ratio",)


def load_model(path: Path, dataset: Dataset) -> tuple[Crnn | Emulator, Card]:
    """A saved network, after checking that the dataset lies within what it was trained for."""
    card = read_card(path)
    dataset.require_part(card["part"])
    require_within(card, dataset)
    if is_emulator(card):
        return load_emulator(path)
    return restored(path, lambda _: Crnn(CrnnConfig.model_validate(card["network"]), *card["shape"]), card), card


def require_within(card: Card, dataset: Dataset) -> None:
    trained, range_km, frequencies_hz = card["ranges"], dataset.config["range_km"], dataset.config["frequencies_hz"]
    lowest_hz, highest_hz = trained["frequencies_hz"][0], trained["frequencies_hz"][-1]
    reaches = range_km <= trained["range_km"] if is_emulator(card) else range_km == trained["range_km"]
    if not reaches or frequencies_hz[0] < lowest_hz or frequencies_hz[-1] > highest_hz:
        raise InputError(
            f"{dataset.path}: is {range_km:g} km at {frequencies_hz[0]:g} to {frequencies_hz[-1]:g} Hz, but the "
            f"model is for {trained['range_km']:g} km at {lowest_hz:g} to {highest_hz:g} Hz; "
            "train another, or use `farfield infrasound tl`"
        )
