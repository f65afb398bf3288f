"""Units of fluxes and mole fractions."""

import re
import unicodedata

from farfield.files.errors import InputError

GRAMS_A_MOLE = {"co2": 44.009, "ch4": 16.043, "co": 28.010, "n2o": 44.013, "c": 12.011}
PPM = {"ppm": 1.0, "ppb": 1e-3, "ppt": 1e-6}
FILL_VALUES = (-99.99, -999, -999.9, -999.99, -999.999, -9999, -9999.99)
_AIR_GRAMS_A_MOLE, _MOLECULES_A_MOLE = 28.965, 6.02214e23
_AS_ELEMENT = {"co2 c": 12.011, "ch4 c": 12.011, "n2o n": 28.014}
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9, "p": 1e-12}
_AREAS_M2 = {"m2": 1.0, "cm2": 1e-4, "km2": 1e6, "ha": 1e4}
_TIMES_S = dict.fromkeys(("s", "sec", "second"), 1) | dict.fromkeys(("h", "hr", "hour"), 3600)
_TIMES_S |= dict.fromkeys(("d", "day"), 86_400) | dict.fromkeys(("yr", "year", "a"), 31_557_600)
_AREA, _TIME = r" ?(?P<area>(?:c|k|)m ?2|ha)(?: ?1)?", rf" ?(?P<time>{'|'.join(_TIMES_S)}) ?1?"
_AMOUNT = rf"(?P<prefix>{'|'.join(_PREFIXES)})(?P<kind>molecules?|molec|moles?|mol|g|tonnes?|t) ?"
_AMOUNT += rf"(?P<gas>{'|'.join([*_AS_ELEMENT, *GRAMS_A_MOLE])})??"
_FRACTIONS = PPM | {"ppmv": 1.0, "ppbv": 1e-3, "molmol": 1e6, "umolmol": 1.0, "nmolmol": 1e-3, "micromolmol": 1.0}


def _words(units: str) -> str:
    """In lower case and plain characters, with one space for any punctuation."""
    plain = re.sub(r"^Mg", "t", unicodedata.normalize("NFKC", units)).lower().replace("μ", "u")
    return " ".join(re.sub(r"[\W_]|\bper\b", " ", plain).split())


def grams_a_mole(species: str | None, why: str) -> float:
    if (species or "").lower() not in GRAMS_A_MOLE:
        raise InputError(f"{why}; give the species, as one of {', '.join(GRAMS_A_MOLE)}")
    return GRAMS_A_MOLE[str(species).lower()]


def flux_factor(units: str, species: str | None, where: str) -> float:
    """What turns a flux into µmol m-2 s-1."""
    read = re.fullmatch(_AMOUNT + _AREA + _TIME, _words(units)) or re.fullmatch(_AMOUNT + _TIME + _AREA, _words(units))
    if read is None or units.startswith("Mmol"):
        raise InputError(
            f"{where} is in {units!r}, which is not known; convert it, or give the flux's units as mol, g, t or "
            "molecules, then m-2, cm-2, km-2 or ha-1, then s-1, hr-1, day-1 or yr-1"
        )
    moles, gas = _PREFIXES[read["prefix"]], read["gas"]
    if gas and species and len({gas.split()[0], species.lower()} - {"c"}) > 1:
        raise InputError(f"{where} is in {units!r}, but the species is {species}; give a flux of that gas")
    if read["kind"].startswith("molec"):
        moles /= _MOLECULES_A_MOLE
    elif not read["kind"].startswith("mol"):
        grams = _AS_ELEMENT.get(gas) or grams_a_mole(gas or species, f"{where} is a mass flux")
        moles *= (1 if read["kind"] == "g" else 1e6) / grams
    return 1e6 * moles / (_AREAS_M2[read["area"].replace(" ", "")] * _TIMES_S[read["time"]])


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
