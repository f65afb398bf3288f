"""ERA5 netCDF on pressure or model levels. Single-level and upper-air fields may be in separate files."""

from collections.abc import Sequence
from pathlib import Path

from farfield.earth.weather.levels import LevelWeather
from farfield.files.errors import InputError
from farfield.footprint.weather.air import GRAVITY

_SPELLINGS: dict[str, dict[str, float]] = {
    "terrain": {"z": 1 / GRAVITY, "z_surface": 1 / GRAVITY, "orog": 1},
    "surface_pressure": {"sp": 1},
    "u10": {"u10": 1, "10u": 1},
    "v10": {"v10": 1, "10v": 1},
    "t2": {"t2m": 1, "2t": 1},
    "boundary_layer": {"blh": 1},
    "heat_flux": {"ishf": -1, "sshf": -1 / 3600},  # downward in ERA5; sshf sums the hour before
    "friction_velocity": {"zust": 1},
    "stress_x": {"iews": 1},
    "stress_y": {"inss": 1},
    "u": {"u": 1},
    "v": {"v": 1},
    "omega": {"w": 1},
    "temperature": {"t": 1},
    "specific_humidity": {"q": 1},
    "relative_humidity": {"r": 0.01},
}
_UNITS = {"m2/s2": "z z_surface", "m": "orog blh", "m/s": "u v u10 v10 10u 10v zust", "K": "t t2m 2t", "Pa": "sp"}
_UNITS |= {"W/m2": "ishf", "J/m2": "sshf", "N/m2": "iews inss", "Pa/s": "w", "kg/kg": "q", "%": "r"}


class Era5Weather(LevelWeather):
    spellings, units = _SPELLINGS, _UNITS

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__(paths)
        if not {*self.quantities} - {"terrain"}:
            raise InputError(f"{self.name}: holds no ERA5 or WRF variable, such as u or U; give weather files")
