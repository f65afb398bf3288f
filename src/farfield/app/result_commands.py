"""The commands that take what a build made: `evaluate`, `inspect` and `retry`."""

import json
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from farfield.app.arguments import OwnNetwork
from farfield.app.stage_commands import pipeline, simulation_settings
from farfield.files.errors import InputError

AsJson = Annotated[bool, Option("--json", help="Print everything, as JSON.")]
_MOST_LISTED = 8


def evaluate(
    model: Annotated[Path, Argument(help="A model.safetensors file, or the word shipped.")],
    dataset: Annotated[Path, Argument(help="A dataset.nc file: the model's own, or any compatible one.")],
    figures: Annotated[Path | None, Option(help="A folder to draw the figures in.")] = None,
    network: OwnNetwork = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on a dataset, beside a baseline and the noise floor."""
    from farfield.app.report import print_table
    from farfield.factory.store import open_dataset
    from farfield.learning.model_file import read_card

    with open_dataset(dataset) as opened:
        about = opened.attributes
    pipeline(about["part"])  # refuses a part that is unknown
    model = _model_path(about["part"], model)
    part = pipeline(read_card(model)["part"])
    scores = part.evaluate(model, dataset, figures)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_table(part.score_table(scores))
        print(about["comment"])


def _model_path(part: str, model: Path | None) -> Path:
    return import_module(f"farfield.{part}.options").model_path(model)


def inspect(
    file: Annotated[Path, Argument(help="A dataset.nc, a shard, a model, or shipped-PART.")], as_json: AsJson = False
) -> None:
    """What a dataset or model holds, and how it was made."""
    from farfield.app.build import PARTS
    from farfield.app.inspection import describe

    part = {f"shipped-{part}": part for part in PARTS}.get(str(file))
    described = describe(_model_path(part, None) if part else file)
    if as_json:
        return print(json.dumps(described, indent=2))
    import yaml

    from farfield.app.report import print_statistics

    statistics = described.pop("statistics", None)
    print(
        yaml.safe_dump(_shortened(described), sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)
    )
    if statistics:
        print_statistics(statistics)


def _shortened(value: Any, key: str = "") -> Any:
    if isinstance(value, float):
        return float(f"{value:.5g}")
    if isinstance(value, dict):
        kept = [*value.items()][: _MOST_LISTED if key == "input_sha256" else None]
        more = {f"and {len(value) - len(kept)} more": "see --json"} if len(kept) < len(value) else {}
        return {name: _shortened(each, name) for name, each in kept} | more
    if isinstance(value, list):
        more_items = [f"and {len(value) - _MOST_LISTED} more"] * (len(value) > _MOST_LISTED)
        return [*map(_shortened, value[:_MOST_LISTED]), *more_items]
    return value


def retry(
    dataset: Annotated[Path, Argument(help="A dataset's folder, such as results/demo/ocean/datasets/global.")],
    site: Annotated[int | None, Option(min=0, help="Only this site, by its number.")] = None,
    member: Annotated[int | None, Option(min=0, help="Only this member.")] = None,
    trace: Annotated[bool, Option("--traceback", help="Stop at a failure, and show where in the code it is.")] = False,
) -> None:
    """Run a dataset's failed samples again, each alone. The next build takes in those that succeed."""
    from farfield.factory.assembly import recorded_failures
    from farfield.factory.settings import frozen_in
    from farfield.factory.shards import Shard, ShardFolder
    from farfield.factory.simulation import for_sites, simulate

    folder = dataset.resolve().parent if dataset.name == "dataset.nc" else dataset.resolve()
    found = frozen_in(folder.parent.parent / "settings/simulate" / folder.name)
    if not found:
        raise InputError(f"{dataset}: is not a dataset's folder; give one such as results/demo/ocean/datasets/global")
    cases = folder / "cases.json"
    settings = simulation_settings(found[0], cases if cases.exists() else None)
    shards, kind = ShardFolder(folder / "shards", settings), pipeline(settings["part"]).SIMULATOR
    tasks = [(site, member)] if site is not None and member is not None else recorded_failures(shards)
    tasks = [task for task in tasks if site in (None, task[0]) and member in (None, task[1])]
    failed = 0
    for index, number in tasks:
        alone = Shard(range(index, index + 1), range(number, number + 1))
        if trace:
            try:
                kind(for_sites(settings, alone.sites)).samples(index, number)
            except InputError as error:
                raise RuntimeError(f"site {index}, member {number} failed") from error
        failures = simulate(kind, settings, shards.path_of(alone), 1, allowed_failures=1)
        failed += len(failures)
        print(failures[0] if failures else f"site {index}, member {number}: solved")
    if failed:
        raise InputError(
            f"{dataset}: {failed} of {len(tasks)} failed again; mend the cause, or raise max_failed_percent"
        )
    print(
        "Run snakemake again to take them in."
        if tasks
        else f"No {'such ' * ((site, member) != (None, None))}sample has failed."
    )
