"""The figures of the studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from farfield.files.outputs import write_figure


def draw_resolution(target: Path, arrays: Mapping[str, Any]) -> None:
    figure = Figure((10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(arrays), sharey=True)
    for axes, (name, study) in zip(panels, arrays.items(), strict=True):
        for estimator, shares in study["resolved"].items():
            axes.semilogx(
                study["separations_deg"], [100 * share for share in shares], "o-", markersize=3, label=estimator
            )
        axes.set(title=name, xlabel="Separation of the two sources (°)")
        for set_formatter in (axes.xaxis.set_major_formatter, axes.xaxis.set_minor_formatter):
            set_formatter(LogFormatter(minor_thresholds=(2, 0.4)))
    panels[0].set_ylabel("Trials resolved (%)")
    panels[0].legend()
    write_figure(target, figure)


def draw_layouts(target: Path, studies: Mapping[str, Mapping[int, Any]]) -> None:
    figure = Figure((10, 5), layout="constrained")
    panels = figure.subplots(2, len(studies), sharex="col", sharey="row")
    for column, (name, study) in zip(panels.T, studies.items(), strict=True):
        for axes, key in zip(column, ("error_km", "area_90_km2"), strict=True):
            axes.plot([*study], [each[key] for each in study.values()], "o-")
            axes.grid(alpha=0.3)
        column[-1].set_xlabel(name)
    panels[0, 0].set(ylabel="Median error (km)", ylim=(0, None))
    panels[1, 0].set(ylabel="Median 0.90 area (km²)", yscale="log")
    write_figure(target, figure)
