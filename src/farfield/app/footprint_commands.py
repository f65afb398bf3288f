"""`farfield footprint ...`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from farfield import footprint
from farfield.app.arguments import OwnNetwork, progress_bar, with_option_groups
from farfield.app.footprint_options import Feet, FluxOptions, Met, ReceptorOptions
from farfield.app.footprint_outputs import (
    RECEPTOR_COLUMNS,
    SUFFIXES,
    FootprintWriter,
    inversion_summary,
    say_footprints,
    say_inversion,
    weather_summary,
)
from farfield.files import outputs
from farfield.footprint.options import MixingDepth

commands = typer.Typer(help="Footprints of surface fluxes, and inversions with them.", no_args_is_help=True)

_COLUMN, _PARTICLES, _ERRORS = "Other kinds of receptor", "Particles", "Errors"
Targets = Annotated[
    list[Path], Option("--output", "-o", help="A .nc, .png or .csv file; may be repeated. With --receptors, a folder.")
]


@commands.command()
def weather(met: Met) -> None:
    """The area and the times that weather files cover."""
    print(weather_summary(footprint.read_weather(met)))


@commands.command()
@with_option_groups
def run(
    met: Met,
    *,
    where: ReceptorOptions,
    grid: Annotated[
        tuple[float, float, float, float, float],
        Option(
            metavar="WEST EAST SOUTH NORTH STEP_DEG", help="The outer edges of the footprint's cells, and their size."
        ),
    ],
    output: Targets,
    hours: Annotated[float, Option(help="How far back the particles go.")] = 24,
    summed: Annotated[bool, Option("--summed", help="One layer, in place of one an hour.")] = False,
    above_sea_level: Annotated[
        bool, Option("--above-sea-level", help="The heights are above the sea.", rich_help_panel=_COLUMN)
    ] = False,
    column_top: Annotated[
        float | None, Option(help="A column, from the receptor up to this height in m.", rich_help_panel=_COLUMN)
    ] = None,
    averaging_kernel: Annotated[
        Path | None, Option(help="The column's: a table of pressure_hpa and averaging_kernel.", rich_help_panel=_COLUMN)
    ] = None,
    particles: Annotated[int, Option(help="For each receptor.", rich_help_panel=_PARTICLES)] = 1000,
    mixing_depth: Annotated[
        MixingDepth, Option(help="By the Richardson number, or the weather's own.", rich_help_panel=_PARTICLES)
    ] = "richardson",
    seed: Annotated[int, Option(help="The same seed gives the same footprint.", rich_help_panel=_PARTICLES)] = 0,
    near_field: Annotated[bool, Option(help="STILT's hnf_plume.", rich_help_panel=_PARTICLES)] = True,
    smoothing: Annotated[float, Option(help="STILT's smooth_factor.", rich_help_panel=_PARTICLES)] = 1.0,
    trajectories: Annotated[
        bool, Option("--trajectories", help="Keep every particle's every minute.", rich_help_panel=_PARTICLES)
    ] = False,
    threads: Annotated[int | None, Option(min=1, help="Default: every core.")] = None,
) -> None:
    """Footprints by backward particles, as STILT makes them."""
    write = FootprintWriter(output, where.receptors is not None, [*map(Path, met), *filter(None, [averaging_kernel])])
    kernel = averaging_kernel and footprint.read_averaging_kernel(averaging_kernel)
    receptors = where.read(above_sea_level=above_sea_level, column_top_m=column_top, averaging_kernel=kernel)
    options = {"hours": hours, "particles": particles, "mixing_depth": mixing_depth, "seed": seed, "summed": summed}
    options |= {"near_field": near_field, "smoothing": smoothing, "trajectories": trajectories}
    with progress_bar("Footprints") as progress:
        written = footprint.compute_footprints(
            footprint.read_weather(met), receptors, grid, keep=write, workers=threads, progress=progress, **options
        )
    say_footprints(written)


@commands.command()
@with_option_groups
def predict(
    met: Met,
    *,
    where: ReceptorOptions,
    output: Targets,
    model: Annotated[
        Path | None, Option(help="An emulator's or a FootNet's model.safetensors. Default: the shipped emulator.")
    ] = None,
    hours: Annotated[float | None, Option(help="How far back an emulator goes. Default: as trained, 24.")] = None,
    mixing_depth: Annotated[
        MixingDepth | None, Option(help="For an emulator: by the Richardson number, or the weather's own.")
    ] = None,
    network: OwnNetwork = None,
    threads: Annotated[int | None, Option(min=1, help="Default: every core.")] = None,
) -> None:
    """Time-summed footprints by a network, each on the model's own grid around its receptor."""
    write = FootprintWriter(output, where.receptors is not None, [*map(Path, met)])
    receptors = where.read()
    options: dict[str, Any] = {"hours": hours, "mixing_depth": mixing_depth, "workers": threads}
    with progress_bar("Footprints") as progress:
        written = footprint.predict_footprints(
            footprint.read_weather(met), receptors, model, keep=write, progress=progress, **options
        )
    say_footprints(written)


