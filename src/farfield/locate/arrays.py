"""`read_arrays`: group sensors into arrays."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import obspy

from farfield.earth.geodesics import offset_from, on_plane_km, towards
from farfield.earth.places import require_place
from farfield.files.errors import InputError, require_between
from farfield.files.patterns import matching_files
from farfield.locate.positions import Position, positions_of
from farfield.locate.records import Piece, Record, index_files, index_stream, waveform_format

_NEIGHBOUR_KM, _SAME_PLACE_M = 5.0, 1.0
_LINE_WIDTH = 0.02  # of its length: a narrower array cannot tell its two sides apart
MOST_SENSORS = 40
Paths = str | Path | Iterable[str | Path]


@dataclass(frozen=True)
class Sensor:
    """`gain` is in Pa a count if the array is calibrated. It is negative for a reversed sensor."""

    name: str
    east_m: float
    north_m: float
    elevation_m: float
    pieces: Sequence[Piece]
    gain: float = 1.0


@dataclass(frozen=True)
class Array:
    """Its position is NaN if only metres were given."""

    name: str
    latitude: float
    longitude: float
    sensors: Sequence[Sensor]
    calibrated: bool = False

    @cached_property
    def line(self) -> np.ndarray | None:
        """Its direction as [east, north], if the sensors stand on one."""
        places_m = np.array([(sensor.east_m, sensor.north_m) for sensor in self.sensors])
        _, extents, axes = np.linalg.svd(places_m - places_m.mean(axis=0))
        return axes[0] if extents[1] < _LINE_WIDTH * extents[0] else None

    @cached_property
    def places_km(self) -> np.ndarray:
        """As [sensor, east or north]."""
        places_km = np.array([(sensor.east_m, sensor.north_m) for sensor in self.sensors]) / 1000
        places_km -= places_km.mean(axis=0)
        return places_km if self.line is None else np.outer(places_km @ self.line, self.line)

    @property
    def aperture_km(self) -> float:
        return float(np.linalg.norm(self.places_km[:, None] - self.places_km, axis=-1).max())

    def with_sensors(self, sensors: Iterable[Sensor]) -> Array:
        return replace(self, sensors=[*sensors])


def read_arrays(
    waveforms: Paths | obspy.Stream,
    sensors: Paths = (),
    *,
    latitude: float | None = None,
    longitude: float | None = None,
    pa_per_count: float | None = None,
) -> list[Array]:
    """From SAC or miniSEED files, folders of them, or an obspy Stream. Only headers are read here.

    `sensors` is StationXML or a table of positions. `latitude` and `longitude` place an array whose table is in metres.
    """
    records = (
        index_stream(waveforms) if isinstance(waveforms, obspy.Stream) else index_files(_waveform_files(waveforms))
    )
    pressure = [record for record in records if re.fullmatch(".D.", record.code.rpartition(".")[2])]
    records = [record for record in pressure if record.code.endswith("F")] or pressure or records
    positions = positions_of(records, matching_files(sensors, "the sensors", "*.xml") if sensors else [])
    if (latitude, longitude) != (None, None):
        if latitude is None or longitude is None or any(position.on_earth for position in positions):
            raise InputError("--lat and --lon together place an array whose sensors are in metres; leave them out")
        require_place(latitude, longitude)
    if pa_per_count is not None:
        require_between("--pa-per-count", pa_per_count, 1e-12, 1e6)
        positions = [replace(position, pa_per_count=pa_per_count) for position in positions]
    origin = (math.nan, math.nan) if latitude is None or longitude is None else (latitude, longitude)
    return [_array([records[n] for n in group], [positions[n] for n in group], origin) for group in _groups(positions)]


def _waveform_files(waveforms: Paths) -> list[Path]:
    """A folder stands for the waveforms in it and below it."""
    paths = []
    for given in [waveforms] if isinstance(waveforms, str | Path) else waveforms:
        found = matching_files(given, "the waveforms", "**/*")
        paths += [path for path in found if waveform_format(path)] if Path(given).is_dir() else found
    if not paths:
        raise InputError(f"{waveforms}: holds no SAC or miniSEED file; check the path")
    return sorted({*paths})


def _groups(positions: Sequence[Position]) -> list[list[int]]:
    """By the table's column `array`, or else by chains of near neighbours."""
    places = np.array([(position.latitude, position.longitude) for position in positions]).T
    names = np.array([position.array for position in positions])
    near = (names[:, None] == names) & ((towards(*places[:, :, None], *places)[1] < _NEIGHBOUR_KM) | (names != ""))
    labels, groups = np.arange(len(positions)), defaultdict(list)
    while not np.array_equal(labels, lower := np.where(near, labels, len(labels)).min(axis=1)):
        labels = lower
    for number, label in enumerate(labels):
        groups[label].append(number)
    return [*groups.values()]


def _array(records: list[Record], positions: list[Position], origin: tuple[float, float]) -> Array:
    names = [record.code.strip(".") for record in records]
    if not 2 <= len(records) <= MOST_SENSORS:
        raise InputError(
            f"{records[0].source}: {names[0]} is in a group of {len(records)}, but an array needs 2 to {MOST_SENSORS} "
            f"sensors within {_NEIGHBOUR_KM:g} km of each other; check its position, or leave it out"
        )
    places = np.array([(position.latitude, position.longitude) for position in positions]).T
    middle = offset_from(*places[:, 0], *on_plane_km(*places[:, 0], *places).mean(axis=1, keepdims=True))
    centre = float(middle.latitude[0]), float(middle.longitude[0])
    places_m = 1000 * on_plane_km(*centre, *places).T
    for one, other in np.argwhere(np.triu(np.linalg.norm(places_m[:, None] - places_m, axis=-1) < _SAME_PLACE_M, 1)):
        raise InputError(
            f"{records[one].source}: {names[one]} and {names[other]} share one position; "
            "give each sensor's own with --sensors, or leave one out"
        )
    gains = [position.pa_per_count for position in positions]
    calibrated = bool(np.isfinite(gains).all())
    sensors = [
        Sensor(name, place[0], place[1], position.elevation_m, record.pieces, gain if calibrated else 1)
        for name, place, position, record, gain in zip(names, places_m, positions, records, gains, strict=True)
    ]
    stations = [record.code.split(".")[1] for record in records]
    shared = os.path.commonprefix(stations)  # noqa: RUF071  these are not paths
    name = re.sub(r"[^\w.]", "_", positions[0].array or shared or stations[0])
    return Array(name, *(centre if positions[0].on_earth else origin), sensors, calibrated)
