"""Where and when the air is measured: a point, or a column with its averaging kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from farfield.earth.windows import METRES
from farfield.files.errors import InputError, require_between
from farfield.files.tables import Row, read_table
from farfield.files.times import parse_time
from farfield.footprint.options import HIGHEST_RECEPTOR_M

_NEAR_DEG = 5
_HEIGHTS = (
    "height",
    "zagl",
    "z_agl",
    "zagl_m",
    "height_agl",
    "height_agl_m",
    "height_m_agl",
    "agl",
    "magl",
    "inlet_height",
)
_ALTITUDES = ("zmsl", "z_asl", "height_asl", "height_asl_m", "height_m_asl", "height_msl", "altitude", "asl", "masl")
RECEPTOR_COLUMNS: Mapping[str, Sequence[str]] = {
    "time": ("run_time", "time_utc", "datetime", "date_time", "timestamp", "utc"),
    "date": ("day",),
    "latitude": ("lat", "lati", "latitude_deg", "lat_deg"),
    "longitude": ("lon", "long", "lng", "longitude_deg", "lon_deg"),
    "height_m": _HEIGHTS,
    "altitude_m": (*_ALTITUDES, "altitude_m_asl", "altitude_asl"),
    "column_top_m": ("column_top",),
    "averaging_kernel": ("kernel",),
}
RECEPTOR_UNITS: Mapping[str, Sequence[str]] = {
    **dict.fromkeys(("height_m", "altitude_m", "column_top_m"), METRES),
    **dict.fromkeys(("time", "date"), ("UTC", "GMT", "Z")),
}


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
        require_between("the receptor's latitude", self.latitude, -90, 90, "degrees")
        require_between("the receptor's longitude", self.longitude, -180, 360, "degrees")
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


def read_averaging_kernel(path: str | Path) -> AveragingKernel:
    columns = {
        "pressure_hpa": ("pressure", "pres", "p"),
        "averaging_kernel": ("kernel", "ak", "ak_norm", "sensitivity"),
    }
    rows = read_table(Path(path), columns, units={"pressure_hpa": ("hPa", "mbar", "mb")})
    pressures = tuple(row.number("pressure_hpa", 0, 1100) for row in rows)
    return AveragingKernel(pressures, tuple(row.number("averaging_kernel", 0, 5) for row in rows))


def read_receptors(path: str | Path) -> list[Receptor]:
    """A table with time, latitude, longitude, and height_m above ground or altitude_m above the sea."""
    rows = read_receptor_rows(Path(path))
    return [receptor for receptor, _ in rows]


def read_receptor_rows(
    path: Path,
    more_columns: Mapping[str, Sequence[str]] | None = None,
    more_units: Mapping[str, Sequence[str]] | None = None,
) -> list[tuple[Receptor, Row]]:
    """Each receptor beside its row, which also holds any of the further columns that the table has."""
    columns = {**RECEPTOR_COLUMNS, **(more_columns or {})}
    optional = [name for name in columns if name not in ("latitude", "longitude")]
    rows = read_table(path, columns, optional, {**RECEPTOR_UNITS, **(more_units or {})})
    kernel_in = cache(lambda name: read_averaging_kernel(path.parent / name))
    return [(_receptor(row, kernel_in(name) if (name := row.text("averaging_kernel")) else None), row) for row in rows]


def _receptor(row: Row, kernel: AveragingKernel | None) -> Receptor:
    when = f"{row.text('date')} {row.text('time')}".strip()
    # Beside a height, an altitude is that of the station's ground.
    height = next((name for name in ("height_m", "altitude_m") if row.text(name)), None)
    if not when or height is None:
        wanted = "time, in UTC" if height else "height_m (above ground) or altitude_m (above the sea)"
        raise InputError(f"{row.where}: lacks a value for {wanted}; add it")
    values = (
        row.number("latitude", -90, 90),
        row.number("longitude", -180, 360),
        row.number(height, -500, HIGHEST_RECEPTOR_M),
        parse_time(when, f"{row.where}: time"),
        height == "altitude_m",
        row.number("column_top_m", 0, HIGHEST_RECEPTOR_M) if row.text("column_top_m") else None,
    )
    try:
        return Receptor(*values, kernel)
    except InputError as error:
        raise InputError(f"{row.where}: {error}") from None


def neighbours_together(receptors: Sequence[Receptor]) -> list[int]:
    """An order in which each receptor finds much of its weather already read."""
    keys = [(each.latitude // _NEAR_DEG, each.longitude % 360 // _NEAR_DEG, each.time) for each in receptors]
    return sorted(range(len(keys)), key=keys.__getitem__)
