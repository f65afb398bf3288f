"""The emulator's PDFs at a grid of receivers."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from farfield.factory.fanout import fan_out
from farfield.learning.inference import predict
from farfield.ocean import pdfs
from farfield.ocean.emulator.features import receiver_features, solved_db
from farfield.ocean.emulator.members import member_levels_db, member_traits
from farfield.ocean.emulator.network import Emulator, load_emulator
from farfield.ocean.environment import Scene
from farfield.ocean.grid import Resolution
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.receivers import Receivers
from farfield.ocean.uncertainty import Uncertainty

_BATCH_EXAMPLES = 4096


def emulated_pdfs(
    path: Path,
    scene: Scene,
    uncertainty: Uncertainty,
    receivers: Receivers,
    resolution: Resolution,
    lattice_m: np.ndarray,
    members: int,
    seed: int,
    workers: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The PDFs as [range, depth, bin], and the one solve's loss. Members are also solved at the ranges `lattice_m`."""
    lattice_m = np.append(lattice_m[lattice_m < scene.environment.range_m], scene.environment.range_m)
    grid = Receivers(np.union1d(receivers.range_m, lattice_m), receivers.depth_m) if members else receivers
    monte_carlo, asked = MonteCarlo(scene, uncertainty, grid, resolution), np.isin(grid.range_m, receivers.range_m)
    features = receiver_features(scene, monte_carlo.perturber, grid, resolution)
    loss_db, wet = solved_db(features), grid.in_water(scene.environment.section) & asked[:, None]
    inputs = {"features": features[wet]}
    if members:
        bins = np.array(fan_out(lambda member: monte_carlo.bins(seed, member), range(members), workers))
        inputs["member_db"] = member_levels_db(bins, loss_db, grid.range_m, np.searchsorted(grid.range_m, lattice_m))[
            wet
        ]
        traits = [member_traits(monte_carlo.draw(seed, member), scene) for member in range(members)]
        inputs["member_traits"] = np.broadcast_to(traits, inputs["member_db"].shape)
    network, places = _opened(path, path.stat().st_mtime_ns), np.flatnonzero(wet[asked])
    pdf = np.zeros((*receivers.shape, pdfs.BINS), np.float32)
    for first in range(0, len(places), _BATCH_EXAMPLES):
        some = slice(first, first + _BATCH_EXAMPLES)
        batch = {name: torch.tensor(values[some], dtype=torch.float32) for name, values in inputs.items()}
        pdf.reshape(-1, pdfs.BINS)[places[some]] = predict(network, batch).numpy()
    return pdf, loss_db[asked]


@lru_cache(2)
def _opened(path: Path, _: int) -> Emulator:
    return load_emulator(path)[0]
