"""The outlines of credible regions, and GeoJSON of them."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from farfield.earth.geodesics import Track
from farfield.locate.options import LEVELS
from farfield.locate.posterior import Posterior
from farfield.locate.sources import Sources


def outlines(posterior: Posterior, level: float) -> list[list[Track]]:
    """Polygons, each its outer ring, anticlockwise, and then its holes."""
    near = posterior.level < 0.9999
    corner = posterior.indices[near].min(axis=0) - 1
    east, north = (posterior.indices[near] - corner).T
    grid = np.ones((north.max() + 2, east.max() + 2), np.float32)
    grid[north, east] = posterior.level[near]
    polygons = zip(*contour_generator(z=grid, fill_type="OuterOffset").filled(-1, level), strict=True)
    return [
        [posterior.track((ring + corner).T) for ring in np.split(points, starts[1:-1])] for points, starts in polygons
    ]


def geojson(sources: Sources) -> dict[str, Any]:
    features = []
    for number, event in enumerate(sources.events, start=1):
        facts = event.described()
        about = {key: facts[key] for key in ("origin_time", "bounded")}
        features.append(
            _feature("Point", [facts["longitude"], facts["latitude"]], kind="source", event=number, **about)
        )
        for level in LEVELS:
            polygons = [
                [_ring(ring, event.longitude) for ring in polygon] for polygon in outlines(event.posterior, level)
            ]
            area_km2 = facts[f"area_{100 * level:.0f}_km2"]
            features.append(
                _feature("MultiPolygon", polygons, kind="region", event=number, level=level, area_km2=area_km2)
            )
        for array in facts["arrays"]:
            features.append(
                _feature("Point", [array.pop("longitude"), array.pop("latitude")], kind="array", event=number, **array)
            )
    return {"type": "FeatureCollection", "features": features}


def _feature(shape: str, coordinates: list, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "geometry": {"type": shape, "coordinates": coordinates}, "properties": properties}


def _ring(ring: Track, near_longitude: float) -> list[list[float]]:
    """Longitudes run on across the date line. A ring round a pole is closed along it."""
    longitude = np.unwrap(np.append(near_longitude, ring.longitude), period=360)[1:]
    points = np.stack([longitude, ring.latitude], axis=1)
    if abs(longitude[-1] - longitude[0]) > 180:
        pole = np.copysign(90, ring.latitude.mean())
        points = np.vstack([points, [longitude[-1], pole], [longitude[0], pole], points[0]])
    return points.round(5).tolist()
