"""Read footprints: STILT's own files, ours, or results still in memory."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from farfield.files.errors import InputError
from farfield.files.outputs import NETCDF_LOCK
from farfield.files.tiles import read_mostly_zero
from farfield.files.times import seconds_of
from farfield.footprint.regridding import Edges

_DIMENSIONS = ("time", "lat", "lon")
_NUMBER = r"-?\d+(?:\.\d*)?(?:e-?\d+)?"
_NAME = re.compile(rf"(\d{{12}})(\d\d)?_({_NUMBER})_({_NUMBER})_(X|{_NUMBER})")


@dataclass(frozen=True)
class Stored:
    """A footprint's receptor and axes. Its values are read on demand."""

    source: Path | xr.Dataset
    name: str
    time_s: float
    latitude: float
    longitude: float
    height_m: float  # NaN for a column
    edges: Edges
    starts_s: np.ndarray  # of each layer's hour
    attributes: dict[str, Any] = field(default_factory=dict)
    fill_value: float = -1
    tiled_axes: tuple[int, ...] | None = None  # of time, lat and lon, if the file can be read tile by tile

    @property
    def summed(self) -> bool:
        return len(self.starts_s) == 1 and self.starts_s[0] >= self.time_s

    def layers(self) -> np.ndarray:
        """As [time, lat, lon], with zero for a missing value."""
        if isinstance(self.source, Path) and self.tiled_axes:
            with NETCDF_LOCK:
                values = read_mostly_zero(self.source, "foot").transpose(self.tiled_axes)
        else:
            with self.opened() as data:
                values = data.foot.transpose(*_DIMENSIONS).values
        if values.min() >= 0 and not values.max() >= self.fill_value > 0:
            return values
        return np.where((values > 0) & (values != self.fill_value), values, 0)

    def opened(self) -> AbstractContextManager[xr.Dataset]:
        return _opened(self.source)


def read_footprint(source: Path | xr.Dataset) -> Stored:
    with _opened(source) as data:
        name = str(source) if isinstance(source, Path) else str(data.attrs.get("receptor", "a footprint"))
        if "foot" not in data or set(data.foot.dims) != set(_DIMENSIONS) or data.time.dtype.kind != "M":
            raise InputError(f"{name}: has no foot(time, lat, lon); give footprints in STILT's layout, unprojected")
        latitudes, longitudes = data.lat.values, np.unwrap(data.lon.values, period=360)
        if any(len(axis) < 2 or (np.diff(axis) <= 0).any() for axis in (latitudes, longitudes)):
            raise InputError(f"{name}: lat and lon must each rise through two cells or more; use a finer grid")
        named = _NAME.match(str(data.attrs.get("receptor", Path(name).name)))
        starts_s = data.time.values.astype("datetime64[s]").astype(float)
        stored = data.foot.encoding
        tiled_axes = (
            data.foot.get_axis_num(_DIMENSIONS) if stored.get("zlib") and "scale_factor" not in stored else None
        )
    if named is None:
        raise InputError(
            f"{name}: does not tell its receptor; name it as STILT does, yyyymmddHHMM_lon_lat_zagl_foot.nc"
        )
    time_s = seconds_of(datetime.strptime(named[1], "%Y%m%d%H%M")) + int(named[2] or 0)
    height_m = np.nan if named[5] == "X" else float(named[5])
    receptor, edges = (time_s, float(named[4]), float(named[3]), height_m), Edges.around(latitudes, longitudes)
    return Stored(source, name, *receptor, edges, starts_s, data.attrs, stored.get("_FillValue", -1), tiled_axes)


@contextmanager
def _opened(source: Path | xr.Dataset) -> Iterator[xr.Dataset]:
    if isinstance(source, xr.Dataset):
        yield source
        return
    with NETCDF_LOCK:
        try:
            data = xr.open_dataset(
                source, engine="netcdf4", decode_timedelta=False, cache=False, create_default_indexes=False
            )
        except OSError, ValueError:
            raise InputError(f"{source}: cannot be read as netCDF; give a whole footprint file") from None
        with data:
            yield data
