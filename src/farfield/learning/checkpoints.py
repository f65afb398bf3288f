"""The state of an unfinished training, kept so that the next attempt goes on from there."""

import pickle
import sys
import time
import zipfile
from pathlib import Path
from typing import Any

import torch

from farfield.files.atomic import atomic_path

_LEAST_GAP_S, _GAP_IN_SAVES = 1.0, 50  # so saving takes under 2 % of the time


class Checkpoint:
    """`identity` stands for the settings and the data. A state with another is of no use, and is passed over."""

    def __init__(self, path: Path, identity: str) -> None:
        self.path, self._identity = path, identity
        self._due_s = time.monotonic() + _LEAST_GAP_S

    def due(self) -> bool:
        return time.monotonic() >= self._due_s

    def save(self, state: dict[str, Any]) -> None:
        start_s = time.monotonic()
        with atomic_path(self.path) as partial, partial.open("wb") as file:
            torch.save(state | {"identity": self._identity}, file)
        self._due_s = time.monotonic() + max(_LEAST_GAP_S, _GAP_IN_SAVES * (time.monotonic() - start_s))

    def load(self) -> dict[str, Any]:
        """Empty if there is nothing to go on from. Only tensors and plain values are read, so no code runs."""
        if not self.path.exists():
            return {}
        try:
            with zipfile.ZipFile(self.path) as archive:
                if archive.testzip():  # torch does not check the CRCs that it writes
                    raise zipfile.BadZipFile
            state = torch.load(self.path, "cpu", weights_only=True)
        except pickle.UnpicklingError, RuntimeError, zipfile.BadZipFile:
            print(f"{self.path}: is damaged, so training starts again", file=sys.stderr)
            return {}
        return state if state.get("identity") == self._identity else {}
