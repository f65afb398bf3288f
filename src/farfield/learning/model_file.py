"""A model is one safetensors file with a JSON card. Loading one runs none of its content."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

import farfield
from farfield.files.atomic import atomic_path
from farfield.files.errors import InputError
from farfield.files.provenance import FORMAT_VERSION, require_readable
from farfield.learning.custom import source_checksum

if TYPE_CHECKING:
    import torch  # reading a card does not need it

Card = dict[str, Any]


def save_model(target: Path, weights: Mapping[str, torch.Tensor], card: Card) -> None:
    from safetensors.torch import save

    stamped = card | {"format_version": FORMAT_VERSION, "farfield_version": farfield.__version__}
    if custom := card.get("network", {}).get("custom"):
        stamped.setdefault("custom_sha256", source_checksum(custom))
    tensors = {name: value.detach().cpu().contiguous() for name, value in weights.items()}
    with atomic_path(target) as partial:
        partial.write_bytes(save(tensors, {"card": json.dumps(stamped, allow_nan=False)}))


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "np") as file:
            card = json.loads(file.metadata()["card"])
        version = card["format_version"]
    except OSError, SafetensorError, TypeError, KeyError, ValueError:
        raise InputError(
            f"{path}: missing, or not a Farfield model; give a .safetensors file that it trained"
        ) from None
    require_readable(path, version)
    return card


def is_emulator(card: Card) -> bool:
    return card.get("architecture") == "emulator"


def read_emulator_card(path: Path, part: str) -> Card:
    card = read_card(path)
    if card.get("part") != part or not is_emulator(card):
        kind = f"{'an' if part[0] in 'aeiou' else 'a'} {part} emulator"
        raise InputError(f"{path}: is not {kind}; give a model trained with `architecture: emulator`")
    return card


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    card = read_card(path)
    if "custom_sha256" in card and source_checksum(card["network"]["custom"]) not in (None, card["custom_sha256"]):
        print(f"warning: {path} was trained with another version of {card['network']['custom']}", file=sys.stderr)
    with safe_open(path, "pt") as file:
        return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118


def best_loss(card: Card) -> float:
    return min(epoch["validation_loss"] for epoch in card["history"])
