"""The work of each ocean job, from the config and a coarse map of depth."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from importlib import resources
from itertools import pairwise, product
from statistics import fmean
from typing import Any

from farfield.factory.cost import START_MEMORY_MB, Work
from farfield.factory.shards import Shard
from farfield.learning.cost import Size, buffered_bytes
from farfield.ocean.config import MIXED_CASES, OceanDataset, OceanModel, emulator_folds, emulator_mixed_cases
from farfield.ocean.options import (
    BASELINE_DEPTHS,
    BASELINE_STEP_M,
    BINS,
    CASES_TO_TUNE,
    FEATURES,
    KEPT_MEMBERS,
    LEVELS,
    MATERIALS,
    RESOLUTIONS,
)

DEPTH_CELL_DEG, DEPTH_UNIT_M = 2, 40  # of data/depths.bin: bytes, row by row from the south and from 180 W
_SOUND_M_S, _PROFILE_M, _OPEN_OCEAN_M = 1500, 2000, 4000
# Fitted to the solver's grids for 200 drawn cases, with a scatter of 20 %. Rock keeps steep paths alive.
_STEPS_A_WAVELENGTH = {"fast": 0.113, "standard": 0.15, "high": 0.48}
_STEPS_OVER_ROCK, _ROCK_M_S = {"fast": 0.17, "standard": 0.25, "high": 0.48}, 2400
_IN_WATER, _MOST_FILES_READ, _SHELF_PATH_M = 0.85, 40, 300


class Costs:
    def __init__(self, dataset: OceanDataset, simulation: Mapping[str, Any], sites: int) -> None:
        self.dataset, self.sites, self._listed = dataset, sites, simulation["sites"].get("list", [])
        self.range_m, self.tested = 1000 * dataset.cases.range_km[1], 2 * dataset.test_share
        self.receivers = self.range_m // dataset.range_step_m * LEVELS
        self.field = self.range_m / BASELINE_STEP_M * BASELINE_DEPTHS
        self.picks, self.kept = (
            min(dataset.examples_a_case or math.inf, self.receivers),
            min(dataset.members, KEPT_MEMBERS),
        )
        self.emulator_bytes = 2 * self.picks * (FEATURES + 4 * self.kept)
        self.patch_bytes = self.receivers * (2 * BINS + 22) + 2 * self.field
        self.case_bytes = self.patch_bytes + self.emulator_bytes
        self.twins = self.tested * min((dataset.twin_members or math.inf) / dataset.members, 1)

    def _paths(self) -> list[tuple[float, float, float]]:
        """Frequency, depth and range of paths that stand for the dataset's."""
        if self._listed and self._listed[0]["file"]:
            from farfield.ocean.ramgeo_file import read_ramgeo  # numpy, which other plans are spared

            decks = [read_ramgeo(site["file"]) for site in self._listed[:: 1 + self.sites // _MOST_FILES_READ]]
            return [(deck.frequency_hz, deck.floor[1].mean(), min(deck.range_m, self.range_m)) for deck in decks]
        rules, shares = self.dataset.cases, [(part + 0.5) / 8 for part in range(8)]
        (low_hz, high_hz), shortest_m = rules.frequency_hz, 1000 * rules.range_km[0]
        frequencies_hz = [
            low_hz * (high_hz / low_hz) ** share if rules.logarithmic else low_hz + (high_hz - low_hz) * share
            for share in shares
        ]
        drawn_m = fmean(shortest_m * (self.range_m / shortest_m) ** share for share in shares)
        range_m = (self.range_m + drawn_m) / 2 if self.dataset.varied else self.range_m
        depths_m = sorted(self._depths_m()) or [_OPEN_OCEAN_M]
        eighths = [depths_m[(2 * part + 1) * len(depths_m) // 16] for part in range(8)]
        shelves = 0 if self._listed else round(8 * (rules.shelf_share or 0))
        eighths = [_SHELF_PATH_M] * shelves + [eighths[8 * part // (8 - shelves)] for part in range(8 - shelves)]
        return [(*pair, range_m) for pair in product(frequencies_hz, eighths)]

    def _depths_m(self) -> list[float]:
        rules, depths = self.dataset.cases, (resources.files("farfield") / "data/depths.bin").read_bytes()
        south, north = (math.sin(math.radians(degrees)) for degrees in rules.latitude)
        west, east = rules.longitude
        places = [(site["latitude"], site["longitude"]) for site in self._listed] or [
            (
                math.degrees(math.asin(south + (north - south) * (up + 0.5) / 40)),
                west + (east - west) * (along + 0.5) / 60,
            )
            for up, along in product(range(40), range(60))
        ]
        cells = (
            int((min(latitude, 89) + 90) // DEPTH_CELL_DEG * 360 + (longitude + 180) % 360) // DEPTH_CELL_DEG
            for latitude, longitude in places
        )
        found = [DEPTH_UNIT_M * (depths[cell] or 2 * bool(self._listed)) for cell in cells]
        return [depth_m for depth_m in found if self._listed or depth_m > rules.source_depth_m[0] + rules.clearance_m]

    @cached_property
    def _solve(self) -> dict[str, float]:
        """The mean operations of one."""
        dataset, resolution = self.dataset, RESOLUTIONS[self.dataset.accuracy]
        seabed, counts = str(dataset.seabed).lower(), []
        rock = seabed in MATERIALS and MATERIALS[seabed][0] >= _ROCK_M_S
        steps_a_wavelength = (_STEPS_OVER_ROCK if rock else _STEPS_A_WAVELENGTH)[dataset.accuracy]
        for frequency_hz, depth_m, range_m in self._paths():
            wavelength_m = _SOUND_M_S / frequency_hz
            seabed_m = (66 if seabed in ("clay", "silt") else 16) * wavelength_m + 180 * (seabed not in MATERIALS)
            steps = range_m / wavelength_m * steps_a_wavelength
            nodes = (depth_m + seabed_m) / wavelength_m * resolution.nodes_in(depth_m / wavelength_m)
            counts.append((nodes * steps, nodes * range_m / _PROFILE_M, range_m / _PROFILE_M))
        names = f"water.{resolution.precision}_node_step", "water.node_profile", "python.ocean_profile"
        return dict(zip(names, map(fmean, zip(*counts, strict=True)), strict=True)) | {"python.ocean_solve": 1}

    def _solves(self, count: float, cases: int) -> dict[str, float]:
        operations = {name: count * each for name, each in self._solve.items()}
        return operations | {"python.start_ocean": 1, "python.ocean_scene": cases}

    def cases(self) -> Work:
        size = self.dataset.cases.candidates
        drawn = self.sites if self._listed else math.ceil(self.sites / size) * size
        operations = {"python.start_cases": 1, "python.ocean_candidate": drawn}
        return Work(operations, START_MEMORY_MB["numba"] + drawn / 500, 300 * drawn)

    def simulate(self, shard: Shard) -> Work:
        solves = shard.size * (1 + self.twins)
        disk_bytes = 0.62 * solves * self.receivers + 170 * shard.size + 30_000  # compressed
        return Work(self._solves(solves, len(shard.sites)), START_MEMORY_MB["numba"] + 40, disk_bytes, shard.size, 25)

    def assemble(self) -> Work:
        operations = self._solves(2 * self.sites, 3 * self.sites) | {  # with the features, which cost as two scenes
            "python.ocean_case_receiver": min(self.sites, CASES_TO_TUNE) * self.receivers,
            "python.ocean_tallied": self.sites * self.dataset.members * (1 + self.tested),
        }
        memory_mb, disk_bytes = START_MEMORY_MB["numba"] + 30, self.sites * self.case_bytes + 40_000
        return Work(operations, memory_mb, disk_bytes, self.sites, 40 * self.case_bytes / 1e6)

    def _size(self, model: OceanModel) -> Size:
        if model.architecture == "emulator":
            width, layers = model.emulator.width, model.emulator.layers
            weights = width * (FEATURES + (layers - 1) * width + 137)
            return Size("ocean", weights, weights, layers * width + 32 * self.kept, FEATURES + 4 * self.kept)
        network = model.network
        widths = [network.patch.ranges * network.patch.depths + 3, *[network.width] * network.layers, BINS]
        weights = sum(before * after for before, after in pairwise(widths))
        return Size("ocean", weights, weights, sum(widths[1:]) + 3 * BINS * (network.head == "ln3"), widths[0])

    def train(self, model: OceanModel) -> Work:
        cases, case_bytes = self.sites * (1 - self.tested), self.patch_bytes + 2 * self.field
        folds, mixed = model.runs, MIXED_CASES
        if model.architecture == "emulator":
            folds, case_bytes, mixed = emulator_folds(cases), 2 * self.emulator_bytes, emulator_mixed_cases(self.picks)
        shares = 1 - 1 / folds, 1 / folds
        training, validation = (share * cases * min(self.receivers * _IN_WATER, self.picks) for share in shares)
        held_bytes = sum(buffered_bytes(share * cases, case_bytes, mixed) for share in shares)
        held_bytes += 1.8e8 + 5 * self.sites * self.receivers  # numba, and the marks of examples
        return self._size(model).training(training, validation, model.training, held_bytes, {})

    def tune(self, model: OceanModel) -> Work:
        """As if every trial were of the config's own network, and none were pruned."""
        return replace(
            self.train(model).repeated(model.tuning_trials * model.runs), disk_bytes=500 * model.tuning_trials
        )

    def evaluate(self, model: OceanModel) -> Work:
        return self._scoring(model, "evaluate", 4 * model.runs * self._size(model).parameters + 5e5)

    def uncertainty(self, model: OceanModel) -> Work:
        return self._scoring(model, "uncertainty", 4e4)

    def _scoring(self, model: OceanModel, stage: str, disk_bytes: float) -> Work:
        examples = self.sites * self.tested * self.receivers * _IN_WATER
        methods = 1.4 if model.architecture == "emulator" else 1  # it is scored refined too
        more = {f"python.start_ocean_{stage}": 1, f"python.ocean_{stage}_example": methods * examples}
        memory_mb = 230 + 2 * self.sites * self.receivers / 1e6
        return replace(
            self._size(model).passes(examples * model.runs, 8192, more, memory_mb, disk_bytes), most_threads=1
        )
