"""An explosion's yield from two empirical relations, in tonnes of TNT at the surface.

LANL's gives it from amplitude, range and the wind at 50 km; AFTAC's from the period. Both are for nuclear yields in kt,
which are twice the chemical ones that sound the same.
"""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from farfield.earth.geodesics import towards
from farfield.infrasound.atmosphere import Atmosphere
from farfield.infrasound.seasonal import climatology
from farfield.locate.detections import Detection

_CHEMICAL_T_A_KT, _WIND_M = 500.0, 50_000.0
# In decades, by judgement: what all arrays share, and what each adds.
_SHARED_SD, _OWN_SD = 0.3, 0.4


def yield_interval(
    arrivals: Sequence[Detection], source: tuple[float, float], time: datetime | None, atmosphere: Atmosphere | None
) -> dict[str, float] | None:
    """From one arrival at each array. Without a time the wind is unknown, so only periods are used."""
    air, logs = atmosphere or (time and climatology(*source, time)), {"by_period": [], "by_amplitude": []}  # type: ignore[var-annotated]
    for each in arrivals:
        azimuth_deg, range_km = map(float, towards(*source, each.latitude, each.longitude))
        if math.isfinite(each.period_s):
            logs["by_period"].append(math.log10(2) + 3.34 * math.log10(each.period_s) - 2.58)
        if math.isfinite(each.amplitude_pa) and air and range_km > 1:
            path = air.slice(azimuth_deg, range_km)
            wind_m_s = np.interp(_WIND_M, path.air.altitude_m, path.wind_m_s.mean(axis=0))
            logs["by_amplitude"].append(
                (math.log10(each.amplitude_pa) - 3.37 + 1.36 * math.log10(range_km) - 0.019 * wind_m_s) / 0.68
            )
    medians = {name: float(np.median(values)) for name, values in logs.items() if values}
    if not medians:
        return None
    middle, count = np.mean([*medians.values()]), max(map(len, logs.values()))
    sd = math.sqrt(_SHARED_SD**2 + _OWN_SD**2 / count + np.var([*medians.values()]))
    found = {"estimate": middle, "low": middle - 1.645 * sd, "high": middle + 1.645 * sd} | medians
    return {name: float(f"{_CHEMICAL_T_A_KT * 10**value:.2g}") for name, value in found.items()}
