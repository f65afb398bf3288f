"""Weather made ready for particles, a window and a time at once, and shared among receptors."""

import math
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np

from farfield.earth.weather.grid import Window
from farfield.earth.weather.source import Weather
from farfield.files.errors import InputError
from farfield.footprint.levels import on_levels
from farfield.footprint.options import KEPT_WEATHER_BYTES, MixingDepth
from farfield.footprint.weather.columns import read_columns, transport_quantities

_FEW_NODES = 500  # quicker to read again than to read around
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

    def __init__(self, weather: Weather, mixing_depth: MixingDepth, shared: bool = True) -> None:
        """One receptor alone never returns to a time, so only the last two are kept for it."""
        if mixing_depth not in ("richardson", "file"):
            raise InputError(f"mixing_depth is {mixing_depth!r}; give richardson or file")
        self._most_times = math.inf if shared else 2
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
                near = (
                    each
                    for each in kept
                    if ample.joined(each.window).nodes <= _MOST_GROWTH * max(ample.nodes, each.window.nodes)
                )
                frame = self._stretched(time_s, next(near, None), ample, levels)
                kept = [frame, *(other for other in kept if not frame.serves(other.window, other.levels))]
            self._keep(time_s, kept)
        return frame

    def _keep(self, time_s: float, frames: list[Frame]) -> None:
        with self._lock:
            self._kept_bytes += _bytes(frames) - _bytes(self._kept.pop(time_s, []))
            self._kept[time_s] = frames
            while self._kept_bytes > KEPT_WEATHER_BYTES or len(self._kept) > self._most_times:
                self._kept_bytes -= _bytes(self._kept.popitem(last=False)[1])

    def _stretched(self, time_s: float, old: Frame | None, window: Window, levels: int) -> Frame:
        """A frame of both windows. Around a large old one, only the new strips are read."""
        window = window.joined(old.window) if old else window
        if old is None or old.levels < levels or old.window.nodes < _FEW_NODES:
            return self._read(time_s, window, levels)
        nodes = np.empty((len(window.rows), len(window.columns), old.nodes.shape[2]), np.float32)
        for part in (old, *(self._read(time_s, strip, old.levels) for strip in window.without(old.window))):
            nodes[part.window.within(window)] = part.nodes
        return Frame(window, old.levels, nodes)

    def _read(self, time_s: float, window: Window, levels: int) -> Frame:
        geometry = self._geometry(window)
        columns = read_columns(self.weather, time_s, window, self._quantities, geometry)
        return Frame(window, levels, on_levels(columns, geometry, levels, self._from_file))


def _bytes(frames: list[Frame]) -> int:
    return sum(frame.nodes.nbytes for frame in frames)
