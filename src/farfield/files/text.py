"""Users' text files."""

from pathlib import Path

from farfield.files.errors import InputError

MAX_TEXT_BYTES = 50_000_000


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, whatever its line ends."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: larger than {MAX_TEXT_BYTES // 10**6} MB; check that it is the right file")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; give a plain text file, not netCDF, a spreadsheet or UTF-16")
    return text.split("\n")


def parse_number(text: str) -> float:
    """A number as people and Fortran write it: 1.5, 1,5 or 1.5D+03. Raises ValueError otherwise."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").lower().replace("d", "e"))
