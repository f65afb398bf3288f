"""Pictures of merged profiles."""

import textwrap

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from farfield.casts.cast import TEMPERATURE, Cast
from farfield.casts.options import BAND_SDS
from farfield.earth.places import place_name


def plot(profile: xr.Dataset, cast: Cast | None = None) -> Figure:
    """A result of `merge`. With the cast as it was read, every sample is shown behind it."""
    figure, depth_m = Figure((11, 7), layout="constrained"), profile.depth_m.values
    heat, speed, departure = figure.subplots(1, 3, sharey=True)
    heat.plot(profile.temperature_c, depth_m)
    heat.set(xlabel="Temperature (°C)", ylabel="Depth (m)", xlim=heat.get_xlim())
    draw_speed(speed, profile, 0)
    speed.set(xlabel="Sound speed (m/s)", xlim=speed.get_xlim())
    draw_speed(departure, profile, profile.climatology_sound_speed_m_s.values)
    departure.set_xlabel("Less the climatology's (m/s)")
    if cast is not None:
        axes = heat if cast.measured == TEMPERATURE else speed
        axes.plot(cast.values[cast.measured], cast.depth_m, ".", color="C3", ms=2, zorder=1, label="as in the file")
    figure.legend(*_labelled(heat, speed), loc="outside right upper")
    place = f"{place_name(profile.latitude, profile.longitude)}, {profile.time[:10]}"
    figure.suptitle(f"{profile.cast}: {place}, by the {profile.method} method", parse_math=False)
    remarks = f"Water: {profile.water}. Cleaning: {profile.cleaning or 'nothing was cut'}."
    figure.supxlabel(textwrap.fill(remarks, 170), fontsize="x-small", color="0.3", parse_math=False)
    return figure


def draw_speed(axes: Axes, profile: xr.Dataset, less_m_s: np.ndarray | float) -> None:
    depth_m, speed_m_s = profile.depth_m.values, profile.sound_speed_m_s.values - less_m_s
    band_m_s, measured_m = BAND_SDS * profile.sound_speed_sd_m_s.values, depth_m[profile.measured.values > 0]
    axes.plot(profile.climatology_sound_speed_m_s - less_m_s, depth_m, "--", color="0.4", lw=1, label="climatology")
    axes.fill_betweenx(depth_m, speed_m_s - band_m_s, speed_m_s + band_m_s, alpha=0.3, lw=0, label="90 % band")
    axes.plot(speed_m_s, depth_m, lw=1.2, label="merged")
    if len(measured_m):
        axes.axhline(measured_m[-1], color="k", lw=0.6, ls=":", label="last good sample")
    axes.set_ylim(depth_m[-1], 0)


def _labelled(*panels: Axes) -> tuple[list, list]:
    handles, labels = zip(*(axes.get_legend_handles_labels() for axes in panels), strict=True)
    return [each for some in handles for each in some], [each for some in labels for each in some]
