"""What the infrasound commands share: the atmosphere, lists of azimuths and frequencies, and writing TL."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from farfield import infrasound
from farfield.app.arguments import LIST, number_list
from farfield.files import outputs
from farfield.files.errors import InputError
from farfield.infrasound.summary_file import files_read_for
from farfield.infrasound.weather.paths import names_weather, weather_files

if TYPE_CHECKING:
    import xarray as xr

    from farfield.infrasound.atmosphere import Atmosphere
    from farfield.infrasound.weather.columns import Weather

_AIR, WAVES = "Atmosphere", "Gravity-wave ensemble"
_WEATHER = "ERA5, WACCM or MERRA-2 netCDF files, a folder of G2S profiles on a grid, or the word climatology"
AtmosphereNames = Annotated[list[str], Argument(help=f"An NCPAprop or G2S profile, a summary file, {_WEATHER}.")]
WeatherNames = Annotated[list[str], Argument(help=f"{_WEATHER}.")]
Azimuths = Annotated[list[str], Option(help=f"Direction of travel, degrees clockwise from north: {LIST}.")]
Frequencies = Annotated[list[str], Option(help=f"Frequency in Hz: {LIST}.")]
Members = Annotated[int, Option(help="Number of realisations; 0 adds no waves.", rich_help_panel=WAVES)]
WaveStrength = Annotated[float, Option(help="Times the published amplitudes.", rich_help_panel=WAVES)]
WaveCorrelation = Annotated[float, Option(help="Along range, in km.", rich_help_panel=WAVES)]
Seed = Annotated[int, Option(help="The same seed gives the same members.", rich_help_panel=WAVES)]
Workers = Annotated[int | None, Option(help="Threads. Default: every core.")]
Header = Annotated[Path | None, Option(help="The #% lines, for profiles with none.", rich_help_panel=_AIR)]
Latitude = Annotated[float | None, Option(help="The source's latitude.", rich_help_panel=_AIR)]
Longitude = Annotated[float | None, Option(help="The source's longitude.", rich_help_panel=_AIR)]
Extend = Annotated[
    bool, Option("--extend", help="Let climatology take over beyond the weather's area.", rich_help_panel=_AIR)
]


@dataclass(frozen=True)
class Globe:
    header: Header = None
    date: Annotated[str | None, Option(help="UTC, as 2021-01-15T18:00.", rich_help_panel=_AIR)] = None
    extend: Extend = False

    def weather(self, names: list[str]) -> tuple[Weather, list[Path]]:
        """And the files that it is read from."""
        if _is_climatology(names):
            if self.date is None:
                raise InputError("climatology needs a time; give --date")
            return infrasound.SeasonalWeather(self.date), []
        opened = infrasound.read_weather(names, self.date, extend=self.extend, header=self.header)
        return opened, [*weather_files(names), *filter(None, [self.header])]


@dataclass(frozen=True)
class Air(Globe):
    lat: Latitude = None
    lon: Longitude = None
    weather_seed: Annotated[
        int | None, Option(help="Add one random day's large-scale perturbation to climatology.", rich_help_panel=_AIR)
    ] = None

    def open(self, names: list[str], is_mapped: bool = False) -> tuple[Atmosphere, list[Path]]:
        """The atmosphere, and the files that it was read from. On a map, a profile too has a place."""
        if _is_climatology(names) and (self.lat is None or self.lon is None or self.date is None):
            raise InputError("climatology needs a place and a time; give --lat, --lon and --date")
        if _is_climatology(names) or names_weather(names):
            weather, files = self.weather(names)
            if self.lat is None or self.lon is None:
                raise InputError(f"{weather.name}: weather needs the source's place; give --lat and --lon")
            return weather.at(self.lat, self.lon, weather_seed=self.weather_seed), files
        if not Path(names[0]).exists():
            raise InputError(f"{names[0]}: No such file or directory; check the path, or give the word climatology")
        if (replace(self, lat=None, lon=None) if is_mapped else self) != Air(self.header):
            given = f"{'' if is_mapped else '--lat, --lon, '}--date, --extend and --weather-seed"
            raise InputError(f"{names[0]}: {given} apply only to climatology and weather files; leave them out")
        series = infrasound.read_atmosphere(names[0], self.header)
        return series, [*files_read_for(Path(names[0])), *filter(None, [self.header])]


def _is_climatology(names: list[str]) -> bool:
    return len(names) == 1 and names[0].lower() == "climatology"


def one_or_list(texts: list[str], option: str) -> float | list[float]:
    values = number_list(",".join(texts), option)
    if option == "--azimuth" and 0 in values and 360 in values:
        values.remove(360)
    return values if len(values) > 1 else values[0]


def count_of(values: float | list[float]) -> int:
    return len(values) if isinstance(values, list) else 1


def check_outputs(targets: list[Path] | None, inputs: list[Path]) -> bool:
    """Returns whether one is a plot."""
    for target in targets or ():
        outputs.check_output(target, (".csv", ".nc", ".png"), inputs)
    return any(target.suffix.lower() == ".png" for target in targets or ())


def check_loss_outputs(
    targets: list[Path] | None,
    inputs: list[Path],
    azimuths: float | list[float],
    frequencies: float | list[float],
    field: bool = False,
) -> None:
    """Refuse, before any work is done, what `write_loss` could not write."""
    if check_outputs(targets, inputs):
        from farfield.infrasound.tl_plots import check_plottable

        check_plottable(count_of(azimuths), count_of(frequencies), field)


def remarks_on(result: xr.Dataset, unit: str = "") -> list[str]:
    single = [name for name in ("azimuth_deg", "frequency_hz") if name in result.coords and name not in result.dims]
    ground = [f"ground_altitude_m: {result.ground_altitude_m:g}"] if "ground_altitude_m" in result.attrs else []
    return [
        f"{result.title}{unit} (Farfield {result.farfield_version})",
        f"atmosphere: {result.atmosphere}",
        *ground,
        *(f"{name}: {result[name].item():g}" for name in single),
        outputs.settings_remark(result),
        *filter(None, [result.comment]),
    ]


def write_loss(result: xr.Dataset, targets: list[Path] | None) -> None:
    values = ["height_km", "field_tl_db"] if "field_tl_db" in result else ["smoothed_tl_db", "tl_low_db", "tl_high_db"]
    columns = ["range_km", "tl_db", *(name for name in values if name in result)]
    columns += [name for name in ("azimuth_deg", "frequency_hz") if name in result.dims]
    remarks = remarks_on(result, ", in dB re the free field at 1 km")
    outputs.write_each(
        targets or [], result, result, columns, remarks, lambda: infrasound.plot_transmission_loss(result)
    )
