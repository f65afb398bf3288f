"""`farfield plan`: Snakemake's own dry run, summed up by stage."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from farfield.app.workflow_folder import workflow_root
from farfield.files.atomic import read_json
from farfield.files.errors import InputError

PLAN_VARIABLE = "FARFIELD_PLAN"  # the Snakefile writes the summary to this file
_COLUMNS = {
    "core_hours": "Core-\nhours",
    "gpu_hours": "GPU-\nhours",
    "longest_job_minutes": "Longest\n(min)",
    "peak_memory_gb": "Memory\n(GB)",
    "disk_gb": "Disk\n(GB)",
}


def plan(
    context: typer.Context,
    calibrate: Annotated[
        bool, Option("--calibrate", help="First time this machine, for this and later plans.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the plan as JSON.")] = False,
) -> None:
    """What a build would run, why, and what it costs. Takes Snakemake's targets and options.

    For example: farfield plan ocean --configfile config/paper.yaml --profile slurm
    """
    if calibrate:
        from farfield.app import calibration

        ratios = ", ".join(f"{family} {ratio:.2f}" for family, ratio in calibration.calibrate().items())
        print(f"This machine's times over the reference machine's: {ratios}", file=sys.stderr)
    summary = _dry_run(context.args)
    print(json.dumps(summary, indent=2)) if as_json else _print(summary)


def _dry_run(arguments: list[str]) -> dict[str, Any]:
    own = [] if Path("Snakefile").exists() else ["--snakefile", str(workflow_root() / "Snakefile")]
    if not any(argument.startswith("--profile") for argument in arguments):
        own.append("--cores=all")  # the user's own, coming later, wins
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "plan.json"
        done = subprocess.run(
            [sys.executable, "-m", "snakemake", *own, "--dry-run", *arguments],
            env=os.environ | {PLAN_VARIABLE: str(target)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if target.exists():
            return read_json(target)
    if "is not valid JSON or YAML" in done.stdout:
        _name_the_slip([Path(each.removeprefix("--configfile=")) for each in (*arguments, "config/config.yaml")])
    lines = [line for line in done.stdout.splitlines() if line.strip()]
    first = max(
        (number for number, line in enumerate(lines) if "error" in line.lower() or "Exception" in line), default=0
    )
    raise InputError(" ".join(lines[first:]).removeprefix("error: ") or "the Snakefile here is not Farfield's")


def _name_the_slip(paths: list[Path]) -> None:
    """Snakemake says neither which config is not YAML, nor where."""
    import yaml

    for path in filter(Path.is_file, paths):
        try:
            yaml.safe_load(path.read_bytes())
        except yaml.MarkedYAMLError as error:
            where = f"{path}: line {error.problem_mark.line + 1}"
            raise InputError(f"{where}: {error.problem}; indent with spaces, and close brackets and quotes") from None


def _print(summary: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from farfield.app.plan import rounded, totals_line

    if not summary["stages"]:
        return print("Nothing to run: every result is current.")
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in ("Jobs", *_COLUMNS.values()))
    table = Table(Column("Rule", no_wrap=True), Column("Of", no_wrap=True), *numbers, "Why", box=None, pad_edge=False)
    for row in summary["stages"]:
        table.add_row(
            row["rule"], row["name"], f"{row['jobs']:,}", *(rounded(row[key]) for key in _COLUMNS), row["why"]
        )
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, 120)
    console.print(table)
    print(f"\n{'On Slurm' if summary['on_slurm'] else 'On this machine'}, {totals_line(summary['total'])}.")
    if not summary["on_slurm"]:
        print(f"With --profile slurm, {totals_line(summary['slurm_total'])}.")
    for line in summary["advice"]:
        print(line)
    rates = "calibrated for" if summary["calibrated"] else "a reference machine's; --calibrate measures"
    print(f"Training is counted to its last epoch, and GPU-hours are estimated. The CPU's rates are {rates} yours.")
