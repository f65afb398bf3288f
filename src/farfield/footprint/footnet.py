"""FootNet (He et al. 2025): a U-Net from surface weather and a Gaussian plume to the logarithm of a footprint."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn

from farfield.files.errors import InputError
from farfield.footprint.config import FootNetConfig
from farfield.footprint.options import CHANNELS, examples_at_once
from farfield.learning.batches import Batch
from farfield.learning.custom import custom_network
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, read_card


def _block(*widths: int) -> nn.Sequential:
    return nn.Sequential(
        *(part for a, b in pairwise(widths) for part in (nn.Conv2d(a, b, 3, padding=1), nn.ReLU(True)))
    )


class FootNet(nn.Module):
    """Takes `inputs` as [example, channel, row, column], and gives targets as [example, row, column]."""

    def __init__(self, config: FootNetConfig, times: int, cells: int) -> None:
        super().__init__()
        self.config, self.cells, shape = config, cells, (times * len(CHANNELS), cells, cells)
        self.custom = custom_network(config, shape, shape[1:]) if config.custom else None
        if self.custom is None:
            self._add_layers(config, times)

    def _add_layers(self, config: FootNetConfig, times: int) -> None:
        down, up = config.widths, [width // 2 for width in reversed(config.widths)]
        self.down = nn.ModuleList(_block(a, b, b) for a, b in pairwise([times * len(CHANNELS), *down]))
        self.neck = _block(down[-1], down[-1], up[0])
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, stride=2) for a, b in pairwise([up[0], *up]))
        self.up = nn.ModuleList(_block(skip + b, b, b) for skip, b in zip(reversed(down), up, strict=True))
        self.output = nn.Conv2d(up[-1], 1, 1)
        for name, parameter in self.named_parameters():
            nn.init.xavier_uniform_(parameter) if name.endswith("weight") else nn.init.zeros_(parameter)
        nn.init.ones_(self.output.bias)  # type: ignore[arg-type]  # so that the last ReLU starts open
        self.to(memory_format=torch.channels_last)

    def forward(self, batch: Batch) -> torch.Tensor:
        return self._unclipped(batch).relu()

    def _unclipped(self, batch: Batch) -> torch.Tensor:
        maps, skips = batch["inputs"], []
        if maps.shape[-1] != self.cells:
            maps = nn.functional.interpolate(maps, self.cells, mode="bilinear")
        if self.custom is not None:
            return self.custom(maps).float()
        maps = maps.contiguous(memory_format=torch.channels_last)
        for block in self.down:
            skips.append(block(maps))
            maps = nn.functional.max_pool2d(skips[-1], 2)
        maps = self.neck(maps)
        for enlarge, block in zip(self.enlarge, self.up, strict=True):
            maps = block(torch.cat([enlarge(maps), skips.pop()], dim=1))
        # In bf16 a logarithm near 20 moves in steps of 0.125.
        with torch.autocast("cuda" if maps.is_cuda else "cpu", enabled=False):
            return self.output(maps.float())[:, 0]

    def loss(self, batch: Batch) -> torch.Tensor:
        if self.training and self.config.quarter_turns:
            batch = turned(batch, int(torch.randint(4, ())))
        unclipped, target = self._unclipped(batch), batch["target"]
        # Most cells are empty, so a large step can close the last ReLU everywhere, and nothing would reopen it.
        predicted = torch.where((target > 0) & self.config.open_output, unclipped, unclipped.relu())
        totals_error = nn.functional.mse_loss(predicted.logsumexp(dim=(1, 2)), target.logsumexp(dim=(1, 2)))
        return nn.functional.mse_loss(predicted, target) + self.config.mass_weight * totals_error


def turned(batch: Batch, quarters: int) -> Batch:
    """The maps and their winds, turned anticlockwise."""
    inputs, target = (batch[name].rot90(quarters, (-1, -2)) for name in ("inputs", "target"))
    u, v = (inputs[:, CHANNELS.index(name) :: len(CHANNELS)] for name in ("U10M", "V10M"))
    wind = torch.complex(u, v) * 1j**quarters
    u[:], v[:] = wind.real, wind.imag
    return {"inputs": inputs, "target": target}


class Ensemble(nn.ModuleList):
    """Gives every member's targets, along a new first axis."""

    def forward(self, batch: Batch) -> torch.Tensor:
        return torch.stack([member(batch) for member in self])


def footprints_of(targets: np.ndarray, card: Card) -> np.ndarray:
    """From the members' targets, one footprint an example: their median, where that passes the model's cut."""
    middle = np.median(targets, axis=0)
    return np.where(middle > card["cut"], np.exp(middle + card["network"]["log_floor"]), 0)


def load_model(path: Path) -> tuple[Ensemble, Card]:
    card = read_card(path)
    if card.get("part") != "footprint" or "members" not in card:
        raise InputError(f"{path}: is not a finished footprint model; give the model.safetensors of one")

    def build(weights: Mapping[str, torch.Tensor]) -> Ensemble:
        config, members = FootNetConfig.model_validate(card["network"]), {name.split(".")[0] for name in weights}
        return Ensemble(FootNet(config, len(card["history_hours"]), card["ranges"]["cells"]) for _ in members)

    return restored(path, build, card), card


def batch_size(card: Card) -> int:
    return examples_at_once(card["ranges"]["cells"])
