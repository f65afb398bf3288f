"""Solve one shard: some realisations of some cases. A test case gets a second, independent ensemble."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from farfield.factory.fanout import available_cores, fan_out
from farfield.factory.settings import recorded
from farfield.factory.shards import Shard
from farfield.factory.sites import site_at
from farfield.factory.store import write_shard
from farfield.files.provenance import provenance
from farfield.ocean import pdfs
from farfield.ocean.config import OceanDataset
from farfield.ocean.grid import resolution_for
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.pipeline import layout
from farfield.ocean.pipeline.cases import Case, recipe_of, require_inputs_unchanged

_MEMBERS_PER_WORKER = 64  # between writes: enough that the wait for the slowest is small


def simulate(
    settings: dict[str, Any],
    shard: Shard,
    target: Path,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """`settings["cases"]` is the list that `draw_cases` made."""
    recipe, samples = recipe_of(settings), len(shard.sites) * len(shard.members)
    require_inputs_unchanged(settings)

    def blocks() -> Iterator[dict[str, np.ndarray]]:
        done = 0
        for index in shard.sites:
            for block in _case_blocks(recipe, Case(**settings["cases"][index]), shard.members, workers):
                yield block | {"site_index": np.full(len(block["site"]), index)}
                done += len(block["site"])
                if progress is not None:
                    progress(done, samples)

    axes = layout.receiver_axes(recipe)
    write_shard(target, layout.SHARD_VARIABLES, axes, samples, blocks(), attributes(settings, recipe))


def _case_blocks(
    recipe: OceanDataset, case: Case, members: range, workers: int | None
) -> Iterator[dict[str, np.ndarray]]:
    scene, ranges = case.scene(recipe), len(layout.receiver_axes(recipe)["range_m"])
    receivers = layout.case_receivers(recipe, case.name, scene)
    monte_carlo = MonteCarlo(scene, recipe.uncertainty, receivers, resolution_for(recipe.accuracy))

    def binned(some: range, *twin: str) -> np.ndarray:
        bins = fan_out(lambda member: monte_carlo.bins(recipe.seed, case.name, member, *twin), some, workers)
        return layout.padded(np.array(bins), ranges, pdfs.IN_SEABED, axis=1)

    size = _MEMBERS_PER_WORKER * (workers or available_cores())
    for some in (members[first : first + size] for first in range(0, len(members), size)):
        bins = binned(some)
        twin_bins = np.full_like(bins, pdfs.IN_SEABED) if case.set == "training" else binned(some, "twin")
        yield {"site": np.full(len(some), case.site), "member": np.array(some), "bins": bins, "twin_bins": twin_bins}


def attributes(settings: dict[str, Any], recipe: OceanDataset) -> dict[str, Any]:
    described = recorded(settings, ["water", "relief", "seabed", "sediment_thickness"])
    if site_at(settings["sites"], 0).file:
        ocean = "Environments are the user's ramgeo.in files"
    else:
        relief, water = described["relief"] or "ETOPO5", ", ".join(described["water"]) or "Levitus and WOA climatology"
        seabed = "an assumed seabed" if recipe.seabed is None else f"the seabed {described['seabed']}"
        ocean = f"Environments rest on {relief}, {water} and {seabed}"
    comment = f"{ocean}. Their perturbations are synthetic, from Farfield's uncertainty model."
    return provenance("Ocean transmission-loss PDF dataset", described) | {"part": "ocean", "comment": comment}
