"""Score footprints against the particles', one by one and in groups."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from torch import nn

from farfield.factory.seeds import random_stream
from farfield.factory.store import Dataset
from farfield.footprint.emulator.knots import guessed_footprint
from farfield.footprint.emulator.network import Emulator
from farfield.footprint.footnet import batch_size, footprints_of
from farfield.footprint.options import METHODS, PATCH_KM
from farfield.footprint.pipeline.baseline import plume_footprints
from farfield.footprint.pipeline.examples import examples
from farfield.footprint.pipeline.layout import unpacked
from farfield.footprint.scores import intersection_over_union, log_correlation
from farfield.learning.inference import predict
from farfield.learning.model_file import Card

Scored = dict[str, np.ndarray]  # method → [sample, (IoU, r, mass error, concentration error)], NaN where it has none


def patchy_flux(sample: int, cells: int, cell_km: float) -> np.ndarray:
    """A lognormal map whose patches vary by a factor of e."""
    field = gaussian_filter(
        random_stream(0, "flux", sample).standard_normal((cells, cells)), PATCH_KM / cell_km, mode="wrap"
    )
    return np.exp((field - field.mean()) / field.std())  # on a grid of about one patch, the mean is most of it


def footprints(
    network: nn.Module, dataset: Dataset, chosen: np.ndarray, card: Card
) -> Iterator[tuple[int, np.ndarray, dict[str, np.ndarray]]]:
    """For each sample: its number, the particles' footprint, and each method's, starting with the network's."""
    extra = ("log_foot", "twin_log_foot", "u10", "v10")
    for batch in examples(dataset, chosen, card, *extra).batches(batch_size(card)):
        log_foot, twin, u10, v10 = (batch[name].numpy() for name in extra)
        if isinstance(network, Emulator):
            guesses = [guessed_footprint(each, card["ranges"]) for each in batch["guess"].numpy()]
            methods: dict[str, Any] = {"emulator": [foot for foot, _ in network.emulate(batch)], "guess": guesses}
        else:
            methods = {"footnet": footprints_of(predict(network, batch).numpy(), card)}
        methods["plume"] = plume_footprints(u10, v10, card["ranges"], card["plume"])
        for i, sample in enumerate(batch["sample"].tolist()):
            floor = {} if np.isnan(twin[i, 0, 0]) else {"floor": unpacked(twin[i])}
            yield sample, unpacked(log_foot[i]), {name: feet[i] for name, feet in methods.items()} | floor


def likeness(foot: np.ndarray, truth: np.ndarray, flux: np.ndarray) -> tuple[float, ...]:
    errors = foot.sum() / truth.sum() - 1, (foot * flux).sum() / (truth * flux).sum() - 1
    return intersection_over_union(foot, truth), log_correlation(foot, truth), *errors


def score(network: nn.Module, dataset: Dataset, chosen: np.ndarray, card: Card) -> Scored:
    scored: Scored = defaultdict(lambda: np.full((dataset.samples, 4), np.nan))
    for sample, truth, estimates in footprints(network, dataset, chosen, card):
        flux = patchy_flux(sample, len(truth), card["ranges"]["cell_km"])
        for method, foot in estimates.items() if truth.any() else ():
            scored[method][sample] = likeness(foot, truth, flux)
    return dict(scored)


def concentration_errors(network: Emulator, dataset: Dataset, chosen: np.ndarray, card: Card) -> np.ndarray:
    """As [(the error in ln(concentration), its predicted scale), footprint], over patchy flux maps."""
    found = []
    for batch in examples(dataset, chosen, card).batches(batch_size(card)):
        truths = unpacked(batch["log_foot"].numpy())
        for sample, truth, (foot, spread) in zip(batch["sample"].tolist(), truths, network.emulate(batch), strict=True):
            flux = patchy_flux(sample, len(truth), card["ranges"]["cell_km"])
            found.append((np.log(((foot * flux).sum() + 1e-9) / ((truth * flux).sum() + 1e-9)), spread))
    return np.transpose(found)


def summary(scored: Scored, chosen: np.ndarray) -> dict[str, Any]:
    """Means of IoU and r, and medians of the relative errors."""
    result = {}
    for method in METHODS:
        values = scored[method][chosen] if method in scored else np.empty((0, 4))
        iou, r, mass, concentration = values[~np.isnan(values[:, 0])].T
        if len(iou):
            result[method] = {
                "footprints": len(iou),
                "iou": float(iou.mean()),
                "r": float(r.mean()),
                "mass_ratio": float(1 + np.median(mass)),
                "mass_error_percent": float(100 * np.median(abs(mass))),
                "concentration_error_percent": float(100 * np.median(abs(concentration))),
            }
    return result
