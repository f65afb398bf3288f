"""The background, from a model's field at the particles' end points."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import netCDF4
import numpy as np
from scipy.interpolate import RegularGridInterpolator

from farfield.earth.axes import find_axis, pressure_pa, times_s, units_of
from farfield.earth.places import longitude_near
from farfield.earth.windows import METRES, open_grids
from farfield.files.errors import InputError
from farfield.files.times import stamp
from farfield.footprint.maps import MapVariable
from farfield.footprint.stored import Stored
from farfield.footprint.units import fraction_factor

_ENDS = ("end_latitude", "end_longitude", "end_height_m", "end_pressure_hpa", "end_age_s")


def background_ppm(path: Path, variable: str | None, species: str | None, footprints: Sequence[Stored]) -> np.ndarray:
    """The field is linear in time, space and level, and keeps its end values above and below its levels."""
    ends = [_end_points(footprint, footprints[0].longitude) for footprint in footprints]
    lowest, highest = (
        np.min([each.min(axis=1) for each in ends], axis=0),
        np.max([each.max(axis=1) for each in ends], axis=0),
    )
    with open_grids(path) as file:
        field = MapVariable(path, file, variable, (lowest[1], highest[1], lowest[0], highest[0]), margin=1)
        if not all(
            edges[0] <= low and high <= edges[-1]
            for edges, low, high in zip(field.edges, lowest, highest, strict=False)
        ):
            raise InputError(
                f"{path}: does not cover the end points, at latitudes {lowest[0]:.1f} to {highest[0]:.1f} and "
                f"longitudes {lowest[1]:.1f} to {highest[1]:.1f}; give a wider field"
            )
        factor, time = fraction_factor(field.units, species, field.where), find_axis(file, "time")
        varying = [name for name in field.other_dimensions if file.dimensions[name].size > 1]
        time_name = next((name for name in varying if time is not None and name in time.dimensions), None)
        known_s = times_s(path, time) if time_name else np.zeros(1)  # type: ignore[arg-type]
        if time_name and (lowest[4] < known_s[0] or highest[4] > known_s[-1]):
            raise InputError(
                f"{path}: does not cover the end points' times, {stamp(lowest[4])} to {stamp(highest[4])}; "
                "give a field that does"
            )
        levels, vertical = _levels(field, file, [name for name in varying if name != time_name])
        fixed, axes = (
            {name: 0 for name in field.other_dimensions if name not in varying},
            (levels, field.latitudes, field.longitudes),
        )

        @lru_cache(8)
        def at_step(step: int) -> RegularGridInterpolator:
            return RegularGridInterpolator(
                axes,
                field.read(fixed | ({time_name: step} if time_name else {})).reshape(*map(len, axes)).astype(float),
            )

        means = np.zeros(len(footprints))
        for index in sorted(range(len(footprints)), key=lambda index: footprints[index].time_s):
            points = np.stack(
                [
                    ends[index][row].clip(axis.min(), axis.max())
                    for row, axis in zip((vertical, 0, 1), axes, strict=True)
                ],
                axis=1,
            )
            position = np.interp(ends[index][4], known_s, range(len(known_s)))
            for step in range(int(position.min()), int(np.ceil(position.max())) + 1):
                means[index] += (np.maximum(1 - abs(position - step), 0) * at_step(step)(points)).mean()
    if np.isnan(means).any():
        raise InputError(
            f"{field.where} is missing at end points of {footprints[int(np.isnan(means).argmax())].name}; fill it"
        )
    return factor * means


def _end_points(footprint: Stored, near_longitude: float) -> np.ndarray:
    """[latitude, longitude, height, pressure, time][particle]"""
    if np.isnan(footprint.height_m):
        raise InputError(
            f"{footprint.name}: is a column, whose background includes air that no particle samples; "
            "give a background column"
        )
    with footprint.opened() as data:
        if any(name not in data for name in _ENDS):
            raise InputError(
                f"{footprint.name}: holds no end points; "
                "make it with `farfield footprint run`, or give a background column"
            )
        ends = np.array([data[name].values for name in _ENDS], float)
    ends[1] = longitude_near(ends[1], near_longitude)
    ends[4] = footprint.time_s - ends[4]
    return ends


def _levels(field: MapVariable, file: netCDF4.Dataset, dimensions: list[str]) -> tuple[np.ndarray, int]:
    """The field's levels, and the row of the end points that is in their unit."""
    if not dimensions:
        return np.zeros(1), 2
    axis = file.variables.get(dimensions[0])
    if len(dimensions) == 1 and axis is not None:
        if (levels_pa := pressure_pa(axis)) is not None:
            return levels_pa / 100, 3
        if units_of(axis) in METRES and "alt" not in axis.name.lower():
            return np.array(axis[:], float), 2
    raise InputError(
        f"{field.where} varies along {', '.join(dimensions)}; give it on pressures, or heights above ground in m"
    )
