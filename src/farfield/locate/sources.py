"""`find_sources`: from detections to events, each with its position, origin time and credible regions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date as Date
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from farfield.earth.geodesics import towards
from farfield.factory.fanout import fan_out, one_blas_thread
from farfield.files.errors import InputError, require_between
from farfield.files.times import parse_time, time_of
from farfield.locate.association import Associator, Group
from farfield.locate.detections import Detection, stamp
from farfield.locate.likelihood import Reading, places_of, seen_from, sharing_paths
from farfield.locate.options import BEARING_SD_DEG, GATE_SD, LEVELS, WIND_MEMBERS
from farfield.locate.posterior import Posterior, fuse

if TYPE_CHECKING:
    from farfield.infrasound.atmosphere import Atmosphere

MOST_DETECTIONS = 5000
_LEAST_REACH_KM, _REACH_IN_WIDTHS, _GREATEST_REACH_KM = 2000.0, 2, 15_000.0
_NARROW_DEG, _RARE, _COARSE_S = 15.0, 0.05, 600


@dataclass(frozen=True)
class Event:
    """`detections` are all of its arrivals. The posterior's readings are those that speak for their arrays."""

    posterior: Posterior
    detections: list[Detection]
    by_chance: float
    yield_t: dict[str, float] | None = None

    @property
    def latitude(self) -> float:
        return self.posterior.peak[0]

    @property
    def longitude(self) -> float:
        return self.posterior.peak[1]

    def described(self) -> dict[str, Any]:
        posterior, origin_s = self.posterior, self.posterior.origin_s()
        azimuth_deg, range_km = (each[:, 0] for each in seen_from(posterior.readings, *np.array([posterior.peak]).T))
        arrays = [
            each.detection.described()
            | {"range_km": round(km, 1), "miss_deg": round(float(each.miss_deg(azimuth)), 2)}
            | {
                "sd_deg": round(each.sd_deg, 2),
                "weight": round(each.weight, 2),
                "wind_correction_deg": round(each.shift_deg, 2),
            }
            | {
                "celerity_km_s": round(km / (each.detection.time_s - origin_s[1]), 3)
                if each.timed and origin_s is not None
                else None
            }
            for each, azimuth, km in zip(posterior.readings, azimuth_deg, range_km, strict=True)
        ]
        low, middle, high = (None, None, None) if origin_s is None else map(stamp, origin_s)
        found: dict[str, Any] = {"latitude": round(self.latitude, 5), "longitude": round(self.longitude, 5)}
        found |= {"origin_time": middle, "origin_time_90": middle and [low, high]}
        found |= {f"area_{100 * level:.0f}_km2": float(f"{posterior.area_within(level):.4g}") for level in LEVELS}
        found |= {"bounded": posterior.is_bounded, "cautions": self._cautions(), "yield_t": self.yield_t}
        return found | {"arrays": arrays, "detections": [each.described() for each in self.detections]}

    def _cautions(self) -> list[str]:
        readings = self.posterior.readings
        places = places_of(readings)
        directions_deg = towards(self.latitude, self.longitude, *places)[0]
        widest_deg = abs((directions_deg[:, None] - directions_deg + 90) % 180 - 90).max()
        is_open, reach_km = not self.posterior.is_bounded, self.posterior.max_range_km
        cautions = {
            f"the bearings do not close the region, which ends at the greatest range, {reach_km:.0f} km": is_open,
            "the bearings are nearly parallel, so use the region and not the point": widest_deg < _NARROW_DEG,
            f"with so many detections, about {self.by_chance:.1g} such events arise by chance": self.by_chance > _RARE,
            "two bearings may cross by chance, and no third checks them": len(readings) == 2,
        }
        return [text for text, holds in cautions.items() if holds]


@dataclass(frozen=True)
class Sources:
    events: list[Event]
    leftovers: list[tuple[Detection, str]]
    notes: list[str]

    def described(self) -> dict[str, Any]:
        """The best-supported event's facts, and then all events and leftovers."""
        events = [event.described() for event in self.events]
        leftovers = [each.described() | {"why": why} for each, why in self.leftovers]
        best = {key: value for key, value in events[0].items() if key not in ("arrays", "detections")}
        return best | {"notes": self.notes, "events": events, "leftovers": leftovers}


