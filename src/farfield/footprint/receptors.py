"""Where and when the air is measured: a point, or a column with its averaging kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from farfield.earth.places import require_place
from farfield.files.errors import InputError, require_between
from farfield.files.times import parse_time
from farfield.footprint.options import HIGHEST_RECEPTOR_M

_NEAR_DEG = 5


@dataclass(frozen=True)
class AveragingKernel:
    """An instrument's sensitivity against pressure. Beyond the ends it keeps their values."""

    pressure_hpa: tuple[float, ...]
    sensitivity: tuple[float, ...]

    def at(self, pressure_pa: np.ndarray) -> np.ndarray:
        order = np.argsort(self.pressure_hpa)
        return np.interp(pressure_pa / 100, np.take(self.pressure_hpa, order), np.take(self.sensitivity, order))


@dataclass(frozen=True)
class Receptor:
    """With `column_top_m` it is the column from `height_m` up to there. Heights are above ground unless marked."""

    latitude: float
    longitude: float
    height_m: float
    time: datetime
    above_sea_level: bool = False
    column_top_m: float | None = None
    averaging_kernel: AveragingKernel | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "time", parse_time(self.time, "the receptor's time"))
        require_place(self.latitude, self.longitude, "the receptor's")
        lowest_m = -500 if self.above_sea_level else 0
        require_between("the receptor's height", self.height_m, lowest_m, HIGHEST_RECEPTOR_M, "m")
        if self.column_top_m is not None:
            require_between("the column's top", self.column_top_m, self.height_m + 1, HIGHEST_RECEPTOR_M, "m")
        elif self.averaging_kernel is not None:
            raise InputError("an averaging kernel belongs to a column; give the column's top too")

    @property
    def name(self) -> str:
        """As STILT names a simulation. It marks a column with X."""
        height = f"{self.height_m:.10g}{'asl' * self.above_sea_level}" if self.column_top_m is None else "X"
        time = f"{self.time:%Y%m%d%H%M}" + (f"{self.time:%S}" if self.time.second else "")
        return f"{time}_{round((self.longitude + 180) % 360 - 180, 8):.10g}_{self.latitude:.10g}_{height}"


def require_list(receptors: Sequence[Receptor]) -> None:
    if isinstance(receptors, Receptor):
        raise InputError("receptors is one Receptor; give a list of them, as [receptor]")


def neighbours_together(receptors: Sequence[Receptor]) -> list[int]:
    """An order in which each receptor finds much of its weather already read."""
    keys = [(each.latitude // _NEAR_DEG, each.longitude % 360 // _NEAR_DEG, each.time) for each in receptors]
    return sorted(range(len(keys)), key=keys.__getitem__)
