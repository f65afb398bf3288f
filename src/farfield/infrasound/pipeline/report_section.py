"""What the report says about one infrasound model."""

from pathlib import Path
from typing import Any

from farfield.files.atomic import read_json
from farfield.learning.report_blocks import NO_HELD_OUT_SITE, Block, Heading, Paragraph, Picture, Table

_PAPER_TRAINING_EXAMPLES = 42_000
_SETS = {
    "held_out_sites": "Held-out sites",
    "held_out_members": "Held-out members at training sites",
    "random_test": "The paper's random test split",
    "training_sites": "Sites used in training",
}
_COLUMNS = {
    "examples": "Examples",
    "rmse_db": "RMSE (dB)",
    "baseline_rmse_db": "Baseline RMSE (dB)",
    "le_pichon_rmse_db": "Le Pichon RMSE (dB)",
    "speckle_floor_db": "Speckle floor (dB)",
    "per_example_rmse_db": "Mean RMSE of an example (dB)",
    "mrae_percent": "MRAE (%)",
    "baseline_mrae_percent": "Baseline MRAE (%)",
    "rezeroed_mrae_percent": "Re-zeroed MRAE (%)",
    "baseline_rezeroed_mrae_percent": "Baseline re-zeroed (%)",
    "coverage_percent": "In the 90 % interval (%)",
}
_METHODS = {
    "calibrated": "The emulator's own",
    "dropout": "Monte Carlo dropout",
    "augmentation": "Gravity-wave augmentation",
    "both": "Both together",
}


def score_table(scores: dict[str, Any]) -> Table:
    rows = {_SETS[name]: result["all"] for name, result in scores["sets"].items()}
    return _table("Errors of smoothed TL. MRAE is the median over examples.", "Set", rows)


def report_blocks(folder: Path) -> list[Block]:
    scores = read_json(folder / "evaluation/scores.json")
    uncertainty = read_json(folder / "uncertainty/uncertainty.json")
    return [
        *_summary(scores),
        *_details(scores, folder / "evaluation"),
        *_uncertainty(uncertainty, folder / "uncertainty"),
        Heading("Training"),
        Paragraph(
            f"Best validation loss of each run: {', '.join(f'{loss:.3f}' for loss in scores['validation_losses'])}. "
            f"Run {scores['model']['run']} is kept."
        ),
        Picture(folder / "evaluation/history.png", "Losses of the kept run."),
    ]


def _summary(scores: dict[str, Any]) -> list[Block]:
    card, (name, groups) = scores["model"], next(iter(scores["sets"].items()))
    held_out = groups["all"]
    data, recipe = card["data"], card["data"]["config"]
    trained = data["examples"]["training"]
    caveats = [scores["weather"]] + [NO_HELD_OUT_SITE] * (name != "held_out_sites")
    if trained < _PAPER_TRAINING_EXAMPLES / 2:
        caveats.append(f"These are small-scale scores: the paper trains on {_PAPER_TRAINING_EXAMPLES:,} examples.")
    return [
        Paragraph(
            f"{_SETS[name]}: the network's RMSE is {held_out['rmse_db']:.1f} dB. The baseline, "
            f"which is the training set's mean curve at each frequency, has {held_out['baseline_rmse_db']:.1f} dB."
        ),
        Paragraph(" ".join(caveats), warning=True),
        Paragraph(
            f"The dataset has {data['sites']} sites × {len(recipe['directions_deg'])} directions × {data['members']} "
            f"members × {len(recipe['projections_deg'])} projections × {len(groups['by_frequency'])} frequencies: "
            f"{sum(data['examples'].values()):,} solver runs to {recipe['range_km']} km, at "
            f"{recipe['accuracy']} accuracy. The network has {card['parameters']:,} parameters, and was trained on "
            f"{trained:,} of those runs."
        ),
        score_table(scores),
        Paragraph(
            "The random split shares sites, and even slices, with training, so it flatters the network. The speckle "
            "floor is how much the solver's own smoothed TL varies when only the interference fringes move. "
            "Re-zeroed MRAE measures loss from its level at the source, as the paper does."
        ),
    ]


def _details(scores: dict[str, Any], folder: Path) -> list[Block]:
    blocks: list[Block] = []
    for name, result in scores["sets"].items():
        groups = result["by_frequency"] | result["by_wind"] | result["by_range"]
        blocks += [
            Heading(_SETS[name]),
            _table("By frequency, wind and range. Downwind paths have a stratospheric duct.", "Group", groups),
            Picture(
                folder / f"sorted_{name}.png",
                "One row an example, all frequencies, sorted by the strength of the stratospheric duct. "
                "Rows above the dashed line are downwind.",
            ),
        ]
        if name == next(iter(scores["sets"])):
            blocks += [
                Picture(folder / "examples.png", "Examples chosen by their rank in RMSE."),
                Picture(folder / "errors.png", "Errors by range, wind and frequency. Whiskers span 5 to 95 %."),
            ]
    return blocks


def _uncertainty(result: dict[str, Any], folder: Path) -> list[Block]:
    methods, solver = result["methods"], result["solver_member_sd_db"]
    groups, is_own = list(next(iter(methods.values()))), "calibrated" in methods
    columns = ["Method", *(group.replace("all", "All") for group in groups)]

    def rows(key: str) -> list[list[Any]]:
        return [[_METHODS[name], *(method[group][key] for group in groups)] for name, method in methods.items()]

    solver_row = [["The solver, over members", *(solver[group] for group in groups)]] if solver else []
    own = "The emulator learns its intervals, which are then scaled on validation data. Their width is 3.29 deviations."
    paper = (
        f"Intervals are the mean ± 1.645 standard deviations, from {result['dropout_passes']} dropout passes and "
        f"{result['members']} gravity-wave members. They are the paper's, and are not calibrated: a true 90 % "
        "interval would cover 90 %."
    )
    return [
        Heading(f"Uncertainty: {_SETS[result['set']].lower()}"),
        Paragraph(f"{own if is_own else paper} Points at the 100 dB cap are not counted."),
        Table("Measured coverage of the nominal 90 % interval (%).", columns, rows("coverage_percent")),
        Table("Mean standard deviation (dB).", columns, rows("mean_sd_db") + solver_row),
        Picture(folder / "bands.png", "One path at each of the first sites of that set, with the widest interval."),
    ]


def _table(caption: str, first_column: str, rows: dict[str, dict[str, Any]]) -> Table:
    has_interval = any(row.get("coverage_percent") for row in rows.values())
    keys = [key for key in _COLUMNS if has_interval or key != "coverage_percent"]
    body = [[name, *(row.get(key) for key in keys)] for name, row in rows.items()]
    return Table(caption, [first_column, *(_COLUMNS[key] for key in keys)], body)
