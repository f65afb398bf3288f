"""The loss from each cell of a map to a station, by reciprocity: outward from the station, with the winds reversed."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from farfield.earth.geodesics import Track, towards
from farfield.infrasound.emulator.fans import Fan, Fans
from farfield.infrasound.emulator.prediction import Model, azimuth_groups
from farfield.infrasound.gravity_waves import GravityWaves
from farfield.infrasound.maps.options import AZIMUTH_STEP_DEG
from farfield.infrasound.options import STORED_RANGE_STEP_KM
from farfield.infrasound.smoothing import CAP_DB, WINDOW_KM
from farfield.infrasound.weather.columns import Day, PlacedAir
from farfield.learning.coverage import INTERVAL_SD

_AZIMUTHS, _LEAST_RADIUS_KM = round(360 / AZIMUTH_STEP_DEG), 6330.0


class Reception:
    """One station, and the `cells` within `reach_km` of it, which are `range_km` away."""

    def __init__(self, air: PlacedAir, places: Track, up: np.ndarray, model: Model, reach_km: float) -> None:
        own_up = Track(*np.array([[air.latitude], [air.longitude], [0.0]])).local_axes()[2, 0]
        near = np.flatnonzero(np.einsum("px,x->p", up, own_up) > np.cos(min(reach_km / _LEAST_RADIUS_KM, np.pi)))
        azimuth_deg, range_km = towards(air.latitude, air.longitude, places.latitude[near], places.longitude[near])
        within = range_km <= reach_km
        self.cells, self.range_km, self._model = near[within], range_km[within].astype(np.float32), model
        self._place = (azimuth_deg[within] % 360 / AZIMUTH_STEP_DEG).astype(np.float32)
        self._fans = Fans(air, min(float(self.range_km.max(initial=0)) + WINDOW_KM / 2, model.range_km))

    def losses_db(
        self, frequencies_hz: list[float], days: Sequence[Day | None], randoms: Sequence[np.random.Generator | None]
    ) -> Iterator[np.ndarray]:
        """Each member's loss and its standard deviation, as [2, cell, frequency]. A capped loss is infinite.

        `randoms` draw gravity waves. Every other member's azimuths lie midway between the rest's.
        """
        if not len(self.cells):
            return
        spokes = [self._spokes(offset, len(frequencies_hz)) for offset in (0, 0.5)[: len(days)]]
        ranges = int(self._fans.range_km / STORED_RANGE_STEP_KM + 1e-9)
        step = (np.rint(self.range_km / STORED_RANGE_STEP_KM).astype(int) - 1).clip(0, ranges - 1)
        for day, random, (fans, sides, share) in zip(days, randoms, cycle(spokes), strict=False):
            waves = self._fans.waves_m_s(GravityWaves(), random) if random else None
            runs = [self._model.run(fan.air(day, waves), frequencies_hz, self._fans.range_km) for fan in fans]
            loss_db, below_db, above_db = np.concatenate(runs, axis=1)
            polar = np.stack([np.minimum(loss_db, CAP_DB), (below_db + above_db) / (2 * INTERVAL_SD)]).swapaxes(2, 3)
            left, right = (polar[:, side, step] for side in sides)
            result = left + share * (right - left)
            result[0][np.where(share < 0.5, left[0], right[0]) >= CAP_DB] = np.inf
            yield result

    def _spokes(self, offset: float, frequencies: int) -> tuple[list[Fan], np.ndarray, np.ndarray]:
        """The azimuths that cells need; each cell's two, as [side, cell]; and how far it is towards the second."""
        below, share = np.divmod(self._place - offset, 1)
        used, sides = np.unique((below.astype(int) + np.array([[0], [1]])) % _AZIMUTHS, return_inverse=True)
        groups = azimuth_groups(len(used), frequencies, 1)
        fans = [Fan(self._fans, (used[group] + offset) * AZIMUTH_STEP_DEG, receiving=True) for group in groups]
        return fans, sides.reshape(2, -1), share[:, None]
