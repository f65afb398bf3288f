"""The TL-PDF networks of Lee, Johnson and Dowling (2022), and the average of one for each fold."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils.parametrizations import weight_norm

from farfield.files.errors import InputError
from farfield.learning.batches import Batch
from farfield.learning.custom import custom_network
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, read_card
from farfield.ocean import pdfs
from farfield.ocean.config import PdfNetworkConfig

_ACTIVATIONS = {"relu": nn.ReLU, "elu": nn.ELU, "swish": nn.SiLU}
_BINS_BELOW_LEVEL, _LEAST_CHANCE = 45, 1e-4
_TYPICAL_SD_DB, _LEAST_SD_DB = 6.0, 0.1
_SKEWNESS_LIMITS = (0.01, 6.0)  # in size: beyond them single precision fails


class PdfNetwork(nn.Module):
    """Maps `batch["inputs"]`, as from `patches.network_inputs`, to PDFs [example, bin].

    Both the patch and the outputs are relative to the patch's own level, so what is learnt holds at any level.
    """

    amsgrad = True
    input_mean: torch.Tensor
    input_sd: torch.Tensor

    def __init__(self, config: PdfNetworkConfig) -> None:
        super().__init__()
        self.by_likelihood = config.loss == "likelihood"
        self.head, inputs = config.head, config.patch.ranges * config.patch.depths + 3
        self.register_buffer("input_mean", torch.zeros(inputs))
        self.register_buffer("input_sd", torch.ones(inputs))
        outputs = 3 if self.head == "ln3" else pdfs.BINS
        self.layers = (
            custom_network(config, (inputs,), (outputs,)) if config.custom else _layers(config, inputs, outputs)
        )

    def features(self, batch: Batch) -> torch.Tensor:
        """The patch less its level, then that level, the logarithm of range, and depth."""
        patch_db, range_m, depth_m = batch["inputs"].tensor_split([-2, -1], dim=1)
        level_db = patch_db.mean(dim=1, keepdim=True).round()
        return torch.cat([patch_db - level_db, level_db, range_m.log(), depth_m], dim=1)

    def forward(self, batch: Batch) -> torch.Tensor:
        features = self.features(batch)
        outputs, level_db = self.layers((features - self.input_mean) / self.input_sd).float(), features[:, -3:-2]
        if self.head == "histogram":
            bins = level_db.long() - pdfs.LOWEST_DB + torch.arange(pdfs.BINS, device=outputs.device) - _BINS_BELOW_LEVEL
            shares = (
                outputs.softmax(dim=1) if self.by_likelihood else nn.functional.normalize(outputs.abs(), p=1, dim=1)
            )
            return torch.zeros_like(shares).scatter_add(1, bins.clamp(0, pdfs.BINS - 1), shares)
        mean, sd, skewness = outputs.split(1, dim=1)
        return log_normal_pdf(
            level_db + _TYPICAL_SD_DB * mean, _TYPICAL_SD_DB * (1 + sd).abs() + _LEAST_SD_DB, 1 + skewness
        )

    def loss(self, batch: Batch) -> torch.Tensor:
        if self.by_likelihood:
            return -(batch["pdf"] * (self(batch) + _LEAST_CHANCE).log()).sum(dim=1).mean()
        return (self(batch) - batch["pdf"]).abs().sum(dim=1).mean()


def _layers(config: PdfNetworkConfig, inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs, *[config.width] * config.layers]):
        layers += [weight_norm(nn.Linear(before, after)), _ACTIVATIONS[config.activation]()]
    return nn.Sequential(*layers, weight_norm(nn.Linear(config.width, outputs)))


def log_normal_pdf(mean_db: torch.Tensor, sd_db: torch.Tensor, skewness: torch.Tensor) -> torch.Tensor:
    """The bins' shares of the three-parameter log-normal with these moments, each [example, 1]. Its mirror image has
    negative skewness."""
    sign = torch.where(skewness < 0, -1.0, 1.0)
    spread = 2 * torch.sinh(torch.asinh(skewness.abs().clamp(*_SKEWNESS_LIMITS) / 2) / 3)  # √(exp σ² − 1)
    variance = torch.log1p(spread**2)
    edges_db = torch.arange(1, pdfs.BINS, device=mean_db.device) + pdfs.LOWEST_DB
    logarithm = torch.log1p((sign * spread * (edges_db - mean_db) / sd_db).clamp(min=-1 + 1e-6))
    below = torch.special.ndtr(sign * (logarithm + variance / 2) / variance.sqrt())
    return torch.diff(below, prepend=torch.zeros_like(mean_db), append=torch.ones_like(mean_db)).clamp(min=0)


class FoldEnsemble(nn.Module):
    def __init__(self, config: PdfNetworkConfig, folds: int) -> None:
        super().__init__()
        self.config, self.folds = config, nn.ModuleList(PdfNetwork(config) for _ in range(folds))

    def forward(self, batch: Batch) -> torch.Tensor:
        return torch.stack([network(batch) for network in self.folds]).mean(dim=0)


def load_ensemble(path: Path) -> tuple[FoldEnsemble, Card]:
    card = read_card(path)
    if card.get("part") != "ocean" or "folds" not in card:
        raise InputError(f"{path}: not an ocean model; give the model.safetensors that `snakemake ocean` wrote")

    def build(weights: Mapping[str, torch.Tensor]) -> FoldEnsemble:
        if len({name.split(".")[1] for name in weights}) != card["folds"]:
            raise ValueError
        return FoldEnsemble(PdfNetworkConfig.model_validate(card["network"]), card["folds"])

    return restored(path, build, card), card
