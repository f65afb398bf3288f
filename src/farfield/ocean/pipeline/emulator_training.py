"""Train one run of an emulator, from nothing or from another."""

from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from farfield.factory.seeds import torch_seed
from farfield.factory.store import Dataset
from farfield.learning.model_file import Card
from farfield.learning.runs import starting_model
from farfield.ocean.config import OceanModel, emulator_folds
from farfield.ocean.emulator.network import Emulator, load_emulator
from farfield.ocean.pipeline.cases import SETS
from farfield.ocean.pipeline.emulator_examples import as_picks, emulator_examples
from farfield.ocean.pipeline.examples import fold_of_cases

if TYPE_CHECKING:
    from farfield.learning.loop import Setup

_LEAST_INPUT_SD = 0.2


def fit_emulator(
    dataset: Dataset, config: OceanModel, settings: dict[str, Any], run: int, setup: Setup | None
) -> tuple[Emulator, Card]:
    from farfield.learning.loop import fit  # Lightning, which merging the runs is spared

    sites, example = len({*dataset.whole("site")[dataset.whole("set") == SETS[0]]}), dataset.whole("example") > 0
    folds = fold_of_cases(dataset, emulator_folds(sites), config.training.seed)
    picks, seed = as_picks(example, example), torch_seed(config.training.seed, run)
    training, validation = (emulator_examples(dataset, picks & cases[:, None]) for cases in (folds > 0, folds == 0))
    torch.manual_seed(seed)
    card: Card = {"architecture": "emulator", "normalisation": "means and spreads are stored with the weights"}
    if config.start_from:
        network, _, kept = starting_model(settings, load_emulator)
        card |= kept
    else:
        network, card["network"] = Emulator(config.emulator), config.emulator.model_dump()
        batches = islice(training.batches(2048, np.random.default_rng(seed), share_inputs=False), 50)
        inputs = network.compressed(torch.cat([batch["features"] for batch in batches]))
        network.input_mean, network.input_sd = (
            inputs.mean(dim=0),
            inputs.std(dim=0, correction=0).clamp(_LEAST_INPUT_SD),
        )
    return network, card | {"history": fit(network.train(), training, validation, config.training, seed, setup)}
