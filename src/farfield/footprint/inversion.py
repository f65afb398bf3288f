"""Posterior fluxes from observations, their footprints and a prior flux map."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from farfield.files.errors import InputError, require_between
from farfield.files.provenance import provenance
from farfield.footprint.background import background_ppm
from farfield.footprint.forward import (
    FluxFile,
    Footprints,
    Progress,
    Response,
    read_footprints,
    receptor_table,
    respond,
)
from farfield.footprint.gaussian import Posterior, estimate, exponential_correlation
from farfield.footprint.observations import read_observations
from farfield.footprint.regions import region_areas_m2
from farfield.footprint.units import PPM, grams_a_mole

_FLUX_UNITS = "umol m-2 s-1"
_MODEL_ERROR_SHARE, _OFFSET_SHARE = 0.3, 0.01
_KILOTONNES_A_YEAR = 31_557_600 / 1e9  # in a gram a second


def invert_fluxes(
    observations: str | Path,
    footprints: Footprints,
    flux: str | Path,
    *,
    flux_variable: str | None = None,
    flux_units: str | None = None,
    species: str | None = None,
    units: str | None = None,
    background_field: str | Path | None = None,
    background_variable: str | None = None,
    regions: str | Path | None = None,
    prior_error: float = 0.5,
    prior_floor: float = 0.0,
    correlation_km: float = 50.0,
    model_error: float | None = None,
    offset_error: float | None = None,
    progress: Progress = None,
) -> xr.Dataset:
    """Each cell's flux becomes `prior + z (prior_error |prior| + prior_floor)` at every hour, with z ~ N(0, 1) before.

    `prior_floor` is in µmol m-2 s-1, and the model and offset errors are in the observations' unit.
    """
    errors = {"prior_error": prior_error, "prior_floor": prior_floor, "correlation_km": correlation_km}
    for name, value in (errors | {"model_error": model_error or 0, "offset_error": offset_error or 0}).items():
        require_between(name, value, 0, 1e5)
    grams = species and grams_a_mole(species, f"the species is {species!r}")
    table = read_observations(Path(observations), read_footprints(footprints), units, species, background_field is None)
    per_ppm, background = 1 / PPM[table.unit], table.background
    if background is None:
        background = per_ppm * background_ppm(
            Path(str(background_field)), background_variable, species, table.footprints
        )
    flux_file = FluxFile(flux, flux_variable, flux_units, species)
    response = respond(table.footprints, flux_file, lambda fluxes: prior_error * abs(fluxes) + prior_floor, progress)
    if not response.sensitivity.count_nonzero():
        raise InputError(f"{flux}: no footprint touches a flux that may change; check its area, or give a prior floor")
    enhancement = per_ppm * response.enhancement_ppm
    if model_error is None:
        sizes = np.maximum(abs(enhancement), per_ppm * response.sensitivity.sum(axis=1))
        model_error = _MODEL_ERROR_SHARE * float(np.sqrt(np.mean(sizes**2)))
    if offset_error is None:
        offset_error = max(_OFFSET_SHARE * float(abs(background).mean()), model_error)
    noise_sd = np.hypot(table.error, model_error)
    if not noise_sd.all():
        raise InputError(f"{observations}: an observation has no error at all; give a model error above zero")

    areas_m2 = region_areas_m2(Path(regions) if regions else None, response.edges)
    weights = np.array([1e-6 * (area * response.mean_spread).ravel() for area in areas_m2.values()])
    sensitivity, correlate = per_ppm * response.sensitivity, exponential_correlation(response.edges, correlation_km)
    misfit = table.concentration - background - enhancement
    posterior = estimate(sensitivity, correlate, misfit, noise_sd, offset_error, weights)

    series = {
        "observed": table.concentration,
        "error": noise_sd,
        "background": background,
        "prior_modelled": background + enhancement,
        "posterior_modelled": background + posterior.offset + enhancement + sensitivity @ posterior.mean,
    }
    result = receptor_table(table.footprints, response).assign(
        {name: ("observation", values, {"units": table.unit}) for name, values in series.items()}
    )
    result = result.assign(
        background_offset=((), posterior.offset, {"units": table.unit}),
        background_offset_sd=((), posterior.offset_sd, {"units": table.unit}),
        reduced_chi_squared=posterior.chi_squared / len(misfit),
        degrees_of_freedom=posterior.degrees_of_freedom,
    )
    result = result.assign(_maps(response, posterior) | _totals(response, posterior, areas_m2, weights, grams or None))
    settings = errors | {
        "model_error": model_error,
        "offset_error": offset_error,
        "species": species,
        "flux": Path(flux).name,
    }
    return result.assign_attrs(
        provenance("Flux inversion", settings),
        comment=response.comment,
        rows_skipped=table.skipped,
        rows_with_an_error=int(np.count_nonzero(table.error)),
    )


def _maps(response: Response, posterior: Posterior) -> dict[str, Any]:
    change, sd = (values.reshape(response.mean_flux.shape) for values in (posterior.mean, posterior.sd))
    maps = {
        "prior_flux": response.mean_flux,
        "prior_flux_sd": response.mean_spread,
        "posterior_flux": response.mean_flux + change * response.mean_spread,
        "posterior_flux_sd": sd * response.mean_spread,
    }
    return {name: (("lat", "lon"), values, {"units": _FLUX_UNITS}) for name, values in maps.items()} | {
        "z": (("lat", "lon"), change, {"long_name": "the change of the flux, in prior standard deviations"}),
        "lat": ("lat", response.latitudes, {"units": "degrees_north"}),
        "lon": ("lon", response.longitudes, {"units": "degrees_east"}),
    }


def _totals(
    response: Response, posterior: Posterior, areas_m2: dict[str, np.ndarray], weights: np.ndarray, grams: float | None
) -> dict[str, Any]:
    factor, units = (grams * _KILOTONNES_A_YEAR, "kt yr-1") if grams else (1, "mol s-1")
    prior = np.array([1e-6 * (area * response.mean_flux).sum() for area in areas_m2.values()])
    totals = {
        "prior_total": prior,
        "prior_total_sd": np.sqrt(posterior.totals_prior_covariance.diagonal().clip(0)),
        "posterior_total": prior + weights @ posterior.mean,
        "posterior_total_sd": np.sqrt(posterior.totals_covariance.diagonal().clip(0)),
    }
    return {name: ("region", factor * values, {"units": units}) for name, values in totals.items()} | {
        "region": list(areas_m2),
        "posterior_total_covariance": (("region", "other_region"), factor**2 * posterior.totals_covariance),
    }
