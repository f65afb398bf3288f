"""A twin experiment: two towers on generated weather, a city's daily cycle of flux, and a biased background."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
import xarray as xr
from weather_files import START

from farfield import footprint

GRID = (-101.0, -99.0, 39.2, 40.8, 0.05)
TOWERS = ((40.0, -100.15), (39.9, -99.8), (40.25, -99.9))
LATITUDES, LONGITUDES = np.arange(39.25, 40.8, 0.1), np.arange(-100.95, -99, 0.1)
BACKGROUND_PPM, NOISE_PPM = 410.0, 0.5
PRIOR_ERROR, CORRELATION_KM, OFFSET_ERROR_PPM = 0.4, 25.0, 2.0


@dataclass
class Twin:
    """`influence` is [observation, cell]: what each cell's prior flux adds, worked out without the product's code."""

    receptors: list
    footprints: list
    flux: xr.DataArray
    influence: np.ndarray

    def observe(self, path, scaling, bias_ppm, random):
        values = (
            BACKGROUND_PPM
            + bias_ppm
            + self.influence @ scaling.ravel()
            + NOISE_PPM * random.standard_normal(len(self.receptors))
        )
        rows = [(each.time, each.latitude, each.longitude, each.height_m) for each in self.receptors]
        table = pd.DataFrame(rows, columns=["time", "latitude", "longitude", "height_m"])
        table.assign(co2_ppm=values, background=BACKGROUND_PPM).to_csv(path, index=False)
        return path

    def invert(self, observations, flux_path, **options):
        settings = {"prior_error": PRIOR_ERROR, "correlation_km": CORRELATION_KM, "model_error": NOISE_PPM}
        return footprint.invert_fluxes(
            observations, self.footprints, flux_path, **settings | {"offset_error": OFFSET_ERROR_PPM} | options
        )


def build_twin(days=6, hours_between=3, hours=8, particles=200):
    times = [START + timedelta(hours=hour) for hour in range(24, 24 * (days + 1), hours_between)]
    receptors = [footprint.Receptor(*tower, 30, time) for time in times for tower in TOWERS]
    feet = footprint.compute_footprints(footprint.GeneratedWeather(), receptors, GRID, hours=hours, particles=particles)
    flux_times = pd.date_range(START, periods=24 * (days + 1), freq="h")
    city = 1 + 9 * np.exp(-((LATITUDES[:, None] - 40.05) ** 2 + (LONGITUDES + 99.95) ** 2) / 0.3**2)
    cycle = 1 + 0.8 * np.sin(2 * np.pi * (flux_times.hour.values - 12) / 24)
    axes = {"time": flux_times, "lat": LATITUDES, "lon": LONGITUDES}
    flux = xr.DataArray(cycle[:, None, None] * city, axes, name="flux", attrs={"units": "umol m-2 s-1"})
    influence = [
        (each.foot.coarsen(lat=2, lon=2).sum().values * flux.sel(time=each.time).values).sum(axis=0).ravel()
        for each in feet
    ]
    return Twin(receptors, feet, flux, np.array(influence))


def prior_covariance():
    """From great-circle distances, independently of the inversion's FFT."""
    latitude, longitude = np.radians(np.meshgrid(LATITUDES, LONGITUDES, indexing="ij")).reshape(2, -1)
    points = np.array([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)])
    return np.exp(-6371.2 * np.linalg.norm(points[:, :, None] - points[:, None], axis=0) / CORRELATION_KM)


def coverage_over_draws(twin, folder, draws):
    """The shares of all cells, of well-seen cells, of whole-map totals and of offsets in their 90 % intervals."""
    random, root = np.random.default_rng(0), np.linalg.cholesky(prior_covariance())
    twin.flux.to_netcdf(folder / "flux.nc")
    hits = []
    for _ in range(draws):
        scaling = 1 + PRIOR_ERROR * (root @ random.standard_normal(len(root))).reshape(twin.flux.shape[1:])
        bias_ppm = OFFSET_ERROR_PPM * random.standard_normal()
        result = twin.invert(twin.observe(folder / "drawn.csv", scaling, bias_ppm, random), folder / "flux.nc")
        cells = (abs(result.posterior_flux - scaling * result.prior_flux) < 1.645 * result.posterior_flux_sd).values
        shares = result.prior_flux * np.cos(np.radians(result.lat))
        total = result.prior_total[0] * (shares * scaling).sum() / shares.sum()
        hits.append(
            (
                cells.mean(),
                cells[(result.posterior_flux_sd < 0.7 * result.prior_flux_sd).values].mean(),
                abs(result.posterior_total[0] - total) < 1.645 * result.posterior_total_sd[0],
                abs(result.background_offset - bias_ppm) < 1.645 * result.background_offset_sd,
            )
        )
    return np.mean(hits, axis=0)


def known_change(twin, folder, city_scaling=0.7, bias_ppm=3.0):
    """Invert for a city whose flux has changed. Returns the result, whose second region is the city."""
    inside = (abs(LATITUDES[:, None] - 40.1) < 0.3) & (abs(LONGITUDES + 99.9) < 0.3)
    (folder / "regions.csv").write_text("name,west,east,south,north\ncity,-100.2,-99.6,39.8,40.4\n")
    twin.flux.to_netcdf(folder / "flux.nc")
    observations = twin.observe(
        folder / "obs.csv", np.where(inside, city_scaling, 1), bias_ppm, np.random.default_rng(1)
    )
    return twin.invert(observations, folder / "flux.nc", regions=folder / "regions.csv")
