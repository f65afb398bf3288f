"""The probability of the source's position, on a grid that refines itself. The prior is even over the Earth's area."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farfield.earth.geodesics import Track, offset_from
from farfield.locate.likelihood import Reading, log_likelihood, origin_times, seen_from

_EARTH_KM = 6371.0
_FIRST_CELLS, _LEAST_KEPT, _FINEST_KM = 16, 1000, 0.002
_NEGLIGIBLE = 13.0  # below the highest log density
_CHILDREN = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
_NEAR_PEAK = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2)).reshape(2, -1)


@dataclass(frozen=True)
class Cells:
    log_density: np.ndarray
    area_km2: np.ndarray

    @cached_property
    def probability(self) -> np.ndarray:
        mass = np.exp(self.log_density - self.log_density.max()) * self.area_km2
        return mass / mass.sum()

    @cached_property
    def level(self) -> np.ndarray:
        """The probability of all that is denser than each cell."""
        order = np.argsort(-self.log_density, kind="stable")
        return (np.cumsum(self.probability[order]) - self.probability[order])[np.argsort(order)]

    def area_within(self, level: float) -> float:
        order = np.argsort(-self.log_density, kind="stable")
        return float(np.interp(level, np.cumsum(self.probability[order]), np.cumsum(self.area_km2[order])))


@dataclass(frozen=True)
class Posterior(Cells):
    """Square cells of the azimuthal equidistant plane round `centre`. `indices` is [cell, east or north]."""

    readings: Sequence[Reading]
    centre: tuple[float, float]
    indices: np.ndarray
    cell_km: float
    range_km: np.ndarray
    max_range_km: float

    def track(self, indices: np.ndarray) -> Track:
        """Of any indices, as [east or north, point], whole or not."""
        return offset_from(*self.centre, *(indices + 0.5) * self.cell_km)

    def log_density_at(self, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
        return _log_density(self.readings, Track(latitude, longitude, latitude), self.max_range_km)[0]

    def level_at(self, latitude: float, longitude: float) -> float:
        """The least credible level whose region holds the place."""
        denser = self.log_density > self.log_density_at(np.array([latitude]), np.array([longitude]))
        return float(self.probability[denser].sum())

    @cached_property
    def peak(self) -> tuple[float, float]:
        best = self.indices[self.log_density.argmax()].astype(float)
        for reach in (2, 0.25):
            near = self.track(tried := best[:, None] + reach * _NEAR_PEAK)
            best = tried[:, (number := self.log_density_at(near.latitude, near.longitude).argmax())]
        return float(near.latitude[number]), float(near.longitude[number])

    @property
    def is_bounded(self) -> bool:
        """Whether the bearings close the 0.95 region, and not the greatest range."""
        return not (self.range_km.min(axis=0)[self.level < 0.95] > self.max_range_km - 2 * self.cell_km).any()

    def origin_s(self) -> np.ndarray | None:
        """Its 5th, 50th and 95th percentiles."""
        if not any(each.timed for each in self.readings):
            return None
        drawn = np.searchsorted(np.cumsum(self.probability), (np.arange(500) + 0.5) / 500)
        origins_s, shares, _ = origin_times(self.readings, self.range_km[:, drawn])
        return np.quantile(
            origins_s.ravel(), [0.05, 0.5, 0.95], weights=shares.ravel().astype(float), method="inverted_cdf"
        )


def fuse(readings: Sequence[Reading], centre: tuple[float, float], max_range_km: float) -> Posterior:
    """Every cell that may matter is halved each way, until there are enough of them.

    The source is within `max_range_km` of the nearest array.
    """
    reach_km = min(seen_from(readings, *np.array([centre]).T)[1].max() + max_range_km, np.pi * _EARTH_KM)
    cell_km, axis = 2 * reach_km / _FIRST_CELLS, np.arange(_FIRST_CELLS) - _FIRST_CELLS // 2
    indices, is_last = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2), False
    while True:
        places_km = (indices.T + 0.5) * cell_km
        bound, range_km = _log_density(
            readings, offset_from(*centre, *places_km), max_range_km, 0 if is_last else 0.71 * cell_km
        )
        if is_last:
            area_km2 = cell_km**2 * np.sinc(np.hypot(*places_km) / (np.pi * _EARTH_KM)).clip(0)
            return Posterior(bound, area_km2, readings, centre, indices, cell_km, range_km, max_range_km)
        kept = indices[bound > bound.max() - _NEGLIGIBLE]
        is_last = len(kept) >= _LEAST_KEPT or cell_km < _FINEST_KM
        indices, cell_km = (2 * kept[:, None] + _CHILDREN).reshape(-1, 2), cell_km / 2


def _log_density(
    readings: Sequence[Reading], places: Track, max_range_km: float, slack_km: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    azimuth_deg, range_km = seen_from(readings, places.latitude, places.longitude)
    allowed, logs = range_km.min(axis=0) <= max_range_km + slack_km, np.full(len(places.latitude), -np.inf)
    if allowed.any():
        logs[allowed] = log_likelihood(readings, azimuth_deg[:, allowed], range_km[:, allowed], slack_km)
    return logs, range_km
