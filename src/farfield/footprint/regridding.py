"""Move amounts between latitude-longitude grids so that none is lost."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from farfield.earth.weather.grid import EARTH_RADIUS_M


class Edges(NamedTuple):
    """The rising edges of a grid's rows and columns, in degrees."""

    latitude: np.ndarray
    longitude: np.ndarray

    @classmethod
    def around(cls, latitudes: np.ndarray, longitudes: np.ndarray) -> Edges:
        """Halfway between rising centres, of which each axis has two or more."""
        latitude, longitude = (
            np.convolve(np.pad(np.asarray(centres, float), 1, "reflect", reflect_type="odd"), [0.5, 0.5], "valid")
            for centres in (latitudes, longitudes)
        )
        return cls(latitude.clip(-90, 90), longitude)

    @property
    def areas_m2(self) -> np.ndarray:
        return (
            np.outer(np.diff(np.sin(np.radians(self.latitude))), np.radians(np.diff(self.longitude)))
            * EARTH_RADIUS_M**2
        )


class Regridder:
    """Shares each cell's amount among the target's cells by area. What lies outside them is dropped.

    A footprint is such an amount. Moving it onto a flux's grid gives the same concentration as averaging the flux
    onto the footprint's.
    """

    def __init__(self, source: Edges, target: Edges) -> None:
        self._rows = _shares(*(np.sin(np.radians(edges.latitude)) for edges in (source, target)))
        self._columns: sparse.csr_array = sum(
            _shares(source.longitude + turn, target.longitude) for turn in (-720, -360, 0, 360, 720)
        )

    def __call__(self, amounts: np.ndarray) -> np.ndarray:
        return self._rows @ amounts @ self._columns.T

    def filled(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same for a map that is mostly empty: the amounts that are not zero, with their rows and columns."""
        cells = np.flatnonzero(amounts != 0)
        held = sparse.csr_array((amounts.flat[cells], np.divmod(cells, amounts.shape[1])), amounts.shape)
        moved = (self._rows @ held @ self._columns.T).tocoo()
        return moved.data, moved.row, moved.col


def _shares(source: np.ndarray, target: np.ndarray) -> sparse.csr_array:
    """[target cell, source cell]: the share of the second that lies in the first."""
    cuts = np.union1d(source, target)
    cuts = cuts[(cuts >= max(source[0], target[0])) & (cuts <= min(source[-1], target[-1]))]
    into, out_of = (np.searchsorted(edges, cuts[:-1], "right") - 1 for edges in (target, source))
    shares = np.diff(cuts) / np.diff(source)[out_of]
    return sparse.csr_array((shares, (into, out_of)), (len(target) - 1, len(source) - 1))
