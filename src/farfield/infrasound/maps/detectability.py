"""`detectability`: the smallest explosion that a network would detect."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from farfield.earth.geodesics import Track
from farfield.factory.fanout import fan_out
from farfield.factory.seeds import random_stream
from farfield.files.errors import InputError, require_between
from farfield.files.provenance import provenance
from farfield.infrasound.emulator.prediction import open_model
from farfield.infrasound.ensemble import days_of
from farfield.infrasound.maps import options
from farfield.infrasound.maps import stations as networks
from farfield.infrasound.maps.blast import CHEMICAL_SHARE, duration_db, source_energy_db
from farfield.infrasound.maps.reception import Reception
from farfield.infrasound.maps.threshold import LOG_TONNES, Criterion, thresholds
from farfield.infrasound.options import FREQUENCY_LIMITS_HZ, STORED_RANGE_STEP_KM, WEATHER_MEMBERS
from farfield.infrasound.results import number_axis
from farfield.infrasound.weather.columns import Weather
from farfield.learning.coverage import NOMINAL
from farfield.learning.inference import torch_threads

_MOST_CELLS, _MOST_MEMBERS, _MOST_FREQUENCIES = 1_100_000, 100, 10
_MOST_BYTES, _CELLS_A_TASK = 2.5e9, 500


def detectability(
    weather: Weather,
    stations: str | Path | Sequence[networks.Station],
    *,
    region: Sequence[float] = options.GLOBE,
    step_deg: float = 1.0,
    range_km: float | None = None,
    noise: str | Path | None = None,
    noise_curve: str | None = None,
    noise_sd_db: float = options.NOISE_SD_DB,
    snr_db: float = 0.0,
    least_stations: int = options.LEAST_STATIONS,
    probability: float = options.PROBABILITY,
    explosive: options.Explosive = "chemical",
    without: Sequence[str] = (),
    frequency_hz: float | Sequence[float] = options.FREQUENCIES_HZ,
    members: int = WEATHER_MEMBERS,
    seed: int = 0,
    model: str | Path | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> xr.Dataset:
    """The yield in tonnes of TNT, on the ground, that `least_stations` detect with a `probability`, at each cell.

    Parameters
    ----------
    weather : from `read_weather`, or `SeasonalWeather(date)`.
    stations : a table's path, or a list of `Station`.
    region : the outer edges: west, east, south and north.
    range_km : stations farther than this from a cell hear nothing. By default the model's whole range.
    noise, noise_curve, noise_sd_db : a table of median noise, the curve for stations with none of their own, and how
        much a station's noise varies about it.
    snr_db : by how much the signal must exceed the noise.
    without : the stations that drop out. By default, at each cell, the one whose loss costs most.
    members, seed : realisations of what the weather leaves unknown. The probability is over them too, and the
        interval is that of their own yields.
    """
    if not isinstance(weather, Weather):
        raise InputError("the weather is not one; give read_weather(paths) or SeasonalWeather(date), without `.at`")
    if isinstance(stations, str | Path):
        stations = networks.read_stations(stations)
    networks.require_distinct(stations, "the stations")
    require_between("the number of stations that must detect", least_stations, 1, len(stations))
    require_between("the probability", probability, 0.01, 0.999)
    require_between("the noise's standard deviation", noise_sd_db, 0, 30, "dB")
    require_between("the signal-to-noise ratio", snr_db, -40, 60, "dB")
    require_between("the number of members", members, 1, _MOST_MEMBERS)
    if explosive not in CHEMICAL_SHARE:
        raise InputError(f"the explosive is {explosive!r}; choose chemical or nuclear")
    frequencies, emulator = number_axis("frequency", frequency_hz, *FREQUENCY_LIMITS_HZ, "Hz"), open_model(model)
    require_between("the number of frequencies", len(frequencies), 1, _MOST_FREQUENCIES)
    range_km = emulator.range_km if range_km is None else range_km
    require_between("the range", range_km, STORED_RANGE_STEP_KM, emulator.range_km, "km")
    emulator.require_within(frequencies, range_km)
    dropped, axes = _dropped(stations, without), _cell_centres(region, step_deg, len(stations))
    heard_db = networks.noise_db(stations, frequencies, noise, noise_curve) + snr_db
    source_db = source_energy_db(CHEMICAL_SHARE[explosive] * 10 ** LOG_TONNES[:, None], np.array(frequencies))

    latitude, longitude = (each.ravel() for each in np.meshgrid(*axes.values(), indexing="ij"))
    places = Track(latitude, longitude, 0 * latitude)
    weather.require_cover(places)
    up = places.local_axes()[2]
    receptions = [
        Reception(weather.at(each.latitude, each.longitude), places, up, emulator, range_km) for each in stations
    ]
    cell = np.concatenate([each.cells for each in receptions])
    if (size := 4 * members * len(cell) * len(frequencies)) > _MOST_BYTES:
        limit = f"{size / 1e9:.1f} GB, over the limit of {_MOST_BYTES / 1e9:g}"
        raise InputError(f"the map would take {limit}; widen the step, shorten the range, or split the region")
    order, counts = np.argsort(cell, kind="stable"), [len(each.cells) for each in receptions]
    pairs = np.split(np.argsort(order), np.cumsum(counts)[:-1])  # each station's, when they run cell by cell
    needed, finished = np.empty((members, len(cell), 2, len(frequencies)), np.float16), count(1)  # good to 0.06 dB
    days = days_of(weather, members, seed)

    def receive(index: int) -> None:
        reception = receptions[index]
        randoms = [random_stream(seed, "waves", stations[index].code, member) for member in range(members)]
        noise_db = heard_db[index] + duration_db(reception.range_km)[:, None]
        for own, (loss_db, sd_db) in zip(needed, reception.losses_db(frequencies, days, randoms), strict=False):
            own[pairs[index]] = np.stack([loss_db + noise_db, 1 / np.hypot(sd_db, noise_sd_db).clip(0.1)], axis=1)
        if progress is not None:
            progress(next(finished), len(stations))

    with torch_threads(1):
        fan_out(receive, range(len(stations)), workers)

    first_pair = np.searchsorted(cell[order], np.arange(len(latitude) + 1))
    station = np.repeat(np.arange(len(stations)), counts)[order]
    criterion = Criterion(source_db, int(least_stations), float(probability))
    parts = [first_pair[first : first + _CELLS_A_TASK + 1] for first in range(0, len(latitude), _CELLS_A_TASK)]

    def search(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = slice(part[0], part[-1])
        return thresholds(part - part[0], station[own], needed[:, own].astype(np.float32), criterion, dropped)

    found = fan_out(search, parts, workers)
    log_t, critical = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
    result = _summary(log_t, critical, axes, stations, explosive, bool(without))
    settings: dict[str, Any] = {"least_stations": least_stations, "probability": probability, "explosive": explosive}
    settings |= {"noise": Path(noise).name if noise else None, "noise_curve": noise_curve, "noise_sd_db": noise_sd_db}
    settings |= {"snr_db": snr_db, "frequencies_hz": frequencies, "without": [*without], "members": members}
    spread = "large-scale perturbations and gravity waves" if weather.stands_in else "gravity waves"
    remarks = [weather.caveat, f"Over {members} members with synthetic {spread}."]
    remarks += [f"Only stations within {range_km:g} km count."]
    remarks += [networks.noise_remark(stations, noise, noise_curve)]
    return result.assign_attrs(
        provenance(
            f"Smallest detectable {explosive} explosion",
            settings | {"model": emulator.name, "seed": seed, "range_km": range_km},
        ),
        atmosphere=f"{weather.name} on {weather.time:%Y-%m-%dT%H:%M}",
        comment=" ".join(filter(None, remarks)),
    )


def _dropped(stations: Sequence[networks.Station], without: Sequence[str]) -> np.ndarray:
    codes = [station.code.upper() for station in stations]
    for code in without:
        if code.upper() not in codes:
            raise InputError(f"no station is called {code!r}; drop one of the table's, such as {stations[0].code}")
    return np.isin(codes, [code.upper() for code in without])


def _cell_centres(region: Sequence[float], step_deg: float, stations: int) -> dict[str, np.ndarray]:
    west, east, south, north = region
    require_between("the grid's step", step_deg, 0.01, 90, "degrees")
    if not (-90 <= south < north <= 90 and -180 <= west <= 360 and -180 <= east <= 360 and 0 < abs(east - west) <= 360):
        raise InputError(
            f"the region is {west:g} {east:g} {south:g} {north:g}; give its west, east, south and north edges, "
            "with south below north"
        )
    spans = {"latitude": (south, north), "longitude": (west, east + 360 * (east < west))}
    counts = [max(round((high - low) / step_deg), 1) for low, high in spans.values()]
    cells, most = counts[0] * counts[1], min(_MOST_CELLS, options.MOST_PAIRS // stations)
    if cells > most:
        raise InputError(
            f"the map has {cells:,} cells, over the limit of {most:,} for {stations} stations; widen the step"
        )
    return {
        name: np.round(low + (high - low) * (np.arange(size) + 0.5) / size, 8)
        for (name, (low, high)), size in zip(spans.items(), counts, strict=True)
    }


def _summary(
    log_t: np.ndarray,
    critical: np.ndarray,
    axes: dict[str, np.ndarray],
    stations: Sequence[networks.Station],
    explosive: str,
    named: bool,
) -> xr.Dataset:
    """The interval's ends are members' own yields, as some may be infinite."""
    (whole_t, without_t), ranked = 10 ** log_t[:2], 10 ** np.sort(log_t[2:], axis=0)
    tail = max(int((1 - NOMINAL) / 2 * (len(ranked) + 1) + 1e-9) - 1, 0)
    with np.errstate(invalid="ignore"):
        factor = without_t / whole_t
    lost = "the named stations" if named else "the station that matters most"
    variables = {
        "yield_t": (whole_t, f"smallest {explosive} yield detected, as TNT on the ground; inf if none is", "t"),
        "yield_low_t": (ranked[tail], "lower end of the 90 % interval of that yield on a known day", "t"),
        "yield_high_t": (ranked[-1 - tail], "its upper end", "t"),
        "yield_without_t": (without_t, f"smallest yield detected without {lost}", "t"),
        "dropout_factor": (factor, f"rise in that yield without {lost}", "1"),
    }
    if not named:
        variables["critical_station"] = critical, "index of the station whose loss costs most; -1 for none", "1"
    shape = [len(axis) for axis in axes.values()]
    result = xr.Dataset(
        {
            name: ([*axes], each.reshape(shape), {"long_name": meaning, "units": unit})
            for name, (each, meaning, unit) in variables.items()
        }
    )
    result.coords["station"] = np.array([each.code for each in stations], object)
    for name, unit in (("latitude", "degrees_north"), ("longitude", "degrees_east")):
        result.coords[name] = name, axes[name], {"standard_name": name, "units": unit}
        result[f"station_{name}"] = "station", [getattr(each, name) for each in stations], {"units": unit}
    return result


def yield_over_area(yield_t: xr.DataArray, percents: Sequence[float]) -> np.ndarray:
    """The yield that is detected over each percentage of a map's area."""
    area = np.cos(np.radians(yield_t.latitude)).broadcast_like(yield_t).transpose(*yield_t.dims)
    return np.percentile(yield_t.values.ravel(), percents, weights=area.values.ravel(), method="inverted_cdf")
