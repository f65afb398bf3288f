"""Random realisations of an environment: depth, season, eddies, internal waves and seabed."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farfield.compiling import kernel
from farfield.earth.grids import along_levels
from farfield.earth.ocean_climatology import MONTH_SHIFTS
from farfield.earth.seasons import DAYS_A_MONTH
from farfield.files.errors import InputError
from farfield.ocean import seawater
from farfield.ocean.environment import PROFILE_SPACING_M, Scene, standard_levels_m
from farfield.ocean.options import SHALLOWEST_M
from farfield.ocean.seabed import SeabedDraw
from farfield.ocean.section import Section
from farfield.ocean.uncertainty import Uncertainty

_MOST_DEPTH_SHARE = 0.2  # of the depth, for its standard deviation: near a coast 3 m would often dry the path
_DEPTH_DRAWS = 1000
# Where the place is unknown: depths, and the climatology's RMS change of sound speed in a month at each.
_TYPICAL_MONTH_M_S = ([0, 100, 200, 500, 1000, 1500], [3.7, 2.2, 1.7, 1.4, 0.9, 0.0])
_EDDY_TOP_M, _EDDY_DECAY_M = 300.0, 700.0
# Garrett and Munk's reference buoyancy frequency and mode spectrum. The least frequency bounds waves in mixed water.
_REFERENCE_RAD_S, _LEAST_RAD_S = 5.24e-3, 5e-4
_MODE_VARIANCES = 1 / (np.arange(1, 21) ** 2 + 9)
_PRESSURE_GRADIENT_PER_S = 0.016


class Draw(NamedTuple):
    """What holds for a whole realisation. The first two are even from 0 to 1, and the rest standard normal."""

    season: float
    quantile: float
    grain: float
    attenuation: float
    thickness: float

    @classmethod
    def of(cls, random: np.random.Generator) -> Draw:
        return cls(*random.random(2), *random.standard_normal(3))


class Spreads(NamedTuple):
    """Standard deviations. The water's are [profile, level]: of season, eddies and cast, and of internal waves."""

    floor_range_m: np.ndarray
    floor_m: np.ndarray
    broad_m_s: np.ndarray
    wave_m_s: np.ndarray


