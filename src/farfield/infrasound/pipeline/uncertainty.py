"""The paper's two uncertainties on held-out sites, and how often their intervals hold the solver's answer.

Dropout: the spread of random passes through the network. Augmentation: the spread of its predictions over a path's
gravity-wave members. Both: the spread over passes and members together.
"""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from farfield.factory.store import open_dataset
from farfield.files.errors import InputError
from farfield.infrasound.config import UncertaintyConfig
from farfield.infrasound.crnn import Crnn
from farfield.infrasound.pipeline import figures
from farfield.infrasound.pipeline.examples import examples, load_model
from farfield.infrasound.smoothing import CAP_DB
from farfield.learning.batches import Examples
from farfield.learning.coverage import Coverage
from farfield.learning.inference import predict
from farfield.learning.splits import scoring_sets

_BATCH_EXAMPLES = 160
_PATHS_SHOWN = 6


def measure_uncertainty(settings: dict[str, Any], model_path: Path, dataset_path: Path, folder: Path) -> dict[str, Any]:
    passes = UncertaintyConfig.model_validate(settings["uncertainty"]).dropout_passes
    coverage: dict[tuple[str, str], Coverage] = defaultdict(Coverage)
    shown: list[figures.Band] = []
    with open_dataset(dataset_path) as dataset:
        network, card = load_model(model_path, dataset)
        frequencies_hz, members = dataset.whole("frequency_hz"), int(dataset.attributes["members"])
        name, chosen = next(iter(scoring_sets(dataset, len(frequencies_hz), card).items()))
        edges = np.append(np.unique(dataset.whole("site_index"), return_index=True)[1], dataset.samples)
        paths = len(dataset.config["directions_deg"]) * len(dataset.config["projections_deg"])
        torch.manual_seed(0)
        for first, stop in pairwise(edges):
            whole_members = chosen[first:stop].reshape(-1, paths * len(frequencies_hz)).all(axis=1)
            if not whole_members.any():
                continue
            at_site = np.broadcast_to(np.repeat(whole_members, paths)[:, None], chosen[first:stop].shape)
            label, plain, mean, variance = (
                array.reshape(-1, paths, len(frequencies_hz), array.shape[-1])
                for array in _run(network, examples(dataset, at_site, first_sample=first), passes)
            )
            intervals = _intervals(label, plain, mean, variance)
            for method, (centre, sd) in intervals.items():
                # A capped label is trivially covered by a capped prediction, so it is not counted.
                coverage[method, "all"].add(label, centre, sd, label < CAP_DB - 0.01)
                for column, frequency in enumerate(frequencies_hz):
                    parts = (array[:, :, column] for array in (label, centre, sd, label < CAP_DB - 0.01))
                    coverage[method, f"{frequency:g} Hz"].add(*parts)
            if len(shown) < _PATHS_SHOWN:
                centre, sd = intervals.get("both", intervals["dropout"])
                path, column = 3 * len(shown) % label.shape[1], (len(shown) + 1) % len(frequencies_hz)
                title = f"{dataset.rows('site', np.array([first]))[0]}, {frequencies_hz[column]:g} Hz"
                shown.append(figures.Band(title, label[:, path, column], centre[0, path, column], sd[0, path, column]))
        if not shown:
            raise InputError(f"{dataset_path}: has no held-out site or member; add sites or members")
        figures.draw_bands(folder / "bands.png", dataset.whole("range_km"), shown)
    methods: dict[str, dict[str, Any]] = defaultdict(dict)
    for (method, group), totals in coverage.items():
        summary = totals.summary()
        methods[method][group] = {"coverage_percent": summary["coverage_percent"], "mean_sd_db": summary["mean_sd"]}
    solver = {group: row["mean_sd_db"] for group, row in methods.pop("solver", {}).items()}
    about = {"set": name, "dropout_passes": passes, "members": members}
    return about | {"methods": methods, "solver_member_sd_db": solver}


def _run(network: Crnn, chosen: Examples, passes: int) -> list[np.ndarray]:
    """Labels, plain predictions, and the mean and variance over dropout passes, each as [example, range]."""
    rows = []
    for batch in chosen.batches(_BATCH_EXAMPLES):
        variance, mean = torch.var_mean(predict(network, batch, passes), dim=0)
        rows.append((batch["smoothed_tl_db"], predict(network, batch), mean, variance))
    return [torch.cat(parts).numpy() for parts in zip(*rows, strict=True)]


def _intervals(
    label: np.ndarray, plain: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each method's centre and standard deviation, from arrays whose first axis is the member."""
    intervals = {"dropout": (mean, np.sqrt(variance))}
    if len(label) == 1:
        return intervals

    def over_members(values: np.ndarray, within: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        return values.mean(axis=0, keepdims=True), np.sqrt(values.var(axis=0, ddof=1, keepdims=True) + within)

    both = over_members(mean, variance.mean(axis=0))
    return intervals | {"augmentation": over_members(plain), "both": both, "solver": over_members(label)}
