"""The work of each footprint job, from the config alone."""

from collections.abc import Mapping
from itertools import pairwise
from operator import mul
from typing import Any

from farfield.factory.cost import START_MEMORY_MB, Work
from farfield.factory.shards import Shard
from farfield.footprint.config import FootprintDataset, FootprintModel
from farfield.footprint.options import (
    CHANNELS,
    FIELDS,
    GUESSED,
    KEPT_WEATHER_BYTES,
    MOST_PERMUTED,
    examples_at_once,
    knot_count,
)
from farfield.learning.cost import INDEX_BYTES, Size, buffered_bytes

_CROWDED_HOURS = 3  # while particles are still in the lowest layers, where they take the most steps
_LOSS_MAPS = 6  # the emulator's work on the cells, as if it were so many layers


class Costs:
    def __init__(self, dataset: FootprintDataset, simulation: Mapping[str, Any], sites: int) -> None:
        self.dataset, self.sites, self.samples = dataset, sites, sites * dataset.members
        self.cells = dataset.cells**2
        self.knots = knot_count(dataset.cells) ** 2
        self.inputs = (dataset.input_cells or dataset.cells) ** 2 * len(FIELDS) * len(dataset.history_hours)
        self.inputs += dataset.first_guess * len(GUESSED) * self.knots
        self.values = self.inputs + 2 * self.cells  # of a sample

    def simulate(self, shard: Shard) -> Work:
        dataset, hours, from_files = self.dataset, self.dataset.hours, bool(self.dataset.sites.files)
        runs = 0 if from_files else shard.size * (1 + 1 / dataset.twin_every)
        operations = {
            "python.start_footprint": 1,
            "python.footprint": shard.size,
            "python.footprint_hour": (runs + dataset.first_guess * shard.size) * hours,
            "particles.hour": runs * dataset.particles * hours,
            "particles.crowded_hour": runs * dataset.particles * min(hours, _CROWDED_HOURS),
            # The cloud spreads each way about in step with time, so the weather read in all grows as its cube.
            "particles.weather_node": runs * hours**3,
            "particles.gridded_cell": runs * self.cells * min(hours, 12),
        }
        shared_mb = KEPT_WEATHER_BYTES / 1e6 if dataset.shares_weather(from_files) else 0
        compressed_bytes = min(0.5 + 0.08 * dataset.cell_km, 1.4)  # finer cells differ less from their neighbours
        disk_bytes = shard.size * (compressed_bytes * self.values + 500) + 50_000
        thread_mb = 25 + 40 * self.values / 1e6 + hours**2 / 30 + dataset.particles / 1000
        return Work(operations, START_MEMORY_MB["numba"] + shared_mb, disk_bytes, shard.size, thread_mb)

    def assemble(self) -> Work:
        operations = {"python.start_netcdf": 1, "python.joined_site": self.sites}
        operations["python.unzipped_value"] = self.samples * self.values
        return Work(operations, START_MEMORY_MB["netcdf"] + 10, self.samples * (2 * self.values + 100) + 30_000)

    def _size(self, model: FootprintModel, history_hours: int | None = None) -> Size:
        if model.architecture == "emulator":
            return self._emulators_size(model.emulator.widths)
        most_hours = model.network.history_hours if history_hours is None else history_hours
        channels = len(CHANNELS) * sum(hours <= most_hours for hours in self.dataset.history_hours)
        down = model.network.widths
        up = [width // 2 for width in down]
        layers = [(len(down), 9, down[-1], down[-1]), (len(down), 9, down[-1], up[-1])]  # level, kernel, in, out
        for level, ((before, skip), (width, below)) in enumerate(
            zip(pairwise([channels, *down]), pairwise([*up, up[-1]]), strict=True)
        ):
            layers += [(level, 9, before, skip), (level, 9, skip, skip), (level + 1, 1, below, 4 * width)]
            layers += [(level, 9, skip + width, width), (level, 9, width, width)]
        return Size(
            "footprint",
            sum(kernel * before * after for _, kernel, before, after in layers),
            sum(self.cells / 4**level * kernel * before * after for level, kernel, before, after in layers),
            sum(self.cells / 4**level * after for level, _, _, after in layers),
            channels * self.cells,
        )

    def _emulators_size(self, widths: list[int]) -> Size:
        knots = [self.knots / 4 ** (level + 1) for level in range(len(widths))]
        weights = [40 * width**2 for width in widths]
        multiplies = sum(map(mul, knots, weights, strict=True)) + 2 * self.cells * self.knots**0.5
        values = 5 * sum(map(mul, knots, widths, strict=True)) + _LOSS_MAPS * self.cells
        return Size("footprint", sum(weights), multiplies, values, len(GUESSED) * self.knots)

    def _held_mb(self, samples: float) -> float:
        return (buffered_bytes(samples, 4 * self.values) + self.samples * INDEX_BYTES) / 1e6

    def _strictest(self, model: FootprintModel) -> float:
        held_out = 1 if model.scored_on != model.dataset else model.split.held_out_sites * model.split.held_out_times
        return self.samples * held_out

    def train(self, model: FootprintModel, history_hours: int | None = None) -> Work:
        split, size = model.split, self._size(model, history_hours)
        samples = self.samples * (1 - split.held_out_sites) * (1 - split.held_out_times)
        training = samples * (1 - split.validation - split.random_test)
        held_bytes = (
            2 * buffered_bytes(training, 4 * self.values, model.training.batch_size) + self.samples * INDEX_BYTES
        )
        more = {"python.footprint_scored_cell": self.samples * split.held_out_sites * split.held_out_times * self.cells}
        return size.training(training, samples * split.validation, model.training, held_bytes + 3e7, more)

    def evaluate(self, model: FootprintModel) -> Work:
        split, size = model.split, self._size(model)
        scored = self.samples * (1 - (1 - split.held_out_sites) * (1 - split.held_out_times) * (1 - split.random_test))
        scored = max(scored, self._strictest(model))
        more = {"python.start_footprint_evaluate": 1, "python.footprint_scored_cell": scored * self.cells}
        weights_bytes, batch = 4 * model.runs * size.parameters, examples_at_once(self.dataset.cells)
        memory_mb = 70 + self._held_mb(scored) + 3 * weights_bytes / 1e6
        return size.passes(scored * model.runs, batch, more, memory_mb, weights_bytes + 1.5e5)

    def uncertainty(self, model: FootprintModel) -> Work:
        size, chosen = self._size(model), min(self._strictest(model), MOST_PERMUTED)
        examples = chosen * (1 + size.inputs / self.cells)  # once plainly, and once for each permuted channel
        examples = examples if model.architecture == "footnet" else self._strictest(model)
        more = {"python.start_figure": 1, "python.footprint_permuted_cell": examples * self.cells}
        memory_mb = 50 + self._held_mb(chosen) + 4 * model.runs * size.parameters / 1e6
        return size.passes(examples * model.runs, min(examples_at_once(self.dataset.cells), 16), more, memory_mb, 4e4)