class Perturber:
    """What all realisations of a scene share. `realise` is safe to call from several threads."""

    def __init__(self, scene: Scene, uncertainty: Uncertainty) -> None:
        environment, self._scene, self.amplitudes = scene.environment, scene, uncertainty
        self.section = section = environment.at_frequency(scene.frequency_hz)
        self._lattice_m = PROFILE_SPACING_M * np.arange(math.ceil(environment.range_m / PROFILE_SPACING_M) + 1)
        self._lattice_of_profile = (section.profile_range_m // PROFILE_SPACING_M).astype(int)
        self._floor_range_m = np.union1d(self._lattice_m[:-1], section.floor_points(environment.range_m)[0])
        self._floor_m = section.floor_at(self._floor_range_m)
        depth_sd_m = np.maximum(uncertainty.depth_percent / 100 * self._floor_m, uncertainty.depth_least_m)
        self._floor_sd_m = np.minimum(depth_sd_m, _MOST_DEPTH_SHARE * abs(self._floor_m))
        self._least_floor_m = np.minimum(SHALLOWEST_M, self._floor_m - abs(self._floor_m) / 2)
        self._least_floor_m[0] = max(self._least_floor_m[0], scene.source_depth_m)

        per_degree = seawater.speed_per_degree(environment.temperature_c, environment.salinity, section.depth_m)
        eddy_c = uncertainty.eddy_c * np.exp(-np.maximum(section.depth_m - _EDDY_TOP_M, 0) / _EDDY_DECAY_M)
        self._eddy_m_s = per_degree * eddy_c
        if environment.seasonal_change_c is None:
            months = np.sin(np.pi * MONTH_SHIFTS / 6) / math.sin(np.pi / 6)
            self._seasons_m_s = np.multiply.outer(months, np.interp(section.depth_m, *_TYPICAL_MONTH_M_S)[None])
        else:
            self._seasons_m_s = environment.seasonal_change_c * per_degree
        if environment.measurement:  # it explains its weight squared of the season's and the eddies' variance
            unexplained = np.sqrt(1 - environment.measurement.weight**2)[:, None]
            self._eddy_m_s, self._seasons_m_s = self._eddy_m_s * unexplained, self._seasons_m_s * unexplained
        self._wave_m_s, self._wave_phase = _internal_waves(scene, uncertainty.internal_wave_m)
        self._kernels = (
            _exponential_kernel(uncertainty.depth_correlation_km),
            _eddy_kernel(uncertainty.eddy_correlation_km),
            _exponential_kernel(uncertainty.internal_wave_correlation_km),
        )

    def realise(self, random: np.random.Generator) -> Section:
        """The date and seabed are drawn first, so that paths which share a stream share them."""
        depth_kernel, eddy_kernel, wave_kernel = self._kernels
        draw = Draw.of(random)
        eddy = self._along_range(random, eddy_kernel, 1)[self._lattice_of_profile]
        speed_m_s = self.section.speed_m_s + self._season_m_s(draw.season) + eddy * self._eddy_m_s
        modes = self._along_range(random, wave_kernel, len(_MODE_VARIANCES))[self._lattice_of_profile]
        modes *= np.sqrt(2 * _MODE_VARIANCES / _MODE_VARIANCES.sum())
        _add_modes(speed_m_s, modes, *self._wave_phase, self._wave_m_s)
        floor_m = self._floor(random, depth_kernel)
        if cast := self._scene.environment.measurement:  # drawn last, so that the rest is the same without a cast
            speed_m_s += np.outer(cast.weight, random.standard_normal(len(cast.error_modes_m_s)) @ cast.error_modes_m_s)
        return replace(
            self.section,
            floor_range_m=self._floor_range_m,
            floor_depth_m=floor_m,
            speed_m_s=speed_m_s,
            seabed=self._scene.environment.seabed.layers(self.seabed_of(draw)),
        )

    def seabed_of(self, draw: Draw) -> SeabedDraw:
        amplitudes = self.amplitudes
        return SeabedDraw(
            draw.quantile,
            amplitudes.seabed_span,
            amplitudes.grain_size_phi * draw.grain,
            math.exp(amplitudes.log_attenuation * draw.attenuation),
            math.exp(amplitudes.log_thickness * draw.thickness),
        )

    def spreads(self) -> Spreads:
        variance = self._eddy_m_s**2 + sum(self._season_m_s(season) ** 2 for season in (0.125, 0.375, 0.625, 0.875)) / 4
        if cast := self._scene.environment.measurement:
            variance += np.outer(cast.weight**2, (cast.error_modes_m_s**2).sum(axis=0))
        return Spreads(self._floor_range_m, self._floor_sd_m, np.sqrt(variance), abs(self._wave_m_s))

    def _season_m_s(self, season: float) -> np.ndarray:
        month, share = divmod((2 * season - 1) * self.amplitudes.season_days / DAYS_A_MONTH - MONTH_SHIFTS[0], 1)
        earlier, later = self._seasons_m_s[int(month) : int(month) + 2]
        return earlier + share * (later - earlier)

    def _along_range(self, random: np.random.Generator, kernel: np.ndarray, count: int) -> np.ndarray:
        """Independent Gaussian processes of unit variance, as [lattice point, count]."""
        noise = random.standard_normal((len(self._lattice_m) + len(kernel) - 1, count))
        return np.einsum("pck,k->pc", sliding_window_view(noise, len(kernel), axis=0), kernel)

    def _floor(self, random: np.random.Generator, kernel: np.ndarray) -> np.ndarray:
        for _ in range(_DEPTH_DRAWS):
            process = np.interp(self._floor_range_m, self._lattice_m, self._along_range(random, kernel, 1)[:, 0])
            floor_m = self._floor_m + self._floor_sd_m * process
            if (floor_m >= self._least_floor_m).all():
                return floor_m
        raise InputError(
            f"{self._scene.environment.name}: every perturbed floor runs dry; lower the depth's uncertainty"
        )


def _exponential_kernel(length_km: float) -> np.ndarray:
    kernel = np.exp(-np.arange(0, 4 * length_km, PROFILE_SPACING_M / 1000) / length_km)
    return kernel / np.linalg.norm(kernel)


def _eddy_kernel(zero_km: float) -> np.ndarray:
    """A Gaussian's slope. White noise smoothed by it has the correlation (1 − x²) exp(−x²/2), x = r/`zero_km`."""
    x = np.arange(-2.5, 2.5, PROFILE_SPACING_M / 1000 / zero_km)
    return x * np.exp(-(x**2)) / np.linalg.norm(x * np.exp(-(x**2)))


def _internal_waves(scene: Scene, displacement_m: float) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """On [profile, level]: the RMS change of sound speed, and the sine and cosine of the first mode's phase.

    Modes are sines in depth stretched by the buoyancy frequency. Gradients come from the standard levels, so that the
    noise of a finely sampled profile does not enter.
    """
    environment, section = scene.environment, scene.environment.section
    levels_m = standard_levels_m(environment.deepest_m)
    middles_m, thickness_m = (levels_m[1:] + levels_m[:-1]) / 2, np.diff(levels_m)
    water = np.stack([environment.temperature_c, environment.salinity, section.speed_m_s])
    temperature_c, salinity, speed_m_s = along_levels(section.depth_m, water, levels_m)
    frequency = np.maximum(seawater.buoyancy_frequency_rad_s(temperature_c, salinity, levels_m), _LEAST_RAD_S)
    change = (
        displacement_m
        * np.sqrt(_REFERENCE_RAD_S / frequency)
        * (np.diff(speed_m_s) / thickness_m - _PRESSURE_GRADIENT_PER_S)
    )
    floor_m = np.maximum(section.floor_at(section.profile_range_m), 1)[:, None]
    stretched = np.pad(
        np.cumsum(frequency * np.clip(floor_m - levels_m[:-1], 0, thickness_m), axis=1), ((0, 0), (1, 0))
    )
    phase = np.pi * along_levels(levels_m, stretched / stretched[:, -1:], section.depth_m)
    return along_levels(middles_m, change, section.depth_m), (np.sin(phase), np.cos(phase))


@kernel()
def _add_modes(speed: np.ndarray, modes: np.ndarray, sine: np.ndarray, cosine: np.ndarray, scale: np.ndarray) -> None:
    """speed += scale Σ modes[j − 1] sin(j phase), by Clenshaw's recurrence."""
    profiles, levels = speed.shape
    for profile in range(profiles):
        current, previous = np.zeros(levels), np.zeros(levels)
        for mode in range(modes.shape[1] - 1, -1, -1):
            for level in range(levels):
                previous[level] = modes[profile, mode] + 2 * cosine[profile, level] * current[level] - previous[level]
            current, previous = previous, current
        for level in range(levels):
            speed[profile, level] += scale[profile, level] * sine[profile, level] * current[level]
