"""Shards and datasets on disk: netCDF files whose samples run site by site, then member by member."""

import errno
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from farfield.files.errors import InputError
from farfield.files.outputs import NETCDF_LOCK
from farfield.files.provenance import require_readable

SAMPLE = "sample"
_FILL = np.iinfo(np.int16).min
_VALUES_A_READ, _CHUNK_CACHE_BYTES = 1_000_000, 2**20


@dataclass(frozen=True)
class Variable:
    """With a `step`, values are stored as 16-bit multiples of it. NaN fails a sample, unless `may_be_missing`."""

    dimensions: tuple[str, ...]
    dtype: Any
    long_name: str
    units: str = ""
    step: float | None = None
    compressed: bool = False
    may_be_missing: bool = False


SAMPLE_IDENTITY = {
    "site": Variable((SAMPLE,), str, "name of the site"),
    "site_index": Variable((SAMPLE,), np.int32, "position of the site in its list or sequence"),
    "member": Variable((SAMPLE,), np.int32, "random realisation"),
}


def sample_bytes(variables: Mapping[str, Variable], axes: Mapping[str, np.ndarray]) -> int:
    return sum(
        np.dtype(spec.dtype).itemsize * math.prod(len(axes[axis]) for axis in spec.dimensions[1:])
        for spec in variables.values()
        if SAMPLE in spec.dimensions
    )


@contextmanager
def created(path: Path) -> Iterator[netCDF4.Dataset]:
    try:
        with netCDF4.Dataset(path, "w") as file:
            yield file
    except (PermissionError, RuntimeError) as error:
        if "NetCDF" not in str(error) and not isinstance(error, PermissionError):
            raise
        # HDF5 does not pass on the system's reason.
        raise OSError(errno.EIO, "could not be written; check for a full disk or quota, and run again") from None


def write_samples(
    path: Path,
    variables: Mapping[str, Variable],
    axes: Mapping[str, np.ndarray],
    samples: int,
    blocks: Iterable[tuple[int, Mapping[str, np.ndarray]]],
    attributes: Mapping[str, Any],
) -> None:
    """Write `packed` blocks as they come, each with its first sample's number. The attributes are read last."""
    with created(path) as file:
        for name, size in {SAMPLE: samples, **{name: len(axis) for name, axis in axes.items()}}.items():
            file.createDimension(name, size)
        for name, spec in variables.items():
            options: dict[str, Any] = {"fill_value": None if spec.step is None else _FILL}
            if spec.compressed:
                chunk = [1, *(len(axes[axis]) for axis in spec.dimensions[1:])]
                options |= {"compression": "zlib", "complevel": 1, "chunksizes": chunk}
                options["chunk_cache"] = _CHUNK_CACHE_BYTES
            variable = file.createVariable(name, spec.dtype, spec.dimensions, **options)
            variable.setncatts({"long_name": spec.long_name} | ({"units": spec.units} if spec.units else {}))
            if spec.step is not None:
                variable.scale_factor = np.float32(spec.step)
            variable.set_auto_maskandscale(False)
        for name, axis in axes.items():
            file[name][:] = axis
        for first, block in blocks:
            with NETCDF_LOCK:
                for name, values in block.items():
                    file[name][first : first + len(values)] = values
        file.setncatts(dict(attributes))


def packed(values: np.ndarray, spec: Variable) -> np.ndarray:
    if spec.step is None:
        return values.astype(object if spec.dtype is str else spec.dtype, copy=False)
    return np.nan_to_num(np.clip(np.rint(values / spec.step), _FILL + 1, -_FILL - 1), nan=_FILL).astype(np.int16)


def open_shard(path: Path) -> netCDF4.Dataset:
    """Values come as they are stored."""
    try:
        file = netCDF4.Dataset(path.absolute())
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read as netCDF ({error.strerror}); check the path, or build it again"
        ) from None
    file.set_auto_maskandscale(False)
    if "format_version" not in file.ncattrs() or SAMPLE not in file.dimensions:
        file.close()
        raise InputError(f"{path}: not a Farfield dataset; give a dataset.nc that the workflow built")
    require_readable(path, file.format_version)
    for variable in file.variables.values():
        if variable.chunking() != "contiguous":  # each chunk is read once, so a larger cache would only fill memory
            variable.set_var_chunk_cache(_CHUNK_CACHE_BYTES)
    return file


class Dataset:
    """A dataset, read by rows. Open one with `open_dataset`."""

    def __init__(self, path: Path, file: netCDF4.Dataset) -> None:
        self.path, self._file = path, file
        self.attributes: dict[str, Any] = dict(file.__dict__)
        self.config: dict[str, Any] = json.loads(file.config)
        self.samples: int = file.dimensions[SAMPLE].size
        self.failures: list[dict[str, Any]] = json.loads(self.attributes.get("failures", "[]"))

    def sampled_variables(self) -> dict[str, netCDF4.Variable]:
        return {name: variable for name, variable in self._file.variables.items() if SAMPLE in variable.dimensions}

    def require_part(self, part: str) -> None:
        if self.attributes["part"] != part:
            raise InputError(f"{self.path}: holds {self.attributes['part']} data; give a dataset of {part}")

    def whole(self, name: str) -> np.ndarray:
        """An axis, or a variable with a few values a sample."""
        with NETCDF_LOCK:
            return self._unpacked(name, self._file[name][:])

    def rows(self, name: str, rows: np.ndarray) -> np.ndarray:
        """A variable at rising sample numbers, read in short contiguous runs."""
        with NETCDF_LOCK:
            variable, first = self._file[name], self._unpacked(name, self._file[name][:0])
        values = np.empty((len(rows), *first.shape[1:]), first.dtype)
        longest = max(_VALUES_A_READ // math.prod(first.shape[1:]), 1)
        edges = np.union1d(np.flatnonzero(np.diff(rows) != 1) + 1, [*range(0, len(rows), longest), len(rows)])
        for start, stop in pairwise(edges.astype(int).tolist()):
            with NETCDF_LOCK:
                values[start:stop] = self._unpacked(name, variable[rows[start] : rows[stop - 1] + 1])
        return values

    def _unpacked(self, name: str, stored: np.ndarray) -> np.ndarray:
        step = getattr(self._file[name], "scale_factor", None)
        if step is None:
            return stored
        values = stored * np.float32(step)
        values[stored == _FILL] = np.nan
        return values


@contextmanager
def open_dataset(path: Path) -> Iterator[Dataset]:
    with open_shard(path) as file:
        if "identity" not in file.ncattrs():
            raise InputError(f"{path}: is one shard; give the dataset.nc that joins them")
        yield Dataset(path, file)
