"""What a footprint dataset holds. A sample is one receptor at one time."""

from dataclasses import replace

import numpy as np

from farfield.factory.store import SAMPLE, SAMPLE_IDENTITY, Variable
from farfield.footprint.config import FootprintDataset
from farfield.footprint.emulator.knots import knot_edges
from farfield.footprint.options import FIELDS, GUESSED, LOG_FLOOR

_MAP, _HISTORY = (SAMPLE, "north_km", "east_km"), (SAMPLE, "history_hours", "north_km", "east_km")
_LOG = "ln(foot) + 20, or 0 if that is less, with foot in ppm per µmol m-2 s-1"

_VARIABLES = SAMPLE_IDENTITY | {
    "history_hours": Variable(("history_hours",), np.int32, "hours before the receptor's time"),
    "north_km": Variable(("north_km",), float, "of the cell's centre, from the receptor", "km"),
    "east_km": Variable(("east_km",), float, "of the cell's centre, from the receptor", "km"),
    "latitude": Variable((SAMPLE,), float, "latitude of the receptor", "degrees_north"),
    "longitude": Variable((SAMPLE,), float, "longitude of the receptor", "degrees_east"),
    "height_m": Variable((SAMPLE,), float, "of the receptor, above ground", "m"),
    "time": Variable((SAMPLE,), float, "time of the receptor", "seconds since 1970-01-01"),
    "relief_m": Variable((SAMPLE,), np.float32, "standard deviation of the terrain, from the surface pressure", "m"),
    "particles_left_domain": Variable((SAMPLE,), np.int32, "particles that left the weather's domain; -1 if unknown"),
    "u10": Variable(_HISTORY, np.int16, "eastward wind at 10 m", "m s-1", 0.01, True),
    "v10": Variable(_HISTORY, np.int16, "northward wind at 10 m", "m s-1", 0.01, True),
    "boundary_layer": Variable(_HISTORY, np.int16, "boundary-layer height", "m", 1, True),
    "surface_pressure": Variable(_HISTORY, np.int16, "surface pressure", "Pa", 4, True),
    "log_foot": Variable(_MAP, np.int16, _LOG, "1", 0.001, True),
    "twin_log_foot": Variable(
        _MAP, np.int16, "the same with another seed; some samples", "1", 0.001, True, may_be_missing=True
    ),
}


_COARSE = {
    "input_north_km": Variable(("input_north_km",), float, "of the centre of a cell of the inputs", "km"),
    "input_east_km": Variable(("input_east_km",), float, "of the centre of a cell of the inputs", "km"),
}
_COARSE |= {name: replace(_VARIABLES[name], dimensions=(*_HISTORY[:2], *_COARSE)) for name in FIELDS}
_KNOTS = {
    "channel": Variable(("channel",), np.int32, ", ".join(f"{i}: {name}" for i, name in enumerate(GUESSED))),
    "knot_north_km": Variable(("knot_north_km",), float, "of the knot's centre, from the receptor", "km"),
    "knot_east_km": Variable(("knot_east_km",), float, "of the knot's centre, from the receptor", "km"),
}
_GUESS = Variable((SAMPLE, *_KNOTS), np.int16, "the emulator's first guess, as logarithms", "1", 0.001, True)


def variables(recipe: FootprintDataset) -> dict[str, Variable]:
    guessed = _KNOTS | {"guess": _GUESS} if recipe.first_guess else {}
    return _VARIABLES | (_COARSE if recipe.input_cells else {}) | guessed


def axes(recipe: FootprintDataset) -> dict[str, np.ndarray]:
    edges = {"": np.arange(recipe.cells + 1) - recipe.cells / 2, "knot_": knot_edges(recipe.cells)}
    edges["input_"] = np.linspace(-0.5, 0.5, (recipe.input_cells or recipe.cells) + 1) * recipe.cells
    every = {"history_hours": np.array(recipe.history_hours), "channel": np.arange(len(GUESSED))}
    for kind, each in edges.items():
        every |= dict.fromkeys((f"{kind}north_km", f"{kind}east_km"), (each[1:] + each[:-1]) / 2 * recipe.cell_km)
    return {name: axis for name, axis in every.items() if name in variables(recipe)}


def packed(foot: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(foot, np.exp(LOG_FLOOR))) - LOG_FLOOR


def unpacked(log_foot: np.ndarray) -> np.ndarray:
    return np.where(log_foot > 0, np.exp(log_foot + LOG_FLOOR), 0)
