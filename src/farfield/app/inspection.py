"""What a dataset, a shard or a model holds, and how it was made."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.assembly import require_intact
from farfield.factory.shards import is_shard
from farfield.factory.store import Dataset, open_shard
from farfield.files.errors import InputError
from farfield.learning.config import SplitConfig

_MOST_VALUES, _VALUES_AT_ONCE = 100_000_000, 2_000_000
_VERSIONS = ("format_version", "farfield_version")


def describe(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: is not a file; give a dataset.nc, a shard or a .safetensors model")
    return _model(path) if path.suffix.lower() == ".safetensors" else _dataset(path)


def _made_from(config: dict[str, Any], versions: dict[str, Any]) -> dict[str, Any]:
    code = {key: value for key, value in config.items() if key.endswith("code_version")}
    settings = {key: value for key, value in config.items() if key not in (*code, "input_sha256")}
    return {"versions": versions | code, "dataset_config": settings, "input_sha256": config.get("input_sha256", {})}


def _dataset(path: Path) -> dict[str, Any]:
    if is_shard(path):
        require_intact([path])
    with open_shard(path) as file:
        dataset = Dataset(path, file)
        about = json.loads(json.dumps(dataset.attributes, default=lambda number: number.item()))
        shown: dict[str, Any] = {
            "kind": "dataset" if "identity" in about else "shard, intact",
            "samples": dataset.samples,
        }
        shown |= {key: about[key] for key in ("part", "comment", "sites", "members", "identity") if key in about}
        shown |= _made_from(dataset.config, {key: about[key] for key in _VERSIONS}) | {"failures": dataset.failures}
        if "identity" in about:
            shown["splits"] = _splits(dataset)
        numeric = [name for name, variable in dataset.sampled_variables().items() if variable.dtype is not str]
        return shown | {"statistics": {name: _statistics(dataset, name) for name in numeric}}


def _splits(dataset: Dataset) -> dict[str, Any]:
    """An ocean dataset fixes its sets. Elsewhere a model does, so the default model's held-out sites are shown."""
    if "set" in dataset.sampled_variables():
        return dict(sorted(Counter(dataset.whole("set").tolist()).items()))
    from farfield.app.config import Config
    from farfield.learning.splits import held_out_sites

    split: SplitConfig = next(iter(getattr(Config(), dataset.attributes["part"]).models.values())).split
    names = set(dataset.whole("site").tolist())
    held_out = held_out_sites(names, split)
    about = {"by": "the default model's split", "training_sites": len(names) - len(held_out)}
    return about | {"held_out_sites": sorted(held_out)}


def _statistics(dataset: Dataset, name: str) -> dict[str, Any]:
    """Of every sample, or of evenly spread ones in a large dataset."""
    variable = dataset.sampled_variables()[name]
    samples = np.arange(0, dataset.samples, 1 + int(variable.size) // _MOST_VALUES)
    size = max(_VALUES_AT_ONCE * dataset.samples // int(variable.size), 1)
    seen, count, total, square, low, high = 0, 0, 0.0, 0.0, np.inf, -np.inf
    for some in np.split(samples, range(size, len(samples), size)):
        values = dataset.rows(name, some).astype(float)
        known = values[np.isfinite(values)]
        seen, count, total, square = seen + values.size, count + known.size, total + known.sum(), square + known @ known
        low, high = known.min(initial=low), known.max(initial=high)
    moments: dict[str, Any] = dict.fromkeys(("min", "mean", "sd", "max"))
    if count:
        spread = max(square / count - (total / count) ** 2, 0) ** 0.5
        moments = dict(zip(moments, map(float, (low, total / count, spread, high)), strict=True))
    about = {"shape": [*variable.shape], "units": getattr(variable, "units", "")}
    return about | moments | {"missing_percent": 100 * (1 - count / seen), "samples_read": len(samples)}


def _model(path: Path) -> dict[str, Any]:
    from farfield.learning.model_file import read_card

    card = read_card(path)
    data = card["data"]
    histories = card.get("histories") or card.get("members") or [card["history"]]
    losses = [[epoch["validation_loss"] for epoch in history] for history in histories]
    shown = {"kind": "model" if "scores" in card else "one run of a model", "part": card["part"]}
    shown |= {key: card[key] for key in ("architecture", "parameters", "network", "training", "ranges")}
    shown["dataset"] = {key: data[key] for key in ("comment", "sites", "members", "identity", "failed") if key in data}
    shown |= _made_from(data["config"], {key: card[key] for key in _VERSIONS})
    counted = {key: data[key] for key in ("examples", "training_cases", "training_examples") if key in data}
    shown["splits"] = card.get("split", {}) | counted | {"training_sites": data["training_sites"]}
    shown["runs"] = [{"epochs": len(each), "best_validation_loss": min(each)} for each in losses]
    return shown | {"scores": card.get("scores", {})}
