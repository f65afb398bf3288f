"""Sound speed, absorption and stratification of sea water. Temperatures are in situ, and salinities practical."""

import gsw
import numpy as np

TYPICAL_SALINITY = 35.0
_PH = 8.0


def sound_speed_m_s(
    temperature_c: np.ndarray, salinity: np.ndarray, depth_m: np.ndarray, latitude: float = 45.0
) -> np.ndarray:
    """By TEOS-10."""
    return gsw.sound_speed_t_exact(gsw.SR_from_SP(salinity), temperature_c, gsw.p_from_z(-depth_m, latitude))


def speed_per_degree(temperature_c: np.ndarray, salinity: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    return sound_speed_m_s(temperature_c + 0.5, salinity, depth_m) - sound_speed_m_s(
        temperature_c - 0.5, salinity, depth_m
    )


def temperature_for(speed_m_s: np.ndarray, salinity: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    """The temperature that gives this sound speed, kept to what sea water can have."""
    temperature_c = np.full(speed_m_s.shape, 10.0)
    for _ in range(3):
        shortfall = speed_m_s - sound_speed_m_s(temperature_c, salinity, depth_m)
        temperature_c = (temperature_c + shortfall / speed_per_degree(temperature_c, salinity, depth_m)).clip(-2, 35)
    return temperature_c


def absorption_db_km(
    frequency_hz: float, temperature_c: np.ndarray, salinity: np.ndarray, depth_m: np.ndarray
) -> np.ndarray:
    """Francois and Garrison (1982): boric acid and magnesium sulphate. Pure water adds under 1 % below 5 kHz."""
    khz_squared, kelvin = (frequency_hz / 1000) ** 2, temperature_c + 273
    speed = 1412 + 3.21 * temperature_c + 1.19 * salinity + 0.0167 * depth_m
    boric_khz = 2.8 * np.sqrt(salinity / 35) * 10 ** (4 - 1245 / kelvin)
    sulphate_khz = 8.17 * 10 ** (8 - 1990 / kelvin) / (1 + 0.0018 * (salinity - 35))
    boric = 8.86 * 10 ** (0.78 * _PH - 5) * boric_khz / (boric_khz**2 + khz_squared)
    sulphate = 21.44 * salinity * (1 + 0.025 * temperature_c) * (1 - 1.37e-4 * depth_m + 6.2e-9 * depth_m**2)
    return khz_squared / speed * (boric + sulphate * sulphate_khz / (sulphate_khz**2 + khz_squared))


def buoyancy_frequency_rad_s(temperature_c: np.ndarray, salinity: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    """Midway between the levels of [profile, level] arrays. Zero where the water is unstable."""
    absolute, pressure_dbar = gsw.SR_from_SP(salinity), gsw.p_from_z(-depth_m, 45)
    squared, _ = gsw.Nsquared(absolute, gsw.CT_from_t(absolute, temperature_c, pressure_dbar), pressure_dbar, axis=1)
    return np.sqrt(np.maximum(squared, 0))
