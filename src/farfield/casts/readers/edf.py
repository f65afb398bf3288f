"""Sippican MK21 exports of XBT, XCTD and XSV drops, in the old layout and the new."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from dateutil import parser

from farfield.casts.cast import SALINITY, SPEED, TEMPERATURE, Cast
from farfield.casts.probes import MAKERS_RATE_M_S, probe_named
from farfield.casts.readers.fields import angle_deg, numbers
from farfield.files.errors import InputError
from farfield.files.text import parse_number

MARK = re.compile("EXPORT DATA FILE", re.I)
_FOOT_M = 0.3048
_QUANTITIES = {"depth": "depth", "temperature": TEMPERATURE, "salinity": SALINITY, "sound velocity": SPEED}
# Each unit's zero and size, in ours.
_UNITS = {"m": (0, 1), "ft": (0, _FOOT_M), "c": (0, 1), "f": (32, 5 / 9), "ppt": (0, 1), "psu": (0, 1)}
_UNITS |= {"m/s": (0, 1), "ft/s": (0, _FOOT_M)}


def read(path: Path, lines: list[str]) -> Iterator[Cast]:
    header: dict[str, str] = {}
    for number, line in enumerate(lines, start=1):
        key, colon, value = (part.strip() for part in line.lower().partition(":"))
        if colon:
            header.setdefault(key, value)
        elif re.fullmatch(r"//\s*data|depth \(.*\) - .*", key):
            titles = [title for name, title in header.items() if re.fullmatch(r"field\d+", name)] or key.split(" - ")
            yield _cast(path, header, titles, lines[number:], number + 1)
            return
    raise InputError(f"{path}: ends within its header; export it again")


def _cast(path: Path, header: dict[str, str], titles: list[str], lines: list[str], first_line: int) -> Cast:
    columns = {}
    for column, title in enumerate(titles):
        name, _, unit = title.partition(" (")
        if name in _QUANTITIES:
            if (unit := re.sub("[^a-z/]|deg", "", unit)) not in _UNITS:
                raise InputError(f"{path}: the column {title!r} is in an unknown unit; export it in metric units")
            columns[_QUANTITIES[name]] = column, *_UNITS[unit]
    table = numbers(path, lines, first_line, [column for column, _, _ in columns.values()])
    values = {name: (row - zero) * size for (name, (_, zero, size)), row in zip(columns.items(), table, strict=True)}
    if TEMPERATURE in values:
        values.pop(SPEED, None)  # an XBT's rests on an assumed salinity
    probe, rate = probe_named(header.get("probe type", "")), header.get("depth coeff. 2")
    rate_m_s = parse_number(rate) if rate else 0
    return Cast(
        path,
        values.pop("depth"),
        values,
        _launch_time(header),
        angle_deg(header.get("latitude")),
        angle_deg(header.get("longitude")),
        format="Sippican EDF",
        probe=probe,
        needs_hanawa=probe.has_hanawa_rate and any(abs(rate_m_s * u - MAKERS_RATE_M_S) < 0.01 for u in (1, _FOOT_M)),
        notes=("it states no fall rate, so its depths stand as they are",) * (probe.has_hanawa_rate and not rate),
    )


def _launch_time(header: dict[str, str]) -> datetime | None:
    """MK21 writes the month first. Turo's converter, whose raw files are netCDF, writes the day first."""
    day = header.get("date of launch", "")
    day_first = "/" in day and header.get("raw data filename", "").endswith(".nc")
    if len(re.findall(r"\d+", day)) != 3:
        return None
    try:
        return parser.parse(
            f"{day} {header.get('time of launch', '')}", dayfirst=day_first or "." in day, ignoretz=True
        )
    except ValueError:
        return None