@commands.command()
@with_option_groups
def concentrations(
    footprints: Feet,
    *,
    fluxes: FluxOptions,
    output: Annotated[
        list[Path] | None, Option("--output", "-o", help="A .csv or .nc file; may be repeated. Default: print CSV.")
    ] = None,
) -> None:
    """What a flux map adds at each footprint's receptor."""
    for target in output or ():
        outputs.check_output(target, SUFFIXES[:2], [fluxes.flux, *map(Path, footprints)])
    with progress_bar("Footprints") as progress:
        result = footprint.model_concentrations(footprints, **asdict(fluxes), progress=progress)
    columns = [*RECEPTOR_COLUMNS, "enhancement_ppm", "enhancement_ppb", "share_off_grid"]
    columns += [name for name in ("enhancement_low_ppm", "enhancement_high_ppm") if name in result]
    outputs.write_each(output or (), result, result, columns, [result.comment] * bool(result.comment))


@commands.command()
@with_option_groups
def invert(
    observations: Annotated[Path, Argument(help="A table of receptors with concentration_ppm or concentration_ppb.")],
    footprints: Feet,
    *,
    fluxes: FluxOptions,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", help="A .nc of everything, a .csv of the observations or a .png; may be repeated."),
    ] = None,
    units: Annotated[str | None, Option(help="ppm or ppb, if the table's heading does not say.")] = None,
    background_field: Annotated[
        Path | None, Option(help="A netCDF field to sample at the end points, in place of a background column.")
    ] = None,
    background_variable: Annotated[str | None, Option(help="If that file holds several.")] = None,
    regions: Annotated[
        Path | None, Option(help="To total over: a table of name, west, east, south, north, or a netCDF map of codes.")
    ] = None,
    prior_error: Annotated[float, Option(help="As a share of each cell's flux.", rich_help_panel=_ERRORS)] = 0.5,
    prior_floor: Annotated[float, Option(help="Added to that, in umol m-2 s-1.", rich_help_panel=_ERRORS)] = 0.0,
    correlation: Annotated[float, Option(help="Of the prior's errors, in km.", rich_help_panel=_ERRORS)] = 50.0,
    model_error: Annotated[
        float | None, Option(help="In ppm or ppb. Default: 30 % of the typical enhancement.", rich_help_panel=_ERRORS)
    ] = None,
    offset_error: Annotated[
        float | None, Option(help="Of the background's bias. Default: 1 % of the background.", rich_help_panel=_ERRORS)
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Posterior fluxes and regional totals, by a linear Gaussian inversion."""
    inputs = [observations, fluxes.flux, *map(Path, footprints), *filter(None, [background_field, regions])]
    for target in output or ():
        outputs.check_output(target, SUFFIXES, inputs)
    options = asdict(fluxes) | {"units": units, "regions": regions, "correlation_km": correlation}
    options |= {"background_field": background_field, "background_variable": background_variable}
    options |= {"prior_error": prior_error, "prior_floor": prior_floor}
    options |= {"model_error": model_error, "offset_error": offset_error}
    with progress_bar("Footprints") as progress:
        result = footprint.invert_fluxes(observations, footprints, **options, progress=progress)
    if output:
        columns = [
            *RECEPTOR_COLUMNS,
            "observed",
            "error",
            "background",
            "prior_modelled",
            "posterior_modelled",
            "share_off_grid",
        ]
        remarks = [f"Mole fractions are in {result.observed.units}. {result.comment}", outputs.settings_remark(result)]
        outputs.write_each(output, result, result, columns, remarks, lambda: footprint.plot_inversion(result))
    if as_json:
        print(json.dumps(inversion_summary(result), indent=2))
    else:
        say_inversion(inversion_summary(result))
