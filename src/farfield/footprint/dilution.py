"""STILT's near-field dilution: until a plume has filled the sampled layer, fluxes mix only through its own depth."""

import math

from farfield.compiling import inner
from farfield.footprint.levels import SAMPLED_SHARE

_AIR_KG_A_MOLE = 0.02897


@inner
def diluted(
    foot: float,
    plume_m: float,
    age_s: float,
    sampled_s: float,
    sigma: float,
    scale_s: float,
    depth_m: float,
    density: float,
) -> tuple[float, float]:
    """A minute's influence, and the plume's depth after it. The growth is STILT's, which is not quite Taylor's law."""
    spread_s = math.sqrt(max(scale_s * age_s + scale_s**2 * math.exp(-age_s / scale_s) - 1, 1.0))
    plume_m += sampled_s / 60 * math.sqrt(2) * sigma * spread_s
    if plume_m < SAMPLED_SHARE * depth_m:
        foot = _AIR_KG_A_MOLE * sampled_s / (plume_m * density)
    return foot, plume_m
