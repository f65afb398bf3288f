"""The trivial baseline: the Gaussian plume alone, with a cut and a scale fitted to the training set."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from farfield.factory.store import Dataset
from farfield.footprint.options import examples_at_once
from farfield.footprint.pipeline.layout import unpacked
from farfield.footprint.pipeline.sets import fitting_samples
from farfield.footprint.plume import gaussian_plume, wind_at_receptor
from farfield.footprint.scores import intersection_over_union

_CUTS = np.logspace(-12, 0, 25)


def plume_footprints(u10: np.ndarray, v10: np.ndarray, grid: Mapping[str, Any], fit: Mapping[str, float]) -> np.ndarray:
    """From winds as [sample, hours back, row, column]."""
    plume = gaussian_plume(wind_at_receptor(u10[:, 0], v10[:, 0]), grid["cells"], grid["cell_km"])
    return fit["scale"] * plume * (plume > fit["cut"])


def fit_plume(dataset: Dataset, training: np.ndarray) -> dict[str, float]:
    """The cut gives the best IoU, and the scale makes the median total right."""
    samples, overlaps, ratios = fitting_samples(dataset, training), np.zeros(len(_CUTS)), []
    size = examples_at_once(dataset.config["cells"])
    for some in np.split(samples, range(size, len(samples), size)):
        feet, winds = unpacked(dataset.rows("log_foot", some)), (dataset.rows("u10", some), dataset.rows("v10", some))
        plumes = plume_footprints(*winds, dataset.config, {"scale": 1, "cut": 0})
        overlaps += [sum(map(intersection_over_union, plumes > cut, feet, strict=True)) for cut in _CUTS]
        ratios.append(feet.sum(axis=(1, 2)) / plumes.sum(axis=(1, 2)))
    return {"cut": float(_CUTS[overlaps.argmax()]), "scale": float(np.median(np.concatenate(ratios)))}
