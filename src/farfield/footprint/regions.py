"""Regions to total the fluxes over: a table of boxes, or a map of codes."""

from pathlib import Path

import numpy as np

from farfield.earth.windows import open_grids
from farfield.files.errors import InputError
from farfield.files.tables import read_table
from farfield.footprint.maps import MapVariable, box_of
from farfield.footprint.regridding import Edges, Regridder

WHOLE_MAP = "whole map"
_MOST_REGIONS = 300
_COLUMNS = {
    "name": ("region",),
    "west": ("xmn", "lon_min"),
    "east": ("xmx", "lon_max"),
    "south": ("ymn", "lat_min"),
    "north": ("ymx", "lat_max"),
}


def region_areas_m2(path: Path | None, edges: Edges) -> dict[str, np.ndarray]:
    """The area of each cell that lies in each region. The first region is all the cells."""
    regions = {} if path is None else _coded(path, edges) if path.suffix.lower() == ".nc" else _boxes(path, edges)
    return {WHOLE_MAP: edges.areas_m2} | regions


def _boxes(path: Path, edges: Edges) -> dict[str, np.ndarray]:
    regions: dict[str, np.ndarray] = {}
    rows = read_table(path, _COLUMNS)
    _require_few(path, len({row.text("name") for row in rows}))
    for row in rows:
        west, east = (row.number(name, -360, 360) for name in ("west", "east"))
        box = Edges(
            np.array([row.number(name, -90, 90) for name in ("south", "north")]),
            np.array([west, east + 360 * (east < west)]),
        )
        if box.latitude[0] >= box.latitude[1] or west == east or 0 < west - east < 180:
            raise InputError(f"{row.where}: its edges are out of order; give west, east, south and north")
        areas_m2 = Regridder(box, edges)(box.areas_m2)
        if not areas_m2.any():
            raise InputError(f"{row.where}: lies outside the cells that the footprints reach; move or remove it")
        regions[row.text("name")] = np.minimum(regions.get(row.text("name"), 0) + areas_m2, edges.areas_m2)
    return regions


def _coded(path: Path, edges: Edges) -> dict[str, np.ndarray]:
    with open_grids(path) as file:
        mask = MapVariable(path, file, None, box_of(edges))
        codes, about = mask.read(dict.fromkeys(mask.other_dimensions, 0)), mask.variable.__dict__
    names = dict(
        zip(np.atleast_1d(about.get("flag_values", [])).tolist(), about.get("flag_meanings", "").split(), strict=False)
    )
    regrid, found = Regridder(mask.edges, edges), np.unique(codes[np.isfinite(codes)]).tolist()
    _require_few(path, len(found))
    return {names.get(code, f"{code:g}"): regrid(mask.edges.areas_m2 * (codes == code)) for code in found}


def _require_few(path: Path, count: int) -> None:
    if count > _MOST_REGIONS:
        raise InputError(f"{path}: has {count:,} regions; give at most {_MOST_REGIONS}")
