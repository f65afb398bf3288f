"""Write and read a large netCDF variable that is mostly zero.

The netCDF library would compress and unpack every zero, one thread at a time. Here only the tiles that hold something
are worked on, and HDF5 handles finished bytes.
"""

import zlib
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import xarray as xr

from farfield.files.atomic import atomic_path
from farfield.files.outputs import NETCDF_LOCK, netcdf_holding

_TILE = 128


def write_mostly_zero(target: Path, result: xr.Dataset, name: str, fill_value: float, **replaced: xr.Variable) -> None:
    """The named variable is [layer, row, column], with coordinates, and is stored in single precision."""
    variable = result.variables[name]
    shape = 1, *(min(size, _TILE) for size in variable.shape[1:])
    tiles = _compressed_tiles(variable.values, shape)
    with atomic_path(target) as partial:
        with netcdf_holding(partial, result, **replaced | {name: None}) as file:
            storage = {"compression": "zlib", "complevel": 1, "shuffle": False, "chunksizes": shape, "endian": "little"}
            file.createVariable(name, "<f4", variable.dims, fill_value=fill_value, **storage).setncatts(variable.attrs)  # type: ignore[call-overload]
        with NETCDF_LOCK, h5py.File(partial, "r+") as file:
            stored = file[name].id
            for corner, data in tiles.items():
                stored.write_direct_chunk(corner, data)


@cache
def _empty_tile(shape: tuple[int, ...]) -> bytes:
    return zlib.compress(np.zeros(shape, "<f4").data, 9)


def _compressed_tiles(values: np.ndarray, shape: tuple[int, ...]) -> dict[tuple[int, int, int], bytes]:
    empty, tiles = _empty_tile(shape), {}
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


def read_mostly_zero(path: Path, name: str) -> np.ndarray:
    """A compressed variable as it is stored. Tiles with the bytes of one that was empty are passed over."""
    with h5py.File(path, "r") as file:
        variable, empty, corners = file[name], set(), []
        values = np.zeros(variable.shape, variable.dtype)
        variable.id.chunk_iter(lambda chunk: corners.append(chunk.chunk_offset))
        for corner in corners:
            if (stored := variable.id.read_direct_chunk(corner)) not in empty:
                tile = tuple(slice(first, first + size) for first, size in zip(corner, variable.chunks, strict=True))
                values[tile] = part = variable[tile]
                if part.shape == variable.chunks and not part.any():
                    empty.add(stored)
    return values
