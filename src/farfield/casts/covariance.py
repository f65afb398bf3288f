"""How the sea departs from its climatology: a Gaussian process in depth, whose constants are fitted to real casts.

Its covariance is a sum of terms LᵀL exp(−|x − x′|), each with loadings L as [shape, level] and a coordinate x.
`xp` is numpy, or torch for the fit.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from farfield.casts.atlas import Column
from farfield.earth.windows import embedded
from farfield.files.atomic import read_json

Constants = Mapping[str, Any]
Term = tuple[Any, Any]
_SLOPE_REACH_M = np.array([[-90.0], [-30.0], [30.0], [90.0]])


class Traits(NamedTuple):
    """Of a column. All but the first two may have a leading axis of casts."""

    depth_m: Any
    near_surface: Any  # added to depth, so that a metre counts for more where water changes faster
    slope_c_m: Any
    season_c: Any
    months_c: Any
    neighbours_c: Any


@cache
def fitted() -> Constants:
    return read_json(embedded("cast_covariance.json"))


def traits_of(column: Column) -> Traits:
    depth_m, annual_c = column.depth_m, column.temperature_c - column.season_c
    reached_m = (depth_m + _SLOPE_REACH_M).clip(0, depth_m[-1])
    weights = np.sign(_SLOPE_REACH_M)
    slope = (weights * np.interp(reached_m, depth_m, annual_c)).sum(axis=0) / (weights * reached_m).sum(axis=0)
    variations = (each / len(each) ** 0.5 for each in (column.months_c, column.neighbours_c))
    return Traits(depth_m, np.log1p(depth_m / 100), abs(slope)[None], column.season_c, *variations)


def distrusted_season_c(k: Constants, traits: Traits, xp: Any = np) -> Any:
    """Below the seasonal thermocline an atlas's monthly means are mostly sampling noise."""
    return traits.season_c * (1 - xp.exp(-((traits.depth_m / k["season_m"]) ** 2)))


def temperature_terms(k: Constants, traits: Traits, xp: Any = np) -> list[Term]:
    z = traits.depth_m
    stretched = z + k["stretch_m"] * traits.near_surface
    return [
        (k["surface_c"] * xp.exp(-z / k["surface_decay_m"])[None], z / k["surface_length_m"]),
        (k["deep_c"] * xp.exp(-z / k["deep_decay_m"])[None] + k["abyss_c"], stretched / k["deep_length_m"]),
        (k["heave_m"] * traits.slope_c_m, stretched / k["heave_length_m"]),  # eddies lift and lower the layers
        (k["fine_heave_m"] * traits.slope_c_m, z / k["fine_length_m"]),
        (k["neighbours"] * traits.neighbours_c, stretched / k["neighbours_length_m"]),  # fronts move
        (k["months"] * traits.months_c, 0 * z),  # seasons come early or late
    ]


def salinity_terms(k: Constants, traits: Traits, xp: Any = np) -> list[Term]:
    z = traits.depth_m
    return [
        (k["salt_surface"] * xp.exp(-z / k["salt_surface_decay_m"])[None], z / k["salt_surface_length_m"]),
        (k["salt_deep"] * xp.exp(-z / k["salt_deep_decay_m"])[None] + k["salt_abyss"], z / k["salt_deep_length_m"]),
    ]


def covariance(rows: Sequence[Term], columns: Sequence[Term], xp: Any = np) -> Any:
    """Every coordinate rises with depth. So on each side of the diagonal the whole sum is one matrix product."""

    def stacked(terms: Sequence[Term], sign: int) -> Any:
        casts = terms[-1][0].shape[:-2]
        scaled = (xp.broadcast_to(each * xp.exp(sign * x), (*casts, *each.shape[-2:])) for each, x in terms)
        return xp.concatenate([*scaled], axis=-2)

    above, below = (stacked(rows, sign).mT @ stacked(columns, -sign) for sign in (1, -1))
    return xp.where(rows[0][1][:, None] <= columns[0][1], above, below)


def variance(terms: Sequence[Term]) -> Any:
    return sum((loadings**2).sum(-2) for loadings, _ in terms)
