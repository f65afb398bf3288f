"""The maps' defaults. Light enough for commands and the config to import."""

from typing import Literal

Method = Literal["emulator", "solver", "both"]
Explosive = Literal["chemical", "nuclear"]

FREQUENCIES_HZ = (0.1, 0.2, 0.4, 0.8, 1.6)
GLOBE = (-180.0, 180.0, -90.0, 90.0)
LEAST_STATIONS, PROBABILITY, NOISE_SD_DB = 2, 0.9, 10.0
AZIMUTH_STEP_DEG = 8.0  # round each station, in one member
MOST_STATIONS, MOST_PAIRS = 1000, 50_000_000  # pairs of a cell and a station


def in_tonnes(yield_t: float) -> str:
    """To two figures."""
    return f"{float(f'{yield_t:.2g}'):,g} t" if yield_t < 995_000 else "over 1 Mt"
