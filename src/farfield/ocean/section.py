"""What the solver sees: one vertical plane of water and fluid seabed, from the source outwards."""

import math
from dataclasses import dataclass

import numpy as np

SPEED, DENSITY, ATTENUATION = range(3)
LOSS_PER_DB_WAVELENGTH = 1 / (40 * math.pi * math.log10(math.e))  # the imaginary part of k over its real part


@dataclass(frozen=True)
class Layers:
    """The seabed under each profile: linear between knots, constant below the last. A repeated depth is a jump.

    `depth_m` is [profile, knot], counted from the floor and starting at zero. `values` is [property, profile, knot]:
    speed in m/s, density in g/cm³ and attenuation in dB a wavelength.
    """

    depth_m: np.ndarray
    values: np.ndarray

    def under(self, profiles: np.ndarray) -> Layers:
        return Layers(self.depth_m[profiles], self.values[:, profiles])


@dataclass(frozen=True)
class Section:
    """The floor is linear between its points. Each profile holds from its start range to the next one's.

    `speed_m_s` and `absorption_db_km` are [profile, level], linear between the rising levels `depth_m`.
    """

    floor_range_m: np.ndarray
    floor_depth_m: np.ndarray
    profile_range_m: np.ndarray
    depth_m: np.ndarray
    speed_m_s: np.ndarray
    absorption_db_km: np.ndarray
    seabed: Layers

    def floor_at(self, range_m: np.ndarray | float) -> np.ndarray:
        return np.interp(np.asarray(range_m), self.floor_range_m, self.floor_depth_m)

    def profile_at(self, range_m: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.profile_range_m[1:], range_m * (1 + 1e-12), side="right")

    def floor_points(self, range_m: float) -> tuple[np.ndarray, np.ndarray]:
        """The floor's corners from the source to `range_m`, with both ends."""
        inside = self.floor_range_m[(self.floor_range_m > 0) & (self.floor_range_m < range_m)]
        ranges_m = np.concatenate([[0.0], inside, [range_m]])
        return ranges_m, self.floor_at(ranges_m)
