"""A very coarse PE at one frequency, which guides the network at all of them.

It knows where sound comes down and how much leaks between ducts, which a network alone learns poorly.
"""

import math
from typing import NamedTuple

import numpy as np

from farfield.compiling import cached, inlined
from farfield.infrasound.emulator.air import FINE_M, STATE_M, PathAir
from farfield.infrasound.options import GUIDE_STEPS, PROFILE_SPACING_KM
from farfield.infrasound.solver import PADE_TERMS, starter_step
from farfield.pe import kernels
from farfield.pe.march import lanes_for, plan_outputs, within_step_table, work_array
from farfield.pe.operator import fitted_bands, probes_at
from farfield.pe.pade import pade_step

_FREQUENCY_HZ, _REFERENCE_M_S = 0.24, 354.0
_K = 2 * math.pi * _FREQUENCY_HZ / _REFERENCE_M_S
_DZ_M, _TOP_M, _SPONGE_M = 380.0, 123e3, 10e3
_NODES_M = np.arange(0, _TOP_M + _SPONGE_M, _DZ_M)
_SPONGE = 40 / _SPONGE_M / _K * np.clip((_NODES_M - _TOP_M) / _SPONGE_M, 0, 1) ** 4
_GROUND_SLOPE = -_DZ_M / 18e3  # from the fall in density
_CLASSICAL_NP_PA_M = 1.09e-7 * _FREQUENCY_HZ**2  # over the root of the temperature

_BANDS = np.searchsorted(_NODES_M, [0, 3e3, 8e3, 16e3, 28e3, 42e3, 60e3, 90e3, np.inf])
_LOW_M, _LOWEST_NODES = _NODES_M[_NODES_M < 8e3], 6
# The ground itself, then beams that tell shallow arrivals from the steep ones that high frequencies lose aloft.
_WINDOW = np.exp(-((_LOW_M / 2.2e3) ** 2) / 2) * np.where(_LOW_M > 0, 2, 1) * _DZ_M / 5.5e3
_BEAMS = np.array([_LOW_M == 0, *(_WINDOW * np.cos(_K * sine * _LOW_M) for sine in (0, 0.2, 0.36, 0.55))], float)
_QUIETEST = 1e-11

BANDS = len(_BANDS) - 1
_FEATURES = BANDS + (len(_BEAMS) + 1) * GUIDE_STEPS


class _Places(NamedTuple):
    """For linear interpolation."""

    below: np.ndarray
    above: np.ndarray
    share: np.ndarray

    @classmethod
    def among(cls, levels_m: np.ndarray, offset_m: float = 0) -> _Places:
        place = np.interp(abs(np.minimum(_NODES_M, _TOP_M) + offset_m), levels_m, np.arange(len(levels_m)))
        below = np.minimum(place.astype(np.uint64), np.uint64(len(levels_m) - 2))
        return cls(below, below + np.uint64(1), (place - below).astype(np.float32))


_PLACES = _Places.among(FINE_M, -_DZ_M / 4), _Places.among(FINE_M, _DZ_M / 4), _Places.among(STATE_M)


def guide_levels(air: PathAir) -> np.ndarray:
    """As [path, cell, feature]: the level in each band of height at the cell's end, then [curve, step] near the ground.

    The unit is 20 dB.
    """
    step, starter = pade_step(_K * 1000 * PROFILE_SPACING_KM / GUIDE_STEPS, PADE_TERMS), starter_step(2 * math.pi)
    power = _march(
        *air,
        _PLACES,
        (starter.poles, starter.gains),
        (step.poles, step.gains),
        within_step_table(step, "single"),
        plan_outputs(np.empty(0), probes_at(np.zeros(1))),
        work_array(len(_NODES_M), PADE_TERMS, "single"),
        lanes_for(PADE_TERMS),
    )
    return (np.log10(power + np.float32(_QUIETEST)) + 5) / 2


@cached("farfield.pe.lanes", "farfield.pe.kernels", "farfield.pe.operator", "farfield.infrasound.options")
def _march(
    speed: np.ndarray,
    temperature: np.ndarray,
    log_pressure: np.ndarray,
    places: tuple,
    starter: tuple,
    step: tuple,
    undone: np.ndarray,
    no_outputs: kernels.Outputs,
    work: np.ndarray,
    lanes: tuple,
) -> np.ndarray:
    paths, cells, nodes, zero = len(speed), speed.shape[1], len(_NODES_M), np.int64(0)
    power, unscaled = np.empty((paths, cells, _FEATURES), np.float32), np.ones(nodes)
    field, index = np.empty(nodes, np.complex128), np.empty(nodes, np.complex128)
    low = field[: len(_LOW_M)]
    for path in range(paths):
        field[:], field[0] = 0, 2
        column = kernels.open_column(field, np.bool_(False), work, lanes)
        for cell in range(cells):
            if cell == 0 or not repeats(speed[path], temperature[path], log_pressure[path], cell):
                _set_index(index, speed[path, cell], temperature[path, cell], log_pressure[path, cell], places)
                mass, depth = fitted_bands(index, (_K * _DZ_M) ** 2, _GROUND_SLOPE, 0.0)
                if cell == 0:
                    kernels.set_step(column, starter[0], starter[1])
                    kernels.set_operator(column, mass, depth, zero, nodes, lanes)
                    kernels.take_steps(column, zero, zero + 1, undone, unscaled, no_outputs, lanes)
                    kernels.set_step(column, step[0], step[1])
                kernels.set_operator(column, mass, depth, zero, nodes, lanes)
            row = power[path, cell]
            for place in range(GUIDE_STEPS):
                if cell or place >= GUIDE_STEPS // 2:  # the source is in the middle of the first cell
                    kernels.take_steps(column, zero, zero + 1, undone, unscaled, no_outputs, lanes)
                kernels.read_field(column, low)
                for beam in range(len(_BEAMS)):
                    real = imaginary = 0.0
                    for node in range(len(low)):
                        real += _BEAMS[beam, node] * low[node].real
                        imaginary += _BEAMS[beam, node] * low[node].imag
                    row[BANDS + beam * GUIDE_STEPS + place] = real**2 + imaginary**2
                row[BANDS + len(_BEAMS) * GUIDE_STEPS + place] = _mean_power(low[:_LOWEST_NODES])
            kernels.read_field(column, field)
            for band in range(BANDS):
                row[band] = _mean_power(field[_BANDS[band] : _BANDS[band + 1]])
    return power


@inlined
def repeats(speed: np.ndarray, temperature: np.ndarray, log_pressure: np.ndarray, cell: int) -> bool:
    """Whether a cell has the air of the one before."""
    for values in (speed, temperature, log_pressure):
        for level in range(values.shape[1]):
            if values[cell, level] != values[cell - 1, level]:
                return False
    return True


@inlined
def _at(values: np.ndarray, places: _Places, node: int) -> float:
    below = values[places.below[node]]
    return below + places.share[node] * (values[places.above[node]] - below)


@inlined
def _set_index(
    index: np.ndarray, speed: np.ndarray, temperature: np.ndarray, log_pressure: np.ndarray, places: tuple
) -> None:
    absorption = _CLASSICAL_NP_PA_M / _K * np.sqrt(temperature) * np.exp(-log_pressure)
    for node in range(len(index)):
        k = complex(
            2 * _REFERENCE_M_S / (_at(speed, places[0], node) + _at(speed, places[1], node)),
            min(_at(absorption, places[2], node), 0.2) + _SPONGE[node],
        )
        index[node] = k * k - 1


@inlined
def _mean_power(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value.real**2 + value.imag**2
    return total / len(values)
