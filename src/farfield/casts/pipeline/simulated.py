"""Made-up casts, for a build with none of its own: the climatology, heaved by an eddy and by fine waves."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from farfield.casts import atlas
from farfield.casts.cast import SALINITY, TEMPERATURE, Cast
from farfield.earth.places import sequence_point
from farfield.factory.seeds import random_stream

_DEPTH_M, _WIDEST_LATITUDE = np.arange(2, 2001, 2.0), 60


def simulated_casts() -> Iterator[Cast]:
    """Endless, and spread over the deep sea."""
    for index in count():
        (latitude, longitude), random = sequence_point(index), random_stream(0, "cast", index)
        if abs(latitude) > _WIDEST_LATITUDE or atlas.deepest_floor_m(latitude, longitude) < 1.5 * _DEPTH_M[-1]:
            continue
        time = datetime(2021, 1, 1) + timedelta(days=int(random.integers(365)))
        if (column := atlas.column_at(latitude, longitude, time, _DEPTH_M)) is None:
            continue
        eddy_m = random.normal(0, 50) * np.sin(np.pi * (_DEPTH_M / 4000) ** 0.5)
        from_m = _DEPTH_M + eddy_m + 8 * _smooth(random, 20)
        temperature_c, salinity = (
            np.interp(from_m, _DEPTH_M, each) for each in (column.temperature_c, column.salinity)
        )
        temperature_c += (0.8 * np.exp(-_DEPTH_M / 150) + 0.3 * np.exp(-_DEPTH_M / 1200)) * _smooth(random, 300)
        salinity += 0.15 * np.exp(-_DEPTH_M / 500) * _smooth(random, 300)
        values = {TEMPERATURE: temperature_c.clip(-1.8), SALINITY: salinity}
        yield Cast(Path(f"synthetic_{index:05d}"), _DEPTH_M, values, time, latitude, longitude)


def _smooth(random: np.random.Generator, length_m: float) -> np.ndarray:
    """Of unit variance."""
    width = length_m / (_DEPTH_M[1] - _DEPTH_M[0])
    return (
        gaussian_filter1d(random.standard_normal(len(_DEPTH_M)), width, mode="wrap") * (2 * np.pi**0.5 * width) ** 0.5
    )
