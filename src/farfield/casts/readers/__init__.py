"""Read what the instruments write. A file's format is told from its contents, never from its name."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from farfield.casts.cast import SPEED, TEMPERATURE, Cast
from farfield.casts.readers import cnv, edf, netcdf, sonar, table, wod
from farfield.earth.windows import open_grids
from farfield.files.errors import InputError
from farfield.files.outputs import NETCDF_LOCK
from farfield.files.text import read_lines

_NETCDF_STARTS = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_HEAD_CHARACTERS = 2000


def read_casts(path: str | Path) -> list[Cast]:
    """Every cast of a file that has samples, as it stands: `clean` makes the cuts. `index` is its place in the file."""
    path = Path(path)
    try:
        found = [*_read(path)]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except (AttributeError, LookupError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged or incomplete ({error}); export it again") from None
    casts = [
        _with_real_place(replace(cast, index=index if len(found) > 1 else None))
        for index, cast in enumerate(found)
        if len(cast.vertical) and cast.values.keys() & {TEMPERATURE, SPEED}
    ]
    if not casts:
        raise InputError(f"{path}: holds no samples of temperature or sound speed; export it again with them")
    return casts


def read_cast(path: str | Path, index: int | None = None) -> Cast:
    """The file's only cast, or the one with that index."""
    casts = chosen(read_casts(path), index)
    if len(casts) > 1:
        raise InputError(f"{path}: holds {len(casts)} casts; choose one with --cast-index; `cast show` lists them")
    return casts[0]


def chosen(casts: list[Cast], index: int | None) -> list[Cast]:
    """Of one file's casts, the one with that index, or else all but the minor ones."""
    if index is None:
        return [cast for cast in casts if not cast.minor] or casts
    if not (found := [cast for cast in casts if (cast.index or 0) == index]):
        raise InputError(f"{casts[0].path}: has no cast {index} with samples; `cast show` lists those that it has")
    return found


def _read(path: Path) -> Iterable[Cast]:
    with path.open("rb") as file:
        if file.read(4) in _NETCDF_STARTS:
            with NETCDF_LOCK, open_grids(path) as opened:
                return [*netcdf.read(path, opened)]
    lines = read_lines(path)
    head = "\n".join(filter(None, lines[:40])).lstrip()[:_HEAD_CHARACTERS]
    for mark, read in (
        (edf.MARK, edf.read),
        (cnv.MARK, cnv.read),
        (sonar.ASVP_MARK, sonar.read_asvp),
        (sonar.CARIS_MARK, sonar.read_caris),
        (wod.ASCII_MARK, wod.read_ascii),
    ):
        if mark.search(head):
            return read(path, lines)
    return table.read(path, lines)


def _with_real_place(cast: Cast) -> Cast:
    """Software with no fix writes zeros or a fill value."""
    place = [math.nan if value is None else float(value) for value in (cast.latitude, cast.longitude)]
    if abs(place[0]) <= 90 and -180 <= place[1] <= 360 and place != [0, 0]:
        return replace(cast, latitude=place[0], longitude=place[1])
    note = [f"its position, {place[0]:g} {place[1]:g}, is taken as missing"] * math.isfinite(sum(place))
    return replace(cast, latitude=None, longitude=None, notes=(*cast.notes, *note))
