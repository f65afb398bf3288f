"""Atmospheric absorption after Sutherland and Bass (2004), in the form that ePape uses."""

import math

import numpy as np
from numba import njit

from farfield.compiling import kernel

_REFERENCE_K = 293.15
_REFERENCE_PA = 101325.0
_VISCOSITY_PA_S = 18.192e-6
_SUTHERLAND_K = 117.0
# log10 of each mole fraction: the altitude in km where the fit changes, then the polynomials below and above it.
_COMPOSITION = {
    "O2": (90, [-0.67887], [49.296, -1.5524, 1.8714e-2, -1.1069e-4, 3.199e-7, -3.6211e-10]),
    "N2": (76, [-0.10744], [0.13972, -5.6269e-3, 3.9407e-5, -1.0737e-7]),
    "CO2": (math.inf, [-3.3979], [0.0]),
    "O3": (80, [-19.027, 1.3093, -4.6496e-2, 7.8543e-4, -6.5169e-6, 2.1343e-8], [-4.234, -3.0975e-2]),
    "O": (95, [-11.195, 0.15408, -1.4348e-3, 1.0166e-5], [-3.2456, 4.6642e-2, -2.6894e-4, 5.264e-7]),
    "N": (math.inf, [-53.746, 1.5439, -1.8824e-2, 1.1587e-4, -3.5399e-7, 4.2609e-10], [0.0]),
    "H2O": (
        30,
        [-1.7491, 4.4986e-2, -6.8549e-2, 5.4639e-3, -1.5539e-4, 1.5063e-6],
        [-4.2563, 7.6245e-2, -2.1824e-3, -2.301e-6, 2.4265e-7, -1.25e-9],
    ),
}
_HIGHEST_FIT_KM = 180.0  # the polynomials run wild above this
# For O2, N2, CO2 and O3: the temperature of the vibrational mode in K, and the heat capacity at constant volume.
_VIBRATION = ((2239.1, 2.5), (3352.0, 2.5), (915.0, 3.0), (1037.0, 3.0))


def absorption_np_m(
    frequencies_hz: np.ndarray,
    altitude_m: np.ndarray,
    temperature_k: np.ndarray,
    pressure_pa: np.ndarray,
    density_kg_m3: np.ndarray,
) -> np.ndarray:
    """Amplitude absorption as [frequency, profile, level], for air given as [profile, level]."""
    z = np.minimum(altitude_m / 1000, _HIGHEST_FIT_KM)
    logarithms = [
        np.where(z <= change_km, np.polyval(below[::-1], z), np.polyval(above[::-1], z))
        for change_km, below, above in _COMPOSITION.values()
    ]
    air = (np.ascontiguousarray(values, float) for values in (temperature_k, pressure_pa, density_kg_m3))
    return _absorption(np.asarray(frequencies_hz, float), 10 ** np.stack(logarithms, axis=1), *air)


@kernel(error_model="numpy")
def _absorption(
    frequencies: np.ndarray, fractions: np.ndarray, temperature: np.ndarray, pressure: np.ndarray, density: np.ndarray
) -> np.ndarray:
    alpha = np.empty((frequencies.size, *temperature.shape))
    s = 5 / math.sqrt(21)
    for profile, level in np.ndindex(temperature.shape):
        t, p, gases = temperature[profile, level], pressure[profile, level], fractions[level]
        c = math.sqrt(1.4 * p / density[profile, level])
        viscosity = math.sqrt(t / _REFERENCE_K) * (1 + _SUTHERLAND_K / _REFERENCE_K) / (1 + _SUTHERLAND_K / t)
        root = t ** (-1 / 3)
        collisions = 1 / (gases[1] / (63.3 * math.exp(-16.7 * root)) + gases[0] / (54.1 * math.exp(-17.3 * root)))
        for i, f in enumerate(frequencies):
            nu = 8 * math.pi * f * _VISCOSITY_PA_S * viscosity / (3 * p)
            g = math.sqrt(1 + nu**2)
            x = 0.6 * math.sqrt(3 / 7) * collisions * nu
            y2 = (2.36 * x) ** 2
            # nu² / (g + 1) is g - 1 without the cancellation.
            classical = math.sqrt(nu**2 / (g + 1) * (1 + y2) / (2 * g**2 * (1 + s**2 * y2)))
            rotational = (s**2 - 1) * x / (2 * s) * math.sqrt((g + 1) / (2 * g**2 * (1 + y2)))
            rotational *= (gases[0] + gases[1]) / 0.9903
            alpha[i, profile, level] = 2 * math.pi * f / c * (1.003 * classical + rotational)
        relaxation = _relaxation_frequencies(gases, root * _REFERENCE_K ** (1 / 3) - 1)
        for gas, (mode_k, capacity) in enumerate(_VIBRATION):
            excited = math.exp(-mode_k / t)
            heat = (mode_k / t) ** 2 * excited / (1 - excited) ** 2
            strength = math.pi * gases[gas] * heat / ((capacity + 1) * (capacity + heat) * c)
            rate = relaxation[gas] * p / (_REFERENCE_PA * viscosity)
            for i, f in enumerate(frequencies):
                alpha[i, profile, level] += strength * f**2 * rate / (rate**2 + f**2)
    return alpha


@njit(inline="always")
def _relaxation_frequencies(gases: np.ndarray, coldness: float) -> tuple[float, float, float, float]:
    """Of O2, N2, CO2 and O3, in Hz at the reference pressure and viscosity."""
    o2, n2, co2, o3, o, n, h2o = gases[0], gases[1], gases[2], gases[3], gases[4], gases[5], gases[6]

    def e(exponent: float) -> float:
        return math.exp(exponent * coldness)

    h = 100 * (o3 + h2o)
    humid = 40400 * e(10) * h * (0.02 * e(-11.2) + h) * (0.391 * e(8.41) + h)
    dry_co2 = 22000 * e(-7.68) * co2 + 15100 * e(-10.4) * (o2 + o / 2) + 11500 * e(-9.17) * (n2 + n / 2)
    return (
        24 * (o2 + n2) * e(-9.16) + 2400 * (o + n) + humid,
        9 * e(-19.9) + 60000 * o3 + 28000 * e(-4.17) * h2o,
        dry_co2 + 8.48e8 * e(9.17) * (h2o + o3),
        1.2e5 * e(-7.72),
    )
