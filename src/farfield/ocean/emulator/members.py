"""What the emulator is told of a realisation: its loss at and round each receiver, and what was drawn for it."""

from statistics import NormalDist

import numpy as np

from farfield.ocean import pdfs
from farfield.ocean.emulator.windows import window_sums
from farfield.ocean.environment import Scene
from farfield.ocean.perturbation import Draw

_WINDOWS = [(-half, half) for half in (8, 2, 30)]  # in steps of the lattice


def member_levels_db(bins: np.ndarray, point_db: np.ndarray, range_m: np.ndarray, lattice: np.ndarray) -> np.ndarray:
    """[range, depth, member, kind]: the loss, NaN if buried; then the loss added to the solve's in windows of range.

    `bins` is [member, range, depth], and `point_db` the solve's loss. The windows take the ranges indexed by `lattice`.
    """
    loss_db, wet = pdfs.LOWEST_DB + 0.5 + bins.astype(np.float32), (bins != pdfs.IN_SEABED)[:, lattice]
    own_db = np.broadcast_to(point_db.clip(pdfs.CENTRES_DB[0], pdfs.CENTRES_DB[-1]), loss_db.shape)
    steps = np.interp(range_m, range_m[lattice], np.arange(len(lattice))).round()
    theirs, own = (
        window_sums(wet * range_m[lattice, None] * 10 ** (-each[:, lattice] / 10), steps, _WINDOWS).clip(1e-15)
        for each in (loss_db, own_db)
    )
    levels_db = np.stack([np.where(bins == pdfs.IN_SEABED, np.nan, loss_db), *(10 * np.log10(own / theirs))], axis=-1)
    return np.moveaxis(levels_db, 0, 2)


def member_traits(draw: Draw, scene: Scene) -> list[float]:
    """The first is its place among the guide's hardnesses, from 0 to 1."""
    place = draw.quantile if scene.environment.seabed.is_assumed else NormalDist().cdf(draw.grain)
    return [place, draw.attenuation, draw.thickness, draw.season]
