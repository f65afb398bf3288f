"""Which examples train, validate and test. An example is one column, such as a frequency, of one sample."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from farfield.factory.seeds import random_stream, torch_seed, unit_hash
from farfield.factory.store import Dataset
from farfield.files.errors import InputError
from farfield.learning.config import SiteSplit, SplitConfig, TrainingConfig


class Split(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    RANDOM_TEST = 2
    HELD_OUT_MEMBERS = 3
    HELD_OUT_SITES = 4


def held_out_sites(names: Iterable[str], split: SiteSplit) -> set[str]:
    """A site's side follows from its name alone, so a few sites may all be on one."""
    return {name for name in names if unit_hash(split.seed, "held out", name) < split.held_out_sites}


def assign_splits(site: np.ndarray, withheld: np.ndarray, columns: int, split: SiteSplit, run_seed: int) -> np.ndarray:
    """The `Split` of every example, as [sample, column]. Only training and validation depend on `run_seed`.

    `withheld` marks the samples that no site may train on, such as later members or times.
    """
    names, site_of_sample = np.unique(site.astype(str), return_inverse=True)
    held_out = held_out_sites(names.tolist(), split)
    splits = np.full((len(site), columns), Split.HELD_OUT_MEMBERS, np.int8)
    samples_by_site = np.split(np.argsort(site_of_sample, kind="stable"), np.cumsum(np.bincount(site_of_sample))[:-1])
    for name, samples in zip(names.tolist(), samples_by_site, strict=True):
        if name in held_out:
            splits[samples] = Split.HELD_OUT_SITES
            continue
        samples, validation = samples[~withheld[samples]], split.validation
        if isinstance(split, SplitConfig) and split.validate_on_sites:
            validation = float(unit_hash(run_seed, "validation", name) < validation)
        drawn = np.full(len(samples) * columns, Split.TRAINING, np.int8)
        random = random_stream(split.seed, "test", name)
        # Rounding at random keeps the shares right even when each site has only a few examples.
        tests, validations = (int(share * drawn.size + random.random()) for share in (split.random_test, validation))
        order = random.permutation(drawn.size)
        drawn[order[:tests]] = Split.RANDOM_TEST
        drawn[random_stream(run_seed, "validation", name).permutation(order[tests:])[:validations]] = Split.VALIDATION
        splits[samples] = drawn.reshape(-1, columns)
    return splits


@dataclass(frozen=True)
class RunPlan:
    """One training run's seed, its examples as [sample, column], and what its model's card says of them."""

    seed: int
    training: np.ndarray
    validation: np.ndarray
    card: dict[str, Any]


def data_card(dataset: Dataset, training_sites: Iterable[str]) -> dict[str, Any]:
    """What a model's card says of its dataset."""
    data = {name: dataset.attributes[name] for name in ("identity", "comment")}
    data |= {name: int(dataset.attributes[name]) for name in ("sites", "members")}
    return data | {
        "failed": len(dataset.failures),
        "config": dataset.config,
        "training_sites": sorted({*training_sites}),
    }


def plan_run(
    dataset: Dataset, columns: int, withheld: np.ndarray, split: SiteSplit, training: TrainingConfig, run: int
) -> RunPlan:
    seed, site = torch_seed(training.seed, run), dataset.whole("site")
    splits = assign_splits(site, withheld, columns, split, seed)
    counts = {each.name.lower(): int((splits == each).sum()) for each in Split}
    if counts["held_out_sites"] == splits.size:
        raise InputError(f"{dataset.path}: every site is held out; add sites, or change split.seed")
    if not counts["held_out_sites"]:
        print(f"warning: {dataset.path}: no site is held out; add sites, or change split.seed", file=sys.stderr)
    if counts["training"] < 2 or not counts["validation"]:
        raise InputError(f"{dataset.path}: too few examples to train and validate; add sites or members")
    data = data_card(dataset, site[splits[:, 0] != Split.HELD_OUT_SITES]) | {"examples": counts}
    card = {"run": run, "split": split.model_dump(), "training": training.model_dump(), "data": data}
    return RunPlan(seed, splits == Split.TRAINING, splits == Split.VALIDATION, card)


def scoring_sets(dataset: Dataset, columns: int, card: dict[str, Any]) -> dict[str, np.ndarray]:
    """The sets of examples to score a model on, the strictest first. Empty sets are left out."""
    site = dataset.whole("site")
    if dataset.attributes["identity"] == card["data"]["identity"]:
        split = SplitConfig.model_validate(card["split"])
        splits = assign_splits(site, dataset.whole("member") >= split.training_members, columns, split, 0)
        sets = {s.name.lower(): splits == s for s in (Split.HELD_OUT_SITES, Split.HELD_OUT_MEMBERS, Split.RANDOM_TEST)}
    else:
        seen = np.repeat(np.isin(site.astype(str), card["data"]["training_sites"])[:, None], columns, axis=1)
        sets = {"held_out_sites": ~seen, "training_sites": seen}
    return filled(sets, dataset)


def filled(sets: dict[str, np.ndarray], dataset: Dataset) -> dict[str, np.ndarray]:
    if not (kept := {name: chosen for name, chosen in sets.items() if chosen.any()}):
        raise InputError(f"{dataset.path}: has nothing that the model did not train on; add sites or members")
    return kept
