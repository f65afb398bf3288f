"""The parabolic equation in air, with the effective sound speed, over flat rigid ground."""

import math

import numpy as np

from farfield.infrasound.grid import Grid, plan_grid
from farfield.infrasound.interpolation import column_index
from farfield.infrasound.medium import Medium
from farfield.infrasound.options import SolverOptions
from farfield.pe.march import March, Operator
from farfield.pe.operator import point_source, probes_at, smooth_medium_operator
from farfield.pe.pade import Step, continuous, pade_step

PADE_TERMS = 8
_BAND = (-0.55, 0.35)  # the X of sound that reaches the ground far away
_STARTER_POWER = -0.5  # ePape's, so that levels agree with it at every angle
# A point source excites every vertical wavenumber on the grid. These zeros remove the evanescent ones.
_STARTER_ZEROS = (-3.0, -12.0, -80.0, -2000.0)
_REFERENCE_RANGE_M = 1000.0
_QUIETEST_AMPLITUDE = 1e-15


def output_ranges_km(options: SolverOptions) -> np.ndarray:
    return np.round(options.range_step_km * np.arange(1, options.range_count + 1), 9)


def solve(medium: Medium, frequency_hz: float, options: SolverOptions, heights_m: np.ndarray) -> np.ndarray:
    """TL in dB re the free field at 1 km, as [range, height], for rising heights above the ground."""
    grid = plan_grid(medium, frequency_hz, options, heights_m[-1])
    range_m, source_m = output_ranges_km(options) * 1000, options.source_height_km * 1000
    amplitude, profiles = _march(medium, frequency_hz, grid, source_m, range_m, heights_m)

    source_k = 2 * math.pi * frequency_hz / medium.source_speed_m_s
    spreading = np.sqrt(
        2 * math.pi * source_k / range_m * medium.ground_speed_m_s[profiles] / medium.ground_speed_m_s[0]
    )
    amplitude *= (_REFERENCE_RANGE_M / (grid.reference_k * grid.dz_m) * spreading)[:, None]
    near = range_m <= grid.starter_m
    amplitude[near] = _direct_and_reflected(range_m[near, None], heights_m, source_m, source_k)
    if not options.reduced_pressure:
        ratio = medium.density_ratio(heights_m) / medium.density_ratio(np.array([source_m]))[0]
        amplitude *= np.sqrt(ratio).astype(np.float32)[profiles]
    return -20 * np.log10(np.maximum(amplitude, _QUIETEST_AMPLITUDE))


def starter_step(k_distance: float) -> Step:
    """Turns a point source into the field at a distance, given in radians."""
    return pade_step(k_distance, PADE_TERMS, _STARTER_ZEROS, _STARTER_POWER)


def _march(
    medium: Medium, frequency_hz: float, grid: Grid, source_m: float, range_m: np.ndarray, heights_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """|ψ| beyond the starter as [range, height], and the profile that holds at each range."""
    march = March(point_source(source_m / grid.dz_m, len(grid.heights_m)), probes_at(heights_m / grid.dz_m))
    operator, profile = _operator(medium, 0, frequency_hz, grid), 0
    starter = starter_step(round(grid.reference_k * grid.starter_m, 9))
    march.advance(operator, starter, 1, np.empty(0), "double")

    amplitude, profiles = np.zeros((len(range_m), len(heights_m)), np.float32), np.zeros(len(range_m), int)
    edges = [*np.searchsorted(range_m, [leg.start_m for leg in grid.legs], side="right"), len(range_m)]
    for leg, first, stop in zip(grid.legs, edges[:-1], edges[1:], strict=True):
        if leg.profile != profile:
            operator, profile = _operator(medium, leg.profile, frequency_hz, grid), leg.profile
        step_m = (leg.end_m - leg.start_m) / leg.count
        sigma = round(grid.reference_k * step_m, 9)
        step = continuous(pade_step(sigma, PADE_TERMS), sigma, _BAND)
        at_steps = np.minimum((range_m[first:stop] - leg.start_m) / step_m, leg.count)
        np.abs(march.advance(operator, step, leg.count, at_steps, leg.precision), out=amplitude[first:stop])
        profiles[first:stop] = profile
    return amplitude, profiles


def _operator(medium: Medium, profile: int, frequency_hz: float, grid: Grid) -> Operator:
    index, ground_slope = column_index(
        medium.speed[profile],
        medium.density[profile],
        medium.absorption[frequency_hz][profile],
        grid.heights_m,
        grid.top_m,
        grid.absorber_np_m,
        2 * math.pi * frequency_hz,
        grid.reference_k,
    )
    return smooth_medium_operator(index, grid.reference_k * grid.dz_m, ground_slope * grid.dz_m, grid.fit_centre)


def _direct_and_reflected(range_m: np.ndarray, heights_m: np.ndarray, source_m: float, k: float) -> np.ndarray:
    """Within a wavelength of the source, short of the starter, nothing has refracted yet."""
    paths_m = (np.hypot(range_m, heights_m + side * source_m) for side in (-1, 1))
    return _REFERENCE_RANGE_M * np.abs(sum(np.exp(1j * k * path) / path for path in paths_m))
