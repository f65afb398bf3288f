"""What the emulator is told of each receiver: the one solve at several scales, the rays, the floor and the spreads."""

import math

import numpy as np

from farfield.earth.grids import along_levels
from farfield.files.errors import InputError
from farfield.ocean.emulator.guide import CELLS, SEABEDS, ray_sums
from farfield.ocean.emulator.windows import window_sums
from farfield.ocean.environment import Scene
from farfield.ocean.grid import REFERENCE_SPEED_M_S, Resolution, solve
from farfield.ocean.options import FEATURES
from farfield.ocean.perturbation import Perturber, Spreads
from farfield.ocean.receivers import Receivers

_LEVELS, _QUIETEST_DB = 64, 190
_NEAR_M = 4 * 1.05 ** np.arange(132)  # until its steps are as long as the rest
_STEP_M = 125.0
# Half-widths, in steps of range and in levels or cells.
_LINES, _NEIGHBOURS = (6, 2, 18, 54), (-4, -2, -1, 1, 2, 4)
_BOXES = {12: (4, 1, 12, _LEVELS), 3: (1, 4, 12), 40: (1, 4, 12, _LEVELS)}
_RAY_BOXES = ((24, 4), (4, 1), (12, CELLS))


def receiver_features(scene: Scene, perturber: Perturber, receivers: Receivers, resolution: Resolution) -> np.ndarray:
    """As [range, depth, feature]. The first is the local level in dB, and the other levels are relative to it."""
    environment, spreads = scene.environment, perturber.spreads()
    far_m = np.arange(_NEAR_M[-1] + _STEP_M, environment.range_m, _STEP_M)
    lattice_m = np.concatenate([_NEAR_M[environment.range_m > _NEAR_M], far_m, [environment.range_m]])
    levels_m = environment.deepest_m * ((np.arange(_LEVELS) + 0.5) / _LEVELS) ** 2
    grid = Receivers(np.union1d(lattice_m, receivers.range_m), np.union1d(levels_m, receivers.depth_m))
    tl_db = solve(perturber.section, scene.frequency_hz, scene.source_depth_m, grid, resolution).clip(0, _QUIETEST_DB)
    if not np.isfinite(tl_db).all():
        raise InputError(f"{environment.name}: the unperturbed loss is not finite; check the environment")
    on_lattice, own = np.searchsorted(grid.range_m, lattice_m), np.searchsorted(grid.depth_m, receivers.depth_m)
    point_db = tl_db[np.searchsorted(grid.range_m, receivers.range_m)][:, own]
    steps = np.interp(receivers.range_m, lattice_m, np.arange(len(lattice_m))).round().astype(int)

    # Without cylindrical spreading, the two ends of a window weigh alike.
    spreading_db = 10 * np.log10(receivers.range_m[:, None], dtype=np.float32)
    field_db = tl_db[on_lattice] - 10 * np.log10(lattice_m[:, None], dtype=np.float32)
    wet = Receivers(lattice_m, grid.depth_m).in_water(environment.section)
    wet[:, 0] = True
    moments = wet * np.stack([np.ones_like(field_db), np.exp(field_db * np.float32(-0.2302585)), field_db, field_db**2])
    neighbours = [field_db[(steps + offset).clip(0, len(lattice_m) - 1)][:, own] for offset in _NEIGHBOURS]
    lines, line_spreads = _lines(moments[..., own], steps, point_db - spreading_db)
    places = np.sqrt(receivers.depth_m / environment.deepest_m) * _LEVELS - 0.5
    boxes, box_spreads = _boxes(moments[..., np.searchsorted(grid.depth_m, levels_m)], steps, places, lines[0])
    shares = (receivers.depth_m / np.maximum(environment.section.floor_at(receivers.range_m), 1)[:, None]).clip(0, 1)
    rays, ray_levels = _rays(ray_sums(scene, perturber, spreads, lattice_m), steps, shares)

    level_db = lines[0]
    anchors = point_db - spreading_db, lines[6], boxes[0], boxes[6]
    others = *lines[1:6], *lines[7:], *boxes[1:6], *boxes[7:], *neighbours, *ray_levels
    features = np.empty((FEATURES, *receivers.shape), np.float32)
    for feature, values in zip(
        features,
        (
            level_db + spreading_db,
            *(each - level_db for each in anchors),
            *rays,
            *(each - level_db for each in others),
            *line_spreads,
            *box_spreads,
            *_setting(scene, perturber, spreads, receivers),
        ),
        strict=True,
    ):
        feature[:] = values
    return features.transpose(1, 2, 0)


def solved_db(features: np.ndarray) -> np.ndarray:
    """The one solve's loss at each receiver."""
    return features[..., 0] + features[..., 1]


