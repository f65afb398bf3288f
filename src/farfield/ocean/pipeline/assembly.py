"""Turn shards of realisations into a dataset of examples: each case's PDFs beside its baseline field.

Area Statistics is tuned on the way, on the training cases.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from farfield.factory.fanout import available_cores, fan_out
from farfield.factory.shards import Shard
from farfield.factory.store import open_shard, require_complete, write_shard
from farfield.files.atomic import atomic_path
from farfield.files.errors import InputError
from farfield.ocean import pdfs
from farfield.ocean.baseline import Baseline, area_statistics, solve_baseline
from farfield.ocean.config import OceanDataset
from farfield.ocean.environment import Scene
from farfield.ocean.grid import resolution_for
from farfield.ocean.pipeline import layout
from farfield.ocean.pipeline.cases import Case, recipe_of, require_inputs_unchanged
from farfield.ocean.pipeline.simulation import attributes
from farfield.ocean.receivers import Receivers

BOX_LENGTHS_M = np.array([250, 500, 1000, 1500, 2000, 3000, 5000, 7500, 10_000, 15_000, 25_000.0])
BOX_HEIGHTS_M = np.array([25, 50, 100, 150, 200, 300, 450, 700, 1000, 1500, 2500.0])
_QUIET_SHARE = 0.95
_CASES_PER_WORKER = 4


def build_examples(
    counts: dict[str, Any], settings: dict[str, Any], shards: Sequence[Path], target: Path, workers: int | None = None
) -> None:
    """`counts` holds the dataset's `sites`, `members` and `identity`, and `settings` those of its shards."""
    sites, members, recipe = counts["sites"], counts["members"], recipe_of(settings)
    require_complete(shards, sites, members, target)
    require_inputs_unchanged(settings)
    axes, box_l1 = layout.axes(recipe, members), np.zeros((len(BOX_LENGTHS_M), len(BOX_HEIGHTS_M)))
    shards_of = defaultdict(list)
    for path in sorted(shards, key=lambda path: Shard.named(path.stem).members.start):
        for index in Shard.named(path.stem).sites:
            shards_of[index].append(path)

    def blocks() -> Iterator[dict[str, np.ndarray]]:
        size = _CASES_PER_WORKER * (workers or available_cores())
        for first in range(0, sites, size):
            cases = {index: Case(**settings["cases"][index]) for index in range(first, min(first + size, sites))}
            tasks = [(case, case.scene(recipe), _tallies(shards_of[i], i, case, axes)) for i, case in cases.items()]
            samples, errors = zip(*fan_out(lambda task: _sample(recipe, axes, *task), tasks, workers), strict=True)
            box_l1[:] += sum(errors)
            yield {name: np.array([sample[name] for sample in samples]) for name in samples[0]}

    about = attributes(settings, recipe) | {key: counts[key] for key in ("sites", "members", "identity")}
    with atomic_path(target) as partial:
        write_shard(partial, layout.VARIABLES, axes, sites, blocks(), about)
        if not box_l1.any():
            raise InputError(f"{target}: no case falls in the training set; add sites, or lower test_share")
        length, height = np.unravel_index(box_l1.argmin(), box_l1.shape)
        with netCDF4.Dataset(partial, "a") as file:
            file.setncatts({"area_length_m": BOX_LENGTHS_M[length], "area_height_m": BOX_HEIGHTS_M[height]})


def _realisations(shards: list[Path], index: int, name: str) -> Iterator[np.ndarray]:
    for path in shards:
        shard = Shard.named(path.stem)
        with open_shard(path) as file:
            first = (index - shard.sites.start) * len(shard.members)
            yield from file[name][first : first + len(shard.members)]


def _tallies(shards: list[Path], index: int, case: Case, axes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The case's counts, and the L1 from them of its twin ensemble's first so many realisations."""
    shape, sizes = (len(axes["range_m"]), layout.LEVELS), axes["cheap_members"].tolist()
    histograms, twin = pdfs.Histograms(shape), pdfs.Histograms(shape)
    for bins in _realisations(shards, index, "bins"):
        histograms.add(bins)
    cheap_l1, pdf = np.full((len(sizes), *shape), np.nan, np.float32), pdfs.normalised(histograms.counts)
    for size, bins in enumerate(() if case.set == "training" else _realisations(shards, index, "twin_bins"), start=1):
        twin.add(bins)
        if size in sizes:
            cheap_l1[sizes.index(size)] = pdfs.l1_distance(pdfs.normalised(twin.counts), pdf)
    return {"counts": histograms.counts, "cheap_l1": cheap_l1}


def _sample(
    recipe: OceanDataset, axes: dict[str, np.ndarray], case: Case, scene: Scene, tallies: dict[str, np.ndarray]
) -> tuple[dict[str, Any], np.ndarray]:
    """The case's row of the dataset, and its summed L1 for each box of Area Statistics."""
    receivers = layout.case_receivers(recipe, case.name, scene)
    baseline, counts = solve_baseline(scene, resolution_for(recipe.accuracy)), tallies["counts"][: receivers.shape[0]]
    total = counts.sum(axis=-1)
    within_angle = ~receivers.steep_from(scene.source_depth_m)
    # A receiver that most realisations bury has too few to judge by.
    example = receivers.in_water(scene.environment.section) & within_angle & (2 * total >= axes["cheap_members"][-1])
    scored = example & (counts[..., -1] < _QUIET_SHARE * total)

    described = {name: np.nan if value is None else value for name, value in asdict(case).items()}
    sample = {name: described[name] for name in layout.CASE_VARIABLES} | {"date": case.date or ""} | tallies
    for name, values, axis, fill in (
        ("baseline_tl_db", baseline.tl_db, "baseline_range_m", np.nan),
        ("wet", baseline.wet, "baseline_range_m", 0),
        ("example", example, "range_m", 0),
        ("scored", scored, "range_m", 0),
    ):
        sample[name] = layout.padded(values, len(axes[axis]), fill)
    sample |= {"depth_m": receivers.depth_m, "depth_step_m": baseline.depth_step_m}
    return sample, _box_errors(baseline, receivers, counts, scored) if case.set == "training" else np.zeros(1)


def _box_errors(baseline: Baseline, receivers: Receivers, counts: np.ndarray, scored: np.ndarray) -> np.ndarray:
    pdf = pdfs.normalised(counts)
    boxes = (area_statistics(baseline, receivers, length_m, BOX_HEIGHTS_M) for length_m in BOX_LENGTHS_M)
    return np.array([[pdfs.l1_distance(box, pdf)[scored].sum(dtype=float) for box in some] for some in boxes])
