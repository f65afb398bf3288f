"""Water depth and sediment thickness, from the embedded relief or from GEBCO, ETOPO and GlobSed files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from farfield.earth.geodesics import Track
from farfield.earth.places import place_name
from farfield.earth.windows import Gridded, embedded_grid, find_variable, open_grids
from farfield.files.errors import InputError

_HEIGHTS, _DEPTHS = ("elevation", "z", "band1", "rose", "topo", "altitude"), ("deptho", "depth")
_COASTAL_M = 50.0
_KM_A_DEGREE = 111.2


class Relief:
    """Open one with `open_relief`."""

    def __init__(self, grid: Gridded) -> None:
        self._grid, self.cell_km = grid, grid.step_deg * _KM_A_DEGREE
        downward = grid.attribute("positive", "down" if grid.name.lower() in _DEPTHS else "up") == "down"
        self._sign = 1 if downward else -1

    def depth_m(self, track: Track) -> np.ndarray:
        """Zero or less on land. A missing value is land only after shallow water or land, or in a model's depths."""
        grid = self._grid
        depth_m = self._sign * grid.sample(track.latitude, track.longitude)
        first = int(np.isnan(depth_m).argmax())
        at_sea = grid.name.lower() != "deptho" and (depth_m[:first] > 0).all()
        if np.isnan(depth_m[first]) and at_sea and (first == 0 or depth_m[first - 1] > _COASTAL_M):
            place = place_name(track.latitude[first], track.longitude[first])
            raise InputError(f"{grid.path}: has no value at {place}; fill the gap, or shorten the range")
        return np.nan_to_num(depth_m)


@contextmanager
def open_relief(path: Path | None) -> Iterator[Relief]:
    if path is None:
        yield Relief(embedded_grid("relief.nc", "elevation"))
        return
    with _open_map(path, (*_HEIGHTS, *_DEPTHS), "relief") as grid:
        yield Relief(grid)


def sediment_thickness_m(path: Path, track: Track) -> np.ndarray:
    with _open_map(path, ("z", "thickness"), "sediment thickness") as grid:
        thickness_m = grid.sample(track.latitude, track.longitude, halo=3)
    missing = ~(thickness_m >= 0)
    if missing.any():
        place = place_name(track.latitude[missing][0], track.longitude[missing][0])
        raise InputError(f"{path}: has no sediment thickness at {place}; give a thickness in metres instead")
    return thickness_m


@contextmanager
def _open_map(path: Path, names: Sequence[str], what: str) -> Iterator[Gridded]:
    with open_grids(path) as file:
        name = find_variable(file, names)
        if name is None or file[name].ndim != 2:
            raise InputError(f"{path}: holds no map of {what}; give a file with one of {', '.join(names)}")
        grid = Gridded(path, file, name)
        grid.require_metres()
        yield grid
