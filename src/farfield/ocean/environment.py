"""An environment: a section, with what its absorption and its uncertainty need."""

import math
from dataclasses import dataclass, replace

import numpy as np

from farfield.earth.grids import along_levels
from farfield.files.errors import InputError, require_between
from farfield.ocean import seawater
from farfield.ocean.options import FREQUENCY_LIMITS_HZ, MAX_DEPTH_M, MAX_RANGE_KM, MAX_VALUES
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.ramgeo_grid import ramgeo_section
from farfield.ocean.seabed import GivenLayers, Seabed
from farfield.ocean.section import Section

PROFILE_SPACING_M = 2000.0


@dataclass(frozen=True)
class Measurement:
    """A cast's `weight` at each profile, and the independent shapes of its error as [mode, level]."""

    weight: np.ndarray
    error_modes_m_s: np.ndarray


@dataclass(frozen=True)
class Environment:
    """One path from the source. Temperature and salinity lie on the section's [profile, level].

    `seasonal_change_c` is that of `earth.ocean_climatology.Water`, if the path has a place. `sources` says where each
    part came from.
    """

    name: str
    range_m: float
    section: Section
    temperature_c: np.ndarray
    salinity: np.ndarray
    seasonal_change_c: np.ndarray | None
    seabed: Seabed
    absorption: bool
    sources: dict[str, str]
    measurement: Measurement | None = None

    def at_frequency(self, frequency_hz: float, realisation: Section | None = None) -> Section:
        """The section, or a realisation of it, with the water's absorption."""
        section = realisation or self.section
        if not self.absorption:
            return section
        absorption = seawater.absorption_db_km(frequency_hz, self.temperature_c, self.salinity, section.depth_m)
        return replace(section, absorption_db_km=absorption)

    @property
    def deepest_m(self) -> float:
        return float(self.section.floor_points(self.range_m)[1].max())


@dataclass(frozen=True)
class Scene:
    """An environment with a source in it."""

    environment: Environment
    frequency_hz: float
    source_depth_m: float

    def __post_init__(self) -> None:
        require_between("the frequency", self.frequency_hz, *FREQUENCY_LIMITS_HZ, "Hz")
        require_in_water(self.environment.name, self.source_depth_m, float(self.environment.section.floor_at(0)))

    @property
    def settings(self) -> dict[str, float | bool]:
        described = {"frequency_hz": self.frequency_hz, "source_depth_m": self.source_depth_m}
        return described | {"range_m": self.environment.range_m, "absorption": self.environment.absorption}


def scene_of(
    where: Environment | Ramgeo,
    frequency_hz: float | None,
    source_depth_m: float | None,
    absorption: bool | None = None,
) -> Scene:
    """A `ramgeo.in` brings its own source. Absorption is off for one, as in RAMGEO, and otherwise on."""
    if not isinstance(where, Environment | Ramgeo):
        raise InputError(f"{where}: not an environment; give what read_ramgeo or build_environment returns")
    if isinstance(where, Ramgeo):
        frequency_hz = where.frequency_hz if frequency_hz is None else frequency_hz
        source_depth_m = where.source_depth_m if source_depth_m is None else source_depth_m
        where = ramgeo_environment(where)
    if frequency_hz is None or source_depth_m is None:
        raise InputError("the source is not described; give its frequency (--freq) and depth (--source-depth)")
    return Scene(
        where if absorption is None else replace(where, absorption=absorption),
        float(frequency_hz),
        float(source_depth_m),
    )


def require_in_water(name: str, source_depth_m: float, floor_m: float) -> None:
    if not 0 < source_depth_m < floor_m:
        place = "below the floor" if source_depth_m > 0 else "not under water"
        raise InputError(
            f"{name}: the source, {source_depth_m:g} m deep, is {place}; put it within 0 to {floor_m:.1f} m"
        )


def profile_starts_m(range_m: float) -> np.ndarray:
    return PROFILE_SPACING_M * np.arange(math.ceil(range_m / PROFILE_SPACING_M - 1e-9))


def standard_levels_m(deepest_m: float) -> np.ndarray:
    """Close where internal waves and thermoclines need it, and reaching below any perturbed floor."""
    levels = [0.0]
    while levels[-1] < 1.15 * deepest_m + 20:
        levels.append(levels[-1] + min(max(round(0.06 * levels[-1]), 2.5), 100))
    return np.array(levels)


def require_profiles_fit(name: str, profiles: int, levels: int) -> None:
    if profiles * levels > MAX_VALUES / 20:
        raise InputError(f"{name}: {profiles} profiles on {levels} different depths are too many; thin the depths")


def ramgeo_environment(deck: Ramgeo) -> Environment:
    """The file's environment, cut into profiles that can each be perturbed. Its temperature is inferred."""
    name, given = str(deck.path), ramgeo_section(deck)
    deepest_m = given.floor_points(deck.range_m)[1].max()
    require_between(f"{name}: rmax", deck.range_m, 1, 1000 * MAX_RANGE_KM, "m")
    require_between(f"{name}: the greatest depth", deepest_m, 0, MAX_DEPTH_M, "m")
    starts_m = np.union1d(profile_starts_m(deck.range_m), given.profile_range_m[given.profile_range_m < deck.range_m])
    levels_m, profiles = standard_levels_m(deepest_m), given.profile_at(starts_m)
    levels_m = np.union1d(levels_m, given.depth_m[given.depth_m < levels_m[-1]])
    require_profiles_fit(name, len(starts_m), len(levels_m))
    speed_m_s = along_levels(given.depth_m, given.speed_m_s, levels_m)
    salinity = np.full_like(speed_m_s, seawater.TYPICAL_SALINITY)
    temperature_c = seawater.temperature_for(speed_m_s, salinity, levels_m)
    section = replace(
        given,
        profile_range_m=starts_m,
        depth_m=levels_m,
        speed_m_s=speed_m_s[profiles],
        absorption_db_km=np.zeros((len(starts_m), len(levels_m))),
        seabed=given.seabed.under(profiles),
    )
    seabed = GivenLayers(section.seabed, bottom_speed_m_s(levels_m, section.speed_m_s, section.floor_at(starts_m)))
    sources = {"environment": deck.description}
    water = temperature_c[profiles], salinity[profiles]
    return Environment(name, deck.range_m, section, *water, None, seabed, False, sources)


def with_absorption(section: Section, frequency_hz: float) -> Section:
    """For a section that has only sound speeds, on levels that may be far apart."""
    require_between("with absorption, the frequency", frequency_hz, *FREQUENCY_LIMITS_HZ, "Hz")
    levels_m = np.union1d(section.depth_m, standard_levels_m(min(section.floor_depth_m.max(), MAX_DEPTH_M)))
    speed_m_s, salinity = (
        along_levels(section.depth_m, section.speed_m_s, levels_m),
        np.array(seawater.TYPICAL_SALINITY),
    )
    temperature_c = seawater.temperature_for(speed_m_s, salinity, levels_m)
    absorption = seawater.absorption_db_km(frequency_hz, temperature_c, salinity, levels_m)
    return replace(section, depth_m=levels_m, speed_m_s=speed_m_s, absorption_db_km=absorption)


def bottom_speed_m_s(levels_m: np.ndarray, speed_m_s: np.ndarray, floor_m: np.ndarray) -> np.ndarray:
    return np.array([np.interp(depth_m, levels_m, row) for depth_m, row in zip(floor_m, speed_m_s, strict=True)])
