"""Score a model on a dataset, beside the plume alone and the seed-to-seed floor."""

from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.store import open_dataset
from farfield.footprint.emulator.network import load_emulator
from farfield.footprint.footnet import load_model
from farfield.footprint.options import COMPLEX_RELIEF_M, LOW_RECEPTOR_M
from farfield.footprint.pipeline import figures
from farfield.footprint.pipeline.examples import require_compatible
from farfield.footprint.pipeline.scoring import footprints, score, summary
from farfield.footprint.pipeline.sets import scoring_sets
from farfield.learning.histories import draw_histories
from farfield.learning.model_file import is_emulator, read_card

_SHOWN_CENTILES = (90, 65, 35, 10)


def evaluate(model_path: Path, dataset_path: Path, figure_folder: Path | None = None) -> dict[str, Any]:
    """Scores for each set of footprints that training did not see. With a folder, also draw the figures there."""
    network, card = (load_emulator if is_emulator(read_card(model_path)) else load_model)(model_path)
    with open_dataset(dataset_path) as dataset:
        require_compatible(dataset, card)
        sets = scoring_sets(dataset, card)
        scored = score(network, dataset, np.any(list(sets.values()), axis=0), card)
        rough = dataset.whole("relief_m") > COMPLEX_RELIEF_M
        groups = {"all": True, "simple_terrain": ~rough, "complex_terrain": rough}
        if (low := dataset.whole("height_m") <= LOW_RECEPTOR_M).any() and not low.all():
            groups |= {"low_receptors": low, "high_receptors": ~low}
        results = {
            name: {group: summary(scored, chosen & kept) for group, kept in groups.items()}
            for name, chosen in sets.items()
        }
        if figure_folder is not None:
            strictest = np.flatnonzero(next(iter(sets.values())))
            ranked = strictest[np.argsort(next(iter(scored.values()))[strictest, 0])]
            picked = [ranked[len(ranked) * centile // 100] for centile in _SHOWN_CENTILES]
            found = {
                each[0]: each[1:]
                for each in footprints(network, dataset, np.isin(range(dataset.samples), picked), card)
            }
            shown = {
                f"{centile}th centile of IoU": found[sample]
                for centile, sample in zip(_SHOWN_CENTILES, picked, strict=True)
            }
            figures.draw_examples(figure_folder / "examples.png", shown, card["ranges"]["cell_km"])
            figures.draw_scores(figure_folder / "scores.png", {name: each[strictest] for name, each in scored.items()})
            draw_histories(figure_folder / "history.png", card.get("members") or [card["history"]], "Loss")
        left = int((dataset.whole("particles_left_domain") > 0).sum())
        return {"weather": dataset.attributes["comment"], "footprints_that_lost_particles": left, "sets": results}
