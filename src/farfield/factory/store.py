"""Shards and datasets on disk: netCDF files whose samples run site by site, then member by member."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from farfield.factory.shards import Shard
from farfield.files.atomic import atomic_path
from farfield.files.errors import InputError
from farfield.files.provenance import require_readable

SAMPLE = "sample"
_FILL = np.iinfo(np.int16).min


@dataclass(frozen=True)
class Variable:
    """With a `step`, values are stored as 16-bit multiples of it, and NaN as missing."""

    dimensions: tuple[str, ...]
    dtype: Any
    long_name: str
    units: str = ""
    step: float | None = None
    compressed: bool = False


SAMPLE_IDENTITY = {
    "site": Variable((SAMPLE,), str, "name of the site"),
    "site_index": Variable((SAMPLE,), np.int32, "position of the site in its list or sequence"),
    "member": Variable((SAMPLE,), np.int32, "random realisation"),
}


def write_shard(
    target: Path,
    variables: Mapping[str, Variable],
    axes: Mapping[str, np.ndarray],
    samples: int,
    blocks: Iterable[Mapping[str, np.ndarray]],
    attributes: Mapping[str, Any],
) -> None:
    """Write blocks of samples as they come, so that memory does not grow with the shard."""
    with atomic_path(target) as partial, netCDF4.Dataset(partial, "w") as file:
        file.setncatts(dict(attributes))
        for name, size in {SAMPLE: samples, **{name: len(axis) for name, axis in axes.items()}}.items():
            file.createDimension(name, size)
        for name, spec in variables.items():
            packed = spec.step is not None
            options: dict[str, Any] = {"fill_value": _FILL if packed else None}
            if spec.compressed:
                chunk = [1, *(len(axes[axis]) for axis in spec.dimensions[1:])]
                options |= {"compression": "zlib", "complevel": 1, "chunksizes": chunk}
            variable = file.createVariable(name, spec.dtype, spec.dimensions, **options)
            variable.setncatts({"long_name": spec.long_name} | ({"units": spec.units} if spec.units else {}))
            if packed:
                variable.scale_factor = np.float32(spec.step)
            variable.set_auto_maskandscale(False)
        for name, axis in axes.items():
            file[name][:] = axis
        first = 0
        for block in blocks:
            stop = first + len(block["site"])
            for name, values in block.items():
                file[name][first:stop] = _packed(values, variables[name])
            first = stop


def _packed(values: np.ndarray, spec: Variable) -> np.ndarray:
    if spec.step is None:
        return values.astype(object) if spec.dtype is str else values
    return np.nan_to_num(np.clip(np.rint(values / spec.step), _FILL + 1, -_FILL - 1), nan=_FILL).astype(np.int16)


def require_complete(shards: Sequence[Path], sites: int, members: int, target: Path) -> None:
    held = np.zeros((sites, members), int)
    for shard in (Shard.named(path.stem) for path in shards):
        held[shard.sites.start : shard.sites.stop, shard.members.start : shard.members.stop] += 1
    if (held != 1).any():
        site, member = np.argwhere(held != 1)[0]
        raise InputError(f"{target}: site {site}, member {member} is in {held[site, member]} shards; give it in one")


def assemble(shards: Sequence[Path], sites: int, members: int, identity: str, target: Path) -> None:
    """Join shards into one dataset, a site at a time. The order of samples does not depend on the shards' size."""
    require_complete(shards, sites, members, target)
    with atomic_path(target) as partial, netCDF4.Dataset(partial, "w") as joined:
        for path in shards:
            shard = Shard.named(path.stem)
            with open_shard(path) as source:
                per_member = source.dimensions[SAMPLE].size // (len(shard.sites) * len(shard.members))
                if not joined.variables:
                    _copy_layout(source, joined, sites * members * per_member)
                    joined.setncatts({"sites": sites, "members": members, "identity": identity})
                length = per_member * len(shard.members)
                for offset, site in enumerate(shard.sites):
                    first = (site * members + shard.members[0]) * per_member
                    for name, variable in source.variables.items():
                        if SAMPLE in variable.dimensions:
                            joined[name][first : first + length] = variable[offset * length : (offset + 1) * length]


def _copy_layout(source: netCDF4.Dataset, joined: netCDF4.Dataset, samples: int) -> None:
    joined.setncatts(source.__dict__)
    for name, dimension in source.dimensions.items():
        joined.createDimension(name, samples if name == SAMPLE else dimension.size)
    for name, variable in source.variables.items():
        attributes = dict(variable.__dict__)
        copy = joined.createVariable(
            name, variable.dtype, variable.dimensions, fill_value=attributes.pop("_FillValue", None)
        )
        copy.setncatts(attributes)
        copy.set_auto_maskandscale(False)
        if SAMPLE not in variable.dimensions:
            copy[:] = variable[:]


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
    return file


class Dataset:
    """A dataset, read by rows. Open one with `open_dataset`."""

    def __init__(self, path: Path, file: netCDF4.Dataset) -> None:
        self.path, self._file = path, file
        self.attributes: dict[str, Any] = dict(file.__dict__)
        self.config: dict[str, Any] = json.loads(file.config)
        self.samples: int = file.dimensions[SAMPLE].size

    def require_part(self, part: str) -> None:
        if self.attributes["part"] != part:
            raise InputError(f"{self.path}: holds {self.attributes['part']} data; give a dataset of {part}")

    def whole(self, name: str) -> np.ndarray:
        """An axis, or a variable with a few values a sample."""
        return self._unpacked(name, self._file[name][:])

    def rows(self, name: str, rows: np.ndarray) -> np.ndarray:
        """A variable at rising sample numbers, read in contiguous runs."""
        variable = self._file[name]
        runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
        return self._unpacked(name, np.concatenate([variable[run[0] : run[-1] + 1] for run in runs]))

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
