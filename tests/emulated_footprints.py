"""Compare the shipped footprint emulator with the particles. The tests and `benchmarks/` both use it."""

import itertools
from datetime import timedelta

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter
from weather_files import START

from farfield import footprint
from farfield.files.errors import InputError
from farfield.files.times import seconds_of, time_of
from farfield.footprint import levels
from farfield.footprint.cells import Cells
from farfield.footprint.frames import Frames
from farfield.footprint.options import INTERVAL_FACTOR, model_path
from farfield.footprint.pipeline.layout import packed, unpacked
from farfield.footprint.pipeline.scoring import likeness, patchy_flux, summary
from farfield.footprint.plume import gaussian_plume
from farfield.footprint.transport import Run, trace
from farfield.learning.model_file import read_card

# The hours that each file allows. The other real files lack what particles need.
REAL_FILES = {
    "gdas1_caribbean_20100211.arl": 24,
    "ngm_north_america_19951016.arl": 24,
    "wrf_allvars_20050921.nc": 6,
    "era5_full_alps_20250501.nc": 2,
}
_FLUX_AXES = {"lat": np.arange(38.85, 41.2, 0.1), "lon": np.arange(-101.45, -98.5, 0.1)}


def receptors_in(weather, hours, count):
    """At random places, times and heights in the middle half of a file, where its values are not missing."""
    random, grid, frames = np.random.default_rng(0), weather.grid, Frames(weather, "richardson")
    times_s = weather.known_times_s(-np.inf, np.inf)

    def draws():
        while True:
            place = grid.position_of(*(random.uniform(0.25, 0.75, 2) * (grid.rows - 1, grid.columns - 1)))
            time = time_of(random.uniform(times_s[0] + 3600 * hours, times_s[-1]) // 60 * 60)
            receptor = footprint.Receptor(*np.round(place, 3).tolist(), round(2 * 250 ** random.random()), time)
            try:
                trace(frames, receptor, Cells.around(*place, 16, 1), Run(1 / 60, 2))
            except InputError:
                continue
            yield receptor

    return [*itertools.islice(draws(), count)]


def wind_at(frames, receptor):
    """At 10 m, at the nearest node and time."""
    weather, time_s = frames.weather, seconds_of(receptor.time)
    row, column = weather.locate(receptor.latitude, receptor.longitude)
    window = weather.grid.window(row, row, column, column)
    nearest_s = min(weather.times_covering(time_s, time_s), key=lambda known_s: abs(known_s - time_s))
    frame = frames.get(nearest_s, window, window, levels.LOW_LEVELS)
    at = round(row) - window.row, round(column) - window.column
    u, v = frame.nodes[window.within(frame.window)][at][levels.SURFACE_FLOATS :][:2]
    return (u + 1j * v) * weather.grid.geometry(window).x_axis[at]


def compare(weather, receptors, hours):
    """Each method's scores, and the share of concentrations in the emulator's interval.

    The plume has the cut of training, but the scale that suits these very footprints.
    """
    card, frames = read_card(model_path(None)), Frames(weather, "richardson")
    size = card["ranges"]["cells"], card["ranges"]["cell_km"]
    scored, covered = {"emulator": [], "plume": [], "floor": []}, []
    emulated = footprint.predict_footprints(weather, receptors, hours=hours)
    for number, (receptor, result) in enumerate(zip(receptors, emulated, strict=True)):
        cells, flux = Cells.around(receptor.latitude, receptor.longitude, *size), patchy_flux(number, *size)
        truth, twin = (
            unpacked(packed(trace(frames, receptor, cells, Run(hours, seed=seed, summed=True)).layers[0]))
            for seed in (0, 1)
        )
        if truth.any():
            plume = gaussian_plume(np.array(wind_at(frames, receptor)), *size)
            feet = result.foot.values[0], plume * (plume > card["plume"]["cut"]), twin
            for method, foot in zip(scored, feet, strict=True):
                scored[method].append(likeness(foot, truth, flux))
            factor = result.attrs[INTERVAL_FACTOR]
            covered.append(1 / factor <= 1 + scored["emulator"][-1][3] <= factor)
    scored = {method: np.array(values) for method, values in scored.items()}
    scored["plume"][:, 2:] = (1 + scored["plume"][:, 2:]) / np.median(1 + scored["plume"][:, 2]) - 1
    return summary(scored, np.ones(len(covered), bool)), np.mean(covered)


def twin_errors(folder, days, hours_between, draws):
    """The RMS error of a city's steady flux: of the prior, and after inverting with particles and with the emulator.

    The observations come from those same particles, which favours them. Their noise is 0.5 ppm.
    """
    weather, random = footprint.GeneratedWeather(7), np.random.default_rng(0)
    times = [START + timedelta(hours=hour) for hour in range(0, 24 * days, hours_between)]
    towers = (40.0, -100.15, 30), (39.9, -99.8, 10), (40.25, -99.9, 100), (39.7, -100.3, 50)
    receptors = [footprint.Receptor(*tower, time) for time in times for tower in towers]
    feet = {
        "particles": footprint.compute_footprints(weather, receptors, (-101.5, -98.5, 38.8, 41.2, 0.01), summed=True),
        "emulator": footprint.predict_footprints(weather, receptors),
    }
    latitudes, longitudes = _FLUX_AXES.values()
    city = 1 + 9 * np.exp(-((latitudes[:, None] - 40.05) ** 2 + (longitudes + 99.95) ** 2) / 0.4**2)
    xr.DataArray(city, _FLUX_AXES, name="flux", attrs={"units": "umol m-2 s-1"}).to_netcdf(folder / "flux.nc")
    influence = np.array([each.foot[0].coarsen(lat=10, lon=10).sum().values.ravel() for each in feet["particles"]])
    rows = [(each.time, each.latitude, each.longitude, each.height_m) for each in receptors]
    table, errors = pd.DataFrame(rows, columns=["time", "latitude", "longitude", "height_m"]), []
    for _ in range(draws):
        change = gaussian_filter(random.standard_normal(city.shape), 1.5)
        truth = city * (1 + 0.4 * change / change.std())
        observed = 410 + influence @ truth.ravel() + 0.5 * random.standard_normal(len(receptors))
        table.assign(co2_ppm=observed, background=410).to_csv(folder / "observed.csv", index=False)
        settings = {"prior_error": 0.4, "correlation_km": 25}
        posteriors = (
            footprint.invert_fluxes(folder / "observed.csv", each, folder / "flux.nc", **settings | options)
            for options in ({"model_error": None}, {"model_error": 0.5})
            for each in feet.values()
        )
        fluxes = [city, *(each.posterior_flux.values for each in posteriors)]
        errors.append([((flux - truth) ** 2).mean() for flux in fluxes])
    return np.sqrt(np.mean(errors, axis=0))
