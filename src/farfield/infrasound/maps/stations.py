"""A network's stations, and their noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from farfield.earth.places import PLACE_COLUMNS, place_name, require_place
from farfield.files.errors import InputError, require_between
from farfield.files.tables import read_table
from farfield.infrasound.maps.options import FREQUENCIES_HZ, MOST_STATIONS

_STATION_COLUMNS = {
    "code": ("station", "sta", "station_code", "array"),
    "name": ("site", "station_name", "id"),
    **PLACE_COLUMNS,
    "noise_offset_db": ("noise_offset",),
}
_NOISE_COLUMNS = {
    "curve": ("station", "code", "name", "model", "site", "array", "sta", "station_code", "id"),
    "frequency_hz": ("frequency", "freq", "freq_hz", "f"),
    "psd_db": ("psd", "psd_db_re_pa2_per_hz", "noise_db", "noise", "median_db", "median"),
}
# The IDC's global low and high noise models (Brown et al. 2014, Pure Appl. Geophys. 171, 361), in dB re 1 Pa²/Hz.
_LOW_DB, _HIGH_DB = np.array([[-44.3, -41.8, -54.1, -60.6, -74.1], [20.3, 14.6, 7.8, -3.1, -12.1]])
_BUILT_IN = {"low": _LOW_DB, "typical": (2 * _LOW_DB + _HIGH_DB) / 3, "high": _HIGH_DB}
_Curve = dict[float, float]


@dataclass(frozen=True)
class Station:
    code: str
    latitude: float
    longitude: float
    noise_offset_db: float = 0.0

    def __post_init__(self) -> None:
        require_place(self.latitude, self.longitude, f"{self.code}: the")
        require_between(f"{self.code}: the noise offset", self.noise_offset_db, -100, 100, "dB")


def read_stations(path: str | Path) -> list[Station]:
    optional = "code", "name", "noise_offset_db"
    stations: list[Station] = []
    for row in read_table(Path(path), _STATION_COLUMNS, optional, one_of=[("code", "name")]):
        if not (code := row.text("code") or row.text("name")):
            raise InputError(f"{row.where}: the station has no code; give it one")
        offset_db = row.number("noise_offset_db", -100, 100) if row.text("noise_offset_db") else 0.0
        stations.append(Station(code, row.number("latitude", -90, 90), row.number("longitude", -180, 360), offset_db))
    require_distinct(stations, str(path))
    return stations


def require_distinct(stations: Sequence[Station], name: str) -> None:
    """One array listed twice would count as two."""
    if len(stations) > MOST_STATIONS:
        raise InputError(f"{name}: has {len(stations)} stations; give at most {MOST_STATIONS}")
    seen: dict[str, int] = {}
    for number, station in enumerate(stations, start=1):
        for key in (f"the code {station.code.upper()}", f"the place {place_name(station.latitude, station.longitude)}"):
            if (first := seen.setdefault(key, number)) != number:
                raise InputError(f"{name}: stations {first} and {number} of the list share {key}; keep one")


def noise_db(
    stations: Sequence[Station], frequencies_hz: Sequence[float], table: str | Path | None, curve: str | None
) -> np.ndarray:
    """As [station, frequency]. A station takes the table's curve of its own code, or else the one named `curve`."""
    curves = {name: dict(zip(FREQUENCIES_HZ, levels, strict=True)) for name, levels in _BUILT_IN.items()}
    own = _read_curves(Path(table)) if table else {"": curves["typical"]}
    curves, levels = curves | own, []
    if curve and curve.lower() not in curves:
        raise InputError(f"the noise curve is {curve!r}; choose one of {', '.join(filter(None, curves))}")
    for station in stations:
        chosen = own.get(station.code.lower()) or curves.get((curve or "").lower())
        if chosen is None:
            raise InputError(
                f"{table}: has no curve for {station.code}; add one, or name one for such stations with --noise-curve "
                f"(noise_curve): {', '.join([*curves][:8])}"
            )
        known_hz, known_db = np.array(sorted(chosen.items())).T
        for frequency in frequencies_hz:
            if not known_hz[0] <= frequency * 1.001 <= known_hz[-1] * 1.002:
                raise InputError(
                    f"{table or 'the built-in noise'}: covers {known_hz[0]:g} to {known_hz[-1]:g} Hz at "
                    f"{station.code}, not {frequency:g} Hz; extend it, or choose other frequencies"
                )
        levels.append(np.interp(np.log(frequencies_hz), np.log(known_hz), known_db) + station.noise_offset_db)
    return np.array(levels)


def _read_curves(path: Path) -> dict[str, _Curve]:
    units = {
        "frequency_hz": ["Hz"],
        "psd_db": ["dB re 1 Pa2/Hz", "dB re Pa2/Hz", "dB re 1 Pa²/Hz", "dB re Pa²/Hz", "dB"],
    }
    curves: dict[str, _Curve] = defaultdict(dict)
    for row in read_table(path, _NOISE_COLUMNS, optional=["curve"], units=units):
        frequency, level = row.number("frequency_hz", 1e-5, 500), row.number("psd_db", -140, 60)
        if abs(curves[row.text("curve").lower()].setdefault(frequency, level) - level) > 1:
            raise InputError(f"{row.where}: {frequency:g} Hz has two levels; name each curve in a column `station`")
    for name, curve in curves.items():
        steps = np.diff(np.log([*curve]))
        if min(steps.max(initial=0), -steps.min(initial=0)) > 0.4:
            raise InputError(
                f"{path}: the frequencies{f' of {name}' * bool(name)} start again; "
                "sort them, or name each curve in a column `station`"
            )
        if 0 <= min(curve.values()) < 1:
            raise InputError(f"{path}: the levels look like Pa²/Hz, as none is negative; give 10 log10 of them")
    return dict(curves)


def noise_remark(stations: Sequence[Station], table: str | Path | None, curve: str | None) -> str:
    """A misspelt code shows here."""
    named = {*_read_curves(Path(table))} - {"", (curve or "").lower()} if table else set()
    without = [station.code for station in stations if station.code.lower() not in named]
    if not (without and named - {*_BUILT_IN}):
        return ""
    return f"No noise curve of their own: {' '.join(without[:10])}{' and more' * (len(without) > 10)}."
