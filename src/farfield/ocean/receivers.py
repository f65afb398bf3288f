"""The grid of receivers that a result reports on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from farfield.files.errors import InputError, require_between
from farfield.ocean.environment import Environment
from farfield.ocean.options import MAX_VALUES
from farfield.ocean.section import Section

Numbers = float | Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Receivers:
    """Both axes rise."""

    range_m: np.ndarray
    depth_m: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.range_m), len(self.depth_m)

    def in_water(self, section: Section) -> np.ndarray:
        return self.depth_m <= section.floor_at(self.range_m)[:, None]

    def steep_from(self, source_depth_m: float) -> np.ndarray:
        """Where the direct path is over 60° from the horizontal, as [range, depth]."""
        return abs(self.depth_m - source_depth_m) > math.sqrt(3) * self.range_m[:, None]


def round_step(extent: float, count: int) -> float:
    """1, 2 or 5 times a power of ten: the longest such step that gives at least `count` points."""
    power = 10.0 ** math.floor(math.log10(extent / count) + 1e-9)
    return power * max(factor for factor in (1, 2, 5) if factor * power * count <= extent * (1 + 1e-8))


def steps_to(extent: float, step: float) -> np.ndarray:
    return np.round(step * np.arange(1, math.floor(extent / step + 1e-9) + 1), 9)


def rising(name: str, values: Numbers, low: float, high: float, unit: str) -> np.ndarray:
    axis = np.unique(np.asarray(values, float))
    if not len(axis):
        raise InputError(f"{name} is an empty list; give at least one value")
    for value in (axis[0], axis[-1]):
        require_between(name, value, low, high, unit)
    return axis


def plan_receivers(
    environment: Environment,
    range_step_m: float | None,
    depth_m: Numbers | None,
    at_least: tuple[int, int],
    values_each: int,
) -> Receivers:
    """By default, round steps that give `at_least` so many ranges and depths."""
    range_m, deepest_m = environment.range_m, environment.deepest_m
    range_step_m = round_step(range_m, at_least[0]) if range_step_m is None else range_step_m
    require_between("the range step", range_step_m, 1e-3, range_m, "m")
    depth_m = steps_to(deepest_m, round_step(deepest_m, at_least[1])) if depth_m is None else depth_m
    depths_m = rising(f"{environment.name}: a receiver's depth", depth_m, 0.01, math.floor(deepest_m * 100) / 100, "m")
    require_values(range_m / range_step_m * len(depths_m) * values_each, "widen the range step, or give fewer depths")
    return Receivers(steps_to(range_m, range_step_m), depths_m)


def require_values(count: float, remedy: str) -> None:
    if count > MAX_VALUES:
        raise InputError(f"the result would hold {count:.3g} values, over the limit of {MAX_VALUES:.0e}; {remedy}")
