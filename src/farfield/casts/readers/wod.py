"""The World Ocean Database: single casts and ragged arrays in netCDF, and its native ASCII."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import netCDF4
import numpy as np

from farfield.casts.cast import SALINITY, TEMPERATURE, Cast
from farfield.casts.probes import probe_named
from farfield.casts.readers.variables import floats, texts, times
from farfield.files.errors import InputError

ASCII_MARK = re.compile(r"\A[ABCQ]\d{6,}[A-Z\d]{2}.{60}")
_VARIABLES = {TEMPERATURE: "Temperature", SALINITY: "Salinity"}
_XBT, _DEPTH_FIX_HEADER, _NEEDS_HANAWA = 2, 54, 1  # WOD's codes


def read_netcdf(path: Path, file: netCDF4.Dataset) -> Iterator[Cast]:
    latitudes, longitudes = (floats(file[name]).ravel() for name in ("lat", "lon"))
    count = len(latitudes)

    def by_cast(name: str, values: np.ndarray) -> list[np.ndarray]:
        if f"{name}_row_size" not in file.variables:
            return [values]
        return np.split(values, np.cumsum(np.nan_to_num(floats(file[f"{name}_row_size"])).astype(int))[:-1])

    def read(name: str) -> list[tuple[np.ndarray, np.ndarray]]:
        flag = next((f"{name}_{kind}" for kind in ("WODflag", "IQUODflag") if f"{name}_{kind}" in file.variables), None)
        values = floats(file[name])
        return [
            *zip(by_cast(name, values), by_cast(name, floats(file[flag]) > 0 if flag else values > np.inf), strict=True)
        ]

    def text(name: str) -> list[str]:
        return texts(file[name]) if name in file.variables else [""] * count

    measured = {quantity: read(name) for quantity, name in _VARIABLES.items() if name in file.variables}
    about = zip(
        read("z"),
        times(file["time"]),
        text("dataset"),
        text("Temperature_Instrument"),
        text("needs_z_fix"),
        strict=True,
    )
    for index, ((depth_m, bad_depth), time, kind, instrument, fix) in enumerate(about):
        own = {quantity: casts[index] for quantity, casts in measured.items() if len(casts[index][0]) == len(depth_m)}
        yield Cast(
            path,
            depth_m,
            {quantity: values for quantity, (values, _) in own.items()},
            time,
            latitudes[index],
            longitudes[index],
            format="WOD",
            probe=probe_named(instrument) if re.match("XBT|XCTD", instrument or kind) else None,
            needs_hanawa=fix.lower().startswith("needs hanawa"),
            flagged={quantity: bad | bad_depth for quantity, (_, bad) in own.items()},
        )


def read_ascii(path: Path, lines: list[str]) -> Iterator[Cast]:
    from wodpy.wod import WodProfile  # it brings pandas

    with path.open(encoding="latin-1", newline="") as file:
        while file.tell() < path.stat().st_size - 2:
            start, profile = file.tell(), WodProfile(file)
            if file.tell() <= start:
                raise InputError(f"{path}: a cast has no length; download the file again")
            bad_depth = profile.z_level_qc().filled(0) > 0
            read = {TEMPERATURE: (profile.t(), profile.t_level_qc()), SALINITY: (profile.s(), profile.s_level_qc())}
            read = {quantity: pair for quantity, pair in read.items() if pair[0].count()}
            time: datetime | None = profile.datetime()
            yield Cast(
                path,
                profile.z().filled(np.nan),
                {quantity: values.filled(np.nan) for quantity, (values, _) in read.items()},
                time,
                profile.latitude(),
                profile.longitude(),
                format="WOD",
                probe=probe_named("") if profile.probe_type() == _XBT else None,
                needs_hanawa=profile.extract_secondary_header(_DEPTH_FIX_HEADER) == _NEEDS_HANAWA,
                flagged={quantity: (flags.filled(0) > 0) | bad_depth for quantity, (_, flags) in read.items()},
            )
