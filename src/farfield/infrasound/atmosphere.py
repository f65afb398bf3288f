"""Atmospheres, and the vertical slices through them that sound travels along."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from farfield.earth.vectors import component_along
from farfield.infrasound.options import PROFILE_SPACING_KM

HEAT_CAPACITY_RATIO = 1.4
GAS_CONSTANT_J_KG_K = 287.0


@dataclass(frozen=True)
class Air:
    """The state of the air, each field as [profile, level]. A profile holds from its `start_km` to the next one's."""

    start_km: np.ndarray
    altitude_m: np.ndarray
    ground_m: float
    temperature_k: np.ndarray
    density_kg_m3: np.ndarray
    pressure_pa: np.ndarray
    sound_speed_m_s: np.ndarray

    def profile_at(self, range_km: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.start_km, range_km, side="right") - 1

    def take(self, profiles: np.ndarray, start_km: np.ndarray) -> Air:
        """Other stretches of range, each holding one of these profiles."""
        return replace(self, start_km=start_km, **{name: getattr(self, name)[profiles] for name in AIR_FIELDS})


AIR_FIELDS = ("temperature_k", "density_kg_m3", "pressure_pa", "sound_speed_m_s")


@dataclass(frozen=True)
class Slice:
    """The air along one path. `wind_m_s` is [profile, level], positive in the direction of travel."""

    air: Air
    wind_m_s: np.ndarray

    @property
    def effective_speed_m_s(self) -> np.ndarray:
        return self.air.sound_speed_m_s + self.wind_m_s

    def reversed_wind(self) -> Slice:
        return Slice(self.air, -self.wind_m_s)


class Atmosphere(Protocol):
    """Anything that can be sliced from a source along an azimuth."""

    @property
    def name(self) -> str:
        """What errors and outputs call it."""

    @property
    def caveat(self) -> str:
        """What outputs must say of any part that is not the day's own air."""

    @property
    def ground_m(self) -> float:
        """The altitude of the ground."""

    def slice(self, azimuth_deg: float, range_km: float, wind_deg: float = 0) -> Slice:
        """Its wind is the part that blows `wind_deg` to the right of the path."""


@dataclass(frozen=True)
class ProfileSeries:
    """One or more profiles at fixed ranges, the same along every azimuth. Winds are [profile, level]."""

    name: str
    air: Air
    wind_east_m_s: np.ndarray
    wind_north_m_s: np.ndarray
    caveat = ""

    @property
    def ground_m(self) -> float:
        return self.air.ground_m

    def slice(self, azimuth_deg: float, range_km: float, wind_deg: float = 0) -> Slice:
        met = np.flatnonzero(self.air.start_km < range_km)
        wind_m_s = component_along(self.wind_east_m_s[met], self.wind_north_m_s[met], azimuth_deg + wind_deg)
        return Slice(self.air.take(met, self.air.start_km[met]), wind_m_s)


def nearest_profile_starts(range_km: np.ndarray) -> np.ndarray:
    """Where each profile becomes the nearest one."""
    return np.append(0.0, (range_km[1:] + range_km[:-1]) / 2)


def profile_ranges_km(range_km: float) -> np.ndarray:
    """Evenly spaced profiles, enough for every point of a path to be nearest to one."""
    return np.arange(0, range_km + PROFILE_SPACING_KM / 2, PROFILE_SPACING_KM)


def sound_speed_m_s(pressure_pa: np.ndarray, density_kg_m3: np.ndarray) -> np.ndarray:
    return np.sqrt(HEAT_CAPACITY_RATIO * pressure_pa / density_kg_m3)
