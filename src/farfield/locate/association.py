"""Sort detections into events, the best supported first."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from farfield.earth.geodesics import follow_geodesic, towards
from farfield.locate.likelihood import PACE_LIMITS_S_KM, TYPICAL_PACES, Reading, travel_density

SAME_ARRAY_KM = 3.0
_TIME_WORTH = 1.0  # what a time that fits adds to an event's support, in units of log likelihood
_RANGES, _NEAREST_KM, _OFFSETS_SD = 96, 1.0, np.array([-1.6, -0.8, 0, 0.8, 1.6])
_STANDS_OUT = 3.0  # times a persistent source's F
# For how long a detection from a random direction would fit a first array's; and then two or more arrays'.
_SECOND_FITS_S, _NEXT_FITS_S = 700.0, 200.0
_BESIDE_KM = 50.0
_SEED_PACES_S_KM = np.array([2.98, 3.25, 3.41, 3.57, 3.9, 4.3])
_STEADY_DEG, _STEADY_WITHIN_S, _SLOT_S, _STEADY_SLOTS, _STEADY_SPAN_S = 6.0, 5400.0, 300.0, 5, 1800.0


@dataclass(frozen=True)
class Group:
    """`speakers` holds one reading for each array, and `members` all their arrivals, by their numbers."""

    place: tuple[float, float]
    speakers: list[int]
    members: list[int]
    support: float
    by_chance: float = 0.0


class Associator:
    """An array adds to an event's support only if its bearing misses by under `gate_sd` deviations."""

    def __init__(self, readings: Sequence[Reading], max_range_km: float, gate_sd: float) -> None:
        self._readings, self._max_range_km, self._gate_sd = readings, max_range_km, gate_sd
        detections = [each.detection for each in readings]
        places, place_of = np.unique(
            [(each.latitude, each.longitude) for each in detections], axis=0, return_inverse=True
        )
        (self._latitude, self._longitude), self._apart_km = places.T, towards(*places.T[:, :, None], *places.T)[1]
        self.array = (self._apart_km < SAME_ARRAY_KM).argmax(axis=1)[place_of.ravel()]
        self._time_s = np.array([each.detection.time_s if each.timed else np.nan for each in readings])
        self._strength = np.nan_to_num([each.f_statistic for each in detections])
        self.persistent = np.array(
            [each.persistent or self._keeps_coming(number) for number, each in enumerate(detections)]
        )

    def _keeps_coming(self, number: int) -> bool:
        """One event's arrivals at an array do not go on for so long."""
        near = np.flatnonzero(
            (self.array == self.array[number]) & (abs(self._time_s - self._time_s[number]) < _STEADY_WITHIN_S)
        )
        bearings_deg = np.array([self._readings[each].detection.back_azimuth_deg for each in near.tolist()])
        alike = near[abs(self._readings[number].miss_deg(bearings_deg)) < _STEADY_DEG]
        if (
            len(np.unique(self._time_s[alike] // _SLOT_S)) < _STEADY_SLOTS
            or np.ptp(self._time_s[alike]) < _STEADY_SPAN_S
        ):
            return False
        return bool(self._strength[number] <= _STANDS_OUT * np.median(self._strength[alike]))

    def _by_chance(self, group: Group) -> float:
        """Roughly how many groups of as many arrays all the other detections would make, if they were random."""
        others_s = np.delete(self._time_s, [*group.members, *np.flatnonzero(self.persistent)])
        others_s, arrays, size = others_s[np.isfinite(others_s)], len(np.unique(self.array)), len(group.speakers)
        if len(others_s) < arrays:
            return 0.0
        each = len(others_s) / arrays
        rate = each / max(np.ptp(others_s), _SECOND_FITS_S)
        return math.comb(arrays, size) * each * rate * _SECOND_FITS_S * (rate * _NEXT_FITS_S) ** (size - 2)

    def groups(self, free: np.ndarray) -> Iterator[Group]:
        """Taking a group can only lower the others' support, so each is looked at again only when it leads."""
        free, queue = free.copy(), [(-np.inf, int(seed)) for seed in np.flatnonzero(free)]
        while queue:
            _, seed = heapq.heappop(queue)
            if not free[seed] or (group := self._best_from(seed, free)) is None:
                continue
            if queue and -group.support > queue[0][0]:
                heapq.heappush(queue, (-group.support, seed))
                continue
            free[group.members] = False
            yield replace(group, by_chance=self._by_chance(group))

    def _best_from(self, seed: int, free: np.ndarray) -> Group | None:
        """Try places along this detection's bearing, at the origin times that it allows."""
        reading, own = self._readings[seed], self.array[seed]
        gap_s = PACE_LIMITS_S_KM[1] * self._apart_km[own, self.array] + np.ptp(PACE_LIMITS_S_KM) * self._max_range_km
        others = np.flatnonzero(free & ~(abs(self._time_s - self._time_s[seed]) > gap_s))
        if (self.array[others] == own).all():
            return None
        bearings = np.array([reading.detection.back_azimuth_deg, reading.detection.mirror_back_azimuth_deg])
        azimuths = (bearings[np.isfinite(bearings), None] + reading.sd_deg * _OFFSETS_SD).ravel()
        ranges = np.geomspace(_NEAREST_KM, self._max_range_km, _RANGES)
        tried = follow_geodesic(
            self._latitude[own], self._longitude[own], np.repeat(azimuths, _RANGES), np.tile(ranges, len(azimuths))
        )
        arrays, row = np.unique(self.array[others], return_inverse=True)
        azimuth_deg, range_km = towards(
            self._latitude[arrays, None], self._longitude[arrays, None], tried.latitude, tried.longitude
        )
        worth = self._gate_sd**2 / 2 - 0.5 * np.array(
            [
                (self._readings[each].miss_deg(azimuth_deg[at]) / self._readings[each].sd_deg) ** 2
                for each, at in zip(others.tolist(), row, strict=True)
            ]
        )
        hopeful = (worth > -_TIME_WORTH).any(axis=1)
        others, row, worth = others[hopeful], row[hopeful], worth[hopeful, :, None]
        if reading.timed:
            seed_travel_s = np.tile(ranges, len(azimuths))[:, None] * _SEED_PACES_S_KM
            travel_s = (self._time_s[others] - self._time_s[seed])[:, None, None] + seed_travel_s
            own_km = range_km[row, :, None].astype(np.float32)
            fit = travel_density(travel_s.astype(np.float32), own_km, TYPICAL_PACES) / travel_density(
                own_km * float(TYPICAL_PACES[1, 1]), own_km, TYPICAL_PACES
            )
            worth = worth + np.nan_to_num(_TIME_WORTH + np.log(fit))
        by_array = np.array([worth[row == at].max(axis=0, initial=0) for at in np.unique(row)])
        total = by_array.sum(axis=0) * (worth[others == seed][0] > 0)
        # Any bearing fits a place beside its own array, but there is little area there.
        total += np.log(np.minimum(range_km.min(axis=0) / _BESIDE_KM, 1) + 1e-9)[:, None]
        place, pace = np.unravel_index(total.argmax(), total.shape)
        fitting = worth[:, place, pace] > 0
        members, worth = others[fitting], worth[fitting, place, pace]
        if len(arrays := np.unique(self.array[members])) < 2:
            return None
        # The strongest arrival speaks for its array. To take the one that fits best would flatter the fit.
        rank = self._strength[members] + 1e-6 * worth
        speakers = [int(members[np.where(self.array[members] == each, rank, -np.inf).argmax()]) for each in arrays]
        return Group((tried.latitude[place], tried.longitude[place]), speakers, members.tolist(), float(total.max()))
