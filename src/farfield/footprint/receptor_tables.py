"""Tables of receptors and of averaging kernels."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from farfield.earth.places import PLACE_COLUMNS
from farfield.earth.windows import METRES
from farfield.files.errors import InputError
from farfield.files.tables import Row, read_table
from farfield.footprint.options import HIGHEST_RECEPTOR_M
from farfield.footprint.receptors import AveragingKernel, Receptor

Names = Mapping[str, Sequence[str]]


def _heights(*marks: str) -> list[str]:
    return [
        f"{word}_{m}{mark}{end}"
        for word in ("", "z", "height", "altitude")
        for mark in marks
        for m, end in (("", ""), ("m", ""), ("", "m"))
    ]


_COLUMNS: Names = {
    "time": ("run_time", "time_utc", "datetime", "date_time", "timestamp", "utc"),
    "date": (),
    "year": ("yr",),
    "month": (),
    "day": (),
    "hour": ("hr", "hour_utc"),
    "minute": (),
    "timezone": ("tz",),
    **PLACE_COLUMNS,
    "height_m": ("height", "inlet_height", "intake_height", "sampling_height", *_heights("agl")),
    "altitude_m": ("altitude", *_heights("asl", "msl")),
    "column_top_m": ("column_top",),
    "averaging_kernel": ("kernel",),
}
_UTC, _DEGREES = ("UTC", "GMT", "Z"), ("degrees", "deg", "°", "decimal degrees")
_UNITS: Names = {
    "latitude": ("degrees north", "N", "deg N", *_DEGREES),
    "longitude": ("degrees east", "E", "deg E", *_DEGREES),
    "height_m": (*METRES, "m agl", "agl"),
    "altitude_m": (*METRES, "m asl", "asl", "m msl", "msl"),
    "column_top_m": METRES,
    **dict.fromkeys(("time", "date", "hour"), _UTC),
}


def read_averaging_kernel(path: str | Path) -> AveragingKernel:
    columns = {"pressure_hpa": ("pressure", "pres", "p"), "averaging_kernel": ("kernel", "ak", "ak_norm")}
    rows = read_table(Path(path), columns, units={"pressure_hpa": ("hPa", "mbar", "mb")})
    pressures = tuple(row.number("pressure_hpa", 0, 1100) for row in rows)
    return AveragingKernel(pressures, tuple(row.number("averaging_kernel", 0, 5) for row in rows))


def read_receptors(path: str | Path) -> list[Receptor]:
    """A table with time, latitude, longitude, and height_m above ground or altitude_m above the sea."""
    return [receptor for receptor, _ in read_receptor_rows(Path(path), {}, {})]


def read_receptor_rows(path: Path, more_columns: Names, more_units: Names) -> list[tuple[Receptor, Row]]:
    """Each receptor beside its row, which also holds any of the further columns that the table has."""
    columns = {**_COLUMNS, **more_columns}
    optional = [name for name in columns if name not in ("latitude", "longitude")]
    rows = read_table(path, columns, optional, {**_UNITS, **more_units})
    kernel_in = cache(lambda name: read_averaging_kernel(path.parent / name) if name else None)
    return [(_receptor(row, kernel_in(row.text("averaging_kernel"))), row) for row in rows]


def _receptor(row: Row, kernel: AveragingKernel | None) -> Receptor:
    # Beside a height, an altitude is that of the station's ground.
    height = next((name for name in ("height_m", "altitude_m") if row.text(name)), None)
    if height is None:
        raise InputError(
            f"{row.where}: lacks a value for height_m (above ground) or altitude_m (above the sea); add it"
        )
    values = (
        row.number("latitude", -90, 90),
        row.number("longitude", -180, 360),
        row.number(height, -500, HIGHEST_RECEPTOR_M),
        _time(row),
        height == "altitude_m",
        row.number("column_top_m", 0, HIGHEST_RECEPTOR_M) if row.text("column_top_m") else None,
    )
    try:
        return Receptor(*values, kernel)
    except InputError as error:
        raise InputError(f"{row.where}: {error}") from None


def _time(row: Row) -> datetime:
    """From one column, a date and a time of day, or their parts."""
    if row.text("timezone").upper() not in ("", *_UTC):
        raise InputError(f"{row.where}: timezone is {row.text('timezone')!r}; convert the times to UTC")
    parts = [row.text(name) for name in ("year", "month", "day")]
    date = row.text("date") or ("-".join(parts) if all(parts) else "")
    clock = next((text for name in ("time", "hour") if ":" in (text := row.text(name))), "")
    if clock or ":" in date:
        return row.time("time", clock if len(clock.partition(":")[0]) > 2 else f"{date} {clock}")
    if row.text("hour") and (date or row.text("time")):
        minutes = 60 * row.number("hour", 0, 24) + (row.number("minute", 0, 59) if row.text("minute") else 0)
        return row.time("time", date or row.text("time")) + timedelta(minutes=minutes)
    if date or not row.text("time"):
        raise InputError(f"{row.where}: lacks a value for time, with the hour; write it as 2021-01-15T18:00, in UTC")
    return row.time("time")
