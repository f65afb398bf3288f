"""Detections, and their files: our CSV and infrapy's JSON."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from farfield.files.errors import InputError
from farfield.files.patterns import matching_files
from farfield.files.tables import Row, plain_name, read_table
from farfield.files.text import read_lines
from farfield.files.times import seconds_of, time_of

if TYPE_CHECKING:
    import xarray as xr

NAN = math.nan


@dataclass(frozen=True, eq=False)
class Detection:
    """A wave at an array. NaN is unknown. `time_s` is that of its peak, in seconds since 1970.

    A line of sensors cannot tell the bearing from its mirror. A `persistent` detection is the steady background.
    """

    latitude: float
    longitude: float
    back_azimuth_deg: float
    time_s: float = NAN
    trace_velocity_m_s: float = NAN
    f_statistic: float = NAN
    back_azimuth_sd_deg: float = NAN
    trace_velocity_sd_m_s: float = NAN
    mirror_back_azimuth_deg: float = NAN
    duration_s: float = NAN
    amplitude_pa: float = NAN
    period_s: float = NAN
    persistent: bool = False
    array: str = ""

    def described(self) -> dict[str, Any]:
        return {"array": self.array, "time": stamp(self.time_s)} | {
            name: round(float(getattr(self, name)), 6) for name in ("latitude", "longitude", "back_azimuth_deg")
        }


# Each number's limits, and its other spellings, which include infrapy's.
_NUMBERS: dict[str, tuple[float, float, tuple[str, ...]]] = {
    "latitude": (-90, 90, ("lat",)),
    "longitude": (-180, 360, ("lon", "long")),
    "back_azimuth_deg": (-360, 360, ("back_azimuth", "baz", "baz_deg", "bearing", "bearing_deg")),
    "trace_velocity_m_s": (0, math.inf, ("trace_velocity", "Trace Vel. (m/s)")),
    "f_statistic": (0, math.inf, ("f_stat",)),
    "back_azimuth_sd_deg": (0, math.inf, ()),
    "mirror_back_azimuth_deg": (-360, 360, ()),
    "amplitude_pa": (1e-9, 1e6, ()),
    "period_s": (1e-3, 1e3, ()),
    "persistent": (0, 1, ()),
}
_COLUMNS = {name: others for name, (_, _, others) in _NUMBERS.items()}
_COLUMNS |= {
    "time": ("time_utc", "Peak F-Stat Time (UTC)", "arrival_time", "datetime"),
    "date": (),
    "array": ("station", "name"),
}
_NEEDED = ("latitude", "longitude", "back_azimuth_deg")


def stamp(seconds: float) -> str | None:
    return f"{time_of(round(seconds)).isoformat()}Z" if math.isfinite(seconds) else None


def read_detections(paths: str | Path | Iterable[str | Path]) -> list[Detection]:
    """From tables or infrapy's JSON. Only the array's position and the back-azimuth are needed."""
    return [_detection(row) for path in matching_files(paths, "the bearings", "*.[cj]s[vo]*") for row in _rows(path)]


def _rows(path: Path) -> list[Row]:
    text = "\n".join(read_lines(path))
    if not text.lstrip().startswith(("[", "{")):
        optional = [name for name in _COLUMNS if name not in _NEEDED]
        return read_table(path, _COLUMNS, optional, {"back_azimuth_deg": ("deg", "°", "degrees")}, may_be_empty=True)
    names = {plain_name(each): name for name, others in _COLUMNS.items() for each in (name, *others)}
    try:
        entries = [
            {names.get(plain_name(key)): value for key, value in entry.items() if value not in (None, "")}
            for entry in json.loads(text)
        ]
    except AttributeError, RecursionError, ValueError:
        raise InputError(f"{path}: is not a JSON list of detections; give infrapy's, or a table") from None
    return [
        Row(
            f"{path}, detection {number}",
            {
                name: f"{value:.10f}" if isinstance(value, float) else str(value)
                for name, value in entry.items()
                if name
            },
        )
        for number, entry in enumerate(entries, start=1)
    ]


def _detection(row: Row) -> Detection:
    def given(name: str) -> bool:
        return row.text(name).lower() not in ("", "nan", "nat", "na", "none")

    values: dict[str, Any] = {
        name: row.number(name, low, high) for name, (low, high, _) in _NUMBERS.items() if given(name) or name in _NEEDED
    }
    if given("time"):
        values["time_s"] = seconds_of(row.time("time", f"{row.text('date')} {row.text('time')}"))
    values["persistent"] = bool(values.get("persistent"))
    return Detection(**values, array=row.text("array"))


def as_table(detections: Sequence[Detection]) -> xr.Dataset:
    """Along `detection`, with the columns that some detection has."""
    import xarray as xr

    columns = {
        each.name: np.array([getattr(one, each.name) for one in detections], object if each.type is str else float)
        for each in fields(Detection)
    }
    time = np.where(np.isfinite(seconds := columns.pop("time_s")), seconds.round(), NAN).astype("datetime64[s]")
    columns = {"time": time} | {
        name: values if name == "array" else values.round(6 if name in _NEEDED[:2] else 4)
        for name, values in columns.items()
        if name in ("array", *[*_NUMBERS][:5]) or np.isfinite(values).any()
    }
    return xr.Dataset({name: ("detection", values) for name, values in columns.items()})