def find_sources(
    detections: Iterable[Detection],
    *,
    bearing_sd_deg: float = BEARING_SD_DEG,
    gate_sd: float = GATE_SD,
    use_times: bool = True,
    max_range_km: float | None = None,
    least_arrays: int | None = None,
    atmosphere: Atmosphere | str | Path | None = None,
    date: str | Date | None = None,
    members: int = WIND_MEMBERS,
    workers: int | None = None,
) -> Sources:
    """Group the detections into events, and locate each. `bearing_sd_deg` is the path's share of a bearing's error.

    With an `atmosphere`, a file or the word climatology, an ensemble of rays corrects each bearing. `date` is for the
    climatology, if the detections have no times. By default the first event needs two arrays, and later ones three.
    """
    found, notes = [*detections], list[str]()
    require_between("the number of detections", len(found), 2, MOST_DETECTIONS)
    require_between("the bearings' deviation", bearing_sd_deg, 0.05, 45, "degrees")
    require_between("the gate", gate_sd, 2, 1000, "deviations")
    require_between("members", members, 1, 1000)
    places = np.unique([(each.latitude, each.longitude) for each in found], axis=0).T
    if not np.isfinite(places).all():
        raise InputError("an array has no latitude and longitude; give them to `locate bearings`")
    if max_range_km is None:
        width_km = towards(*places[:, :, None], *places)[1].max()
        max_range_km = float(np.clip(_REACH_IN_WIDTHS * width_km, _LEAST_REACH_KM, _GREATEST_REACH_KM))
    require_between("the greatest range", max_range_km, 2, 20_000, "km")
    times_s = np.array([each.time_s for each in found if math.isfinite(each.time_s)])
    if use_times and len(times_s) > 2 and not (np.ptp(times_s) and (times_s % _COARSE_S).any()):
        use_times, notes = False, ["the times are all alike, or rounded to ten minutes or more, so they are not used"]
    readings = [Reading(each, bearing_sd_deg, use_times and math.isfinite(each.time_s)) for each in found]
    with one_blas_thread():
        readings, groups, persistent = _associated(readings, max_range_km, gate_sd, least_arrays, notes)
        weather = _Weather(atmosphere, None if date is None else parse_time(date), members, workers)
        events = [weather.event(readings, group, max_range_km) for group in groups]
    taken = {number for group in groups for number in group.members}
    why = ("it fits no event", "its source is persistent")
    leftovers = [(each, why[int(persistent[number])]) for number, each in enumerate(found) if number not in taken]
    return Sources(events, leftovers, notes + weather.notes)


def _associated(
    readings: list[Reading], max_range_km: float, gate_sd: float, least_arrays: int | None, notes: list[str]
) -> tuple[list[Reading], list[Group], np.ndarray]:
    """If the times allow no event, the bearings alone may still point to one source."""
    associator = Associator(readings, max_range_km, gate_sd)
    arrays, persistent = len(np.unique(associator.array)), associator.persistent
    if arrays < 2:
        raise InputError("all the bearings are from one array, which cannot place a source; add another array's")

    def enough(groups: Iterable[Group]) -> list[Group]:
        needed = (least_arrays or 2, least_arrays or min(3, arrays))
        return [
            group
            for _, group in takewhile(lambda each: len(each[1].speakers) >= needed[each[0] > 0], enumerate(groups))
        ]

    if groups := enough(associator.groups(~persistent)):
        return readings, groups, persistent
    untimed, usable = (
        [replace(each, timed=False) for each in readings],
        persistent if len(readings) > arrays else np.ones(arrays, bool),
    )
    if any(each.timed for each in readings) and (
        groups := enough(Associator(untimed, max_range_km, gate_sd).groups(usable))
    ):
        notes.append("this is a steady or repeating source, or else its times fit no event: they are not used")
        return untimed, groups, persistent
    raise InputError(
        f"the bearings do not meet within {max_range_km:.0f} km, at times that fit; "
        "check that each points from its array to the source, or raise --max-range"
    )


class _Weather:
    """Locates a group, with the wind's correction if an atmosphere was asked for."""

    def __init__(
        self, atmosphere: Atmosphere | str | Path | None, date: datetime | None, members: int, workers: int | None
    ) -> None:
        self._corrects, self._date, self._members, self._workers = atmosphere is not None, date, members, workers
        self._air: Atmosphere | None = None
        if isinstance(atmosphere, str | Path) and str(atmosphere).lower() != "climatology":
            from farfield.infrasound.profile_file import read_atmosphere

            self._air = read_atmosphere(atmosphere)
        elif not isinstance(atmosphere, str | Path):
            self._air = atmosphere
        weather = self._air.name if self._air else "climatology with synthetic weather"
        self.notes = [f"bearings are corrected by rays through {members} realisations of {weather}"] * self._corrects

    def event(self, readings: Sequence[Reading], group: Group, max_range_km: float) -> Event:
        speakers, arrivals = (
            [readings[each] for each in group.speakers],
            [readings[each].detection for each in group.members],
        )
        speakers = sharing_paths(speakers, group.place)
        posterior = fuse(speakers, group.place, max_range_km)
        times_s = [each.time_s for each in arrivals if math.isfinite(each.time_s)]
        time = self._date or (time_of(min(times_s)) if times_s else None)
        if self._corrects:
            from farfield.locate.winds import corrected

            if time is None and self._air is None:
                raise InputError("the detections have no times, so the climatology has no season; give --date")
            peak, origin_s = posterior.peak, posterior.origin_s()
            known = peak, time or datetime.min, None if origin_s is None else origin_s[1], self._air, self._members
            posterior = fuse(fan_out(lambda each: corrected(each, *known), speakers, self._workers), peak, max_range_km)
        if not any(math.isfinite(each.amplitude_pa) or math.isfinite(each.period_s) for each in arrivals):
            return Event(posterior, arrivals, group.by_chance)
        from farfield.locate.yields import yield_interval

        return Event(
            posterior,
            arrivals,
            group.by_chance,
            yield_interval([each.detection for each in speakers], posterior.peak, time, self._air),
        )
