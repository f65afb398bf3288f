"""The tau-p model: rays through flat, stratified, moving air, as integrals over height."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from farfield.infrasound.atmosphere import Slice

DUCTS = ("troposphere", "stratosphere", "thermosphere")
_DUCT_TOPS_KM = (20, 75)
_SCAN_M, _BISECTIONS = 20.0, 22
_TAPER_M = 200.0


@dataclass(frozen=True)
class Hops:
    """The first return of each ray, NaN where it escapes. Turning heights are above sea level."""

    range_km: np.ndarray
    travel_time_s: np.ndarray
    deviation_deg: np.ndarray
    turning_height_km: np.ndarray
    trace_velocity_m_s: np.ndarray

    @property
    def duct(self) -> np.ndarray:
        """By its place in `DUCTS`."""
        return np.searchsorted(_DUCT_TOPS_KM, np.nan_to_num(self.turning_height_km))


def stratified(along: Slice, across: Slice, range_km: float, taper_winds: bool = False) -> CubicSpline:
    """Sound speed, and the wind along and to the right, against altitude: their means over the path."""
    air = along.air
    shares = np.diff(air.start_km.clip(0, range_km), append=range_km) / range_km
    values = np.einsum("p,qpz->zq", shares, [air.sound_speed_m_s, along.wind_m_s, across.wind_m_s])
    if taper_winds:
        values[:, 1:] *= np.tanh(np.maximum(air.altitude_m - air.ground_m, 0) / _TAPER_M)[:, None]
    return CubicSpline(air.altitude_m, values, bc_type="natural")


def first_hops(air: CubicSpline, ground_m: float, elevation_deg: np.ndarray, nodes: int = 400) -> Hops:
    speed, wind, _ = air(ground_m)
    trace_m_s = speed / np.cos(np.radians(elevation_deg)) + wind
    top_m = _turning_heights_m(air, ground_m, trace_m_s)
    # With z = top − depth s², the integrands stay finite at the turning point.
    s, weights = _quadrature(nodes)
    depth_m, p = (top_m - ground_m)[:, None], 1 / trace_m_s[:, None]
    c, u, v = np.moveaxis(air(top_m[:, None] - depth_m * s**2), -1, 0)
    slowness = p / (1 - u * p)
    with np.errstate(invalid="ignore", divide="ignore"):
        each_s = 4 * depth_m * s * weights / np.sqrt(c**-2 - slowness**2) / c**2
    along_m, right_m, time_s = ((each_s * factor).sum(axis=1) for factor in (slowness * c**2 + u, v, 1))
    deviation_deg = np.degrees(np.arctan2(right_m, along_m))
    return Hops(np.hypot(along_m, right_m) / 1000, time_s, deviation_deg, top_m / 1000, trace_m_s)


def _turning_heights_m(air: CubicSpline, ground_m: float, trace_m_s: np.ndarray) -> np.ndarray:
    """The lowest at which sound speed and wind add up to the trace velocity. Rounded down, to keep the root real."""

    def effective(altitude_m: np.ndarray) -> np.ndarray:
        return air(altitude_m)[:, :2].sum(axis=1)

    scan_m = np.arange(ground_m, air.x[-1], _SCAN_M)
    first = np.searchsorted(np.maximum.accumulate(effective(scan_m)), trace_m_s)
    low_m = np.where(first < len(scan_m), scan_m[first - 1], np.nan)
    for halving in range(1, _BISECTIONS):
        low_m += np.where(effective(low_m + _SCAN_M / 2**halving) < trace_m_s, _SCAN_M / 2**halving, 0)
    return low_m


@cache
def _quadrature(nodes: int) -> tuple[np.ndarray, np.ndarray]:
    points, weights = np.polynomial.legendre.leggauss(nodes)
    return (points + 1) / 2, weights / 2
