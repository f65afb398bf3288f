"""Turn shards of realisations into a dataset of examples: each case's PDFs beside its baseline field.

Area Statistics is tuned on the way, on the first training cases.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.assembly import Shards
from farfield.factory.fanout import fan_out, worker_count
from farfield.factory.seeds import random_stream
from farfield.factory.simulation import for_sites
from farfield.factory.store import packed, write_samples
from farfield.files.atomic import atomic_path
from farfield.files.errors import InputError
from farfield.ocean import pdfs
from farfield.ocean.baseline import Baseline, area_statistics, solve_baseline
from farfield.ocean.config import OceanDataset
from farfield.ocean.emulator.features import receiver_features, solved_db
from farfield.ocean.emulator.members import member_levels_db, member_traits
from farfield.ocean.environment import Scene
from farfield.ocean.grid import resolution_for
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.options import CASES_TO_TUNE
from farfield.ocean.perturbation import Perturber
from farfield.ocean.pipeline import layout
from farfield.ocean.pipeline.cases import Case, case_at
from farfield.ocean.pipeline.simulation import OceanSimulator
from farfield.ocean.receivers import Receivers

BOX_LENGTHS_M = np.array([250, 500, 1000, 1500, 2000, 3000, 5000, 7500, 10_000, 15_000, 25_000.0])
BOX_HEIGHTS_M = np.array([25, 50, 100, 150, 200, 300, 450, 700, 1000, 1500, 2500.0])
_QUIET_SHARE = 0.95
_CASES_PER_WORKER, _MEMBERS_A_READ = 4, 1000
_MEMBERS_FOR_L1, _LEAST_CHANCE = 50, 1e-3


def build_examples(shards: Shards, target: Path, workers: int | None = None) -> None:
    """A case is left out only if every one of its realisations failed."""
    recipe = OceanSimulator(for_sites(shards.simulation, range(shards.sites))).recipe
    recipe = recipe.model_copy(update={"examples_a_case": shards.counts.get("examples_a_case")})
    failed = Counter(failure.site_index for failure in shards.failures)
    kept = [index for index in range(shards.sites) if failed[index] < shards.members]
    tuning = tuning_cases({index: case_at(shards.simulation, index) for index in kept}, recipe)
    if not tuning and recipe.test_share < 0.5:
        raise InputError(f"{target}: no case falls in the training set; add sites, or lower test_share")
    axes, about = layout.axes(recipe, shards.members), shards.attributes()

    def blocks() -> Iterator[tuple[int, dict[str, np.ndarray]]]:
        size, box_l1 = _CASES_PER_WORKER * worker_count(workers), np.zeros((len(BOX_LENGTHS_M), len(BOX_HEIGHTS_M)))
        for first in range(0, len(kept), size):
            cases = {index: case_at(shards.simulation, index) for index in kept[first : first + size]}
            tasks = [
                (case, case.scene(recipe), *_tallies(shards, i, case, recipe, axes), i in tuning)
                for i, case in cases.items()
            ]
            results = fan_out(lambda task: _sample(recipe, axes, *task), tasks, workers)
            for row, (sample, errors) in enumerate(results, start=first):
                box_l1 += errors
                yield row, {name: packed(np.array([each]), layout.VARIABLES[name]) for name, each in sample.items()}
        if tuning:
            length, height = np.unravel_index(box_l1.argmin(), box_l1.shape)
            about.update(area_length_m=BOX_LENGTHS_M[length], area_height_m=BOX_HEIGHTS_M[height])

    with atomic_path(target) as partial:
        write_samples(partial, layout.VARIABLES, axes, len(kept), blocks(), about)


def tuning_cases(cases: dict[int, Case], recipe: OceanDataset) -> set[int]:
    """Area Statistics stands for the dataset's usual amplitudes, so cases that have them are preferred."""
    training = [index for index, case in cases.items() if case.set == "training"]
    usual = [index for index in training if cases[index].uncertainty(recipe) == recipe.uncertainty]
    return {*(usual or training)[:CASES_TO_TUNE]}


