"""Paths on the WGS84 ellipsoid. Azimuths run clockwise from north."""

from dataclasses import dataclass
from typing import Any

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
        return _WGS84.a / 1000 * self.local_axes()[2]

    def local_axes(self) -> np.ndarray:
        """Earth-centred unit vectors as [east, north, up][point, xyz]."""
        latitude, longitude = np.radians(self.latitude), np.radians(self.longitude)
        east = np.stack([-np.sin(longitude), np.cos(longitude), np.zeros_like(longitude)], axis=1)
        up = np.stack([np.cos(latitude) * east[:, 1], -np.cos(latitude) * east[:, 0], np.sin(latitude)], axis=1)
        return np.stack([east, np.cross(up, east), up])


def towards(latitude: Any, longitude: Any, to_latitude: Any, to_longitude: Any) -> tuple[np.ndarray, np.ndarray]:
    """The azimuth at the first place, and the distance in km. The four are broadcast."""
    x, y, to_x, to_y = map(np.array, np.broadcast_arrays(longitude, latitude, to_longitude, to_latitude))
    azimuth_deg, _, distance_m = _WGS84.inv(x, y, to_x, to_y)
    return np.asarray(azimuth_deg), np.asarray(distance_m) / 1000


def offset_from(latitude: float, longitude: float, east_km: np.ndarray, north_km: np.ndarray) -> Track:
    """Points of the azimuthal equidistant plane round a place."""
    return follow_geodesic(latitude, longitude, np.degrees(np.arctan2(east_km, north_km)), np.hypot(east_km, north_km))


def on_plane_km(latitude: float, longitude: float, to_latitude: Any, to_longitude: Any) -> np.ndarray:
    """The reverse, as [east, north][point]."""
    azimuth_deg, distance_km = towards(latitude, longitude, to_latitude, to_longitude)
    return distance_km * np.array([np.sin(np.radians(azimuth_deg)), np.cos(np.radians(azimuth_deg))])


def ring_round(latitude: float, longitude: float, radius_km: float, count: int) -> Track:
    """The place itself, and then so many points evenly round it."""
    return follow_geodesic(
        latitude, longitude, np.arange(count + 1) * 360 / count, radius_km * np.sign(range(count + 1))
    )


def follow_geodesic(latitude: float, longitude: float, azimuth_deg: float | np.ndarray, ranges_km: np.ndarray) -> Track:
    same = np.ones(len(ranges_km))
    longitudes, latitudes, back_azimuths = _WGS84.fwd(
        longitude * same, latitude * same, azimuth_deg * same, np.asarray(ranges_km) * 1000.0
    )
    return Track(np.asarray(latitudes), np.asarray(longitudes), (np.asarray(back_azimuths) + 180) % 360)
