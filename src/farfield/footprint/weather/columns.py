"""The one in-memory form of weather, whichever quantities its source had."""

from typing import NamedTuple

import numpy as np

from farfield.earth.weather.grid import Geometry, Window
from farfield.earth.weather.source import Fields, Needs, Weather
from farfield.files.errors import InputError
from farfield.files.times import stamp
from farfield.footprint.weather.air import DRY_GAS_CONSTANT, GRAVITY, HEAT_CAPACITY, VAPOUR_BUOYANCY, dry_density

SCREEN_M = 10.0
ROUGHNESS_M = 0.1
_TRANSPORT: Needs = {
    "terrain height": [["terrain"]],
    "surface pressure": [["surface_pressure"]],
    "sensible heat flux": [["heat_flux"]],
    "surface friction": [["friction_velocity"], ["stress_x", "stress_y"], ["exchange"]],
    "upper winds": [["u", "v"]],
    "vertical motion": [["w"], ["omega"]],
    "upper temperature": [["temperature"]],
    "the levels' pressures": [["pressure"]],
    "heights": [["altitude"], []],
    "humidity": [["specific_humidity"], ["relative_humidity"], []],
    "10 m wind": [["u10", "v10"], []],
    "2 m temperature": [["t2"], []],
}
# The kernels trust what they are given: a wild value could keep a particle crossing layers for ever.
_POSSIBLE = {"terrain": (-1000, 9000), "surface_pressure": (2e4, 1.2e5), "pressure": (1e-6, 1.3e5), "t2": (150, 400)}
_POSSIBLE |= {"temperature": (100, 400), "altitude": (-3000, 2e5), "heat_flux": (-1e4, 1e4), "omega": (-1e3, 1e3)}
_POSSIBLE |= dict.fromkeys(("u", "v", "w", "u10", "v10"), (-500, 500)) | {"boundary_layer": (-500, 3e4)}
_POSSIBLE |= dict.fromkeys(("friction_velocity", "stress_x", "stress_y", "exchange"), (-100, 100))
_POSSIBLE |= {"specific_humidity": (-0.1, 0.2), "relative_humidity": (-1, 5)}
BOUNDARY_LAYER: Needs = {"boundary-layer height": [["boundary_layer"]]}


class Columns(NamedTuple):
    """Winds run along the grid's axes.

    `profiles` is [quantity, level, row, column] for height above ground, u, v, rise, temperature, pressure and specific
    humidity. Level 0 is at 10 m; later ones may lie below it, or under the ground.
    `surface` is [quantity, row, column] for terrain, pressure, heat flux, friction velocity and boundary-layer height.
    """

    profiles: np.ndarray
    surface: np.ndarray


def transport_quantities(weather: Weather, with_boundary_layer: bool) -> list[str]:
    return weather.choose({**_TRANSPORT, **(BOUNDARY_LAYER if with_boundary_layer else {})})


def read_columns(weather: Weather, time_s: float, window: Window, quantities: list[str], geometry: Geometry) -> Columns:
    fields = weather.read(time_s, window, quantities)
    _require_possible(weather, time_s, fields)
    terrain_m, surface_pa, pressure_pa = fields["terrain"], fields["surface_pressure"], fields["pressure"]
    profiles = np.empty((7, len(pressure_pa) + 1, *terrain_m.shape), np.float32)
    height_m, u, v, rise, temperature_k, pressure, humidity = profiles[:, 1:]
    u[:], v[:], temperature_k[:], pressure[:] = fields["u"], fields["v"], fields["temperature"], pressure_pa
    humidity[:] = _specific_humidity(fields)
    virtual_k = temperature_k * (1 + VAPOUR_BUOYANCY * humidity)
    height_m[:] = (
        fields["altitude"] - terrain_m if "altitude" in fields else _heights_m(virtual_k, pressure, surface_pa)
    )
    profiles[:, 0] = _screen_level(fields, profiles[:, 1:])
    if weather.grid.projection and not weather.winds_follow_grid:
        wind = (profiles[1] + 1j * profiles[2]) / geometry.x_axis
        profiles[1], profiles[2] = wind.real, wind.imag
    # As in STILT, upward motion is taken to be relative to the ground, with no allowance for its slope.
    rise[:] = fields["w"] if "w" in fields else fields["omega"] * virtual_k / pressure * (-DRY_GAS_CONSTANT / GRAVITY)
    profiles[3, 0] = 0
    depth_m = fields.get("boundary_layer", np.zeros_like(terrain_m))
    surface = np.array([terrain_m, surface_pa, fields["heat_flux"], _friction(fields, profiles), depth_m], np.float32)
    return Columns(profiles, surface)


