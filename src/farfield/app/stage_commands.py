"""`farfield stage ...`: the workflow's jobs, one command each."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from farfield.app.arguments import progress_bar
from farfield.factory.settings import digest_of, read_settings
from farfield.files.atomic import atomic_folder, atomic_path, checkpoint_beside, partial_beside, read_json, write_json
from farfield.files.errors import InputError

if TYPE_CHECKING:
    from farfield.learning.checkpoints import Checkpoint

Settings = Annotated[Path, Argument(help="The stage's file under results/<run>/.../settings/.")]
Simulation = Annotated[Path, Argument(help="The settings of the shards.")]
Output = Annotated[Path, Option("--output", "-o")]
Cases = Annotated[Path | None, Option(help="What `stage cases` wrote.")]
Threads = Annotated[int | None, Option(min=1, help="Default: every core.")]
Gpus = Annotated[int, Option(min=0, help="Or processes, where there is no GPU. 0 keeps to the CPU.")]
AllowedFailures = Annotated[int, Option(min=0, help="More failed samples than this stop the job.")]


def _say_usage(output: Path) -> None:
    """To set beside `farfield plan`."""
    import resource

    own = resource.getrusage(resource.RUSAGE_SELF)
    memory_mb = own.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{output}: took {own.ru_utime + own.ru_stime:.1f} s of CPU and {memory_mb:.0f} MB", file=sys.stderr)


commands = typer.Typer(no_args_is_help=True, result_callback=_say_usage)


@commands.callback()
def _stage() -> None:
    """One job of the workflow, as its rules call it."""
    # Slurm's scancel and time limit send this. An exception lets the job remove its unfinished file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def pipeline(part: str) -> ModuleType:
    from farfield.app.build import PARTS, TOOLS

    if part not in (*PARTS, *TOOLS):
        raise InputError(f"{part!r} is not a part of this release, which has {', '.join(PARTS)}; upgrade Farfield")
    return import_module(f"farfield.{part}.pipeline")


def simulation_settings(settings: Path, cases: Path | None) -> dict[str, Any]:
    return read_settings(settings) | ({"cases": read_json(cases)} if cases else {})


def _for_torch(settings: Path, threads: int | None, gpus: int) -> dict[str, Any]:
    """The settings, once torch has its devices and any custom class that they name."""
    if not gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    import torch

    from farfield.factory.checksums import require_unchanged
    from farfield.factory.fanout import available_cores
    from farfield.learning.custom import use_network

    torch.set_num_threads(max((threads or available_cores()) // max(gpus, 1), 1))
    if gpus and "SLURM_GPUS" in os.environ and not torch.cuda.is_available():
        print("warning: this job holds a GPU that torch cannot use, so it runs on the CPU", file=sys.stderr)
    frozen = read_settings(settings)
    require_unchanged(frozen.get("checksums", {}))
    if "custom" in frozen:
        use_network(frozen["custom"])
    return frozen


def _checkpoint(output: Path, dataset: Path, *deciding: Any) -> Checkpoint:
    from farfield.factory.store import open_dataset
    from farfield.learning.checkpoints import Checkpoint

    with open_dataset(dataset) as opened:
        return Checkpoint(checkpoint_beside(output), digest_of([opened.attributes["identity"], *deciding]))


@commands.command()
def cases(settings: Settings, simulation: Simulation, output: Output) -> Path:
    """Draw the cases of an ocean dataset."""
    frozen = read_settings(settings)
    write_json(output, pipeline(frozen["part"]).draw_cases(read_settings(simulation), frozen["rounds"]))
    return output


@commands.command()
def simulate(
    settings: Settings,
    output: Output,
    cases: Cases = None,
    threads: Threads = None,
    scheduler: Annotated[str | None, Option(help="The address of a dask scheduler, whose workers then solve.")] = None,
    allowed_failures: AllowedFailures = 0,
) -> Path:
    """Build the shard that the output's name describes."""
    from farfield.factory import simulation
    from farfield.factory.fanout import workers_at

    frozen = simulation_settings(settings, cases)
    with workers_at(scheduler, threads) as workers, progress_bar(output.stem) as progress:
        kind = pipeline(frozen["part"]).SIMULATOR
        for failure in simulation.simulate(kind, frozen, output, workers, allowed_failures, progress):
            print(f"warning: failed at {failure}", file=sys.stderr)
    return output


@commands.command()
def assemble(
    settings: Settings,
    simulation: Simulation,
    shards: Annotated[Path, Argument(help="Their folder.")],
    output: Output,
    cases: Cases = None,
    threads: Threads = None,
    allowed_failures: AllowedFailures = 0,
) -> Path:
    """Check the shards and make a dataset of them: for the ocean, each case's PDFs beside its baseline field."""
    from farfield.factory.assembly import assembling, join

    counts, simulated = read_settings(settings), simulation_settings(simulation, cases)
    with assembling(shards, simulated, counts, allowed_failures) as opened:
        if build_examples := getattr(pipeline(counts["part"]), "build_examples", None):
            build_examples(opened, output, threads)
        else:
            join(opened, output)
    if opened.failures:
        print(
            f"warning: {len(opened.failures)} failed and are left out; see farfield inspect {output}", file=sys.stderr
        )
    return output


