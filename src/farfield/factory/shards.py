"""Shards: fixed blocks of sites and members. A shard's name says what it holds, so counts can grow around it."""

import re
from dataclasses import dataclass

from farfield.factory.config import ShardSize
from farfield.files.errors import InputError

SHARD_PATTERN = r"sites-(\d+)-(\d+)_members-(\d+)-(\d+)"


@dataclass(frozen=True)
class Shard:
    sites: range
    members: range

    @property
    def name(self) -> str:
        return f"sites-{self.sites[0]:05d}-{self.sites[-1]:05d}_members-{self.members[0]}-{self.members[-1]}"

    @classmethod
    def named(cls, name: str) -> "Shard":
        match = re.fullmatch(SHARD_PATTERN, name)
        if match is None:
            raise InputError(f"{name}: not a shard's name; write it as sites-00000-00015_members-0-9")
        first_site, last_site, first_member, last_member = map(int, match.groups())
        return cls(range(first_site, last_site + 1), range(first_member, last_member + 1))


def plan_shards(sites: int, members: int, size: ShardSize) -> list[Shard]:
    return [
        Shard(range(site, min(site + size.sites, sites)), range(member, min(member + size.members, members)))
        for site in range(0, sites, size.sites)
        for member in range(0, members, size.members)
    ]
