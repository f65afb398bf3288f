"""One file in NOAA ARL's packed format, which HYSPLIT and STILT read."""

import bz2
import gzip
import lzma
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import numpy as np
from pyproj import Proj
from pyproj.exceptions import ProjError

from farfield.compiling import kernel
from farfield.earth.weather.grid import EARTH_RADIUS_M, Grid, Window
from farfield.files.errors import InputError
from farfield.files.times import seconds_of, stamp

DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_LABEL = [("stamp", "S14"), ("name", "S4"), ("exponent", "S4"), ("precision", "S14"), ("first", "S14")]
_LABEL_BYTES, _FIXED_BYTES = 50, 108
_VOUCHING_RECORDS = 7


@dataclass(frozen=True)
class Index:
    """What the records that open each time say. `records` gives a variable's place in a time, level by level."""

    source: str
    time_s: float
    grid: Grid
    vertical_flag: int
    top_hpa: float
    levels: tuple[float, ...]
    records: dict[tuple[str, bool], dict[int, int]]  # (name, upper air) → level → record
    records_a_time: int
    checksum_at: dict[int, int]  # record → its place in the text of a time's index


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error:
        raise InputError(f"{path}: is truncated or damaged, and cannot be unpacked; download it again") from None


def is_arl(path: Path) -> bool:
    with _opened(path) as stream:
        return stream.read(18)[14:] == b"INDX"


def read_index(path: Path) -> Index:
    with _opened(path) as stream:
        try:
            return _index(path, stream)
        except InputError:
            raise
        except ValueError, IndexError, ZeroDivisionError, ProjError:
            raise InputError(f"{path}: its first index record is truncated or damaged; download it again") from None


