"""Paths on the WGS84 ellipsoid. Azimuths run clockwise from north."""

from dataclasses import dataclass

import numpy as np
from pyproj import Geod

_WGS84 = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Track:
    """Points along a geodesic, with the direction of travel at each."""

    latitude: np.ndarray
    longitude: np.ndarray
    heading_deg: np.ndarray

    def positions_km(self) -> np.ndarray:
        """Earth-centred coordinates on a sphere, as [point, xyz]."""
        latitude, longitude = np.radians(self.latitude), np.radians(self.longitude)
        directions = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
        return _WGS84.a / 1000 * np.stack(directions, axis=1)


def follow_geodesic(latitude: float, longitude: float, azimuth_deg: float, ranges_km: np.ndarray) -> Track:
    same = np.ones(len(ranges_km))
    longitudes, latitudes, back_azimuths = _WGS84.fwd(
        longitude * same, latitude * same, azimuth_deg * same, np.asarray(ranges_km) * 1000.0
    )
    return Track(np.asarray(latitudes), np.asarray(longitudes), (np.asarray(back_azimuths) + 180) % 360)
