"""`farfield infrasound ...`"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from farfield import infrasound
from farfield.app.arguments import LIST, Targets, number_list, progress_bar, with_option_groups
from farfield.files import outputs
from farfield.files.errors import InputError
from farfield.infrasound.options import WAVE_CORRELATION_KM, WAVE_STRENGTH, Absorber, Accuracy
from farfield.infrasound.summary_file import files_read_for

if TYPE_CHECKING:
    import xarray as xr

    from farfield.infrasound.atmosphere import Atmosphere

commands = typer.Typer(help="Infrasound through the atmosphere.", no_args_is_help=True)

_AIR, _WAVES, _SOLVER = "Atmosphere", "Gravity-wave ensemble", "Solver"
AtmosphereName = Annotated[str, Argument(help="An NCPAprop or G2S profile, a summary file, or the word climatology.")]
Azimuths = Annotated[list[str], Option(help=f"Direction of travel, degrees clockwise from north: {LIST}.")]


@dataclass(frozen=True)
class Air:
    header: Annotated[Path | None, Option(help="The #% lines, for profiles with none.", rich_help_panel=_AIR)] = None
    lat: Annotated[float | None, Option(help="Climatology: the source's latitude.", rich_help_panel=_AIR)] = None
    lon: Annotated[float | None, Option(help="Climatology: the source's longitude.", rich_help_panel=_AIR)] = None
    date: Annotated[str | None, Option(help="Climatology: UTC, as 2021-01-15T18:00.", rich_help_panel=_AIR)] = None
    weather_seed: Annotated[
        int | None, Option(help="Climatology: add one random day's large-scale perturbation.", rich_help_panel=_AIR)
    ] = None

    def open(self, name: str) -> tuple["Atmosphere", list[Path]]:
        """The atmosphere, and the files that it was read from."""
        if name.lower() == "climatology":
            if self.lat is None or self.lon is None or self.date is None:
                raise InputError("climatology needs a place and a time; give --lat, --lon and --date")
            return infrasound.climatology(self.lat, self.lon, self.date, weather_seed=self.weather_seed), []
        if self != Air(self.header):
            raise InputError(
                f"{name}: --lat, --lon, --date and --weather-seed apply only to climatology; leave them out"
            )
        return infrasound.read_atmosphere(name, self.header), [
            *files_read_for(Path(name)),
            *filter(None, [self.header]),
        ]


@commands.command()
@with_option_groups
def tl(
    atmosphere: AtmosphereName,
    *,
    azimuth: Azimuths,
    freq: Annotated[list[str], Option(help=f"Frequency in Hz: {LIST}.")],
    range_km: Annotated[float, Option("--range", help="Greatest range in km.")] = 1000.0,
    output: Targets = None,
    range_step: Annotated[
        float | None, Option(help="Spacing of the output in km. Default: 1, finer under 50 km.")
    ] = None,
    source_height: Annotated[float, Option(help="Above the ground, in km.")] = 0.0,
    receiver_height: Annotated[float, Option(help="Above the ground, in km.")] = 0.0,
    field: Annotated[bool, Option("--field", help="Also give the loss at every height.")] = False,
    air: Air,
    members: Annotated[int, Option(help="Number of realisations; 0 adds no waves.", rich_help_panel=_WAVES)] = 0,
    wave_strength: Annotated[
        float, Option(help="Times the published amplitudes.", rich_help_panel=_WAVES)
    ] = WAVE_STRENGTH,
    wave_correlation: Annotated[
        float, Option(help="Along range, in km.", rich_help_panel=_WAVES)
    ] = WAVE_CORRELATION_KM,
    seed: Annotated[int, Option(help="The same seed gives the same waves.", rich_help_panel=_WAVES)] = 0,
    accuracy: Annotated[Accuracy, Option(help="Sets the whole grid.", rich_help_panel=_SOLVER)] = "standard",
    top: Annotated[float | None, Option(help="Altitude in km where the air ends.", rich_help_panel=_SOLVER)] = None,
    absorber: Annotated[
        Absorber, Option(help="ePape's damps thermospheric returns.", rich_help_panel=_SOLVER)
    ] = "sponge",
    lossless: Annotated[bool, Option("--lossless", help="No absorption by the air.", rich_help_panel=_SOLVER)] = False,
    reduced_pressure: Annotated[
        bool, Option("--reduced-pressure", help="Give the loss of p/√ρ, as ePape does.", rich_help_panel=_SOLVER)
    ] = False,
    workers: Annotated[int | None, Option(help="Threads. Default: every core.", rich_help_panel=_SOLVER)] = None,
) -> None:
    """Transmission loss in dB re 1 km, by the parabolic equation."""
    azimuths, frequencies = number_list(",".join(azimuth), "--azimuth"), number_list(",".join(freq), "--freq")
    targets = output or []
    if 0 in azimuths and 360 in azimuths:
        azimuths.remove(360)
    opened, inputs = air.open(atmosphere)
    for target in targets:
        outputs.check_output(target, (".csv", ".nc", ".png"), inputs)
        if target.suffix.lower() == ".png":
            from farfield.infrasound.tl_plots import check_plottable

            check_plottable(len(azimuths), len(frequencies), field)
    with progress_bar("Solving") as progress:
        result = infrasound.transmission_loss(
            opened,
            azimuths if len(azimuths) > 1 else azimuths[0],
            frequencies if len(frequencies) > 1 else frequencies[0],
            range_km,
            range_step_km=range_step,
            source_height_km=source_height,
            receiver_height_km=receiver_height,
            accuracy=accuracy,
            field=field,
            members=members,
            gravity_waves=infrasound.GravityWaves(wave_strength, wave_correlation),
            seed=seed,
            top_km=top,
            absorber=absorber,
            lossless=lossless,
            reduced_pressure=reduced_pressure,
            workers=workers,
            progress=progress,
        )
    _write(result, targets)


@commands.command()
@with_option_groups
def rays(
    atmosphere: AtmosphereName,
    *,
    azimuth: Azimuths,
    elevation: Annotated[str, Option(help=f"Launch angles above the horizontal: {LIST}.")] = "0.5:50:0.5",
    range_km: Annotated[float, Option("--range", help="Hops are listed to this range in km.")] = 1000.0,
    output: Targets = None,
    air: Air,
    taper_winds: Annotated[
        bool, Option("--taper-winds", help="Calm the lowest few hundred metres, as infraGA does.")
    ] = False,
) -> None:
    """Where rays return to the ground, by the tau-p model."""
    opened, inputs = air.open(atmosphere)
    for target in output or ():
        outputs.check_output(target, (".csv", ".nc", ".png"), inputs)
    angles = number_list(",".join(azimuth), "--azimuth"), number_list(elevation, "--elevation")
    result = infrasound.trace_rays(opened, *angles, range_km, taper_winds=taper_winds)
    remarks = [f"{result.title} (Farfield {result.farfield_version})", f"atmosphere: {result.atmosphere}"]
    remarks += [outputs.settings_remark(result), *filter(None, [result.comment])]
    outputs.write_each(output or [], result, result, [*map(str, result)], remarks, lambda: infrasound.plot_rays(result))


def _write(result: "xr.Dataset", targets: list[Path]) -> None:
    values = ["height_km", "field_tl_db"] if "field_tl_db" in result else ["smoothed_tl_db", "tl_low_db", "tl_high_db"]
    columns = ["range_km", "tl_db", *(name for name in values if name in result)]
    columns += [name for name in ("azimuth_deg", "frequency_hz") if name in result.dims]
    remarks = [
        f"{result.title}, in dB re the free field at 1 km (Farfield {result.farfield_version})",
        f"atmosphere: {result.atmosphere}",
        f"ground_altitude_m: {result.ground_altitude_m:g}",
        *(f"{name}: {result[name].item():g}" for name in ("azimuth_deg", "frequency_hz") if name not in result.dims),
        outputs.settings_remark(result),
        *filter(None, [result.comment]),
    ]
    outputs.write_each(targets, result, result, columns, remarks, lambda: infrasound.plot_transmission_loss(result))
