"""Casts to test with, and the climatology that the hold-out baselines were measured on."""

from datetime import datetime
from pathlib import Path

import netCDF4
import numpy as np
from scipy.interpolate import RegularGridInterpolator, make_interp_spline
from scipy.ndimage import distance_transform_edt

from farfield.casts import atlas
from farfield.casts.cast import Cast
from farfield.casts.holdout import LEVELS_M
from farfield.casts.probes import probe_named
from farfield.earth.geodesics import ring_round

PLACE = {"latitude": 36.807, "longitude": -48.46, "time": datetime(2023, 1, 1, 12)}  # the paper's


def sargasso_c(depth_m):
    return 4 + 14 / (1 + np.exp((depth_m - 700) / 150)) + 1.5 * np.exp(-depth_m / 80)


def made_cast(depth_m, temperature_c=None, salinity=None, probe=None, **more):
    values = {"temperature_c": sargasso_c(depth_m) if temperature_c is None else temperature_c + 0 * depth_m}
    values |= {} if salinity is None else {"salinity": salinity + 0 * depth_m}
    return Cast(Path("made.csv"), depth_m, values, probe=probe and probe_named(probe), **PLACE | more)


def edf_text(
    depth_m, temperature_c, probe="Deep Blue", rate=6.691, position=("36 48.42N", "48 27.6W"), units=("m", "C")
):
    header = {"Date of Launch": "01/02/2023", "Time of Launch": "12:00:00", "Latitude": position[0]}
    header |= {"Longitude": position[1], "Probe Type": probe, "Terminal Depth": "2000 m", "Depth Coeff. 2": rate}
    lines = ["// This is a MK21 EXPORT DATA FILE  (EDF)", *(f"{key:17}:  {value}" for key, value in header.items())]
    lines.append("Depth ({}) - Temperature (°{})".format(*units))
    return "\r\n".join([*lines, *map("{:.1f}\t{:.2f}".format, depth_m, temperature_c, strict=True), ""])


def write_xbt(path, **options):
    depth_m = np.arange(0, 900, 0.65)
    path.write_bytes(edf_text(depth_m, sargasso_c(depth_m), **options).encode("latin-1"))
    return path


def _atlas(path, name):
    """Dry cells take the nearest wet one of their level. Gives [point, (month,) level] for latitudes and longitudes."""
    with netCDF4.Dataset(path) as file:
        depth_m, latitude, longitude = (np.array(file[axis][:]) for axis in ("depth", "lat", "lon"))
        values = np.tile(file[name][:].filled(np.nan), 3)
    for level in values.reshape(-1, *values.shape[-2:]):
        level[:] = level[*distance_transform_edt(np.isnan(level), return_distances=False, return_indices=True)]
    axes = latitude, np.concatenate([longitude + turn for turn in (-360, 0, 360)])
    grid = RegularGridInterpolator(axes, np.moveaxis(values, (-2, -1), (0, 1)))
    return lambda *place: make_interp_spline(depth_m, grid(place), 1, axis=-1)(LEVELS_M.clip(0, depth_m[-1]))


def linear_columns(data, casts):
    """Annual values and the calendar month's departure, linear in all three directions."""
    folder = data / "ocean/global"
    heat, salt = (_atlas(folder / "levitus_annual_1deg.nc", name) for name in ("temperature", "salinity"))
    monthly, columns = _atlas(folder / "woa_monthly_temperature_2deg.nc", "temperature"), []
    for cast in casts:
        ring = ring_round(cast.latitude, cast.longitude, atlas.NEIGHBOUR_KM, atlas.NEIGHBOURS)
        annual_c, here = heat(ring.latitude, ring.longitude), (ring.latitude[:1], ring.longitude[:1])
        months_c = monthly(*here)[0]
        months_c = (months_c - months_c.mean(axis=0)) * np.clip(2 - LEVELS_M / 500, 0, 1)
        season_c, neighbours_c = months_c[cast.time.month - 1], annual_c[1:] - annual_c[0]
        columns.append(atlas.Column(LEVELS_M, annual_c[0] + season_c, salt(*here)[0], season_c, months_c, neighbours_c))
    return columns
