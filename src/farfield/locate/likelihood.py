"""How likely an array's bearing and arrival time are, for a source at a given place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from farfield.earth.geodesics import towards
from farfield.locate.detections import Detection

# As [weight, mean, deviation][kind], of travel time over range in s/km. The kinds are arrivals by the troposphere, the
# stratosphere and the thermosphere, and any other.
TYPICAL_PACES = np.array([[0.15, 0.67, 0.15, 0.03], [1 / 0.335, 1 / 0.293, 1 / 0.245, 3.8], [0.07, 0.13, 0.3, 0.7]])
PACE_LIMITS_S_KM, PICK_S = (2.6, 5.4), 10.0
_SAME_PATH = 0.25  # of the range; by judgement
_ORIGIN_TIMES, _CELLS_AT_ONCE = 56, 2000


@dataclass(frozen=True)
class Reading:
    """The one detection that speaks for an array. `shift_deg` is added to its bearing, to undo the wind's drift.

    Its likelihood is raised to the power `weight`, which is below one if other arrays share its path.
    """

    detection: Detection
    path_sd_deg: float
    timed: bool
    weight: float = 1.0
    shift_deg: float = 0.0
    paces: np.ndarray = field(default_factory=lambda: TYPICAL_PACES)

    @property
    def sd_deg(self) -> float:
        return math.hypot(self.path_sd_deg, np.nan_to_num(self.detection.back_azimuth_sd_deg))

    def miss_deg(self, azimuth_deg: np.ndarray) -> np.ndarray:
        """The bearing less this azimuth, for the nearer of two mirrors."""
        one, other = (
            (bearing + self.shift_deg - azimuth_deg + 180) % 360 - 180
            for bearing in (self.detection.back_azimuth_deg, self.detection.mirror_back_azimuth_deg)
        )
        return np.where(abs(other) < abs(one), other, one)


def travel_density(
    travel_s: np.ndarray, range_km: np.ndarray, paces: np.ndarray, blur_s: float | np.ndarray = 0
) -> np.ndarray:
    """A second's probability."""
    total = np.zeros(np.broadcast_shapes(travel_s.shape, range_km.shape), np.float32)
    for weight, mean, sd in paces.T.tolist():
        per_sd = ((range_km * sd) ** 2 + PICK_S**2 + blur_s**2) ** -0.5
        total += (
            weight
            / (2 * math.pi) ** 0.5
            * per_sd
            * np.exp(-0.5 * np.minimum(((travel_s - range_km * mean) * per_sd) ** 2, 100))
        )
    return total


def places_of(readings: Sequence[Reading]) -> np.ndarray:
    """The arrays' latitudes and longitudes, as two rows."""
    return np.array([(each.detection.latitude, each.detection.longitude) for each in readings]).T


def seen_from(
    readings: Sequence[Reading], latitude: np.ndarray, longitude: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each place's azimuth and range, as [reading, place]."""
    places = places_of(readings)
    return towards(places[0, :, None], places[1, :, None], latitude, longitude)


def sharing_paths(readings: Sequence[Reading], source: tuple[float, float]) -> list[Reading]:
    """Arrays that are close together, for their range, hear through the same winds. They share one array's weight."""
    places = places_of(readings)
    range_km, apart_km = towards(*source, *places)[1], towards(*places[:, :, None], *places)[1]
    overlaps = np.exp(-((apart_km / (_SAME_PATH * (range_km[:, None] + range_km) / 2)) ** 2))
    return [
        replace(each, weight=1 / total) for each, total in zip(readings, overlaps.sum(axis=1).tolist(), strict=True)
    ]


def log_likelihood(
    readings: Sequence[Reading], azimuth_deg: np.ndarray, range_km: np.ndarray, slack_km: float = 0
) -> np.ndarray:
    """Summed over origin times. With `slack_km`, about the most that any place so near could have."""
    slack_deg = np.where(slack_km < range_km, np.degrees(np.arcsin(slack_km / range_km.clip(slack_km + 1e-9))), 180)
    total: Any = -0.5 * sum(
        each.weight * (np.maximum(abs(each.miss_deg(azimuth)) - slack, 0) / each.sd_deg) ** 2
        for each, azimuth, slack in zip(readings, azimuth_deg, slack_deg, strict=True)
    )
    if sum(each.timed for each in readings) < 2:
        return total
    total[hopeless := total < total.max() - 40] = -np.inf
    hopeful = np.flatnonzero(~hopeless)
    for some in np.split(hopeful, range(_CELLS_AT_ONCE, len(hopeful), _CELLS_AT_ONCE)):
        total[some] += origin_times(readings, range_km[:, some], slack_km)[2]
    return total


def origin_times(
    readings: Sequence[Reading], range_km: np.ndarray, slack_km: float = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Origin times and their shares as [place, time], and the log likelihood of the arrivals at each place.

    The times span what the nearest array allows.
    """
    timed = [each for each in readings if each.timed]
    range_km, arrivals_s = (
        range_km[[each.timed for each in readings]],
        np.array([each.detection.time_s for each in timed]),
    )
    first_s, nearest_km, blur_s = (
        arrivals_s[range_km.argmin(axis=0)],
        range_km.min(axis=0),
        PACE_LIMITS_S_KM[0] * slack_km,
    )
    margin_s = 4 * (PICK_S + blur_s)
    ends_s = (
        first_s - PACE_LIMITS_S_KM[1] * nearest_km - margin_s,
        first_s - PACE_LIMITS_S_KM[0] * nearest_km + margin_s,
    )
    origins_s = np.linspace(*ends_s, _ORIGIN_TIMES, axis=1)
    since_s = (origins_s - arrivals_s[0]).astype(np.float32)
    logs = sum(
        each.weight
        * np.log(
            travel_density(
                float(time_s - arrivals_s[0]) - since_s, own_km[:, None].astype(np.float32), each.paces, blur_s
            )
        )
        for each, time_s, own_km in zip(timed, arrivals_s, range_km, strict=True)
    )
    top = np.max(logs, axis=1)
    shares = np.exp(logs - top[:, None])
    total = shares.sum(axis=1)
    return origins_s, shares / total[:, None], top + np.log(total * (origins_s[:, 1] - origins_s[:, 0]))
