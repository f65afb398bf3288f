"""A table of measured mole fractions, matched to footprints."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from farfield.files.errors import InputError
from farfield.files.tables import Row
from farfield.files.times import seconds_of
from farfield.footprint.receptor_tables import read_receptor_rows
from farfield.footprint.receptors import Receptor
from farfield.footprint.stored import Stored
from farfield.footprint.units import FILL_VALUES, PPM

MOST_OBSERVATIONS = 10_000
_GASES = ("co2", "ch4", "co", "n2o")
_QUANTITIES = {
    "concentration": ("value", "obs", "observed", "y_obs", "mole_fraction"),
    "error": ("err", "sd", "std", "stdev", "std_dev", "sigma", "unc", "uncertainty", "y_err", "value_unc"),
    "background": ("bg", "baseline"),
}
_MISSING = ("", "na", "nan", "n/a", "null")
_SAME_PLACE_DEG, _SAME_HEIGHT_M = 5e-4, 0.51


@dataclass(frozen=True)
class Observations:
    """Values are in `unit`. `skipped` rows had none."""

    unit: str
    footprints: list[Stored]
    concentration: np.ndarray
    error: np.ndarray
    background: np.ndarray | None
    skipped: int


def _spellings(species: str | None) -> dict[str, list[str]]:
    """Each quantity in each unit, and its other headings. With a species, those of other gases are not among them."""
    gases = [column + gas for gas in _GASES if species in (None, "c", gas) for column in ("", "x")]
    spellings = {}
    for name, others in _QUANTITIES.items():
        of_gases = gases if name == "concentration" else [f"{gas}_{end}" for gas in gases for end in (name, *others)]
        for unit in ("", *(f"_{unit}" for unit in PPM)):
            spellings[name + unit] = [other + unit for other in (*others, *of_gases)]
    return spellings


def read_observations(
    path: Path, footprints: Sequence[Stored], unit: str | None, species: str | None, with_background: bool
) -> Observations:
    table = read_receptor_rows(path, _spellings(species and species.lower()), dict.fromkeys(_QUANTITIES, tuple(PPM)))
    headed, column = {name for _, row in table for name in row.cells}, {}
    for name in _QUANTITIES:
        column[name], *others = [each for each in headed if each.startswith(name)] or [""]
        if others:
            raise InputError(f"{path}: two columns mean {name}; give the species, or remove one")
    if not column["concentration"]:
        raise InputError(
            f"{path}: has no column of {species or 'a gas'}'s concentrations; "
            "head one concentration_ppm or concentration_ppb"
        )
    if with_background and not column["background"]:
        raise InputError(f"{path}: has no background column; add one, or give a background field")
    stated = column["concentration"].partition("_")[2]
    if (stated or unit) not in PPM or (stated and unit and stated != unit):
        raise InputError(
            f"{path}: the concentrations' unit is unclear; head them concentration_ppm or concentration_ppb"
        )
    unit = stated or str(unit)
    rows = [(receptor, row) for receptor, row in table if not _is_missing(row, column["concentration"])]
    if not 0 < len(rows) <= MOST_OBSERVATIONS:
        raise InputError(
            f"{path}: has {len(rows):,} values; give 1 to {MOST_OBSERVATIONS:,}, by averaging or by periods"
        )

    def values(name: str, lowest: float = -np.inf) -> np.ndarray:
        if not name:
            return np.zeros(len(rows))
        for _, row in rows:
            if _is_missing(row, name):
                raise InputError(f"{row.where}: {name} is missing; give it, or remove the row")
        return np.array([row.number(name, lowest) for _, row in rows]) * PPM[name.partition("_")[2] or unit] / PPM[unit]

    by_time = defaultdict(list)
    for footprint in footprints:
        by_time[footprint.time_s // 60].append(footprint)
    matched = [_match(receptor, row, by_time[seconds_of(receptor.time) // 60]) for receptor, row in rows]
    background = values(column["background"]) if with_background else None
    return Observations(
        unit, matched, values(column["concentration"]), values(column["error"], 0), background, len(table) - len(rows)
    )


def _is_missing(row: Row, column: str) -> bool:
    return row.text(column).lower() in _MISSING or (
        row.text(column).startswith("-") and row.number(column) in FILL_VALUES
    )


def _match(receptor: Receptor, row: Row, candidates: list[Stored]) -> Stored:
    def distance_deg(footprint: Stored) -> float:
        across = (footprint.longitude - receptor.longitude + 180) % 360 - 180
        return max(abs(footprint.latitude - receptor.latitude), abs(across))

    def same_height(footprint: Stored) -> bool:
        return bool(
            np.isnan(footprint.height_m)
            if receptor.column_top_m
            else abs(footprint.height_m - receptor.height_m) < _SAME_HEIGHT_M
        )

    near = [each for each in candidates if distance_deg(each) < _SAME_PLACE_DEG and same_height(each)]
    near = [each for each in near if each.time_s == seconds_of(receptor.time)] or near
    nearest = [each for each in near if distance_deg(each) == min(map(distance_deg, near))]
    if not nearest:
        raise InputError(f"{row.where}: has no footprint ({receptor.name}); make one, or remove the row")
    if len(nearest) > 1:
        raise InputError(f"{row.where}: fits both {nearest[0].name} and {nearest[1].name}; give one footprint for it")
    return nearest[0]
