"""Correct a bearing for cross-winds, and set its spread and pace, from an ensemble of rays."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np

from farfield.earth.geodesics import towards
from farfield.factory.seeds import random_stream
from farfield.infrasound.atmosphere import Atmosphere
from farfield.infrasound.gravity_waves import GravityWaves
from farfield.infrasound.seasonal import climatology
from farfield.infrasound.tau_p import DUCTS, Hops, first_hops, stratified
from farfield.locate.likelihood import TYPICAL_PACES, Reading

_ELEVATIONS_DEG, _NODES = np.arange(1, 46.0), 48
# These are judgement. The thermosphere absorbs; sound scatters some way into shadows; and real paths are not flat.
_DUCT_WEIGHTS = np.array([1, 1, 0.1])
_REACH_SHARE, _REACH_KM = 0.15, 20.0
_UNMODELLED_OF_SD, _UNMODELLED_S_KM, _UNMODELLED_SHARE = 0.6, 0.08, 0.2
_LEAST_RANGE_KM = 30.0  # nearer, sound comes along the ground
_LEAST_RAYS = 0.5  # in weight, over the whole ensemble


def corrected(
    reading: Reading,
    source: tuple[float, float],
    time: datetime,
    origin_s: float | None,
    atmosphere: Atmosphere | None,
    members: int,
) -> Reading:
    """Without an atmosphere, the climatology. A reading that no ray reaches comes back as it is."""
    azimuth_deg, range_km = map(float, towards(*source, reading.detection.latitude, reading.detection.longitude))
    if range_km < _LEAST_RANGE_KM:
        return reading
    fans = [*_fans(source, time, azimuth_deg, range_km, atmosphere, members)]
    hop_km, time_s, deviation_deg, duct = (
        np.concatenate([getattr(fan, name) for fan in fans])
        for name in ("range_km", "travel_time_s", "deviation_deg", "duct")
    )
    miss_km = np.maximum(np.rint(range_km / hop_km), 1) * hop_km - range_km
    weights = np.nan_to_num(_DUCT_WEIGHTS[duct] * np.exp(-0.5 * (miss_km / (_REACH_KM + _REACH_SHARE * range_km)) ** 2))
    if weights.sum() < _LEAST_RAYS:
        return reading
    pace, deviation_deg = np.nan_to_num(time_s / hop_km), np.nan_to_num(deviation_deg)
    kinds = [
        (own.sum() / weights.sum() * (1 - _UNMODELLED_SHARE), *_mean_and_sd(pace, own, _UNMODELLED_S_KM))
        for own in (weights * (duct == number) for number in range(len(DUCTS)))
        if own.sum() > 1e-6
    ]
    paces = np.hstack([np.transpose(kinds), TYPICAL_PACES * [[_UNMODELLED_SHARE], [1], [1]]])
    if reading.timed and origin_s is not None:  # its own pace tells which duct it came by
        weights = weights / (1 + ((pace - (reading.detection.time_s - origin_s) / range_km) / 0.25) ** 4)
    shift_deg, sd_deg = _mean_and_sd(deviation_deg, weights, _UNMODELLED_OF_SD * reading.path_sd_deg)
    return replace(reading, shift_deg=shift_deg, path_sd_deg=sd_deg, paces=paces)


def _fans(
    source: tuple[float, float],
    time: datetime,
    azimuth_deg: float,
    range_km: float,
    atmosphere: Atmosphere | None,
    members: int,
) -> Iterator[Hops]:
    """Each member has its own gravity waves and, on climatology, its own large-scale weather."""
    for member in range(members):
        air = atmosphere or climatology(*source, time, weather_seed=member)
        along, across = (
            GravityWaves().perturb(
                air.slice(azimuth_deg, range_km, wind_deg), range_km, random_stream(member, "waves", wind_deg)
            )
            for wind_deg in (0, 90)
        )
        yield first_hops(stratified(along, across, range_km), air.ground_m, _ELEVATIONS_DEG, _NODES)


def _mean_and_sd(values: np.ndarray, weights: np.ndarray, more_sd: float) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    return mean, math.sqrt(np.average((values - mean) ** 2, weights=weights) + more_sd**2)
