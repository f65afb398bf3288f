"""Choose our own grid from the accuracy setting, and solve on it.

A step is accurate only up to some angle from the horizontal, and a longer one up to a lower angle. So steps lengthen
as the seabed wears the steep paths out.
"""

import math

import numpy as np

from farfield.compiling import kernel
from farfield.files.errors import InputError
from farfield.ocean.bottom_loss import bounce_loss_db
from farfield.ocean.options import RESOLUTIONS, Resolution
from farfield.ocean.receivers import Receivers
from farfield.ocean.section import ATTENUATION, SPEED, Section
from farfield.ocean.solver import SMOOTHINGS, STARTER_POWER, Grid, loss_db, pressure, require_size
from farfield.pe.pade import STABLE, band_step, continuous, pade_step

REFERENCE_SPEED_M_S = 1500.0
_PADE_TERMS = 8
# In a step, its band's slowest and steepest waves part by this many cycles. It errs by under 1e-5 a wavelength.
_BAND_CYCLES = 2.7
_ALWAYS_KEPT_DEG = 30.0  # ducted paths never reach the seabed, so they do not wear out
_LEAST_COSINE, _MOST_COSINE, _COSINE_STEP = 0.35, 1.5, 0.02
_BLOCK_M = 500.0
_MOST_DB_A_BOUNCE = 10.0  # however lossy the seabed, its first reflection is all that reaches a shadow
_REFLECTING_DB_A_BOUNCE = 1.0  # under this a slope can refill an angle that had worn out
_DEAD_SEABED_DB = 50.0
_SPONGE_WAVELENGTHS, _SPONGE_OWN_WAVELENGTHS, _BUFFER_WAVELENGTHS = 10.0, 4.0, 6.0
_GRAZING_M_S, _GRAZING_SPONGE_WAVELENGTHS = 1600.0, 60.0


def resolution_for(accuracy: str) -> Resolution:
    if accuracy not in RESOLUTIONS:
        raise InputError(f"accuracy is {accuracy!r}; use one of {', '.join(RESOLUTIONS)}")
    return RESOLUTIONS[accuracy]


def solve(
    section: Section, frequency_hz: float, source_depth_m: float, receivers: Receivers, resolution: Resolution
) -> np.ndarray:
    """TL in dB re 1 m as [range, depth]. Deep in the seabed it is that of no sound at all."""
    range_m = receivers.range_m
    grid = plan_grid(section, frequency_hz, range_m[0], range_m[-1], resolution)
    at_steps = np.interp(range_m, grid.edges_m, np.arange(len(grid.edges_m)))
    values = pressure(section, grid, source_depth_m, at_steps, grid.probes(receivers.depth_m))
    values = values.reshape(receivers.shape)
    _mend_steep_paths(values, section, frequency_hz, source_depth_m, receivers, resolution.steep_deg)
    return loss_db(values, range_m[:, None])


def _mend_steep_paths(
    values: np.ndarray, section: Section, frequency_hz: float, source_m: float, receivers: Receivers, angle_deg: float
) -> None:
    """The march damps steeper paths away. Under and over the source, put the direct one and the surface's echo."""
    slope, depth_m = math.tan(math.radians(angle_deg)), receivers.depth_m
    near_m = receivers.range_m[: np.searchsorted(receivers.range_m, abs(depth_m - source_m).max() / slope), None]
    wavenumber = 2 * math.pi * frequency_hz / np.interp(source_m, section.depth_m, section.speed_m_s[0])
    direct, echo = (
        np.exp(1j * wavenumber * path) / path for path in np.hypot(near_m, [[depth_m - source_m], [depth_m + source_m]])
    )
    np.copyto(values[: len(near_m)], np.sqrt(near_m) * (direct - echo), where=abs(depth_m - source_m) > slope * near_m)


def plan_grid(section: Section, frequency_hz: float, nearest_m: float, range_m: float, resolution: Resolution) -> Grid:
    wavelength_m = REFERENCE_SPEED_M_S / frequency_hz
    block_m = max(_BLOCK_M, 2 * resolution.steps[-1] * wavelength_m)
    blocks_m = block_m * np.arange(math.ceil(range_m / block_m) + 1)
    floor_m = section.floor_at(blocks_m)
    water_m = max(min(floor_m[0], float(np.median(floor_m))), 2.0)
    # Water shallower than a few wavelengths still needs nodes across it.
    dz_m = min(wavelength_m, water_m / 2) / resolution.nodes_in(water_m / wavelength_m)
    if floor_m[0] > dz_m:
        dz_m = floor_m[0] / math.ceil(floor_m[0] / dz_m - 1e-9)  # so that a flat floor is not rounded
    sponges_m = sponge_m(section, frequency_hz)
    nodes = (section.floor_points(range_m)[1].max() + sponges_m.sum(axis=1).max()) / dz_m
    require_size(f"{frequency_hz:g} Hz", nodes, range_m / wavelength_m, "lower the frequency, range or accuracy")

    lengths_m, starter_m = wavelength_m * np.array(resolution.steps), min(wavelength_m, nearest_m)
    lowest, highest = _cosine_bands(section, np.array(resolution.steps))
    block_kinds = _step_kinds(section, frequency_hz, blocks_m, floor_m, lowest, resolution)
    edges_m, kinds = _lay_steps(starter_m, range_m, block_m, lengths_m, block_kinds)
    middles_m = np.append(0, (edges_m[1:] + edges_m[:-1]) / 2)
    parts = resolution.floor_parts
    floors = np.maximum(np.rint(section.floor_at(middles_m) * (parts / dz_m)) / parts, 0)
    sigmas = 2 * math.pi * np.array(resolution.steps[: kinds.max() + 1])
    bands = [(sigma, (cosine**2 - 1, highest**2 - 1)) for sigma, cosine in zip(sigmas, lowest, strict=False)]
    starter_sigma = round(2 * math.pi * starter_m / wavelength_m, 9)
    return Grid(
        frequency_hz,
        REFERENCE_SPEED_M_S,
        dz_m,
        pade_step(starter_sigma, _PADE_TERMS, STABLE, STARTER_POWER, SMOOTHINGS),
        [continuous(band_step(sigma, _PADE_TERMS, band), sigma, band) for sigma, band in bands],
        resolution.precision,
        edges_m,
        floors[0],
        floors[1:],
        section.profile_at(middles_m[1:]),
        kinds,
        sponges_m.sum(axis=1),
        sponges_m,
    )


