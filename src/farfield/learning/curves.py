"""Each epoch's losses and speed, as a table and for TensorBoard."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from tensorboardX import SummaryWriter

from farfield.files.atomic import write_text


class Curves:
    """Starts anew from the epochs of a checkpoint, so that a resumed training repeats none."""

    def __init__(self, folder: Path, epochs: Sequence[dict[str, float]]) -> None:
        for earlier in folder.glob("events.out.tfevents.*"):
            earlier.unlink()
        self._folder, self._events, self._written = folder, SummaryWriter(str(folder.absolute())), 0
        self.update(epochs)

    def update(self, epochs: Sequence[dict[str, float]]) -> None:
        for number, epoch in enumerate(epochs[self._written :], start=self._written + 1):
            for name, value in epoch.items():
                self._events.add_scalar(name, value, number)
        self._events.flush()
        self._written = len(epochs)
        table = io.StringIO()
        rows = csv.DictWriter(table, ["epoch", *(epochs[0] if epochs else ())], lineterminator="\n")
        rows.writeheader()
        rows.writerows({"epoch": number} | epoch for number, epoch in enumerate(epochs, start=1))
        write_text(self._folder / "curves.csv", table.getvalue())

    def close(self) -> None:
        self._events.close()
