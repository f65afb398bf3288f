"""What ERA5 and WRF share: netCDF files that join in time, and may each hold some of the variables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import numpy as np

from farfield.earth.weather.grid import Grid, Window
from farfield.earth.weather.source import UPPER_AIR, Fields, Weather, name_files
from farfield.earth.weather.units import require_unit
from farfield.earth.windows import open_grids
from farfield.files.errors import InputError
from farfield.files.outputs import NETCDF_LOCK
from farfield.files.times import stamp


class NetcdfWeather(Weather):
    units: Mapping[str, str]  # the provider's, each with its variables
    units_must_be_stated = False

    def __init__(self, paths: Sequence[Path]) -> None:
        self.name = name_files(paths)
        self._places: dict[str, dict[float, tuple[Path, str, int]]] = {}  # quantity → time → file, variable, position
        winds_from: dict[float, Path] = {}
        for path in paths:
            with NETCDF_LOCK, open_grids(path) as file:
                _require_whole(path, file)
                grid, times_s = self._grid_of(path, file), self._times_of(path, file)
                if not hasattr(self, "grid"):
                    self.grid = grid
                elif grid != self.grid:
                    raise InputError(f"{path}: has another grid than {paths[0]}; give files of one model and area")
                for quantity, name in self._variables_of(file).items():
                    for term in name.split(" + "):
                        require_unit(file[term], self.units, self.units_must_be_stated)
                    if quantity == "u" and (first := winds_from.setdefault(min(times_s), path)) != path:
                        raise InputError(f"{path}: starts at the same time as {first}; give only one of them")
                    places = {time_s: (path, name, position) for position, time_s in enumerate(times_s)}
                    self._places[quantity] = places | self._places.get(quantity, {})
        self.quantities = set(self._places)
        timed = [times for quantity, times in self._places.items() if quantity != "terrain"]
        self._times_s = np.unique([time_s for times in timed for time_s in times])

    def _grid_of(self, path: Path, file: netCDF4.Dataset) -> Grid:
        raise NotImplementedError

    def _times_of(self, path: Path, file: netCDF4.Dataset) -> list[float]:
        raise NotImplementedError

    def _variables_of(self, file: netCDF4.Dataset) -> dict[str, str]:
        """Quantity → the variable that holds it."""
        raise NotImplementedError

    def _values(self, file: netCDF4.Dataset, quantity: str, name: str, position: int, window: Window) -> np.ndarray:
        raise NotImplementedError

    def known_times_s(self, start_s: float, end_s: float) -> np.ndarray:
        return self._times_s

    def read(self, time_s: float, window: Window, quantities: Collection[str]) -> Fields:
        by_file: dict[Path, list[tuple[str, str, int]]] = {}
        for quantity in quantities:
            places = self._places[quantity]
            place = places.get(time_s) or (next(iter(places.values())) if quantity == "terrain" else None)
            if place is None:
                name = next(iter(places.values()))[1]
                raise InputError(f"{self.name}: {name} is missing at {stamp(time_s)}; add the file that holds it")
            by_file.setdefault(place[0], []).append((quantity, *place[1:]))
        fields: Fields = {}
        for path, wanted in by_file.items():
            with NETCDF_LOCK, open_grids(path) as file, _readable(path):
                fields |= {each[0]: self._values(file, *each, window) for each in wanted}
        if len({len(values) for quantity, values in fields.items() if quantity in UPPER_AIR}) > 1:
            raise InputError(f"{self.name}: the upper-air fields have different levels; give them on one set")
        return fields


def _require_whole(path: Path, file: netCDF4.Dataset) -> None:
    """The classic formats read as zeros past the end of a file."""
    if file.data_model.startswith("NETCDF3"):
        lacking = sum(each.size * each.dtype.itemsize for each in file.variables.values()) - path.stat().st_size
        if lacking > 0:
            raise InputError(f"{path}: is truncated, by {lacking:,} bytes or more; download it again")


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError(f"{path}: is truncated or damaged ({error}); download it again") from None
