"""`trace_rays`: a fan of rays, and its incoherent loss."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import xarray as xr

from farfield.factory.fanout import fan_out
from farfield.files.errors import require_between
from farfield.ocean import ray_kernel
from farfield.ocean.bottom_loss import bounce_loss_db
from farfield.ocean.environment import Environment, Scene, bottom_speed_m_s, scene_of
from farfield.ocean.options import FAN_DEG, FAN_STEP_DEG
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.receivers import Numbers, require_values, rising, round_step, steps_to
from farfield.ocean.results import described

_DEFAULT_FAN_DEG = np.arange(-FAN_DEG, FAN_DEG + 1e-9, FAN_STEP_DEG)
_STEEPEST_DEG, _LEAST_RANGES, _LEAST_DEPTHS = 89.0, 400, 80
_BLOCKS, _TUBES_A_BLOCK = 20, 100
_GRAZING = np.radians(np.linspace(0, 90, 361)).clip(1e-6)
_QUANTITIES = ("ray_depth_m", "travel_time_s", "surface_bounces", "floor_bounces")


def trace_rays(
    where: Environment | Ramgeo | Mapping[str, Environment],
    frequency_hz: float | None = None,
    source_depth_m: float | None = None,
    launch_deg: Numbers = _DEFAULT_FAN_DEG,
    *,
    range_step_m: float | None = None,
    depth_step_m: float | None = None,
    absorption: bool | None = None,
    workers: int | None = None,
) -> xr.Dataset:
    """`ray_depth_m`, `travel_time_s` and bounces by (launch_deg, range_m), and `incoherent_tl_db(range_m, depth_m)`.

    Angles are positive downwards. The loss counts all the sound between the first and the last, and none outside them.
    Several named environments of one path, such as each merge of a cast, come back along `cast_method`.
    """
    if isinstance(where, Mapping):
        options: dict = {"range_step_m": range_step_m, "depth_step_m": depth_step_m, "absorption": absorption}
        each = [
            trace_rays(one, frequency_hz, source_depth_m, launch_deg, **options, workers=workers)
            for one in where.values()
        ]
        names = xr.DataArray(np.array([*where], object), dims="cast_method", name="cast_method")
        return xr.concat(each, names, data_vars="all", join="outer")
    scene = scene_of(where, frequency_hz, source_depth_m, absorption)
    environment, section = scene.environment, scene.environment.section
    angles_deg = rising("a launch angle", launch_deg, -_STEEPEST_DEG, _STEEPEST_DEG, "degrees")
    range_step_m = round_step(environment.range_m, _LEAST_RANGES) if range_step_m is None else range_step_m
    depth_step_m = round_step(environment.deepest_m, _LEAST_DEPTHS) if depth_step_m is None else depth_step_m
    require_between("the range step", range_step_m, 1e-3, environment.range_m, "m")
    require_between("the depth step", depth_step_m, 1e-3, environment.deepest_m, "m")
    each_range = 5 * (len(angles_deg) + _TUBES_A_BLOCK) + _BLOCKS * environment.deepest_m / depth_step_m
    require_values(environment.range_m / range_step_m * each_range, "widen the steps, or give fewer angles")
    range_m = np.append(0, steps_to(environment.range_m, range_step_m)).clip(0, environment.range_m)
    depth_m, floor_m = np.append(0, steps_to(environment.deepest_m, depth_step_m)), section.floor_at(range_m)

    trace = _tracer(scene, range_m)
    variables: dict = {
        name: (("launch_deg", "range_m"), values)
        for name, values in zip(_QUANTITIES, trace(np.radians(angles_deg)), strict=False)
    }
    loss_db = _loss_db(trace, np.radians(angles_deg[[0, -1]]), range_m, depth_m, floor_m, workers)
    in_water = section.depth_m <= 1.04 * environment.deepest_m
    variables |= {
        "incoherent_tl_db": (("range_m", "depth_m"), loss_db),
        "floor_depth_m": ("range_m", floor_m),
        "sound_speed_m_s": ("level_m", section.speed_m_s[0, in_water]),
    }
    axes = {"launch_deg": angles_deg, "range_m": range_m, "depth_m": depth_m, "level_m": section.depth_m[in_water]}
    settings = scene.settings | {"fan_deg": [*angles_deg[[0, -1]]]}
    return described(xr.Dataset(variables, axes), "Ocean rays", settings, environment.sources)


def _tracer(scene: Scene, range_m: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    section, frequency_hz = scene.environment.at_frequency(scene.frequency_hz), scene.frequency_hz
    bottom_m_s = bottom_speed_m_s(section.depth_m, section.speed_m_s, section.floor_at(section.profile_range_m))
    beds = (section.seabed.under(np.array([profile])) for profile in range(len(bottom_m_s)))
    bounce_db = [
        bounce_loss_db(bed.depth_m, bed.values, frequency_hz, speed_m_s, _GRAZING)[0]
        for bed, speed_m_s in zip(beds, bottom_m_s, strict=True)
    ]
    arrays = {
        "range_m": range_m,
        "profile_m": section.profile_range_m,
        "levels_m": section.depth_m,
        "speed": section.speed_m_s,
        "absorption_db_m": section.absorption_db_km / 1000,
        "floor": section.floor_points(scene.environment.range_m),
        "bounce_db": np.maximum(bounce_db, 0),
    }
    plain = {name: np.ascontiguousarray(array, float) for name, array in arrays.items()}
    return partial(ray_kernel.trace, source_m=scene.source_depth_m, **plain)


def _loss_db(
    trace: Callable[[np.ndarray], np.ndarray],
    fan: np.ndarray,
    range_m: np.ndarray,
    depth_m: np.ndarray,
    floor_m: np.ndarray,
    workers: int | None,
) -> np.ndarray:
    """From the mean intensity over each cell's water, which stays finite at a caustic."""
    cell_m, block = depth_m[1], np.ptp(fan) / _BLOCKS

    def strengths(index: int) -> np.ndarray:
        angles = fan[0] + block * (index + np.linspace(0, 1, _TUBES_A_BLOCK + 1))
        return ray_kernel.spread(trace(angles), cell_m, len(depth_m))

    total = sum(fan_out(strengths, range(_BLOCKS), workers)) * block / _TUBES_A_BLOCK
    water_m = np.minimum(depth_m + cell_m / 2, floor_m[:, None]) - np.maximum(depth_m - cell_m / 2, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        loss_db = -10 * np.log10(total / (range_m[:, None] * water_m))
    return np.where(np.isfinite(loss_db) & (depth_m <= floor_m[:, None]), loss_db, math.nan)
