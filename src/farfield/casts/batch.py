"""Merge casts into files. One that fails is reported, and does not stop the others."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path

import xarray as xr

from farfield import casts
from farfield.casts.cast import Cast
from farfield.casts.merging import COLUMNS, merge
from farfield.casts.options import NAME_MARK, Method
from farfield.casts.readers import chosen, read_casts
from farfield.factory.fanout import fan_out, one_blas_thread
from farfield.files import outputs
from farfield.files.errors import InputError

Place = tuple[float | None, float | None, str | date | None]
Outcome = tuple[str, xr.Dataset | InputError]
_CASTS_AT_ONCE = 32
_REMARKED = ("cast", "time", "latitude", "longitude", "method", "water", "cleaning")


@dataclass(frozen=True)
class Recipe:
    """In each target, `NAME_MARK` stands for the cast's name. No target may be one of the resolved `inputs`."""

    targets: Sequence[str]
    method: Method = "anomaly"
    water: Sequence[Path] = ()
    max_depth_m: float | None = None
    salinity: float | None = None
    inputs: frozenset[Path] = frozenset()

    def merged(self, cast: Cast, name: str) -> xr.Dataset:
        targets = [Path(target.replace(NAME_MARK, name)) for target in self.targets]
        for target in targets:
            if target.resolve() in self.inputs:
                raise InputError(f"{target}: is one of the inputs; write to another folder")
        profile = merge(cast, self.method, water=self.water, max_depth_m=self.max_depth_m, salinity=self.salinity)
        write(profile, targets, cast)
        return profile


def write(profile: xr.Dataset, targets: Sequence[Path], cast: Cast) -> None:
    remarks = [f"{profile.title} (Farfield {profile.farfield_version})"]
    remarks += [f"{key}: {profile.attrs[key]}" for key in _REMARKED if profile.attrs[key] != ""]
    outputs.write_each(targets, profile, profile, COLUMNS, remarks, lambda: casts.plot(profile, cast))
    for target in targets:
        if target.suffix.lower() in (".asvp", ".svp"):
            getattr(casts, f"write_{target.suffix.lower()[1:]}")(target, profile)


def names_of(paths: Sequence[Path]) -> list[str]:
    """For outputs: a file's stem, with its suffix and then its number where files would share one."""
    names = [path.stem for path in paths]
    for longer in (
        [path.name.replace(".", "_") for path in paths],
        [f"{n}_{path.stem}" for n, path in enumerate(paths)],
    ):
        counts = Counter(map(str.casefold, names))
        names = [name if counts[name.casefold()] == 1 else other for name, other in zip(names, longer, strict=True)]
    return names


def each_cast(paths: Sequence[Path], place_of: Callable[[Path], Place]) -> Iterator[tuple[str, Cast | InputError]]:
    """Each with a name for its outputs; or why its file cannot be read. `place_of` gives what a file may lack."""
    for path, name in zip(paths, names_of(paths), strict=True):
        try:
            found = [cast.filled(*place_of(path)) for cast in chosen(read_casts(path), None)]
        except InputError as error:
            yield name, error
        else:
            yield from ((name if len(found) == 1 else f"{name}.{cast.index}", cast) for cast in found)


def merge_all(
    named: Iterable[tuple[str, Cast | InputError]], recipe: Recipe, workers: int | None = None
) -> Iterator[Outcome]:
    """A few casts are held at a time."""

    def attempt(task: tuple[str, Cast | InputError]) -> Outcome:
        name, cast = task
        try:
            return name, cast if isinstance(cast, InputError) else recipe.merged(cast, name)
        except InputError as error:
            return name, error

    draws, tasks = any(target.lower().endswith(".png") for target in recipe.targets), iter(named)
    with one_blas_thread():
        while block := [*islice(tasks, _CASTS_AT_ONCE)]:
            yield from fan_out(attempt, block, 1 if draws else workers)  # matplotlib is not thread-safe
