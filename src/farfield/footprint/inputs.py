"""The surface weather that FootNet sees, on the cells around a receptor."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from farfield.earth.weather.source import Weather
from farfield.files.errors import InputError
from farfield.files.times import seconds_of
from farfield.footprint.cells import Cells
from farfield.footprint.options import FIELDS
from farfield.footprint.plume import gaussian_plume, wind_at_receptor
from farfield.footprint.receptors import Receptor
from farfield.footprint.weather.columns import BOUNDARY_LAYER

_NEEDS = {"10 m wind": [["u10", "v10"]], "surface pressure": [["surface_pressure"]], **BOUNDARY_LAYER}


def surface_fields(
    weather: Weather, receptor: Receptor, cells: Cells, history_hours: Sequence[int]
) -> dict[str, np.ndarray]:
    """Each of `FIELDS` as [hours back, row, column], in SI units, with winds to the east and north."""
    weather.choose(_NEEDS)
    grid = weather.grid
    _, own_column = weather.locate(receptor.latitude, receptor.longitude)
    rows, columns = grid.index_of(*np.meshgrid(cells.latitudes, cells.longitudes, indexing="ij"))
    if grid.periodic:
        columns -= grid.columns * np.rint((columns - own_column) / grid.columns)
    uncovered = InputError(
        f"{weather.name}: does not fill the network's grid around {receptor.name}; give a wider area"
    )
    if not grid.holds(rows, columns).all():
        raise uncovered
    window = grid.window(rows.min(), rows.max(), columns.min(), columns.max())
    nodes = np.zeros((len(history_hours), len(FIELDS), len(window.rows), len(window.columns)), np.float32)
    for mean, hours in zip(nodes, history_hours, strict=True):
        time_s = seconds_of(receptor.time) - 3600 * hours
        times_s = weather.times_covering(time_s, time_s)
        for known_s in times_s:
            fields = weather.read(known_s, window, FIELDS)
            mean += (1 - abs(known_s - time_s) / (np.ptp(times_s) or 1)) * np.stack([fields[name] for name in FIELDS])
    if weather.winds_follow_grid:
        wind = (nodes[:, 0] + 1j * nodes[:, 1]) * grid.geometry(window).x_axis
        nodes[:, 0], nodes[:, 1] = wind.real, wind.imag
    values = _bilinear(nodes, rows - window.row, columns - window.column)
    if np.isnan(values).any():
        raise uncovered
    values[:, 2] = values[:, 2].clip(0)  # packing leaves some depths below zero
    return dict(zip(FIELDS, values.swapaxes(0, 1), strict=True))


def _bilinear(nodes: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    row, column = (
        np.minimum(rows.astype(int), nodes.shape[-2] - 2),
        np.minimum(columns.astype(int), nodes.shape[-1] - 2),
    )
    y, x = (rows - row).astype(np.float32), (columns - column).astype(np.float32)
    low, high = ((1 - x) * nodes[..., each, column] + x * nodes[..., each, column + 1] for each in (row, row + 1))
    return (1 - y) * low + y * high


def input_cells(recipe: Mapping[str, Any]) -> tuple[int, float]:
    """How many a dataset keeps each way, and their size in km."""
    count = recipe.get("input_cells") or recipe["cells"]
    return count, recipe["cell_km"] * (recipe["cells"] / count)


def network_inputs(fields: Mapping[str, np.ndarray], cell_km: float, wind_scale: float) -> np.ndarray:
    """From fields as [sample, hours back, row, column], the `CHANNELS` at each time, scaled."""
    u, v, depth_m, pressure_pa = (fields[name] for name in FIELDS)
    plume = gaussian_plume(wind_at_receptor(u, v), u.shape[-1], cell_km)
    plume = (plume - plume.mean(axis=(2, 3), keepdims=True)) / plume.std(axis=(2, 3), keepdims=True)
    channels = np.stack(
        [plume, wind_scale * u, wind_scale * v, 1e-3 * depth_m, 1e-5 * pressure_pa], axis=2, dtype=np.float32
    )
    return channels.reshape(len(u), -1, *u.shape[2:])
