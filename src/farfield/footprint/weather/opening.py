"""Open weather files of any kind."""

from collections.abc import Iterable
from pathlib import Path

from farfield.earth.weather.source import Weather
from farfield.earth.windows import open_grids
from farfield.files.errors import InputError
from farfield.files.outputs import NETCDF_LOCK
from farfield.files.patterns import matching_files
from farfield.footprint.options import GENERATED
from farfield.footprint.weather.arl import ArlWeather
from farfield.footprint.weather.arl_file import is_arl
from farfield.footprint.weather.era5 import Era5Weather
from farfield.footprint.weather.generated import GeneratedWeather
from farfield.footprint.weather.wrf import WrfWeather, is_wrf

type AnyWeather = Weather | str | Path | Iterable[str | Path]


def read_weather(paths: AnyWeather) -> Weather:
    """ARL, WRF or ERA5 files of one model, in any order: paths, patterns or folders. Fields are read on demand."""
    if isinstance(paths, Weather):
        return paths
    if paths in (GENERATED, [GENERATED]):
        return GeneratedWeather()
    files = matching_files(paths, "weather", "*")
    kind, *others = (_kind(path) for path in files)
    for path, other in zip(files[1:], others, strict=True):
        if other is not kind:
            raise InputError(f"{path}: is another kind of file than {files[0]}; give files of one model")
    return kind(files)


def _kind(path: Path) -> type[ArlWeather | Era5Weather | WrfWeather]:
    if is_arl(path):
        return ArlWeather
    try:
        with NETCDF_LOCK, open_grids(path) as file:
            return WrfWeather if is_wrf(file) else Era5Weather
    except InputError:
        raise InputError(f"{path}: is neither ARL nor whole netCDF; convert GRIB, or download it again") from None
