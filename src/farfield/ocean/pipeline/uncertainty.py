"""How far a predicted PDF can be trusted: how often its intervals hold the realisations of held-out cases."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.store import open_dataset
from farfield.ocean import pdfs
from farfield.ocean.pipeline import figures
from farfield.ocean.pipeline.evaluation import area_pdfs
from farfield.ocean.pipeline.held_out import held_out_cases, load_model

_PERCENTILES = np.array([1, 5, 10, 25, 40, 50, 60, 75, 90, 95, 99])
_INTERVALS = {"50": (25, 75), "90": (5, 95)}


def measure_uncertainty(settings: dict[str, Any], model_path: Path, dataset_path: Path, folder: Path) -> dict[str, Any]:
    """For each method, the share of realisations below each predicted percentile, and the intervals that they make."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, len(_PERCENTILES))))
    examples = 0
    with open_dataset(dataset_path) as dataset:
        network, card = load_model(model_path, dataset)
        for case in held_out_cases(dataset, network, card):
            examples += len(case.truth)
            for method, pdf in (case.predicted | {"area": area_pdfs(case, card), "truth": case.truth}).items():
                for column, tl_db in enumerate(pdfs.percentiles_db(pdf, _PERCENTILES.tolist())):
                    below = pdfs.probability_below(case.truth, tl_db)
                    totals[method][:, column] += 100 * below.sum(dtype=float), tl_db.sum(dtype=float)
    means = {
        method: dict(zip(_PERCENTILES.tolist(), total.T / examples, strict=True)) for method, total in totals.items()
    }
    observed = {method: total[0] / examples for method, total in totals.items() if method != "truth"}
    figures.draw_reliability(folder / "reliability.png", _PERCENTILES, observed)
    return {
        method: {
            name: dict(zip(("coverage_percent", "mean_width_db"), (mean[high] - mean[low]).tolist(), strict=True))
            for name, (low, high) in _INTERVALS.items()
        }
        for method, mean in means.items()
    }
