"""ERA5, WACCM and MERRA-2 netCDF, as columns of air at one time."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from farfield.earth.weather.grid import Window
from farfield.earth.weather.levels import LevelWeather
from farfield.earth.weather.source import Fields, Needs
from farfield.files.errors import InputError
from farfield.files.times import seconds_of
from farfield.infrasound.atmosphere import GAS_CONSTANT_J_KG_K
from farfield.infrasound.weather.blending import Nodes

_GRAVITY_M_S2, _EARTH_RADIUS_M, _VAPOUR_BUOYANCY = 9.80665, 6.371e6, 0.608
_SPELLINGS: dict[str, dict[str, float]] = {
    "temperature": {"t": 1},
    "u": {"u": 1},
    "v": {"v": 1},
    "altitude": {"z": 1 / _GRAVITY_M_S2, "z3": 1, "h": 1},  # geopotential height
    "pressure": {"pl": 1},
    "terrain": {"z": 1 / _GRAVITY_M_S2, "phis": 1 / _GRAVITY_M_S2},
    "surface_pressure": {"sp": 1, "ps": 1, "lnsp": 1},
    "specific_humidity": {"q": 1, "qv": 1},
}
_UNITS = {"K": "t", "m/s": "u v", "m2/s2": "z phis", "m": "z3 h", "Pa": "pl sp ps"}
_WINDOWS_BEFORE_ALL = 2


class ModelFiles(LevelWeather):
    """An index of the files. Profiles are 100 km apart, so a global grid is thinned to about a degree."""

    spellings, most_nodes, kinds = _SPELLINGS, 100_000, "ERA5, WACCM or MERRA-2"
    units, units_must_be_stated = _UNITS, True

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__(paths)
        needs: Needs = {
            "the temperature": [["temperature"]],
            "the wind": [["u", "v"]],
            "the levels' pressure": [["pressure"]],
            "the levels' heights, or else the surface's and its pressure": [
                ["altitude"],
                ["terrain", "surface_pressure"],
            ],
        }
        helpful = ["terrain", "surface_pressure", *["specific_humidity"] * ("altitude" not in self.quantities)]
        self.wanted = {*self.choose(needs), *(quantity for quantity in helpful if quantity in self.quantities)}
        self.times_s = np.array(sorted(self._places["temperature"]))

    def known_times_s(self, start_s: float, end_s: float) -> np.ndarray:
        return self.times_s


class ModelSource:
    """The files at one time, interpolated between theirs. Only windows round the nodes asked for are read."""

    def __init__(self, files: ModelFiles, time: datetime) -> None:
        self._files, self.name, self.grid, self.time = files, files.name, files.grid, time
        self._times_s = files.times_covering(seconds_of(self.time), seconds_of(self.time))
        self._window, self._reads = Window(0, 0, 0, 0), 0
        self._fields: Fields = {}

    def top_m(self) -> float:
        row, column = self.grid.rows // 2, self.grid.columns // 2
        middle = self._read(Window(row, row + 1, column, column + 1))
        return float(np.nan_to_num(np.fmax.reduce(_nodes(middle, *np.zeros((2, 1), int)).altitude_m[0])))

    def expect(self, rows: np.ndarray, columns: np.ndarray) -> None:
        """A compressed file is unpacked in whole planes, so it is not read again for every path."""
        window = Window(rows.min(), rows.max() + 1, columns.min(), columns.max() + 1)
        if self._reads and (window := window.joined(self._window)) == self._window:
            return
        if self._reads >= _WINDOWS_BEFORE_ALL:
            window = Window(0, self.grid.rows, 0, self.grid.columns)
        self._fields, self._window, self._reads = self._read(window), window, self._reads + 1

    def nodes(self, rows: np.ndarray, columns: np.ndarray) -> Nodes:
        return _nodes(self._fields, rows - self._window.row, columns - self._window.column)

    def _read(self, window: Window) -> Fields:
        files = self._files
        fields = files.read(self._times_s[0], window, files.wanted)
        if len(self._times_s) > 1:
            share = np.float32(np.interp(seconds_of(self.time), self._times_s, [0, 1]))
            for name, later in files.read(self._times_s[1], window, files.wanted).items():
                if later.shape != fields[name].shape:
                    raise InputError(f"{self.name}: the levels change with time; give files on one set")
                fields[name] += share * (later - fields[name])
        return fields


def _nodes(window: Fields, rows: np.ndarray, columns: np.ndarray) -> Nodes:
    fields = {name: values[..., rows, columns].T.astype(float) for name, values in window.items()}
    temperature = fields["temperature"]
    with np.errstate(invalid="ignore", divide="ignore"):
        log_pressure, log_surface = np.log(fields["pressure"]), np.log(fields.get("surface_pressure", np.nan))
    scale_m = GAS_CONSTANT_J_KG_K / _GRAVITY_M_S2 * temperature
    scale_m *= 1 + _VAPOUR_BUOYANCY * np.nan_to_num(fields.get("specific_humidity", 0.0))
    height_m = fields.get("altitude")
    if height_m is None:  # hydrostatic, from any level: the surface fixes the constant
        layers_m = -np.diff(log_pressure) * (scale_m[:, 1:] + scale_m[:, :-1]) / 2
        height_m = np.pad(np.nancumsum(layers_m, axis=1), ((0, 0), (1, 0)))
        height_m += (fields["terrain"] - _height_at(log_surface, height_m, log_pressure, scale_m))[:, None]
    known = np.isfinite(height_m + temperature)
    if "terrain" in fields:
        ground_m = fields["terrain"]
    elif "surface_pressure" in fields:
        ground_m = _height_at(log_surface, height_m, log_pressure, scale_m)
    else:  # pressure levels that are filled in below the ground do not show where it is
        lowest_m = height_m[np.arange(len(known)), known.argmax(axis=1)]
        ground_m = np.where(known[:, 0] & (fields["pressure"][:, 0] % 100 == 0), 0, lowest_m)
    values = np.stack([temperature, log_pressure, np.full_like(temperature, np.nan), fields["u"], fields["v"]], axis=1)
    return Nodes(_geometric(height_m), values, _geometric(np.nan_to_num(ground_m)))


def _height_at(wanted: np.ndarray, height_m: np.ndarray, log_pressure: np.ndarray, scale_m: np.ndarray) -> np.ndarray:
    """Of a log pressure, from the nearest level that has values."""
    distance = np.nan_to_num(abs(log_pressure - wanted[:, None]) + 0 * (height_m + scale_m), nan=np.inf)
    nearest = np.arange(len(wanted)), distance.argmin(axis=1)
    return height_m[nearest] + scale_m[nearest] * (log_pressure[nearest] - wanted)


def _geometric(geopotential_height_m: np.ndarray) -> np.ndarray:
    return _EARTH_RADIUS_M * geopotential_height_m / (_EARTH_RADIUS_M - geopotential_height_m)
