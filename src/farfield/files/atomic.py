"""Files appear whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_PARTIAL = ".partial-"


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, with the same suffix, and rename it if the block succeeds."""
    with partial_beside(target) as partial:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # or a crash of the machine could keep the name and lose the bytes
        partial.replace(target)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """The same for a folder. One that exists keeps its other files."""
    with partial_beside(target) as partial:
        partial.mkdir()
        yield partial
        if target.is_dir():
            shutil.copytree(partial, target, dirs_exist_ok=True)
        else:
            partial.rename(target)


@contextmanager
def partial_beside(target: Path) -> Iterator[Path]:
    """A hidden path that is gone after the block."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.parent / f"{_PARTIAL}{uuid.uuid4().hex[:12]}{target.suffix}"
    try:
        yield partial
    except OSError as error:
        if error.errno and (error.filename is None or _PARTIAL in str(error.filename)):
            error.filename = str(target)
        raise
    finally:
        _remove(partial)


def checkpoint_beside(target: Path) -> Path:
    return target.with_suffix(".checkpoint")


def remove_partials(folder: Path) -> None:
    """Clear what killed writers left. Nothing may be writing to the folder."""
    for partial in folder.glob(f"{_PARTIAL}*"):
        _remove(partial)


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
