"""Horizontal vectors, such as winds."""

import numpy as np


def component_along(east: np.ndarray, north: np.ndarray, azimuth_deg: float | np.ndarray) -> np.ndarray:
    """The part of a horizontal vector that points towards an azimuth."""
    azimuth = np.radians(azimuth_deg)
    return east * np.sin(azimuth) + north * np.cos(azimuth)
