"""Footprints from a trained model: the library's call."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from farfield.factory.fanout import fan_out, worker_count
from farfield.files.errors import InputError, require_between
from farfield.footprint.emulator.prediction import EmulatedFootprints
from farfield.footprint.footnet_prediction import FootNetFootprints
from farfield.footprint.options import MixingDepth, model_path
from farfield.footprint.receptors import Receptor, neighbours_together, require_list
from farfield.footprint.weather.opening import AnyWeather, read_weather
from farfield.learning.inference import torch_threads
from farfield.learning.model_file import is_emulator, read_card

_HEIGHT_MARGIN_M = 2


def predict_footprints(
    weather: AnyWeather,
    receptors: Sequence[Receptor],
    model: str | Path | None = None,
    *,
    hours: float | None = None,
    mixing_depth: MixingDepth | None = None,
    keep: Callable[[xr.Dataset], Any] = lambda result: result,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Any]:
    """Time-summed footprints, each on the model's own grid around its receptor. Only what `keep` returns is held.

    The default model is the shipped emulator. `hours` and `mixing_depth` are an emulator's, and default to those of its
    training. Every receptor is checked before any is predicted.
    """
    require_list(receptors)
    weather, path = read_weather(weather), model_path(model)
    card, order = read_card(path), neighbours_together(receptors)
    if is_emulator(card):
        predictor: Any = EmulatedFootprints(weather, path, hours, mixing_depth, shared=len(receptors) > 1)
    else:
        predictor = FootNetFootprints(weather, path)
        if hours is not None or mixing_depth is not None:
            raise InputError(f"{path}: is a FootNet, which takes neither hours nor mixing_depth; leave them out")
    drawn_m = card["data"]["config"].get("height_m")
    heights_m = drawn_m if isinstance(drawn_m, list) else card["ranges"]["height_m"]
    for receptor in (receptors[index] for index in order):
        _require_height(path.name if model is None else str(path), heights_m, receptor)
        weather.locate(receptor.latitude, receptor.longitude)
        predictor.check(receptor)
    require_between("workers", 1 if workers is None else workers, 1, 10_000)
    size = max(min(predictor.batch_size, len(order) // worker_count(workers)), 1)
    results: dict[int, Any] = {}

    def task(indices: list[int]) -> None:
        for index, result in zip(indices, predictor([receptors[index] for index in indices]), strict=True):
            results[index] = keep(result)
        if progress is not None:
            progress(len(results), len(order))

    with torch_threads(1):  # tasks run side by side, and most of their work is not torch's
        fan_out(task, [order[first : first + size] for first in range(0, len(order), size)], workers)
    return [results[index] for index in range(len(order))]


def _require_height(name: str, trained_m: Sequence[float], receptor: Receptor) -> None:
    (low_m, high_m), plain = trained_m, receptor.column_top_m is None and not receptor.above_sea_level
    if not (plain and low_m - _HEIGHT_MARGIN_M <= receptor.height_m <= high_m + _HEIGHT_MARGIN_M):
        heights = f"{low_m:g}" + f" to {high_m:g}" * (high_m > low_m)
        raise InputError(
            f"{name}: is for points {heights} m above ground, which {receptor.name} is not; "
            "use `farfield footprint run`"
        )
