"""A plain table, with its position and time in columns or in lines above. CastAway's exports are such tables."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from farfield.casts.cast import SALINITY, SPEED, TEMPERATURE, Cast
from farfield.casts.options import SPEED_COLUMN, SPEED_UNITS
from farfield.casts.readers.fields import angle_deg, salinity_from
from farfield.earth.windows import METRES
from farfield.files.errors import InputError
from farfield.files.tables import Row, read_table
from farfield.files.times import parse_time

_MS_CM = {"conductivity_us_cm": 0.001, "conductivity_ms_cm": 1, "conductivity_s_m": 10}
_NUMBERS = SPEED_COLUMN | {
    "depth_m": ("depth", "z", "z_m"),
    "pressure_dbar": ("pressure", "pres", "pressure_db"),
    TEMPERATURE: ("temperature", "temp", "t_c", "temp_c", "temperature_degc"),
    SALINITY: ("sal", "salt", "s", "psal", "salinity_psu", "practical_salinity"),
    "conductivity_us_cm": ("conductivity µS/cm", "conductivity microsiemens per centimeter"),
    "conductivity_ms_cm": (),
    "conductivity_s_m": (),
    "measured": (),
}
_ABOUT = {
    "latitude": ("lat", "start latitude"),
    "longitude": ("lon", "long", "start longitude"),
    "date": ("datetime", "date_utc", "timestamp"),
    "time": ("time_utc", "cast time (UTC)"),
    "cast": ("station", "profile"),
}
_UNITS = {
    "depth_m": METRES,
    "pressure_dbar": ("dbar", "db", "decibar", "decibars"),
    TEMPERATURE: ("°C", "degC", "Celsius", "degrees C", "degree_C", "degrees Celsius", "ITS-90"),
    SPEED: SPEED_UNITS,
}
_MISSING = ("", "nan", "na", "n/a", "#n/a", "-", "null")


def read(path: Path, lines: list[str]) -> Iterator[Cast]:
    columns, needed = _NUMBERS | _ABOUT, (("depth_m", "pressure_dbar"), (TEMPERATURE, SPEED))
    try:
        rows = read_table(path, columns, tuple(columns), _UNITS, needed)
    except InputError as error:
        raise InputError(str(error).replace("; add one", "; add one, or give an instrument's own file")) from None
    stated, by_cast = _stated(lines[: len(lines) - len(rows)]), defaultdict(list)
    for row in rows:
        by_cast[row.text("cast"), row.text("cast") and row.text("date")[:10]].append(row)
    form = "CastAway" if lines[0].startswith("% Device") else "table"
    for own in by_cast.values():
        yield _cast(path, form, own, stated | {name: own[0].text(name) for name in _ABOUT if own[0].text(name)})


def _stated(lines: list[str]) -> dict[str, str]:
    found = {}
    for name, others in _ABOUT.items():
        keys = "|".join(map(re.escape, (name, *others)))
        for line in lines:
            if match := re.fullmatch(rf'[#%"\s]*(?:{keys})"?\s*[:=,;\t][\s,;"]*([^a-z].*?)[\s,;"]*', line, re.I):
                found[name] = match[1]
                break
    return found


def _cast(path: Path, form: str, rows: list[Row], about: dict[str, str]) -> Cast:
    columns = {name: np.array([_number(row, name) for row in rows]) for name in _NUMBERS if name in rows[0].cells}
    in_dbar = "depth_m" not in columns
    vertical = columns["pressure_dbar" if in_dbar else "depth_m"]
    values = {name: columns[name] for name in (TEMPERATURE, SALINITY) if np.isfinite(columns.get(name, np.nan)).any()}
    if TEMPERATURE not in values:
        values = {SPEED: columns[SPEED]} if SPEED in columns else {}
    for name in _MS_CM.keys() & columns.keys() if values.keys() == {TEMPERATURE} else ():
        values[SALINITY] = salinity_from(_MS_CM[name] * columns[name], values[TEMPERATURE], vertical)
    # A column of plain numbers is the time since the start.
    when = " ".join(
        about[key] for key in ("date", "time") if not re.fullmatch(r"\d{0,7}([.,]\d*)?", about.get(key, ""))
    )
    time, place, notes = None, [angle_deg(about.get(axis)) for axis in ("latitude", "longitude")], []
    try:
        time = (
            parse_time(when, "its date", rows[0].day_first)
            if re.search(r"\d\W+\w+\W+\d|\d{4}", re.sub(r"\d+:[\d:.]+", "", when))
            else None
        )
    except InputError as error:  # --date may yet replace it
        notes.append(str(error).partition(";")[0])
    if None in place and about.keys() & {"latitude", "longitude"}:
        notes.append(f"its position, {about.get('latitude')!r} {about.get('longitude')!r}, is not in degrees")
    return Cast(
        path,
        vertical if (vertical > 0).any() else -vertical,
        values,
        time,
        place[0],
        place[1],
        notes=(*notes,),
        in_dbar=in_dbar,
        format=form,
        flagged=dict.fromkeys(values, columns["measured"] == 0) if "measured" in columns else {},
    )


def _number(row: Row, name: str) -> float:
    return math.nan if row.text(name).lower() in _MISSING else row.number(name)
