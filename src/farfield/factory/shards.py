"""Shards: blocks of sites and members. A shard's name says what it holds, and ends in a hash of what decides it.

So a shard on disk is current or not by its name alone, and a build only has to fill the gaps among current ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from farfield.factory.config import ShardSize
from farfield.factory.settings import digest_of, recorded
from farfield.files.errors import InputError

MOST_SHARDS = 100_000
FAILED_SUFFIX = ".failed.json"  # of the list that a job leaves in place of its shard when too many samples fail
_NAME = re.compile(r"sites-(\d+)-(\d+)_members-(\d+)-(\d+)(?:_([0-9a-f]+))?")


@dataclass(frozen=True)
class Shard:
    sites: range
    members: range
    digest: str = field(default="", compare=False)

    @property
    def name(self) -> str:
        held = f"sites-{self.sites[0]:05d}-{self.sites[-1]:05d}_members-{self.members[0]}-{self.members[-1]}"
        return f"{held}_{self.digest}".rstrip("_")

    @property
    def size(self) -> int:
        return len(self.sites) * len(self.members)

    @classmethod
    def named(cls, name: str) -> Shard:
        match = _NAME.fullmatch(name)
        if match is None:
            raise InputError(f"{name}: not a shard's name; write it as sites-00000-00015_members-0-9")
        first_site, last_site, first_member, last_member = map(int, match.groups()[:4])
        return cls(range(first_site, last_site + 1), range(first_member, last_member + 1), match[5] or "")

    def within(self, other: Shard) -> Shard:
        return Shard(_common(self.sites, other.sites), _common(self.members, other.members))

    def without(self, other: Shard) -> list[Shard]:
        common = self.within(other)
        if not common.size:
            return [self]
        around = [
            Shard(range(self.sites.start, common.sites.start), self.members),
            Shard(common.sites, range(self.members.start, common.members.start)),
            Shard(common.sites, range(common.members.stop, self.members.stop)),
            Shard(range(common.sites.stop, self.sites.stop), self.members),
        ]
        return [part for part in around if part.size]


def is_shard(path: Path) -> bool:
    return path.suffix == ".nc" and _NAME.fullmatch(path.stem) is not None


def _common(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


class ShardFolder:
    """The shards of one simulation, whose frozen settings are given."""

    def __init__(self, path: Path, simulation: Mapping[str, Any]) -> None:
        self.path, self._listed = path, simulation["sites"].get("list", [])
        self._recipe = digest_of([simulation["part"], recorded(simulation), simulation["sites"].get("grid_step_deg")])
        self._digests: dict[range, str] = {}

    def digest(self, sites: range) -> str:
        """Of all that decides these sites' values. Counts, other sites and the folders of files have no part in it."""
        if sites not in self._digests:
            listed = self._listed[sites.start : sites.stop]
            bare = [site | {"file": None, "checksums": [*site["checksums"].values()]} for site in listed]
            self._digests[sites] = digest_of([self._recipe, bare])[:12]
        return self._digests[sites]

    def path_of(self, shard: Shard) -> Path:
        return self.path / f"{Shard(shard.sites, shard.members, self.digest(shard.sites)).name}.nc"

    def current(self, suffix: str = ".nc") -> list[Shard]:
        names = (path.name.removesuffix(suffix) for path in sorted(self.path.glob(f"sites-*{suffix}")))
        shards = [Shard.named(name) for name in names if _NAME.fullmatch(name)]
        return [shard for shard in shards if shard.digest == self.digest(shard.sites)]

    def finished(self, whole: Shard) -> list[Shard]:
        """The current shards that hold some of the `whole`."""
        return [shard for shard in self.current() if shard.within(whole).size]

    def remove_superseded(self) -> None:
        """With the lists of jobs that gave up, as others have since done their work."""
        current = {*map(self.path_of, self.current())}
        for path in [*self.path.glob("sites-*")]:
            if path.name.endswith(FAILED_SUFFIX) or (is_shard(path) and path not in current):
                path.unlink()


def require_few_enough(whole: Shard, size: ShardSize, name: str) -> None:
    count = len(whole.sites[:: size.sites]) * len(whole.members[:: size.members])
    if count > MOST_SHARDS:
        raise InputError(f"{name}: makes {count:,} shards, over {MOST_SHARDS:,}; raise shard.sites or shard.members")


def missing_shards(whole: Shard, size: ShardSize, finished: Iterable[Shard] = ()) -> list[Shard]:
    """Blocks of the given size, less what is finished."""
    touching = defaultdict(list)
    for shard in finished:
        held = shard.within(whole)
        for site in range(held.sites.start - held.sites.start % size.sites, held.sites.stop, size.sites):
            for member in range(held.members.start // size.members * size.members, held.members.stop, size.members):
                touching[site, member].append(held)
    missing = []
    for site in whole.sites[:: size.sites]:
        for member in whole.members[:: size.members]:
            gaps = [Shard(range(site, site + size.sites), range(member, member + size.members)).within(whole)]
            for held in touching.get((site, member), ()):
                gaps = [part for gap in gaps for part in gap.without(held)]
            missing += gaps
    return missing
