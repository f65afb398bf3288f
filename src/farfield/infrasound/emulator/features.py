"""What the emulator is told of each cell: its profile, its roughness, and what rays and a coarse PE make of it.

A cell's features rest on its own air and that of the cells before it, never on a later one.
"""

import numpy as np
from numba import njit

from farfield.compiling import kernel
from farfield.files.errors import InputError
from farfield.infrasound.emulator.air import FINE_M, STATE_M, PathAir
from farfield.infrasound.emulator.guide import guide_levels, repeats


def _edges(*runs_km: tuple[float, float, float]) -> np.ndarray:
    """The first fine level of each layer, from runs of (start, stop, step), and then the top."""
    heights_m = 1000 * np.concatenate([np.arange(*run) for run in runs_km])
    return np.append(np.searchsorted(FINE_M, heights_m - 1), len(FINE_M))


_LAYERS = _edges((0, 2, 0.1), (2, 8, 0.3), (8, 20, 0.5), (20, 64, 0.8), (64, 96, 1.6), (96, 160, 2))
_PROFILE = _edges((0.1, 0.5, 0.1), (0.5, 2, 0.3), (2, 5, 0.6), (5, 16, 1.1), (16, 72, 2.8), (72, 160, 5.5))
_PEAKS = _edges((0.1, 2, 1), (2, 20, 3), (20, 70, 5), (70, 120, 10), (120, 160, 40))
_ROUGH = _edges((0, 4, 4), (4, 20, 8), (20, 64, 11), (64, 96, 16))[:-1]
_ROUGH = np.append(_ROUGH, np.searchsorted(FINE_M, 96e3))
_LAGS = np.array([1, 3, 9])
_THICKNESS_M = np.gradient(FINE_M)
_LAYER_M = np.add.reduceat(_THICKNESS_M, _LAYERS[:-1])
_MIDDLE_M = np.add.reduceat(FINE_M * _THICKNESS_M, _LAYERS[:-1]) / _LAYER_M
_REGIONS = np.searchsorted(_MIDDLE_M, [0, 20e3, 75e3, 160e3])  # troposphere, stratosphere, thermosphere
_STATE_PLACE = np.interp(_MIDDLE_M, STATE_M, np.arange(len(STATE_M)))
# Phase speeds of the rays, less the speed at the ground. The slower ones reach the ground only by tunnelling.
_RAYS_M_S = np.array([-30, -16, -8, -3, 0.3, 1.5, 3.5, 7, 12, 19, 28, 40, 56, 80, 115, 165], np.float32)
_STATE_LEVELS = np.array([0, 3, 8, 12, 16, 20, 24, 28])

_RAYS, _RAY_SUMS = len(_RAYS_M_S), 9
_SIGNED = len(_PROFILE) + len(_PEAKS) - 2 + 2 + 2 * len(_STATE_LEVELS)
_ROUGHNESS = (len(_ROUGH) - 1) * (len(_LAGS) + 1)
_FEATURES = _SIGNED + _ROUGHNESS + _RAYS * _RAY_SUMS


def cell_features(air: PathAir) -> np.ndarray:
    """As [path, cell, feature], for air that is [path, cell, height]."""
    air = PathAir(*(np.require(values, np.float32, ["C", "W"]) for values in air))
    if [values.shape for values in air] != [(*air[0].shape[:2], len(each)) for each in (FINE_M, STATE_M, STATE_M)]:
        raise InputError("the air is not on the emulator's heights; build the dataset again")
    # Each raw feature is in units of the least size that matters.
    return np.concatenate([np.arcsinh(_raw_features(*air)), guide_levels(air)], axis=2)


@kernel(fastmath=True, error_model="numpy")
def _raw_features(speed: np.ndarray, temperature: np.ndarray, log_pressure: np.ndarray) -> np.ndarray:
    features = np.empty((*speed.shape[:2], _FEATURES), np.float32)
    for path, cell in np.ndindex(speed.shape[:2]):
        c, before, row = speed[path, cell], speed[path, max(cell - 1, 0)], features[path, cell]
        t, log_p = temperature[path, cell], log_pressure[path, cell]
        if cell > 1 and _steady(speed[path], temperature[path], log_pressure[path], cell):
            row[:] = features[path, cell - 1]
            continue
        _describe(c, before, t, log_p, row[:_SIGNED])
        _roughness(c, before, row[_SIGNED : _SIGNED + _ROUGHNESS])
        _rays(c, t, log_p, row[_SIGNED + _ROUGHNESS :].reshape(_RAY_SUMS, _RAYS))
    return features


