"""What a model's intervals cover, and which inputs FootNet leans on."""

from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.store import open_dataset
from farfield.footprint.emulator.network import load_emulator
from farfield.footprint.footnet import Ensemble, batch_size, footprints_of, load_model
from farfield.footprint.options import CHANNELS, MOST_PERMUTED
from farfield.footprint.pipeline import figures
from farfield.footprint.pipeline.examples import examples, require_compatible
from farfield.footprint.pipeline.layout import unpacked
from farfield.footprint.pipeline.scoring import concentration_errors, patchy_flux
from farfield.footprint.pipeline.sets import scoring_sets
from farfield.footprint.scores import intersection_over_union, log_correlation
from farfield.learning.batches import Batch
from farfield.learning.coverage import INTERVAL_SD, Coverage
from farfield.learning.inference import predict
from farfield.learning.model_file import Card, is_emulator, read_card


def measure_uncertainty(settings: dict[str, Any], model_path: Path, dataset_path: Path, folder: Path) -> dict[str, Any]:
    if is_emulator(read_card(model_path)):
        return _emulators_coverage(model_path, dataset_path)
    network, card = load_model(model_path)
    names = [
        f"{name}, {f'{hours} h before' if hours else 'now'}" for hours in card["history_hours"] for name in CHANNELS
    ]
    coverage, changes, random = {"cells": Coverage(), "concentration": Coverage()}, [], np.random.default_rng(0)
    with open_dataset(dataset_path) as dataset:
        require_compatible(dataset, card)
        name, chosen = next(iter(scoring_sets(dataset, card).items()))
        chosen[random.permutation(np.flatnonzero(chosen))[MOST_PERMUTED:]] = False
        # Shuffled, so that a footprint's neighbour in its batch is a stranger to swap an input with.
        for batch in examples(dataset, chosen, card, "log_foot").batches(min(batch_size(card), 16), random):
            targets = predict(network, batch).numpy()
            if len(targets) > 1:
                _add_coverage(coverage, targets, batch, card)
            plain = _skill(targets, batch, card)
            changes.append(
                [_skill(_permuted(network, batch, channel), batch, card) - plain for channel in range(len(names))]
            )
    change = np.concatenate(changes, axis=1)
    figures.draw_importance(folder / "importance.png", names, change)
    return {
        "set": name,
        "footprints": change.shape[1],
        "members": len(network),
        "coverage": {key: each.summary() for key, each in coverage.items()},
        "importance": {
            name: dict(zip(("iou", "r", "rmse"), each.mean(axis=0).tolist(), strict=True))
            for name, each in zip(names, change, strict=True)
        },
    }


def _emulators_coverage(model_path: Path, dataset_path: Path) -> dict[str, Any]:
    network, card = load_emulator(model_path)
    with open_dataset(dataset_path) as dataset:
        require_compatible(dataset, card)
        name, chosen = next(iter(scoring_sets(dataset, card).items()))
        errors, spreads = concentration_errors(network, dataset, chosen, card)
    coverage = Coverage()
    coverage.add(errors, np.zeros(1), spreads * card["interval_spreads"] / INTERVAL_SD, np.isfinite(errors))
    return {"set": name, "footprints": len(errors), "coverage": {"concentration": coverage.summary()}}


def _add_coverage(coverage: dict[str, Coverage], targets: np.ndarray, batch: Batch, card: Card) -> None:
    """In the logarithm: of each cell that the particles fill, and of the concentration over a patchy flux."""
    target = batch["target"].numpy()
    coverage["cells"].add(target, targets.mean(axis=0), targets.std(axis=0, ddof=1), target > 0)
    flux = [patchy_flux(sample, target.shape[-1], card["ranges"]["cell_km"]) for sample in batch["sample"].tolist()]
    feet = unpacked(batch["log_foot"].numpy()), *(footprints_of(each[None], card) for each in targets)
    true, *members = (np.log((foot * flux).sum(axis=(1, 2)) + 1e-9) for foot in feet)
    counted = feet[0].sum(axis=(1, 2)) > 0
    coverage["concentration"].add(true, np.mean(members, axis=0), np.std(members, axis=0, ddof=1), counted)


def _permuted(network: Ensemble, batch: Batch, channel: int) -> np.ndarray:
    inputs = batch["inputs"].clone()
    inputs[:, channel] = inputs[:, channel].roll(1, dims=0)
    return predict(network, {"inputs": inputs}).numpy()


def _skill(targets: np.ndarray, batch: Batch, card: Card) -> np.ndarray:
    """[example, (IoU, r, RMSE of the target)]"""
    pairs = list(zip(footprints_of(targets, card), unpacked(batch["log_foot"].numpy()), strict=True))
    rmse = np.sqrt(((np.median(targets, axis=0) - batch["target"].numpy()) ** 2).mean(axis=(1, 2)))
    return np.column_stack(
        [[intersection_over_union(*pair) for pair in pairs], [log_correlation(*pair) for pair in pairs], rmse]
    )
