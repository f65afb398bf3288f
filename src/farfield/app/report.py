"""Show the parts' blocks, as one self-contained page or in a terminal."""

import base64
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import rich
import rich.console
import rich.table

import farfield
from farfield.factory.store import open_dataset
from farfield.files.atomic import write_text
from farfield.learning.report_blocks import Block, Paragraph, Table

_MOST_FAILURES = 20


def write_report(target: Path, run: str, sections: dict[str, list[Block]]) -> None:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {
        "cell": _cell,
        "kind": lambda block: type(block).__name__,
        "base64": lambda path: base64.b64encode(path.read_bytes()).decode(),
    }
    template = environment.from_string(resources.files("farfield.app").joinpath("report.html.j2").read_text("utf-8"))
    write_text(target, template.render(run=run, sections=sections, version=farfield.__version__))


def dataset_blocks(paths: Iterable[Path]) -> list[Block]:
    rows: list[list] = []
    failed: list[Block] = []
    for path in paths:
        with open_dataset(path) as dataset:
            about, name = dataset.attributes, f"{dataset.attributes['part']}: {path.parent.name}"
            counts = int(about["sites"]), int(about["members"]), dataset.samples, len(dataset.failures)
            rows.append([name, *counts, about["comment"]])
            if dataset.failures:
                listed = [
                    [each[key] for key in ("site", "member", "cause")] for each in dataset.failures[:_MOST_FAILURES]
                ]
                failed += [
                    Paragraph(f"{name} lacks samples that failed. `farfield retry` runs them again.", warning=True),
                    Table(f"The first {len(listed)} of {len(dataset.failures)}.", ["Site", "Member", "Cause"], listed),
                ]
    columns = ["Dataset", "Sites", "Members", "Samples", "Failed", "What it rests on"]
    return [Table("Every dataset of this run.", columns, rows), *failed]


def print_statistics(statistics: dict[str, dict[str, Any]]) -> None:
    keys = ("min", "mean", "sd", "max", "missing_percent")
    numbers = (rich.table.Column(name, justify="right") for name in (*keys[:-1], "missing (%)"))
    shown = rich.table.Table("variable", "shape", "units", *numbers, box=None, pad_edge=False)
    for name, row in statistics.items():
        values = ("–" if row[key] is None else f"{row[key]:.4g}" for key in keys)
        sampled = f" ({row['samples_read']:,} read)" * (row["samples_read"] < row["shape"][0])
        shown.add_row(name, " × ".join(map(str, row["shape"])) + sampled, row["units"], *values)
    rich.console.Console(width=140, markup=False, highlight=False).print(shown)


def print_table(table: Table) -> None:
    """Turned on its side, to fit a terminal."""
    columns = zip(table.columns, *table.rows, strict=True)
    first, *headings = next(columns)
    shown = rich.table.Table(first, *(rich.table.Column(str(name), justify="right") for name in headings))
    for column in columns:
        shown.add_row(*(_cell(value, table.decimals) for value in column))
    rich.print(shown, table.caption, sep="\n")


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
