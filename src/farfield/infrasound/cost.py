"""The work of each infrasound job, from the config alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from farfield.factory.cost import START_MEMORY_MB, Work, summed
from farfield.factory.shards import Shard
from farfield.infrasound.config import EmulatorConfig, InfrasoundDataset, InfrasoundModel
from farfield.infrasound.maps.config import MADE_UP_STATIONS
from farfield.infrasound.maps.options import AZIMUTH_STEP_DEG, FREQUENCIES_HZ
from farfield.infrasound.options import (
    FEATURES,
    FINE_HEIGHTS_M,
    GUIDE_STEPS,
    PROFILE_SPACING_KM,
    RESOLUTIONS,
    SHIPPED_RANGE_KM,
    STATE_HEIGHTS_M,
    STORED_HEIGHTS,
    STORED_RANGE_STEP_KM,
    WEATHER_MEMBERS,
)
from farfield.learning.cost import INDEX_BYTES, Size, buffered_bytes

_SOUND_M_S, _VERTICAL_SLOWNESS_S_M = 340, 0.0033  # of a typical atmosphere
_GUIDE_NODES, _WEATHER_MB, _EARTH_RADIUS_KM = 350, 1200, 6371


def _solving(
    slices: float, frequencies_hz: Sequence[float], range_km: float, accuracy: str, top_km: float | None = None
) -> dict[str, float]:
    resolution = RESOLUTIONS[accuracy]
    operations = dict.fromkeys(("air.single_node_step", "air.double_node_step", "air.node_profile"), 0.0)
    for frequency_hz in frequencies_hz:
        wavelength_m = _SOUND_M_S / frequency_hz
        # Absorption lowers the top as the frequency rises.
        top_m = min(1000 * (top_km or 130), 115e3 * frequency_hz**-0.12) + 10 * wavelength_m
        nodes = top_m * max(
            frequency_hz * _VERTICAL_SLOWNESS_S_M * resolution.nodes_per_wavelength, 1 / resolution.max_dz_m
        )
        double_m = min(resolution.double_until_m, 1000 * range_km)
        step_m = resolution.step_wavelengths * wavelength_m
        operations["air.single_node_step"] += slices * nodes * (1000 * range_km - double_m) / step_m
        operations["air.double_node_step"] += slices * nodes * (double_m / step_m + 10)
        operations["air.node_profile"] += slices * nodes * range_km / PROFILE_SPACING_KM
    return operations | {"python.infrasound_solve": slices * len(frequencies_hz)}


def _features(cells: float) -> dict[str, float]:
    """The emulator's, for so many cells of all paths. Its coarse PE is most of that."""
    return {"air.single_node_step": cells * _GUIDE_NODES * GUIDE_STEPS, "air.node_profile": cells * _GUIDE_NODES}


def _emulator_size(network: EmulatorConfig, cells: int, sharing: float) -> Size:
    wide, width, state = network.encoder_width, network.width, network.state
    shared, own = wide * (FEATURES + 2 * width), width * (2 * width + 5 * state + 38) + 4 * state**2
    values = (2 * wide + 2 * width) / sharing + 4 * width + 2 * state
    return Size(
        "infrasound", shared + own, cells * (shared / sharing + own), cells * values, cells * FEATURES / sharing
    )


def _emulating(paths: float, frequencies: int, range_km: float, more: Mapping[str, float], memory_mb: float) -> Work:
    cells = int(range_km / PROFILE_SPACING_KM) + 1
    operations = summed(_features(paths * cells), {"python.start_figure": 1, "python.start_infrasound": 1}, more)
    work = _emulator_size(EmulatorConfig(), cells, frequencies).passes(
        paths * frequencies, 60, operations, memory_mb, 4e6
    )
    return replace(work, most_threads=32, thread_memory_mb=40, gpu_s=0)


def map(settings: Mapping[str, Any]) -> Work:
    recipe = settings["recipe"]
    azimuths, frequencies_hz, range_km = 360 / recipe["azimuth_step_deg"], recipe["frequencies_hz"], recipe["range_km"]
    solving = _solving(azimuths * (recipe["method"] != "emulator"), frequencies_hz, range_km, "standard")
    paths = azimuths * (recipe["method"] != "solver") * (1 if settings["weather"] else 1 + WEATHER_MEMBERS)
    return _emulating(paths, len(frequencies_hz), range_km, solving, 300 + _WEATHER_MB * bool(settings["weather"]))


