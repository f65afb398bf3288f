"""Footprints from an emulator and the weather of their whole period."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import xarray as xr

from farfield.earth.weather.source import Weather
from farfield.files.errors import require_between
from farfield.files.times import seconds_of
from farfield.footprint.emulator.guess import Guesser
from farfield.footprint.emulator.network import load_emulator
from farfield.footprint.frames import Frames
from farfield.footprint.options import INTERVAL_FACTOR, MixingDepth, predicted_comment
from farfield.footprint.particles import STEP_S
from farfield.footprint.receptors import Receptor
from farfield.footprint.stilt_layout import footprint_dataset
from farfield.footprint.transport import Run

_HOURS_OF_TRAINING = (1 / 12, 3)  # the periods that it is trusted for, as multiples


class EmulatedFootprints:
    batch_size = 64

    def __init__(
        self, weather: Weather, path: Path, hours: float | None, mixing_depth: MixingDepth | None, shared: bool
    ) -> None:
        self._network, card = load_emulator(path)
        self._interval_spreads = card["interval_spreads"]
        trained_hours = card["ranges"]["hours"]
        hours = trained_hours if hours is None else abs(hours)
        least, most = (trained_hours * share for share in _HOURS_OF_TRAINING)
        require_between(f"{path.name}: hours", hours, least, most, "h")
        mixing_depth = mixing_depth or card["data"]["config"].get("mixing_depth", "richardson")
        self._weather, self._minutes, frames = weather, Run(hours).minutes, Frames(weather, mixing_depth, shared)
        self._guesser = Guesser(frames, self._network.cells, self._network.cell_km, self._minutes)
        self._settings = {"model": path.name, "hours": hours, "mixing_depth": mixing_depth}
        self._comment = predicted_comment(weather.origin, card)

    def check(self, receptor: Receptor) -> None:
        self._guesser.cells_around(receptor)
        self._weather.times_covering(seconds_of(receptor.time) - STEP_S * self._minutes, seconds_of(receptor.time))

    def __call__(self, receptors: Sequence[Receptor]) -> Iterator[xr.Dataset]:
        guesses, lost = self._guesser(receptors)
        batch = {name: torch.tensor([getattr(each, name) for each in receptors]) for name in ("height_m", "latitude")}
        emulated = self._network.emulate(batch | {"guess": torch.from_numpy(guesses)})
        for (foot, spread), share, receptor in zip(emulated, lost.tolist(), receptors, strict=True):
            cells = self._guesser.cells_around(receptor)
            result = footprint_dataset(foot[None], True, receptor, cells, self._settings, self._comment)
            result.attrs[INTERVAL_FACTOR] = math.exp(min(spread * self._interval_spreads, 20))
            result.attrs["share_left_domain"] = share
            yield result
