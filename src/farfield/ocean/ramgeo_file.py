"""Read `ramgeo.in`. Values are taken as Fortran's list-directed input takes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farfield.files.errors import InputError
from farfield.files.text import read_lines
from farfield.ocean.options import MAX_DEPTH_M
from farfield.pe.pade import MAX_TERMS

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_NUMBER = re.compile(r"(?:(\d{1,3})\*)?([+-]?(?:\d+\.?\d*|\.\d+))(?:[edq]([+-]?\d+)|([+-]\d+))?(?:([/!#]).*)?", re.I)
# Wide enough for tank experiments and for false bottoms of air or rock.
_LIMITS = {
    "freq": (1e-3, 1e7),
    "zs": (1e-6, MAX_DEPTH_M),
    "zr": (0, 1e6),
    "rmax": (1e-6, 2e7),
    "dr": (1e-6, 2e7),
    "ndr": (1, 1e9),
    "zmax": (1e-6, 1e6),
    "dz": (1e-6, 1e6),
    "ndz": (1, 1e9),
    "zmplt": (0, 1e9),
    "c0": (100, 20_000),
    "np": (1, MAX_TERMS),
    "ns": (0, MAX_TERMS),
    "rs": (-1e30, 1e30),
    "range": (0, 1e9),
    "depth": (0, 1e6),
    "floor depth": (-1e4, 1e6),
    "water speed": (100, 20_000),
    "seabed speed": (100, 20_000),
    "density": (1e-3, 50),
    "attenuation": (0, 1000),
}
_WHOLE = ("ndr", "ndz", "np", "ns")
_UNITS = {"density": " g/cm³", "water speed": " m/s", "seabed speed": " m/s", "attenuation": " dB a wavelength"}


class ProfileSet(NamedTuple):
    """Each block is [depth, value][point]. In the last three, depth counts from the floor."""

    start_m: float
    water_speed: np.ndarray
    seabed_speed: np.ndarray
    density: np.ndarray
    attenuation: np.ndarray


@dataclass(frozen=True)
class Ramgeo:
    """The contents of a `ramgeo.in`. `floor` is [range, depth][point]; `path` names it in messages."""

    path: Path
    title: str
    frequency_hz: float
    source_depth_m: float
    receiver_depth_m: float
    range_m: float
    dr_m: float
    range_stride: int
    bottom_m: float
    dz_m: float
    depth_stride: int
    field_bottom_m: float
    reference_speed_m_s: float
    terms: int
    constraints: int
    constraint_range_m: float
    floor: np.ndarray
    sets: list[ProfileSet]

    @property
    def description(self) -> str:
        return f"{self.path.name}: {self.title}"


def read_ramgeo(path: str | Path) -> Ramgeo:
    path = Path(path)
    title, *lines = read_lines(path)
    records = _Records(path, lines)
    header = [
        *records.checked("freq", "zs", "zr"),
        *records.checked("rmax", "dr", "ndr"),
        *records.checked("zmax", "dz", "ndz", "zmplt"),
        *records.checked("c0", "np", "ns", "rs"),
    ]
    if min(header[12], 2) > header[11]:
        raise InputError(f"{records.where}: ns is {header[12]}, but there is one Padé term; set ns to 0 or 1")
    floor, sets, start_m = records.block("range", "floor depth"), [], 0.0
    while True:
        blocks = (records.block("depth", name) for name in ("water speed", "seabed speed", "density", "attenuation"))
        sets.append(ProfileSet(start_m, *blocks))
        if records.finished():
            return Ramgeo(path, title.strip(), *header, floor, sets)  # type: ignore[call-arg]
        (start_m,) = records.checked("range")
        if start_m < sets[-1].start_m:
            raise InputError(
                f"{records.where}: profiles at {start_m:g} m follow later ones; put them in order of range"
            )


def _has_decimal_commas(line: str, wanted: int) -> bool:
    """Fortran would take such a comma for a separator, and read wrong values without a word."""
    words = [word for word in line.replace(";", " ").split()[:wanted] if re.fullmatch(r"[-+\d.,]+", word)]
    return len(words) > 1 and any(re.fullmatch(r"-?\d+,\d+", word) for word in words)


class _Records:
    """A read starts on a new line, runs on over as many as it needs, and ignores the rest of its last."""

    def __init__(self, path: Path, lines: list[str]) -> None:
        numbered = enumerate((line.strip(" \t\x1a") for line in lines), start=2)
        self._lines = [(number, line) for number, line in numbered if line.strip(",;") and line[0] not in "!#%"]
        self._path, self._next, self._number = path, 0, 1

    @property
    def where(self) -> str:
        return f"{self._path}, line {self._number}"

    def finished(self) -> bool:
        return self._next == len(self._lines)

    def checked(self, *names: str) -> list:
        return [self._check(name, value) for name, value in zip(names, self._values(names), strict=False)]

    def block(self, axis: str, name: str) -> np.ndarray:
        points: list[tuple[float, float]] = []
        while True:
            position, value = tuple(self._values((axis, name)))
            if position < 0:
                if not points:
                    raise InputError(f"{self.where}: the {name} block is empty; give at least one {axis} and value")
                return np.array(points).T
            if points and position < points[-1][0]:
                raise InputError(
                    f"{self.where}: {axis} {position:g} follows {points[-1][0]:g} in the {name} block; "
                    "put it in order, or close the block with -1 -1"
                )
            points.append((self._check(axis, position), self._check(name, value)))

    def _check(self, name: str, value: float) -> float:
        low, high = _LIMITS[name]
        if not low <= value <= high or (name in _WHOLE and value % 1):
            kind, unit = "a whole number" if name in _WHOLE else "a value", _UNITS.get(name, "")
            raise InputError(f"{self.where}: {name} is {value:g}; give {kind} from {low:g} to {high:g}{unit}")
        return int(value) if name in _WHOLE else value

    def _values(self, names: tuple[str, ...]) -> Iterator[float]:
        values: list[float] = []
        while len(values) < len(names):
            if self.finished():
                raise InputError(
                    f"{self.where}: the file ends before {names[-1]} is complete; "
                    "restore its end, and close each block with -1 -1"
                )
            self._number, line = self._lines[self._next]
            self._next += 1
            if "," in line and _has_decimal_commas(line, len(names) - len(values)):
                raise InputError(f"{self.where}: {line!r} seems to have decimal commas; write decimal points")
            for word in _SEPARATOR.split(line.rstrip(",;")):
                match = _NUMBER.fullmatch(word)
                if match is None:
                    raise InputError(
                        f"{self.where}: {names[len(values)]} is {word!r}; give {' '.join(names)} as numbers"
                    )
                values += repeat(float(f"{match[2]}e{match[3] or match[4] or 0}"), int(match[1] or 1))
                if len(values) >= len(names) or match[5]:
                    break
        return iter(values[: len(names)])
