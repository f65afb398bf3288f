"""Random gravity-wave winds with the vertical spectrum of Gardner et al. (1993).

Layers 10 km thick overlap by half. Each has its own spectrum and random phases, and Gaussian weights blend them.
Independent profiles are then mixed along range. The constants follow Norris and Gibson (2002).
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from farfield.files.errors import require_between
from farfield.infrasound.atmosphere import AIR_FIELDS, Slice, nearest_profile_starts, profile_ranges_km
from farfield.infrasound.interpolation import resample
from farfield.infrasound.options import WAVE_CORRELATION_KM, WAVE_STRENGTH

_SPACING_M = 100.0
_LAYER_SPACING_M = 5000.0
_LAYER_SD_M = 2500.0
_PERIOD_POINTS = 512  # a layer's waves repeat after 51 km, far beyond the reach of its weight
_REACH_POINTS = 100
_GROUND_WAVELENGTH_M = 1030.0
_WAVELENGTH_SCALE_HEIGHT_M = 35e3
_GROWTH_ENDS_M = 100e3
_RMS_PER_WAVELENGTH_S = 0.002
_SOURCE_SLOPE = 2
_BUOYANCY_WAVENUMBER_RATIO = 19.2
_TAPER_M = 10e3


@dataclass(frozen=True)
class GravityWaves:
    """`strength` scales the published amplitudes. Along range, the correlation falls to 1/e in `correlation_km`."""

    strength: float = WAVE_STRENGTH
    correlation_km: float = WAVE_CORRELATION_KM

    def __post_init__(self) -> None:
        require_between("the gravity-wave strength", self.strength, 0, 1.5, "times the published amplitude")
        require_between("the gravity-wave correlation length", self.correlation_km, 100, 20_000, "km")

    def perturb(self, path: Slice, range_km: float, random: np.random.Generator) -> Slice:
        """The slice with one realisation added to its along-path wind."""
        ranges_km = profile_ranges_km(range_km)
        wave_starts_km = nearest_profile_starts(ranges_km)
        path = _with_fine_levels(path)
        start_km = np.union1d(path.air.start_km, wave_starts_km)
        held = path.air.profile_at(start_km)
        height_m = path.air.altitude_m - path.air.ground_m
        grid_m = _SPACING_M * np.arange(np.ceil(height_m[-1] / _SPACING_M) + 2)
        waves = self.winds_m_s(ranges_km, len(grid_m), random)
        on_grid = np.array_equal(height_m, grid_m[: len(height_m)])
        waves = waves[:, : len(height_m)] if on_grid else resample(grid_m, waves, height_m)
        wind_m_s = path.wind_m_s[held] + waves[np.searchsorted(wave_starts_km, start_km, side="right") - 1]
        return Slice(path.air.take(held, start_km), wind_m_s)

    def winds_m_s(self, ranges_km: np.ndarray, levels: int, random: np.random.Generator) -> np.ndarray:
        """Wind as [range, level], on levels 100 m apart from the ground. A longer path extends a shorter one."""
        sd_km = self.correlation_km / 2
        anchors_km = np.arange(-2 * sd_km, ranges_km[-1] + 4 * sd_km, 1.5 * sd_km)
        distance = (ranges_km[:, None] - anchors_km) / sd_km
        mix = np.exp(-(distance**2) / 2) * (abs(distance) < 4)
        mix /= np.linalg.norm(mix, axis=1, keepdims=True)
        return self.strength * np.einsum("ra,az->rz", mix, _independent_profiles(len(anchors_km), levels, random))


def rms_wind_m_s(height_m: np.ndarray) -> np.ndarray:
    """Of one layer at full strength. Blending layers lowers it by about a quarter."""
    return _RMS_PER_WAVELENGTH_S * _dominant_wavelength_m(height_m)


def _dominant_wavelength_m(height_m: np.ndarray) -> np.ndarray:
    return _GROUND_WAVELENGTH_M * np.exp(np.minimum(height_m, _GROWTH_ENDS_M) / _WAVELENGTH_SCALE_HEIGHT_M)


def _independent_profiles(count: int, levels: int, random: np.random.Generator) -> np.ndarray:
    amplitudes, weights = _layers(levels)
    phases = 2 * np.float32(np.pi) * random.random((count, *amplitudes.shape), np.float32)
    waves = np.fft.irfft(amplitudes * (np.cos(phases) + 1j * np.sin(phases)), norm="forward")
    profiles = np.zeros((count, levels))
    for layer, (first, weight) in enumerate(weights):
        profiles[:, first : first + len(weight)] += weight * waves[:, layer, : len(weight)]
    return profiles


@cache
def _layers(levels: int) -> tuple[np.ndarray, list[tuple[int, np.ndarray]]]:
    """Each layer's Fourier amplitudes, and its first level and weights."""
    height_m = _SPACING_M * np.arange(levels)
    centre_m = np.arange(0, height_m[-1] + _LAYER_SPACING_M, _LAYER_SPACING_M)[:, None]
    ratio = np.fft.rfftfreq(_PERIOD_POINTS, _SPACING_M) * _dominant_wavelength_m(centre_m)
    saturated = np.clip(ratio, 1, _BUOYANCY_WAVENUMBER_RATIO)
    turbulent = np.maximum(ratio / _BUOYANCY_WAVENUMBER_RATIO, 1)
    spectrum = np.minimum(ratio, 1) ** _SOURCE_SLOPE * saturated**-3 * turbulent ** (-5 / 3)
    spectrum[:, -1] = 0
    amplitudes = rms_wind_m_s(centre_m) * np.sqrt(spectrum / (2 * spectrum.sum(axis=1, keepdims=True)))

    weights = np.exp(-(((height_m - centre_m) / _LAYER_SD_M) ** 2) / 2)
    weights *= np.sin(np.pi / 2 * np.minimum(height_m / _TAPER_M, 1)) ** 2 / weights.sum(axis=0)
    centres = (centre_m[:, 0] / _SPACING_M).astype(int)
    firsts = np.maximum(centres - _REACH_POINTS, 0)
    reach = [(int(a), row[a : c + _REACH_POINTS]) for a, c, row in zip(firsts, centres, weights, strict=True)]
    return amplitudes.astype(np.float32), reach


def _with_fine_levels(path: Slice) -> Slice:
    """Divide any gap between levels that is too wide to carry the waves."""
    altitude_m = path.air.altitude_m
    parts = np.ceil(np.diff(altitude_m) / _SPACING_M - 1e-6).clip(1)
    if parts.max() == 1:
        return path
    fine_m = np.interp(np.arange(parts.sum() + 1), np.append(0, np.cumsum(parts)), altitude_m)
    fields = {name: resample(altitude_m, getattr(path.air, name), fine_m) for name in AIR_FIELDS}
    return Slice(replace(path.air, altitude_m=fine_m, **fields), resample(altitude_m, path.wind_m_s, fine_m))