def _index(path: Path, stream: IO[bytes]) -> Index:
    label, body = stream.read(_LABEL_BYTES), stream.read(_FIXED_BYTES)
    reals = [float(body[first : first + 7]) for first in range(9, 93, 7)]
    # Past 999 points, the label's two grid characters count the thousands from "@".
    columns, rows = (int(body[93 + 3 * i : 96 + 3 * i]) + 1000 * max(label[12 + i] - 64, 0) for i in (0, 1))
    length, points = int(body[104:108]), columns * rows
    body += stream.read(min(length, points) - _FIXED_BYTES)
    while len(body) < length and stream.read(_LABEL_BYTES):  # on a small grid it runs over several records
        body += stream.read(points)
    levels, at, record = [], _FIXED_BYTES, -(-length // points)
    records: dict[tuple[str, bool], dict[int, int]] = {}
    checksum_at = {}
    for level in range(int(body[99:102])):
        levels.append(float(body[at : at + 6]))
        count, at = int(body[at + 6 : at + 8]), at + 8
        for _ in range(count):
            records.setdefault((body[at : at + 4].decode(), level > 0), {})[max(level - 1, 0)] = record
            checksum_at[record] = at + 4
            at, record = at + 8, record + 1
    grid = _grid(path, reals, rows, columns)
    if min(rows, columns, len(levels)) < 2 or not (
        np.isfinite([grid.x, grid.y, *levels]).all() and grid.dx > 0 < grid.dy
    ):
        raise ValueError("the grid is impossible")
    source, flag = body[:4].decode(), int(body[102:104])
    return Index(source, _time_s(label + body), grid, flag, reals[11], tuple(levels[1:]), records, record, checksum_at)


def _time_s(record: bytes) -> float:
    year, month, day, hour = (int(record[first : first + 2]) for first in range(0, 8, 2))
    return seconds_of(datetime(year + (2000 if year < 40 else 1900), month, day, hour, int(record[57:59])))


def _grid(path: Path, reals: list[float], rows: int, columns: int) -> Grid:
    _, _, true_latitude, meridian, step_km, orientation, cone, x, y, latitude, longitude, _ = reals
    if step_km == 0:
        dy, dx = true_latitude, meridian
        return Grid(None, longitude - (x - 1) * dx, latitude - (y - 1) * dy, dx, dy, columns, rows)
    if orientation:
        raise InputError(f"{path}: its grid is turned by {orientation:g} degrees, which is not read; regrid it")
    kind = {90: "stere +lat_0=90", -90: "stere +lat_0=-90", 0: "merc"}.get(cone, f"lcc +lat_0={cone} +lat_1={cone}")  # type: ignore[call-overload]
    projection = f"+proj={kind} +lon_0={meridian} +R={EARTH_RADIUS_M}"
    scale = Proj(projection).get_factors(meridian, true_latitude).parallel_scale
    return Grid.anchored(projection, (latitude, longitude), (y - 1, x - 1), 1000 * step_km * scale, (rows, columns))


class ArlFile:
    """The records, mapped into memory. A compressed file is first unpacked into a temporary one."""

    def __init__(self, path: Path, index: Index) -> None:
        self.path, self.index = path, index
        layout = np.dtype([*_LABEL, ("data", np.uint8, (index.grid.rows, index.grid.columns))])
        with _opened(path) as stream, tempfile.TemporaryFile() as unpacked:
            if path.suffix.lower() in DECOMPRESSORS:
                shutil.copyfileobj(stream, unpacked, 1 << 20)
                stream = unpacked
            count, over = divmod(stream.seek(0, 2), layout.itemsize * index.records_a_time)
            if over:
                raise InputError(
                    f"{path}: is truncated: after {count} whole times, the next lacks "
                    f"{layout.itemsize * index.records_a_time - over:,} bytes; download it again"
                )
            self._records = np.asarray(np.memmap(stream, layout, "r", shape=(count, index.records_a_time)))
        self._verified: set[tuple[float, int]] = set()
        starts = self._records.view(np.uint8).reshape(count, -1)[:, : _LABEL_BYTES + _FIXED_BYTES]
        try:
            self.position_of = {_time_s(start.tobytes()): position for position, start in enumerate(starts)}
        except ValueError:
            raise InputError(f"{path}: is damaged, or joins files of different layouts; give them apart") from None

    def _verify(self, time_s: float, wanted: list[tuple[str, int]]) -> None:
        """One wrong byte would shift the rest of its row. Some programs write no true checksums, and those pass."""
        data = self._records["data"][self.position_of[time_s]]

        def is_sound(number: int) -> bool:
            at = self.index.checksum_at[number]
            stated = data.flat[at : at + 3].tobytes().strip()
            return stated.isdigit() and (_byte_sum(data[number]) - int(stated)) % 255 == 0

        for name, number in wanted:
            if (time_s, number) not in self._verified and not is_sound(number):
                others = [each for each in self.index.checksum_at if each != number][:_VOUCHING_RECORDS]
                if 2 * sum(map(is_sound, others)) > len(others):
                    raise InputError(f"{self.path}: {name} at {stamp(time_s)} fails its checksum; download it again")
                self._verified |= {(time_s, each) for each in self.index.checksum_at}
            self._verified.add((time_s, number))

    def unpack(self, time_s: float, wanted: list[tuple[str, int]], window: Window) -> np.ndarray:
        """The (name, record) pairs as [record, row, column]."""
        records, numbers = self._records[self.position_of[time_s]], [number for _, number in wanted]
        for (name, _), found in zip(wanted, records["name"][numbers].tolist(), strict=True):
            if found != name.encode():
                raise InputError(f"{self.path}: {name} is missing at {stamp(time_s)}; give a complete file")
        try:
            exponent, precision, first = (records[key][numbers].astype(float) for key, _ in _LABEL[2:])
        except ValueError:
            raise InputError(f"{self.path}: a label at {stamp(time_s)} is damaged; download it again") from None
        self._verify(time_s, wanted)
        if not 0 <= window.row < window.row_stop <= self.index.grid.rows:
            raise ValueError("the window lies outside the grid")
        columns, step = window.columns % self.index.grid.columns, 2 ** (exponent.clip(max=60) - 7)
        return _unpack(records["data"], np.array(numbers), window.row, window.row_stop, columns, first, step, precision)


@kernel()
def _byte_sum(record: np.ndarray) -> int:
    total = 0
    for byte in record.ravel():
        total += byte
    return total


@kernel()
def _unpack(
    data: np.ndarray,
    numbers: np.ndarray,
    first_row: int,
    row_stop: int,
    columns: np.ndarray,
    first: np.ndarray,
    step: np.ndarray,
    precision: np.ndarray,
) -> np.ndarray:
    """A byte is 127 plus the steps from the western neighbour, or in the first column from the row below."""
    values = np.empty((len(numbers), row_stop - first_row, len(columns)), np.float32)
    west, sums = columns.min(), np.empty(columns.max() + 1, np.int64)
    for index, number in enumerate(numbers):
        below = _byte_sum(data[number, :first_row, :1])
        for row in range(first_row, row_stop):
            total = below + _byte_sum(data[number, row : row + 1, :west])
            for column in range(west, len(sums)):
                total += data[number, row, column]
                sums[column] = total
            for place, column in enumerate(columns):
                value = first[index] + (sums[column] - 127 * (row + column + 1)) * step[index]
                values[index, row - first_row, place] = 0 if abs(value) < precision[index] else value
            below += data[number, row, 0]
    return values
