"""The members that stand for what an atmosphere leaves unknown, and the interval that they give."""

from dataclasses import dataclass

import numpy as np

from farfield.factory.seeds import random_stream
from farfield.files.errors import require_between
from farfield.infrasound.atmosphere import Atmosphere
from farfield.infrasound.options import WEATHER_MEMBERS
from farfield.infrasound.weather.columns import Day, PlacedAir, Weather
from farfield.learning.coverage import NOMINAL

_MOST_MEMBERS = 1000


@dataclass(frozen=True)
class Ensemble:
    """Each member has a day of its own where climatology stands in, and gravity waves if `has_waves`."""

    days: list[Day | None]
    has_waves: bool

    @classmethod
    def round(cls, atmosphere: Atmosphere, members: int, seed: int, weather_spread: bool) -> Ensemble:
        """`members` ask for waves. With none, there are members only if the weather needs them."""
        require_between("the number of members", members, 0, _MOST_MEMBERS)
        if weather_spread and isinstance(atmosphere, PlacedAir) and atmosphere.weather.stands_in and not atmosphere.day:
            return cls(days_of(atmosphere.weather, members or WEATHER_MEMBERS, seed), members > 0)
        return cls([None] * members, members > 0)

    @property
    def remark(self) -> str:
        kinds = ["large-scale perturbations"] * any(self.days) + ["gravity waves"] * self.has_waves
        return f"The interval includes {len(self.days)} members with synthetic {' and '.join(kinds)}." if kinds else ""


def days_of(weather: Weather, members: int, seed: int) -> list[Day | None]:
    return [weather.day(random_stream(seed, "day", member)) if weather.stands_in else None for member in range(members)]


def central_range(members: np.ndarray) -> np.ndarray:
    """Where one more member would fall nine times in ten, as [low, high]. For 19 members, their least and greatest."""
    return np.quantile(members, [(1 - NOMINAL) / 2, (1 + NOMINAL) / 2], axis=0, method="weibull")
