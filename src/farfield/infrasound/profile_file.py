"""Read NCPAprop and G2S profiles, alone or listed in a summary file."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from farfield.files.errors import InputError
from farfield.files.text import parse_number, read_lines
from farfield.infrasound.atmosphere import (
    AIR_FIELDS,
    GAS_CONSTANT_J_KG_K,
    HEAT_CAPACITY_RATIO,
    Air,
    ProfileSeries,
    nearest_profile_starts,
    sound_speed_m_s,
)
from farfield.infrasound.interpolation import resample
from farfield.infrasound.profile_header import Header, g2s_columns, parse_header
from farfield.infrasound.summary_file import summary_entries

MAX_LEVELS = 20_000
_MIN_LEVELS = 4
_GRAVITY_M_S2 = 9.80665
_EARTH_RADIUS_M = 6.371e6
# What the Earth's air can do, in SI units. Values beyond these are fill values or wrongly labelled.
_PLAUSIBLE = {
    "Z": (-1000.0, 1e6, "m"),
    "T": (80.0, 3000.0, "K"),
    "P": (1e-12, 1.2e5, "Pa"),
    "RHO": (1e-18, 2.0, "kg/m3"),
    "WD": (-360.0, 720.0, "degrees"),
    **dict.fromkeys(("U", "V", "WS"), (-600.0, 600.0, "m/s")),
    **dict.fromkeys(("C0", "CEFF"), (50.0, 3000.0, "m/s")),
}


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
        values = _columns(path, header, table, line_numbers)
    else:
        values = _columns_if_g2s(path, table, line_numbers)
    altitude_m = values["Z"]
    stated_m = header.ground_m if own.ground_m is None else own.ground_m
    ground_m = altitude_m[0] if stated_m is None else max(stated_m, altitude_m[0])
    if (altitude_m > ground_m).sum() < _MIN_LEVELS - 1:
        raise InputError(f"{path}: the profile ends at its ground altitude Z0; check the units of Z and Z0")
    return _Profile(altitude_m, float(ground_m), _fields(path, values))


def _numbers(path: Path, lines: list[str]) -> tuple[np.ndarray, list[int]]:
    """The rows of numbers, below any title, and their line numbers."""
    rows: list[list[float]] = []
    line_numbers = []
    for number, line in enumerate(lines, start=1):
        text = line.partition("#")[0]
        try:
            row = [float(cell) for cell in text.split()]
        except ValueError:
            cells = _spreadsheet_cells(text)
            try:
                row = [parse_number(cell) for cell in cells]
            except ValueError:
                if rows or re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cells[0]):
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


def _columns(path: Path, header: Header, table: np.ndarray, line_numbers: list[int]) -> dict[str, np.ndarray]:
    """Each described column in SI units, checked."""
    if "Z" not in header.columns:
        raise InputError(f"{path}: no altitude column Z; describe it with a line such as `#% 1, Z, km`")
    values = {}
    for tag, column in header.columns.items():
        if column.index >= table.shape[1]:
            raise InputError(
                f"{path}: the header puts {tag} in column {column.index + 1}, but rows have {table.shape[1]}; mend it"
            )
        values[tag] = table[:, column.index] * column.scale + column.offset
        low, high, unit = _PLAUSIBLE[tag]
        for row in np.flatnonzero(~((values[tag] >= low) & (values[tag] <= high)))[:1]:
            where, value = f"{path}, line {line_numbers[row]}", values[tag][row]
            if np.isnan(value):
                raise InputError(f"{where}: {tag} is NaN; fill it in or remove the row")
            raise InputError(f"{where}: {tag} is {value:g} {unit}, outside {low:g} to {high:g}; check it and its unit")
    for row in np.flatnonzero(np.diff(values["Z"]) <= 0)[:1]:
        raise InputError(
            f"{path}, line {line_numbers[row + 1]}: the height Z does not rise; sort the rows upward and remove repeats"
        )
    if {"T", "P", "RHO"} <= values.keys():
        # Light gases raise the gas constant aloft, so the test is loose, and is of the lower air only.
        ratio = values["P"] / (values["RHO"] * GAS_CONSTANT_J_KG_K * values["T"])
        for row in np.flatnonzero((abs(np.log(ratio)) > 0.4) & (values["Z"] < 100e3))[:1]:
            raise InputError(
                f"{path}, line {line_numbers[row]}: P is {ratio[row]:.3g} times what RHO and T give; "
                "check the order and units of those columns"
            )
    return values


def _columns_if_g2s(path: Path, table: np.ndarray, line_numbers: list[int]) -> dict[str, np.ndarray]:
    refusal = InputError(
        f"{path}: has no header, and its values do not fit G2S's Z(km) T(K) U V(m/s) RHO(g/cm3) P(mbar); "
        "add `#% column, tag, unit` lines or give a header file"
    )
    columns = g2s_columns()
    if table.shape[1] != len(columns):
        raise refusal
    sound = np.isfinite(table).all(axis=1)
    usable = table[sound]
    usable = usable[np.unique(usable[:, 0], return_index=True)[1]]
    try:
        values = _columns(path, Header(columns), usable, line_numbers)
    except InputError:
        raise refusal from None
    hydrostatic = _hydrostatic_pressure_pa(values["Z"], values["T"])
    low = values["Z"] < 80e3
    fastest_wind_m_s = np.hypot(values["U"], values["V"]).max(initial=0)
    # Winds that never reach 0.5 m/s, yet are not calm, are in km/s.
    if not low.any() or abs(np.log(values["P"] / hydrostatic))[low].max() > 0.7 or 0 < fastest_wind_m_s < 0.5:
        raise refusal
    return _columns(path, Header(columns), table, line_numbers)


def _hydrostatic_pressure_pa(altitude_m: np.ndarray, temperature_k: np.ndarray) -> np.ndarray:
    gravity = _GRAVITY_M_S2 / (1 + altitude_m / _EARTH_RADIUS_M) ** 2
    per_metre = gravity / (GAS_CONSTANT_J_KG_K * temperature_k)
    layers = np.diff(altitude_m, prepend=0.0) * (per_metre + np.append(per_metre[:1], per_metre[:-1])) / 2
    return 101325.0 * np.exp(-np.cumsum(layers))


def _fields(path: Path, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Fill in what the file leaves to be derived, with ePape's order of precedence."""
    temperature, pressure, density = (values.get(tag) for tag in ("T", "P", "RHO"))
    if density is None and temperature is not None and pressure is not None:
        density = pressure / (GAS_CONSTANT_J_KG_K * temperature)
    if pressure is None and temperature is not None and density is not None:
        pressure = density * GAS_CONSTANT_J_KG_K * temperature
    if pressure is None or density is None:
        missing = " or ".join(tag for tag in ("T", "P", "RHO") if tag not in values)
        raise InputError(f"{path}: no column {missing}; a profile needs at least two of T, P and RHO")
    speed = sound_speed_m_s(pressure, density)
    if temperature is None:
        temperature = speed**2 / (HEAT_CAPACITY_RATIO * GAS_CONSTANT_J_KG_K)

    if "CEFF" in values:
        east = north = np.zeros_like(speed)
    elif "WS" in values and "WD" in values:
        east, north = (values["WS"] * part(np.radians(values["WD"])) for part in (np.sin, np.cos))
    elif "U" in values and "V" in values:
        east, north = values["U"], values["V"]
    else:
        missing = " or ".join(tag for tag in ("U", "V") if tag not in values)
        raise InputError(f"{path}: no column {missing}; give the wind as U and V, as WS and WD, or within CEFF")
    speed = values.get("CEFF", values.get("C0", speed))
    air = dict(zip(AIR_FIELDS, (temperature, density, pressure, speed), strict=True))
    return {**air, "wind_east_m_s": east, "wind_north_m_s": north}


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
