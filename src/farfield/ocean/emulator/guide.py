"""A rough fan of rays that tells the network what one solve cannot: how the field would answer to another seabed.

Each ray carries its energy under ten seabeds at once, and how uncertain its phase has become. Steps are fixed in range,
which is far coarser and quicker than `ray_kernel`.
"""

import math
from statistics import NormalDist

import numpy as np
from numba import njit

from farfield.compiling import kernel
from farfield.earth.grids import along_levels
from farfield.ocean.bottom_loss import bounce_loss_db
from farfield.ocean.environment import Scene
from farfield.ocean.grid import REFERENCE_SPEED_M_S
from farfield.ocean.options import HARDNESSES
from farfield.ocean.perturbation import Draw, Perturber, Spreads
from farfield.ocean.seabed import SeabedDraw
from farfield.ocean.section import SPEED

# The lanes: the unperturbed seabed; the hardnesses; more and less attenuation; thicker layers; one that reflects
# nothing. Then the first one's energy times: the squared slope, and the phase's spread from the floor (and that spread
# over one more), from the season and eddies, and from internal waves (as a variance).
SEABEDS, LANES, CELLS = HARDNESSES + 5, HARDNESSES + 10, 32
_RAYS, _STEEPEST, _CROWDING = 128, math.radians(61), 2.6
_ANGLES, _LEVELS, _PROFILES = 24, 192, 8
_GRAZING = np.linspace(0, math.sqrt(1.3), _ANGLES).clip(0.02) ** 2
_SPENT, _DIFFRACTED_RAYS = 1e-17, 16


def ray_sums(scene: Scene, perturber: Perturber, spreads: Spreads, range_m: np.ndarray) -> np.ndarray:
    """Range times intensity as [range, cell, lane]. The cells are even in the root of the share of the water depth."""
    section, wavenumber = scene.environment.section, 2 * math.pi * scene.frequency_hz / REFERENCE_SPEED_M_S
    range_m = np.append(0, range_m)
    floor_m, profiles = np.maximum(section.floor_at(range_m), 1), section.profile_at(range_m)
    depth_m = floor_m.max() * np.linspace(0, 1, _LEVELS) ** 2
    water = np.stack([section.speed_m_s, spreads.broad_m_s, spreads.wave_m_s])
    speed, broad, wave = along_levels(section.depth_m, water, depth_m)
    index = (REFERENCE_SPEED_M_S / speed) ** 2
    gradient = np.diff(index, append=index[:, -1:]) / np.diff(depth_m, append=np.inf)
    broad, wave = wavenumber / REFERENCE_SPEED_M_S * np.array([broad, wave])
    table = np.stack([index - gradient * depth_m, gradient, broad, 1000 * wave**2], axis=2)

    picks = np.unique(np.linspace(0, len(speed) - 1, _PROFILES).round().astype(int))
    nearest = abs(profiles[:, None] - picks).argmin(axis=1)
    floor_phase = 2 * wavenumber * np.interp(range_m, spreads.floor_range_m, spreads.floor_m)
    fan = _launched(wavenumber, scene.source_depth_m, floor_m[0])
    kept = _reflected(scene, perturber, picks)
    sums = _trace(range_m, floor_m, floor_phase, profiles, table, nearest, kept, *fan)
    return sums / (floor_m[1:, None, None] * np.diff(np.linspace(0, 1, CELLS + 1) ** 2)[:, None]).astype(np.float32)


