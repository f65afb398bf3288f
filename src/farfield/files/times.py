"""Dates and times as users write them. All are returned as UTC without a time zone."""

import re
from datetime import UTC, date, datetime

from dateutil import parser

from farfield.files.errors import InputError


def parse_time(value: str | date, name: str = "date") -> datetime:
    """Read any complete date, with an optional time. One whose day and month could be swapped is refused."""
    text = str(value).strip()
    year_first = re.match(r"\d{4}", text) is not None
    try:
        # Two readings that differ in every assumption agree only if the text needs none.
        first = parser.parse(text, dayfirst=False, default=datetime(2000, 1, 1), tzinfos=_offset_s)
        second = parser.parse(text, dayfirst=not year_first, default=datetime(2004, 3, 3), tzinfos=_offset_s)
    except ValueError, OverflowError:
        raise InputError(f"{name} is {text!r}, which is not a date; write it as 2021-01-15T18:00, in UTC") from None
    if first != second or not re.search(r"\d{4}", text):
        swaps = (first.day, first.month, first.year) == (second.month, second.day, second.year) and first != second
        cause = "whose order of day and month is ambiguous" if swaps else "which is incomplete or ambiguous"
        raise InputError(f"{name} is {text!r}, {cause}; write it as 2021-01-15{'T18:00' * (':' in text)}")
    return first.astimezone(UTC).replace(tzinfo=None) if first.tzinfo else first


def _offset_s(zone: str | None, offset_s: int | None) -> int | None:
    if zone and offset_s is None:
        raise ValueError("a zone's name, such as CST, does not tell its offset")
    return offset_s


def seconds_of(time: datetime) -> float:
    return time.replace(tzinfo=UTC).timestamp()


def time_of(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def stamp(seconds: float) -> str:
    return f"{time_of(seconds):%Y-%m-%dT%H:%M}"
