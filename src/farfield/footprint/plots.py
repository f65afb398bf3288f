"""Pictures of a footprint and of an inversion."""

import textwrap

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm, Normalize, SymLogNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from farfield.earth.places import longitude_near
from farfield.footprint.stored import read_footprint

FOOT_COLOURS = "magma_r"
FOOT_LABEL = "Footprint (ppm per µmol m⁻² s⁻¹)"
_MOST_SERIES = 6
_FLUX_UNITS = "µmol m⁻² s⁻¹"


def plot_footprint(result: xr.Dataset) -> Figure:
    """The sum over time."""
    foot, stored = result.foot.sum("time").values, read_footprint(result)
    figure = Figure(figsize=(8, 6), layout="compressed")
    axes, highest = figure.subplots(), foot.max() or 1
    _draw_map(
        axes,
        result,
        foot,
        FOOT_LABEL,
        FOOT_COLOURS,
        LogNorm(1e-6 * highest, highest),
        stored.latitude,
        stored.longitude,
    )
    axes.set_title(f"{result.receptor}, {result.hours:g} h back: a total of {foot.sum():.3g} here")
    figure.supxlabel(textwrap.fill(result.comment, 110), fontsize="small", parse_math=False)
    return figure


def plot_inversion(result: xr.Dataset) -> Figure:
    series = _series(result)
    shape = np.ptp(result.lat.values) / (np.ptp(result.lon.values) * np.cos(np.radians(result.lat.values.mean())) or 1)
    heights_in = [np.clip(3.6 * shape, 1.2, 4), *[0.9 + 1.1 / len(series)] * len(series)]
    figure = Figure(figsize=(13, sum(heights_in) + 2 + 0.55 * len(series)), layout="constrained")
    rows: list = [[*"ABC"], *([title] * 3 for title in series)]
    panels = figure.subplot_mosaic(rows, height_ratios=heights_in)
    prior, size = result.prior_flux.values, float(abs(result.prior_flux).max()) or 1
    signed = prior.min() < 0
    prior_style = (
        ("BrBG_r", SymLogNorm(size / 100, vmin=-size, vmax=size)) if signed else ("YlOrBr", LogNorm(size / 1000, size))
    )
    reduction = 100 * (1 - result.posterior_flux_sd / result.prior_flux_sd.where(result.prior_flux_sd > 0))
    for key, values, label, style in (
        ("A", prior, f"Prior flux ({_FLUX_UNITS})", prior_style),
        (
            "B",
            result.posterior_flux.values - prior,
            f"Posterior less prior ({_FLUX_UNITS})",
            ("RdBu_r", CenteredNorm()),
        ),
        ("C", reduction.values, "Fall in uncertainty (%)", ("Greens", Normalize(0))),
    ):
        _draw_map(panels[key], result, values, label, *style, result.latitude.values, result.longitude.values)
    first = panels[next(iter(series))]
    for title, rows_of_it in series.items():
        axes = panels[title]
        for name, mark in (("observed", "k."), ("prior_modelled", "C0x"), ("posterior_modelled", "C1+")):
            label = name.replace("_", ", ").capitalize()
            axes.plot(rows_of_it.time, rows_of_it[name], mark, markersize=6, label=label)
        if axes is not first:
            axes.sharex(first)
        axes.set_ylabel(f"Mole fraction ({result.observed.units})")
        axes.set_title(title, loc="left", fontsize="medium")
    first.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator(), show_offset=False))
    axes.set_xlabel(f"UTC, from {np.datetime_as_string(result.time.values.min(), 'D')}")
    first.set_title(
        f"Reduced χ² of the whole fit: {float(result.reduced_chi_squared):.2f}", loc="right", fontsize="medium"
    )
    first.legend(ncols=3)
    figure.supxlabel(textwrap.fill(result.comment, 170), fontsize="small", parse_math=False)
    return figure


def _series(result: xr.Dataset) -> dict[str, xr.Dataset]:
    """The observations of each inlet, by a title; or all together, if they are from many places."""
    places = zip(*(result[name].values for name in ("latitude", "longitude", "height_m")), strict=True)
    titles = [
        f"Latitude {latitude:g}, longitude {longitude:g}, {'a column' if np.isnan(height_m) else f'{height_m:g} m'}"
        for latitude, longitude, height_m in places
    ]
    if (count := len({*titles})) > _MOST_SERIES:
        return {f"All {count:,} places": result}
    return {title: result.isel(observation=np.equal(titles, title)) for title in sorted({*titles})}


def _draw_map(
    axes: Axes,
    result: xr.Dataset,
    values: np.ndarray,
    label: str,
    colours: str,
    norm: Normalize,
    latitude: np.ndarray | float,
    longitude: np.ndarray | float,
) -> None:
    mesh = axes.pcolormesh(result.lon, result.lat, values, cmap=colours, norm=norm, shading="nearest")
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # a receptor may lie far off the grid
    axes.plot(longitude_near(longitude, float(result.lon.mean())), latitude, "c^", markeredgecolor="k")
    axes.set(xlabel="Longitude", ylabel="Latitude", aspect=1 / np.cos(np.radians(float(result.lat.mean()))))
    axes.figure.colorbar(mesh, ax=axes, label=label, location="bottom", shrink=0.8)
