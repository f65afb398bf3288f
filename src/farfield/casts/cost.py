"""What the jobs of the `casts` target cost. The number of casts in a netCDF file is guessed from its size."""

from collections.abc import Mapping
from typing import Any

from farfield.factory.cost import START_MEMORY_MB, Work

_NETCDF_BYTES_A_CAST, _MERGES_A_PLOT = 8000, 7
_WRITTEN_BYTES = {"csv": 26_000, "nc": 45_000, "png": 120_000, "asvp": 8000, "svp": 8000}
_FIGURE_BYTES, _MEMORY_MB = 100_000, START_MEMORY_MB["netcdf"] + 120


def merge(settings: Mapping[str, Any]) -> Work:
    count, formats = _casts(settings), settings["formats"]
    operations = {"python.start_figure": 1, "python.cast_merge": count * (1 + _MERGES_A_PLOT * ("png" in formats))}
    disk_bytes = _FIGURE_BYTES + count * sum(map(_WRITTEN_BYTES.__getitem__, formats))
    return Work(operations, _MEMORY_MB, disk_bytes, most_threads=2)


def score(settings: Mapping[str, Any]) -> Work:
    operations = {"python.start_figure": 1, "python.cast_score": _casts(settings) * len(settings["cuts_m"])}
    return Work(operations, _MEMORY_MB, _FIGURE_BYTES)


def _casts(settings: Mapping[str, Any]) -> float:
    if "files" not in settings:
        return settings["simulated"]
    sizes = zip(settings["files"], settings["bytes"], strict=True)
    return sum(max(size / _NETCDF_BYTES_A_CAST * path.lower().endswith(".nc"), 1) for path, size in sizes)
