"""The report's section on the located event."""

from pathlib import Path
from typing import Any

from farfield.files.atomic import read_json
from farfield.learning.report_blocks import Block, Heading, Paragraph, Picture, Table
from farfield.locate.options import RESOLVED_SHARE, SIGNAL_DB, SNAPSHOTS

_EVENT = {
    "latitude": "Latitude",
    "longitude": "Longitude",
    "origin_time": "Origin (UTC)",
    "area_90_km2": "0.90 area (km²)",
}
_AGAINST_TRUTH = {"error_km": "Error (km)", "level_at_truth": "Level at the truth"}
_ARRAY = {
    "array": "Array",
    "time": "Arrival (UTC)",
    "back_azimuth_deg": "Bearing (°)",
    "wind_correction_deg": "Wind's correction (°)",
}
_ARRAY |= {"miss_deg": "Miss (°)", "range_km": "Range (km)", "celerity_km_s": "Celerity (km/s)"}
_SYNTHETIC = "This event and its weather are synthetic. Set locate.event to a folder of your own."


def report_blocks(folder: Path) -> list[Block]:
    summary, found = read_json(folder / "bearings/summary.json"), read_json(folder / "source/source.json")
    compared, best = read_json(folder / "source/estimators.json"), found["events"][0]
    blocks: list[Block] = [Paragraph(_SYNTHETIC, warning=True)] * bool(summary["truth"])
    blocks += [
        Paragraph(f"{text[0].upper()}{text[1:]}.", warning=True) for text in (*summary["notes"], *best["cautions"])
    ]
    blocks += [
        Picture(folder / "source/source.png", "The arrays' bearings, and the credible regions of the source."),
        _table(
            f"Detections that fit no event: {len(found['leftovers'])}.",
            "Event",
            dict(enumerate(found["events"], 1)),
            _EVENT,
        ),
        _table("Each array's strongest arrival from event 1.", "", dict(enumerate(best["arrays"], 1)), _ARRAY),
    ]
    if best["yield_t"]:
        blocks.append(
            Paragraph(
                "Yield: {estimate:,g} t of TNT at the surface (90 %: {low:,g} to {high:,g}).".format(**best["yield_t"])
            )
        )
    if (folder / "bearings/windows.png").exists():
        columns = _EVENT | (_AGAINST_TRUTH if summary["truth"] else {})
        blocks += [
            Heading("Bearings"),
            Picture(folder / "bearings/windows.png", "Each array's bearing, speed and F statistic against time."),
            _table(
                f"Event 1 by each estimator. The map is by {compared['method']}.",
                "Estimator",
                compared["estimators"],
                columns,
            ),
        ]
    return blocks + _studies(folder / "studies")


def _table(caption: str, first: str, rows: dict[Any, dict], columns: dict[str, str]) -> Table:
    return Table(
        caption, [first, *columns.values()], [[name, *map(row.get, columns)] for name, row in rows.items()], decimals=2
    )


def _studies(folder: Path) -> list[Block]:
    studies = read_json(folder / "studies.json")
    if not (trials := studies["trials"]):
        return []
    rows = [[name, *each["needed_deg"].values(), each["split_percent"]] for name, each in studies["resolution"].items()]
    return [
        Heading("Two sources at once"),
        Picture(
            folder / "resolution.png",
            f"Simulated, at {SIGNAL_DB:g} dB each, with {SNAPSHOTS} snapshots and {trials} trials a point.",
        ),
        Table(
            f"The separation that {RESOLVED_SHARE:.0%} of trials resolve, and how often SBL splits one source.",
            ["Array", "Bartlett (°)", "SBL (°)", "Split (%)"],
            rows,
        ),
        Heading("The arrays' number, geometry and distance"),
        Picture(
            folder / "layouts.png",
            f"{trials} simulated events a point, by default at four arrays that span 240° at 300 km.",
        ),
    ]
