"""ERA5 netCDF on pressure or model levels. Single-level and upper-air fields may be in separate files."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import netCDF4
import numpy as np
from pyproj import CRS

from farfield.earth.axes import find_axis, pressure_pa, read_across_seam, times_s
from farfield.files.errors import InputError
from farfield.footprint.weather.air import GRAVITY
from farfield.footprint.weather.grid import Grid, Window
from farfield.footprint.weather.netcdf import NetcdfWeather
from farfield.footprint.weather.source import UPPER_AIR, Fields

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
_LEVELS = ("pressure_level", "level", "plev", "lev", "isobaricinhpa", "model_level", "hybrid")
_COEFFICIENTS = (("a_full", "b_full"), ("hyam", "hybm"))


class Era5Weather(NetcdfWeather):
    spellings = _SPELLINGS

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__(paths)
        if not {*self.quantities} - {"terrain"}:
            raise InputError(f"{self.name}: holds no ERA5 or WRF variable, such as u or U; give weather files")

    def _grid_of(self, path: Path, file: netCDF4.Dataset) -> Grid:
        y, x = _horizontal(path, file)
        projection = None if find_axis(file, "latitude") else _projection(path, file)
        steps = []
        for axis in (x, y):
            values = np.array(axis[:], float) * (1000 if getattr(axis, "units", "") == "km" else 1)
            values = values if projection else np.unwrap(values, period=360)
            step = (values[-1] - values[0]) / max(len(values) - 1, 1)
            if not step or abs(np.diff(values) - step).max() > 0.02 * abs(step):
                raise InputError(f"{path}: {axis.name} is not a row of even steps; regrid it")
            steps.append((float(values[0]), float(step)))
        return Grid(projection, steps[0][0], steps[1][0], steps[0][1], steps[1][1], x.size, y.size)

    def _times_of(self, path: Path, file: netCDF4.Dataset) -> list[float]:
        axis = find_axis(file, "time")
        if axis is None:
            raise InputError(f"{path}: has no time axis; give ERA5, WRF or ARL files")
        return times_s(path, axis).tolist()

    def _variables_of(self, file: netCDF4.Dataset) -> dict[str, str]:
        level = _level_dimension(file)
        held = {
            (name.lower(), level in each.dimensions): name for name, each in file.variables.items() if each.ndim > 1
        }
        found = {
            quantity: held[name, quantity in UPPER_AIR]
            for quantity, names in _SPELLINGS.items()
            for name in reversed(names)
            if (name, quantity in UPPER_AIR) in held
        }
        return found | ({"pressure": found["u"]} if "u" in found and _level_pressure(file) else {})

    def _values(self, file: netCDF4.Dataset, quantity: str, name: str, position: int, window: Window) -> np.ndarray:
        variable, level = file[name], _level_dimension(file)
        if quantity == "pressure":  # the surface pressure's share is added later: it may be in another file
            return np.stack(_level_pressure(file), axis=1)[_upwards(file)]  # type: ignore[arg-type]
        y, x = (axis.name for axis in _horizontal(Path(file.filepath()), file))
        time = find_axis(file, "time")
        chosen: dict[str, int | slice] = dict.fromkeys(time.dimensions, position)  # type: ignore[union-attr]
        chosen[y] = slice(window.row, window.row_stop)
        order = [level, y, x] if quantity in UPPER_AIR else [y, x]
        values = read_across_seam(variable, chosen, order, window.columns % self.grid.columns)  # type: ignore[arg-type]
        # Recent data come in two versions along one more dimension, each missing where the other is not.
        values = np.fmax.reduce(values.reshape(-1, *values.shape[-len(order) :]))
        values *= np.float32(_SPELLINGS[quantity][name.lower()])
        return values[_upwards(file)] if quantity in UPPER_AIR else values

    def read(self, time_s: float, window: Window, quantities: Collection[str]) -> Fields:
        fields = super().read(time_s, window, quantities)
        if "pressure" in fields:
            offset_pa, share = fields["pressure"].T[:, :, None, None]
            fields["pressure"] = (offset_pa + share * fields["surface_pressure"]).astype(np.float32)
        return fields


def _horizontal(path: Path, file: netCDF4.Dataset) -> tuple[netCDF4.Variable, netCDF4.Variable]:
    y, x = (
        find_axis(file, name) or file.variables.get(other) for name, other in (("latitude", "y"), ("longitude", "x"))
    )
    if y is None or x is None:
        raise InputError(f"{path}: has no latitude and longitude axes; give ERA5, WRF or ARL files")
    return y, x


def _projection(path: Path, file: netCDF4.Dataset) -> str:
    for variable in file.variables.values():
        if "grid_mapping_name" in variable.ncattrs():
            return CRS.from_cf(variable.__dict__).to_wkt()
    zone = re.search(r"UTM zone (\d+)([NS])", str(getattr(file, "crs", "")))
    if zone is None:
        raise InputError(f"{path}: x and y have no stated projection; add a CF grid mapping")
    return f"+proj=utm +zone={zone[1]} +datum=WGS84" + " +south" * (zone[2] == "S")


def _level_dimension(file: netCDF4.Dataset) -> str | None:
    return next((name for name in file.dimensions if name.lower() in _LEVELS), None)


def _level_pressure(file: netCDF4.Dataset) -> tuple[np.ndarray, np.ndarray] | None:
    """Each level's pressure, as an offset in Pa and a share of the surface pressure."""
    level = file.variables.get(_level_dimension(file) or "")
    if level is None:
        return None
    for names in _COEFFICIENTS:
        if all(name in file.variables for name in names):
            offset_pa, share = (np.array(file[name][:], float) for name in names)
            held = slice(None) if len(share) == level.size else np.array(level[:], int) - 1
            return offset_pa[held], share[held]
    fixed_pa = pressure_pa(level)
    return None if fixed_pa is None else (fixed_pa, 0 * fixed_pa)


def _upwards(file: netCDF4.Dataset) -> np.ndarray:
    # Pressures and ECMWF's level numbers both rise towards the ground.
    return np.argsort(-np.array(file[str(_level_dimension(file))][:], float))
