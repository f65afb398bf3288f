"""Stability, mixing depth and vertical turbulence in one column, after Hanna (1982) as STILT applies it."""

import math

import numpy as np

from farfield.compiling import inner
from farfield.footprint.weather.air import GRAVITY, HEAT_CAPACITY, VON_KARMAN
from farfield.footprint.weather.columns import ROUGHNESS_M

LEAST_MIXING_DEPTH_M = 150.0
_FREE_TIME_SCALE_S = 100.0
_CRITICAL_RICHARDSON = 0.25


@inner
def surface_scales(
    heat_flux: float, friction_m_s: float, height_m: float, density: float, theta_k: float
) -> tuple[float, float]:
    """The Obukhov length, and the buoyancy flux (0 if stable), from the air at one low height."""
    theta_star = -max(heat_flux, -25.0) / (density * HEAT_CAPACITY * friction_m_s)
    theta_star = max(theta_star, 1e-4) if theta_star > 0 else min(theta_star, -1e-4)
    stability = height_m * VON_KARMAN * GRAVITY * theta_star / (friction_m_s**2 * theta_k)
    return height_m / min(max(stability, -2.0), 15.0), max(-GRAVITY * friction_m_s * theta_star / theta_k, 0.0)


@inner
def richardson_depth_m(
    height_m: np.ndarray, theta_k: np.ndarray, u: np.ndarray, v: np.ndarray, friction_m_s: float, buoyancy: float
) -> float:
    """Where the bulk Richardson number first reaches 0.25. A convective parcel starts with an excess of heat."""
    below = 0.0
    for level in range(1, len(height_m)):
        mixed_velocity = np.cbrt(friction_m_s**3 + 0.6 * buoyancy * height_m[level])
        parcel_k = theta_k[0] + 8.5 * buoyancy * theta_k[1] / (GRAVITY * mixed_velocity)
        shear = max((u[level] - u[0]) ** 2 + (v[level] - v[0]) ** 2, 1e-4)
        number = GRAVITY * (theta_k[level] - parcel_k) * (height_m[level] - height_m[0]) / (parcel_k * shear)
        if number >= _CRITICAL_RICHARDSON:
            share = (_CRITICAL_RICHARDSON - below) / (number - below)
            return height_m[level - 1] + share * (height_m[level] - height_m[level - 1])
        below = number
    return height_m[-1]


@inner
def mixed_layer(
    height_m: float, depth_m: float, friction_m_s: float, obukhov_m: float, buoyancy: float
) -> tuple[float, float]:
    """σw and the Lagrangian time scale, below the mixing depth."""
    h = height_m / depth_m
    sigma = max(1.3 * friction_m_s * (1 - h), 1e-5)
    scale_s = 0.1 * depth_m / sigma * h**0.8
    if obukhov_m > 0:
        return sigma, scale_s
    convective_sigma, convective_s = _convective(height_m, depth_m, obukhov_m, np.cbrt(buoyancy * depth_m))
    # The convective forms vanish with the heat flux, which traps STILT's particles. Hanna counts air as neutral while
    # the depth is less than |L|, so there the neutral σw is a floor, which fades to nothing at that limit.
    floor = sigma * (1 + depth_m / obukhov_m)
    return (convective_sigma, convective_s) if convective_sigma >= floor else (floor, scale_s)


@inner
def _convective(height_m: float, depth_m: float, obukhov_m: float, w_star: float) -> tuple[float, float]:
    h = height_m / depth_m
    if h < 0.4:
        share = 0.96 * np.cbrt(3 * h - obukhov_m / depth_m)
        share = share if h < 0.03 else min(share, 0.763 * h**0.175)
    else:
        share = 0.722 * (1 - h) ** 0.207 if h < 0.96 else 0.37
    sigma = share * w_star
    if h >= 0.1:
        return sigma, 0.15 * depth_m / sigma * (1 - math.exp(-5 * h))
    if height_m - ROUGHNESS_M < -obukhov_m:
        return sigma, 0.1 * height_m / (sigma * (0.55 + 0.38 * (height_m - ROUGHNESS_M) / obukhov_m))
    return sigma, 0.59 * height_m / sigma


@inner
def free_air(height_m: float, step_m: float, warming: float, shear_squared: float) -> tuple[float, float]:
    """σw and the time scale above the mixed layer, from the relative rise of θ and |ΔU|² over a step in height."""
    shear_squared = max(shear_squared, 0.1)
    number = min(max(GRAVITY * warming * step_m / shear_squared, 0.0), 20.0)
    x = min(number * (0.8049 + number * (1.6583 + number * (0.00509 - 0.0010063 * number))), 256.0)
    damping = 0.923 * (1 + x * (math.sqrt(1 + 2 * x / 3) + 2 / 3 * (6 - 0.35 * x) * math.exp(-0.35 * x)))
    length_m = 1 / (1 / (VON_KARMAN * height_m) + 1 / 150)
    diffusivity = min(max(length_m**2 * math.sqrt(shear_squared) / (step_m * damping), 0.01), 200.0)
    return math.sqrt(diffusivity / _FREE_TIME_SCALE_S), _FREE_TIME_SCALE_S
