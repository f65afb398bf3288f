"""What ocean shards and datasets hold. A shard's sample is one realisation, and a dataset's is one case."""

import numpy as np

from farfield.factory.seeds import random_stream, unit_hash
from farfield.factory.store import SAMPLE, SAMPLE_IDENTITY, Variable
from farfield.ocean import baseline, pdfs
from farfield.ocean.config import OceanDataset
from farfield.ocean.environment import Scene
from farfield.ocean.options import FEATURES, KEPT_MEMBERS, LEVELS
from farfield.ocean.receivers import Receivers, steps_to

CHEAP_SHARES = np.array([0.02, 0.05, 0.1, 0.25, 1.0])  # of the twin ensemble; the whole of it gives the noise floor
_NEAR_M, _SHALLOWEST_M = (10, 20, 50, 100, 150, 200, 300, 400, 700, 1200), 1.0  # of a varied case's receivers
_GRID = (SAMPLE, "range_m", "level")
_AXES = {
    "range_m": Variable(("range_m",), float, "range of a receiver", "m"),
    "level": Variable(("level",), np.int32, "number of a receiver, from the top"),
}
_BIN = "bin of TL, from 0 at 40 dB; 100 where the receiver is in the seabed or beyond the path"

SHARD_VARIABLES = (SAMPLE_IDENTITY | _AXES) | {
    "bins": Variable(_GRID, np.uint8, _BIN, compressed=True),
    "twin_bins": Variable(_GRID, np.uint8, "the same of an independent realisation, in test cases", compressed=True),
}
CASE_VARIABLES = {
    "name": Variable((SAMPLE,), str, "name of the case"),
    "site": SAMPLE_IDENTITY["site"],
    "set": Variable((SAMPLE,), str, "training, test_1 or test_2"),
    "latitude": Variable((SAMPLE,), float, "latitude of the source", "degrees_north"),
    "longitude": Variable((SAMPLE,), float, "longitude of the source", "degrees_east"),
    "bearing_deg": Variable((SAMPLE,), float, "bearing of the path", "degree"),
    "date": Variable((SAMPLE,), str, "date of the environment"),
    "frequency_hz": Variable((SAMPLE,), float, "frequency", "Hz"),
    "source_depth_m": Variable((SAMPLE,), float, "depth of the source", "m"),
    "range_km": Variable((SAMPLE,), float, "length of the path", "km"),
}
VARIABLES = (CASE_VARIABLES | _AXES) | {
    "tl_bin": Variable(("tl_bin",), float, "middle of a bin of transmission loss re 1 m", "dB"),
    "baseline_range_m": Variable(("baseline_range_m",), float, "range from the source", "m"),
    "baseline_level": Variable(("baseline_level",), np.int32, "depth, in units of depth_step_m"),
    "cheap_members": Variable(("cheap_members",), np.int32, "realisations of a cheap, independent ensemble"),
    "depth_m": Variable((SAMPLE, "level"), float, "depth of a receiver", "m"),
    "depth_step_m": Variable((SAMPLE,), float, "spacing of the baseline field in depth", "m"),
    "baseline_tl_db": Variable((SAMPLE, "baseline_range_m", "baseline_level"), np.int16, "unperturbed TL", "dB", 0.01),
    "wet": Variable((SAMPLE, "baseline_range_m"), np.int16, "baseline levels in the water; 0 beyond the path"),
    "counts": Variable((*_GRID, "tl_bin"), np.uint16, "realisations in each bin"),
    "example": Variable(_GRID, np.int8, "1 for a receiver that is in the water and within the solver's angles"),
    "scored": Variable(_GRID, np.int8, "1 for an example with under 95 % of its realisations in the last bin"),
    "cheap_l1": Variable((SAMPLE, "cheap_members", "range_m", "level"), np.float32, "L1 of a cheap ensemble", "1"),
    "pick": Variable(("pick",), np.int32, "number of an example, counting along levels and then ranges"),
    "feature": Variable(("feature",), np.int32, "number of an input of the emulator"),
    "kept": Variable(("kept",), np.int32, "number of a realisation; in a test case, of its twin ensemble"),
    "kind": Variable(("kind",), np.int32, "number of a value of a realisation"),
    "features": Variable((SAMPLE, "pick", "feature"), np.int16, "input of the emulator", "1", 0.01),
    "member_db": Variable((SAMPLE, "pick", "kept", "kind"), np.int16, "TL, then TL added in three windows", "dB", 0.01),
    "member_traits": Variable((SAMPLE, "kept", "kind"), np.float32, "draws of hardness, attenuation, thickness, date"),
}


def _ranges_m(recipe: OceanDataset, range_m: float) -> np.ndarray:
    return np.union1d(steps_to(range_m, recipe.range_step_m), _NEAR_M if recipe.varied else [])


def receiver_axes(recipe: OceanDataset) -> dict[str, np.ndarray]:
    return {"range_m": _ranges_m(recipe, 1000 * recipe.cases.range_km[1]), "level": np.arange(LEVELS)}


def axes(recipe: OceanDataset, members: int) -> dict[str, np.ndarray]:
    receivers, sizes = receiver_axes(recipe), np.unique(np.ceil(CHEAP_SHARES * members).astype(int))
    if (twins := recipe.twin_members or members) < members:
        sizes = np.append(np.union1d(sizes[sizes < twins], twins), members)
    picks = len(receivers["range_m"]) * LEVELS
    return receivers | {
        "pick": np.arange(min(recipe.examples_a_case or picks, picks)),
        "feature": np.arange(FEATURES),
        "kept": np.arange(min(members, twins, KEPT_MEMBERS)),
        "kind": np.arange(4),
        "tl_bin": pdfs.CENTRES_DB,
        "baseline_range_m": steps_to(1000 * recipe.cases.range_km[1], baseline.RANGE_STEP_M),
        "baseline_level": np.arange(1, baseline.DEPTHS + 1),
        "cheap_members": sizes,
    }


def case_receivers(recipe: OceanDataset, name: str, scene: Scene) -> Receivers:
    """On the baseline's grid. The first depth varies between cases, so that some receivers lie near the surface."""
    stride, environment = baseline.DEPTHS // LEVELS, scene.environment
    levels = 1 + int(stride * unit_hash(recipe.seed, "first depth", name)) + stride * np.arange(LEVELS)
    depth_m = environment.deepest_m / baseline.DEPTHS * levels
    if recipe.varied:  # a third leave that grid, for depths that are even in their logarithm
        shares = random_stream(recipe.seed, "shallow", name).random(len(depth_m[1::3]))
        depth_m[1::3] = _SHALLOWEST_M * (max(environment.deepest_m / 3, 2) / _SHALLOWEST_M) ** shares
    return Receivers(_ranges_m(recipe, environment.range_m), np.sort(depth_m))


def padded(values: np.ndarray, length: int, fill: float, axis: int = 0) -> np.ndarray:
    """A short path's values, on the dataset's range axis."""
    widths = [(0, length - size if index == axis else 0) for index, size in enumerate(values.shape)]
    return np.pad(values, widths, constant_values=fill)