def sponge_m(section: Section, frequency_hz: float) -> np.ndarray:
    """[profile][start below the floor, thickness]. It starts under the last layer, or where no echo could return."""
    depth_m, values = section.seabed.depth_m, section.seabed.values
    wavelength_m, db_m = REFERENCE_SPEED_M_S / frequency_hz, values[ATTENUATION] * frequency_hz / values[SPEED]
    thickness_m, layer_db_m = np.diff(depth_m), db_m[:, 1:] + db_m[:, :-1]
    layer_db = thickness_m * layer_db_m
    left_db = np.maximum(_DEAD_SEABED_DB - (np.cumsum(layer_db, axis=1) - layer_db), 0)
    alive_m = np.minimum(thickness_m, left_db / np.maximum(layer_db_m, 1e-12)).sum(axis=1)
    speed_m_s = np.where(depth_m <= alive_m[:, None] + wavelength_m, values[SPEED], 0).max(axis=1)
    own_m = np.maximum(_SPONGE_WAVELENGTHS * wavelength_m, _SPONGE_OWN_WAVELENGTHS * speed_m_s / frequency_hz)
    # Sound enters a half-space as slow as the water at grazing angles, which a thin sponge would reflect.
    grazing = (values[SPEED, :, -1] < _GRAZING_M_S) & (layer_db.sum(axis=1) < _DEAD_SEABED_DB)
    own_m = np.where(grazing, _GRAZING_SPONGE_WAVELENGTHS * wavelength_m, own_m)
    return np.stack([np.maximum(alive_m + wavelength_m, _BUFFER_WAVELENGTHS * wavelength_m), own_m], axis=1)


def _cosine_bands(section: Section, steps: np.ndarray) -> tuple[np.ndarray, float]:
    """Horizontal wavenumbers over the reference one: the least that each step carries, and the slowest medium's."""
    slowest_m_s = min(section.speed_m_s.min(), section.seabed.values[SPEED].min(), REFERENCE_SPEED_M_S)
    # Rounded, so that realisations share their steps.
    highest = min(_COSINE_STEP * math.ceil(REFERENCE_SPEED_M_S / slowest_m_s / _COSINE_STEP), _MOST_COSINE)
    return np.clip(highest - _BAND_CYCLES / steps, _LEAST_COSINE, 1), highest


def _step_kinds(
    section: Section,
    frequency_hz: float,
    blocks_m: np.ndarray,
    floor_m: np.ndarray,
    cosines: np.ndarray,
    resolution: Resolution,
) -> np.ndarray:
    """For each block of range, the longest step whose angle covers every path that still matters."""
    steps, angles = np.array(resolution.steps[1:]), np.arccos(cosines[1:])
    seabed, block_m = section.seabed, blocks_m[1]
    bounce_db = bounce_loss_db(seabed.depth_m, seabed.values, frequency_hz, REFERENCE_SPEED_M_S, angles)
    bounce_db = np.minimum(bounce_db[section.profile_at(blocks_m[:-1])], _MOST_DB_A_BOUNCE)
    block_db = bounce_db * np.tan(angles) * (block_m / np.maximum(floor_m[1:] + floor_m[:-1], 1))[:, None]
    worn_out = np.cumsum(block_db, axis=0) - block_db >= resolution.worn_out_db
    # The floor's staircase is a grating. A longer step scatters to lower angles, which live longer.
    gentle = steps**1.5 * abs(np.diff(floor_m))[:, None] / block_m <= resolution.floor_jump
    worn_out &= (bounce_db > _REFLECTING_DB_A_BOUNCE) & (angles >= math.radians(_ALWAYS_KEPT_DEG))
    covered = worn_out | (angles >= math.radians(resolution.steep_deg))
    return np.logical_and.accumulate(covered & gentle, axis=1).sum(axis=1)


@kernel()
def _lay_steps(
    start_m: float, range_m: float, block_m: float, lengths_m: np.ndarray, block_kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    most = int(range_m / lengths_m[0]) + 2
    edges_m, kinds = np.empty(most + 1), np.empty(most, np.int64)
    edges_m[0], count = start_m, 0
    while count == 0 or edges_m[count] < range_m:
        kinds[count] = block_kinds[min(int(edges_m[count] / block_m), len(block_kinds) - 1)]
        edges_m[count + 1] = edges_m[count] + lengths_m[kinds[count]]
        count += 1
    return edges_m[: count + 1], kinds[:count]
