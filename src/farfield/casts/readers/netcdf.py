"""Casts in netCDF: Argo's, Turo's, and any that follow the CF conventions for profiles. WOD has its own module."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import netCDF4
import numpy as np

from farfield.casts.cast import SALINITY, TEMPERATURE, Cast
from farfield.casts.probes import MAKERS_RATE_M_S, probe_named
from farfield.casts.readers import wod
from farfield.casts.readers.variables import characters, floats, texts, times
from farfield.earth.water_files import CELSIUS
from farfield.earth.windows import METRES
from farfield.files.errors import InputError

_ARGO = {TEMPERATURE: "TEMP", SALINITY: "PSAL"}
_GOOD, _BAD = (b"1", b"2"), (b"3", b"4")  # Argo's flags


def read(path: Path, file: netCDF4.Dataset) -> Iterator[Cast]:
    for names, reader in (
        ({"PRES", "TEMP", "JULD"}, _argo),
        ({"woce_date", "woce_time", "temperature"}, _turo),
        ({"z", "wod_unique_cast"}, wod.read_netcdf),
        ({"depth", "temperature"}, _profiles),
    ):
        if names <= file.variables.keys():
            return reader(path, file)
    raise InputError(f"{path}: is not from Argo, Turo or WOD, and has no depth and temperature; give a cast's file")


def _argo(path: Path, file: netCDF4.Dataset) -> Iterator[Cast]:
    adjusted = np.isin(characters(file["DATA_MODE"]), (b"A", b"D"))[:, None]

    def best(name: str) -> tuple[np.ndarray, np.ndarray]:
        flags = np.where(adjusted, characters(file[f"{name}_ADJUSTED_QC"]), characters(file[f"{name}_QC"]))
        return np.where(adjusted, floats(file[f"{name}_ADJUSTED"]), floats(file[name])), ~np.isin(flags, _GOOD)

    pressure_dbar, bad_pressure = best("PRES")
    measured = {quantity: best(name) for quantity, name in _ARGO.items() if name in file.variables}
    fixed = ~np.isin(characters(file["POSITION_QC"]), _BAD)
    latitudes, longitudes = (np.where(fixed, floats(file[name]), np.nan) for name in ("LATITUDE", "LONGITUDE"))
    schemes = texts(file["VERTICAL_SAMPLING_SCHEME"]) if "VERTICAL_SAMPLING_SCHEME" in file.variables else []
    for index, (time, number) in enumerate(zip(times(file["JULD"]), texts(file["PLATFORM_NUMBER"]), strict=True)):
        levels = index, np.isfinite(pressure_dbar[index] + measured[TEMPERATURE][0][index])
        yield Cast(
            path,
            pressure_dbar[levels],
            {quantity: values[levels] for quantity, (values, _) in measured.items()},
            time,
            latitudes[index],
            longitudes[index],
            in_dbar=True,
            format="Argo",
            flagged={quantity: bad[levels] | bad_pressure[levels] for quantity, (_, bad) in measured.items()},
            minor=bool(schemes) and schemes[index].lower().startswith(("near-surface", "secondary")),
            group=f"argo {number}",
        )


def _turo(path: Path, file: netCDF4.Dataset) -> Iterator[Cast]:
    """Its `time` and `sampleTime` can be hours off."""
    day, clock, latitude, longitude = (
        floats(file[name]).item() for name in ("woce_date", "woce_time", "latitude", "longitude")
    )
    probe = probe_named(getattr(file, "Type", ""))
    rate_m_s = float(getattr(file, "DepthCoefficients", "0").partition(",")[0])
    yield Cast(
        path,
        floats(file["depth"]),
        {TEMPERATURE: floats(file["temperature"]).reshape(file["depth"].shape)},
        datetime.strptime(f"{day:08.0f}{clock:06.0f}", "%Y%m%d%H%M%S"),
        latitude,
        longitude,
        format="Turo",
        probe=probe,
        needs_hanawa=probe.has_hanawa_rate and rate_m_s == MAKERS_RATE_M_S,
    )


def _profiles(path: Path, file: netCDF4.Dataset) -> Iterator[Cast]:
    """`temperature` runs by level, or by cast and level."""
    depth, temperature = file["depth"], file["temperature"]
    if temperature.ndim > 2 or depth.dimensions[-1] != temperature.dimensions[-1]:
        raise InputError(f"{path}: temperature is not by cast and level; for a gridded ocean use --water")
    if getattr(depth, "units", "") not in METRES or not CELSIUS.fullmatch(getattr(temperature, "units", "").lower()):
        raise InputError(f"{path}: depth and temperature must have the units m and degC; convert them, or set those")
    names = {TEMPERATURE: "temperature", SALINITY: "salinity"}
    values = {key: np.atleast_2d(floats(file[name])) for key, name in names.items() if name in file.variables}
    depth_m = np.broadcast_to(floats(depth), values[TEMPERATURE].shape)

    def about(names: tuple[str, ...], read: Callable) -> list:
        name = next((name for name in names if name in file.variables), None)
        return [*np.broadcast_to(np.array(read(file[name]) if name else None, object).ravel(), len(depth_m))]

    places = about(("time",), times), about(("latitude", "lat"), floats), about(("longitude", "lon"), floats)
    for index, (time, latitude, longitude, group) in enumerate(zip(*places, about(("group",), texts), strict=True)):
        levels = index, np.isfinite(depth_m[index] + values[TEMPERATURE][index])
        own = {quantity: each[levels] for quantity, each in values.items()}
        yield Cast(path, depth_m[levels], own, time, latitude, longitude, format="netCDF", group=group or "")
