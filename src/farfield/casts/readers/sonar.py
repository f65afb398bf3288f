"""Profiles of sound speed for sonars: Kongsberg's asvp and CARIS's svp."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from farfield.casts.cast import SPEED, Cast
from farfield.casts.options import DEEPEST_M
from farfield.casts.readers.fields import angle_deg, numbers
from farfield.files.errors import InputError

ASVP_MARK, CARIS_MARK = re.compile(r"\A\(\s*SoundVelocity", re.I), re.compile(r"\A\[SVP_VERSION", re.I)
_ROUND_M, _WIDEST_MEASURED_M = 50, 500


def read_asvp(path: Path, lines: list[str]) -> Iterator[Cast]:
    first = next(number for number, line in enumerate(lines) if line.strip())
    stamp, latitude, longitude = lines[first].strip("( ").split()[3:6]
    time = datetime.strptime(stamp.ljust(14, "0"), "%Y%m%d%H%M%S") if len(stamp) in (12, 14) else None
    yield _cast(path, "Kongsberg asvp", lines, range(first, len(lines)), time, latitude, longitude)


def read_caris(path: Path, lines: list[str]) -> Iterator[Cast]:
    starts = [number for number, line in enumerate(lines) if line.lower().split()[:1] == ["section"]]
    for first, stop in pairwise([*starts, len(lines)]):
        try:
            _, day, clock, latitude, longitude = (*lines[first].split(), "", "")[:5]
            time = datetime.strptime(f"{day} {clock}:00"[: len(day) + 9], "%Y-%j %H:%M:%S")
        except ValueError:
            raise InputError(f"{path}, line {first + 1}: has no time; write it as Section 2012-126 14:33:12") from None
        yield _cast(path, "CARIS svp", lines, range(first, stop), time, latitude, longitude)


def _cast(path: Path, form: str, lines: list[str], block: range, time: datetime | None, *place: str) -> Cast:
    ended = [""] * (block.stop < len(lines))
    depth_m, speed_m_s = numbers(path, lines[block.start + 1 : block.stop] + ended, block.start + 2, (0, 1))
    latitude, longitude = map(angle_deg, place)
    flagged = {SPEED: _padding(depth_m)}
    return Cast(path, depth_m, {SPEED: speed_m_s}, time, latitude, longitude, format=form, flagged=flagged)


def _padding(depth_m: np.ndarray) -> np.ndarray:
    """A profile is padded to the depth that a sonar demands with made-up values, at round depths far apart."""
    if not (depth_m >= DEEPEST_M).any():
        return depth_m >= DEEPEST_M
    gaps_m = np.diff(depth_m, prepend=0)
    wide = (gaps_m >= _WIDEST_MEASURED_M) | (gaps_m > 5 * np.roll(gaps_m, 1))
    round_to_the_end = np.logical_and.accumulate(depth_m[::-1] % _ROUND_M == 0)[::-1]
    return np.logical_or.accumulate(wide & round_to_the_end & (np.arange(len(depth_m)) > 1)) | (depth_m >= DEEPEST_M)
