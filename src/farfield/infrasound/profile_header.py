"""What the columns of an NCPAprop or G2S profile mean."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from farfield.files.errors import InputError
from farfield.files.text import parse_number

MAX_GROUND_M = 9000.0
# Each unit's spellings, the usual one first, and (scale, offset) to SI or to degrees clockwise from north.
_LENGTH = {("km", "kilometers"): (1000.0, 0.0), ("m", "meters"): (1.0, 0.0)}
_SPEED = {
    ("m/s", "mps", "mpers", "meterspersecond"): (1.0, 0.0),
    ("km/s", "kmps", "kmpers", "kilometerspersecond"): (1000.0, 0.0),
}
_TEMPERATURE = {
    ("k", "degk", "degreesk", "kelvin"): (1.0, 0.0),
    ("c", "degc", "degreesc", "celsius", "centigrade"): (1.0, 273.15),
    ("f", "degf", "degreesf", "fahrenheit"): (5 / 9, 459.67 * 5 / 9),
}
_PRESSURE = {
    ("pa", "pascal", "pascals"): (1.0, 0.0),
    ("mbar", "millibar", "millibars", "hpa", "hectopascals"): (100.0, 0.0),
    ("atm", "atmospheres"): (101325.0, 0.0),
}
_DENSITY = {
    ("kg/m3", "kgpm3", "kilogramspercubicmeter"): (1.0, 0.0),
    ("g/cm3", "gpcm3", "gramspercubiccentimeter"): (1000.0, 0.0),
}
_DIRECTION = {
    ("azimuth", "deg", "degrees", "degcwfromn", "degreesclockwisefromnorth"): (1.0, 0.0),
    ("degccwfrome", "degreescounterclockwisefromeast"): (-1.0, 90.0),
}
_UNITS: dict[str, dict] = {
    "Z": _LENGTH,
    "Z0": _LENGTH,
    "T": _TEMPERATURE,
    "P": _PRESSURE,
    "RHO": _DENSITY,
    "WD": _DIRECTION,
    **dict.fromkeys(("U", "V", "WS", "C0", "CEFF"), _SPEED),
}
_FIELD = re.compile(r"(\w+)\s*(?:[(\[]([^)\]]*)[)\]])?")
_G2S_FIELDS = "Z(km), T(K), U(m/s), V(m/s), R(g/cm3), P(mbar)"


@dataclass(frozen=True)
class Column:
    index: int
    scale: float
    offset: float


@dataclass
class Header:
    """Columns by tag, and the ground's altitude if the file gives it. Tags that the solver never uses are left out."""

    columns: dict[str, Column] = field(default_factory=dict)
    ground_m: float | None = None

    def add(self, tag: str, index: int, unit: str, where: str) -> None:
        tag = _standard_tag(tag)
        if tag not in _UNITS:
            return
        if tag in self.columns or any(column.index == index for column in self.columns.values()):
            raise InputError(f"{where}: {tag} or column {index + 1} is described twice; keep one")
        self.columns[tag] = Column(index, *_conversion(tag, unit, where))


def parse_header(path: Path, lines: list[str]) -> Header:
    """Read `#%` lines, or else a `# Fields` line or a row of `tag(unit)`. As in ePape, Z0 outranks `Ground Height`."""
    tagged, ground, fields = Header(), None, None
    for number, line in enumerate(lines, start=1):
        if "#" not in line and "z" not in line and "Z" not in line:  # a row of numbers
            continue
        where, line = f"{path}, line {number}", line.replace('"', "").strip(" \t,;")
        if line.startswith("#%"):
            _read_tag_line(tagged, line[2:], where)
        elif match := re.match(r"#\s*ground\s+height\s*=\s*(\S+)\s*(k?m\b)?", line, re.IGNORECASE):
            ground = match[1], match[2] or "km", where
        elif match := re.match(r"#\s*fields\s*=\s*\[?(.*?)\]?$", line, re.IGNORECASE):
            fields = match[1], where
        elif fields is None and _lists_other_columns(line):
            fields = line, where
    if tagged.ground_m is None and ground is not None:
        tagged.ground_m = _ground_m(*ground)
    if not tagged.columns and fields is not None:
        _read_fields(tagged, *fields)
    return tagged


def _lists_other_columns(line: str) -> bool:
    """Whether a line names the columns. G2S's own names without units tell nothing that its values do not."""
    entries = _FIELD.findall(line)
    tags = [_standard_tag(tag) for tag, _ in entries]
    if len(tags) < 4 or "Z" not in tags or sum(tag in _UNITS for tag in tags) < len(tags) - 1:
        return False
    return any(unit for _, unit in entries) or tags != list(g2s_columns())


def g2s_columns() -> dict[str, Column]:
    header = Header()
    _read_fields(header, _G2S_FIELDS, "G2S")
    return header.columns


def _standard_tag(tag: str) -> str:
    return "RHO" if tag.upper() == "R" else tag.upper()


def _read_tag_line(header: Header, text: str, where: str) -> None:
    match = re.fullmatch(r"\s*(\d+)[\s,;]+(\w+)[\s,;]*(.*)", text)
    if match is None:
        raise InputError(f"{where}: cannot read this header line; write it as `#% column, tag, unit`")
    index, tag, rest = int(match[1]), match[2], match[3]
    if index > 0:
        header.add(tag, index - 1, rest, where)
    elif tag.upper() == "Z0":
        unit, value = [*re.split(r"[\s,;]+", rest, maxsplit=1), ""][:2]
        header.ground_m = _ground_m(value, unit, where)


def _read_fields(header: Header, text: str, where: str) -> None:
    for index, (tag, unit) in enumerate(_FIELD.findall(text)):
        header.add(tag, index, unit, where)


def _ground_m(value: str, unit: str, where: str) -> float:
    scale, _ = _conversion("Z0", unit, where)
    try:
        ground_m = parse_number(value) * scale
    except ValueError:
        ground_m = math.nan
    if not -1000 <= ground_m <= MAX_GROUND_M:
        raise InputError(f"{where}: the ground altitude is {value!r} {unit}; give a number from -1 to 9 km")
    return ground_m


def _conversion(tag: str, unit: str, where: str) -> tuple[float, float]:
    plain = re.sub(r"[\s^°]", "", unit.lower().replace("³", "3").replace("metre", "meter"))
    for spellings, conversion in _UNITS[tag].items():
        if plain in spellings:
            return conversion
    known = ", ".join(spellings[0] for spellings in _UNITS[tag])
    problem = f"unknown unit {unit.strip()!r}" if plain else "no unit"
    raise InputError(f"{where}: {problem} for {tag}; use one of {known}")
