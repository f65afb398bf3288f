"""FootNet's Gaussian plume: the first guess at a footprint, from the wind at the receptor alone."""

import numpy as np

# FootNet's code counts a cell of 1/120 degree, about 1 km, as 1000 / 120² of its formula's metres.
_UNITS_A_KM = 1000 / 120**2


def gaussian_plume(wind: np.ndarray, cells: int, cell_km: float) -> np.ndarray:
    """For winds as east + i north, [..., row, column] on cells centred on the receptor. It is 0 downwind."""
    offsets = ((np.arange(cells) - (cells - 1) / 2) * cell_km * _UNITS_A_KM).astype(np.float32)
    wind = wind[..., None, None]
    speed = np.maximum(abs(wind), 0.1)
    turned = (offsets + 1j * offsets[:, None]) * -np.exp(-1j * np.angle(wind))
    upwind = turned.real > 1e-6
    width = np.clip(104 + 109 * (6 - speed) / 4, 104, 213) * (np.where(upwind, turned.real, 1) / 1000) ** 0.894
    return upwind * np.exp(-0.5 * np.minimum((turned.imag / width) ** 2, 160)) / (width * speed)


def wind_at_receptor(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """The mean of the four middle cells of [..., row, column]."""
    middle = slice(u.shape[-1] // 2 - 1, u.shape[-1] // 2 + 1)
    return (u[..., middle, middle] + 1j * v[..., middle, middle]).mean(axis=(-2, -1))
