"""Weather made ready for particles, a window and a time at once, and shared among receptors."""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np

from farfield.footprint.levels import on_levels
from farfield.footprint.options import MixingDepth
from farfield.footprint.weather.columns import read_columns, transport_quantities
from farfield.footprint.weather.grid import Window
from farfield.footprint.weather.source import Weather

_KEPT_BYTES = 2_000_000_000
_MOST_GROWTH = 4  # a kept window is stretched to serve a new one, unless the two are far apart


@dataclass(frozen=True)
class Frame:
    window: Window
    levels: int
    nodes: np.ndarray

    def serves(self, window: Window, levels: int) -> bool:
        return self.levels >= levels and self.window.joined(window) == self.window


class Frames:
    """Safe to use from many threads. A node's values do not depend on the window that it was read in."""

    def __init__(self, weather: Weather, mixing_depth: MixingDepth) -> None:
        self.weather, self._from_file = weather, mixing_depth == "file"
        self._quantities = transport_quantities(weather, self._from_file)
        self._kept: OrderedDict[float, list[Frame]] = OrderedDict()
        self._kept_bytes = 0
        self._lock = Lock()
        self._time_locks: dict[float, Lock] = defaultdict(Lock)
        self._geometry = lru_cache(8)(weather.grid.geometry)

    def get(self, time_s: float, needed: Window, ample: Window, levels: int) -> Frame:
        """A frame that holds the `needed` window. If none is kept, the `ample` one is read."""
        with self._lock:
            reading = self._time_locks[time_s]
        with reading:
            kept = self._kept.get(time_s, [])
            frame = next((frame for frame in kept if frame.serves(needed, levels)), None)
            if frame is None:
                for other in kept:
                    if ample.joined(other.window).nodes <= _MOST_GROWTH * max(ample.nodes, other.window.nodes):
                        ample = ample.joined(other.window)
                frame = self._read(time_s, ample, levels)
                kept = [frame, *(other for other in kept if not frame.serves(other.window, other.levels))]
            self._keep(time_s, kept)
        return frame

    def _keep(self, time_s: float, frames: list[Frame]) -> None:
        with self._lock:
            self._kept_bytes += _bytes(frames) - _bytes(self._kept.pop(time_s, []))
            self._kept[time_s] = frames
            while self._kept and self._kept_bytes > _KEPT_BYTES:
                self._kept_bytes -= _bytes(self._kept.popitem(last=False)[1])

    def _read(self, time_s: float, window: Window, levels: int) -> Frame:
        geometry = self._geometry(window)
        columns = read_columns(self.weather, time_s, window, self._quantities, geometry)
        return Frame(window, levels, on_levels(columns, geometry, levels, self._from_file))


def _bytes(frames: list[Frame]) -> int:
    return sum(frame.nodes.nbytes for frame in frames)
