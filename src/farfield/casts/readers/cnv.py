"""Sea-Bird's converted CTD files."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from farfield.casts.cast import SALINITY, SPEED, TEMPERATURE, Cast
from farfield.casts.readers.fields import angle_deg, numbers, salinity_from
from farfield.files.errors import InputError

MARK = re.compile(r"^\* *Sea-?Bird|^# (nquan|name 0) =", re.I | re.M)
_WIDTH = 11  # of a column; neighbours can touch
_IPTS_68_OVER_ITS_90 = 1.00024
_MS_CM = {"S/m": 10, "mS/cm": 1, "uS/cm": 0.001}
_NAMES = (r"dep[SF]M", r"pr(?:[DdS]?M|50M)?", r"sv[CDW]M")
# Temperature, salinity and conductivity, of the first sensors and of the second.
_SENSORS = (
    (r"t(0|v2|4)(90|68)C?", "sal00", r"c(ond)?0[mu]?S/c?m"),
    (r"t1(90|68)C?", "sal11", r"c(ond)?1[mu]?S/c?m"),
)


def read(path: Path, lines: list[str]) -> Iterator[Cast]:
    end = next((number for number, line in enumerate(lines) if line.startswith("*END*")), None)
    header = "\n".join(lines[:end])
    names = re.findall(r"^# name \d+ = ([^:\n]*)", header, re.M)
    if end is None or not names or re.search(r"^# file_type = binary", header, re.M):
        raise InputError(f"{path}: is not a converted ASCII file; make a .cnv with Sea-Bird's Data Conversion")
    width = _WIDTH * len(names)
    rows = [
        " ".join(line[first : first + _WIDTH] for first in range(0, width, _WIDTH))
        if len(line.rstrip()) == width and len(line.split()) < len(names)
        else line
        for line in lines[end + 1 :]
    ]
    table = numbers(path, rows, end + 2, range(len(names)))
    table[table == float(_stated(header, "# bad_flag") or "-9.990e-29")] = np.nan

    def column(pattern: str) -> tuple[str, np.ndarray] | None:
        return next(((name, row) for name, row in zip(names, table, strict=True) if re.fullmatch(pattern, name)), None)

    # The flag column marks a ship's heave, but often a whole upcast too. Cleaning finds both by their depths.
    depth, pressure, speed = map(column, _NAMES)
    if not (vertical := depth or pressure):
        raise InputError(f"{path}: has no column of depth in m or pressure in dbar; convert it again with one")
    first, second = (_sensors(vertical[1], *map(column, patterns)) for patterns in _SENSORS)
    values = first or second or ({SPEED: speed[1]} if speed else {})
    yield Cast(
        path,
        vertical[1],
        values,
        _start_time(header),
        _position(header, "lat", "NS"),
        _position(header, "lon", "EW"),
        in_dbar=depth is None,
        format="Sea-Bird cnv",
        spare=second if first else {},
    )


def _sensors(vertical: np.ndarray, *columns: tuple[str, np.ndarray] | None) -> dict[str, np.ndarray]:
    temperature, salinity, conductivity = columns
    if temperature is None:
        return {}
    values = {TEMPERATURE: temperature[1] / (_IPTS_68_OVER_ITS_90 if "68" in temperature[0] else 1)}
    if salinity:
        values[SALINITY] = salinity[1]
    elif conductivity:
        unit = _MS_CM[re.split("[01]", conductivity[0])[1]]
        values[SALINITY] = salinity_from(unit * conductivity[1], values[TEMPERATURE], vertical)
    return values


def _stated(header: str, key: str) -> str | None:
    match = re.search(rf"^{key}\s*=\s*([^[\n]*)", header, re.M)
    return match and match[1].strip()


def _start_time(header: str) -> datetime | None:
    try:
        return datetime.strptime(_stated(header, "# start_time") or "", "%b %d %Y %H:%M:%S")
    except ValueError:
        return None


def _position(header: str, axis: str, letters: str) -> float | None:
    """The navigator's, or else what the operator typed."""
    for pattern in (
        rf"^\* NMEA {axis}\w* *=(.*)",
        rf"^\*\* *{axis}\w*\.? *[:=]?(.*)",
        rf"^\*\* *(\d+\W+\d[\d.,]*\W*[{letters}]) *$",
    ):
        for text in re.findall(pattern, header, re.I | re.M):
            if (angle := angle_deg(text)) is not None:
                return angle
    return None
