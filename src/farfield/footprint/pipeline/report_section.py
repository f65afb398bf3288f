"""What the report says about one footprint model."""

from pathlib import Path
from statistics import mean
from typing import Any

from farfield.files.atomic import read_json
from farfield.footprint.options import COMPLEX_RELIEF_M, LOW_RECEPTOR_M, METHODS, SETS
from farfield.learning.model_file import is_emulator
from farfield.learning.report_blocks import NO_HELD_OUT_SITE, Block, Heading, Paragraph, Picture, Table

_PAPER_FOOTPRINTS = 20_000
_COLUMNS = {
    "iou": "IoU",
    "r": "r",
    "mass_ratio": "Mass ratio",
    "mass_error_percent": "Mass error (%)",
    "concentration_error_percent": "Concentration error (%)",
}


def score_table(scores: dict[str, Any]) -> Table:
    """The strictest set."""
    name, groups = next(iter(scores["sets"].items()))
    rows = [[METHODS[method], each["footprints"], *map(each.get, _COLUMNS)] for method, each in groups["all"].items()]
    caption = f"{SETS[name]}. IoU and r are means over footprints, and the rest medians."
    return Table(caption, ["Method", "Footprints", *_COLUMNS.values()], rows, 2)


def report_blocks(folder: Path) -> list[Block]:
    scores = read_json(folder / "evaluation/scores.json")
    uncertainty = read_json(folder / "uncertainty/uncertainty.json")
    return [
        *_summary(scores),
        Picture(
            folder / "evaluation/examples.png", "Examples from that set, by their rank. The cross is the receptor."
        ),
        Picture(folder / "evaluation/scores.png", "The same set, footprint by footprint. Whiskers span 5 to 95 %."),
        *_comparisons(scores),
        *_uncertainty(uncertainty, folder / "uncertainty"),
        Heading("Training"),
        Picture(folder / "evaluation/history.png", "Losses of each network."),
    ]


def _summary(scores: dict[str, Any]) -> list[Block]:
    card, (name, groups) = scores["model"], next(iter(scores["sets"].items()))
    method = "emulator" if is_emulator(card) else "footnet"
    network, plume, data, ranges = groups["all"][method], groups["all"]["plume"], card["data"], card["ranges"]
    count, caveats = sum(data["examples"].values()), [scores["weather"]]
    caveats += [NO_HELD_OUT_SITE] * (not name.startswith("held_out_sites"))
    if count < _PAPER_FOOTPRINTS / 2:
        caveats.append(
            f"These are small-scale scores: the paper has {_PAPER_FOOTPRINTS:,} footprints of 400 × 400 cells."
        )
    if lost := scores["footprints_that_lost_particles"]:
        caveats.append(f"In {lost:,} footprints, particles left the weather's domain.")
    subject = f"Each of the ensemble's {len(card['members'])} networks" if method == "footnet" else "The network"
    return [
        Paragraph(
            f"{SETS[name]}. {METHODS[method]} has an IoU of {network['iou']:.2f} and an r of {network['r']:.2f}. "
            "The Gaussian plume alone, with its cut and scale fitted to the training set, has "
            f"{plume['iou']:.2f} and {plume['r']:.2f}. "
            f"Their median errors in concentration are {network['concentration_error_percent']:.0f} % and "
            f"{plume['concentration_error_percent']:.0f} %."
        ),
        Paragraph(" ".join(caveats), warning=True),
        Paragraph(
            f"The dataset has {count:,} footprints of {ranges['hours']:g} hours, on {ranges['cells']} × "
            f"{ranges['cells']} "
            f"cells of {ranges['cell_km']:g} km. {subject} has "
            f"{card['parameters']:,} parameters, and was trained on {data['examples']['training']:,} of them."
        ),
        score_table(scores),
        Paragraph(
            "IoU compares the cells above zero, and r the logarithms where both are. Concentrations are over a patchy "
            "flux map. Another seed of the particles is the floor, which only averaging out their noise can pass."
        ),
    ]


def _comparisons(scores: dict[str, Any]) -> list[Block]:
    sets, runs = scores["sets"], scores["model"].get("single_runs", [])
    strictest = next(iter(sets.values()))
    terrain = {name.replace("_", " ").capitalize(): each for name, each in strictest.items() if name != "all"}
    history: list[list[Any]] = []
    for hours in sorted({run["history_hours"] for run in runs}):
        same = [run for run in runs if run["history_hours"] == hours]
        spreads = (
            f"{min(run[key] for run in same):.2f} to {max(run[key] for run in same):.2f}" for key in ("iou", "r")
        )
        means = (mean(run[key] for run in same) for key in ("iou", "r"))
        history.append([f"{hours} h", len(same), *means, *(spreads if len(same) > 1 else (None, None))])
    by_history = (
        "By hours of history, for single networks on the first set. The ranges show what retraining alone changes."
    )
    return [
        Heading("The paper's comparisons"),
        _side_by_side(
            "By split. The random one shares sites and times with training.",
            {SETS[name]: each["all"] for name, each in sets.items()},
        ),
        _side_by_side(
            f"Within the first set. Complex terrain has a standard deviation above {COMPLEX_RELIEF_M} m, and any low "
            f"receptors are up to {LOW_RECEPTOR_M} m high.",
            terrain,
        ),
        *[Table(by_history, ["History", "Networks", "IoU", "r", "Range of IoU", "Range of r"], history, 2)]
        * bool(runs),
    ]


def _side_by_side(caption: str, groups: dict[str, Any]) -> Table:
    methods = [method for method in METHODS if any(method in each for each in groups.values())]
    pairs = [(key, method) for key in ("iou", "r") for method in methods]
    rows = [
        [name, each[methods[0]]["footprints"], *(each.get(method, {}).get(key) for key, method in pairs)]
        for name, each in groups.items()
        if each
    ]
    return Table(
        caption, ["Group", "Footprints", *(f"{_COLUMNS[key]}: {METHODS[method]}" for key, method in pairs)], rows, 2
    )


def _uncertainty(result: dict[str, Any], folder: Path) -> list[Block]:
    names = {"cells": "ln(foot), in the cells that particles fill", "concentration": "ln(concentration)"}
    rows = [[names[name], each["coverage_percent"], each["mean_sd"]] for name, each in result["coverage"].items()]
    table = Table(
        "The nominal 90 % interval.", ["Quantity", "Measured coverage (%)", "Mean standard deviation"], rows, 2
    )
    if "members" not in result:
        about = f"On {result['footprints']:,} footprints of the first set. They were calibrated on the validation set."
        return [Heading("Intervals"), Paragraph(about), table]
    return [
        Heading("The ensemble's spread, and the importance of inputs"),
        Paragraph(
            f"On {result['footprints']:,} footprints of the first set. "
            "Intervals are the mean ± 1.645 standard deviations "
            f"of the {result['members']} members. They are not calibrated: a true 90 % interval would cover 90 %."
        ),
        table,
        Picture(
            folder / "importance.png", "Permute and predict: what is lost when one input comes from another footprint."
        ),
    ]
