"""Read a simulation's shards as one whole, and join them into a dataset."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from farfield.factory.checksums import is_intact
from farfield.factory.settings import digest_of, recorded
from farfield.factory.shards import FAILED_SUFFIX, Shard, ShardFolder
from farfield.factory.simulation import Failure, too_many
from farfield.factory.store import SAMPLE, created, open_shard
from farfield.files.atomic import atomic_path, read_json
from farfield.files.errors import InputError
from farfield.files.provenance import provenance

_BLOCK_BYTES, _NAMED = 16_000_000, 5


def require_intact(paths: Iterable[Path]) -> None:
    if damaged := [str(path) for path in paths if not is_intact(path)]:
        named = ", ".join(damaged[:_NAMED]) + f" and {len(damaged) - _NAMED} more" * (len(damaged) > _NAMED)
        raise InputError(f"{named}: damaged since it was written; delete it, and snakemake will build it again")


def _failures_in(shard: Path) -> dict[tuple[int, int], Failure]:
    with open_shard(shard) as file:
        return {(each["site_index"], each["member"]): Failure(**each) for each in json.loads(file.failures)}


def recorded_failures(folder: ShardFolder) -> list[tuple[int, int]]:
    """The sites and members that some job failed on, and that no shard holds."""
    require_intact(map(folder.path_of, shards := folder.current()))
    failed = {shard: _failures_in(folder.path_of(shard)) for shard in shards}
    given_up = (read_json(folder.path_of(shard).with_suffix(FAILED_SUFFIX)) for shard in folder.current(FAILED_SUFFIX))
    tasks = {(each["site_index"], each["member"]) for listed in given_up for each in listed}.union(*failed.values())
    return [
        (site, member)
        for site, member in sorted(tasks)
        if not any(site in s.sites and member in s.members and (site, member) not in failed[s] for s in shards)
    ]


class Shards:
    """The current shards of a dataset. They may overlap, or reach beyond it. `counts` is the assembly's settings."""

    def __init__(self, folder: Path, simulation: Mapping[str, Any], counts: Mapping[str, Any]) -> None:
        self.simulation, self.folder, self.counts = simulation, ShardFolder(folder, simulation), counts
        self.sites, self.members = counts["sites"], counts["members"]
        self._at_site: dict[int, list[Shard]] = defaultdict(list)
        self._failed: dict[Shard, dict[tuple[int, int], Failure]] = {}
        self._open: tuple[Shard, netCDF4.Dataset] | None = None
        found = self.folder.finished(Shard(range(self.sites), range(self.members)))
        require_intact(map(self.folder.path_of, found))
        for shard in found:
            self._failed[shard] = _failures_in(self.folder.path_of(shard))
            for site in shard.sites:
                self._at_site[site].append(shard)
        self.failures = [each for site in range(self.sites) for each in self._sources(site) if type(each) is Failure]

    def _sources(self, site: int) -> list[Shard | Failure]:
        """For each member, a shard that holds it, or else why none does."""
        sources: list[Any] = [None] * self.members
        for shard in self._at_site[site]:
            for member in range(shard.members.start, min(shard.members.stop, self.members)):
                if not isinstance(sources[member], Shard):
                    sources[member] = self._failed[shard].get((site, member), shard)
        if None in sources:
            raise InputError(
                f"{self.folder.path}: no shard holds site {site}, member {sources.index(None)}; run snakemake again"
            )
        return sources

    def _file(self, shard: Shard) -> netCDF4.Dataset:
        if self._open is None or self._open[0] != shard:
            self.close()
            self._open = shard, open_shard(self.folder.path_of(shard))
        return self._open[1]

    def close(self) -> None:
        if self._open is not None:
            self._open[1].close()
        self._open = None

    def first(self) -> tuple[netCDF4.Dataset, int]:
        """One shard, for the layout that they all have, and the samples of each site and member."""
        shard = self._at_site[0][0]
        return self._file(shard), self._file(shard).dimensions[SAMPLE].size // shard.size

    def blocks(self, site: int, names: Iterable[str], members: int) -> Iterator[dict[str, np.ndarray]]:
        """A site's samples as they are stored, so many members at a time, less those that failed."""
        sources = list(enumerate(self._sources(site)))
        for first in range(0, self.members, members):
            parts = defaultdict(list)
            for shard, run in groupby(sources[first : first + members], key=lambda source: source[1]):
                if isinstance(shard, Shard):
                    file, held = self._file(shard), [member for member, _ in run]
                    rows = file.dimensions[SAMPLE].size // shard.size
                    start = (site - shard.sites.start) * len(shard.members) + held[0] - shard.members.start
                    for name in names:
                        parts[name].append(file[name][start * rows : (start + len(held)) * rows])
            if parts:
                yield {name: np.concatenate(arrays) for name, arrays in parts.items()}

    def attributes(self) -> dict[str, Any]:
        """Of the dataset. Its identity changes with the samples that it holds."""
        file, failures = self.first()[0], [*map(asdict, self.failures)]
        about = provenance(file.title, recorded(self.simulation, self.simulation["sites"].get("list", [])))
        about |= {"part": file.part, "comment": file.comment, "sites": self.sites, "members": self.members}
        left_out = [(each.site_index, each.member) for each in self.failures]
        return about | {"identity": digest_of([self.counts, left_out]), "failures": json.dumps(failures)}


@contextmanager
def assembling(
    folder: Path, simulation: Mapping[str, Any], counts: Mapping[str, Any], allowed_failures: int
) -> Iterator[Shards]:
    """Once the block has made the dataset, the shards of earlier settings are deleted."""
    shards = Shards(folder, simulation, counts)
    if len(shards.failures) > allowed_failures:
        raise too_many(shards.failures, allowed_failures, folder.parent)
    try:
        yield shards
    finally:
        shards.close()
    shards.folder.remove_superseded()


def join(shards: Shards, target: Path) -> None:
    """The file is written in the same pieces whatever the shards' size, so its very bytes do not depend on that."""
    about, (source, rows) = shards.attributes(), shards.first()
    with atomic_path(target) as partial, created(partial) as joined:
        joined.setncatts(about)
        names = _copy_layout(source, joined, (shards.sites * shards.members - len(shards.failures)) * rows)
        member_bytes = rows * sum(2 * math.prod(joined[name].shape[1:]) for name in names)  # most values take two
        first = 0
        for site in range(shards.sites):
            for block in shards.blocks(site, names, max(_BLOCK_BYTES // member_bytes, 1)):
                stop = first + len(block["site"])
                for name in names:
                    joined[name][first:stop] = block[name]
                first = stop


def _copy_layout(source: netCDF4.Dataset, joined: netCDF4.Dataset, samples: int) -> list[str]:
    """Returns the variables that run by sample. They are not compressed, so that training reads them quickly."""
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
    return [name for name, variable in source.variables.items() if SAMPLE in variable.dimensions]
