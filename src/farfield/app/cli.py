"""The `farfield` command. Heavy libraries are imported only by the command that needs them."""

import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import farfield
from farfield.app import (
    cast_commands,
    footprint_commands,
    infrasound_commands,
    locate_commands,
    ocean_commands,
    plan_command,
    result_commands,
    stage_commands,
    workflow_folder,
)
from farfield.files.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(infrasound_commands.commands, name="infrasound")
app.add_typer(ocean_commands.commands, name="ocean")
app.add_typer(footprint_commands.commands, name="footprint")
app.add_typer(cast_commands.commands, name="cast")
app.add_typer(locate_commands.commands, name="locate")
app.add_typer(stage_commands.commands, name="stage")
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(plan_command.plan)
for command in (workflow_folder.init, result_commands.evaluate, result_commands.inspect, result_commands.retry):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(farfield.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Long-range propagation: fast solvers, Monte Carlo datasets and emulators."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Anything that the user can mend becomes one line."""
    try:
        return app(arguments, prog_name="farfield", standalone_mode=False) or 0
    except typer.TyperException as error:
        message, status = error.format_message(), error.exit_code
    except InputError as error:
        message, status = str(error), 1
    except OSError as error:
        message, status = f"{error.filename}: {error.strerror}" if error.filename else str(error), 1
    if message:
        print("error:", " ".join(message.split()), file=sys.stderr)
    return status


def main() -> None:
    gc.set_threshold(50_000)  # imports make no garbage, and scanning their objects takes a tenth of the start
    status = run()
    if "triton" not in sys.modules:  # training imports it, and it would report what stays as leaks
        gc.freeze()  # or exiting spends up to a second on collecting what torch and numba imported
    sys.exit(status)