@njit(inline="always")
def _steady(speed: np.ndarray, temperature: np.ndarray, log_pressure: np.ndarray, cell: int) -> bool:
    return repeats(speed, temperature, log_pressure, cell) and repeats(speed, temperature, log_pressure, cell - 1)


@njit(inline="always")
def _mean(values: np.ndarray, first: int, stop: int) -> np.float32:
    total = np.float32(0)
    for level in range(np.uint64(first), np.uint64(stop)):
        total += values[level]
    return total / np.float32(stop - first)


@njit(inline="always")
def _describe(
    c: np.ndarray, before: np.ndarray, temperature: np.ndarray, log_pressure: np.ndarray, out: np.ndarray
) -> None:
    out[0], out[1], place = (c[0] - 340) / 30, (c[0] - before[0]) / 2, 2
    for i in range(len(_PROFILE) - 1):
        out[place + i] = (_mean(c, _PROFILE[i], _PROFILE[i + 1]) - c[0]) / (2 + 0.5 * i)
    place += len(_PROFILE) - 1
    for i in range(len(_PEAKS) - 1):
        peak = c[_PEAKS[i]]
        for level in range(np.uint64(_PEAKS[i]), np.uint64(_PEAKS[i + 1])):
            peak = max(peak, c[level])
        out[place + i] = (peak - c[0]) / 4
    place += len(_PEAKS) - 1
    for i, level in enumerate(_STATE_LEVELS):
        out[place + 2 * i] = (temperature[level] - 240) / 100
        out[place + 2 * i + 1] = log_pressure[level] - 11.5 + 0.58 * level


@njit(inline="always")
def _roughness(c: np.ndarray, before: np.ndarray, out: np.ndarray) -> None:
    """Mean squares, band by band: of the curvature at three scales, which scatters, and of the change along range."""
    place = 0
    for band in range(len(_ROUGH) - 1):
        for lag in _LAGS:
            first, stop, total = max(_ROUGH[band], lag), _ROUGH[band + 1], np.float32(0)
            below, here, above = c[first - lag : stop - lag], c[first:stop], c[first + lag : stop + lag]
            for i in range(len(here)):
                total += (below[i] + above[i] - here[i] - here[i]) ** 2
            out[place] = total / len(here) / 0.02
            place += 1
        total = np.float32(0)
        for level in range(np.uint64(_ROUGH[band]), np.uint64(_ROUGH[band + 1])):
            total += (c[level] - before[level]) ** 2
        out[place] = total / (_ROUGH[band + 1] - _ROUGH[band]) / 0.1
        place += 1


@njit(inline="always")
def _rays(c: np.ndarray, temperature: np.ndarray, log_pressure: np.ndarray, out: np.ndarray) -> None:
    """Integrals of each ray's vertical slowness, as [kind, ray].

    By region: the barrier that it must tunnel through, and its delay time. Along its way up from the ground: the
    range that it covers, its absorption and its delay time.
    """
    zero, one = np.float32(0), np.float32(1)
    horizontal = one / (c[0] + _RAYS_M_S) ** 2
    rising = np.ones(_RAYS, np.float32)
    out[:] = 0
    for region in range(3):
        barrier, delay, reach, absorbed, first_delay = out[region], out[3 + region], out[6], out[7], out[8]
        for layer in range(_REGIONS[region], _REGIONS[region + 1]):
            slowness = one / _mean(c, _LAYERS[layer], _LAYERS[layer + 1])
            below = int(_STATE_PLACE[layer])
            share = np.float32(_STATE_PLACE[layer] - below)
            # Classical absorption goes as the viscosity over the pressure. The network learns the rest.
            loss = np.float32(temperature[below] * 1e-4) * np.exp(
                -log_pressure[below] - share * (log_pressure[below + 1] - log_pressure[below])
            )
            depth, square = np.float32(_LAYER_M[layer]), slowness * slowness
            for ray in range(_RAYS):
                difference = square - horizontal[ray]
                vertical = np.sqrt(abs(difference) + np.float32(1e-11))
                allowed = one if difference > 0 else zero
                rising[ray] *= allowed
                barrier[ray] += (one - allowed) * vertical * depth * np.float32(10)
                delay[ray] += allowed * vertical * depth * np.float32(2)
                run = rising[ray] * depth * slowness / (vertical + np.float32(4e-5))
                reach[ray] += run * np.float32(2e-5)
                absorbed[ray] += run * loss
                first_delay[ray] += rising[ray] * vertical * depth * np.float32(10)
