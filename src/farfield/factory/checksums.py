"""Recognise users' input files, and our own shards, by their contents."""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from farfield.files.atomic import write_text
from farfield.files.errors import InputError

RECORDS = Path(".snakemake/farfield")  # nothing here is needed for a right result
_REMEMBERED_BYTES, _ANNOUNCED_BYTES = 4_000_000, 1_000_000_000
_SEAL, _DIGEST_BYTES = b"\nFarfield SHA-256 ", 64


def full_path(path: str | Path) -> str:
    """One spelling, which also holds on a worker in another folder. Links are kept, as their names may matter."""
    return os.path.abspath(Path(path).expanduser())  # noqa: PTH100


def checksums_of(paths: Iterable[str | Path]) -> dict[str, str]:
    return {full_path(path): checksum(Path(path).expanduser()) for path in paths}


def checksum(path: Path) -> str:
    """A large file is read once, and again only when its size or times change, as an archive may hold terabytes."""
    try:
        status = path.stat()
        if status.st_size < _REMEMBERED_BYTES:
            return _sha256(path)
        state = repr((full_path(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        note = RECORDS / "checksums" / hashlib.sha256(state.encode()).hexdigest()
        if note.exists():
            return note.read_text(encoding="utf-8")
        if status.st_size > _ANNOUNCED_BYTES:
            print(f"reading {path} for its checksum, once", file=sys.stderr)
        digest = _sha256(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    write_text(note, digest)
    return digest


def require_unchanged(checksums: Mapping[str, str]) -> None:
    for path, expected in checksums.items():
        if checksum(Path(path)) != expected:
            raise InputError(f"{path}: changed after the build was planned; run snakemake again")


def seal(path: Path) -> None:
    """Append the file's checksum, which netCDF's readers pass over."""
    digest = _sha256(path)
    with path.open("ab") as file:
        file.write(_SEAL + digest.encode())


def is_intact(path: Path) -> bool:
    """Whether a sealed file is as it was written. Damage can crash HDF5, so this is asked before it is opened."""
    digest, left = hashlib.sha256(), path.stat().st_size - len(_SEAL) - _DIGEST_BYTES
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, 2**20))):
            digest.update(block)
            left -= len(block)
        return file.read() == _SEAL + digest.hexdigest().encode()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
