"""Expendable probes. They have no pressure sensor: their depth comes from the time since they hit the water."""

import re
from dataclasses import dataclass

MAKERS_RATE_M_S = 6.472
HANAWA_FACTOR = 1.0336  # Hanawa et al. (1995), over the maker's depths


@dataclass(frozen=True)
class Probe:
    name: str
    rated_depth_m: float
    has_hanawa_rate: bool = False


# A file's "terminal depth" is only a setting. These are the makers' ratings.
_PROBES = (
    Probe("T-4", 460, True),
    Probe("T-6", 460, True),
    Probe("T-7", 760, True),
    Probe("Deep Blue", 760, True),
    Probe("T-5", 1830),
    Probe("Fast Deep", 1000),
    Probe("T-10", 200),
    Probe("T-11", 460),
    Probe("XCTD-1", 1100),
    Probe("XCTD-2", 1850),
    Probe("XSV-01", 850),
    Probe("XSV-02", 2000),
)
_DEEPEST_RATING_M = 2000


def probe_named(text: str) -> Probe:
    """From any spelling, such as `T5`, `XCTD-01` or `XBT: T7 (SIPPICAN)`."""
    for probe in _PROBES:
        letters, number = re.findall(r"(\D+?)(?:-0?(\d+))?$", probe.name)[0]
        if re.search(rf"\b{letters.replace(' ', '[ -]?')}{f'[ -]?0?{number}' * bool(number)}\b", text, re.I):
            return probe
    return Probe("probe of unknown type", _DEEPEST_RATING_M)
