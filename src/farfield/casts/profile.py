"""A cleaned cast and a column of climatology, merged into one profile with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from farfield.casts import anomaly, covariance, leroy, paper_methods
from farfield.casts.anomaly import Binned, Posterior
from farfield.casts.atlas import Column, column_at, levels_m
from farfield.casts.cast import SALINITY, SPEED, TEMPERATURE, Cast
from farfield.casts.options import DEEPEST_M, METHODS, Method
from farfield.earth.places import place_name
from farfield.factory.fanout import one_blas_thread
from farfield.files.errors import InputError

# Standard errors. An XBT's are half of its maker's limits, 0.1 °C and 2 % of the depth.
PROBE_NOISE_C, PROBE_OFFSET_C, PROBE_DEPTH_SHARE = 0.05, 0.05, 0.01
CTD_NOISE, _CTD_OFFSET = 0.01, 0.005
_SLOPE_M = 5.0
_CONTEXT_M = 100.0  # the climatology's slope is taken over this much water
_FRESH_SALINITY = 0.1


@dataclass(frozen=True)
class Profile:
    """`posteriors` are the default method's, of temperature and salinity, each with the speed for a unit of it."""

    temperature_c: np.ndarray
    salinity: np.ndarray
    speed_m_s: np.ndarray
    speed_sd_m_s: np.ndarray
    posteriors: list[tuple[Posterior, np.ndarray]]

    @one_blas_thread()
    def speed_modes_m_s(self) -> np.ndarray:
        """As [mode, level]. Their sum with standard normal weights is a draw of the speed's error."""
        variances, modes = np.linalg.eigh(
            sum(each.covariance() * np.outer(unit, unit) for each, unit in self.posteriors)
        )
        kept = variances > 1e-6 * variances[-1]
        return (modes[:, kept] * np.sqrt(variances[kept])).T


def column_for(cast: Cast, depth_m: np.ndarray, water: Sequence[Path], at_sea: bool = True) -> Column:
    """On these levels and then more, to below the cast. In a lake or river the cast's own deepest water stands in."""
    more_m = levels_m(min(max(depth_m[-1], cast.depth_m[-1]) + _CONTEXT_M, DEEPEST_M))
    depth_m = np.append(depth_m, more_m[more_m > depth_m[-1] + 0.05])
    if (at_sea or water) and (column := column_at(*cast.place(), depth_m, water)):
        return column
    latitude, longitude, _ = cast.place()
    if cast.values.keys() == {TEMPERATURE}:
        raise InputError(
            f"{cast.name}: the embedded chart has no sea at {place_name(latitude, longitude)}, so salinity is unknown; "
            "check the position's signs, or give --salinity (0 in a lake) or --water"
        )
    salinity = cast.values.get(SALINITY, np.array([_FRESH_SALINITY]))
    salinity = salinity[np.isfinite(salinity)][-1:]
    last = cast.values[cast.measured][-1:]
    last_c = leroy.temperature_for(last, salinity, cast.depth_m[-1:], latitude) if cast.measured == SPEED else last
    none = np.zeros((1, len(depth_m)))
    source = "none, as no sea is near: the cast's deepest water is carried down"
    return Column(depth_m, none[0] + last_c, none[0] + salinity, none[0], none, none, source)


@one_blas_thread()
def merged_profile(
    cast: Cast, column: Column, method: Method = "anomaly", constants: covariance.Constants | None = None
) -> Profile:
    if method not in METHODS:
        raise InputError(f"the method is {method!r}; use one of {', '.join(METHODS)}")
    k, traits, z, latitude = (
        constants or covariance.fitted(),
        covariance.traits_of(column),
        column.depth_m,
        cast.place()[0],
    )
    salt = anomaly.unmeasured(covariance.salinity_terms(k, traits), z)
    if SALINITY in cast.values and method != "climatology":
        salt = _posterior(cast, cast.values[SALINITY], z, column.salinity, salt.terms)
    salinity = np.maximum(column.salinity + salt.mean, 0)
    measured_c = cast.values.get(TEMPERATURE)
    if measured_c is None:
        measured_c = leroy.temperature_for(
            cast.values[SPEED], np.interp(cast.depth_m, z, salinity), cast.depth_m, latitude
        )
    prior_c = column.temperature_c - covariance.distrusted_season_c(k, traits)
    heat = _posterior(cast, measured_c, z, prior_c, covariance.temperature_terms(k, traits))
    temperature_c, variance = _by_method(method, column, cast.depth_m, measured_c, prior_c + heat.mean, heat.variance())
    per_degree, per_salt = leroy.speed_slopes(temperature_c, salinity, z)
    if cast.measured == SPEED:  # then a wrong salinity is made up for by the temperature
        per_salt = per_salt * -np.expm1(-np.maximum(z - cast.depth_m[-1], 0) / k["salt_deep_length_m"])
    sd_m_s = np.sqrt(variance * per_degree**2 + salt.variance() * per_salt**2)
    speed_m_s = leroy.sound_speed_m_s(temperature_c, salinity, z, latitude)
    return Profile(temperature_c, salinity, speed_m_s, sd_m_s, [(heat, per_degree), (salt, per_salt)])


def _posterior(
    cast: Cast, values: np.ndarray, z: np.ndarray, prior: np.ndarray, terms: list[covariance.Term]
) -> Posterior:
    """Without salinity or a probe's name the instrument is unknown, and is given an XBT's noise."""
    binned = Binned.of(z, cast.depth_m, values - np.interp(cast.depth_m, z, prior))
    at_m, whole = binned.depth_m, binned.values + np.interp(binned.depth_m, z, prior)
    slope = (np.interp(at_m + _SLOPE_M, at_m, whole) - np.interp(at_m - _SLOPE_M, at_m, whole)) / (2 * _SLOPE_M)
    biases = [0 * at_m + PROBE_OFFSET_C, PROBE_DEPTH_SHARE * at_m * slope] if cast.probe else [0 * at_m + _CTD_OFFSET]
    noise = CTD_NOISE if SALINITY in cast.values and not cast.probe else PROBE_NOISE_C
    return anomaly.conditioned(terms, z, binned, noise, np.array(biases))


def _by_method(
    method: Method,
    column: Column,
    depth_m: np.ndarray,
    measured_c: np.ndarray,
    best_c: np.ndarray,
    variance: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A method with no variance of its own gets its expected squared error under the default's posterior."""
    if method == "anomaly":
        return best_c, variance
    if method == "multi-fidelity":
        return paper_methods.multi_fidelity(column, depth_m, measured_c)
    own_c = column.temperature_c
    if method != "climatology":
        own_c = paper_methods.appended(column, depth_m, measured_c, paper_methods.SHIFT_M * (method == "shift"))
    return own_c, variance + (own_c - best_c) ** 2
