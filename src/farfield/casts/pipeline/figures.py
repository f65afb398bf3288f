"""The figures of the `casts` target."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from farfield.casts.holdout import LEVELS_M
from farfield.casts.plots import draw_speed
from farfield.files.outputs import write_figure

MOST_PROFILES = 5


def draw_profiles(target: Path, profiles: Sequence[xr.Dataset]) -> None:
    figure = Figure((2 + 2 * len(profiles), 5), layout="constrained")
    panels = figure.subplots(1, len(profiles), squeeze=False)[0]
    for axes, profile in zip(panels, profiles, strict=True):
        draw_speed(axes, profile, profile.climatology_sound_speed_m_s.values)
        axes.set_title(profile.cast[-28:], fontsize="small", parse_math=False)
    figure.supxlabel("Sound speed less the climatology's (m/s)", fontsize="medium")
    panels[0].set_ylabel("Depth (m)")
    panels[0].legend(fontsize="x-small", loc="lower left")
    write_figure(target, figure)


def draw_errors(target: Path, errors: Mapping[int, Mapping[str, np.ndarray]]) -> None:
    """From each cut's and method's [cast][error, deviation][level]."""
    figure = Figure((2 + 4 * len(errors), 5), layout="constrained")
    panels = figure.subplots(1, len(errors), sharey=True, squeeze=False)[0]
    for axes, (cut_m, methods) in zip(panels, errors.items(), strict=True):
        for method, each in methods.items():
            axes.plot(np.ma.masked_invalid(each[:, 0] ** 2).mean(axis=0) ** 0.5, LEVELS_M, label=method, lw=1.2)
        axes.axhline(cut_m, color="k", lw=0.6, ls=":")
        axes.set(
            xlabel="RMS error of sound speed (m/s)", xlim=(0, None), ylim=(LEVELS_M[-1], 0), title=f"Cut at {cut_m} m"
        )
    panels[0].set_ylabel("Depth (m)")
    panels[-1].legend(loc="lower right")
    write_figure(target, figure)
