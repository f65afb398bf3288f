"""Write a large netCDF variable that is mostly zero.

The netCDF library would compress every zero, one thread at a time. Here each thread compresses only the tiles that hold
something, and HDF5 is handed the finished bytes.
"""

import zlib
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import xarray as xr

from farfield.files.atomic import atomic_path
from farfield.files.outputs import NETCDF_LOCK, write_netcdf

_TILE = 128


def write_mostly_zero(target: Path, result: xr.Dataset, name: str, fill_value: float) -> None:
    """The named variable is [layer, row, column], and is stored in single precision."""
    variable = result[name]
    shape = 1, *(min(size, _TILE) for size in variable.shape[1:])
    tiles = _compressed_tiles(variable.values, shape)
    with NETCDF_LOCK, atomic_path(target) as partial:
        write_netcdf(partial, result.drop_vars(name))
        with netCDF4.Dataset(partial, "a") as file:
            storage = {"compression": "zlib", "complevel": 1, "shuffle": False, "chunksizes": shape, "endian": "little"}
            file.createVariable(name, "<f4", variable.dims, fill_value=fill_value, **storage).setncatts(variable.attrs)  # type: ignore[call-overload]
        with h5py.File(partial, "r+") as file:
            stored = file[name].id
            for corner, data in tiles.items():
                stored.write_direct_chunk(corner, data)


def _compressed_tiles(values: np.ndarray, shape: tuple[int, ...]) -> dict[tuple[int, int, int], bytes]:
    empty, tiles = zlib.compress(np.zeros(shape, "<f4").data, 9), {}
    for layer, row in np.ndindex(len(values), -(-values.shape[1] // shape[1])):
        strip = values[layer, row * shape[1] : (row + 1) * shape[1]]
        filled = (strip != 0).any(axis=0)
        for column in range(0, len(filled), shape[2]):
            data = empty
            if filled[column : column + shape[2]].any():
                part, tile = strip[:, column : column + shape[2]], np.zeros(shape[1:], "<f4")
                tile[: len(part), : part.shape[1]] = part
                data = zlib.compress(tile.data, 1)
            tiles[layer, row * shape[1], column] = data
    return tiles
