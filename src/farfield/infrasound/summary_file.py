"""NCPAprop's range-dependent summary files: lines of `range_km file`. Light enough for the Snakefile to import."""

import math
import re
from pathlib import Path

from farfield.files.errors import InputError
from farfield.files.text import parse_number, read_lines

MAX_PROFILES = 2000
# A number, then a name that no row of numbers could be.
_ENTRY = re.compile(r"""["']?([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?\.?)["']?[\s,;]+["']?([^\s,;"'].*?)["']?[\s,;]*""")


def summary_entries(path: Path, lines: list[str]) -> list[tuple[float, Path]]:
    """The ranges in km and the profiles that a summary lists, nearest first. Empty if the file is a profile."""
    listed: list[tuple[str, str, Path]] = []
    is_summary = False
    for number, line in enumerate(lines, start=1):
        where, line = f"{path}, line {number}", re.sub(r"(^|\s)#.*", "", line).strip()
        match = _ENTRY.fullmatch(line[:1000])
        if match is None:
            if is_summary and line.strip(",; \t"):
                raise InputError(f"{where}: expected `range_km file`; mend it or start it with #")
            continue
        profile = path.parent / match[2].replace("\\", "/")
        is_summary = is_summary or _names_a_file(profile, match[2])
        if not is_summary and re.match(r"[-+]?\.?\d", match[2]):
            return []
        listed.append((where, match[1], profile))
    if not is_summary:
        return []
    if len(listed) > MAX_PROFILES:
        raise InputError(f"{path}: lists {len(listed)} profiles; thin them to at most {MAX_PROFILES}")
    entries: dict[float, Path] = {}
    for where, text, profile in listed:
        range_km = _range_km(text, where)
        if not profile.is_file():
            raise InputError(f"{where}: {profile} is not a file; give its path relative to the summary")
        if range_km in entries:
            raise InputError(f"{where}: range {range_km:g} km is listed twice; keep one")
        entries[range_km] = profile
    return sorted(entries.items())


def files_read_for(path: Path) -> list[Path]:
    """The file itself and any profiles that it lists."""
    return [path, *(profile for _, profile in summary_entries(path, read_lines(path)))]


def _names_a_file(profile: Path, name: str) -> bool:
    return len(name) < 255 and (profile.is_file() or re.fullmatch(r"[^\s,;]*\.[A-Za-z]{2,}\d*", name) is not None)


def _range_km(text: str, where: str) -> float:
    try:
        range_km = parse_number(text)
    except ValueError:
        range_km = math.nan
    if not 0 <= range_km <= 40_000 or re.fullmatch(r"[1-9]\d*,\d{3}", text):
        raise InputError(f"{where}: the range is {text}; give 0 to 40000 km, with no thousands separator")
    return range_km
