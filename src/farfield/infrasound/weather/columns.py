"""Weather as columns of air at any places, and the atmosphere that it gives round a source."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from farfield.earth.geodesics import Track, follow_geodesic
from farfield.earth.places import place_name, require_place
from farfield.earth.vectors import component_along
from farfield.factory.seeds import random_stream
from farfield.infrasound.atmosphere import HEAT_CAPACITY_RATIO, Air, Slice, nearest_profile_starts, profile_ranges_km
from farfield.infrasound.interpolation import resample
from farfield.infrasound.weather.lattice import Lattice, smooth_field
from farfield.infrasound.weather_anomaly import WeatherAnomaly

# Columns are [point, field, level]. The last field is the share of a day's departure from climatology that is unknown.
TEMPERATURE, LOG_PRESSURE, SOUND_SPEED, EAST, NORTH, UNKNOWN = range(6)
STRATOPAUSE_M = 55e3
_SLICE_STEP_M = 100.0


class Weather:
    """The air over the globe, or a part of it, at one time."""

    name: str
    time: datetime
    levels_m: np.ndarray  # above sea level, from zero
    stands_in = True  # whether climatology stands in for any of the day's stratosphere
    caveat = "The weather is synthetic: climatology, not the day's own."

    def columns(self, track: Track) -> np.ndarray:
        raise NotImplementedError

    def quick_columns(self, track: Track) -> np.ndarray:
        """For very many points, and nearly the same."""
        return self.columns(track)

    def ground_m(self, latitude: float, longitude: float) -> float:
        return 0.0

    def require_cover(self, track: Track, ranges_km: np.ndarray | None = None) -> None:
        """Refuse places outside it: those at these ranges along paths, or else a map's cells."""

    def at(self, latitude: float, longitude: float, *, weather_seed: int | None = None) -> PlacedAir:
        """The atmosphere round a source. A `weather_seed` adds one plausible departure to what is climatology."""
        require_place(latitude, longitude)
        day = None if weather_seed is None else self.day(random_stream(weather_seed, "weather"))
        return PlacedAir(self, latitude, longitude, self.ground_m(latitude, longitude), day)

    def day(self, random: np.random.Generator) -> Day:
        return Day(WeatherAnomaly(random), self.time, self.levels_m)


@dataclass(frozen=True, eq=False)
class Day:
    """One plausible large-scale departure from climatology."""

    anomaly: WeatherAnomaly
    time: datetime
    levels_m: np.ndarray

    def departure(self, track: Track) -> np.ndarray:
        """As [point, [east, north, warming], level]."""
        return self.anomaly.along(track, self.time, self.levels_m).swapaxes(0, 1)

    @cached_property
    def lattice(self) -> Lattice:
        return smooth_field(self.departure)


def departed(columns: np.ndarray, departure: np.ndarray) -> np.ndarray:
    """The columns with their unknown share of a departure. They stay hydrostatic: d ln P scales as 1/T."""
    changed, change = columns.copy(), departure * columns[:, UNKNOWN, None]
    changed[:, EAST : NORTH + 1] += change[:, :2]
    changed[:, TEMPERATURE] += change[:, 2]
    cooling = columns[:, TEMPERATURE] / changed[:, TEMPERATURE]
    layers = np.diff(columns[:, LOG_PRESSURE]) * ((cooling[:, 1:] + cooling[:, :-1]) / 2 - 1)
    changed[:, LOG_PRESSURE, 1:] += np.cumsum(layers, axis=1)
    changed[:, SOUND_SPEED] /= np.sqrt(cooling)
    return changed


@dataclass(frozen=True)
class PlacedAir:
    """The atmosphere round a source, over flat ground at the source's own altitude."""

    weather: Weather
    latitude: float
    longitude: float
    ground_m: float
    day: Day | None = None

    @property
    def name(self) -> str:
        day = " with a random large-scale perturbation" if self.day else ""
        place = place_name(self.latitude, self.longitude)
        return f"{self.weather.name} at {place} on {self.weather.time:%Y-%m-%dT%H:%M}{day}"

    @property
    def caveat(self) -> str:
        return self.weather.caveat

    def track(self, azimuths_deg: np.ndarray | list[float], range_km: float, may_leave: bool = False) -> Track:
        """The places of the profiles, path after path."""
        ranges_km = profile_ranges_km(range_km)
        azimuths, ranges = np.repeat(azimuths_deg, len(ranges_km)), np.tile(ranges_km, len(azimuths_deg))
        track = follow_geodesic(self.latitude, self.longitude, azimuths, ranges)
        if not may_leave:
            self.weather.require_cover(track, ranges)
        return track

    def slice(self, azimuth_deg: float, range_km: float, wind_deg: float = 0) -> Slice:
        track, levels_m = self.track([azimuth_deg], range_km), self.weather.levels_m
        columns = self.weather.columns(track).astype(float, copy=False)
        if self.day is not None:
            columns = departed(columns, self.day.departure(track))
        altitude_m = np.arange(0, levels_m[-1] + 1, _SLICE_STEP_M)
        wind = component_along(columns[:, EAST], columns[:, NORTH], track.heading_deg[:, None] + wind_deg)
        temperature, log_pressure, speed, wind = (
            resample(levels_m, np.ascontiguousarray(values), altitude_m)
            for values in (columns[:, TEMPERATURE], columns[:, LOG_PRESSURE], columns[:, SOUND_SPEED], wind)
        )
        pressure, start_km = np.exp(log_pressure), nearest_profile_starts(profile_ranges_km(range_km))
        density = HEAT_CAPACITY_RATIO * pressure / speed**2
        return Slice(Air(start_km, altitude_m, self.ground_m, temperature, density, pressure, speed), wind)
