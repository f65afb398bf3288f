"""What the jobs of the `locate` target cost."""

from collections.abc import Mapping
from typing import Any

from farfield.factory.cost import START_MEMORY_MB, Work

_SIMULATED_BYTES, _MEMORY_MB = 5e6, START_MEMORY_MB["numba"] + 150
_TYPICAL_ARRAYS = 6


def bearings(settings: Mapping[str, Any]) -> Work:
    operations = {"python.start_figure": 1, "python.locate_byte": settings["bytes"] or _SIMULATED_BYTES}
    return Work(operations, _MEMORY_MB, 250_000, most_threads=_TYPICAL_ARRAYS, thread_memory_mb=30)


def source(settings: Mapping[str, Any]) -> Work:
    fans = _TYPICAL_ARRAYS * settings["recipe"].get("members", 0)
    return Work({"python.start_figure": 1, "python.locate_trial": fans / 130}, _MEMORY_MB, 250_000)


def studies(settings: Mapping[str, Any]) -> Work:
    return Work({"python.start_figure": 1, "python.locate_trial": settings["trials"]}, _MEMORY_MB, 150_000)
