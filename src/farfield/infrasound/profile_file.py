"""Read NCPAprop and G2S profiles, alone or listed in a summary file."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from farfield.files.errors import InputError
from farfield.files.text import parse_number, read_lines
from farfield.infrasound.atmosphere import AIR_FIELDS, Air, ProfileSeries, nearest_profile_starts
from farfield.infrasound.interpolation import resample
from farfield.infrasound.profile_header import MAX_GROUND_M, Header, parse_header
from farfield.infrasound.profile_values import air_and_wind, refuse_holes, si_columns, si_columns_if_g2s
from farfield.infrasound.summary_file import summary_entries

MAX_LEVELS = 20_000
_MIN_LEVELS = 4
_NUMBER = re.compile(r"[-+]?[\d.,]+([eEdD][-+]?\d+)?")


@dataclass(frozen=True)
class _Profile:
    altitude_m: np.ndarray
    ground_m: float
    fields: dict[str, np.ndarray]


def read_atmosphere(path: str | Path, header: str | Path | None = None) -> ProfileSeries:
    """Read a profile, or a range-dependent summary whose paths are relative to it.

    `header` names a file of `#%` lines for profiles that have none of their own. The ground is flat, at the first
    profile's ground altitude.
    """
    path = Path(path)
    separate = None if header is None else parse_header(Path(header), read_lines(Path(header)))
    if separate is not None and not separate.columns:
        raise InputError(f"{header}: describes no columns; add lines such as `#% 1, Z, km`")
    lines = read_lines(path)
    entries = summary_entries(path, lines) or [(0.0, path)]
    by_file = {
        file: _read_profile(file, lines if file == path else read_lines(file), separate)
        for file in dict.fromkeys(file for _, file in entries)
    }
    profiles = [by_file[file] for _, file in entries]
    altitude_m, fields = _on_common_levels(profiles)
    start_km = nearest_profile_starts(np.array([range_km for range_km, _ in entries]))
    air = Air(start_km, altitude_m, profiles[0].ground_m, *(fields[name] for name in AIR_FIELDS))
    return ProfileSeries(str(path), air, fields["wind_east_m_s"], fields["wind_north_m_s"])


def _read_profile(path: Path, lines: list[str], separate: Header | None) -> _Profile:
    own = parse_header(path, lines)
    table, line_numbers = _numbers(path, lines)
    header = own if own.columns or separate is None else separate
    if header.columns:
        try:
            values = si_columns(path, header, table, line_numbers)
        except InputError as error:
            raise error if header is own else InputError(f"{error}, or check that the header file fits") from None
    else:
        values = si_columns_if_g2s(path, table, line_numbers)
    refuse_holes(path, values, line_numbers)
    altitude_m = values["Z"]
    stated_m = header.ground_m if own.ground_m is None else own.ground_m
    ground_m = altitude_m[0] if stated_m is None else max(stated_m, altitude_m[0])
    if ground_m > MAX_GROUND_M:
        raise InputError(f"{path}: the profile starts at {ground_m / 1000:g} km; extend it down to the ground")
    if (altitude_m > ground_m).sum() < _MIN_LEVELS - 1:
        raise InputError(f"{path}: the profile ends at its ground altitude Z0; check the units of Z and Z0")
    return _Profile(altitude_m, float(ground_m), air_and_wind(path, values))


def _numbers(path: Path, lines: list[str]) -> tuple[np.ndarray, list[int]]:
    """The rows of numbers, below any title, and their line numbers."""
    rows: list[list[float]] = []
    line_numbers: list[int] = []
    for number, line in enumerate(lines, start=1):
        text = line.partition("#")[0]
        try:
            row = [float(cell) for cell in text.split()]
        except ValueError:
            cells = _spreadsheet_cells(text)
            try:
                row = [parse_number(cell) for cell in cells]
            except ValueError:
                is_title = not rows and sum(_NUMBER.fullmatch(cell) is not None for cell in cells) < len(cells) / 2
                if not is_title:
                    bad = text.strip()[:60]
                    raise InputError(f"{path}, line {number}: {bad!r} is not a row of numbers; mend it") from None
                continue
        if not row:
            continue
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {number}: {len(row)} values where line {line_numbers[0]} has {len(rows[0])}; "
                "give every row the same columns"
            )
        if len(rows) == MAX_LEVELS:
            raise InputError(f"{path}: more than {MAX_LEVELS} levels; thin the profile")
        rows.append(row)
        line_numbers.append(number)
    if len(rows) < _MIN_LEVELS:
        raise InputError(f"{path}: {len(rows)} rows of numbers; a profile needs at least {_MIN_LEVELS} levels")
    return np.array(rows), line_numbers


def _spreadsheet_cells(text: str) -> list[str]:
    text = text.replace('"', "").strip().rstrip(",; \t")
    if ";" in text:
        return [cell.strip() for cell in text.split(";")]
    decimal_commas = re.search(r"\s", text) and not re.search(r",\s|\s,|\.", text)
    return text.split() if decimal_commas or "," not in text else [cell.strip() for cell in text.split(",")]


def _on_common_levels(profiles: list[_Profile]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    first = profiles[0]
    if all(np.array_equal(profile.altitude_m, first.altitude_m) for profile in profiles):
        return first.altitude_m, {name: np.stack([p.fields[name] for p in profiles]) for name in first.fields}
    spacing_m = np.clip(min(np.diff(profile.altitude_m).min() for profile in profiles) / 2, 10, 50)
    top_m = min(profile.altitude_m[-1] for profile in profiles)
    levels = int(np.clip((top_m - first.ground_m) / spacing_m + 1, _MIN_LEVELS, MAX_LEVELS))
    altitude_m = np.linspace(first.ground_m, max(top_m, first.ground_m + 1), levels)
    return altitude_m, {
        name: np.vstack([resample(p.altitude_m, p.fields[name][None], altitude_m) for p in profiles])
        for name in first.fields
    }
