"""The emulator's network: a small U-Net on the knots, which turns a first guess into the particles' footprint."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, huber_loss, pixel_shuffle, silu

from farfield.footprint.config import EmulatorConfig
from farfield.footprint.emulator.knots import interpolation, knot_edges
from farfield.footprint.options import GUESSED, LOG_FLOOR, PATCH_KM
from farfield.learning.batches import Batch
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, read_emulator_card

INPUTS = ("guess", "height_m", "latitude")
_BLURS_KNOTS = (0.8, 2.0)
_SOURCES = len(_BLURS_KNOTS) + 2  # a footprint is a mixture of the guess, its blurs and a floor
_AT_ONCE = 6  # examples whose maps fit a core's cache
_LEAST_TOTAL = 1e-4  # ppm per µmol m-2 s-1, below which a relative error means little


class _Grid(NamedTuple):
    blurs: Tensor  # [blur, knot, knot]
    places: Tensor  # [channel, row, column]
    areas_km2: Tensor
    to_cells: Tensor  # [cell, knot]
    patches: Tensor  # [cell, patch], which smooths white noise to a field of variance 1


@lru_cache(8)
def _grid(cells: int, cell_km: float, device: torch.device) -> _Grid:
    edges_km = cell_km * knot_edges(cells)
    widths_km, middles_km, knots = np.diff(edges_km), (edges_km[1:] + edges_km[:-1]) / 2, np.arange(len(edges_km) - 1)
    blurs = np.exp(-0.5 * ((knots[:, None] - knots) / np.reshape(_BLURS_KNOTS, (-1, 1, 1))) ** 2)
    blurs[blurs < 1e-4] = 0
    places = np.log([*np.meshgrid(widths_km, widths_km), np.hypot(*np.meshgrid(middles_km, middles_km)) ** 0.5]) - 1.5
    nodes = np.linspace(0, cells, min(round(cells * cell_km / PATCH_KM), cells) + 2)
    patches = np.exp(-0.5 * ((np.arange(cells)[:, None] - nodes) * min(cell_km / PATCH_KM, 1)).clip(-6, 6) ** 2)
    arrays = blurs / blurs.sum(axis=2, keepdims=True), places, np.outer(widths_km, widths_km), interpolation(cells)
    with torch.inference_mode(False):  # training may use them later
        arrays += (patches / np.linalg.norm(patches, axis=1, keepdims=True),)  # type: ignore[assignment]
        return _Grid(*(torch.tensor(array, dtype=torch.float32, device=device) for array in arrays))


class Outline(NamedTuple):
    """Footprints on the knots. `maps` are [example, (ln of the shape, logit of being filled), row, column]."""

    maps: Tensor
    total: Tensor
    log_spread: Tensor  # of the error in ln(concentration)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))

    def forward(self, maps: Tensor) -> Tensor:
        return self.second(self.first(maps).relu_()) + maps


class Emulator(nn.Module):
    """A batch holds the `INPUTS`; and for training, `log_foot`."""

    weight_decay, gradient_limit = 0.02, 2.0

    def __init__(self, config: EmulatorConfig, cells: int, cell_km: float) -> None:
        super().__init__()
        self.cells, self.cell_km, widths = cells, cell_km, config.widths
        inputs = len(GUESSED) * (len(_BLURS_KNOTS) + 1) + 3
        self.shrink = nn.ModuleList(nn.Conv2d(a, b, 2, stride=2) for a, b in pairwise([inputs, *widths]))
        self.receptor = nn.Linear(2, widths[0])
        self.down = nn.ModuleList([nn.Conv2d(widths[0], widths[0], 3, padding=1), *map(_Block, widths[1:])])
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, stride=2) for a, b in pairwise(widths))
        self.up = nn.ModuleList(map(_Block, widths))
        self.maps = nn.Conv2d(widths[0], 4 * (_SOURCES + 1), 1)
        self.numbers = nn.Sequential(nn.Linear(widths[0] + widths[-1] + 1, 64), nn.SiLU(), nn.Linear(64, 2))
        self.to(memory_format=torch.channels_last)

    def matrices(self) -> list[Tensor]:
        return [each for part in (self.down, self.up) for each in part.parameters() if each.ndim > 1]

    def forward(self, batch: Batch) -> Outline:
        guess = batch["guess"]
        grid, full_precision = self._grid(guess), torch.autocast(guess.device.type, enabled=False)
        with full_precision:
            amounts = guess.expm1()
            logs = torch.stack([guess, *((blur @ amounts @ blur.T).log1p() for blur in grid.blurs)], dim=2)
            influence = amounts[:, 0] * grid.areas_km2 * GUESSED["influence"]
            total = influence.sum(dim=(1, 2))
            inputs = torch.cat([logs.flatten(1, 2) / 4 - 0.5, grid.places.expand(len(guess), -1, -1, -1)], dim=1)
        receptor = torch.stack([(batch["height_m"] + 1).log() / 2 - 1.5, batch["latitude"].abs() / 30 - 1], dim=1)
        maps = self.shrink[0](inputs.contiguous(memory_format=torch.channels_last))
        levels = [self.down[0](silu(maps + self.receptor(receptor.float())[..., None, None])) + maps]
        for shrink, block in zip(self.shrink[1:], self.down[1:], strict=True):
            levels.append(block(shrink(silu(levels[-1]))))
        maps = deepest = self.up[-1](levels.pop())
        for enlarge, block in zip(self.enlarge[::-1], self.up[-2::-1], strict=True):
            maps = block(enlarge(maps) + levels.pop())
        with full_precision:
            maps, weights = maps.float(), nn.functional.avg_pool2d(influence[:, None].sqrt(), 2)
            along_plume = (maps * weights).sum(dim=(2, 3)) / (weights.sum(dim=(2, 3)) + 1e-9)
            summary = along_plume, deepest.float().mean(dim=(2, 3)), (total[:, None] + _LEAST_TOTAL).log() / 3
            gain, log_spread = self.numbers(torch.cat(summary, dim=1)).unbind(1)
            outputs = pixel_shuffle(self.maps(maps), 2).contiguous()
            shape = (outputs[:, 1:] + nn.functional.pad(logs[:, 0], (0, 0, 0, 0, 0, 1))).logsumexp(dim=1)
            shape = shape - shape.amax(dim=(1, 2), keepdim=True)  # or nothing would keep its level in range
            filled = 2 * outputs[:, 0] + logs[:, 0, 1] - 2
        return Outline(
            torch.stack([shape, filled], dim=1), total * (gain / 4).tanh().exp(), 3 * (log_spread / 3).tanh() - 2.5
        )

    def on_cells(self, maps: Tensor) -> Tensor:
        to_cells = self._grid(maps).to_cells
        return to_cells @ (maps @ to_cells.T)

    @torch.inference_mode()
    def emulate(self, batch: Batch) -> Iterator[tuple[np.ndarray, float]]:
        """Each footprint, in ppm per µmol m-2 s-1, and the scale of its error in ln(concentration)."""
        for inputs in zip(*(batch[name].to(self.maps.weight.device).split(_AT_ONCE) for name in INPUTS), strict=True):
            outline = self(dict(zip(INPUTS, inputs, strict=True)))
            for maps, total, spread in zip(outline.maps, outline.total, outline.log_spread.exp().tolist(), strict=True):
                foot, filled = map(self.on_cells, maps)
                foot.exp_().mul_(filled.gt_(0))
                yield foot.mul_(total / foot.sum().clamp(min=1e-9)).cpu().numpy(), spread

    def loss(self, batch: Batch) -> Tensor:
        """Of the outline, the logarithm, the shares of the total, the total, and the concentration with its spread."""
        symmetry = int(torch.randint(8, ())) if self.training else 0
        outline = self(batch | {"guess": _turned(batch["guess"], symmetry)})
        with torch.autocast(outline.maps.device.type, enabled=False):
            shape, logit = self.on_cells(_turned_back(outline.maps, symmetry)).unbind(1)
            filled, target = (batch["log_foot"] > 0).float(), batch["log_foot"] + LOG_FLOOR
            truth, foot = filled * target.exp(), shape.exp() * logit.detach().sigmoid().maximum(filled)
            scale = (outline.total + 1e-7) / (foot.sum(dim=(1, 2)) + 1e-9)
            logs, total = shape + scale.log()[:, None, None], truth.sum(dim=(1, 2))
            area = filled.sum(dim=(1, 2)) + 0.005 * self.cells**2
            weight = 1 + truth * (area / (total + 0.01))[:, None, None]  # the few cells at the receptor hold much
            cells = weight * binary_cross_entropy_with_logits(logit, filled, reduction="none")
            cells = cells + filled * huber_loss(logs, target, reduction="none")
            mass = ((outline.total + _LEAST_TOTAL) / (total + _LEAST_TOTAL)).log()
            shares = (truth * (target - logs)).sum(dim=(1, 2)) + total * ((outline.total + 1e-7) / (total + 1e-7)).log()
            flux = self._patchy_flux(truth)
            modelled = scale * (foot * flux).sum(dim=(1, 2)) + _LEAST_TOTAL
            error = (modelled / ((truth * flux).sum(dim=(1, 2)) + _LEAST_TOTAL)).log().abs()
            spread = error.detach() / outline.log_spread.exp() + outline.log_spread + 3
            each = cells.sum(dim=(1, 2)) / area + 2 * shares / (total + 0.01) + mass.abs() + error + 0.05 * spread
            return each.mean()

    def _patchy_flux(self, like: Tensor) -> Tensor:
        patches = self._grid(like).patches
        random = None if self.training else torch.Generator(like.device).manual_seed(0)
        noise = torch.randn(len(like), *patches.shape[1:] * 2, generator=random, device=like.device)
        return (patches @ (noise @ patches.T)).exp()

    def _grid(self, beside: Tensor) -> _Grid:
        return _grid(self.cells, self.cell_km, beside.device)


def _turned(maps: Tensor, symmetry: int) -> Tensor:
    """By one of the square's eight rotations and reflections."""
    return (maps.mT if symmetry > 3 else maps).rot90(symmetry, (-1, -2))


def _turned_back(maps: Tensor, symmetry: int) -> Tensor:
    maps = maps.rot90(-symmetry, (-1, -2))
    return maps.mT if symmetry > 3 else maps


def load_emulator(path: Path) -> tuple[Emulator, Card]:
    card = read_emulator_card(path, "footprint")

    def build(_: Mapping[str, Tensor]) -> Emulator:
        ranges = card["ranges"]
        return Emulator(EmulatorConfig.model_validate(card["network"]), ranges["cells"], ranges["cell_km"])

    return restored(path, build, card), card
