"""Score a model on a dataset, beside the mean curve and the speckle floor."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.store import Dataset, open_dataset
from farfield.infrasound.crnn import Crnn
from farfield.infrasound.pipeline import figures
from farfield.infrasound.pipeline.examples import examples, load_model
from farfield.infrasound.pipeline.scores import Errors, point_errors, range_bands
from farfield.learning.histories import draw_histories
from farfield.learning.inference import predict
from farfield.learning.splits import scoring_sets

_BATCH_EXAMPLES = 160
_MAX_CURVES_SHOWN = 1500


@dataclass(frozen=True)
class _Scored:
    errors: Errors
    rmse_against_range: dict[str, np.ndarray]
    curves: figures.Curves


def evaluate(model_path: Path, dataset_path: Path, figure_folder: Path | None = None) -> dict[str, Any]:
    """Scores for each set of examples that training did not see. With a folder, also draw the figures there."""
    with open_dataset(dataset_path) as dataset:
        network, card = load_model(model_path, dataset)
        frequencies_hz, range_km = dataset.whole("frequency_hz"), dataset.whole("range_km")
        trained_hz = np.log(card["ranges"]["frequencies_hz"])
        mean_curves = network.mean_curve_db.cpu().numpy()
        baseline_db = np.stack(
            [np.interp(np.log(frequencies_hz), trained_hz, column) for column in mean_curves.T], axis=1
        )
        sets = scoring_sets(dataset, len(frequencies_hz), card)
        scored = {name: _score(network, dataset, chosen, baseline_db) for name, chosen in sets.items()}
        weather = dataset.attributes["comment"]
    if figure_folder is not None:
        strictest = next(iter(scored.values()))
        figures.draw_examples(figure_folder / "examples.png", range_km, strictest.curves)
        figures.draw_errors(figure_folder / "errors.png", range_km, strictest.errors, strictest.rmse_against_range)
        draw_histories(figure_folder / "history.png", [card["history"]], "RMSE of standardised loss")
        for name, result in scored.items():
            figures.draw_sorted_panels(figure_folder / f"sorted_{name}.png", range_km, result.curves)
    return {"weather": weather, "sets": {name: result.errors.scores() for name, result in scored.items()}}


def _score(network: Crnn, dataset: Dataset, chosen: np.ndarray, baseline_db: np.ndarray) -> _Scored:
    bands, duct_ratio = range_bands(dataset.whole("range_km")), dataset.whole("duct_ratio")
    samples, columns = np.nonzero(chosen)
    frequency_hz = dataset.whole("frequency_hz")[columns]
    shown = np.random.default_rng(0).permutation(len(samples)) < _MAX_CURVES_SHOWN
    # Made whole at the start: small pieces kept from every batch would stop the heap from shrinking.
    means: dict[str, np.ndarray] = defaultdict(lambda: np.empty((len(samples), len(bands) + 1), np.float32))
    curves, place = np.empty((2, shown.sum(), baseline_db.shape[1]), np.float32), np.cumsum(shown) - 1
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, baseline_db.shape[1])))
    first = 0
    for batch in examples(dataset, chosen, "twin_smoothed_tl_db", "paper_zero_db").batches(_BATCH_EXAMPLES):
        predicted = predict(network, batch).numpy()
        label, twin, zero = (batch[name].numpy() for name in ("smoothed_tl_db", "twin_smoothed_tl_db", "paper_zero_db"))
        rows = slice(first, first + len(label))
        for name, error in point_errors(predicted, label, baseline_db[batch["column"].numpy()], twin, zero).items():
            means[name][rows].T[:] = [error[:, band].mean(axis=1) for band in (*bands.values(), slice(None))]
            totals[name] += np.nansum(error, axis=0), np.isfinite(error).sum(axis=0)
        curves[:, place[rows][shown[rows]]] = label[shown[rows]], predicted[shown[rows]]
        first = rows.stop
    return _Scored(
        Errors(dict(means), list(bands), frequency_hz, duct_ratio[samples] >= 1),
        {name: np.sqrt(total / count) for name, (total, count) in totals.items() if count.all()},
        figures.Curves(curves[0], curves[1], frequency_hz[shown], duct_ratio[samples][shown]),
    )
