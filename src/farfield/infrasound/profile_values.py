"""Turn a profile's table into checked physical quantities."""

from pathlib import Path

import numpy as np

from farfield.files.errors import InputError
from farfield.infrasound.atmosphere import AIR_FIELDS, GAS_CONSTANT_J_KG_K, HEAT_CAPACITY_RATIO, sound_speed_m_s
from farfield.infrasound.profile_header import Header, g2s_columns

_GRAVITY_M_S2 = 9.80665
_FILL_VALUES = (99.0, 99.9, 99.99)
# In m/s or K. Only a change between levels that exceeds both is suspect.
_SUDDEN_CHANGE = 25.0
_SUDDEN_CHANGE_PER_M = 0.1
_LIGHT_GAS_FACTOR = 30  # the most that light gases raise the gas constant aloft
_SEA_LEVEL_PA = 101325.0
_SCALE_HEIGHT_M = 8000.0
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


def si_columns(path: Path, header: Header, table: np.ndarray, line_numbers: list[int]) -> dict[str, np.ndarray]:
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
        ratio = values["P"] / (values["RHO"] * GAS_CONSTANT_J_KG_K * values["T"])
        highest = np.where(values["Z"] < 100e3, 1.5, _LIGHT_GAS_FACTOR)
        for row in np.flatnonzero((ratio < 0.67) | (ratio > highest))[:1]:
            raise InputError(
                f"{path}, line {line_numbers[row]}: P is {ratio[row]:.3g} times what RHO and T give; "
                "check the order and units of those columns"
            )
    return values


def refuse_holes(path: Path, values: dict[str, np.ndarray], line_numbers: list[int]) -> None:
    """Missing rows, and fill values that pass for real ones. Either would silently make or remove a duct."""
    gaps_m = np.diff(values["Z"])
    for row in np.flatnonzero((gaps_m > max(10e3, 10 * np.median(gaps_m))) & (values["Z"][:-1] < 120e3))[:1]:
        low_km, high_km = values["Z"][row : row + 2] / 1000
        raise InputError(f"{path}, line {line_numbers[row + 1]}: no levels from {low_km:g} to {high_km:g} km; add them")
    for tag in sorted(values.keys() & {"U", "V", "WS", "T", "C0", "CEFF"}):
        change = np.diff(values[tag])
        sudden = np.sign(change) * (abs(change) > np.maximum(_SUDDEN_CHANGE, _SUDDEN_CHANGE_PER_M * gaps_m))
        below, above = np.append(0, sudden), np.append(sudden, 0)
        is_fill = np.isin(abs(values[tag]), _FILL_VALUES) & ((below != 0) | (above != 0))
        for row in np.flatnonzero(is_fill | (below * above < 0))[:1]:
            raise InputError(
                f"{path}, line {line_numbers[row]}: {tag} leaps to {values[tag][row]:g} {_PLAUSIBLE[tag][2]}, "
                "which looks like a fill value; mend it or remove the row"
            )


def si_columns_if_g2s(path: Path, table: np.ndarray, line_numbers: list[int]) -> dict[str, np.ndarray]:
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
        values = si_columns(path, Header(columns), usable, line_numbers)
    except InputError:
        raise refusal from None
    hydrostatic = _hydrostatic_pressure_pa(values["Z"], values["T"])
    low = values["Z"] < 80e3
    fastest_wind_m_s = np.hypot(values["U"], values["V"]).max(initial=0)
    # Winds that never reach 0.5 m/s, yet are not calm, are in km/s.
    if not low.any() or abs(np.log(values["P"] / hydrostatic))[low].max() > 0.7 or 0 < fastest_wind_m_s < 0.5:
        raise refusal
    return si_columns(path, Header(columns), table, line_numbers)


def _hydrostatic_pressure_pa(altitude_m: np.ndarray, temperature_k: np.ndarray) -> np.ndarray:
    gravity = _GRAVITY_M_S2 / (1 + altitude_m / _EARTH_RADIUS_M) ** 2
    per_metre = gravity / (GAS_CONSTANT_J_KG_K * temperature_k)
    layers = np.diff(altitude_m, prepend=0.0) * (per_metre + np.append(per_metre[:1], per_metre[:-1])) / 2
    return _SEA_LEVEL_PA * np.exp(-np.cumsum(layers))


def air_and_wind(path: Path, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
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
    coldest, hottest, _ = _PLAUSIBLE["T"]
    if not coldest <= temperature.min() <= temperature.max() <= _LIGHT_GAS_FACTOR * hottest or temperature[0] > 400:
        raise InputError(f"{path}: P and RHO imply a temperature that air never has; check their values and units")
    if not 0.5 < pressure[0] / (_SEA_LEVEL_PA * np.exp(-values["Z"][0] / _SCALE_HEIGHT_M)) < 2:
        raise InputError(
            f"{path}: the pressure at the lowest level, {values['Z'][0] / 1000:g} km, comes to {pressure[0]:.3g} Pa; "
            "check the units of Z, P and RHO, and start the profile at the ground"
        )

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
