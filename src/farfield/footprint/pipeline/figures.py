"""The figures of evaluation and uncertainty."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from farfield.files.outputs import write_figure
from farfield.footprint.options import METHODS
from farfield.footprint.plots import FOOT_COLOURS, FOOT_LABEL


def draw_examples(target: Path, shown: Mapping[str, tuple[np.ndarray, dict[str, np.ndarray]]], cell_km: float) -> None:
    figure = Figure(figsize=(11, 8), layout="constrained")
    panels = figure.subplots(3, len(shown), sharex=True, sharey=True)
    methods = list(next(iter(shown.values()))[1])[:2]  # the network, and the next best
    highest = max(truth.max() for truth, _ in shown.values())
    for column, (title, (truth, estimates)) in zip(panels.T, shown.items(), strict=True):
        reach_km = len(truth) * cell_km / 2
        for axes, foot in zip(column, (truth, *(estimates[name] for name in methods)), strict=True):
            extent, norm = (-reach_km, reach_km, -reach_km, reach_km), LogNorm(1e-6 * highest, highest)
            image = axes.imshow(foot, FOOT_COLOURS, norm, origin="lower", extent=extent, interpolation="nearest")
            axes.plot(0, 0, "c+")
        column[0].set_title(title)
        column[-1].set_xlabel("East (km)")
    for axes, name in zip(panels[:, 0], ("Particles", *(METHODS[name] for name in methods)), strict=True):
        axes.set_ylabel(f"{name}\nNorth (km)")
    figure.colorbar(image, ax=panels, label=FOOT_LABEL, shrink=0.6, extend="both")
    write_figure(target, figure)


def draw_scores(target: Path, scored: Mapping[str, np.ndarray]) -> None:
    figure = Figure(figsize=(11, 2.4), layout="constrained")
    kept = {METHODS[name]: values[~np.isnan(values[:, 0])] for name, values in reversed(list(scored.items()))}
    labels = ("IoU", "r", "Total mass over the particles'", "Concentration over the particles'")
    for index, (axes, label) in enumerate(zip(figure.subplots(1, 4, sharey=True), labels, strict=True)):
        _boxes(axes, [values[:, index] + (index > 1) for values in kept.values()], list(kept), label)
        if index > 1:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_locator(LogLocator(2, numticks=5))
            axes.xaxis.set_major_formatter("{x:.2g}")
            axes.axvline(1, color="0.6", zorder=0)
    write_figure(target, figure)


def draw_importance(target: Path, names: Sequence[str], change: np.ndarray) -> None:
    """`change` is [input, footprint, (IoU, r, RMSE)]."""
    figure = Figure(figsize=(11, 1 + 0.3 * len(names)), layout="constrained")
    order = np.argsort(change[:, :, 2].mean(axis=1))
    labels = ("Drop in IoU", "Drop in r", "Rise in RMSE of ln(foot)")
    for axes, values, label in zip(
        figure.subplots(1, 3, sharey=True), (change * [-1, -1, 1]).transpose(2, 0, 1), labels, strict=True
    ):
        _boxes(axes, list(values[order]), [names[index] for index in order], label)
        axes.axvline(0, color="0.6", zorder=0)
    write_figure(target, figure)


def _boxes(axes: Axes, values: list[np.ndarray], names: list[str], label: str) -> None:
    axes.boxplot(values, orientation="horizontal", whis=(5, 95), showfliers=False, widths=0.6, manage_ticks=False)
    axes.set_yticks(range(1, len(names) + 1), names)
    axes.set_xlabel(label)
