"""The units of weather variables, as providers and their tools spell them."""

import re
import unicodedata
from collections.abc import Mapping

import netCDF4

from farfield.earth.axes import units_of
from farfield.files.errors import InputError

_METRE, _SECOND = "(m|met(er|re)s?)", "(s|sec|second)"
# In lower case, less any spaces, underscores, powers' marks and plus signs.
_SPELLINGS = {
    "K": "k|kelvins?|deg(rees?)?k(elvin)?",
    "m": f"{_METRE}|gpm",
    "m/s": f"{_METRE}({_SECOND}-1|(/|per){_SECOND})",
    "m2/s2": "m2s-2|m2/s2|jkg-1|j/kg",
    "Pa": "pa|pascals?",
    "Pa/s": f"(pa|pascals?)({_SECOND}-1|(/|per){_SECOND})",
    "W/m2": "wm-2|w/m2",
    "J/m2": "jm-2|j/m2|wm-2s",
    "N/m2": "nm-2|n/m2|pa",
    "kg/kg": "kgkg-1|kg/kg|gg-1|g/g|1",
    "%": "%|percent",
}


def require_unit(variable: netCDF4.Variable, names_by_unit: Mapping[str, str], must_be_stated: bool) -> None:
    """Refuse a variable that states another unit than its provider's. Names are in lower case, between spaces."""
    plain = re.sub(r"[\s*^+._]", "", unicodedata.normalize("NFKC", units_of(variable)).lower().replace("−", "-"))
    for unit, names in names_by_unit.items():
        checked = variable.name.lower() in names.split() and (plain or must_be_stated)
        if checked and not re.fullmatch(_SPELLINGS[unit], plain):
            stated = f"is in {units_of(variable)!r}" if plain else "has no units"
            raise InputError(f"{variable.group().filepath()}: {variable.name} {stated}; give it in {unit}")
