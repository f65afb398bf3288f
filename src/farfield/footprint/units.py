"""Units of fluxes and mole fractions."""

import re
import unicodedata

from farfield.files.errors import InputError

GRAMS_A_MOLE = {"co2": 44.009, "ch4": 16.043, "co": 28.010, "n2o": 44.013, "c": 12.011}
PPM = {"ppm": 1.0, "ppb": 1e-3, "ppt": 1e-6}
_AIR_GRAMS_A_MOLE = 28.965
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9, "p": 1e-12}
_AREAS_M2 = {"m": 1.0, "cm": 1e-4, "km": 1e6}
_TIMES_S = {
    "s": 1,
    "sec": 1,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
    "d": 86_400,
    "day": 86_400,
    "yr": 31_557_600,
    "year": 31_557_600,
}
_GASES = "|".join(GRAMS_A_MOLE)
_AREA, _TIME = rf" ?(?P<area>{'|'.join(_AREAS_M2)}) ?2", rf" ?(?P<time>{'|'.join(_TIMES_S)}) ?1?"
_AMOUNT = rf"(?P<prefix>{'|'.join(_PREFIXES)})(?P<kind>mol|g)(?:es?)? ?(?P<gas>{_GASES})??"
_FRACTIONS = PPM | {"ppmv": 1.0, "ppbv": 1e-3, "molmol": 1e6, "umolmol": 1.0, "nmolmol": 1e-3, "micromolmol": 1.0}


def _words(units: str) -> str:
    """In lower case and plain characters, with one space for any punctuation."""
    plain = unicodedata.normalize("NFKC", units).lower().replace("μ", "u")
    return " ".join(re.sub(r"[\W_]|\bper\b", " ", plain).split())


def grams_a_mole(species: str | None, why: str) -> float:
    if (species or "").lower() not in GRAMS_A_MOLE:
        raise InputError(f"{why}; give the species, as one of {', '.join(GRAMS_A_MOLE)}")
    return GRAMS_A_MOLE[str(species).lower()]


def flux_factor(units: str, species: str | None, where: str) -> float:
    """What turns a flux into µmol m-2 s-1."""
    read = re.fullmatch(_AMOUNT + _AREA + _TIME, _words(units)) or re.fullmatch(_AMOUNT + _TIME + _AREA, _words(units))
    if read is None or units.startswith("M"):
        raise InputError(f"{where} is in {units!r}; give its units as an amount an area a time, such as 'mol m-2 s-1'")
    moles = _PREFIXES[read["prefix"]]
    if read["kind"] == "g":
        moles /= grams_a_mole(read["gas"] or species, f"{where} is a mass flux")
    return 1e6 * moles / (_AREAS_M2[read["area"]] * _TIMES_S[read["time"]])


def fraction_factor(units: str, species: str | None, where: str) -> float:
    """What turns a mixing ratio into ppm."""
    bare = _words(units).replace(" ", "").removesuffix("dry").removesuffix("1")
    if bare == "kgkg":
        return 1e6 * _AIR_GRAMS_A_MOLE / grams_a_mole(species, f"{where} is a mass fraction")
    if re.fullmatch(r"1(\.0)?e-0?\d+|1", units.strip().lower()):
        return 1e6 * float(units)
    if bare not in _FRACTIONS:
        raise InputError(f"{where} is in {units!r}; give its units as ppm, ppb, mol mol-1 or kg kg-1")
    return _FRACTIONS[bare]
