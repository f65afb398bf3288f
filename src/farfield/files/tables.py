"""The one table reader: delimited text as spreadsheets and people save it."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from farfield.files.errors import InputError
from farfield.files.text import parse_number, read_lines
from farfield.files.times import day_comes_first, parse_time

_SEPARATORS, _MOST_TITLE_LINES, _LONGEST_LINE = ",;\t| ", 5000, 100_000
_BACKWARDS = re.compile(r"[(\[](\W|_|deg(rees?)?)*(w|west|s|south)[)\]]", re.IGNORECASE)
_BRACKETS = re.compile(r"\(.*\)|\[.*\]")


@dataclass(frozen=True)
class Row:
    """One line of a table. Its accessors raise errors that name the file, line and column."""

    where: str
    cells: dict[str, str]
    decimal_commas: bool = False
    day_first: bool | None = None

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            value = parse_number(self.text(column))
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            limits = f" from {low:g} to {high:g}" if math.isfinite(low) else ", or delete the line"
            raise InputError(f"{self.where}: {column} is {self.text(column)!r}; give a number{limits}")
        grouped = re.fullmatch(rf"-?[1-9]\d{{0,2}}[{'.' if self.decimal_commas else ','}]\d{{3}}", self.text(column))
        if grouped and low <= 1000 * value <= high:
            raise InputError(f"{self.where}: {column} is {grouped[0]!r}, which may mean thousands; save plain numbers")
        return value

    def time(self, column: str, text: str | None = None) -> datetime:
        """`text` stands for the cell, where a time is spread over several."""
        return parse_time(self.text(column) if text is None else text, f"{self.where}: {column}", self.day_first)


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    optional: Sequence[str] = (),
    units: Mapping[str, Sequence[str]] | None = None,
    one_of: Sequence[Sequence[str]] = (),
    may_be_empty: bool = False,
) -> list[Row]:
    """Read the named columns, each given with its other spellings, in any letter case and punctuation.

    The header is the first line that holds every required column, and one from each group of `one_of`; the separator
    is the one that makes it so. A unit in brackets is read as part of the name if that fits. Otherwise it must be one
    of the column's `units`, if any.
    """
    names = {plain_name(spelling): name for name, others in columns.items() for spelling in (name, *others)}
    required = [*([name] for name in columns if name not in optional), *one_of]
    lines = read_lines(path)
    if max(map(len, lines)) > _LONGEST_LINE:
        raise InputError(f"{path}: has a line of over {_LONGEST_LINE:,} characters; give a table with a row a line")
    for number, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            header = [names.get(plain_name(cell)) or names.get(plain_name(_BRACKETS.sub("", cell))) for cell in cells]
            if all(any(name in header for name in group) for group in required):
                for name, cell in zip(header, cells, strict=True):
                    _check_unit(f"{path}, line {number + 1}", cell, (units or {}).get(name or ""))
                    if name in ("latitude", "longitude") and _BACKWARDS.search(cell):
                        raise InputError(f"{path}: {cell!r} counts west or south; make east and north positive")
                if not (rows := _rows(path, lines, number, separator, header)) and not may_be_empty:
                    raise InputError(f"{path}: no rows below the header; add some")
                return rows
    raise InputError(
        f"{path}: no header line with the columns {', '.join(map(' or '.join, required))}; add one, or rename them"
    )


def _check_unit(where: str, heading: str, accepted: Sequence[str] | None) -> None:
    stated = _BRACKETS.search(heading)
    if accepted and stated and plain_name(stated[0]) not in map(plain_name, accepted):
        raise InputError(f"{where}: the column {heading!r} is in another unit; convert it to {accepted[0]}")


def _rows(path: Path, lines: list[str], header_line: int, separator: str, header: list[str | None]) -> list[Row]:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"{path}, line {header_line + 1}: two columns mean {name}; remove one")
    rows = []
    for number, line in enumerate(lines[header_line + 1 :], start=header_line + 2):
        cells = _cells(line, separator)
        if not any(cells) or line.lstrip().startswith("#"):
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {number}: more values than columns; quote values that hold {separator!r}")
        named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        rows.append((f"{path}, line {number}", named))
    commas = [cell for _, named in rows for cell in named.values() if re.fullmatch(r"-?\d+,\d+", cell)]
    decimal = bool(commas) and (separator == ";" or not all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", c) for c in commas))
    day_first = day_comes_first(named.get(name, "") for _, named in rows for name in ("date", "time"))
    return [Row(*row, decimal, day_first) for row in rows]


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return [" ".join(cell.split()) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
