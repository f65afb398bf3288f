"""The sound speed of Leroy, Robinson and Goldsmith (2008), from in-situ temperature, practical salinity and depth."""

import numpy as np


def sound_speed_m_s(t: np.ndarray, s: np.ndarray, z: np.ndarray, latitude: float | np.ndarray) -> np.ndarray:
    """The latitude stands for gravity, so its sign does not matter."""
    at_surface = 1402.5 + t * (5 + t * (2.1e-4 * t - 5.44e-2)) + s * (1.33 + t * (8.7e-5 * t - 1.23e-2))
    mixed = 1.2e-6 * (np.abs(latitude) - 45) + 3e-7 * t**2 + 1.43e-5 * s
    return at_surface + z * (1.56e-2 + mixed + z * (2.55e-7 - z * (7.3e-12 + 9.5e-13 * t)))


def speed_slopes(t: np.ndarray, s: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a degree, and for a unit of salinity."""
    warm, cold, salty, fresh = (
        sound_speed_m_s(t + dt, s + ds, z, 45) for dt, ds in ((0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5))
    )
    return warm - cold, salty - fresh


def temperature_for(speed_m_s: np.ndarray, s: np.ndarray, z: np.ndarray, latitude: float) -> np.ndarray:
    """The temperature that gives this speed. With a wrong salinity it is only a stand-in, so it has no limits."""
    t = np.full(speed_m_s.shape, 10.0)
    for _ in range(5):
        t = t + (speed_m_s - sound_speed_m_s(t, s, z, latitude)) / speed_slopes(t, s, z)[0]
    return t
