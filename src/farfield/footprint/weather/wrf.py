"""WRF output (`wrfout`) on a fixed Lambert, polar stereographic, Mercator or latitude-longitude grid."""

from datetime import datetime
from pathlib import Path

import netCDF4
import numpy as np

from farfield.earth.axes import read_block
from farfield.earth.weather.grid import Grid, Window
from farfield.earth.weather.netcdf import NetcdfWeather
from farfield.files.errors import InputError
from farfield.files.times import seconds_of
from farfield.footprint.weather.air import GRAVITY

_VARIABLES = {
    "terrain": "HGT",
    "surface_pressure": "PSFC",
    "u10": "U10",
    "v10": "V10",
    "t2": "T2",
    "boundary_layer": "PBLH",
    "heat_flux": "HFX",
    "friction_velocity": "UST",
    "u": "U",
    "v": "V",
    "w": "W",
    "temperature": "T + P + PB",
    "pressure": "P + PB",
    "altitude": "PH + PHB",
    "specific_humidity": "QVAPOR",
}
_UNITS = {"m": "hgt pblh", "Pa": "psfc p pb", "m/s": "u v w u10 v10 ust", "K": "t t2", "W/m2": "hfx"}
_UNITS |= {"m2/s2": "ph phb", "kg/kg": "qvapor"}
_PROJECTIONS = {
    1: "lcc +lat_1={TRUELAT1} +lat_2={TRUELAT2} +lat_0={TRUELAT1}",
    2: "stere +lat_0={pole} +lat_ts={TRUELAT1}",
    3: "merc +lat_ts={TRUELAT1}",
}
_RADIUS_M, _BASE_THETA_K, _KAPPA = 6_370_000, 300, 2 / 7


def is_wrf(file: netCDF4.Dataset) -> bool:
    return "west_east" in file.dimensions


class WrfWeather(NetcdfWeather):
    spellings = {quantity: {name: 1} for quantity, name in _VARIABLES.items()}  # noqa: RUF012
    units = _UNITS
    winds_follow_grid = True

    def _grid_of(self, path: Path, file: netCDF4.Dataset) -> Grid:
        lacking = [name for name in ("XLAT", "XLONG", "Times") if name not in file.variables]
        lacking += [
            name for name in ("MAP_PROJ", "DX", "TRUELAT1", "TRUELAT2", "STAND_LON") if name not in file.ncattrs()
        ]
        if lacking:
            raise InputError(f"{path}: lacks {', '.join(lacking)}; give WRF's output as it wrote it")
        rows, columns = (file.dimensions[name].size for name in ("south_north", "west_east"))
        latitude, longitude = (
            np.array(file[name][..., :: rows - 1, :: columns - 1], float).reshape(-1, 2, 2)
            for name in ("XLAT", "XLONG")
        )
        first = float(latitude[0, 0, 0]), float(longitude[0, 0, 0])
        if file.MAP_PROJ in _PROJECTIONS:
            kind = _PROJECTIONS[file.MAP_PROJ].format(**file.__dict__ | {"pole": np.copysign(90, file.TRUELAT1)})
            projection = f"+proj={kind} +lon_0={file.STAND_LON} +R={_RADIUS_M}"
            grid = Grid.anchored(projection, first, (0, 0), float(file.DX), (rows, columns))
        else:
            dx, dy = (longitude[0, 0, 1] - first[1]) % 360 / (columns - 1), (latitude[0, 1, 0] - first[0]) / (rows - 1)
            grid = Grid(None, first[1], first[0], dx, dy, columns, rows)
        row, column = grid.index_of(latitude, longitude)
        if max(abs(row - [[0], [rows - 1]]).max(), abs(column - [0, columns - 1]).max()) > 0.25:
            self.unmet = ("a fixed grid (this one moves, or has a rotated pole)",)
        return grid

    def _times_of(self, path: Path, file: netCDF4.Dataset) -> list[float]:
        stamps = file["Times"][:]
        try:
            texts = netCDF4.chartostring(stamps) if stamps.ndim > 1 else stamps
            return [seconds_of(datetime.fromisoformat(str(text))) for text in texts]
        except ValueError:
            raise InputError(f"{path}: Times is incomplete; give a file that WRF finished writing") from None

    def _variables_of(self, file: netCDF4.Dataset) -> dict[str, str]:
        return {quantity: names for quantity, names in _VARIABLES.items() if {*names.split(" + ")} <= {*file.variables}}

    def _values(self, file: netCDF4.Dataset, quantity: str, name: str, position: int, window: Window) -> np.ndarray:
        first, *others = (_at_mass_points(file[each], position, window) for each in name.split(" + "))
        match quantity:
            case "temperature":
                return (first + _BASE_THETA_K) * (sum(others) / 1e5) ** _KAPPA
            case "altitude":
                return (first + others[0]) / GRAVITY
            case "specific_humidity":
                return first / (1 + first)
        return sum(others, first)


def _at_mass_points(variable: netCDF4.Variable, position: int, window: Window) -> np.ndarray:
    chosen: dict[str, int | slice] = {"Time": position}
    for name, first, stop in (("south_north", *window[:2]), ("west_east", *window[2:])):
        chosen |= {name: slice(first, stop), f"{name}_stag": slice(first, stop + 1)}
    order = [name for name in variable.dimensions if name != "Time"]
    values = read_block(variable, chosen, order)
    for axis, name in enumerate(order):
        if name.endswith("_stag"):
            values = (np.delete(values, 0, axis) + np.delete(values, -1, axis)) / 2
    return values
