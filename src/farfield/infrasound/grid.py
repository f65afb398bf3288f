"""Choose the solver's grid from the accuracy setting, the frequency and the air."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from farfield.infrasound.medium import Medium
from farfield.infrasound.options import HIGHEST_TOP_KM, RESOLUTIONS, Resolution, SolverOptions
from farfield.pe.march import Precision

_DB_PER_NEPER = 20 / math.log(10)
_EPAPE_TOP_KM = 150.0
_EPAPE_STEP_M_HZ = 340.0
# Over the ground's sound speed: the speed that steps are exact for, and the fastest that sound returns at.
_REFERENCE_SPEED_RATIO = 1.04
_STEEPEST_SPEED_RATIO = 1.6
_DUCT_CEILING_M = 90e3
_SPONGE_LOSS_NP = 8.0


@dataclass(frozen=True)
class Leg:
    """`count` equal steps through one profile."""

    profile: int
    start_m: float
    end_m: float
    count: int
    precision: Precision


@dataclass(frozen=True)
class Grid:
    """Nodes from the ground up, with the artificial absorption at each, and the legs that follow the starter."""

    heights_m: np.ndarray
    top_m: float
    absorber_np_m: np.ndarray
    reference_k: float
    fit_centre: float
    starter_m: float
    legs: list[Leg]

    @property
    def dz_m(self) -> float:
        return float(self.heights_m[1])


def plan_grid(medium: Medium, frequency_hz: float, options: SolverOptions, highest_output_m: float) -> Grid:
    resolution = _resolution(medium, options)
    ground_speed = float(medium.ground_speed_m_s[0])
    wavelength_m = ground_speed / frequency_hz
    highest_m = max(highest_output_m, options.source_height_km * 1000)
    default_top_km = _EPAPE_TOP_KM if options.absorber == "epape" else HIGHEST_TOP_KM
    top_m = end_m = min(medium.top_m, (options.top_km or default_top_km) * 1000 - medium.ground_m)
    if options.absorber == "sponge":
        reach_m = max(options.range_km * 1000, 10 * wavelength_m) + highest_m
        extinction_m = _extinction_height_m(medium, frequency_hz, resolution.extinction_db)
        top_m = max(min(top_m, reach_m, extinction_m), highest_m)
        end_m = top_m + wavelength_m * _sponge_wavelengths(medium, top_m, options.range_km * 1000)

    slowest = medium.speeds_below(top_m).min()
    vertical_slowness = math.sqrt(slowest**-2 - (_STEEPEST_SPEED_RATIO * ground_speed) ** -2)
    dz_m = min(1 / (frequency_hz * vertical_slowness * resolution.nodes_per_wavelength), resolution.max_dz_m)
    heights_m = dz_m * np.arange(max(math.ceil(end_m / dz_m), math.ceil(highest_m / dz_m) + 8) + 1)
    if options.absorber == "epape":
        absorber = 0.01 * np.exp(np.minimum(heights_m - top_m, 0) / min(5000.0, 3 * wavelength_m) + 1)
    else:
        absorber = 5 * _SPONGE_LOSS_NP / (end_m - top_m) * np.clip((heights_m - top_m) / (end_m - top_m), 0, 1) ** 4

    # Rounding lets similar slices share their Padé coefficients.
    anchor_m_s = (np.median(medium.ground_speed_m_s) + min(medium.source_speed_m_s, ground_speed)) / 2
    reference_k = 2 * math.pi * frequency_hz / round(_REFERENCE_SPEED_RATIO * float(anchor_m_s), -1)
    unit_m = _EPAPE_STEP_M_HZ / frequency_hz
    legs = _legs(medium, unit_m, resolution, options, highest_output_m)
    return Grid(heights_m, top_m, absorber, reference_k, resolution.fit_centre, unit_m, legs)


def _resolution(medium: Medium, options: SolverOptions) -> Resolution:
    resolution = RESOLUTIONS[options.accuracy]
    ducted = medium.speeds_below(_DUCT_CEILING_M).max(axis=1) > 1.005 * medium.ground_speed_m_s
    if len(ducted) == 1 or ducted.mean() > 0.5:
        return resolution
    # With no duct down to the ground, what arrives has leaked from slow waves trapped aloft, wherever the profile
    # changes. Those must be carried accurately too.
    return replace(
        resolution,
        nodes_per_wavelength=1.3 * resolution.nodes_per_wavelength,
        max_dz_m=0.7 * resolution.max_dz_m,
        step_wavelengths=0.7 * resolution.step_wavelengths,
        fit_centre=0.2,
    )


def _legs(medium: Medium, unit_m: float, resolution: Resolution, options: SolverOptions, highest_m: float) -> list[Leg]:
    """Legs end on multiples of ePape's range step, so that each profile takes over exactly where it does there.

    Moving that point by a wavelength is physically nothing, but it reshuffles the fringes.
    """
    last = max(math.ceil(options.range_km * 1000 / unit_m), 1)
    starts = np.append(0, np.floor(medium.start_m[1:] / unit_m + 1e-9).astype(int) + 1)
    # Steep sound matters until it has passed the highest output, and only short steps carry it.
    steep_until = 10 + math.ceil(3 * (options.source_height_km * 1000 + highest_m) / unit_m)
    double_until = math.ceil(min(resolution.double_until_m / unit_m, last))
    legs = []
    for begin, end in pairwise(np.unique(np.clip([steep_until, double_until, *starts, last], 1, last)).tolist()):
        count = math.ceil((end - begin) / (1 if begin < steep_until else resolution.step_wavelengths))
        profile = int(np.searchsorted(starts, begin, side="right")) - 1
        legs.append(Leg(profile, begin * unit_m, end * unit_m, count, "double" if begin < double_until else "single"))
    return legs


def _extinction_height_m(medium: Medium, frequency_hz: float, extinction_db: float) -> float:
    absorption = medium.absorption[frequency_hz]
    round_trip_db = 2 * _DB_PER_NEPER * np.cumsum(absorption.values.min(axis=0)[:-1] * np.diff(absorption.levels))
    return float(absorption.levels[1:][round_trip_db > extinction_db].min(initial=math.inf))


def _sponge_wavelengths(medium: Medium, top_m: float, range_m: float) -> float:
    """Thick enough not to reflect the most grazing sound that could reach it and come back within range."""
    turns_grazing_sound = (medium.speeds_below(top_m).max(axis=1) > 1.1 * medium.ground_speed_m_s).all()
    return 8.0 if turns_grazing_sound else min(max(8.0, 4 * range_m / top_m), 200.0)
