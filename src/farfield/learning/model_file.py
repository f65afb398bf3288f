"""A model is one safetensors file with a JSON card. Loading one runs none of its content."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

import farfield
from farfield.files.atomic import atomic_path
from farfield.files.errors import InputError
from farfield.files.provenance import FORMAT_VERSION, require_readable

Card = dict[str, Any]


def save_model(target: Path, weights: Mapping[str, torch.Tensor], card: Card) -> None:
    stamped = card | {"format_version": FORMAT_VERSION, "farfield_version": farfield.__version__}
    tensors = {name: value.detach().cpu().contiguous() for name, value in weights.items()}
    with atomic_path(target) as partial:
        partial.write_bytes(save(tensors, {"card": json.dumps(stamped, allow_nan=False)}))


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "pt") as file:
            card = json.loads(file.metadata()["card"])
        version = card["format_version"]
    except (OSError, SafetensorError, TypeError, KeyError, ValueError):
        raise InputError(
            f"{path}: missing, or not a Farfield model; give a .safetensors file that it trained"
        ) from None
    require_readable(path, version)
    return card


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    with safe_open(path, "pt") as file:
        return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118


def best_run(paths: Sequence[Path]) -> tuple[Path, list[float]]:
    """The run with the lowest validation loss, and that loss for every run."""
    losses = [min(epoch["validation_loss"] for epoch in read_card(path)["history"]) for path in paths]
    return paths[losses.index(min(losses))], losses
