"""Columns of air at the nodes of a grid, each made when first needed, and interpolated between them."""

from collections.abc import Callable

import numpy as np

from farfield.compiling import kernel
from farfield.earth.geodesics import Track
from farfield.earth.weather.grid import Grid
from farfield.files.outputs import NETCDF_LOCK

_GLOBE = Grid(None, -180, -90, 5, 5, 72, 37)
_NODES_AT_ONCE = 2000


class Lattice:
    """`make` takes rows and columns, and gives [node, ...]. `expect` is told first of all that it will be asked for."""

    def __init__(
        self,
        grid: Grid,
        make: Callable[[np.ndarray, np.ndarray], np.ndarray],
        expect: Callable[[np.ndarray, np.ndarray], None] | None = None,
    ) -> None:
        self._grid, self._make, self._expect = grid, make, expect
        self._slots, self._used = np.full(grid.rows * grid.columns, -1), 0
        self._values = np.empty(0, np.float32)

    def at(self, track: Track) -> np.ndarray:
        """Bilinear values as [point, ...]. Beyond the grid they are those of its edge."""
        grid = self._grid
        row, column = (np.nan_to_num(each) for each in grid.index_of(track.latitude, track.longitude))
        row, column = row.clip(0, grid.rows - 1), column if grid.periodic else column.clip(0, grid.columns - 1)
        rows, columns = np.floor(row)[:, None] + [0, 0, 1, 1], np.floor(column)[:, None] + [0, 1, 0, 1]
        weights = ((1 - abs(rows - row[:, None])) * (1 - abs(columns - column[:, None]))).astype(np.float32)
        nodes = (np.minimum(rows, grid.rows - 1) * grid.columns + columns % grid.columns).astype(int)
        nodes = np.where(weights > 0, nodes, nodes[:, :1])
        if (self._slots[nodes] < 0).any():
            self._fill(nodes)
        flat = self._values.reshape(len(self._values), -1)
        return _weighted(flat, self._slots[nodes], weights).reshape(-1, *self._values.shape[1:])

    def _fill(self, nodes: np.ndarray) -> None:
        with NETCDF_LOCK:  # making may read files, or fill another lattice: one lock cannot deadlock
            missing = np.unique(nodes[self._slots[nodes] < 0])
            if self._expect is not None and len(missing):
                self._expect(*divmod(missing, self._grid.columns))
            for first in range(0, len(missing), _NODES_AT_ONCE):
                some = missing[first : first + _NODES_AT_ONCE]
                made = self._make(*divmod(some, self._grid.columns))
                if not self._used:  # pages take memory only once they are written
                    self._values = np.empty((len(self._slots), *made.shape[1:]), np.float32)
                slots = self._used + np.arange(len(some))
                self._values[slots] = made
                self._slots[some], self._used = slots, self._used + len(some)


def smooth_field(values_on: Callable[[Track], np.ndarray]) -> Lattice:
    """A costly field that varies only over thousands of km, kept every 5 degrees."""
    return Lattice(_GLOBE, lambda rows, columns: values_on(nodes_of(_GLOBE, rows, columns)))


def nodes_of(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> Track:
    return Track(*grid.position_of(rows, columns), np.zeros(len(rows)))


@kernel(fastmath={"contract"})
def _weighted(values: np.ndarray, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    result = np.zeros((len(slots), values.shape[1]), np.float32)
    for point, corner in np.ndindex(slots.shape):
        total, node, weight = result[point], values[slots[point, corner]], weights[point, corner]
        for i in range(len(total)):
            total[i] += weight * node[i]
    return result
