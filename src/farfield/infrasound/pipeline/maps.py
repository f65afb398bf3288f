"""The workflow's two maps, and what the report says of them."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from farfield import infrasound
from farfield.earth.places import sequence_point
from farfield.factory.checksums import require_unchanged
from farfield.files.atomic import read_json, write_json
from farfield.files.outputs import write_figure, write_netcdf
from farfield.infrasound.maps.config import MADE_UP_STATIONS
from farfield.infrasound.maps.options import in_tonnes
from farfield.learning.report_blocks import Block, Heading, Paragraph, Picture, Table

if TYPE_CHECKING:
    from farfield.infrasound.weather.columns import Weather

_AREA_PERCENTS = (5, 50, 95)


def _weather(settings: dict[str, Any]) -> Weather:
    require_unchanged(settings["checksums"])
    if settings["weather"]:
        return infrasound.read_weather(settings["weather"], settings["date"], extend=settings["extend"])
    return infrasound.SeasonalWeather(settings["date"])


def map(settings: dict[str, Any], folder: Path, threads: int | None) -> None:
    recipe = dict(settings["recipe"])
    air = _weather(settings).at(recipe.pop("latitude"), recipe.pop("longitude"))
    result = infrasound.loss_map(air, recipe.pop("frequencies_hz"), workers=threads, **recipe)
    write_netcdf(folder / "map.nc", result)
    write_figure(folder / "map.png", infrasound.plot_loss_map(result))
    rms_db = float(np.sqrt((result.difference_db**2).mean())) if "difference_db" in result else None
    write_json(folder / "summary.json", {"atmosphere": result.atmosphere, "comment": result.comment, "rms_db": rms_db})


def detectability(settings: dict[str, Any], folder: Path, threads: int | None) -> None:
    recipe = dict(settings["recipe"])
    made_up = [infrasound.Station(f"S{index + 1}", *sequence_point(index)) for index in range(MADE_UP_STATIONS)]
    result = infrasound.detectability(_weather(settings), recipe.pop("stations") or made_up, workers=threads, **recipe)
    write_netcdf(folder / "map.nc", result)
    write_figure(folder / "map.png", infrasound.plot_detectability(result))
    rows = {"All stations": "yield_t", "Its 90 % interval, low": "yield_low_t", "High": "yield_high_t"}
    rows["With the dropout"] = "yield_without_t"
    yields = {title: infrasound.yield_over_area(result[name], _AREA_PERCENTS) for title, name in rows.items()}
    comment = f"{result.comment}{' The stations are made up.' * (not settings['recipe']['stations'])}"
    summary = {"atmosphere": result.atmosphere, "comment": comment, "settings": json.loads(result.config)}
    table = [[title, *(in_tonnes(each) for each in row)] for title, row in yields.items()]
    write_json(folder / "summary.json", summary | {"yields": table})


def map_blocks(folder: Path) -> list[Block]:
    """Of one stage's folder."""
    summary = read_json(folder / "summary.json")
    about = [
        Paragraph(f"Atmosphere: {summary['atmosphere']}."),
        *[Paragraph(summary["comment"], warning=True)] * bool(summary["comment"]),
    ]
    if "yields" not in summary:
        differs = f" They differ by {summary['rms_db']:.1f} dB RMS." if summary["rms_db"] is not None else ""
        caption = f"Smoothed loss on the ground, with coastlines. The star is the source.{differs}"
        return [Heading("Loss round a source"), *about, Picture(folder / "map.png", caption)]
    settings = summary["settings"]
    caption = (
        f"Tonnes of TNT ({settings['explosive']}) that {settings['least_stations']} stations detect with probability "
        f"{settings['probability']:g}, over a share of the map's area."
    )
    return [
        Heading("What the network would detect"),
        *about,
        Table(caption, ["", *(f"{percent} % of the area" for percent in _AREA_PERCENTS)], summary["yields"]),
        Picture(folder / "map.png", "Triangles are stations."),
    ]
