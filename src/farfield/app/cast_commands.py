"""`farfield cast ...`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from farfield.app.arguments import progress_bar
from farfield.casts.options import NAME_MARK, SUFFIXES, Method
from farfield.files.errors import InputError
from farfield.files.outputs import check_output
from farfield.files.patterns import matching_files

if TYPE_CHECKING:
    import xarray as xr

    from farfield.casts.cast import Cast

commands = typer.Typer(help="Measured profiles of the ocean: XBT, CTD, Argo and others.", no_args_is_help=True)

_PLACE = "In place of the file's. With several casts, only for those that state none."
Latitude = Annotated[float | None, Option(help=_PLACE)]
Longitude = Annotated[float | None, Option(help=_PLACE)]
Date = Annotated[str | None, Option(help=f"As 2023-01-01T12:00, in UTC. {_PLACE}")]
Index = Annotated[int | None, Option(help="Only this cast of the file, counted from 0.")]


@commands.command()
def show(
    file: Path,
    index: Index = None,
    lat: Latitude = None,
    lon: Longitude = None,
    date: Date = None,
    as_json: Annotated[bool, Option("--json", help="Print the first cast's facts, and all in `casts`.")] = False,
) -> None:
    """What was read from a file, and what cleaning rejects."""
    from farfield.casts.readers import chosen, read_casts

    found = read_casts(file)
    found = found if index is None else chosen(found, index)
    described = [_described((cast.placed if len(found) == 1 else cast.filled)(lat, lon, date)) for cast in found]
    if as_json:
        return print(json.dumps(described[0][0] | {"casts": [facts for facts, _ in described]}, indent=2))
    print("\n\n".join(text for _, text in described))


def _described(cast: Cast) -> tuple[dict[str, Any], str]:
    import numpy as np

    from farfield.casts.cleaning import sieved
    from farfield.earth.places import place_name

    kept, depth_m = sieved(cast), cast.depth_m[np.isfinite(cast.depth_m)]
    ends_m = [round(float(end), 3) for end in kept.depth_m[[0, -1]]] if len(kept.depth_m) else [None, None]
    facts = {
        "index": cast.index or 0,
        "format": cast.format,
        "probe": cast.probe and cast.probe.name,
        "time": cast.time and f"{cast.time:%Y-%m-%dT%H:%M:%S}Z",
        "latitude": cast.latitude,
        "longitude": cast.longitude,
        "samples": len(cast.vertical),
        "max_depth_m": round(float(depth_m.max()), 3) if len(depth_m) else None,
        "quantities": [*cast.values],
        "kept": {"samples": len(kept.vertical), "min_depth_m": ends_m[0], "max_depth_m": ends_m[1]},
        "cuts": [*map(asdict, kept.cuts or ())],
        "notes": kept.notes,
    }
    place = "not stated; give --lat and --lon"
    if cast.latitude is not None and cast.longitude is not None:
        place = place_name(cast.latitude, cast.longitude)
    lines = [
        f"{cast.name}: {cast.format}" + (f", {cast.probe.name}" if cast.probe else "") + ", a supplement" * cast.minor,
        f"time      {facts['time'] or 'not stated; give --date'}",
        f"position  {place}",
        f"read      {len(cast.vertical)} samples of {' and '.join(cast.values)}, to {depth_m.max(initial=0):.1f} m",
        *(f"note      {note}" for note in kept.notes),
        *(f"rejected  {cut}" for cut in kept.cuts or ()),
        f"kept      {len(kept.vertical)} samples"
        + (f", from {ends_m[0]:.1f} to {ends_m[1]:.1f} m" if ends_m[1] is not None else ""),
    ]
    return facts, "\n  ".join(lines)


@commands.command()
def merge(
    files: Annotated[list[str], Argument(help="Casts' files, patterns or folders.")],
    output: Annotated[
        list[str] | None,
        Option(
            "--output",
            "-o",
            help=f"A {', '.join(SUFFIXES)} file; may be repeated. "
            f"For several casts, a folder or a name with {NAME_MARK} in it. Default: print CSV.",
        ),
    ] = None,
    method: Annotated[Method, Option(help="Ours, the paper's three, or the climatology alone.")] = "anomaly",
    water: Annotated[list[Path] | None, Option(help="A WOA, HYCOM or Copernicus file; may be repeated.")] = None,
    max_depth: Annotated[float | None, Option(help="In m. Default: just below the sea floor.")] = None,
    salinity: Annotated[float | None, Option(help="Assumed for a cast with none, such as 0 in a lake.")] = None,
    index: Index = None,
    lat: Latitude = None,
    lon: Longitude = None,
    date: Date = None,
) -> None:
    """Clean casts, and merge each with the climatology into a full-depth profile with error bars."""
    paths = matching_files(files, "the casts", "*")
    targets = [
        f"{Path(text) / NAME_MARK}.csv" if Path(text).is_dir() or not Path(text).suffix else text
        for text in output or ()
    ]
    for target in targets:
        check_output(Path(target), SUFFIXES)
    from farfield.casts import batch
    from farfield.casts.readers import chosen, read_casts

    inputs = frozenset(path.resolve() for path in (*paths, *(water or ())))
    recipe = batch.Recipe(targets, method, water or (), max_depth, salinity, inputs)
    found = chosen(read_casts(paths[0]), index) if len(paths) == 1 else []
    if len(found) == 1:
        return _say_cleaning(recipe.merged(found[0].placed(lat, lon, date), paths[0].stem))
    if index is not None or not targets or not all(NAME_MARK in target for target in targets):
        one = (
            f"{paths[0]}: holds {len(found)} casts; choose one with --index, or"
            if found
            else "there are several files; leave out --index, and"
        )
        raise InputError(f"{one} write each to its own file with -o FOLDER or -o 'merged/{NAME_MARK}.asvp'")
    merged, failed = 0, 0
    with progress_bar("Merging") as progress:
        for _, outcome in batch.merge_all(batch.each_cast(paths, lambda _: (lat, lon, date)), recipe):
            if isinstance(outcome, InputError):
                print(f"warning: {outcome}", file=sys.stderr)
                failed += 1
            else:
                _say_cleaning(outcome)
                merged += 1
            if progress is not None:
                progress(merged + failed, max(len(paths), len(found), merged + failed))
    if failed:
        raise InputError(f"{failed} failed, as listed above; the other {merged} casts are written")
    print(f"merged {merged} casts", file=sys.stderr)


def _say_cleaning(profile: xr.Dataset) -> None:
    for line in filter(None, profile.cleaning.split("; ")):
        print(f"{profile.cast}: {line}", file=sys.stderr)