def _launched(wavenumber: float, source_m: float, floor_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depths, slopes and energies. The surface's echo weakens flat rays, and none is much flatter than the first mode.

    A few weak ones start near the source, for the sound that diffraction puts into a duct that it lies outside of.
    """
    edges = _STEEPEST * np.sinh(np.linspace(-_CROWDING, _CROWDING, _RAYS + 1)) / math.sinh(_CROWDING)
    angles, first_mode = (edges[1:] + edges[:-1]) / 2, min(2 / (wavenumber * floor_m), 0.5)
    echo, modes = wavenumber * source_m * np.sin(angles), (angles / first_mode) ** 4
    energy = np.diff(edges) * (1 - np.cos(2 * echo) * np.exp(-((echo / 4) ** 2))) * modes / (1 + modes)
    near_m = np.linspace(max(source_m - 30 / wavenumber, 0), min(source_m + 30 / wavenumber, floor_m), _DIFFRACTED_RAYS)
    weak = 1e-3 * np.exp(-abs(near_m - source_m) * wavenumber / 6) * min(wavenumber * source_m / 10, 1) ** 2
    slopes = np.append(np.tan(angles), np.full(_DIFFRACTED_RAYS, first_mode))
    return np.append(np.full(_RAYS, source_m), near_m), slopes, np.append(energy, weak)


def _reflected(scene: Scene, perturber: Perturber, profiles: np.ndarray) -> np.ndarray:
    """The share of energy that a bounce leaves, as [profile, angle, lane]."""
    seabed, shares = scene.environment.seabed, (np.arange(HARDNESSES) + 0.5) / HARDNESSES
    draws = [Draw(0.5, share, NormalDist().inv_cdf(share), 0, 0) for share in shares]
    attenuation, thickness = np.exp([perturber.amplitudes.log_attenuation, perturber.amplitudes.log_thickness])
    others = [SeabedDraw(attenuation_factor=factor) for factor in (attenuation, 1 / attenuation)]
    kept = np.zeros((len(profiles), _ANGLES, LANES), np.float32)
    every = SeabedDraw(), *map(perturber.seabed_of, draws), *others, SeabedDraw(thickness_factor=thickness)
    for lane, draw in enumerate(every):
        layers = seabed.layers(draw).under(profiles)
        values = np.ascontiguousarray(layers.values)
        values[SPEED] *= REFERENCE_SPEED_M_S / seabed.water_speed_m_s[profiles, None]
        loss_db = bounce_loss_db(layers.depth_m, values, scene.frequency_hz, REFERENCE_SPEED_M_S, _GRAZING)
        kept[..., lane] = 10 ** (-loss_db.clip(0) / 10)
    return kept


@kernel(fastmath=True, error_model="numpy")
def _trace(
    range_m: np.ndarray,
    floor_m: np.ndarray,
    floor_phase: np.ndarray,
    profiles: np.ndarray,
    table: np.ndarray,
    seabeds: np.ndarray,
    kept: np.ndarray,
    depths: np.ndarray,
    slopes: np.ndarray,
    launched: np.ndarray,
) -> np.ndarray:
    """`table` is [profile, level][the squared index's intercept and gradient, the phase's spreads a metre]."""
    sums, rays = np.zeros((len(range_m) - 1, CELLS, LANES), np.float32), len(slopes)
    energy, phases = np.zeros((rays, LANES), np.float32), np.zeros((rays, 3))
    energy[:, :SEABEDS] = launched[:, None]
    depths, slopes, bending, snell = depths.copy(), slopes.copy(), np.zeros(rays), np.zeros(rays)
    alive, to_level = np.ones(rays, np.bool_), (_LEVELS - 1) / math.sqrt(floor_m.max())
    for step in range(len(range_m) - 1):
        length, floor, water = range_m[step + 1] - range_m[step], floor_m[step + 1], table[profiles[step]]
        incline, to_cell = math.atan((floor - floor_m[step]) / length), (CELLS - 1e-6) / math.sqrt(floor)
        floor_index = _index(water, floor, to_level)
        if step == 0 or profiles[step] != profiles[step - 1]:
            for ray in range(rays):
                snell[ray] = (1 + slopes[ray] ** 2) / _index(water, depths[ray], to_level)
        for ray in range(rays):
            if not alive[ray]:
                continue
            slope = slopes[ray] + bending[ray] * length
            depth = depths[ray] + (slopes[ray] + slope) * (length / 2)
            while alive[ray] and not 0 <= depth <= floor:
                if depth < 0:
                    depth, slope = -depth, -slope
                    continue
                grazing = abs(math.atan(math.sqrt(max(snell[ray] * floor_index - 1, 0))) - incline)
                place = min(math.sqrt(grazing / 1.3) * (_ANGLES - 1), _ANGLES - 1.001)
                below, share, loudest = int(place), np.float32(place % 1), np.float32(0)
                for lane in range(LANES):
                    low, high = kept[seabeds[step], below, lane], kept[seabeds[step], below + 1, lane]
                    left = energy[ray, lane] * (low + share * (high - low))
                    energy[ray, lane] = left if left > 1e-25 else 0
                    loudest = max(loudest, left)
                phases[ray, 0] += floor_phase[step] * grazing
                depth, slope = 2 * floor - depth, math.tan(incline - grazing)
                snell[ray], alive[ray] = (1 + slope * slope) / floor_index, loudest > _SPENT and abs(slope) < 2.5
            if not alive[ray]:
                depths[ray] = 0
                continue
            root = math.sqrt(depth)
            level = np.uint64(root * to_level)
            index = water[level, 0] + water[level, 1] * depth
            square = snell[ray] * index - 1  # Snell's law keeps long steps from drifting
            depths[ray], bending[ray] = depth, snell[ray] * water[level, 1] / 2
            slopes[ray] = math.copysign(math.sqrt(square), slope) if square > 0 else slope
            phases[ray, 1] += water[level, 2] * length
            phases[ray, 2] += water[level, 3] * length
            cell, own = np.uint64(root * to_cell), energy[ray, 0]
            for lane in range(LANES):
                sums[step, cell, lane] += energy[ray, lane]
            sums[step, cell, SEABEDS] += own * slope * slope
            sums[step, cell, SEABEDS + 1] += own * phases[ray, 0]
            sums[step, cell, SEABEDS + 2] += own * phases[ray, 0] / (1 + phases[ray, 0])
            sums[step, cell, SEABEDS + 3] += own * phases[ray, 1]
            sums[step, cell, SEABEDS + 4] += own * phases[ray, 2]
    return sums


@njit(inline="always")
def _index(water: np.ndarray, depth: float, to_level: float) -> float:
    level = np.uint64(math.sqrt(depth) * to_level)
    return water[level, 0] + water[level, 1] * depth
