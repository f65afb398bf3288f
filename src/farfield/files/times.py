"""Dates and times as users write them. All are returned as UTC without a time zone."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime

from dateutil import parser

from farfield.files.errors import InputError


def parse_time(value: str | date, name: str = "date", day_first: bool | None = None) -> datetime:
    """Read any complete date, with an optional time. One whose day and month could be swapped needs `day_first`."""
    text = str(value).strip()
    if re.match(r"\d{4}", text):  # after a leading year comes the month
        day_first = False
    orders = (False, True) if day_first is None else (day_first, day_first)
    try:
        # Two readings that differ in every assumption agree only if the text needs none.
        first = parser.parse(text, dayfirst=orders[0], default=datetime(2000, 1, 1), tzinfos=_offset_s)
        second = parser.parse(text, dayfirst=orders[1], default=datetime(2004, 3, 3), tzinfos=_offset_s)
    except ValueError, OverflowError:
        raise InputError(f"{name} is {text!r}, which is not a date; write it as 2021-01-15T18:00, in UTC") from None
    if first != second or not re.search(r"\d{4}", text):
        swaps = (first.day, first.month, first.year) == (second.month, second.day, second.year) and first != second
        cause = "whose order of day and month is ambiguous" if swaps else "which is incomplete or ambiguous"
        form = "%Y-%m-%d" + "T%H:%M%z" * (":" in text)
        examples = (first, second) if swaps else (datetime(2021, 1, 15, 18),)
        raise InputError(f"{name} is {text!r}, {cause}; write it as {' or '.join(e.strftime(form) for e in examples)}")
    return first.astimezone(UTC).replace(tzinfo=None) if first.tzinfo else first


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What dates such as 13.02.2010 say of the others in their file. None if they say nothing, or disagree."""
    pairs = (match.groups() for text in texts if (match := re.match(r"(\d\d?)[./-](\d\d?)[./-]\d{4}", text)))
    orders = {int(first) > 12 for first, second in pairs if max(int(first), int(second)) > 12}
    return orders.pop() if len(orders) == 1 else None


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
