"""A user's variable on a latitude-longitude grid, cut to an area and put in rising order."""

from collections.abc import Mapping
from pathlib import Path

import netCDF4
import numpy as np

from farfield.earth.axes import find_axis, read_block, units_of
from farfield.earth.places import longitude_near
from farfield.files.errors import InputError
from farfield.footprint.regridding import Edges

Box = tuple[float, float, float, float]  # west, east, south, north


def box_of(edges: Edges) -> Box:
    return edges.longitude[0], edges.longitude[-1], edges.latitude[0], edges.latitude[-1]


class MapVariable:
    """The cells that touch a box, with `margin` more each way. Longitudes are spelled as the box's are."""

    def __init__(self, path: Path, file: netCDF4.Dataset, name: str | None, box: Box, margin: int = 0) -> None:
        latitude, longitude = find_axis(file, "latitude"), find_axis(file, "longitude")
        if latitude is None or longitude is None or min(latitude.size, longitude.size) < 2:
            raise InputError(f"{path}: has no axes of latitude and longitude; regrid it to them")
        self._dimensions = [latitude.dimensions[0], longitude.dimensions[0]]
        maps = [key for key, each in file.variables.items() if {*self._dimensions} <= {*each.dimensions}]
        if name not in maps and (name or len(maps) != 1):
            raise InputError(f"{path}: holds the maps {', '.join(maps) or '(none)'}; name the variable to use")
        self.variable = file[name or maps[0]]
        self.where, self.units = f"{path}: {self.variable.name}", units_of(self.variable)
        self.other_dimensions = [each for each in self.variable.dimensions if each not in self._dimensions]

        latitudes, longitudes = (np.array(axis[:], float) for axis in (latitude, longitude))
        rows, columns = np.argsort(latitudes), np.unique(longitudes % 360, return_index=True)[1]
        # Start after the widest gap, or if the map circles the globe, opposite the box.
        rising = longitudes[columns] % 360
        gaps, middle = np.diff(rising, prepend=rising[-1] - 360), (box[0] + box[1]) / 2
        first = gaps.argmax() if gaps.max() > 1.5 * np.median(gaps) else ((rising - middle + 180) % 360).argmin()
        columns, rising = np.roll(columns, -first), np.unwrap(np.roll(rising, -first), period=360)
        rising += longitude_near(rising.mean(), middle) - rising.mean()
        whole = Edges.around(latitudes[rows], rising)
        kept_rows, kept_columns = (
            _touching(whole.latitude, *box[2:], margin),
            _touching(whole.longitude, *box[:2], margin),
        )
        self._indices = rows[kept_rows], columns[kept_columns]
        if not all(map(len, self._indices)):
            raise InputError(
                f"{path}: does not reach the area {' '.join(f'{edge:.2f}' for edge in box)} (west east south "
                "north); give a map that does"
            )
        self.latitudes, self.longitudes = latitudes[self._indices[0]], rising[kept_columns]
        self.edges = Edges(
            whole.latitude[kept_rows.start : kept_rows.stop + 1],
            whole.longitude[kept_columns.start : kept_columns.stop + 1],
        )

    def read(self, at: Mapping[str, int]) -> np.ndarray:
        """As [dimensions not fixed by `at`, row, column], with NaN where it is missing."""
        spans = {
            name: slice(each.min(), each.max() + 1) for name, each in zip(self._dimensions, self._indices, strict=True)
        }
        rows, columns = (each - each.min() for each in self._indices)
        return read_block(self.variable, {**at, **spans}, self._dimensions)[..., rows[:, None], columns]


def _touching(edges: np.ndarray, low: float, high: float, margin: int) -> slice:
    first, stop = np.searchsorted(edges, low + 1e-7, "right") - 1, np.searchsorted(edges, high - 1e-7)
    return slice(max(int(first) - margin, 0), min(int(stop) + margin, len(edges) - 1))