def _require_possible(weather: Weather, time_s: float, fields: Fields) -> None:
    for quantity, values in fields.items():
        low, high = _POSSIBLE[quantity]
        if (wild := (values < low) | (values > high)).any():
            raise InputError(
                f"{weather.name}: its {quantity.replace('_', ' ')} is {values[wild][0]:g} in SI units at "
                f"{stamp(time_s)}, which cannot be; check the unit and fill value, or download it again"
            )


def _specific_humidity(fields: Fields) -> np.ndarray | float:
    if "relative_humidity" not in fields:
        return np.maximum(fields.get("specific_humidity", 0.0), 0)
    celsius = fields["temperature"] - 273.15
    vapour_pa = fields["relative_humidity"].clip(0, 1) * 611.2 * np.exp(17.67 * celsius / (celsius + 243.5))
    return np.minimum(0.622 * vapour_pa / (fields["pressure"] - 0.378 * vapour_pa), 0.05).clip(0)


def _heights_m(virtual_k: np.ndarray, pressure_pa: np.ndarray, surface_pa: np.ndarray) -> np.ndarray:
    """By the hypsometric equation. Levels under the ground come out at zero."""
    thickness = np.diff(np.log(surface_pa / np.minimum(pressure_pa, surface_pa)), axis=0, prepend=np.float32(0))
    mean_k = (virtual_k + np.concatenate([virtual_k[:1], virtual_k[:-1]])) / 2
    return np.cumsum(thickness * mean_k, axis=0) * (DRY_GAS_CONSTANT / GRAVITY)


def _screen_level(fields: Fields, upper: np.ndarray) -> np.ndarray:
    """The profiles at 10 m. What the source lacks follows from its lowest level, as in neutral air."""
    lowest = (upper[0] > SCREEN_M).argmax(axis=0)
    screen = np.take_along_axis(upper, lowest[None, None], axis=1)[:, 0]
    height_m, temperature_k = np.maximum(screen[0], SCREEN_M), screen[4]
    if "u10" in fields:
        screen[1], screen[2] = fields["u10"], fields["v10"]
    else:
        screen[1:3] *= np.log(SCREEN_M / ROUGHNESS_M) / np.log(height_m / ROUGHNESS_M)
    if "t2" in fields:
        temperature_k += (fields["t2"] - temperature_k) * (height_m - SCREEN_M) / (height_m - 2)
    else:
        temperature_k += GRAVITY / HEAT_CAPACITY * (height_m - SCREEN_M)
    screen[0] = SCREEN_M
    screen[5] = fields["surface_pressure"] * (1 - GRAVITY * SCREEN_M / (DRY_GAS_CONSTANT * temperature_k))
    return screen


def _friction(fields: Fields, profiles: np.ndarray) -> np.ndarray:
    if "friction_velocity" in fields:
        return fields["friction_velocity"]
    density = dry_density(profiles[5, 0], profiles[4, 0], profiles[6, 0])
    if "exchange" in fields:
        return np.sqrt(abs(fields["exchange"]) * np.hypot(profiles[1, 1], profiles[2, 1]) / density)
    return np.sqrt((abs(fields["stress_x"]) + abs(fields["stress_y"])) / density)
