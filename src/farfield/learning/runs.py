"""One training run: the model that it may start from, its file, and how several become one model."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from farfield.learning.model_file import Card, best_loss, read_card, read_weights, save_model


def starting_model[Network](
    settings: Mapping[str, Any], load: Callable[[Path], tuple[Network, Card]]
) -> tuple[Network, Card, Card]:
    """The emulator that `start_from` names, its card, and what the new card takes over from that."""
    ((path, checksum),) = settings["checksums"].items()
    network, card = load(Path(path))
    return network, card, {"network": card["network"], "started_from": {"sha256": checksum, "data": card["data"]}}


def save_run(target: Path, network: torch.nn.Module, card: Card) -> None:
    if "started_from" in card:  # its sites are no test of this model either
        card["data"]["training_sites"] += card["started_from"]["data"].pop("training_sites")
    parameters = sum(parameter.numel() for parameter in network.parameters())
    save_model(target, network.state_dict(), card | {"parameters": parameters})


def best_run(paths: Sequence[Path]) -> tuple[dict[str, torch.Tensor], Card]:
    """The weights and card of the run with the lowest validation loss."""
    path = min(paths, key=lambda path: best_loss(read_card(path)))
    return read_weights(path), read_card(path)


def numbered_weights(paths: Sequence[Path], prefix: str = "") -> dict[str, torch.Tensor]:
    """Those of a `ModuleList` of the runs."""
    return {f"{prefix}{i}.{name}": value for i, path in enumerate(paths) for name, value in read_weights(path).items()}