def detectability(settings: Mapping[str, Any]) -> Work:
    """A table of stations is taken to be the size of the IMS."""
    recipe = settings["recipe"]
    stations, (west, east, south, north) = 60 if recipe["stations"] else MADE_UP_STATIONS, recipe["region"]
    cells = ((east - west) % 360 or 360) * (north - south) / recipe["step_deg"] ** 2
    range_km = recipe["range_km"] or SHIPPED_RANGE_KM
    pairs = stations * cells * math.sin(range_km / _EARTH_RADIUS_KM / 2) ** 2
    memory_mb = (
        300
        + (recipe["members"] * (5e6 + 20 * cells + 20 * pairs) + 80 * pairs) / 1e6
        + _WEATHER_MB * bool(settings["weather"])
    )
    return _emulating(
        stations * recipe["members"] * 360 / AZIMUTH_STEP_DEG, len(FREQUENCIES_HZ), range_km, {}, memory_mb
    )


class Costs:
    def __init__(self, dataset: InfrasoundDataset, simulation: Mapping[str, Any], sites: int) -> None:
        self.dataset, self.columns = dataset, dataset.columns
        self.paths = len(dataset.directions_deg) * len(dataset.projections_deg)
        self.samples = sites * dataset.members * self.paths
        self.profiles, self.ranges = (
            int(dataset.range_km / PROFILE_SPACING_KM),
            dataset.range_km // STORED_RANGE_STEP_KM,
        )
        self.crnn_values = STORED_HEIGHTS * self.profiles + 3 * self.columns * self.ranges  # of a sample
        self.values = self.crnn_values + (len(FINE_HEIGHTS_M) + 2 * len(STATE_HEIGHTS_M)) * (self.profiles + 1)

    def simulate(self, shard: Shard) -> Work:
        dataset, listed_hz = self.dataset, self.dataset.frequencies_hz
        slices, solves = shard.size * self.paths, shard.size * (self.paths + dataset.twins)  # one slice gets a twin
        if dataset.continuous_frequencies:  # the root mean square of each band, as cost goes with the square
            listed_hz = [math.sqrt((b * b - a * a) / (2 * math.log(b / a))) for a, b in pairwise(listed_hz)]
        operations = _solving(solves, listed_hz, dataset.range_km, dataset.accuracy, dataset.top_km)
        operations["python.start_infrasound"] = 1
        return Work(operations, START_MEMORY_MB["numba"], 2 * slices * self.values + 30_000, shard.size, 35)

    def assemble(self) -> Work:
        rows = {"python.joined_site": self.samples / self.paths / self.dataset.members}
        operations = {"python.start_netcdf": 1, "python.joined_value": self.samples * self.values} | rows
        return Work(operations, START_MEMORY_MB["netcdf"], 2 * self.samples * self.values + 30_000)

    def _size(self, model: InfrasoundModel, sharing: float) -> Size:
        """`sharing` examples of a batch have one slice, which is encoded once."""
        if model.architecture == "emulator":
            return _emulator_size(model.emulator, self.profiles + 1, sharing)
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

    def _features(self, model: InfrasoundModel, samples: float) -> dict[str, float]:
        if model.architecture == "crnn":
            return {}
        return _features(samples * (self.profiles + 1)) | {"python.start_infrasound": 1}

    def _held_bytes(self, samples: float) -> float:
        return buffered_bytes(samples, 4 * self.crnn_values) + self.samples * INDEX_BYTES

    def train(self, model: InfrasoundModel) -> Work:
        split, samples = model.split, self.samples * self._shares(model)[1]
        share = 1 - split.validation - split.random_test
        size = self._size(model, max(share * self.columns, 1) if model.training.share_inputs else 1)
        examples = samples * self.columns
        return size.training(
            share * examples,
            split.validation * examples,
            model.training,
            2 * self._held_bytes(samples),
            self._features(model, samples),
        )

    def evaluate(self, model: InfrasoundModel) -> Work:
        size, random = self._size(model, self.columns), self._shares(model)[1]
        examples = self.samples * self.columns * (1 - random + random * model.split.random_test)
        more = {"python.start_infrasound_evaluate": 1, "python.infrasound_scored_value": examples * self.ranges}
        more |= self._features(model, examples / self.columns)
        return size.passes(examples, 160, more, 60 + self._held_bytes(self.samples) / 1e6, 4 * size.parameters + 1.8e6)

    def uncertainty(self, model: InfrasoundModel) -> Work:
        examples = self.samples * self.columns * self._shares(model)[0]
        passes = examples * (model.uncertainty.dropout_passes * (model.architecture == "crnn") + 1)
        size, more = self._size(model, self.columns), {"python.start_figure": 1.0}
        more |= self._features(model, examples / self.columns)
        memory_mb = (self.samples * INDEX_BYTES + 8 * 160 * self.ranges * model.uncertainty.dropout_passes) / 1e6
        return size.passes(passes, min(160, self.dataset.members * self.paths * self.columns), more, memory_mb, 1.7e5)
