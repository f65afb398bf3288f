"""Footprints from a trained FootNet and surface weather."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import xarray as xr

from farfield.earth.weather.source import Weather
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.footnet import batch_size, footprints_of, load_model
from farfield.footprint.inputs import FIELDS, input_cells, network_inputs, surface_fields
from farfield.footprint.options import predicted_comment
from farfield.footprint.receptors import Receptor
from farfield.footprint.stilt_layout import footprint_dataset
from farfield.learning.inference import predict


class FootNetFootprints:
    def __init__(self, weather: Weather, path: Path) -> None:
        self._weather, (self._network, self._card) = weather, load_model(path)
        self._settings = {"model": path.name, "hours": self._card["ranges"]["hours"]}
        self.batch_size = batch_size(self._card)

    def check(self, receptor: Receptor) -> None:
        end_s = seconds_of(receptor.time)
        self._weather.times_covering(end_s - 3600 * self._card["history_hours"][-1], end_s)

    def __call__(self, receptors: Sequence[Receptor]) -> Iterator[xr.Dataset]:
        weather, card = self._weather, self._card
        ranges, coarse = card["ranges"], input_cells(card["data"]["config"])
        samples = [
            surface_fields(weather, each, Cells.around(each.latitude, each.longitude, *coarse), card["history_hours"])
            for each in receptors
        ]
        fields = {name: np.stack([sample[name] for sample in samples]) for name in FIELDS}
        inputs = network_inputs(fields, coarse[1], card["network"]["wind_scale"])
        feet = footprints_of(predict(self._network, {"inputs": torch.from_numpy(inputs)}).numpy(), card)
        comment = predicted_comment(weather.origin, card)
        for foot, each in zip(feet, receptors, strict=True):
            cells = Cells.around(each.latitude, each.longitude, ranges["cells"], ranges["cell_km"])
            yield footprint_dataset(foot[None], True, each, cells, self._settings, comment)
