"""`farfield locate ...`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from farfield import locate
from farfield.app.arguments import Targets, number_list, progress_bar
from farfield.earth.places import place_name
from farfield.files.errors import InputError
from farfield.files.outputs import check_output
from farfield.locate.options import (
    BEARING_SD_DEG,
    FALSE_ALARMS,
    GATE_SD,
    LEVELS,
    SOUND_SPEED_M_S,
    WIND_MEMBERS,
    Estimator,
)

commands = typer.Typer(help="From infrasound arrays' waveforms to a source's position.", no_args_is_help=True)

Workers = Annotated[int | None, Option(help="Threads. Default: every core.")]


@commands.command()
def bearings(
    waveforms: Annotated[list[Path], Argument(help="SAC or miniSEED files, or folders of them, of any arrays.")],
    output: Targets = None,
    sensors: Annotated[list[Path] | None, Option(help="StationXML, or a table of positions; may be repeated.")] = None,
    method: Annotated[Estimator, Option(help="Only sbl can give two waves at once.")] = "bartlett",
    band: Annotated[str | None, Option(help="In Hz, as 0.5,3, which is the default.")] = None,
    window: Annotated[float | None, Option(help="In s. Default: 20, or more for a wide array.")] = None,
    step: Annotated[float | None, Option(help="Between windows, in s. Default: half a window.")] = None,
    false_alarms: Annotated[float, Option(help="The chance that noise lifts one window's F.")] = FALSE_ALARMS,
    lat: Annotated[float | None, Option(help="Of an array whose sensors are given in metres.")] = None,
    lon: Annotated[float | None, Option(help="The same.")] = None,
    pa_per_count: Annotated[float | None, Option(help="Calibrates every sensor, for amplitudes: 1 if in Pa.")] = None,
    sound_speed: Annotated[float, Option(help="In m/s, for sensors on a line or a slope.")] = SOUND_SPEED_M_S,
    workers: Workers = None,
) -> None:
    """Detect waves at each array, and measure their back-azimuth and speed."""
    for target in output or ():
        check_output(target, (".csv", ".nc", ".png"), [*waveforms, *(sensors or ())])
    if len(limits := number_list(band, "--band") if band else []) not in (0, 2):
        raise InputError(f"--band is {band!r}; give its two ends, as 0.5,3")
    from farfield.locate.results import write_bearings

    arrays = locate.read_arrays(waveforms, sensors or (), latitude=lat, longitude=lon, pa_per_count=pa_per_count)
    options = {"band_hz": tuple(limits) or None, "window_s": window, "step_s": step, "false_alarms": false_alarms}
    with progress_bar("Scanning") as progress:
        found = locate.find_bearings(
            arrays, method, **options, sound_speed_m_s=sound_speed, workers=workers, progress=progress
        )
    write_bearings(found, output or [])
    counts = (
        f"{each.array.name}: {len(each.array.sensors)} sensors, {len(each.detections)} detections"
        for each in found.arrays
    )
    print(*found.notes, *counts, sep="\n", file=sys.stderr)


@commands.command()
def source(
    bearings: Annotated[list[Path], Argument(help="Tables of detections, or infrapy's JSON.")],
    output: Annotated[
        list[Path] | None, Option("--output", "-o", help="A .json, .geojson or .png file; may be repeated.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print everything, as JSON.")] = False,
    bearing_sd: Annotated[float, Option(help="Of a path through unknown winds, in degrees.")] = BEARING_SD_DEG,
    gate: Annotated[float, Option(help="A bearing that misses by more deviations is left over.")] = GATE_SD,
    times: Annotated[bool, Option(help="Use the arrival times, where there are any.")] = True,
    max_range: Annotated[
        float | None, Option(help="From the nearest array, in km. Default: 2000, or more for a wide network.")
    ] = None,
    least_arrays: Annotated[int | None, Option(min=2, help="For an event. Default: 2 for the first, then 3.")] = None,
    atmosphere: Annotated[
        str | None, Option(help="Correct for wind, by a profile file or the word climatology.")
    ] = None,
    date: Annotated[str | None, Option(help="Of the climatology, if the detections have no times.")] = None,
    members: Annotated[int, Option(help="Realisations of the atmosphere.")] = WIND_MEMBERS,
    workers: Workers = None,
) -> None:
    """Group detections into events, and give each one's position, origin time and credible regions."""
    for target in output or ():
        check_output(target, (".json", ".geojson", ".png"), bearings)
    from farfield.locate.results import write_sources

    detections = locate.read_detections(bearings)
    options = {
        "bearing_sd_deg": bearing_sd,
        "gate_sd": gate,
        "use_times": times,
        "max_range_km": max_range,
        "least_arrays": least_arrays,
    }
    try:
        found = locate.find_sources(
            detections, **options, atmosphere=atmosphere, date=date, members=members, workers=workers
        )
    except InputError as error:
        raise error if atmosphere and atmosphere in str(error) else InputError(f"{bearings[0]}: {error}") from None
    write_sources(found, output or [])
    print(json.dumps(found.described(), indent=2) if as_json else _summary(found.described()))


def _summary(facts: dict[str, Any]) -> str:
    lines = [f"note: {note}" for note in facts["notes"]]
    for number, event in enumerate(facts["events"], start=1):
        lines.append(f"event {number}: {place_name(round(event['latitude'], 3), round(event['longitude'], 3))}")
        if event["origin_time"]:
            lines.append(f"  origin    {event['origin_time']} (90 %: {' to '.join(event['origin_time_90'])})")
        lines.append(
            "  regions   "
            + ", ".join(f"{level:.2f}: {event[f'area_{100 * level:.0f}_km2']:,g} km²" for level in LEVELS)
        )
        if event["yield_t"]:
            lines.append(
                "  yield     {estimate:,g} t of TNT at the surface (90 %: {low:,g} to {high:,g})".format(
                    **event["yield_t"]
                )
            )
        lines += [f"  caution   {text}" for text in event["cautions"]]
        lines += [
            f"  array     {_named(each)}, {each['range_km']:g} km away, off by {each['miss_deg']:+.1f}°"
            for each in event["arrays"]
        ]
    return "\n".join(lines + [f"leftover: {_named(each)}: {each['why']}" for each in facts["leftovers"]])


def _named(detection: dict[str, Any]) -> str:
    name = detection["array"] or place_name(detection["latitude"], detection["longitude"])
    return f"{name}, {detection['back_azimuth_deg']:.1f}°" + (f" at {detection['time']}" if detection["time"] else "")
