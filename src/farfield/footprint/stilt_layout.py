"""Footprints in STILT's netCDF layout, with the receptor and the particles' end points beside them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from farfield.earth.axes import EPOCH_SECONDS
from farfield.files.outputs import check_output
from farfield.files.provenance import provenance
from farfield.files.tiles import write_mostly_zero
from farfield.footprint.cells import Cells
from farfield.footprint.particles import STEP_S
from farfield.footprint.receptors import Receptor
from farfield.footprint.transport import Run, Traced

FOOT_UNITS = "ppm (umol-1 m2 s)"
_ROWS = {"longitude": "degrees_east", "latitude": "degrees_north", "foot": FOOT_UNITS, "height_m": "m"}


def footprint_dataset(
    layers: np.ndarray, summed: bool, receptor: Receptor, cells: Cells, settings: Mapping[str, Any], comment: str
) -> xr.Dataset:
    """`layers` run back in time. An hour is stamped with its start, and a sum with the receptor's time."""
    hours_back = np.zeros(1, int) if summed else np.arange(len(layers), 0, -1)
    times = np.datetime64(receptor.time, "s") - hours_back.astype("timedelta64[h]")
    about = {"units": FOOT_UNITS, "standard_name": "footprint", "long_name": "stilt surface influence footprint"}
    coordinates = {"time": ("time", times, {"standard_name": "time", "long_name": "utc time"})}
    for name, kind, values in (("lat", "latitude", cells.latitudes), ("lon", "longitude", cells.longitudes)):
        described = {"units": _ROWS[kind], "standard_name": kind, "long_name": f"{kind} at cell center"}
        coordinates[name] = (name, values.round(10), described)
    attributes = provenance("STILT Footprint", settings) | {
        "crs": "+proj=longlat",
        "crs_format": "PROJ.4",
        "documentation": "Farfield: docs/footprints.md",
        "time_created": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}",
        "comment": comment,
        "receptor": receptor.name,
        "hours": abs(settings["hours"]),
    }
    if receptor.column_top_m is not None:
        attributes |= {"column_bottom_m": receptor.height_m, "column_top_m": receptor.column_top_m}
    return xr.Dataset({"foot": (("time", "lat", "lon"), layers[::-1], about)}, coordinates, attributes)


def with_particles(result: xr.Dataset, traced: Traced, run: Run) -> xr.Dataset:
    ends, left = traced.particles, traced.particles["left_in_minute"]
    minutes = np.where(left, left - 1, run.minutes).astype(np.int32)
    variables: dict[str, Any] = {
        f"end_{name}": ("particle", values, {"units": units})
        for name, values, units in (
            ("latitude", ends["latitude"].copy(), "degrees_north"),
            ("longitude", (ends["longitude"] + 180) % 360 - 180, "degrees_east"),
            ("height_m", ends["true_height_m"].copy(), "m"),
            ("pressure_hpa", ends["pressure_pa"] / 100, "hPa"),
            ("age_s", minutes * STEP_S, "s"),
        )
    }
    variables["particle_weight"] = ("particle", ends["weight"] / run.particles)
    if traced.rows is not None:
        variables["minute"] = -np.arange(1, run.minutes + 1)
        for (name, units), values in zip(_ROWS.items(), traced.rows, strict=True):
            variables[f"particle_{name}"] = (("minute", "particle"), values, {"units": units})
    return result.assign(variables).assign_attrs(
        particles_left_domain=int((left > 0).sum()), total=traced.total, release_height_m=traced.release_height_m
    )


def write_footprint(target: str | Path, result: xr.Dataset) -> None:
    """With the time in STILT's own words, which xarray would respell."""
    check_output(Path(target), [".nc"])
    time = result.variables["time"]
    about = time.attrs | {"units": EPOCH_SECONDS, "calendar": "standard"}
    seconds = xr.Variable("time", time.values.astype("datetime64[s]").astype(float), about, {"_FillValue": None})
    narrow = {name: np.int32(value) for name, value in result.attrs.items() if isinstance(value, int)}  # for R
    write_mostly_zero(Path(target), result.assign_attrs(narrow), "foot", fill_value=-1, time=seconds)
