"""Frozen settings: each job reads one file, named by the hash of all that decides its result.

A change gives a new file, which is newer than every result, so Snakemake reruns just what depends on it, even
without its own records. Writing a file deletes its siblings, so that going back to earlier settings reruns too.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from farfield.files.atomic import write_json
from farfield.files.errors import InputError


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


def checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def require_unchanged(checksums: Mapping[str, str]) -> None:
    for path, expected in checksums.items():
        if checksum(Path(path)) != expected:
            raise InputError(f"{path}: changed after the build was planned; run snakemake again")
