"""The embedded atmosphere for any place and date: NRLMSISE-00 temperature and density, and HWM14 winds."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from importlib import resources
from itertools import product

import numpy as np
import pymsis

from farfield.earth.geodesics import Track, follow_geodesic
from farfield.earth.grids import bracket
from farfield.earth.places import place_name
from farfield.earth.seasons import months_since_mid_january
from farfield.earth.vectors import component_along
from farfield.factory.seeds import random_stream
from farfield.files.errors import require_between
from farfield.files.times import parse_time
from farfield.infrasound.atmosphere import Air, Slice, nearest_profile_starts, profile_ranges_km, sound_speed_m_s
from farfield.infrasound.interpolation import resample
from farfield.infrasound.weather_anomaly import WeatherAnomaly

ALTITUDE_M = np.arange(0, 130_001, 100.0)
# Moderate solar and quiet geomagnetic activity. Giving them also keeps pymsis from downloading its own.
_SOLAR_FLUX = 100.0
_GEOMAGNETIC_AP = 4.0
_BOLTZMANN_J_K = 1.380649e-23


@dataclass(frozen=True)
class Climatology:
    """The typical atmosphere round a source, with the ground at sea level. Make one with `climatology`."""

    latitude: float
    longitude: float
    time: datetime
    anomaly: WeatherAnomaly | None = None
    synthetic = True
    ground_m = 0.0

    @property
    def name(self) -> str:
        weather = " with a random large-scale perturbation" if self.anomaly else ""
        return f"climatology at {place_name(self.latitude, self.longitude)} on {self.time:%Y-%m-%dT%H:%M}{weather}"

    def slice(self, azimuth_deg: float, range_km: float, wind_deg: float = 0) -> Slice:
        ranges_km = profile_ranges_km(range_km)
        track = follow_geodesic(self.latitude, self.longitude, azimuth_deg, ranges_km)
        levels_m = _wind_table()["altitude_km"] * 1000
        east, north = winds_m_s(track, self.time)
        temperature, density, pressure = _msis(track, self.time, levels_m)
        if self.anomaly is not None:
            extra_east, extra_north, warming = self.anomaly.along(track, self.time, levels_m)
            east, north = east + extra_east, north + extra_north
            # Keep the column hydrostatic: d ln P scales as 1/T.
            cooling = temperature / (temperature + warming)
            layers = np.diff(np.log(pressure)) * ((cooling[:, 1:] + cooling[:, :-1]) / 2 - 1)
            lift = np.exp(np.cumsum(np.pad(layers, ((0, 0), (1, 0))), axis=1))
            temperature, density, pressure = temperature + warming, density * lift * cooling, pressure * lift

        wind = resample(levels_m, component_along(east, north, track.heading_deg[:, None] + wind_deg), ALTITUDE_M)
        temperature = resample(levels_m, temperature, ALTITUDE_M)
        speed = resample(levels_m, sound_speed_m_s(pressure, density), ALTITUDE_M)
        pressure = np.exp(resample(levels_m, np.log(pressure), ALTITUDE_M))
        density = (sound_speed_m_s(pressure, np.ones(1)) / speed) ** 2
        return Slice(
            Air(nearest_profile_starts(ranges_km), ALTITUDE_M, self.ground_m, temperature, density, pressure, speed),
            wind,
        )


def climatology(latitude: float, longitude: float, time: str | date, *, weather_seed: int | None = None) -> Climatology:
    """The seasonal atmosphere at a place and UTC time. A `weather_seed` adds one plausible day's departure from it."""
    require_between("the latitude", latitude, -90, 90, "degrees")
    require_between("the longitude", longitude, -180, 360, "degrees")
    anomaly = None if weather_seed is None else WeatherAnomaly(random_stream(weather_seed, "weather"))
    return Climatology(latitude, longitude, parse_time(time, "the date"), anomaly)


def winds_m_s(track: Track, time: datetime) -> tuple[np.ndarray, np.ndarray]:
    """Eastward and northward wind as [point, level of the embedded table]."""
    table = _wind_table()
    local_time = np.radians(15 * (time.hour + time.minute / 60) + track.longitude)
    phases = np.outer(local_time, np.arange(1, table["tides"].shape[2] // 2 + 1))
    harmonics = np.hstack([np.cos(phases), np.sin(phases)])
    months = bracket(np.arange(12), np.array([months_since_mid_january(time)]), periodic=True)
    longitudes = bracket(table["longitude"], track.longitude, periodic=True)
    wind = np.zeros((len(track.latitude), *table["mean"].shape[-2:]))
    for (month, month_weight), (row, row_weight) in product(months, bracket(table["latitude"], track.latitude)):
        mean = sum(table["mean"][month, row, column] * weight[:, None, None] for column, weight in longitudes)
        tides = np.einsum("pkcz,pk->pcz", table["tides"][month, row], harmonics)
        wind += (month_weight * row_weight * table["step_m_s"])[:, None, None] * (mean + tides)
    return wind[:, 0], wind[:, 1]


@cache
def _wind_table() -> dict[str, np.ndarray]:
    with resources.files("farfield").joinpath("data/winds.npz").open("rb") as file:
        return dict(np.load(file))


def _msis(track: Track, time: datetime, levels_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Temperature, density and pressure as [point, level]."""
    shape = len(track.latitude), len(levels_m)
    same = np.ones(shape[0] * shape[1])
    output = pymsis.calculate(
        np.full(same.size, np.datetime64(time)),
        np.repeat(track.longitude, shape[1]),
        np.repeat(track.latitude, shape[1]),
        np.tile(levels_m / 1000, shape[0]),
        _SOLAR_FLUX * same,
        _SOLAR_FLUX * same,
        np.full((same.size, 7), _GEOMAGNETIC_AP),
        version=0,
    )
    output = output.astype(float).reshape(*shape, -1)
    temperature = output[..., 10]
    return temperature, output[..., 0], _BOLTZMANN_J_K * temperature * np.nansum(output[..., 1:8], axis=-1)
