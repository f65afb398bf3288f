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
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    panels = figure.subplot_mosaic("ABC;DDD", height_ratios=(3, 2))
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
    series = panels["D"]
    for name, mark in (("observed", "k."), ("prior_modelled", "C0x"), ("posterior_modelled", "C1+")):
        series.plot(result.time, result[name], mark, markersize=4, label=name.replace("_", ", ").capitalize())
    series.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    series.set(
        ylabel=f"Mole fraction ({result.observed.units})", title=f"Reduced χ² {float(result.reduced_chi_squared):.2f}"
    )
    series.legend(ncols=3)
    figure.supxlabel(textwrap.fill(result.comment, 170), fontsize="small", parse_math=False)
    return figure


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
