"""Steffen's (1990) monotone cubic between a profile's levels, as in ePape, and the solver's column built on it.

The column's kernel shares this file because numba's cache does not notice edits to imported functions.
"""

import numpy as np

from farfield.compiling import kernel


@kernel(error_model="numpy")
def slopes(levels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Derivatives at the levels for values[profile, level], limited so that the cubic never overshoots."""
    result = np.empty_like(values)
    for profile in range(values.shape[0]):
        result[profile, 0] = above = (values[profile, 1] - values[profile, 0]) / (levels[1] - levels[0])
        for i in range(1, levels.size - 1):
            lower_m, upper_m = levels[i] - levels[i - 1], levels[i + 1] - levels[i]
            below, above = above, (values[profile, i + 1] - values[profile, i]) / upper_m
            parabola = (below * upper_m + above * lower_m) / (lower_m + upper_m)
            limit = min(abs(below), abs(above), 0.5 * abs(parabola))
            result[profile, i] = (np.sign(below) + np.sign(above)) * limit
        result[profile, -1] = above
    return result


@kernel(fastmath={"contract"}, error_model="numpy")
def cubic(levels: np.ndarray, values: np.ndarray, slope: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[value, derivative][point] of one profile at rising points. Both are held beyond the end levels."""
    result = np.empty((2, points.size))
    i = 0
    for k in range(points.size):
        point = min(max(points[k], levels[0]), levels[-1])
        while point > levels[i + 1]:
            i += 1
        per_metre, rise = 1 / (levels[i + 1] - levels[i]), point - levels[i]
        secant, fraction = (values[i + 1] - values[i]) * per_metre, rise * per_metre
        second, third = 3 * secant - 2 * slope[i] - slope[i + 1], slope[i] + slope[i + 1] - 2 * secant
        result[0, k] = values[i] + rise * (slope[i] + fraction * (second + fraction * third))
        result[1, k] = slope[i] + fraction * (2 * second + 3 * fraction * third)
    return result


@kernel()
def resample(levels: np.ndarray, values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """values[profile, level] at rising points."""
    slope = slopes(levels, values)
    result = np.empty((values.shape[0], points.size))
    for profile in range(values.shape[0]):
        curve = cubic(levels, values[profile], slope[profile], points)
        for k in range(points.size):  # assigning an array takes seconds longer to compile
            result[profile, k] = curve[0, k]
    return result


@kernel(error_model="numpy")
def column_index(
    speed: tuple,
    density: tuple,
    absorption: tuple,
    nodes_m: np.ndarray,
    top_m: float,
    absorber: np.ndarray,
    omega: float,
    k0: float,
) -> tuple[np.ndarray, float]:
    """(k/k0)² − 1 at evenly spaced altitudes for the field p/√ρ, and ρ'/2ρ at the first.

    Each of the three profiles is (levels, values, slopes). `absorption` and `absorber` are in Np/m.
    Above `top_m` the air stays as it is there.
    """
    dz = nodes_m[1] - nodes_m[0]
    held_m = np.minimum(nodes_m, top_m)
    c, alpha = cubic(*speed, held_m)[0], cubic(*absorption, held_m)[0]
    # ρ'' jumps at every level, so take its mean over each cell, from ρ'/ρ at the cell's edges.
    edges_m = np.empty(nodes_m.size + 1)
    for i in range(edges_m.size):
        edges_m[i] = nodes_m[i - 1] + dz / 2 if i else nodes_m[0]
    rho = cubic(*density, np.minimum(edges_m, top_m))
    gradient = rho[1] / rho[0]
    index = np.empty(nodes_m.size, np.complex128)
    for i in range(nodes_m.size):
        stratification = (gradient[i + 1] - gradient[i]) / (2 * dz if i else dz)
        stratification -= (gradient[i + 1] + gradient[i]) ** 2 / 16
        k = complex(omega / c[i], alpha[i] + absorber[i])
        index[i] = (k * k + stratification) * k0**-2 - 1
    return index, gradient[0] / 2


@kernel(fastmath={"contract"}, error_model="numpy")
def resample_rows(levels: np.ndarray, values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`resample` in single precision, for very many rows: each point's weights are found once."""
    spacing, held = np.diff(levels), np.clip(points, levels[0], levels[-1])
    below = np.minimum(np.searchsorted(levels, held, side="right") - 1, len(levels) - 2)
    t = (held - levels[below]) / spacing[below]
    rise, start, end = t * t * (3 - 2 * t), t * (1 - t) ** 2 * spacing[below], t * t * (t - 1) * spacing[below]
    slope, result = slopes(levels, values), np.empty((len(values), len(points)), np.float32)
    for row in range(len(values)):
        value, gradient = values[row], slope[row]
        for k in range(len(points)):
            i, j = np.uint64(below[k]), np.uint64(below[k] + 1)
            result[row, k] = value[i] + rise[k] * (value[j] - value[i]) + start[k] * gradient[i] + end[k] * gradient[j]
    return result
