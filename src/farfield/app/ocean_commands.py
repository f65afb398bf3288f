"""`farfield ocean ...`"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from farfield import ocean
from farfield.app import ocean_outputs
from farfield.app.arguments import LIST, OwnNetwork, Targets, number_list, progress_bar, with_option_groups
from farfield.app.ocean_options import (
    Absorption,
    Data,
    PdfGrid,
    Place,
    Randomness,
    RangeStep,
    open_environment,
    optional_list,
    place_option,
    random_option,
    solver_option,
)
from farfield.casts.options import METHODS
from farfield.files.errors import InputError
from farfield.ocean.options import (
    BAND_OCTAVES,
    FAN_DEG,
    FAN_STEP_DEG,
    FREQUENCIES_A_BAND,
    MAP_MEMBERS,
    MEMBERS,
    Accuracy,
    Method,
)

commands = typer.Typer(help="Sound through the ocean.", no_args_is_help=True)

_FAN = f"{-FAN_DEG:g}:{FAN_DEG:g}:{FAN_STEP_DEG:g}"
RamgeoFile = Annotated[Path | None, Argument(help="A ramgeo.in. Without one, give a place or tables.")]
Bearing = Annotated[float | None, place_option(help="Of the path, in degrees clockwise from north.")]
Frequency = Annotated[float | None, Option(help="Frequency in Hz.")]
SourceDepth = Annotated[float | None, Option(help="In m.")]
Seed = Annotated[int, random_option(help="The same seed gives the same realisations.")]
GridAccuracy = Annotated[Accuracy, solver_option(help="Sets the whole grid.")]
Workers = Annotated[int | None, solver_option(help="Threads. Default: every core.")]


@commands.command()
@with_option_groups
def tl(
    ramgeo: RamgeoFile = None,
    *,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", help="A .csv, .nc or .png file, or RAMGEO's .line, .grid or .in; may be repeated."),
    ] = None,
    freq: Frequency = None,
    source_depth: SourceDepth = None,
    receiver_depth: Annotated[float | None, Option(help="In m. Default: the file's, or the source's depth.")] = None,
    range_step: RangeStep = None,
    field: Annotated[bool, Option("--field", help="Give the loss at every depth.")] = False,
    place: Place,
    bearing: Bearing = None,
    data: Data,
    accuracy: Annotated[
        Accuracy | None, solver_option(help="Sets the whole grid. Default: a ramgeo.in's own, or else standard.")
    ] = None,
    absorption: Absorption = None,
) -> None:
    """Transmission loss in dB re 1 m, from a ramgeo.in, a position or tables."""
    targets = ocean_outputs.checked(output, ramgeo, data, ".line", ".grid", ".in")
    where, source = open_environment(ramgeo, place, bearing, data), (freq, source_depth, receiver_depth)
    suffixes = {target.suffix.lower() for target in targets}
    if suffixes & {".line", ".grid"} and (ramgeo is None or accuracy is not None):
        raise InputError(
            "tl.line and tl.grid lie on a ramgeo.in's own grid; save one with -o ramgeo.in, and solve that"
        )
    if suffixes != {".in"}:
        options = {"accuracy": accuracy, "range_step_m": range_step, "absorption": absorption}
        result = ocean.transmission_loss(where, *source, field=field or ".grid" in suffixes, **options)
        ocean_outputs.write_loss(result, targets, field)
    for target in targets:
        if target.suffix.lower() == ".in":
            ocean.write_ramgeo(target, where, *source, accuracy or "standard")


@commands.command()
@with_option_groups
def ensemble(
    ramgeo: RamgeoFile = None,
    *,
    output: Targets = None,
    freq: Frequency = None,
    source_depth: SourceDepth = None,
    grid: PdfGrid,
    place: Place,
    bearing: Bearing = None,
    data: Data,
    members: Annotated[int, random_option(help="Number of realisations.")] = MEMBERS,
    seed: Seed = 0,
    randomness: Randomness,
    accuracy: GridAccuracy = "standard",
    absorption: Absorption = None,
    workers: Workers = None,
) -> None:
    """PDFs of transmission loss, by Monte Carlo."""
    targets, where = ocean_outputs.checked(output, ramgeo, data), open_environment(ramgeo, place, bearing, data)
    options = grid.arguments() | randomness.arguments() | {"accuracy": accuracy, "absorption": absorption}
    with progress_bar("Solving") as progress:
        options |= {"members": members, "seed": seed, "workers": workers, "progress": progress}
        result = ocean.tl_ensemble(where, freq, source_depth, **options)
    ocean_outputs.write_pdfs(result, targets)


@commands.command()
@with_option_groups
def pdf(
    ramgeo: RamgeoFile = None,
    *,
    output: Targets = None,
    freq: Frequency = None,
    source_depth: SourceDepth = None,
    method: Annotated[Method, Option(help="The model's network, or Area Statistics with its tuned box.")] = "network",
    model: Annotated[Path | None, Option(help="A model.safetensors. Default: the shipped one.")] = None,
    network: OwnNetwork = None,
    grid: PdfGrid,
    place: Place,
    bearing: Bearing = None,
    data: Data,
    members: Annotated[int, random_option(help="Realisations that refine the emulator's estimate; 8 is usual.")] = 0,
    seed: Seed = 0,
    workers: Workers = None,
    randomness: Randomness,
    accuracy: GridAccuracy = "standard",
    absorption: Absorption = None,
) -> None:
    """PDFs of transmission loss from one solve: an estimate of what `ensemble` gives."""
    targets, where = ocean_outputs.checked(output, ramgeo, data), open_environment(ramgeo, place, bearing, data)
    options = grid.arguments() | randomness.arguments() | {"accuracy": accuracy, "absorption": absorption}
    options |= {"method": method, "model": model, "members": members, "seed": seed, "workers": workers}
    result = ocean.tl_pdf(where, freq, source_depth, **options)
    ocean_outputs.write_pdfs(result, targets)
    if (used := json.loads(result.config).get("members", 0)) < members:
        print(f"note: this method uses {used} of the {members} members; `ocean ensemble` uses all", file=sys.stderr)


@commands.command()
@with_option_groups
def rays(
    ramgeo: RamgeoFile = None,
    *,
    output: Targets = None,
    freq: Frequency = None,
    source_depth: SourceDepth = None,
    angles: Annotated[str, Option(help=f"Launch angles in degrees, positive downwards: {LIST}.")] = _FAN,
    field: Annotated[bool, Option("--field", help="Put the fan's incoherent loss in the table, not its rays.")] = False,
    compare: Annotated[bool, Option("--compare", help="Trace each way of merging the cast, side by side.")] = False,
    range_step: RangeStep = None,
    depth_step: Annotated[
        float | None, Option(help="Height of the loss's cells in m. Default: a round number.")
    ] = None,
    place: Place,
    bearing: Bearing = None,
    data: Data,
    absorption: Absorption = None,
    workers: Workers = None,
) -> None:
    """A fan of rays, their travel times, and its incoherent loss."""
    targets, launch_deg = ocean_outputs.checked(output, ramgeo, data), number_list(angles, "--angles")
    if field and len({*launch_deg}) < 2:
        raise InputError("--field gives the loss of the fan between the angles; give --angles two or more")
    if compare and (data.cast is None or data.cast_method):
        raise InputError("--compare traces every method of merging a cast; give --cast, and no --cast-method")
    where = (
        {method: open_environment(ramgeo, place, bearing, replace(data, cast_method=method)) for method in METHODS}
        if compare
        else open_environment(ramgeo, place, bearing, data)
    )
    options = {"range_step_m": range_step, "depth_step_m": depth_step, "absorption": absorption, "workers": workers}
    ocean_outputs.write_rays(ocean.trace_rays(where, freq, source_depth, launch_deg, **options), targets, field)


@commands.command("map")
@with_option_groups
def level_map(
    *,
    source_depth: Annotated[float, Option(help="In m.")],
    output: Targets = None,
    freq: Annotated[str | None, Option(help=f"Centres of the bands in Hz, from 5 to 5000: {LIST}.")] = None,
    source_level: Annotated[str | None, Option(help="Of each whole band, in dB re 1 µPa m: a comma list.")] = None,
    spectrum: Annotated[Path | None, Option(help="Both as a table: frequency_hz and source_level_db.")] = None,
    band_octaves: Annotated[float, Option(help="Width of a band; 0 for tones.", show_default="1/3")] = BAND_OCTAVES,
    per_band: Annotated[int, Option(help="Frequencies solved and averaged in a band.")] = FREQUENCIES_A_BAND,
    receiver_depth: Annotated[float | None, Option(help="In m. Default: the highest level at any depth.")] = None,
    threshold: Annotated[str | None, Option(help=f"Give the range to this level in dB re 1 µPa: {LIST}.")] = None,
    ranges: Annotated[Path | None, Option(help="A .csv file for the ranges to the thresholds.")] = None,
    range_step: RangeStep = None,
    place: Place,
    bearing: Annotated[str, place_option(help=f"Of the radials, clockwise from north: {LIST}.")] = "0:345:15",
    data: Data,
    members: Annotated[int, random_option(help="Number of realisations; 0 for no percentiles.")] = MAP_MEMBERS,
    seed: Seed = 0,
    randomness: Randomness,
    accuracy: GridAccuracy = "standard",
    absorption: Absorption = None,
    workers: Workers = None,
) -> None:
    """Received level on radials round a source, and the range to a threshold."""
    targets = ocean_outputs.checked(output, spectrum, data, tables=[ranges] if ranges else [])
    if None in vars(place).values():
        raise InputError("the map has no place; give --lat, --lon, --date and --range")
    if ranges and threshold is None:
        raise InputError(f"{ranges}: there are no ranges to write; give --threshold")
    bands = _bands(freq, source_level, spectrum)
    with progress_bar("Solving") as progress:
        result = ocean.received_level_map(
            *(place.lat, place.lon, place.date, place.range_km, *bands, source_depth),
            bearing_deg=number_list(bearing, "--bearing"),
            receiver_depth_m=receiver_depth,
            threshold_db=optional_list(threshold, "--threshold"),
            band_octaves=band_octaves,
            frequencies_a_band=per_band,
            members=members,
            seed=seed,
            range_step_m=range_step,
            accuracy=accuracy,
            absorption=absorption,
            workers=workers,
            progress=progress,
            **randomness.arguments(),
            **data.given(),
        )
    ocean_outputs.write_map(result, targets, ranges)


def _bands(freq: str | None, source_level: str | None, spectrum: Path | None) -> list:
    if spectrum and not (freq or source_level):
        from farfield.ocean.user_tables import read_spectrum

        return list(read_spectrum(spectrum))
    if spectrum or not (freq and source_level):
        raise InputError("the source needs one spectrum; give --freq with --source-level, or else --spectrum")
    return [number_list(freq, "--freq"), number_list(source_level, "--source-level")]
