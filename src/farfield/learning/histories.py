"""The figure of training and validation losses."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from farfield.files.outputs import write_figure


def draw_histories(target: Path, histories: Sequence[Sequence[dict[str, float]]], loss: str) -> None:
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    for name, colour in (("training", "C0"), ("validation", "C1")):
        for history in histories:
            (line,) = axes.plot(range(1, len(history) + 1), [epoch[f"{name}_loss"] for epoch in history], f"{colour}.-")
        line.set_label(name.title())
    axes.set(xlabel="Epoch", ylabel=loss)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    write_figure(target, figure)
