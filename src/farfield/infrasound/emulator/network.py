"""The emulator: a recurrent network that marches along range as the solver does, so no air acts backwards.

It gives the mean loss over each 10 km. The solver's own 80-km mean and cap then make smoothed TL of that.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from farfield.infrasound.config import EmulatorConfig
from farfield.infrasound.options import FEATURES, GUIDE_CURVES, GUIDE_STEPS, PROFILE_SPACING_KM, STORED_RANGE_STEP_KM
from farfield.infrasound.smoothing import CAP_DB, WINDOW_KM, is_audible
from farfield.learning.batches import Batch
from farfield.learning.coverage import NOMINAL
from farfield.learning.inference import restored
from farfield.learning.model_file import Card, read_emulator_card

_BOXES = GUIDE_STEPS  # in a cell
_ARRIVALS = 2  # whose powers add, such as a duct's and the thermosphere's
_SCALE_DB, _BLEND_DB = 20.0, 10 / np.log(10)
_MIDDLE_HZ = 0.4
_INTERVAL_WEIGHT = 2.0


class Emulator(nn.Module):
    """A batch holds `features`[slice, cell, feature], the number of `ranges`, and each example's `slice` and frequency.

    The weights include the standardisation, the factor that calibrates the intervals, and the mean curve of each
    training frequency, which is the baseline that scores are set against.
    """

    input_mean: Tensor
    input_sd: Tensor
    interval_factor: Tensor
    mean_curve_db: Tensor
    gradient_limit, weight_decay, least_input_sd = 30.0, 0.1, 0.3

    def __init__(self, config: EmulatorConfig, cells: int, ranges: int, frequencies: int) -> None:
        super().__init__()
        self.register_buffer("input_mean", torch.zeros(FEATURES))
        self.register_buffer("input_sd", torch.ones(FEATURES))
        self.register_buffer("interval_factor", torch.ones(()))
        self.register_buffer("mean_curve_db", torch.zeros(frequencies, ranges))
        wide, width = config.encoder_width, config.width
        self.encoder = nn.Sequential(nn.Linear(FEATURES, wide), nn.SiLU(), nn.Linear(wide, 2 * width))
        self.tuning = nn.Sequential(nn.Linear(1, 32), nn.SiLU(), nn.Linear(32, 3 * width))
        self.place = nn.Parameter(torch.zeros(cells, width))
        self.mix = nn.Sequential(nn.Linear(width, width), nn.SiLU())
        self.march = nn.LSTM(width, config.state, batch_first=True)
        self.from_state, self.from_air = nn.Linear(config.state, width), nn.Linear(width, width, bias=False)
        self.head = nn.Linear(width, _ARRIVALS * (_BOXES + 1 + GUIDE_CURVES) + 4)
        with torch.no_grad():
            self.march.get_parameter("bias_hh_l0")[config.state : 2 * config.state] += 2  # start by remembering
            self.head.weight *= 0.1

    def matrices(self) -> list[Tensor]:
        """The hidden layers' weights, which Muon trains."""
        layers = ("encoder.0", "encoder.2", "mix.0", "from_state", "from_air")
        names = ("march.weight_ih_l0", "march.weight_hh_l0", *(f"{layer}.weight" for layer in layers))
        return [*map(self.get_parameter, names)]

    def lengthen(self, cells: int, ranges: int, frequencies: int) -> None:
        """Make room for longer paths. New cells start as the last whole one, and the mean curves are left to be set."""
        whole = self.place.detach()[:-1]
        self.place = nn.Parameter(torch.cat([whole, whole[-1:].expand(cells - len(whole), -1)]))
        self.mean_curve_db = self.mean_curve_db.new_zeros(frequencies, ranges)

    def forward(self, batch: Batch) -> Tensor:
        """Smoothed TL in dB, and the low and high ends of its 90 % interval, as [3, example, range]."""
        loss_db, below_db, above_db = self.uncapped(batch)
        factor = self.interval_factor
        return torch.stack([loss_db, loss_db - factor * below_db, loss_db + factor * above_db]).clamp(max=CAP_DB)

    def loss(self, batch: Batch) -> Tensor:
        """The mean square error in dB², and the quantile loss of the interval. Beyond the cap all values are right."""
        loss_db, below_db, above_db = self.uncapped(batch)
        label_db = batch["smoothed_tl_db"]
        ceiling_db = torch.where(is_audible(label_db), torch.inf, CAP_DB)
        low, high = (label_db - (loss_db.detach() + width_db).minimum(ceiling_db) for width_db in (-below_db, above_db))
        tail = (1 - NOMINAL) / 2
        quantiles = (tail * (low - high) + (-low).relu() + high.relu()).mean()
        error_db = loss_db.minimum(ceiling_db) - label_db
        # Where the label is audible and the guess is not, the score stops growing at the cap. The loss grows slowly.
        beyond_db = (loss_db.minimum(ceiling_db) - CAP_DB).relu()
        return ((error_db - beyond_db).square() + 4 * beyond_db).mean() + _INTERVAL_WEIGHT * quantiles

    def uncapped(self, batch: Batch) -> Tensor:
        """The loss, and the interval's reach below and above it before calibration, as [3, example, range]."""
        encoded = self.encoder((batch["features"] - self.input_mean) / self.input_sd)
        value, gate = encoded.index_select(0, batch["slice"]).chunk(2, dim=2)
        tuning = self.tuning((batch["frequency_hz"][:, None, None] / _MIDDLE_HZ).log()).chunk(3, dim=2)
        place = self.place[: value.shape[1]].to(value.dtype)
        air = nn.functional.silu(torch.addcmul(value + place + tuning[0], gate, tuning[1])) * (1 + tuning[2])
        air = air + self.mix(air)
        raw = self.head(nn.functional.silu(self.from_state(self.march(air)[0]) + self.from_air(air))).float()
        with torch.autocast(raw.device.type, enabled=False):
            arrival, widths = raw[..., :-4].unflatten(2, (_ARRIVALS, -1)), raw[..., -4:]
            levels, rates, gains = arrival.split([_BOXES, 1, GUIDE_CURVES], dim=3)
            guides = batch["features"][..., -GUIDE_CURVES * _BOXES :].unflatten(2, (GUIDE_CURVES, _BOXES))
            guides = (guides - guides.mean(dim=3, keepdim=True)).index_select(0, batch["slice"])
            # The state need carry neither the losses that mount with range nor the guide's shape within a cell.
            arrivals = levels + 0.1 * rates.cumsum(dim=1) + gains @ guides
            boxes_db = 60 - _BLEND_DB * torch.logaddexp(*(arrivals * (-_SCALE_DB / _BLEND_DB)).unbind(2))
            box_mean, half_cell_mean = (each.to(raw.device) for each in _means(int(batch["ranges"]), raw.shape[1]))
            widths_db = 4 * nn.functional.softplus(2 * widths).unflatten(2, (2, 2)).permute(2, 0, 1, 3).flatten(2)
            return torch.cat([(boxes_db.flatten(1) @ box_mean)[None], widths_db @ half_cell_mean])


def load_emulator(path: Path) -> tuple[Emulator, Card]:
    card = read_emulator_card(path, "infrasound")
    return restored(
        path, lambda _: Emulator(EmulatorConfig.model_validate(card["network"]), *card["shape"]), card
    ), card


@lru_cache(8)
@torch.inference_mode(False)
def _means(ranges: int, cells: int) -> tuple[Tensor, ...]:
    """The weights of the 80-km mean as [part of a cell, range], for boxes and for half cells."""
    range_km = STORED_RANGE_STEP_KM * np.arange(1, ranges + 1)
    first_km, last_km = np.maximum(range_km - WINDOW_KM / 2, 0), np.minimum(range_km + WINDOW_KM / 2, range_km[-1])

    def weights(parts: int) -> Tensor:
        edges_km = PROFILE_SPACING_KM * (np.arange(cells * parts + 1)[:, None] / parts - 0.5)
        overlap_km = np.diff(np.clip(edges_km, first_km, last_km), axis=0)
        return torch.from_numpy(overlap_km / overlap_km.sum(axis=0)).float()

    return weights(_BOXES), weights(2)
