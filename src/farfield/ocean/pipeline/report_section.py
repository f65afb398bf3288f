"""What the report says about one ocean model."""

from pathlib import Path
from typing import Any

from farfield.files.atomic import read_json
from farfield.learning.model_file import is_emulator
from farfield.learning.report_blocks import Block, Heading, Paragraph, Picture, Table
from farfield.ocean.pipeline.scores import GOOD_L1, label_of

_PAPER_CASES, _PAPER_MEMBERS = 100, 2000  # in its training set
_PAPER_RATIO = 0.906
_SETS = {"both": "Both test sets", "test_1": "Test set 1", "test_2": "Test set 2"}


def score_table(scores: dict[str, Any]) -> Table:
    return _table(
        "Mean L1 error, from 0 to 2. Shelves have under 200 m of water at the source. Quiet examples are left out.",
        "Set",
        _by_set(scores) | _wholes(scores["by_water"]),
    )


def report_blocks(folder: Path) -> list[Block]:
    scores = read_json(folder / "evaluation/scores.json")
    intervals = read_json(folder / "uncertainty/uncertainty.json")
    sets = _by_set(scores)
    methods: list[list] = [
        [
            label_of(method),
            *(cell for row in sets.values() for cell in (row["mean_l1"][method], f"{row['good_percent'][method]:.1f}")),
        ]
        for method in scores["sets"]["both"]["all"]["mean_l1"]
    ]
    headings = [heading for name in sets for heading in (f"{name}: mean L1", f"Under {GOOD_L1} (%)")]
    coverage: list[list] = [
        [
            "The ensemble itself" if method == "truth" else label_of(method),
            *(v for row in rows.values() for v in row.values()),
        ]
        for method, rows in intervals.items()
    ]
    return [
        *_summary(scores),
        score_table(scores),
        Heading("Errors"),
        Table(
            "Every method. A cheap Monte Carlo ensemble is independent of the one scored against.",
            ["Method", *headings],
            methods,
            3,
        ),
        _table("Mean L1 error by range, on both test sets.", "Range", scores["sets"]["both"]["by_range"]),
        Picture(folder / "evaluation/distributions.png", "L1 errors on both test sets."),
        Picture(folder / "evaluation/maps.png", "The first test case. White is not scored."),
        Picture(folder / "evaluation/examples.png", "PDFs of that case, from a good prediction to a poor one."),
        Heading("Uncertainty"),
        Table(
            "The share of held-out realisations within each central interval of the predicted PDF.",
            ["Method", "In the 50 % interval (%)", "Its width (dB)", "In the 90 % interval (%)", "Its width (dB)"],
            coverage,
        ),
        Picture(folder / "uncertainty/reliability.png", "A calibrated method lies on the line at zero."),
        Heading("Training"),
        Picture(
            folder / "evaluation/history.png",
            "The losses of each fold or run. Its validation cases are ones it never trains on.",
        ),
    ]


def _summary(scores: dict[str, Any]) -> list[Block]:
    card, held_out, box = scores["model"], scores["sets"]["both"]["all"], scores["area_box"]
    data, l1, (low, high) = card["data"], held_out["mean_l1"], held_out["ratio_interval"]
    caveats = [
        scores["ocean"],
        "L1 depends on that model and on the ensemble's size, so only the ratio compares with the paper's.",
    ]
    if scores["members"] < _PAPER_MEMBERS / 4 or data["training_cases"] < _PAPER_CASES / 2:
        caveats.append("These are small-scale scores: the paper trains on 100 cases of 2,000 realisations.")
    return [
        Paragraph(
            f"On {held_out['cases']} cases that training never saw, the mean L1 error is {l1['network']:.3f}. Area "
            f"Statistics, with its box tuned to {box['length_m']:g} m by {box['height_m']:g} m, has {l1['area']:.3f}. "
            f"The ratio is {held_out['ratio_to_area']:.3f} (90 % interval {low:.3f} to {high:.3f}); "
            f"the paper's is {_PAPER_RATIO}. "
            f"Two independent ensembles of {scores['members']} differ by {l1['floor']:.3f}. Both are noisy, so "
            f"a perfect prediction would score about {l1['floor'] / 2**0.5:.3f}."
        ),
        Paragraph(
            f"{_kind(card)}, trained on {data['training_examples']:,} receivers of {data['training_cases']} cases."
        ),
        Paragraph(" ".join(caveats), warning=True),
    ]


def _kind(card: dict[str, Any]) -> str:
    size = f"of {card['parameters']:,} parameters"
    if is_emulator(card):
        return f"The model is an emulator {size}{' that began as another' * ('started_from' in card)}"
    return f"The model averages {card['folds']} networks {size} with the {card['network']['head']} head"


def _by_set(scores: dict[str, Any]) -> dict[str, Any]:
    return {_SETS[name]: summary for name, summary in _wholes(scores["sets"]).items()}


def _wholes(groups: dict[str, Any]) -> dict[str, Any]:
    return {name: result["all"] for name, result in groups.items()}


def _table(caption: str, first_column: str, summaries: dict[str, Any]) -> Table:
    scored = next(row["mean_l1"] for row in summaries.values() if row["cases"])
    methods = [method for method in scored if not method.startswith("monte_carlo")]
    rows: list[list] = [
        [name, row["cases"], row["examples"], *(row["mean_l1"][method] for method in methods), row["ratio_to_area"]]
        for name, row in summaries.items()
        if row["cases"]
    ]
    columns = [first_column, "Cases", "Examples", *map(label_of, methods), "Network over Area Statistics"]
    return Table(caption, columns, rows, 3)
