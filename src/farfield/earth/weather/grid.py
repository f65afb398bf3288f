"""The horizontal grid of a weather model: even steps in degrees, or in a conformal projection."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pyproj import Proj

EARTH_RADIUS_M = 6_371_200.0  # HYSPLIT's
METRES_A_DEGREE = EARTH_RADIUS_M * np.pi / 180


class Window(NamedTuple):
    """A block of nodes. On a grid that circles the globe, columns may run past either end."""

    row: int
    row_stop: int
    column: int
    column_stop: int

    @property
    def rows(self) -> np.ndarray:
        return np.arange(self.row, self.row_stop)

    @property
    def columns(self) -> np.ndarray:
        return np.arange(self.column, self.column_stop)

    @property
    def nodes(self) -> int:
        return (self.row_stop - self.row) * (self.column_stop - self.column)

    def joined(self, other: Window) -> Window:
        return Window(*(pick(a, b) for pick, a, b in zip((min, max, min, max), self, other, strict=True)))

    def without(self, inner: Window) -> list[Window]:
        """The strips around a window that this one holds."""
        strips = (
            self._replace(row_stop=inner.row),
            self._replace(row=inner.row_stop),
            inner._replace(column=self.column, column_stop=inner.column),
            inner._replace(column=inner.column_stop, column_stop=self.column_stop),
        )
        return [strip for strip in strips if strip.nodes]

    def within(self, outer: Window) -> tuple[slice, slice]:
        rows = slice(self.row - outer.row, self.row_stop - outer.row)
        return rows, slice(self.column - outer.column, self.column_stop - outer.column)


class Geometry(NamedTuple):
    """At each node: the change of position from one column or row to the next, and the grid's turn."""

    longitude_a_column: np.ndarray
    longitude_a_row: np.ndarray
    latitude_a_column: np.ndarray
    latitude_a_row: np.ndarray
    column_m: np.ndarray  # negative if columns run against the x axis
    row_m: np.ndarray
    x_axis: np.ndarray  # its direction, as east + i north


@dataclass(frozen=True)
class Grid:
    """Node (row, column) lies at x + column dx, y + row dy: in metres, or with no projection in degrees."""

    projection: str | None
    x: float
    y: float
    dx: float
    dy: float
    columns: int
    rows: int

    @classmethod
    def anchored(
        cls, projection: str, place: tuple[float, float], node: tuple[float, float], step_m: float, shape: tuple
    ) -> Grid:
        """The projected grid of this (rows, columns) whose node (row, column) lies at (latitude, longitude)."""
        x, y = Proj(projection)(place[1], place[0])
        return cls(projection, x - node[1] * step_m, y - node[0] * step_m, step_m, step_m, shape[1], shape[0])

    @cached_property
    def _project(self) -> Proj:
        return Proj(self.projection)

    @cached_property
    def periodic(self) -> bool:
        return self.projection is None and abs(abs(self.dx) * self.columns - 360) < abs(self.dx) / 2

    @property
    def step_m(self) -> float:
        return abs(self.dy) * (1 if self.projection else METRES_A_DEGREE)

    @property
    def reach(self) -> str:
        rows, columns = np.array([[0, 0, 1, 1], [0, 1, 1, 0]] if self.projection else [[0, 1], [0, 1]])
        corners = self.position_of(rows * (self.rows - 1), columns * (self.columns - 1))
        if self.periodic:
            return f"the latitudes {corners[0][0]:.2f} to {corners[0][1]:.2f}"
        places = (f"({a:.2f}, {(b + 180) % 360 - 180:.2f})" for a, b in zip(*corners, strict=True))
        if self.projection:
            return f"a projected grid with corners at (latitude, longitude) {', '.join(places)}"
        return f"(latitude, longitude) {' to '.join(places)}"

    def index_of(self, latitude: np.ndarray, longitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fractional rows and columns."""
        if self.projection is None:
            middle = self.x + self.dx * (self.columns - 1) / 2
            x, y = (longitude - middle + 180) % 360 - 180 + middle, latitude
        else:
            x, y = self._project(longitude, latitude)
        return (y - self.y) / self.dy, (x - self.x) / self.dx

    def position_of(self, row: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes."""
        x, y = np.broadcast_arrays(self.x + self.dx * column, self.y + self.dy * row)
        longitude, latitude = (x, y) if self.projection is None else self._project(x, y, inverse=True)
        return latitude, longitude

    def holds(self, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        return (row >= 0) & (row <= self.rows - 1) & (self.periodic | ((column >= 0) & (column <= self.columns - 1)))

    def window(self, row: float, row_end: float, column: float, column_end: float) -> Window:
        """The nodes around a box of fractional indices, as far as the grid goes."""

        def span(low: float, high: float, size: int | None) -> tuple[int, int]:
            first, stop = int(low // 1), int(high // 1) + 2
            return (first, stop) if size is None else (min(max(first, 0), size - 2), max(min(stop, size), 2))

        return Window(
            *span(row, row_end, self.rows), *span(column, column_end, None if self.periodic else self.columns)
        )

    def widened(self, window: Window, nodes: int) -> Window:
        row, row_stop, column, column_stop = window
        return self.window(row - nodes, row_stop - 2 + nodes, column - nodes, column_stop - 2 + nodes)

    def geometry(self, window: Window) -> Geometry:
        rows, columns = (
            np.arange(window.row - 1, window.row_stop + 1),
            np.arange(window.column - 1, window.column_stop + 1),
        )
        latitude, longitude = self.position_of(rows[:, None], columns)
        steps = [
            ((after - before + 180) % 360 - 180) / 2
            for axis in (longitude, latitude)
            for after, before in ((axis[1:-1, 2:], axis[1:-1, :-2]), (axis[2:, 1:-1], axis[:-2, 1:-1]))
        ]
        narrowing = np.maximum(np.cos(np.radians(latitude[1:-1, 1:-1])), 1e-3)
        along_row = (steps[0] * narrowing + 1j * steps[2]) * METRES_A_DEGREE * np.sign(self.dx)
        width_m = np.maximum(abs(along_row), 1e-3)
        height_m = width_m * abs(self.dy / self.dx) if self.projection else np.full_like(width_m, self.step_m)
        return Geometry(*steps, width_m * np.sign(self.dx), height_m * np.sign(self.dy), along_row / width_m)  # type: ignore[call-arg]
