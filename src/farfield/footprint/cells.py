"""The latitude-longitude cells that a footprint is gridded on."""

import math
from dataclasses import dataclass

import numpy as np

from farfield.earth.places import longitude_near
from farfield.earth.weather.grid import METRES_A_DEGREE
from farfield.files.errors import InputError, require_between


@dataclass(frozen=True)
class Cells:
    """`west` and `south` are outer edges. Longitudes rise without a jump, so across the date line they pass 180."""

    west: float
    south: float
    longitude_step: float
    latitude_step: float
    columns: int
    rows: int

    @classmethod
    def between(cls, west: float, east: float, south: float, north: float, step_deg: float) -> Cells:
        for name, value in (("west", west), ("east", east)):
            require_between(f"the grid's {name} edge", value, -360, 360, "degrees")
        for name, value in (("south", south), ("north", north)):
            require_between(f"the grid's {name} edge", value, -90, 90, "degrees")
        require_between("the grid's step", step_deg, 1e-4, 30, "degrees")
        width = east - west if east > west else east - west + 360
        if south >= north or width > 360 or (east <= west and width > 180):
            raise InputError(
                f"the grid is {west:g} {east:g} {south:g} {north:g}; give its edges as west east south north"
            )
        return cls(
            west,
            south,
            step_deg,
            step_deg,
            *(max(math.ceil(size / step_deg - 1e-6), 1) for size in (width, north - south)),
        )

    @classmethod
    def around(cls, latitude: float, longitude: float, count: int, cell_km: float) -> Cells:
        """Square cells, `count` each way, centred on a place."""
        step = 1000 * cell_km / METRES_A_DEGREE
        if abs(latitude) + step * count / 2 > 89:
            raise InputError(
                f"latitude {latitude:g} is too near the pole for a network's grid; use `farfield footprint run`"
            )
        wide = step / math.cos(math.radians(latitude))
        return cls(longitude - wide * count / 2, latitude - step * count / 2, wide, step, count, count)

    @property
    def longitudes(self) -> np.ndarray:
        return self.west + self.longitude_step * (np.arange(self.columns) + 0.5)

    @property
    def latitudes(self) -> np.ndarray:
        return self.south + self.latitude_step * (np.arange(self.rows) + 0.5)

    def own_longitude(self, longitude: float) -> float:
        """The spelling of a longitude that is nearest to these cells."""
        return longitude_near(longitude, self.west + self.longitude_step * self.columns / 2)
