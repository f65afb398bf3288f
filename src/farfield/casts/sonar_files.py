"""Write a merged profile for a sonar or its processing: Kongsberg's asvp and CARIS's svp."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import xarray as xr

from farfield.casts import leroy
from farfield.casts.options import DEEPEST_M
from farfield.files.atomic import write_text

_ABYSS_C, _ABYSS_SALINITY = np.array([[2.5], [34.7]])


def write_asvp(target: str | Path, profile: xr.Dataset) -> None:
    """Kongsberg's sonars want a profile to 12,000 m. Unless a greatest depth was asked for, one last point gives it."""
    depth_m, speed_m_s = profile.depth_m.values, profile.sound_speed_m_s.values
    if json.loads(profile.config)["max_depth_m"] is None and depth_m[-1] < DEEPEST_M:
        depth_m = np.append(depth_m, DEEPEST_M)
        speed_m_s = np.append(
            speed_m_s, leroy.sound_speed_m_s(_ABYSS_C, _ABYSS_SALINITY, depth_m[-1], profile.latitude)
        )
    place = f"{_time(profile):%Y%m%d%H%M} {profile.latitude:.8f} {_longitude(profile):.8f}"
    _write(target, f"( SoundVelocity 1.0 0 {place} -1 0 0 Farfield P {len(depth_m):04d} )", depth_m, speed_m_s)


def write_svp(target: str | Path, profile: xr.Dataset) -> None:
    place = f"{_time(profile):%Y-%j %H:%M:%S} {_sexagesimal(profile.latitude)} {_sexagesimal(_longitude(profile))}"
    header = f"[SVP_VERSION_2]\n{' '.join(Path(target).name.split())}\nSection {place}"
    _write(target, header, profile.depth_m.values, profile.sound_speed_m_s.values)


def _write(target: str | Path, header: str, depth_m: np.ndarray, speed_m_s: np.ndarray) -> None:
    """Levels are at least 5 cm apart, so rounding repeats no depth, which a sonar would refuse."""
    write_text(Path(target), "\n".join([header, *map("{:.2f} {:.2f}".format, depth_m, speed_m_s, strict=True), ""]))


def _time(profile: xr.Dataset) -> datetime:
    return datetime.fromisoformat(profile.time)


def _longitude(profile: xr.Dataset) -> float:
    return (profile.longitude + 180) % 360 - 180


def _sexagesimal(degrees: float) -> str:
    minutes, centiseconds = divmod(round(abs(degrees) * 360_000), 6000)
    return f"{'-' * (degrees < 0)}{minutes // 60:02d}:{minutes % 60:02d}:{centiseconds / 100:05.2f}"
