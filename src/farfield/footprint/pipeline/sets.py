"""Divide a dataset by site and by time."""

import numpy as np

from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.footprint.config import TimeSplit
from farfield.footprint.options import SETS
from farfield.learning.model_file import Card
from farfield.learning.splits import Split, assign_splits, filled

_MOST_FITTED_CELLS, _FEWEST_FITTED = 5_000_000, 300


def fitting_samples(dataset: Dataset, training: np.ndarray) -> np.ndarray:
    """As many training samples, evenly spread, as are worth holding to fit a cut or a scale."""
    samples = np.flatnonzero(training)
    return samples[:: 1 + len(samples) // max(_MOST_FITTED_CELLS // dataset.config["cells"] ** 2, _FEWEST_FITTED)]


def last_training_time_s(dataset: Dataset, split: TimeSplit) -> float:
    times_s = np.unique(dataset.whole("time"))
    if len(times_s) < 2:
        raise InputError(f"{dataset.path}: has one time, and a model must hold one out; add more")
    return float(times_s[-1 - min(max(round(split.held_out_times * len(times_s)), 1), len(times_s) - 1)])


def scoring_sets(dataset: Dataset, card: Card) -> dict[str, np.ndarray]:
    """The samples to score on, the strictest set first. Empty sets are left out."""
    site, time_s = dataset.whole("site"), dataset.whole("time")
    first_s, last_s = card["training_times_s"]
    reach_s = 3600 * dataset.config["hours"]
    new_site = ~np.isin(site.astype(str), card["data"]["training_sites"])
    # A held-out footprint must share no hour of weather with one that was trained on.
    new_time, old_time = (
        (time_s >= last_s + reach_s) | (time_s <= first_s - reach_s),
        (time_s >= first_s) & (time_s <= last_s),
    )
    sets = dict(zip(SETS, (new_site & new_time, new_site & old_time, ~new_site & new_time), strict=False))
    if dataset.attributes["identity"] == card["data"]["identity"]:
        splits = assign_splits(site, time_s > last_s, 1, TimeSplit.model_validate(card["split"]), 0)
        sets["random_test"] = splits[:, 0] == Split.RANDOM_TEST
    else:
        sets["seen"] = ~new_site & ~new_time
    return filled(sets, dataset)