@commands.command()
def tune(settings: Settings, dataset: Path, output: Output, threads: Threads = None, gpus: Gpus = 1) -> Path:
    """Search for a model's best network and patch."""
    frozen = _for_torch(settings, threads, min(gpus, 1))
    checkpoint = _checkpoint(output, dataset, frozen)
    write_json(output, pipeline(frozen["part"]).tune(frozen, dataset, checkpoint))
    return output


@commands.command()
def train(
    settings: Settings,
    dataset: Path,
    output: Output,
    run: int = 0,
    tuned: Annotated[Path | None, Option(help="What `stage tune` wrote.")] = None,
    history: Annotated[int | None, Option(help="FootNet: train with these hours of history, to compare.")] = None,
    threads: Threads = None,
    gpus: Gpus = 1,
) -> Path:
    """Train one run of a model, from its checkpoint if it has one."""
    frozen: dict = _for_torch(settings, threads, gpus) | {"history_hours": history, "tuned": tuned and read_json(tuned)}
    from farfield.learning.loop import Setup

    checkpoint = _checkpoint(output, dataset, frozen, run)
    setup = Setup(max(gpus, 1), checkpoint, curves=output.with_suffix(".curves"))
    pipeline(frozen["part"]).train(frozen, dataset, run, output, setup)
    return output


@commands.command()
def evaluate(
    settings: Settings,
    dataset: Path,
    runs: list[Path],
    output: Output,
    model: Annotated[Path, Option(help="Where the model goes, with its scores in its card.")],
    threads: Threads = None,
    gpus: Gpus = 1,
) -> Path:
    """Make one model of the runs, and write its scores and figures to a folder."""
    part = pipeline(_for_torch(settings, threads, min(gpus, 1))["part"])
    from farfield.learning.model_file import best_loss, read_card, save_model

    weights, card = part.merge_runs(runs)
    with atomic_path(model) as partial, atomic_folder(output) as folder:
        save_model(partial, weights, card)
        scores = part.evaluate(partial, dataset, folder)
        losses = [best_loss(read_card(run)) for run in runs]
        write_json(folder / "scores.json", scores | {"validation_losses": losses, "model": card})
        save_model(partial, weights, card | {"scores": {name: row["all"] for name, row in scores["sets"].items()}})
    return output


@commands.command()
def uncertainty(
    settings: Settings, model: Path, dataset: Path, output: Output, threads: Threads = None, gpus: Gpus = 1
) -> Path:
    """Measure a model's uncertainty on held-out sites, and write it to a folder."""
    frozen = _for_torch(settings, threads, min(gpus, 1))
    with atomic_folder(output) as folder:
        measured = pipeline(frozen["part"]).measure_uncertainty(frozen, model, dataset, folder)
        write_json(folder / "uncertainty.json", measured)
    return output


@commands.command()
def tool(settings: Settings, output: Output, threads: Threads = None) -> Path:
    """Run one stage of a part that has no datasets or models, and write its folder."""
    frozen = read_settings(settings)
    with atomic_folder(output) as folder:
        getattr(pipeline(frozen["part"]), frozen["stage"])(frozen, folder, threads)
    return output


@commands.command()
def report(settings: Settings, output: Output) -> Path:
    """Write one self-contained page for the whole run."""
    from farfield.app.report import write_report

    frozen = read_settings(settings)
    with partial_beside(output.with_suffix("")) as scratch:
        write_report(output, frozen["run"], _sections(frozen, scratch))
    return output


def _sections(frozen: dict[str, Any], scratch: Path) -> dict[str, list]:
    from farfield.app.report import dataset_blocks

    sections = {}
    for part, folders in frozen["models"].items():
        if folders and (compare := getattr(pipeline(part), "comparison_blocks", None)):
            sections[f"{part.title()}: every method"] = compare([*map(Path, folders)], scratch)
        for folder in map(Path, folders):
            sections[f"{part.title()}: model {folder.name}"] = pipeline(part).report_blocks(folder)
    sections |= {part.title(): pipeline(part).report_blocks(Path(folder)) for part, folder in frozen["tools"].items()}
    if frozen["maps"]:
        sections["Infrasound: maps"] = [
            b for folder in frozen["maps"] for b in pipeline("infrasound").map_blocks(Path(folder))
        ]
    if frozen["datasets"]:
        sections["Datasets"] = dataset_blocks(map(Path, frozen["datasets"]))
    return sections
