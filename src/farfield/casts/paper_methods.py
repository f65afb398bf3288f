"""The three merges of Boulton et al.: append, McHugh's decaying shift, and multi-fidelity Gaussian processes."""

import numpy as np
from scipy.linalg import eigh

from farfield.casts.anomaly import Binned
from farfield.casts.atlas import Column

SHIFT_M = 300.0  # the best on real casts cut at 760 m
_PROBE_FIDELITY_C, _LEAST_ATLAS_FIDELITY_C = 0.1, 0.05
_ATLAS_STEP_M, _MOST_POINTS = 20.0, 150
_LENGTHS_M, _NOISE_SHARES = 12.5 * 2.0 ** np.arange(8), 10.0 ** np.arange(-7, 0.1, 0.5)


def appended(column: Column, depth_m: np.ndarray, temperature_c: np.ndarray, decay_m: float = 0) -> np.ndarray:
    """With `decay_m`, the step at the cast's end is spread below it."""
    z = column.depth_m
    step_c = temperature_c[-1] - np.interp(depth_m[-1], z, column.temperature_c)
    shift_c = step_c * np.exp(-np.maximum(z - depth_m[-1], 0) / decay_m) if decay_m else 0
    return np.where(z <= depth_m[-1], np.interp(z, depth_m, temperature_c), column.temperature_c + shift_c)


def multi_fidelity(column: Column, depth_m: np.ndarray, temperature_c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and its variance: a process for each source, weighted by its own variance and its source's."""
    z = column.depth_m
    probe = Binned.of(np.linspace(depth_m[0], depth_m[-1], _MOST_POINTS), depth_m, temperature_c)
    atlas_m = np.linspace(0, z[-1], min(round(z[-1] / _ATLAS_STEP_M) + 2, _MOST_POINTS))
    means, variances = np.swapaxes(
        [_process(probe.depth_m, probe.values, z), _process(atlas_m, np.interp(atlas_m, z, column.temperature_c), z)],
        0,
        1,
    )
    variances[0] += _PROBE_FIDELITY_C**2
    variances[1] += np.maximum(column.months_c.std(axis=0), _LEAST_ATLAS_FIDELITY_C) ** 2
    weight = (1 / variances).sum(axis=0)
    return (means / variances).sum(axis=0) / weight, 1 / weight


def _process(depth_m: np.ndarray, values: np.ndarray, at_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matérn 5/2, with the likeliest length and noise of a grid. The likeliest variance has a closed form."""

    def kernel(rows_m: np.ndarray, length_m: float) -> np.ndarray:
        e = 5**0.5 * abs(rows_m[:, None] - depth_m) / length_m
        return (1 + e + e**2 / 3) * np.exp(-e)

    fits = []
    for length_m in _LENGTHS_M:
        spectrum, modes = eigh(kernel(depth_m, length_m), driver="evd")
        noisy, projected = spectrum.clip(0) + _NOISE_SHARES[:, None], (values - values.mean()) @ modes
        scale = np.maximum((projected**2 / noisy).mean(axis=1), 1e-6)
        costs = np.log(scale) + np.log(noisy).mean(axis=1)
        best = costs.argmin()
        fits.append((costs[best], length_m, modes, projected, noisy[best], scale[best]))
    _, length_m, modes, projected, noisy, scale = min(fits, key=lambda fit: fit[0])
    across = kernel(at_m, length_m) @ modes
    return values.mean() + across @ (projected / noisy), scale * np.maximum(1 - across**2 @ (1 / noisy), 0)
