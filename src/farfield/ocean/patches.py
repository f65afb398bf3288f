"""A network's inputs: a patch of baseline TL around each receiver, and the receiver's range and depth."""

from typing import NamedTuple

import numpy as np
from numba import njit

from farfield.compiling import kernel
from farfield.ocean.baseline import RANGE_STEP_M
from farfield.ocean.config import Patch
from farfield.ocean.grid import REFERENCE_SPEED_M_S


class Fields(NamedTuple):
    """The arrays of `Baseline` for several cases, along a first axis. `wet` is zero beyond a path's end."""

    tl_db: np.ndarray
    wet: np.ndarray
    depth_step_m: np.ndarray
    frequency_hz: np.ndarray


def network_inputs(
    patch: Patch, fields: Fields, cases: np.ndarray, ranges: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """[example, patch point, then range and depth], for examples given by their indices into the fields."""
    unit_m = REFERENCE_SPEED_M_S / fields.frequency_hz if patch.unit == "wavelength" else np.ones(len(fields.wet))
    range_offsets, depth_offsets = (
        np.rint(np.outer(step * unit_m / cell_m, np.arange(count) - (count - 1) / 2)).astype(np.int64)
        for count, step, cell_m in (
            (patch.ranges, patch.range_step, RANGE_STEP_M),
            (patch.depths, patch.depth_step, fields.depth_step_m),
        )
    )
    inputs = np.empty((len(cases), patch.ranges * patch.depths + 2), np.float32)
    _gather(fields.tl_db, fields.wet, cases, ranges, depths, range_offsets, depth_offsets, inputs)
    inputs[:, -2], inputs[:, -1] = RANGE_STEP_M * (ranges + 1), fields.depth_step_m[cases] * (depths + 1)
    return inputs


@njit(inline="always")
def _reflected(index: int, size: int) -> int:
    if 0 <= index < size:
        return index
    index %= 2 * size
    return index if index < size else 2 * size - 1 - index


@kernel()
def _gather(
    tl_db: np.ndarray,
    wet: np.ndarray,
    cases: np.ndarray,
    ranges: np.ndarray,
    depths: np.ndarray,
    range_offsets: np.ndarray,
    depth_offsets: np.ndarray,
    inputs: np.ndarray,
) -> None:
    """A patch is mirrored in the surface, the floor and the path's ends."""
    lengths = np.array([np.searchsorted(row == 0, True) for row in wet])
    for example, case in enumerate(cases):
        point = 0
        for along in range(range_offsets.shape[1]):
            column = _reflected(ranges[example] + range_offsets[case, along], lengths[case])
            for down in range(depth_offsets.shape[1]):
                level = _reflected(depths[example] + depth_offsets[case, down], wet[case, column])
                inputs[example, point] = tl_db[case, column, level]
                point += 1
