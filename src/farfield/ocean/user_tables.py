"""The user's own tables of water depth, sound speed, seabed layers and source levels."""

from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from farfield.casts.options import SPEED_COLUMN, SPEED_UNITS
from farfield.earth.windows import METRES
from farfield.files.errors import InputError
from farfield.files.tables import Row, read_table
from farfield.ocean.options import FREQUENCY_LIMITS_HZ, MAX_DEPTH_M, SPEED_LIMITS_M_S

_RANGES = {"range_km": ("distance_km", "r_km"), "range_m": ("distance_m", "r_m"), "range": ("distance", "r")}
_DEPTH = {"depth_m": ("depth", "z", "z_m", "water_depth", "water_depth_m")}
_LAYER = {"density_g_cm3": ("density", "rho"), "attenuation_db_per_wavelength": ("attenuation", "attn")}
_UNITS = {
    "depth_m": METRES,
    "sound_speed_m_s": SPEED_UNITS,
    "density_g_cm3": ("g/cm3", "g/cm³", "g/cc"),
    "attenuation_db_per_wavelength": ("dB/wavelength", "dB/λ", "dB/lambda", "dB per wavelength"),
}


def read_floor(path: Path) -> np.ndarray:
    """[range, depth][point], in metres."""
    rows = read_table(path, _RANGES | _DEPTH, tuple(_RANGES), _UNITS)
    if len(rows) > 1 and not _has_range(rows[0]):
        raise InputError(f"{path}: has no column of range; add range_km or range_m")
    points = [(_range_m(row), row.number("depth_m", 0, MAX_DEPTH_M)) for row in rows]
    return _in_order(points, path, "range")


def read_profiles(path: Path) -> list[tuple[float, np.ndarray]]:
    """Each profile's range in metres, and its [depth, speed][point]. Without a column of range there is one."""
    rows = read_table(path, _RANGES | _DEPTH | SPEED_COLUMN, tuple(_RANGES), _UNITS)
    profiles = []
    for range_m, group in groupby(sorted(rows, key=_range_m), _range_m):
        points = [(r.number("depth_m", 0, MAX_DEPTH_M), r.number("sound_speed_m_s", *SPEED_LIMITS_M_S)) for r in group]
        profiles.append((range_m, _in_order(points, path, "depth")))
    return profiles


def read_layers(path: Path) -> np.ndarray:
    """[depth below the floor, speed, density, attenuation][knot]. A repeated depth is a boundary."""
    rows = read_table(path, _DEPTH | SPEED_COLUMN | _LAYER, units=_UNITS)
    limits = dict(zip(_DEPTH | SPEED_COLUMN | _LAYER, ((0, 20_000), (100, 9000), (0.5, 5), (0, 20)), strict=True))
    knots = np.array([[row.number(name, *limits[name]) for name in limits] for row in rows])
    if knots[0, 0] != 0:
        raise InputError(f"{rows[0].where}: depth_m counts from the sea floor; start the first layer at 0")
    for (above, below), row in zip(pairwise(knots[:, 0]), rows[1:], strict=True):
        if below < above:
            raise InputError(f"{row.where}: depth_m is above the row before; list the layers from the top down")
    return knots.T


def _has_range(row: Row) -> bool:
    return any(name in row.cells for name in _RANGES)


def _range_m(row: Row) -> float:
    if "range" in row.cells:
        raise InputError(f"{row.where}: range has no unit; name the column range_km or range_m")
    if "range_km" in row.cells:
        return 1000 * row.number("range_km", 0, 2e4)
    return row.number("range_m", 0, 2e7) if "range_m" in row.cells else 0.0


def _in_order(points: list[tuple[float, float]], path: Path, axis: str) -> np.ndarray:
    ordered = np.array(sorted(set(points))).T
    repeated = ordered[0, 1:][np.diff(ordered[0]) == 0]
    if len(repeated):
        raise InputError(f"{path}: {axis} {repeated[0]:g} m has two different values; keep one")
    return ordered


def read_spectrum(path: Path) -> np.ndarray:
    """[centre frequency, source level][band]."""
    columns = {
        "frequency_hz": ("frequency", "freq", "f", "band"),
        "source_level_db": ("source_level", "level", "level_db", "sl"),
    }
    rows = read_table(path, columns, units={"frequency_hz": ("Hz",)})
    limits = FREQUENCY_LIMITS_HZ, (-100, 400)
    return np.array([[row.number(name, *pair) for name, pair in zip(columns, limits, strict=True)] for row in rows]).T
