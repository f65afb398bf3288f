"""Leave out what is not a measurement of the water, and say what was left out."""

from dataclasses import replace

import numpy as np

from farfield.casts import failures, lowering
from farfield.casts.cast import SALINITY, SPEED, TEMPERATURE, Cast, Cut
from farfield.casts.options import DEEPEST_M
from farfield.casts.probes import HANAWA_FACTOR
from farfield.files.errors import InputError

_TRANSIENT_M = 4.0
_LIMITS = {TEMPERATURE: (-2.2, 40.0), SALINITY: (0.0, 45.0), SPEED: (1390.0, 1700.0)}
_FREEZING_C_PER_M = 0.00075  # pressure lowers the freezing point
_HOTTEST_PROBE_C = 35.4  # a shorted wire reads just over this
_SPEED_A_DEGREE = 4.0


def clean(cast: Cast) -> Cast:
    """The good samples in order of depth, with the `cuts` that were made. A cleaned cast comes back as it is."""
    kept = sieved(cast)
    if not len(kept.vertical):
        worst = max(kept.cuts or (), key=lambda cut: cut.samples)
        raise InputError(f"{cast.name}: no good sample is left ({worst}); check its units, or use another cast")
    return kept


def sieved(cast: Cast) -> Cast:
    """As `clean`, but it may leave nothing."""
    if cast.cuts is not None:
        return cast
    sieve = _Sieve(_with_hanawas_rate(_with_best_sensors(cast)))
    cast, flags = sieve.cast, cast.flagged
    sieve.drop(~np.isfinite(sieve.depth_m + sieve.degrees) | (sieve.depth_m > DEEPEST_M), "missing, or a fill value")
    if cast.measured in flags:
        unmeasured = "padding that was not measured" if "svp" in cast.format else "flagged in the file"
        sieve.drop(flags[cast.measured][sieve.kept], unmeasured)
    if cast.probe is None:
        _find_descent(sieve)
    else:
        sieve.keep(np.unique(sieve.depth_m, return_index=True)[1], "at a repeated depth")
        sieve.drop(sieve.depth_m < _TRANSIENT_M, "the probe's surface transient")
    may_be_a_probe = cast.probe is not None or SALINITY not in cast.values
    broken_m = failures.stuck_from_m(sieve.depth_m, sieve.degrees) if may_be_a_probe else np.inf
    sieve.drop(sieve.depth_m >= broken_m, "stuck at one value")
    sieve.drop(failures.dropouts(sieve.depth_m, sieve.degrees), "lost, and written as zero")
    sieve.drop(_impossible(cast, cast.measured)[sieve.kept], "outside what water can have")
    sieve.drop(failures.spikes(sieve.depth_m, sieve.degrees), "a spike")
    if may_be_a_probe:
        sieve.drop(failures.after_break(sieve.depth_m, sieve.degrees, broken_m), "a wire break")
        sieve.drop(failures.on_the_floor(cast, sieve.depth_m, sieve.degrees, broken_m), "lying on the sea floor")
    if cast.probe:
        sieve.drop(sieve.depth_m > cast.probe.rated_depth_m, f"past the rated depth ({cast.probe.name})")
    if SALINITY in cast.values:
        _clean_salinity(sieve)
    return sieve.result()


