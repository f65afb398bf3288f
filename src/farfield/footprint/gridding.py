"""STILT's kernel gridding (Fasoli et al. 2018), applied to the particles' rows as they come."""

import math

import numpy as np

from farfield.compiling import cached, inner
from farfield.footprint.cells import Cells

EARLY_MINUTES = 100
# If particles outrun the cells, their early rows are interpolated to these times. Each part keeps its sum.
_FINE_MINUTES = np.concatenate([np.arange(10, 101) / 10, np.arange(51, 101) / 5, np.arange(41, 201) / 2])
_PARTS = ((0, 10), (10, 20), (20, 100))
_MOST_FINE_VALUES = 2_000_000


class Gridder:
    """Sums rows into `layers`, which are [hour back, row, column], or one layer for all hours.

    Rows are [longitude, latitude, foot][minute, particle], from minute 1 on. Those that have left are at NaN.
    """

    def __init__(self, cells: Cells, minutes: int, hourly: bool, smoothing: float = 1.0) -> None:
        self.layers = np.zeros((-(-minutes // 60) if hourly else 1, cells.rows, cells.columns), np.float32)
        self._cells, self._smoothing, self._early_minutes = cells, smoothing, min(minutes, EARLY_MINUTES)
        self._early: list[np.ndarray] = []
        self._minutes = 0

    def add(self, rows: np.ndarray) -> None:
        early = min(max(self._early_minutes - self._minutes, 0), rows.shape[1])
        if early:
            self._early.append(rows[:3, :early].copy())
            if self._minutes + early == self._early_minutes:
                self._add_early(np.concatenate(self._early, axis=1))
                self._early = []
        self._spread(rows[:3, early:], np.arange(early, rows.shape[1]) + self._minutes + 1.0)
        self._minutes += rows.shape[1]

    def _add_early(self, rows: np.ndarray) -> None:
        if not self._outrun(rows[:2, : EARLY_MINUTES - 1]):
            self._spread(rows, np.arange(rows.shape[1]) + 1.0)
            return
        sums = rows[2].sum(axis=1, dtype=float)
        for start, stop in _PARTS:
            minutes = _FINE_MINUTES[(start < _FINE_MINUTES) & (min(stop, rows.shape[1]) >= _FINE_MINUTES)]
            fine_sum = np.interp(minutes, np.arange(len(sums)) + 1, sums).sum()
            for some in np.array_split(minutes, 1 + len(minutes) * rows.shape[2] // _MOST_FINE_VALUES):
                before = np.floor(some).astype(int) - 1
                share = (some % 1)[:, None].astype(rows.dtype)
                fine = rows[:, before] + share * (rows[:, before + (some % 1 > 0)] - rows[:, before])
                fine[2] *= sums[start:stop].sum() / (fine_sum or 1)
                self._spread(fine, some)

    def _outrun(self, positions: np.ndarray) -> bool:
        """Whether the median particle's median step is longer than a cell."""
        steps = abs(np.diff(positions, axis=1))
        for axis, cell in zip(steps, (self._cells.longitude_step, self._cells.latitude_step), strict=True):
            moved = axis[:, np.isfinite(axis[:1]).any(axis=0)]
            if (moved > cell).sum() > np.isfinite(moved).sum() / 8 and np.median(_medians(moved)) > cell:
                return True
        return False

    def _spread(self, rows: np.ndarray, minutes: np.ndarray) -> None:
        cells = self._cells
        # Particles' longitudes have no jump, so they can leave a wide grid at one end and enter it at the other.
        turns = (0, -360, 360) if cells.columns * cells.longitude_step > 180 else (0,)
        for turn in turns if len(minutes) else ():
            layout = tuple(map(float, (cells.west + turn, cells.south, cells.longitude_step, cells.latitude_step)))
            _spread(self.layers, *map(np.ascontiguousarray, rows), minutes, layout, float(self._smoothing))


def _medians(steps: np.ndarray) -> np.ndarray:
    """Down each column, without its NaNs. numpy's nanmedian takes a column at a time."""
    ordered, counts = np.sort(steps, axis=0), np.isfinite(steps).sum(axis=0)
    return np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]), axis=0).mean(axis=0)


@cached()
def _spread(
    layers: np.ndarray,
    longitudes: np.ndarray,
    latitudes: np.ndarray,
    feet: np.ndarray,
    minutes: np.ndarray,
    layout: tuple[float, float, float, float],
    smoothing: float,
) -> None:
    """Bin each time's influence, and blur it along rows and then across them."""
    west, south, longitude_step, latitude_step = layout
    rows, columns, count = layers.shape[1], layers.shape[2], feet.shape[1]
    column_of, next_in_row = np.empty(count, np.intp), np.empty(count, np.intp)
    blurred = np.zeros(columns, np.float32)
    for time in range(len(minutes)):
        longitude, latitude, foot = longitudes[time], latitudes[time], feet[time]
        layer = layers[min(math.ceil(minutes[time] / 60) - 1, len(layers) - 1)]
        width_deg = smoothing * _bandwidth_deg(longitude, latitude, minutes[time] - 1)
        along, across = _kernel(width_deg / longitude_step, 1.0), _kernel(width_deg / latitude_step, 1 / count)
        reach_x, reach_y = len(along) // 2, len(across) // 2
        first_in_row, binned = np.full(rows + 2 * reach_y, -1), np.zeros(columns + 2 * reach_x, np.float32)
        for index in range(count):
            x = (longitude[index] - west) / longitude_step + reach_x
            y = (latitude[index] - south) / latitude_step + reach_y
            if foot[index] > 0 and 0 <= x < len(binned) and 0 <= y < len(first_in_row):
                column_of[index], next_in_row[index] = int(x), first_in_row[int(y)]
                first_in_row[int(y)] = index
        for row in range(len(first_in_row)):
            low, high, index = len(binned), -1, first_in_row[row]
            while index >= 0:
                binned[column_of[index]] += foot[index]
                low, high, index = min(low, column_of[index]), max(high, column_of[index]), next_in_row[index]
            if high < 0:
                continue
            for column in range(low, high + 1):
                if binned[column]:
                    first = column - 2 * reach_x
                    _add(blurred[max(first, 0) : column + 1], along[max(-first, 0) :], binned[column])
                    binned[column] = 0
            start, stop = max(low - 2 * reach_x, 0), high + 1
            for target in range(max(row - 2 * reach_y, 0), min(row + 1, rows)):
                _add(layer[target, start:stop], blurred[start:stop], across[row - target])
            blurred[start:stop] = 0


@inner
def _add(total: np.ndarray, values: np.ndarray, weight: np.float32) -> None:
    for index in range(len(total)):
        total[index] += weight * values[index]


@inner
def _bandwidth_deg(longitude: np.ndarray, latitude: np.ndarray, age_minutes: float) -> float:
    count, east, north, squares = 0, 0.0, 0.0, 0.0
    for index in range(len(longitude)):
        x, y = np.float64(longitude[index]), np.float64(latitude[index])
        if not math.isnan(x):
            count, east, north, squares = count + 1, east + x, north + y, squares + (x * x + y * y)
    if count < 2:
        return 0.0
    variance = max(squares - (east * east + north * north) / count, 0.0) / (count - 1)
    return 0.06 * variance**0.25 * math.sqrt(age_minutes / 1440) / max(math.cos(math.radians(north / count)), 0.01)


@inner
def _kernel(width_cells: float, total: float) -> np.ndarray:
    reach = int(3 * width_cells)
    weights, weight_sum = np.ones(2 * reach + 1, np.float32), 1.0
    for offset in range(1, reach + 1):
        weights[reach - offset] = weights[reach + offset] = math.exp(-0.5 * (offset / width_cells) ** 2)
        weight_sum += 2 * weights[reach + offset]
    for index in range(len(weights)):
        weights[index] *= total / weight_sum
    return weights
