"""`loss_map`: smoothed TL all round a source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import xarray as xr

from farfield.earth.geodesics import follow_geodesic
from farfield.earth.places import require_place
from farfield.files.errors import InputError, require_between
from farfield.files.provenance import provenance
from farfield.infrasound.atmosphere import Atmosphere
from farfield.infrasound.ensemble import Ensemble, central_range
from farfield.infrasound.maps.options import Method
from farfield.infrasound.options import STORED_RANGE_STEP_KM, USUAL_RANGE_KM
from farfield.infrasound.results import as_asked, as_atmosphere, described
from farfield.infrasound.transmission import transmission_loss
from farfield.infrasound.weather.columns import PlacedAir

_SMOOTHED = "80-km mean of the loss re the free field at 1 km, capped at 100 dB"
_DESCRIPTIONS = {
    "latitude": ("latitude", "degrees_north"),
    "longitude": ("longitude", "degrees_east"),
    "tl_db": (_SMOOTHED, "dB"),
    "tl_low_db": ("lower end of the 90 % interval", "dB"),
    "tl_high_db": ("upper end of the 90 % interval", "dB"),
    "solver_tl_db": (f"{_SMOOTHED}, by the solver", "dB"),
    "difference_db": ("the emulator's loss less the solver's", "dB"),
}


def loss_map(
    atmosphere: Atmosphere | str | Path,
    frequency_hz: float | Sequence[float],
    range_km: float = USUAL_RANGE_KM,
    *,
    place: tuple[float, float] | None = None,
    method: Method = "emulator",
    azimuth_step_deg: float = 1.0,
    model: str | Path | None = None,
    members: int = 0,
    seed: int = 0,
    weather_spread: bool = True,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> xr.Dataset:
    """On azimuths and ranges, with each point's latitude and longitude.

    `place` is the source's latitude and longitude, for a profile, which has none. The solver has an interval only
    with `members`. The other arguments are those of `predict`.
    """
    if method not in get_args(Method):
        raise InputError(f"the method is {method!r}; choose one of {', '.join(get_args(Method))}")
    atmosphere = as_atmosphere(atmosphere)
    place = (atmosphere.latitude, atmosphere.longitude) if isinstance(atmosphere, PlacedAir) else place
    if place is None:
        raise InputError(f"{atmosphere.name}: a map needs the source's place; give --lat and --lon (place)")
    require_place(*place)
    require_between("the azimuth step", azimuth_step_deg, 0.1, 90, "degrees")
    require_between("the range", range_km, 2 * STORED_RANGE_STEP_KM, 20_000, "km")
    azimuths = np.linspace(0, 360, round(360 / azimuth_step_deg), endpoint=False).tolist()
    job = atmosphere, azimuths, np.ravel(frequency_hz).tolist(), range_km
    running: dict[str, Any] = {"workers": workers, "progress": progress}
    ensemble = Ensemble.round(atmosphere, members, seed, weather_spread and (members > 0 or method != "solver"))
    if method == "solver":
        result = _solved(*job, ensemble, seed, **running)
    else:
        from farfield.infrasound.emulator.prediction import predict  # torch, which the solver is spared

        result = predict(*job, model=model, members=members, seed=seed, weather_spread=weather_spread, **running)
    if method == "both":
        solved = _solved(*job, ensemble, seed, **running).tl_db
        result = result.assign(solver_tl_db=solved, difference_db=result.tl_db - solved)
    azimuth_deg, distance_km = np.meshgrid(azimuths, result.range_km, indexing="ij")
    track = follow_geodesic(*place, azimuth_deg.ravel(), distance_km.ravel())
    for name in ("latitude", "longitude"):
        result.coords[name] = ("azimuth_deg", "range_km"), getattr(track, name).reshape(azimuth_deg.shape)
    settings: dict[str, Any] = {"method": method, "latitude": place[0], "longitude": place[1], "range_km": range_km}
    settings |= {"members": len(ensemble.days), "seed": seed} if ensemble.days else {}
    settings |= {} if method == "solver" else {"model": str(model or "shipped")}
    result.attrs = provenance("Map of smoothed infrasound transmission loss", settings)
    return as_asked(described(result, atmosphere, [ensemble.remark], _DESCRIPTIONS), azimuths, frequency_hz)


def _solved(
    atmosphere: Atmosphere,
    azimuths: list[float],
    frequencies: list[float],
    range_km: float,
    ensemble: Ensemble,
    seed: int,
    **running: Any,
) -> xr.Dataset:
    def smoothed(air: Atmosphere, **waves: Any) -> xr.DataArray:
        options: dict[str, Any] = waves | running | {"range_step_km": STORED_RANGE_STEP_KM}
        return transmission_loss(air, azimuths, frequencies, range_km, **options).smoothed_tl_db

    if not ensemble.has_waves:
        return xr.Dataset({"tl_db": smoothed(atmosphere)})
    airs = [replace(atmosphere, day=day) if day else atmosphere for day in ensemble.days]  # type: ignore[type-var]
    runs = [smoothed(air, members=1, seed=seed * len(airs) + member) for member, air in enumerate(airs)]
    values = np.mean(runs, axis=0), *central_range(np.array(runs)).astype(np.float32)
    return xr.Dataset(
        {name: runs[0].copy(data=each) for name, each in zip(("tl_db", "tl_low_db", "tl_high_db"), values, strict=True)}
    )
