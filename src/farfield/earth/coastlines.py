"""Coastlines for plots, from the embedded relief."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from farfield.earth.windows import embedded, open_grids
from farfield.files.outputs import NETCDF_LOCK

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_coastlines(axes: Axes, x: np.ndarray, y: np.ndarray, latitude: np.ndarray, longitude: np.ndarray) -> None:
    """On any projection: the plot's coordinates of a mesh, and where on the globe each of its points is."""
    from matplotlib.patheffects import withStroke

    land, south, west, step = _land()
    rows, columns = (np.rint(each / step).astype(int) for each in (latitude - south, longitude - west))
    on_land = land[rows.clip(0, len(land) - 1), columns % land.shape[1]]
    if on_land.any() and not on_land.all():
        lines = axes.contour(x, y, on_land, [0.5], colors="black", linewidths=0.5)
        lines.set_path_effects([withStroke(linewidth=1.2, foreground="white", alpha=0.6)])


@cache
def _land() -> tuple[np.ndarray, float, float, float]:
    with NETCDF_LOCK, open_grids(embedded("relief.nc")) as file:
        file.set_auto_mask(False)
        latitude = file["lat"][:2]
        return file["elevation"][:] > 0, latitude[0], file["lon"][0], latitude[1] - latitude[0]
