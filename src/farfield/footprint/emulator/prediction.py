"""Footprints from an emulator and the weather of their whole period."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import xarray as xr

from farfield.earth.weather.source import Weather
from farfield.files.errors import require_between
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.emulator.guess import first_guess
from farfield.footprint.emulator.network import load_emulator
from farfield.footprint.frames import Frames
from farfield.footprint.options import INTERVAL_FACTOR, MixingDepth
from farfield.footprint.particles import STEP_S
from farfield.footprint.receptors import Receptor
from farfield.footprint.stilt_layout import footprint_dataset
from farfield.footprint.transport import Run

_HOURS_OF_TRAINING = (1 / 12, 3)  # the periods that it is trusted for, as multiples


class EmulatedFootprints:
    batch_size = 8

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
        self._frames, self._minutes = Frames(weather, mixing_depth, shared), Run(hours).minutes
        self._settings = {"model": path.name, "hours": hours, "mixing_depth": mixing_depth}
        self._comment = f'{weather.origin} Emulated by a model whose training data said: "{card["data"]["comment"]}"'

    def _cells(self, receptor: Receptor) -> Cells:
        return Cells.around(receptor.latitude, receptor.longitude, self._network.cells, self._network.cell_km)

    def check(self, receptor: Receptor) -> None:
        self._cells(receptor)
        self._frames.weather.times_covering(
            seconds_of(receptor.time) - STEP_S * self._minutes, seconds_of(receptor.time)
        )

    def __call__(self, receptors: Sequence[Receptor]) -> Iterator[xr.Dataset]:
        grids = [*map(self._cells, receptors)]
        guessed = (first_guess(self._frames, *each, self._minutes) for each in zip(receptors, grids, strict=True))
        guesses, lost = zip(*guessed, strict=True)
        batch = {name: torch.tensor([getattr(each, name) for each in receptors]) for name in ("height_m", "latitude")}
        feet, spreads = self._network.emulate(batch | {"guess": torch.from_numpy(np.stack(guesses))})
        for foot, spread, share, receptor, cells in zip(feet, spreads, lost, receptors, grids, strict=True):
            result = footprint_dataset(foot[None], True, receptor, cells, self._settings, self._comment)
            result.attrs[INTERVAL_FACTOR] = math.exp(min(spread * self._interval_spreads, 20))
            result.attrs["share_left_domain"] = share
            yield result
