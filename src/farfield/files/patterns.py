"""Paths as users give them: files, glob patterns and folders."""

import glob
from collections.abc import Iterable
from pathlib import Path

from farfield.files.errors import InputError


def matching_files(patterns: str | Path | Iterable[str | Path], name: str, in_folder: str | None = None) -> list[Path]:
    """Sorted, and each once. A folder stands for its files that match `in_folder`, and is refused without that."""
    paths: set[Path] = set()
    for pattern in [patterns] if isinstance(patterns, str | Path) else patterns:
        path = Path(pattern).expanduser()
        if path.is_dir() and in_folder is None:
            raise InputError(f"{name}: {str(pattern)!r} is a folder; give a pattern such as {str(path / '*.met')!r}")
        wanted = f"{glob.escape(str(path))}/{in_folder}" if path.is_dir() else str(path)
        matches = [path] if path.is_file() else map(Path, glob.glob(wanted, recursive=True))  # noqa: PTH207
        files = {match for match in matches if match.is_file()}
        if not files:
            raise InputError(f"{name}: no file matches {wanted!r}; relative paths start from {Path.cwd()}")
        paths |= files
    if not paths:
        raise InputError(f"{name}: no files are given; give at least one")
    return sorted(paths)
