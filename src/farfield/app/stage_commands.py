"""`farfield stage ...`: the workflow's jobs, one command each. `farfield evaluate` shares their code."""

import json
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated

import typer
from typer import Argument, Option

from farfield.app.arguments import progress_bar
from farfield.factory.settings import read_settings
from farfield.files.atomic import atomic_path, write_json
from farfield.files.errors import InputError

commands = typer.Typer(help="One job of the workflow, as its rules call it.", no_args_is_help=True)

Settings = Annotated[Path, Argument(help="The stage's file under results/<run>/.../settings/.")]
Output = Annotated[Path, Option("--output", "-o")]
Cases = Annotated[Path | None, Option(help="What `stage cases` wrote.")]
Threads = Annotated[int | None, Option(min=1, help="Default: every core.")]


def pipeline(part: str) -> ModuleType:
    from farfield.app.build import PARTS

    if part not in PARTS:
        raise InputError(f"{part!r} is not a part of this release, which has {', '.join(PARTS)}; upgrade Farfield")
    return import_module(f"farfield.{part}.pipeline")


def _use_torch_threads(threads: int | None) -> None:
    import torch

    from farfield.factory.fanout import available_cores

    torch.set_num_threads(threads or available_cores())


def _with(settings: Path, **earlier: Path | None) -> dict:
    """The settings, and what earlier stages wrote."""
    found = {name: json.loads(path.read_text(encoding="utf-8")) for name, path in earlier.items() if path}
    return read_settings(settings) | found


@commands.command()
def cases(settings: Settings, output: Output) -> None:
    """Draw the cases of an ocean dataset."""
    frozen = read_settings(settings)
    write_json(output, pipeline(frozen["part"]).draw_cases(frozen))


@commands.command()
def simulate(settings: Settings, output: Output, cases: Cases = None, threads: Threads = None) -> None:
    """Build the shard that the output's name describes."""
    from farfield.factory.shards import Shard

    frozen = _with(settings, cases=cases)
    with progress_bar(output.stem) as progress:
        pipeline(frozen["part"]).simulate(frozen, Shard.named(output.stem), output, threads, progress)


@commands.command()
def assemble(settings: Settings, shards: list[Path], output: Output) -> None:
    """Join shards into a dataset."""
    from farfield.factory import store

    frozen = read_settings(settings)
    store.assemble(shards, frozen["sites"], frozen["members"], settings.stem, output)


@commands.command()
def examples(
    settings: Settings,
    shards: list[Path],
    output: Output,
    simulation: Annotated[Path, Option(help="The settings of the shards.")],
    cases: Cases = None,
    threads: Threads = None,
) -> None:
    """Turn an ocean dataset's shards into PDFs, beside each case's baseline field, and tune Area Statistics."""
    counts = read_settings(settings) | {"identity": settings.stem}
    pipeline(counts["part"]).build_examples(counts, _with(simulation, cases=cases), shards, output, threads)


@commands.command()
def tune(settings: Settings, dataset: Path, output: Output, threads: Threads = None) -> None:
    """Search for a model's best network and patch."""
    frozen = read_settings(settings)
    _use_torch_threads(threads)
    write_json(output, pipeline(frozen["part"]).tune(frozen, dataset))


@commands.command()
def train(
    settings: Settings,
    dataset: Path,
    output: Output,
    run: int = 0,
    tuned: Annotated[Path | None, Option(help="What `stage tune` wrote.")] = None,
    history: Annotated[int | None, Option(help="FootNet: train with these hours of history, to compare.")] = None,
    threads: Threads = None,
) -> None:
    """Train one run of a model."""
    frozen: dict = _with(settings, tuned=tuned) | {"history_hours": history}
    _use_torch_threads(threads)
    pipeline(frozen["part"]).train(frozen, dataset, run, output)


@commands.command("evaluate")
def evaluate_runs(
    settings: Settings,
    dataset: Path,
    runs: list[Path],
    output: Output,
    model: Annotated[Path, Option(help="Where the model goes, with its scores in its card.")],
    threads: Threads = None,
) -> None:
    """Make one model of the runs, and write its scores and figures to a folder."""
    from farfield.learning.model_file import best_loss, read_card, save_model

    _use_torch_threads(threads)
    part = pipeline(read_settings(settings)["part"])
    weights, card = part.merge_runs(runs)
    with atomic_path(model) as partial:
        save_model(partial, weights, card)
        scores = part.evaluate(partial, dataset, output)
        losses = [best_loss(read_card(run)) for run in runs]
        write_json(output / "scores.json", scores | {"validation_losses": losses, "model": card})
        save_model(partial, weights, card | {"scores": {name: row["all"] for name, row in scores["sets"].items()}})


@commands.command()
def uncertainty(settings: Settings, model: Path, dataset: Path, output: Output, threads: Threads = None) -> None:
    """Measure a model's uncertainty on held-out sites, and write it to a folder."""
    frozen = read_settings(settings)
    _use_torch_threads(threads)
    write_json(
        output / "uncertainty.json", pipeline(frozen["part"]).measure_uncertainty(frozen, model, dataset, output)
    )


@commands.command()
def report(settings: Settings, output: Output) -> None:
    """Write one self-contained page for the whole run."""
    from farfield.app.report import dataset_table, write_report

    frozen = read_settings(settings)
    sections = {
        f"{part.title()}: model {Path(folder).name}": pipeline(part).report_blocks(Path(folder))
        for part, folders in frozen["models"].items()
        for folder in folders
    }
    sections["Datasets"] = [dataset_table(map(Path, frozen["datasets"]))]
    write_report(output, frozen["run"], sections)


def evaluate(
    model: Annotated[Path, Argument(help="A model.safetensors file.")],
    dataset: Annotated[Path, Argument(help="A dataset.nc file: the model's own, or any compatible one.")],
    figures: Annotated[Path | None, Option(help="A folder to draw the figures in.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print every score, as JSON.")] = False,
) -> None:
    """Score a model on a dataset, beside a baseline and the noise floor."""
    from farfield.app.report import print_table
    from farfield.factory.store import open_dataset
    from farfield.learning.model_file import read_card

    part = pipeline(read_card(model)["part"])
    scores = part.evaluate(model, dataset, figures)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_table(part.score_table(scores))
        with open_dataset(dataset) as opened:
            print(opened.attributes["comment"])
