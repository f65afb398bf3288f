"""Score the merges: hide a deep cast below a cut, merge the rest, and compare with what was hidden."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farfield.casts import leroy
from farfield.casts.atlas import Column
from farfield.casts.cast import SALINITY, TEMPERATURE, Cast
from farfield.casts.covariance import Constants
from farfield.casts.options import BAND_SDS, Method
from farfield.casts.probes import probe_named
from farfield.casts.profile import PROBE_DEPTH_SHARE, PROBE_NOISE_C, PROBE_OFFSET_C, merged_profile

STEP_M = 10.0
LEVELS_M = np.arange(0, 2001, STEP_M)
LEAST_HIDDEN_M = 100.0


def reaches(cast: Cast, cut_m: float) -> bool:
    return TEMPERATURE in cast.values and min(cast.depth_m[-1], LEVELS_M[-1]) >= cut_m + LEAST_HIDDEN_M


def truth(cast: Cast, column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Temperature and salinity on the column's levels, NaN below the cast. Unmeasured salinity is the climatology's."""
    salinity = column.salinity
    if SALINITY in cast.values:
        known = np.isfinite(cast.values[SALINITY])
        salinity = np.interp(column.depth_m, cast.depth_m[known], cast.values[SALINITY][known], right=np.nan)
    temperature_c = np.interp(column.depth_m, cast.depth_m, cast.values[TEMPERATURE], right=np.nan)
    return temperature_c, np.where(np.isnan(salinity), column.salinity, salinity)


def errors_m_s(
    cast: Cast,
    column: Column,
    cut_m: float,
    methods: Sequence[Method],
    xbt: np.random.Generator | None = None,
    constants: Constants | None = None,
) -> dict[str, np.ndarray]:
    """For each method, and for the `floor` of a perfect temperature: [error, its stated deviation][level].

    The column is on `LEVELS_M`. A method gets only temperature, and with `xbt` that has such a probe's errors.
    """
    (true_c, salinity), z, latitude = truth(cast, column), column.depth_m, cast.place()[0]
    given_m = z[z <= cut_m]
    given_c = true_c[: len(given_m)]
    if xbt is not None:
        given_c = np.interp(given_m * xbt.normal(1, PROBE_DEPTH_SHARE), z, true_c)
        given_c += xbt.normal(0, PROBE_OFFSET_C) + xbt.normal(0, PROBE_NOISE_C, len(given_m))
    probe = probe_named("") if xbt is not None else None
    given = replace(cast, vertical=given_m, in_dbar=False, values={TEMPERATURE: given_c}, probe=probe)
    true_m_s = leroy.sound_speed_m_s(true_c, salinity, z, latitude)
    found = {"floor": np.stack([leroy.sound_speed_m_s(true_c, column.salinity, z, latitude) - true_m_s, np.nan * z])}
    for method in methods:
        profile = merged_profile(given, column, method, constants)
        found[method] = np.stack([profile.speed_m_s - true_m_s, profile.speed_sd_m_s])
    return found


def summary(errors: np.ndarray, cut_m: float, groups: Sequence[str]) -> dict[str, float | None]:
    """From [cast][error, deviation][level]."""
    error, sd = errors.swapaxes(0, 1)
    below, last = cut_m < LEVELS_M, np.flatnonzero(cut_m >= LEVELS_M)[-1]
    rms_below, rms_above = (np.sqrt(np.nanmean(error[:, part] ** 2, axis=1)) for part in (below, ~below))
    group = np.unique(groups, return_inverse=True)[1]

    def covered(part: np.ndarray) -> float | None:
        inside = (abs(error) <= BAND_SDS * sd)[:, part].sum() / np.isfinite(error[:, part]).sum()
        return float(100 * inside) if np.isfinite(sd).any() else None

    return {
        "rms_below_m_s": float(rms_below.mean()),
        "group_rms_below_m_s": float((np.bincount(group, rms_below) / np.bincount(group)).mean()),
        "rms_above_m_s": float(rms_above.mean()),
        "median_step_m_s": float(np.median(abs(error[:, last + 1] - error[:, last]))),
        "coverage_below_percent": covered(below),
        "coverage_above_percent": covered(~below),
    }