def _tallies(
    shards: Shards, index: int, case: Case, recipe: OceanDataset, axes: dict[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], dict[int, np.ndarray]]:
    """The case's counts, and the L1 from them of its twin ensemble's first so many; and the kept members' bins."""
    shape, sizes, tested = (len(axes["range_m"]), layout.LEVELS), axes["cheap_members"], case.set != "training"
    halves, twin = [pdfs.Histograms(shape), pdfs.Histograms(shape)], pdfs.Histograms(shape)
    twins, cheap_pdfs, kept, added = recipe.twin_members or sizes[-1], list[np.ndarray](), dict[int, np.ndarray](), 0
    names = ["member", "bins", "twin_bins"][: 2 + tested]
    for block in shards.blocks(index, names, _MEMBERS_A_READ):
        for member, bins, own in zip(block["member"].tolist(), block["bins"], block[names[-1]], strict=True):
            halves[member % 2].add(bins)
            if len(kept) < len(axes["kept"]):
                kept[member] = own.copy()
            if tested and member < twins:
                twin.add(own)
                if (added := added + 1) == sizes[len(cheap_pdfs)]:
                    cheap_pdfs.append(pdfs.normalised(twin.counts))
    counts, cheap_l1 = halves[0].counts + halves[1].counts, np.full((len(sizes), *shape), np.nan, np.float32)
    if tested:  # after failures the largest ensembles are those that there are
        cheap_pdfs += [pdfs.normalised(twin.counts)] * (len(sizes) - len(cheap_pdfs))
        cheap_l1[:] = [pdfs.l1_distance(each, pdfs.normalised(counts)) for each in cheap_pdfs]
        if twins < sizes[-1]:  # two halves differ by √2 times as much as two wholes would
            cheap_l1[-1] = pdfs.l1_distance(*(pdfs.normalised(half.counts) for half in halves)) / np.sqrt(2)
    return {"counts": counts, "cheap_l1": cheap_l1}, kept


def _sample(
    recipe: OceanDataset,
    axes: dict[str, np.ndarray],
    case: Case,
    scene: Scene,
    tallies: dict[str, np.ndarray],
    kept: dict[int, np.ndarray],
    tunes: bool,
) -> tuple[dict[str, Any], np.ndarray]:
    """The case's row of the dataset and, if it `tunes` Area Statistics, its summed error for each box."""
    receivers = layout.case_receivers(recipe, case.name, scene)
    baseline, counts = solve_baseline(scene, resolution_for(recipe.accuracy)), tallies["counts"][: receivers.shape[0]]
    if not np.isfinite(baseline.tl_db).all():
        raise InputError(f"{case.name}: the unperturbed loss is not finite; check this case's environment")
    total = counts.sum(axis=-1)
    within_angle = ~receivers.steep_from(scene.source_depth_m)
    # A receiver that most realisations bury has too few to judge by.
    example = receivers.in_water(scene.environment.section) & within_angle & (2 * total >= axes["cheap_members"][-1])
    surplus = random_stream(recipe.seed, "examples", case.name).permutation(np.flatnonzero(example))[
        len(axes["pick"]) :
    ]
    example.ravel()[surplus] = False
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
    sample |= _for_emulator(recipe, axes, case, scene, receivers, example, kept)
    served = scored & (receivers.range_m >= recipe.range_step_m)[:, None]  # nearer ones are sampled
    return sample, box_errors(baseline, receivers, counts, served) if tunes else np.zeros(1)


def _for_emulator(
    recipe: OceanDataset,
    axes: dict[str, np.ndarray],
    case: Case,
    scene: Scene,
    receivers: Receivers,
    example: np.ndarray,
    kept: dict[int, np.ndarray],
) -> dict[str, np.ndarray]:
    perturber, ranges = Perturber(scene, case.uncertainty(recipe)), np.arange(receivers.shape[0])
    features = receiver_features(scene, perturber, receivers, resolution_for(recipe.accuracy))
    bins = layout.padded(np.array([*kept.values()])[:, ranges], len(axes["kept"]), pdfs.IN_SEABED)
    member_db, twin = member_levels_db(bins, solved_db(features), receivers.range_m, ranges), case.set != "training"
    traits = [member_traits(MonteCarlo.draw(recipe.seed, case.name, each, *["twin"] * twin), scene) for each in kept]
    return {
        "features": layout.padded(features[example], len(axes["pick"]), np.nan),
        "member_db": layout.padded(member_db[example], len(axes["pick"]), np.nan),
        "member_traits": layout.padded(np.array(traits), len(axes["kept"]), 0),
    }


def box_errors(baseline: Baseline, receivers: Receivers, counts: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """As [length, height]. Against a few realisations L1 would favour small boxes, so then it is −ln(likelihood)."""
    pdf, few = pdfs.normalised(counts[scored]), counts.sum(axis=-1).max() < _MEMBERS_FOR_L1
    boxes = (area_statistics(baseline, receivers, length_m, BOX_HEIGHTS_M)[:, scored] for length_m in BOX_LENGTHS_M)
    errors = (-pdf * np.log(some + _LEAST_CHANCE) if few else abs(some - pdf) for some in boxes)
    return np.array([each.sum(axis=(1, 2), dtype=float) for each in errors])
