"""Vary a training slice in the ways that real atmospheres differ from climatology with gravity waves.

An emulator that has seen only that misses real days by over 10 dB: they have thin surface ducts, smooth stratospheres,
raised ground and other tops, and users often hold one profile over the whole path. The sizes here are judgement.
"""

from dataclasses import replace

import numpy as np

from farfield.infrasound.atmosphere import AIR_FIELDS, Slice
from farfield.infrasound.gravity_waves import GravityWaves

_LAYER_WAVES = 24


def varied(path: Slice, waves: GravityWaves, range_km: float, random: np.random.Generator) -> Slice:
    """One random variation of a slice whose profiles and levels are evenly spaced, with its own gravity waves."""
    top_m = float(random.choice([120e3, 130e3, 150e3, 170e3], p=[0.05, 0.4, 0.4, 0.15]))
    path = _thermosphere(_with_top(path, top_m), random)
    if random.random() < 0.25:
        path = replace(path, air=replace(path.air, ground_m=100.0 * min(round(random.exponential(9)), 45)))
    if random.random() < 0.7:
        path = _lower_layers(path, random)

    spacing = random.choice([1, int(random.integers(2, 9)), len(path.air.start_km)], p=[0.6, 0.1, 0.3])
    if random.random() > (0.25 if spacing == 1 else 0.6):
        strength = waves.strength * (random.uniform(0.6, 1.5) if random.random() < 0.7 else random.uniform(0, 0.6))
        correlation_km = max(waves.correlation_km * random.lognormal(0, 0.4), 100)
        path = GravityWaves(min(strength, 1.5), min(correlation_km, 20_000)).perturb(path, range_km, random)
    kept = np.arange(0, len(path.air.start_km), spacing)
    return Slice(path.air.take(kept, path.air.start_km[kept]), path.wind_m_s[kept])


def _with_top(path: Slice, top_m: float) -> Slice:
    """Cut, or continued upward: the temperature levels off as in Bates's profile, and the wind is held."""
    air, step_m = path.air, path.air.altitude_m[1]
    altitude_m = np.arange(0, top_m + 1, step_m)
    held = np.minimum(np.arange(len(altitude_m)), len(air.altitude_m) - 1)
    fields = {name: getattr(air, name)[:, held] for name in AIR_FIELDS}
    above_m = np.maximum(altitude_m - air.altitude_m[-1], 0)
    slope = 2 * np.log(air.sound_speed_m_s[:, -1:] / air.sound_speed_m_s[:, -11:-10]) / (10 * step_m)
    warming = 1 + slope * 45e3 * -np.expm1(-above_m / 45e3)
    thinning = np.log(air.pressure_pa[:, -1:] / air.pressure_pa[:, -2:-1]) * np.cumsum((above_m > 0) / warming, axis=1)
    taller = Slice(replace(air, altitude_m=altitude_m, **fields), path.wind_m_s[:, held])
    return _changed(taller, warming, np.exp(thinning), 0.0)


def _thermosphere(path: Slice, random: np.random.Generator) -> Slice:
    """Another point of the solar cycle, or another model's upper air and tides."""
    altitude_m = path.air.altitude_m
    warming = np.exp(random.normal(0, 0.08) * _smooth_step((altitude_m - 100e3) / 50e3))
    compression = np.exp(random.normal(0, 0.15) * _smooth_step((altitude_m - 60e3) / 50e3))
    tide = np.cos(2 * np.pi * (np.log1p(altitude_m / 30e3) * random.uniform(2, 5) + random.random()))
    wind_m_s = random.normal(0, 22) * tide * _smooth_step((altitude_m - 70e3) / 35e3)
    return _changed(path, warming, compression, wind_m_s)


def _lower_layers(path: Slice, random: np.random.Generator) -> Slice:
    """Surface inversions, friction and low jets, and the layering that a weather model resolves above them."""
    height_m = np.maximum(path.air.altitude_m - path.air.ground_m, 0)
    scale_km = random.uniform(300, 1500)

    def along_range(count: int) -> np.ndarray:
        """Smooth unit Gaussians as [profile, count]."""
        phase = path.air.start_km[:, None, None] * random.normal(size=(count, 6)) / scale_km
        return np.cos(phase + random.uniform(0, 2 * np.pi, (count, 6))).sum(axis=2) / np.sqrt(3)

    inversion_m, friction_m, jet_m = np.exp(random.uniform(np.log([100, 80, 250]), np.log([900, 700, 1800])))
    cooling, friction, jet = along_range(3).T[:, :, None] * random.uniform(0, 1.5, (3, 1, 1))
    warming_k = -3.5 * cooling * np.exp(-((height_m / inversion_m) ** random.uniform(1, 2)))
    wind_m_s = 4 * friction * np.exp(-height_m / friction_m)
    wind_m_s += 4 * jet * height_m / jet_m * np.exp((1 - (height_m / jet_m) ** 2) / 2)

    # Layers thicken with height, as a weather model's levels do.
    thickness = np.exp(random.uniform(np.log(0.012), np.log(0.2), (_LAYER_WAVES, 1)))
    phase = np.log1p(height_m / 6e3) / thickness + random.uniform(0, 2 * np.pi, (_LAYER_WAVES, 1))
    layers = thickness * np.cos(phase) * (1 - _smooth_step((height_m - random.uniform(3e3, 35e3)) / 15e3))
    wind_m_s += 10 * random.random() ** 1.5 * np.einsum("pw,wz->pz", along_range(_LAYER_WAVES), layers)
    return _changed(path, 1 + warming_k / path.air.temperature_k, 1.0, wind_m_s)


def _changed(path: Slice, warming: np.ndarray, compression: np.ndarray | float, wind_m_s: np.ndarray | float) -> Slice:
    """With the temperature and the pressure multiplied, and a wind added."""
    air = replace(
        path.air,
        temperature_k=path.air.temperature_k * warming,
        pressure_pa=path.air.pressure_pa * compression,
        density_kg_m3=path.air.density_kg_m3 * (compression / warming),
        sound_speed_m_s=path.air.sound_speed_m_s * np.sqrt(warming),
    )
    return Slice(air, path.wind_m_s + wind_m_s)


def _smooth_step(share: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * np.clip(share, 0, 1)) ** 2
