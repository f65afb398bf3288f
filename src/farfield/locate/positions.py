"""Where each sensor stands: from a table, from StationXML, or from its own SAC header."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import obspy

from farfield.earth.geodesics import offset_from
from farfield.earth.windows import METRES
from farfield.files.errors import InputError
from farfield.files.tables import Row, read_table
from farfield.locate.records import Record

_COLUMNS = {
    "station": ("sensor", "name", "code", "id", "element", "sta"),
    "location": ("loc", "location_code"),
    "array": (),
    "latitude": ("lat",),
    "longitude": ("lon", "long"),
    "east_m": ("x", "x_m", "east"),
    "north_m": ("y", "y_m", "north"),
    "elevation_m": ("elevation", "elev", "z", "z_m", "altitude"),
    "pa_per_count": (),
}
_PASCALS = {"PA": 1, "PASCAL": 1, "PASCALS": 1, "HPA": 100, "MBAR": 100, "KPA": 1000}
_LOWEST_M = -500  # SAC's writers mark an unknown elevation with -999 or -12345


@dataclass(frozen=True)
class Position:
    """If it is not `on_earth`, only metres were given, and they are laid out round 0° N 0° E."""

    latitude: float
    longitude: float
    elevation_m: float = math.nan
    pa_per_count: float = math.nan
    array: str = ""
    on_earth: bool = True


def positions_of(records: list[Record], sensors: list[Path]) -> list[Position]:
    inventories = [(path, _inventory(path)) for path in sensors if path.suffix.lower() == ".xml"]
    rows = [row for path in sensors if path.suffix.lower() != ".xml" for row in _table(path)]
    found = []
    for record in records:
        listed = (_from_inventory(record, inventory) for _, inventory in inventories)
        position = _from_table(record, rows) or next(filter(None, listed), None) or _from_header(record)
        if position is None:
            remedy = f"add it to {sensors[0]}" if sensors else "give --sensors with StationXML or a table"
            raise InputError(f"{record.source}: {record.code} has no position for the time of its record; {remedy}")
        found.append(position)
    return found


def _from_header(record: Record) -> Position | None:
    latitude, longitude, elevation_m = (float(record.header.get(key, math.nan)) for key in ("stla", "stlo", "stel"))
    if not (abs(latitude) <= 90 and abs(longitude) <= 360):
        return None
    return Position(latitude, longitude, elevation_m if elevation_m > _LOWEST_M else math.nan)


def _inventory(path: Path) -> obspy.Inventory:
    try:
        with path.open("rb") as file:
            return obspy.read_inventory(file, format="STATIONXML")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except Exception as error:  # whatever lxml or obspy meets first
        raise InputError(f"{path}: is not StationXML ({error}); fetch it again at the channel level") from None


def _from_inventory(record: Record, inventory: obspy.Inventory) -> Position | None:
    """A channel's own coordinates, as its station's may be those of the whole array."""
    network, station, location, channel = record.code.split(".")[:4]
    time = obspy.UTCDateTime(record.pieces[0].start_s)
    chosen = inventory.select(network or "*", station, location, channel or "*", time=time)
    found = next((each for net in chosen for site in net for each in site), None)
    if found is None:
        return None
    gain = found.response and found.response.instrument_sensitivity
    unit_pa = _PASCALS.get(str(gain.input_units).upper(), math.nan) / gain.value if gain and gain.value else math.nan
    return Position(float(found.latitude), float(found.longitude), float(found.elevation), unit_pa)


def _table(path: Path) -> list[Row]:
    needed = ("latitude", "east_m"), ("longitude", "north_m")
    units = dict.fromkeys(("east_m", "north_m", "elevation_m"), METRES)
    return read_table(path, _COLUMNS, [*_COLUMNS][1:], units, needed)


def _from_table(record: Record, rows: list[Row]) -> Position | None:
    network, station, location, _ = record.code.upper().split(".")[:4]
    names = {
        station,
        f"{station}.{location}",
        f"{network}.{station}",
        f"{network}.{station}.{location}",
        record.code.upper(),
    }
    matching = [
        row
        for row in rows
        if row.text("station").upper() in names
        and row.text("location").upper().lstrip("0") in ("", location.lstrip("0"))
    ]
    if len(matching) > 1:
        raise InputError(f"{matching[1].where}: is a second row for {record.code}; keep one, or add a column location")
    if not matching:
        return None

    def number(name: str, low: float, high: float, default: float) -> float:
        return matching[0].number(name, low, high) if matching[0].text(name) else default

    on_earth = bool(matching[0].text("latitude")) or not matching[0].text("east_m")
    origin = (
        (matching[0].number("latitude", -90, 90), matching[0].number("longitude", -180, 360)) if on_earth else (0, 0)
    )
    place = offset_from(*origin, *(np.array([number(name, -1e7, 1e7, 0) / 1000]) for name in ("east_m", "north_m")))
    more = number("elevation_m", _LOWEST_M, 9000, math.nan), number("pa_per_count", -1e6, 1e6, math.nan)
    return Position(place.latitude[0], place.longitude[0], *more, matching[0].text("array"), on_earth)