def _summary(sums: np.ndarray, otherwise_db: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The level of the mean intensity, and the mean and standard deviation of the levels."""
    count, (intensity, mean_db, square) = sums[0], sums[1:] / np.maximum(sums[0], 1e-3)
    levels_db = -10 * np.log10(np.maximum(intensity, 1e-20)), mean_db
    level_db, mean_db = (np.where(count > 1e-3, each, otherwise_db) for each in levels_db)
    return level_db, mean_db, np.sqrt(np.maximum(square - mean_db**2, 0))


def _lines(moments: np.ndarray, steps: np.ndarray, point_db: np.ndarray) -> tuple[list, list]:
    """Levels and spreads along the receiver's own depth: in centred windows, then before and beyond it."""
    windows = [(-half, half) for half in _LINES] + [(-12, 0), (0, 12)]
    summaries = [_summary(sums, point_db) for sums in window_sums(moments, steps, windows)]
    levels = [each for summary in summaries[:4] for each in summary[:2]] + [summary[0] for summary in summaries[4:]]
    return levels, [summary[2] for summary in summaries[:4]]


def _boxes(moments: np.ndarray, steps: np.ndarray, places: np.ndarray, level_db: np.ndarray) -> tuple[list, list]:
    """The same in boxes round it, and in one over it and one under it."""
    offsets, levels, spreads = np.arange(_LEVELS)[:, None] - places, list[np.ndarray](), []
    for (length, heights), sums in zip(
        _BOXES.items(), window_sums(moments, steps, [(-half, half) for half in _BOXES]), strict=True
    ):
        for height in heights:
            summary = _summary(sums @ np.clip(height + 1 - abs(offsets), 0, 1, dtype=np.float32), level_db)
            levels += summary[: 2 if length == 12 else 1]
            spreads += [summary[2]] * (height in (1, 12))
        if length == 3:
            sides = (np.clip(3 - abs(offsets + shift), 0, 1, dtype=np.float32) for shift in (-2, 2))
            levels += [_summary(sums @ side, level_db)[0] for side in sides]
    return levels, spreads


def _rays(sums: np.ndarray, steps: np.ndarray, shares: np.ndarray) -> tuple[list, list]:
    """In each box: the added loss under each other seabed and the mean of each later lane; and apart, its level."""
    cells, rows = np.minimum(np.sqrt(shares) * CELLS, CELLS - 1).astype(int), np.arange(len(steps))[:, None]
    offsets, features, levels = abs(np.arange(CELLS) - np.arange(CELLS)[:, None]), [], []
    windows = window_sums(sums.reshape(1, len(sums), -1), steps, [(-half, half) for half, _ in _RAY_BOXES])
    for (length, height), window in zip(_RAY_BOXES, windows, strict=True):
        weights = (np.clip(height + 1 - offsets, 0, None) + 1e-3).astype(np.float32)  # a shadow takes the column's
        smoothed = (weights / weights.sum(axis=1, keepdims=True)) @ window.reshape(len(steps), CELLS, -1)
        lanes = np.moveaxis(np.maximum(smoothed[rows, cells], 0), 2, 0) / (2 * length + 1)
        loss_db = -10 * np.log10(np.ascontiguousarray(lanes[:SEABEDS]) + np.float32(1e-17))
        means = np.log(lanes[SEABEDS:] / (lanes[0] + np.float32(1e-19)) + np.float32(1e-4))
        features += [*(loss_db[1:] - loss_db[0]).clip(-60, 60), *means]
        levels.append(loss_db[0])
    return features, levels


def _setting(scene: Scene, perturber: Perturber, spreads: Spreads, receivers: Receivers) -> list:
    """Each as [range, depth], or as what broadcasts to that."""
    section, amplitudes, source_m = scene.environment.section, perturber.amplitudes, scene.source_depth_m
    wavenumber = 2 * math.pi * scene.frequency_hz / REFERENCE_SPEED_M_S
    range_m, depth_m = receivers.range_m[:, None], receivers.depth_m
    floor_m, floor_sd_m = section.floor_at(range_m).clip(1), np.interp(range_m, spreads.floor_range_m, spreads.floor_m)
    corners_m, shallowest_m = section.floor_range_m, np.minimum.accumulate(section.floor_depth_m.clip(1))
    above_floor_m = np.maximum(floor_m - depth_m, 0) + 1 / wavenumber
    water = np.stack([section.speed_m_s, spreads.broad_m_s, spreads.wave_m_s])
    profiles, depths_m = section.profile_at(receivers.range_m), np.append([0, source_m], depth_m)
    speed, broad, wave = along_levels(section.depth_m, water, depths_m)[:, profiles]
    source_speed = np.interp(source_m, section.depth_m, section.speed_m_s[0])
    bottom_speed = scene.environment.seabed.water_speed_m_s[profiles, None]
    lengths_m = (
        range_m,
        depth_m,
        floor_m,
        above_floor_m,
        source_m,
        np.minimum(floor_m, np.interp(range_m, corners_m, shallowest_m)),
    )
    ratios = (
        *(wavenumber * each for each in lengths_m),
        wavenumber,
        depth_m / floor_m + 0.1,
        floor_m / section.floor_at(0),
        floor_m / section.floor_at(0.8 * range_m).clip(1),
        wavenumber * floor_sd_m + 0.01,
        floor_sd_m / above_floor_m + 1e-3,
        floor_sd_m / floor_m + 1e-3,
        abs(depth_m - source_m) / range_m + 1e-3,
        (floor_m + above_floor_m - source_m).clip(1) / range_m + 1e-3,
        wavenumber * depth_m * source_m / np.hypot(range_m, depth_m) + 0.01,
        *(each + 0.02 for each in (broad[:, :1], broad[:, 1:2], broad[:, 2:], wave[:, 1:2], wave[:, 2:])),
        amplitudes.depth_correlation_km,
        amplitudes.eddy_correlation_km,
        amplitudes.internal_wave_correlation_km,
    )
    speeds = (np.arcsinh((each - source_speed) / 2) for each in (speed[:, :1], speed[:, 2:], bottom_speed))
    assumed = scene.environment.seabed.is_assumed
    seabed = amplitudes.seabed_span * assumed, amplitudes.grain_size_phi * (not assumed), amplitudes.log_attenuation
    return [*map(np.log, ratios), *speeds, *seabed, amplitudes.log_thickness]
