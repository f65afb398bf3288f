"""Set every method's error against its cost, across the models of a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from farfield.files.atomic import read_json
from farfield.files.outputs import write_figure
from farfield.learning.report_blocks import Block, Picture
from farfield.ocean.pipeline.scores import label_of, solves_of

_CAPTION = (
    "Mean L1 error against the solves that each method needs, on the test cases of {}. The dotted line is what a "
    "perfect prediction would score against so noisy an ensemble. Each model's section says what its scores rest on."
)


def comparison_blocks(folders: Sequence[Path], scratch: Path) -> list[Block]:
    """One picture for the models that were scored on one dataset."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for folder in folders:
        scores = read_json(folder / "evaluation/scores.json")
        groups[scores["dataset"]][folder.name] = scores["sets"]["both"]["all"]["mean_l1"]
    blocks: list[Block] = []
    for index, models in enumerate(groups.values()):
        draw_costs(target := scratch / f"ocean_costs_{index}.png", models)
        blocks.append(Picture(target, _CAPTION.format(", ".join(models))))
    return blocks


def draw_costs(target: Path, models: Mapping[str, Mapping[str, float]]) -> None:
    """`models` holds each one's mean L1 by method. The methods that they share are taken from the first."""
    figure, shared = Figure(figsize=(8.5, 4.2), layout="constrained"), next(iter(models.values()))
    axes, sampled = figure.subplots(), [method for method in shared if method.startswith("monte_carlo")]
    axes.plot(
        [*map(solves_of, sampled)], [shared[method] for method in sampled], "o-", color="0.3", label="Monte Carlo"
    )
    for method, style in (("one_sample", "kx"), ("area", "ks")):
        axes.plot(1, shared[method], style, label=label_of(method), fillstyle="none")
    for name, l1 in models.items():
        own = [method for method in l1 if method.startswith(("network", "refined"))]
        label = f"Model {name}" + "".join(f",\nand with {solves_of(method) - 1} members" for method in own[1:])
        axes.plot([*map(solves_of, own)], [l1[method] for method in own], "D-", label=label, markersize=5)
    axes.axhline(shared["floor"] / 2**0.5, color="k", linestyle=":", label="A perfect prediction")
    axes.set(xscale="log", xlabel="Cost (solves)", ylabel="Mean L1 error (0 to 2)", ylim=(0, 2))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="small")
    write_figure(target, figure)
