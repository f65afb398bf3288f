"""Frozen settings: each job reads one file, named by the hash of all that decides its result.

A change gives a new file, which is newer than every result, so Snakemake reruns just what depends on it, even
without its own records. Writing a file deletes its siblings, so that going back to earlier settings reruns too.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from farfield.files.atomic import read_json, write_json
from farfield.files.errors import InputError


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Stage:
    folder: Path
    content: dict[str, Any]

    @cached_property
    def digest(self) -> str:
        return digest_of(self.content)

    @property
    def path(self) -> Path:
        return self.folder / f"{self.digest}.json"

    def freeze(self) -> None:
        for sibling in frozen_in(self.folder):
            sibling.unlink()
        write_json(self.path, self.content)


def frozen_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9a-f]*.json"))


def read_settings(path: Path) -> dict[str, Any]:
    try:
        content = read_json(path)
    except ValueError:
        content = None
    if content is None or Stage(path.parent, content).path != path:
        raise InputError(f"{path}: does not match its hash; delete it, and change settings in the config instead")
    return content


def recorded(settings: Mapping[str, Any], sites: Iterable[Mapping[str, Any]] = ()) -> dict[str, Any]:
    """A simulation's settings as its dataset records them: files by name and checksum, without their folders."""

    def bare(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(bare, value)]
        return Path(value).name if isinstance(value, str) and value in settings["checksums"] else value

    checksums = defaultdict(list, {site["name"]: sorted(site["checksums"].values()) for site in sites if site["file"]})
    for path, digest in sorted(settings["checksums"].items()):
        checksums[Path(path).name].append(digest)
    versions = {key: value for key, value in settings.items() if key.endswith("code_version")}
    return {key: bare(value) for key, value in settings["recipe"].items()} | {"input_sha256": {**checksums}} | versions
