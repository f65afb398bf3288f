"""Score a model on a dataset's test cases, beside Area Statistics, the one-sample PDF and cheap Monte Carlo."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.store import Dataset, open_dataset
from farfield.learning.histories import draw_histories
from farfield.learning.model_file import Card, is_emulator
from farfield.ocean import pdfs
from farfield.ocean.baseline import pdfs_in_box
from farfield.ocean.options import SHELF_M
from farfield.ocean.pipeline.held_out import TestCase, held_out_cases, load_model
from farfield.ocean.pipeline.scores import Tally


def evaluate(model_path: Path, dataset_path: Path, figure_folder: Path | None = None) -> dict[str, Any]:
    """Scores for each test set and for both together. With a folder, also draw the figures there."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    waters: dict[str, Tally] = defaultdict(Tally)
    with open_dataset(dataset_path) as dataset:
        network, card = load_model(model_path, dataset)
        for case in held_out_cases(dataset, network, card):
            area = area_pdfs(case, card)
            errors = _errors(dataset, case, area)
            range_km = np.broadcast_to(case.receivers.range_m[:, None] / 1000, case.scored.shape)[case.scored]
            if figure_folder is not None and not tallies:
                from farfield.ocean.pipeline import figures

                figures.draw_error_maps(figure_folder / "maps.png", case, errors)
                figures.draw_examples(figure_folder / "examples.png", case, area, errors["network"])
            for name in ("both", case.set):
                tallies[name].add(errors, range_km)
            on_shelf = case.baseline.wet[0] * case.baseline.depth_step_m < SHELF_M[1]
            waters["shelves" if on_shelf else "deep water"].add(errors, range_km)
        about = {"ocean": dataset.attributes["comment"], "members": int(dataset.attributes["members"])}
        about["dataset"] = dataset.attributes["identity"]
    if figure_folder is not None:
        figures.draw_distributions(figure_folder / "distributions.png", tallies["both"])
        by_l1 = not is_emulator(card) and card["network"].get("loss", "l1") == "l1"
        histories = card.get("histories") or [card["history"]]
        draw_histories(figure_folder / "history.png", histories, "Mean L1 error" if by_l1 else "Mean −ln(likelihood)")
    return about | {
        "area_box": card["area_box"],
        "sets": {name: tally.scores() for name, tally in sorted(tallies.items())},
        "by_water": {name: tally.scores() for name, tally in sorted(waters.items())},
    }


def area_pdfs(case: TestCase, card: Card) -> np.ndarray:
    return pdfs_in_box(case.baseline, case.receivers, card["area_box"])[case.scored]


def _errors(dataset: Dataset, case: TestCase, area: np.ndarray) -> dict[str, np.ndarray]:
    own_bin = pdfs.bin_of(case.baseline.tl_db[np.ix_(*case.baseline.nearest(case.receivers))][case.scored])
    errors = {method: pdfs.l1_distance(pdf, case.truth) for method, pdf in (case.predicted | {"area": area}).items()}
    errors["one_sample"] = 2 * (1 - case.truth[np.arange(len(own_bin)), own_bin])
    *sizes, _ = dataset.whole("cheap_members")
    names = [*(f"monte_carlo_{size}" for size in sizes), "floor"]
    return errors | dict(zip(names, dataset.rows("cheap_l1", np.array([case.index]))[0][:, case.scored], strict=True))
