"""Frozen settings: each job reads one file, named by the hash of all that decides its result.

A change gives a new file, which is newer than every result, so Snakemake reruns just what depends on it, even
without its own records. Writing a file deletes its siblings, so that going back to earlier settings reruns too.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from farfield.files.atomic import write_json
from farfield.files.errors import InputError

_SAMPLED_BLOCKS, _BLOCK_BYTES = 64, 65_536


@dataclass(frozen=True)
class Stage:
    folder: Path
    content: dict[str, Any]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.content, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def path(self) -> Path:
        return self.folder / f"{self.digest}.json"

    def freeze(self) -> None:
        for sibling in self.folder.glob("*.json"):
            sibling.unlink()
        write_json(self.path, self.content)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        content = None
    if content is None or Stage(path.parent, content).path != path:
        raise InputError(f"{path}: does not match its hash; delete it, and change settings in the config instead")
    return content


def checksum(path: Path, sampled: bool = False) -> str:
    """`sampled` reads only a large file's size and blocks spread through it, as an archive may hold terabytes."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            if not sampled or size <= _SAMPLED_BLOCKS * _BLOCK_BYTES:
                return hashlib.file_digest(file, "sha256").hexdigest()
            digest = hashlib.sha256(str(size).encode())
            for block in range(_SAMPLED_BLOCKS):
                file.seek((size - _BLOCK_BYTES) * block // (_SAMPLED_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
            return digest.hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def require_unchanged(checksums: Mapping[str, str], sampled: bool = False) -> None:
    for path, expected in checksums.items():
        if checksum(Path(path), sampled) != expected:
            raise InputError(f"{path}: changed after the build was planned; run snakemake again")


def recorded(settings: Mapping[str, Any], path_keys: Iterable[str]) -> dict[str, Any]:
    """A simulation's settings as its dataset records them: files by name and checksum, without their folders."""

    def bare(value: Any) -> Any:
        return [*map(bare, value)] if isinstance(value, list) else Path(value).name if isinstance(value, str) else value

    sites = {
        site["name"]: sorted(site["checksums"].values()) for site in settings["sites"].get("list", []) if site["file"]
    }
    checksums = sites | {Path(path).name: [digest] for path, digest in settings["checksums"].items()}
    recipe = settings["recipe"] | {key: bare(settings["recipe"][key]) for key in path_keys}
    return recipe | {"input_sha256": checksums, "code_version": settings["code_version"]}
