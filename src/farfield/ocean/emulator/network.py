"""The emulator's network: a mixture of skewed logistic distributions at each receiver, fitted by likelihood.

The likelihood needs no PDF to compare with, so a few realisations of each case train it without bias.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from farfield.learning.batches import Batch
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, read_emulator_card
from farfield.ocean import pdfs
from farfield.ocean.config import EmulatorConfig
from farfield.ocean.options import FEATURES, HARDNESSES, REFINING_MEMBERS

_LEVELS, _SEABEDS, _SETTING = slice(1, 5), slice(5, 8 + HARDNESSES), slice(-31, None)  # of the features
_ANCHORS, _POOLED, _UNIT_DB = 7, 32, 8.0
_LEAST_SCALE_DB, _LEAST_CHANCE, _SETTING_NOISE = 0.03, 1e-6, 0.2


class Emulator(nn.Module):
    """A batch holds `features`[example, feature], and may hold `member_db` and `member_traits`[example, member, kind].

    Each component lies at the local level, plus learned shares of other levels, of a seabed's effect and of the
    members' departures.
    """

    input_mean: Tensor
    input_sd: Tensor

    def __init__(self, config: EmulatorConfig) -> None:
        super().__init__()
        self.register_buffer("input_mean", torch.zeros(FEATURES))
        self.register_buffer("input_sd", torch.ones(FEATURES))
        self.encoder = nn.Linear(FEATURES, config.width)
        self.context, self.member = nn.Linear(config.width, _POOLED), nn.Linear(11, _POOLED, bias=False)
        self.pooled = nn.Linear(_POOLED + 7, config.width, bias=False)
        self.hidden = nn.ModuleList(nn.Linear(config.width, config.width) for _ in range(config.layers - 1))
        self.head = nn.Linear(config.width, (4 + _ANCHORS) * HARDNESSES)
        with torch.no_grad():
            self.head.weight *= 0.1
            # Two components start narrow, on the solve's own value, which is right where little is uncertain.
            weight, _, scale, skew, seabed_gain, own_gain = self.head.bias.view(-1, HARDNESSES)[:6, 2:4]
            weight[:], scale[:], skew[:], seabed_gain[:], own_gain[:] = -1, torch.tensor([-2.5, -1]), -0.3, -0.5, 1

    @staticmethod
    def compressed(features: Tensor) -> Tensor:
        """Levels differ by 1 dB or by 50, and both matter."""
        return features * torch.rsqrt(1 + features.abs() / 4)

    def forward(self, batch: Batch) -> Tensor:
        """PDFs as [example, bin]."""
        heard = batch["member_db"][..., 0].isfinite() if "member_db" in batch else None
        mixture = self._mixture(batch, heard)
        edges_db = torch.arange(1.0, pdfs.BINS, device=mixture[0].device) + pdfs.LOWEST_DB
        below = torch.cat(
            [_below(edges_db, *part) for part in zip(*(each.split(256) for each in mixture), strict=True)]
        )
        ends = torch.zeros_like(below[:, :1])
        return torch.diff(below.clamp(max=1), prepend=ends, append=ends + 1).clamp(min=0)

    def loss(self, batch: Batch) -> Tensor:
        """The mean of −ln(the chance of a realisation's bin), with half of the examples shown some other ones."""
        loss_db = batch["member_db"][..., 0]
        (examples, members), device = loss_db.shape, loss_db.device
        random = None if self.training else torch.Generator(device).manual_seed(0)
        chances = torch.rand(examples, members + 1, generator=random, device=device)
        most = min(REFINING_MEMBERS, members - 1)
        shown = chances[:, 1:].argsort(dim=1) < ((4 * chances[:, :1] - 2) * most).ceil().clamp(0, most)
        known, loss_db = loss_db.isfinite(), loss_db.nan_to_num()
        edges_db = torch.cat([loss_db - 0.5, loss_db + 0.5], dim=1)
        lower, upper = _below(edges_db[:, None], *self._mixture(batch, shown & known)).chunk(2, dim=1)
        chance = upper.masked_fill(loss_db > pdfs.EDGES_DB[-2], 1) - lower.masked_fill(loss_db < pdfs.EDGES_DB[1], 0)
        scored = known & ~shown
        weight = scored * scored.sum(dim=1, keepdim=True).clamp(min=1) ** -0.5
        return -(weight * (chance.clamp(min=0) + _LEAST_CHANCE).log()).sum() / weight.sum().clamp(min=1)

    def _mixture(self, batch: Batch, shown: Tensor | None) -> tuple[Tensor, ...]:
        """The components' weights, centres, inverse scales and skews, each as [example, component]."""
        features = batch["features"]
        inputs = (self.compressed(features) - self.input_mean) / self.input_sd
        if self.training:  # or it would know a case by these, and learn that case's own realisations
            inputs[:, _SETTING] += _SETTING_NOISE * torch.randn_like(inputs[:, _SETTING])
        state = self.encoder(inputs)
        departures_db = features.new_zeros(len(features), 2)
        if shown is not None:
            pooled, departures_db = self._pool(batch, shown, self.context(state))
            state = state + self.pooled(pooled)
        state = silu(state)
        for layer in self.hidden:
            state = state + silu(layer(state))
        outputs = self.head(state).float().unflatten(1, (-1, HARDNESSES))
        weight, offset, scale, skew, seabed_gain = outputs[:, :5].unbind(1)
        anchors_db = torch.cat([features[:, _LEVELS], departures_db], dim=1)
        centre_db = features[:, :1] + _UNIT_DB * offset + (outputs[:, 5:] * anchors_db[:, :, None]).sum(dim=1)
        centre_db = centre_db + (0.5 + seabed_gain) * features[:, _SEABEDS][:, :HARDNESSES]
        inverse_scale = 1 / (_LEAST_SCALE_DB + (scale + 0.7).clamp(max=4).exp())
        with torch.autocast(weight.device.type, enabled=False):
            return weight.softmax(dim=1), centre_db, inverse_scale, 0.7 * (skew + 0.3).tanh()

    def _pool(self, batch: Batch, shown: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """What the members have in common; their mean loss, and their mean departure from what the rays expect."""
        features, traits, member_db = batch["features"], batch["member_traits"], batch["member_db"].nan_to_num()
        place, attenuation, thickness = traits[..., :3].split(1, dim=2)
        lanes = torch.arange(HARDNESSES, device=traits.device)
        nearness = (1 - ((HARDNESSES * place - 0.5).clamp(0, HARDNESSES - 1) - lanes).abs()).relu()
        shares = torch.cat([nearness, attenuation.relu(), (-attenuation).relu(), thickness], dim=2)
        expected_db = (shares * features[:, None, _SEABEDS]).sum(dim=2, keepdim=True)
        own_db = torch.cat([member_db[..., :1] - features[:, None, :1], member_db[..., 1:2] - expected_db], dim=2)
        count = shown.sum(dim=1, keepdim=True)
        weight = (shown / count.clamp(min=1))[..., None]
        mean_db = (weight * own_db).sum(dim=1)
        apart_db = own_db - mean_db[:, None]
        levels = self.compressed(torch.cat([own_db, apart_db[..., :1], member_db[..., 1:], expected_db], dim=2)) / 3
        each = silu(self.member(torch.cat([levels, traits], dim=2)) + context[:, None])
        spread = (weight * apart_db.square()).sum(dim=1).log1p() / 2
        fullness = count.clamp(max=REFINING_MEMBERS) / REFINING_MEMBERS
        summary = self.compressed(mean_db) / 3, spread, fullness, fullness.sqrt(), count > 0
        return torch.cat([(weight.to(each.dtype) * each).sum(dim=1), *summary], dim=1), mean_db


def _below(edges_db: Tensor, weight: Tensor, centre_db: Tensor, inverse_scale: Tensor, skew: Tensor) -> Tensor:
    """The chance of a lower loss, as [example, edge]. Fading stretches the quiet side, and the skew follows that."""
    standard = (edges_db - centre_db[..., None]) * inverse_scale[..., None]
    standard = torch.addcmul(standard, skew[..., None], (standard * standard + 1).sqrt(), value=-1)
    return (weight[..., None] * standard.clamp(min=-40).sigmoid()).sum(dim=1)


def load_emulator(path: Path) -> tuple[Emulator, Card]:
    card = read_emulator_card(path, "ocean")
    return restored(path, lambda _: Emulator(EmulatorConfig.model_validate(card["network"])), card), card
