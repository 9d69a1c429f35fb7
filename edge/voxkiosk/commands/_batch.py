"""What `grade`, `tag` and `reading` share: options, models, and one line of output for each input."""

import gc
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from voxkiosk.errors import AnswerError, AudioError
from voxkiosk.terminal import echo

if TYPE_CHECKING:
    from pydantic import BaseModel

    from voxkiosk.inference.modelset import ModelSet

Input = TypeVar("Input")
Result = TypeVar("Result", bound="BaseModel")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each input.")
models_option = click.option(
    "--models",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Use this model set, not the shipped one.",
)


def open_models(folder: Path | None) -> "ModelSet":
    """For a command that has one thread and should start quickly. Call it before importing the analysis."""
    if context := click.get_current_context(silent=True):
        gc.disable()  # until the first result: start-up makes many objects and little garbage
        context.call_on_close(gc.unfreeze)
        context.call_on_close(gc.enable)
    from pydantic import BaseModel

    # Each validator is then built when it is first used, which two threads could not safely do at once.
    BaseModel.model_config["defer_build"] = True
    from voxkiosk.inference.cache import user_cache
    from voxkiosk.inference.modelset import ModelSet

    return ModelSet(folder, user_cache())


def attempt(analyse: Callable[[Input], Result], item: Input) -> Result | str:
    """The result, or what is wrong with the input."""
    try:
        return analyse(item)
    except (AudioError, AnswerError) as error:
        return click.format_filename(str(error))
    finally:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()


def show(name: str | None, outcome: Result | str, describe: Callable[[Result], str], as_json: bool) -> None:
    origin = {} if name is None else {"file": name}
    if as_json:
        fields = (
            {"status": "error", "message": outcome}
            if isinstance(outcome, str)
            else outcome.model_dump(mode="json")
        )
        click.echo(json.dumps(origin | fields, allow_nan=False))
    elif isinstance(outcome, str):
        echo(f"Error: {outcome}", err=True)
    else:
        echo(describe(outcome) if name is None else f"{name}: {describe(outcome)}")


def report(
    inputs: Iterable[Input],
    analyse: Callable[[Input], Result],
    describe: Callable[[Result], str],
    as_json: bool,
    *,
    files: bool = True,
) -> None:
    """Prints each result as it comes. A bad input gets its own line, and exit status 1 at the end."""
    failed = False
    for item in inputs:
        outcome = attempt(analyse, item)
        failed |= isinstance(outcome, str)
        show(click.format_filename(str(item)) if files else None, outcome, describe, as_json)
    if failed:
        raise click.exceptions.Exit(1)
