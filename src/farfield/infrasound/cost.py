"""The work of each infrasound job, from the config alone."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from farfield.factory.cost import START_MEMORY_MB, Work
from farfield.factory.shards import Shard
from farfield.infrasound.config import InfrasoundDataset, InfrasoundModel
from farfield.infrasound.options import PROFILE_SPACING_KM, RESOLUTIONS, STORED_HEIGHTS, STORED_RANGE_STEP_KM
from farfield.learning.cost import INDEX_BYTES, Size, buffered_bytes

_SOUND_M_S, _VERTICAL_SLOWNESS_S_M = 340, 0.0033  # of a typical atmosphere


class Costs:
    def __init__(self, dataset: InfrasoundDataset, simulation: Mapping[str, Any], sites: int) -> None:
        self.dataset, self.columns = dataset, len(dataset.frequencies_hz)
        self.paths = len(dataset.directions_deg) * len(dataset.projections_deg)
        self.samples = sites * dataset.members * self.paths
        self.profiles, self.ranges = (
            int(dataset.range_km / PROFILE_SPACING_KM),
            dataset.range_km // STORED_RANGE_STEP_KM,
        )
        self.values = STORED_HEIGHTS * self.profiles + 3 * self.columns * self.ranges  # of a sample

    def simulate(self, shard: Shard) -> Work:
        dataset, resolution = self.dataset, RESOLUTIONS[self.dataset.accuracy]
        slices, solves = shard.size * self.paths, shard.size * (self.paths + 1)  # one slice gets a twin
        operations = dict.fromkeys(("air.single_node_step", "air.double_node_step", "air.node_profile"), 0.0)
        for frequency_hz in dataset.frequencies_hz:
            wavelength_m = _SOUND_M_S / frequency_hz
            # Absorption lowers the top as the frequency rises.
            top_m = min(1000 * (dataset.top_km or 130), 115e3 * frequency_hz**-0.12) + 10 * wavelength_m
            nodes = top_m * max(
                frequency_hz * _VERTICAL_SLOWNESS_S_M * resolution.nodes_per_wavelength, 1 / resolution.max_dz_m
            )
            double_m = min(resolution.double_until_m, 1000 * dataset.range_km)
            step_m = resolution.step_wavelengths * wavelength_m
            operations["air.single_node_step"] += solves * nodes * (1000 * dataset.range_km - double_m) / step_m
            operations["air.double_node_step"] += solves * nodes * (double_m / step_m + 10)
            operations["air.node_profile"] += solves * nodes * self.profiles
        operations |= {
            "python.start_infrasound": 1,
            "python.infrasound_solve": solves * self.columns,
        }
        return Work(operations, START_MEMORY_MB["numba"], 2 * slices * self.values + 30_000, shard.size, 35)

    def assemble(self) -> Work:
        rows = {"python.joined_site": self.samples / self.paths / self.dataset.members}
        operations = {"python.start_netcdf": 1, "python.joined_value": self.samples * self.values} | rows
        return Work(operations, START_MEMORY_MB["netcdf"], 2 * self.samples * self.values + 30_000)

    def _size(self, model: InfrasoundModel, sharing: float) -> Size:
        """`sharing` examples of a batch have one slice, which is encoded once."""
        network, heights, profiles = model.network, STORED_HEIGHTS, self.profiles
        parameters = encoding = encoded = 0.0
        for before, after in pairwise([1, *network.filters]):
            parameters += 9 * before * after
            encoding += 9 * before * after * heights * profiles
            encoded += after * heights * profiles
            heights, profiles = math.ceil(heights / 2), math.ceil(profiles / 2)
        recurrent = sum(3 * (a + b) * b for a, b in pairwise([heights * network.filters[-1], *network.recurrent]))
        dense = sum(a * b for a, b in pairwise([network.recurrent[-1], *network.dense, self.ranges]))
        head = network.dense[-1] * self.ranges * (profiles - 1)
        return Size(
            "infrasound",
            parameters + recurrent + dense + head,
            (encoding + profiles * recurrent) / sharing + profiles * dense,
            encoded / sharing + 2 * profiles * sum(network.dense),
            STORED_HEIGHTS * self.profiles / sharing,
        )

    def _shares(self, model: InfrasoundModel) -> tuple[float, float]:
        """Of the samples: those at held-out sites, and those that are split at random."""
        held_out = model.split.held_out_sites
        return held_out, (1 - held_out) * min(model.split.training_members / self.dataset.members, 1)

    def _held_bytes(self, samples: float) -> float:
        return buffered_bytes(samples, 4 * self.values) + self.samples * INDEX_BYTES

    def train(self, model: InfrasoundModel) -> Work:
        split, samples = model.split, self.samples * self._shares(model)[1]
        share = 1 - split.validation - split.random_test
        size = self._size(model, max(share * self.columns, 1) if model.training.share_inputs else 1)
        examples = samples * self.columns
        return size.training(
            share * examples, split.validation * examples, model.training, 2 * self._held_bytes(samples), {}
        )

    def evaluate(self, model: InfrasoundModel) -> Work:
        size, random = self._size(model, self.columns), self._shares(model)[1]
        examples = self.samples * self.columns * (1 - random + random * model.split.random_test)
        more = {"python.start_infrasound_evaluate": 1, "python.infrasound_scored_value": examples * self.ranges}
        return size.passes(examples, 160, more, 60 + self._held_bytes(self.samples) / 1e6, 4 * size.parameters + 1.8e6)

    def uncertainty(self, model: InfrasoundModel) -> Work:
        examples = self.samples * self.columns * self._shares(model)[0]
        passes = examples * (model.uncertainty.dropout_passes + 1)
        size, more = self._size(model, self.columns), {"python.start_figure": 1}
        memory_mb = (self.samples * INDEX_BYTES + 8 * 160 * self.ranges * model.uncertainty.dropout_passes) / 1e6
        return size.passes(passes, min(160, self.dataset.members * self.paths * self.columns), more, memory_mb, 1.7e5)
