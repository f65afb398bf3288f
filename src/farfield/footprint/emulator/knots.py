"""The emulator's own cells, or knots: as small as the footprint's at the receptor, and steadily wider away from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numba.extending import register_jitable

from farfield.footprint.options import GUESSED, knot_count


def stretch_of(cells: int) -> float:
    """The k of x = s + k s |s|, where x counts cells from the receptor and s counts knots."""
    return 2 * (cells - knot_count(cells)) / knot_count(cells) ** 2


@register_jitable
def knots_from(offset_cells: Any, stretch: float) -> tuple[Any, Any]:
    """The s of an x, and the width there of a knot in cells."""
    width = np.sqrt(1 + 4 * stretch * np.abs(offset_cells))
    return 2 * offset_cells / (1 + width), width


def knot_edges(cells: int) -> np.ndarray:
    """In cells from the receptor."""
    steps = np.arange(knot_count(cells) + 1) - knot_count(cells) / 2
    return steps + stretch_of(cells) * steps * abs(steps)


def interpolation(cells: int) -> np.ndarray:
    """Keys's cubic as [cell, knot]. It is exact for a parabola, and so for the logarithm of a Gaussian plume."""
    knots = knot_count(cells)
    place = knots_from(np.arange(cells) - (cells - 1) / 2, stretch_of(cells))[0] + (knots - 1) / 2
    apart = abs(place[:, None] - np.arange(-2, knots + 2))
    weights = np.where(apart < 1, 1 + apart**2 * (1.5 * apart - 2.5), -0.5 * (apart - 1) * (2 - apart).clip(0) ** 2)
    return weights @ np.eye(knots)[np.arange(-2, knots + 2).clip(0, knots - 1)]


def guessed_footprint(guess: np.ndarray, grid: Mapping[str, Any]) -> np.ndarray:
    """A first guess's own influence, spread evenly over the cells of each knot."""
    edges = knot_edges(grid["cells"])
    overlap = np.diff((edges - np.arange(-grid["cells"] / 2, grid["cells"] / 2)[:, None]).clip(0, 1))
    return overlap @ np.expm1(guess[0]) @ overlap.T * (GUESSED["influence"] * grid["cell_km"] ** 2)
