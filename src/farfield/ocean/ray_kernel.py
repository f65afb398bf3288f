"""Trace rays exactly. Where speed is linear in depth a ray is a circle, whose angle has a sine linear in range."""

import math

import numpy as np

from farfield.compiling import kernel

DEPTH, TIME, SURFACE, FLOOR, STRENGTH = range(5)
_TINY_M = 1e-7
_MOST_STEPS_A_KM = 100_000
_FAINTEST_DB = 200.0


@kernel(error_model="numpy")
def _crossing_m(curvature: float, sine: float, cosine: float, gap_m: float, slope: float) -> float:
    """The range to the line that starts `gap_m` deeper and falls by `slope`, or infinity."""
    a, b = curvature * (1 + slope**2) / 2, slope * (curvature * gap_m + cosine) - sine
    c = gap_m * (curvature * gap_m / 2 + cosine)
    discriminant = b * b - 4 * a * c
    if discriminant < 0:
        return math.inf
    q = -(b + math.copysign(math.sqrt(discriminant), b)) / 2
    nearest = math.inf
    for root in (q / a, c / q):
        on_our_half = curvature * (gap_m + slope * root) + cosine > 0
        if _TINY_M < root < nearest and on_our_half:
            nearest = root
    return nearest


@kernel(error_model="numpy")
def trace(
    angles: np.ndarray,
    source_m: float,
    range_m: np.ndarray,
    profile_m: np.ndarray,
    levels_m: np.ndarray,
    speed: np.ndarray,
    absorption_db_m: np.ndarray,
    floor: np.ndarray,
    bounce_db: np.ndarray,
) -> np.ndarray:
    """As [quantity, ray, range], NaN once a ray has turned back or died out. `floor` is [range, depth][corner].

    `bounce_db` is [profile, grazing angle], evenly from 0 to 90°. A ray's strength is its squared pressure, times range
    and the depth that it is spread over, for a radian of launch angle.
    """
    found = np.full((5, len(angles), len(range_m)), np.nan)
    for ray, angle in enumerate(angles):
        r, z, time, loss_db, surfaces, floors = 0.0, source_m, 0.0, 0.0, 0, 0
        sine, profile, corner, written = math.sin(angle), 0, 0, 0
        z += 1e-3 * (abs(sine) < 1e-4)  # off the axis of a duct, which it would cross without end
        layer = min(int(np.searchsorted(levels_m, z, side="right")), len(levels_m) - 1) - 1
        source_speed = np.interp(z, levels_m, speed[0])
        for _ in range(int(_MOST_STEPS_A_KM * (1 + range_m[-1] / 1000))):
            top_m, bottom_m = levels_m[layer], levels_m[layer + 1]
            if z <= top_m and sine < 0:
                if layer:
                    layer -= 1
                else:
                    sine, surfaces = -sine, surfaces + 1
                continue
            if z >= bottom_m and sine > 0 and layer + 2 < len(levels_m):
                layer += 1
                continue
            gradient = (speed[profile, layer + 1] - speed[profile, layer]) / (bottom_m - top_m)
            c, cosine = speed[profile, layer] + gradient * (z - top_m), math.sqrt(1 - sine**2)
            curvature = gradient * cosine / c
            slope = (floor[1, corner + 1] - floor[1, corner]) / (floor[0, corner + 1] - floor[0, corner])
            clearance_m = floor[1, corner] + slope * (r - floor[0, corner]) - z
            if clearance_m < _TINY_M and sine > slope * cosine:
                grazing = math.asin(sine) - math.atan(slope)
                turned = math.atan(slope) - grazing
                if abs(turned) >= math.pi / 2 - 1e-3:
                    break
                place = min(grazing / (math.pi / 2), 1 - 1e-9) * (bounce_db.shape[1] - 1)
                below = int(place)
                loss_db += bounce_db[profile, below] + (place - below) * (
                    bounce_db[profile, below + 1] - bounce_db[profile, below]
                )
                sine, floors = math.sin(turned), floors + 1
                if loss_db > _FAINTEST_DB:
                    break
                continue

            next_profile_m = profile_m[profile + 1] if profile + 1 < len(profile_m) else math.inf
            stop_m = min(range_m[written], next_profile_m, floor[0, corner + 1])
            to_top, to_bottom = (
                _crossing_m(curvature, sine, cosine, top_m - z, 0),
                _crossing_m(curvature, sine, cosine, bottom_m - z, 0),
            )
            step_m = min(stop_m - r, to_top, to_bottom)
            if clearance_m - abs(slope) * step_m <= bottom_m - z:
                step_m = min(step_m, _crossing_m(curvature, sine, cosine, max(clearance_m, 0.0), slope))
            after = sine - curvature * step_m
            cosine_after = math.sqrt(1 - after**2)
            x = curvature * step_m / (1 - sine * after)
            took = cosine / c * step_m / (1 - sine * after) * (1 + x * x / 3 if abs(x) < 1e-3 else math.atanh(x) / x)
            z += step_m * (sine + after) / (cosine + cosine_after)
            z = top_m if z < top_m + _TINY_M else bottom_m if z > bottom_m - _TINY_M else z
            time, loss_db, sine = time + took, loss_db + absorption_db_m[profile, layer] * c * took, after
            r = stop_m if step_m == stop_m - r else r + step_m
            c = speed[profile, layer] + gradient * (z - top_m)
            if r >= range_m[written]:
                strength = math.cos(angle) / cosine_after * c / source_speed * 10 ** (-loss_db / 10)
                for quantity, value in enumerate((z, time, float(surfaces), float(floors), strength)):
                    found[quantity, ray, written] = value
                written += 1
                if written == len(range_m):
                    break
            corner += r >= floor[0, corner + 1]
            if r >= next_profile_m:  # Snell's law at a vertical boundary
                profile += 1
                sine *= np.interp(z, levels_m, speed[profile]) / c
                if abs(sine) >= 1:
                    break
    return found


@kernel()
def spread(found: np.ndarray, cell_m: float, cells: int) -> np.ndarray:
    """The strength in each [range, cell], from rays evenly spaced in angle. Cell k is centred k cells deep.

    Neighbours with the same reflections bound a tube, whose strength lies evenly between them.
    """
    sums = np.zeros((found.shape[2], cells + 1))
    for ray in range(found.shape[1] - 1):
        for at in range(found.shape[2]):
            one, other = found[:, ray, at], found[:, ray + 1, at]
            places = one[DEPTH] / cell_m + 0.5, other[DEPTH] / cell_m + 0.5
            top, bottom = min(places), max(places)
            if one[SURFACE] == other[SURFACE] and one[FLOOR] == other[FLOOR] and int(top) != int(bottom):
                density = (one[STRENGTH] + other[STRENGTH]) / 2 / (bottom - top)
                for cell in range(int(top), min(int(bottom), cells) + 1):
                    sums[at, cell] += density * (min(bottom, cell + 1) - max(top, cell))
                continue
            for place, strength in ((places[0], one[STRENGTH]), (places[1], other[STRENGTH])):
                if strength > 0:
                    sums[at, min(int(place), cells)] += strength / 2
    return sums[:, :cells]
