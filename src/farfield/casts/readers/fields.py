"""What the text formats share: columns of numbers, and positions."""

import re
from collections.abc import Sequence
from pathlib import Path

import gsw
import numpy as np

from farfield.files.errors import InputError

_ANGLE = re.compile(r"([NSEW]?)\s*([+-]?)((?:\d+(?:[.,]\d*)?[^\dA-Z+-]*){1,3})([NSEW]?)", re.I)


def numbers(path: Path, lines: Sequence[str], first_line: int, columns: Sequence[int]) -> np.ndarray:
    """As [column, row], from lines split at white space. `first_line` is the number of the first, for errors."""
    rows = [line.replace(",", ".") for line in lines if line.strip()]
    if len(rows) > 1 and (lines[-1].strip() and len(rows[-1].rstrip()) < len(rows[-2].rstrip()) - 1):
        rows.pop()  # the recording was cut off within a line
    try:
        return np.loadtxt(rows, usecols=columns, comments="//", ndmin=2).T if rows else np.empty((len(columns), 0))
    except ValueError as error:
        for number, line in enumerate(lines, start=first_line):
            try:
                [float(line.replace(",", ".").split()[column]) for column in columns if line.strip()]
            except IndexError, ValueError:
                raise InputError(f"{path}, line {number}: is not a row of numbers; mend it or delete it") from None
        raise error


def angle_deg(text: str | None) -> float | None:
    """From degrees, with any minutes and seconds, and a sign or a letter. None for anything else."""
    if not (match := _ANGLE.fullmatch((text or "").strip().replace("\N{MINUS SIGN}", "-"))):
        return None
    parts = [float(part.replace(",", ".")) for part in re.findall(r"\d+(?:[.,]\d*)?", match[3])]
    if max(parts[1:], default=0) > 60:
        return None
    negative = match[2] == "-" or (match[1] + match[4]).upper() in ("S", "W")
    return (-1 if negative else 1) * sum(part / 60**place for place, part in enumerate(parts))


def salinity_from(conductivity_ms_cm: np.ndarray, temperature_c: np.ndarray, vertical: np.ndarray) -> np.ndarray:
    """A metre is taken as a decibar, which is within 0.01 of salinity."""
    with np.errstate(all="ignore"):
        return gsw.SP_from_C(conductivity_ms_cm, temperature_c, vertical.clip(0))
