"""Merge every cast, and score the methods on those that are deep enough."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from farfield.casts import batch, holdout
from farfield.casts.atlas import column_at
from farfield.casts.cast import Cast
from farfield.casts.cleaning import clean
from farfield.casts.options import METHODS, NAME_MARK
from farfield.casts.pipeline import figures
from farfield.casts.pipeline.simulated import simulated_casts
from farfield.factory.checksums import require_unchanged
from farfield.files.atomic import write_json
from farfield.files.errors import InputError


def merge(settings: Mapping[str, Any], folder: Path, threads: int | None) -> None:
    targets = [f"{folder}/profiles/{NAME_MARK}.{form}" for form in settings["formats"]]
    recipe = batch.Recipe(targets, settings["method"], [*map(Path, settings["water"])], settings["max_depth_m"])
    merged, failed, shown = [], [], list[xr.Dataset]()
    for name, outcome in batch.merge_all(_casts(settings), recipe, threads):
        if isinstance(outcome, InputError):
            cause = re.sub(r"give --(lat|lon|date).*", "give it in casts.places", str(outcome))
            print(f"warning: {cause}", file=sys.stderr)
            failed.append({"name": name, "cause": cause.removeprefix(f"{Path.cwd()}/")})
            continue
        merged.append(
            {"name": name} | {key: outcome.attrs[key] for key in ("time", "latitude", "longitude", "cleaning")}
        )
        water = outcome.water
        if len(shown) < figures.MOST_PROFILES:
            shown.append(outcome)
    if not merged:
        raise InputError(f"casts.files: no cast could be merged. The first is {failed[0]['cause']}")
    figures.draw_profiles(folder / "profiles.png", shown)
    about = {"method": settings["method"], "synthetic": "files" not in settings, "water": water}
    write_json(folder / "summary.json", about | {"merged": merged, "failed": failed})


def score(settings: Mapping[str, Any], folder: Path, threads: int | None) -> None:
    errors: dict[int, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    groups = defaultdict(list)
    for name, found in _casts(settings):
        try:
            if isinstance(found, InputError):
                continue
            cast = clean(found)
            cuts_m = [cut_m for cut_m in settings["cuts_m"] if holdout.reaches(cast, cut_m)]
            column = cuts_m and column_at(*cast.place(), holdout.LEVELS_M, [*map(Path, settings["water"])])
        except InputError:
            continue  # the merge reports it
        for cut_m in cuts_m if column else ():
            groups[cut_m].append(cast.group or name)
            for method, error in holdout.errors_m_s(cast, column, cut_m, METHODS).items():  # type: ignore[arg-type]
                errors[cut_m][method].append(error.astype(np.float32))
    stacked = {cut_m: {name: np.array(each) for name, each in errors[cut_m].items()} for cut_m in sorted(errors)}
    scores = [
        {"cut_m": cut_m, "casts": len(groups[cut_m]), "groups": len({*groups[cut_m]})}
        | {"methods": {name: holdout.summary(each, cut_m, groups[cut_m]) for name, each in methods.items()}}
        for cut_m, methods in stacked.items()
    ]
    write_json(folder / "scores.json", {"cuts": scores})
    if stacked:
        figures.draw_errors(folder / "errors.png", stacked)


def _casts(settings: Mapping[str, Any]) -> Iterator[tuple[str, Cast | InputError]]:
    require_unchanged(settings["checksums"])
    if "files" not in settings:
        return ((cast.name, cast) for cast in islice(simulated_casts(), settings["simulated"]))

    def place_of(path: Path) -> batch.Place:
        given = settings["places"].get(path.name, {})
        return given.get("latitude"), given.get("longitude"), given.get("date")

    return batch.each_cast([*map(Path, settings["files"])], place_of)