class _Sieve:
    """The samples that are still kept."""

    def __init__(self, cast: Cast) -> None:
        self.cast, self.kept, self.cuts = cast, np.arange(len(cast.vertical)), list[Cut]()
        self.salinity = cast.values.get(SALINITY, np.nan * cast.vertical).copy()

    @property
    def depth_m(self) -> np.ndarray:
        return self.cast.depth_m[self.kept]

    @property
    def degrees(self) -> np.ndarray:
        """Temperature, or sound speed on about the same scale."""
        return self.cast.values[self.cast.measured][self.kept] / (_SPEED_A_DEGREE if self.cast.measured == SPEED else 1)

    def drop(self, bad: np.ndarray, reason: str) -> None:
        self.keep(np.flatnonzero(~bad), reason)

    def keep(self, places: np.ndarray, reason: str) -> None:
        self._record(np.delete(self.depth_m, places), reason)
        self.kept = self.kept[places]

    def drop_salinity(self, bad: np.ndarray, reason: str) -> None:
        bad = bad & np.isfinite(self.salinity[self.kept])
        self._record(self.depth_m[bad], reason, SALINITY)
        self.salinity[self.kept[bad]] = np.nan

    def _record(self, depth_m: np.ndarray, reason: str, only: str | None = None) -> None:
        known_m = depth_m[np.isfinite(depth_m)]
        if len(depth_m):
            span_m = (float(known_m.min()), float(known_m.max())) if len(known_m) else (None, None)
            self.cuts.append(Cut(reason, len(depth_m), span_m[0], span_m[1], only))

    def result(self) -> Cast:
        cast = self.cast
        values = {cast.measured: cast.values[cast.measured][self.kept]}
        if np.isfinite(self.salinity[self.kept]).any():
            values[SALINITY] = self.salinity[self.kept]
        return replace(cast, vertical=cast.vertical[self.kept], values=values, flagged={}, spare={}, cuts=(*self.cuts,))


def _impossible(cast: Cast, quantity: str) -> np.ndarray:
    (low, high), values = _LIMITS[quantity], cast.values[quantity]
    if quantity == TEMPERATURE and cast.probe:
        return (values < low) | (values > _HOTTEST_PROBE_C)
    return (values < low - (quantity == TEMPERATURE) * _FREEZING_C_PER_M * cast.depth_m) | (values > high)


def _with_best_sensors(cast: Cast) -> Cast:
    def faults(each: Cast) -> int:
        return int((_impossible(each, TEMPERATURE) | np.isnan(each.values[TEMPERATURE])).sum())

    if not cast.spare or faults(spare := replace(cast, values=cast.spare)) >= faults(cast):
        return cast
    return replace(spare, notes=(*cast.notes, "the first temperature sensor fails, so the second sensors are used"))


def _with_hanawas_rate(cast: Cast) -> Cast:
    if not cast.needs_hanawa:
        return cast
    note = f"depths are multiplied by {HANAWA_FACTOR}, from the maker's fall rate to Hanawa's"
    return replace(cast, vertical=HANAWA_FACTOR * cast.vertical, needs_hanawa=False, notes=(*cast.notes, note))


def _find_descent(sieve: _Sieve) -> None:
    sieve.drop(lowering.in_air(sieve.depth_m, sieve.salinity[sieve.kept]), "on deck or in the air")
    if not len(sieve.kept):
        return
    if lowering.is_unordered(sieve.depth_m):
        sieve.keep(np.argsort(sieve.depth_m, kind="stable"), "")
    leg, is_upcast = lowering.best_leg(sieve.depth_m)
    sieve.keep(leg, "the downcast, which has gaps" if is_upcast else "the upcast")
    sieve.drop(~lowering.descending(sieve.depth_m), "soaking, heaving or at a repeated depth")
    sieve.drop(lowering.settling(sieve.depth_m, sieve.degrees), "the sensor's surface transient")


def _clean_salinity(sieve: _Sieve) -> None:
    cast = sieve.cast
    if SALINITY in cast.flagged:
        sieve.drop_salinity(cast.flagged[SALINITY][sieve.kept], "flagged in the file")
    impossible = _impossible(cast, SALINITY)[sieve.kept]
    sieve.drop_salinity(impossible | (2 * impossible.sum() > len(impossible)), "outside what water can have")
    for find, reason in ((failures.dropouts, "lost, and written as zero"), (failures.spikes, "a spike")):
        known = np.isfinite(salinity := sieve.salinity[sieve.kept])
        known[known] = find(sieve.depth_m[known], salinity[known])
        sieve.drop_salinity(known, reason)
    sieve.drop_salinity(lowering.filling(sieve.depth_m, sieve.salinity[sieve.kept]), "the cell was still filling")
    if cast.probe:
        sieve.drop(failures.in_mud(sieve.salinity[sieve.kept]), "lying on the sea floor")
    sieve.drop_salinity(failures.too_fresh(sieve.salinity[sieve.kept]), "far fresher than the water above")
