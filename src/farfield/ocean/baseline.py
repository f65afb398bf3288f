"""The one unperturbed solve from which PDFs are estimated, and Area Statistics on it."""

from dataclasses import dataclass

import numpy as np

from farfield.compiling import kernel
from farfield.ocean import pdfs
from farfield.ocean.environment import Scene
from farfield.ocean.grid import Resolution, solve
from farfield.ocean.options import BASELINE_DEPTHS, BASELINE_STEP_M
from farfield.ocean.receivers import Receivers, steps_to

RANGE_STEP_M, DEPTHS = BASELINE_STEP_M, BASELINE_DEPTHS
_LIMITS_DB = (30, 150)


@dataclass(frozen=True)
class Baseline:
    """TL as [range, depth], from one step out and one step down. `wet` is the number of depths in the water."""

    tl_db: np.ndarray
    wet: np.ndarray
    depth_step_m: float

    def nearest(self, receivers: Receivers) -> tuple[np.ndarray, np.ndarray]:
        """The index of each range and of each depth."""
        ranges, depths = np.rint(receivers.range_m / RANGE_STEP_M), np.rint(receivers.depth_m / self.depth_step_m)
        return ranges.clip(1, len(self.wet)).astype(np.int64) - 1, depths.clip(1, DEPTHS).astype(np.int64) - 1


def solve_baseline(scene: Scene, resolution: Resolution) -> Baseline:
    environment = scene.environment
    section, depth_step_m = environment.at_frequency(scene.frequency_hz), environment.deepest_m / DEPTHS
    range_m = steps_to(max(environment.range_m, RANGE_STEP_M), RANGE_STEP_M)
    grid = Receivers(range_m, depth_step_m * np.arange(1, DEPTHS + 1))
    tl_db = solve(section, scene.frequency_hz, scene.source_depth_m, grid, resolution)
    return Baseline(tl_db.clip(*_LIMITS_DB), np.maximum(grid.in_water(section).sum(axis=1), 1), depth_step_m)


def area_statistics(baseline: Baseline, receivers: Receivers, length_m: float, heights_m: np.ndarray) -> np.ndarray:
    """The histogram of the water's TL in a box around each receiver, as PDFs [height, range, depth, bin]."""
    half_heights = np.rint(heights_m / 2 / baseline.depth_step_m).astype(np.int64)
    bins, half_length = pdfs.bin_of(baseline.tl_db), round(length_m / 2 / RANGE_STEP_M)
    return _box_pdfs(bins, baseline.wet, *baseline.nearest(receivers), half_length, half_heights, pdfs.BINS)


def pdfs_in_box(baseline: Baseline, receivers: Receivers, box: dict[str, float]) -> np.ndarray:
    """Area Statistics with a model card's `area_box`, as [range, depth, bin]."""
    return area_statistics(baseline, receivers, box["length_m"], np.array([box["height_m"]]))[0]


@kernel()
def _box_pdfs(
    bins: np.ndarray,
    wet: np.ndarray,
    ranges: np.ndarray,
    depths: np.ndarray,
    half_length: int,
    half_heights: np.ndarray,
    bin_count: int,
) -> np.ndarray:
    """The window slides along range, and sums over depth are differences of running totals."""
    result = np.empty((len(half_heights), len(ranges), len(depths), bin_count), np.float32)
    levels = bins.shape[1]
    window, above = np.zeros((levels, bin_count), np.int32), np.zeros((levels + 1, bin_count), np.int32)
    first = stop = 0
    for i, centre in enumerate(ranges):
        while stop <= min(centre + half_length, len(wet) - 1):
            for level in range(wet[stop]):
                window[level, bins[stop, level]] += 1
            stop += 1
        while first < centre - half_length:
            for level in range(wet[first]):
                window[level, bins[first, level]] -= 1
            first += 1
        for level in range(levels):
            for b in range(bin_count):
                above[level + 1, b] = above[level, b] + window[level, b]
        for box, half in enumerate(half_heights):
            for j, depth in enumerate(depths):
                middle = min(depth, wet[centre] - 1)
                top, bottom, total = above[max(middle - half, 0)], above[min(middle + half + 1, levels)], 0
                for b in range(bin_count):
                    total += bottom[b] - top[b]
                for b in range(bin_count):
                    result[box, i, j, b] = (bottom[b] - top[b]) * np.float32(1 / total)
    return result
