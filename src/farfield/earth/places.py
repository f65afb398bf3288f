"""Names and layouts of points on the globe."""

import math
from typing import Any

from farfield.files.errors import require_between

# The other headings that users' tables give these columns.
PLACE_COLUMNS = {
    "latitude": ("lat", "lati", "latitude_deg", "lat_deg"),
    "longitude": ("lon", "long", "lng", "longitude_deg", "lon_deg"),
}

# The plastic number's powers spread points over a square more evenly than any other such steps known.
_SEQUENCE_STEPS = (0.7548776662466927, 0.5698402909980532)


def require_place(latitude: float, longitude: float, whose: str = "the") -> None:
    require_between(f"{whose} latitude", latitude, -90, 90, "degrees")
    require_between(f"{whose} longitude", longitude, -180, 360, "degrees")


def place_name(latitude: float, longitude: float) -> str:
    """The same for either spelling of a longitude, such as 45N 30.5W."""
    latitude, longitude = round(latitude, 4), round((longitude + 180) % 360 - 180, 4)
    return f"{abs(latitude):.7g}{'S' if latitude < 0 else 'N'} {abs(longitude):.7g}{'W' if longitude < 0 else 'E'}"


def longitude_near(longitude: Any, near: Any) -> Any:
    """The spelling of a longitude, or of an array of them, that is within 180 degrees of another."""
    return longitude - 360 * ((longitude - near + 180) // 360)


def sequence_point(index: int) -> tuple[float, float]:
    """Latitude and longitude in an endless sequence, any first part of which covers the globe evenly."""
    up, around = ((0.5 + step * (index + 1)) % 1 for step in _SEQUENCE_STEPS)
    return round(math.degrees(math.asin(2 * up - 1)), 3), round(360 * around - 180, 3)


def grid_shape(step_deg: float) -> tuple[int, int]:
    return round(180 / step_deg), round(360 / step_deg)


def grid_point(index: int, step_deg: float) -> tuple[float, float]:
    """Latitude and longitude on a regular grid that leaves out the poles, row by row from the south."""
    rows, columns = grid_shape(step_deg)
    row, column = divmod(index, columns)
    return (row + 0.5) * 180 / rows - 90, column * 360 / columns - 180
