"""Show the parts' blocks, as one self-contained page or in a terminal."""

import base64
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import jinja2
import rich
import rich.table

import farfield
from farfield.factory.store import open_dataset
from farfield.files.atomic import write_text
from farfield.learning.report_blocks import Block, Table


def write_report(target: Path, run: str, sections: dict[str, list[Block]]) -> None:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {
        "cell": _cell,
        "kind": lambda block: type(block).__name__,
        "base64": lambda path: base64.b64encode(path.read_bytes()).decode(),
    }
    template = environment.from_string(resources.files("farfield.app").joinpath("report.html.j2").read_text("utf-8"))
    write_text(target, template.render(run=run, sections=sections, version=farfield.__version__))


def dataset_table(paths: Iterable[Path]) -> Table:
    rows: list[list] = []
    for path in paths:
        with open_dataset(path) as dataset:
            about = dataset.attributes
            counts = int(about["sites"]), int(about["members"]), dataset.samples
            rows.append([f"{about['part']}: {path.parent.name}", *counts, about["comment"]])
    return Table("Every dataset of this run.", ["Dataset", "Sites", "Members", "Samples", "What it rests on"], rows)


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
