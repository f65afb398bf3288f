"""A picture of the rays' returns."""

import xarray as xr
from matplotlib.figure import Figure

from farfield.infrasound.tau_p import DUCTS

_PANELS = {
    "turning_height_km": "Turning height (km)",
    "celerity_km_s": "Celerity (km/s)",
    "deviation_deg": "Deviation (°)",
}


def plot_rays(result: xr.Dataset) -> Figure:
    """A result of `trace_rays`: a dot for each return."""
    figure = Figure((9, 7.5), layout="constrained")
    panels = figure.subplots(len(_PANELS), sharex=True)
    for axes, (name, label) in zip(panels, _PANELS.items(), strict=True):
        for number, duct in enumerate(DUCTS):
            if (own := result.duct.values == duct).any():
                axes.plot(result.range_km[own], result[name][own], f"C{number}.", markersize=4, label=duct)
        axes.set(ylabel=label, xlim=(0, None))
        axes.grid(alpha=0.3)
    panels[0].legend(title="Turned by the", fontsize="small")
    panels[-1].set_xlabel("Range (km)")
    ends = dict.fromkeys(f"{end:g}°" for end in (result.azimuth_deg.min().item(), result.azimuth_deg.max().item()))
    figure.suptitle(f"Rays on azimuth {' to '.join(ends)}\n{result.atmosphere}", fontsize="medium", parse_math=False)
    return figure
