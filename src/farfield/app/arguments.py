"""What the commands share: lists of numbers, groups of options and a progress bar."""

import inspect
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from farfield.files.errors import InputError
from farfield.learning.custom import use_network

LIST = "one value, a comma list or start:stop:step"
_MAX_LIST_LENGTH = 10_000
Targets = Annotated[
    list[Path] | None, Option("--output", "-o", help="A .csv, .nc or .png file; may be repeated. Default: print CSV.")
]
OwnNetwork = Annotated[
    str | None,
    Option(
        "--network",
        callback=lambda name: name and use_network(name),
        help="The class of a model built on your own, as nets.py:MyNet. Its file is run.",
    ),
]


def number_list(text: str, option: str) -> list[float]:
    """Read a comma list whose items are numbers or `start:stop:step`. The stop is included if a step lands on it."""
    values: list[float] = []
    for item in text.split(","):
        try:
            numbers = [float(part) for part in item.split(":")]
        except ValueError:
            numbers = []
        if len(numbers) == 1:
            values += numbers
            continue
        if len(numbers) != 3:
            raise InputError(f"{option} is {text!r}; give a number, a list such as 0.2,0.4 or start:stop:step")
        if numbers[2] == 0 or not (steps := (numbers[1] - numbers[0]) / numbers[2]) >= 0:
            raise InputError(f"{option} is {text!r}, whose steps never reach the stop; across north write -10:10:5")
        if len(values) + steps > _MAX_LIST_LENGTH:
            raise InputError(f"{option} is {text!r}, more than {_MAX_LIST_LENGTH} values; widen the step")
        values += [round(numbers[0] + index * numbers[2], 10) for index in range(math.floor(steps + 1e-9) + 1)]
    return values


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one keyword. typer sees the options themselves."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def flat(**values: Any) -> None:
        grouped = {name: group(**{key: values.pop(key) for key in members[name]}) for name, group in groups.items()}
        command(**values, **grouped)

    shown = [each for name in own for each in members.get(name, {name: own[name]}).values()]
    flat.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in shown])  # type: ignore[attr-defined]
    flat.__annotations__ = {each.name: each.annotation for each in shown}
    flat.__name__, flat.__doc__ = command.__name__, command.__doc__
    return flat


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None] | None]:
    """A callback taking (done, total) that draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
