"""The `voxkiosk` command: finds its subcommands, and turns users' faults into one line."""

import gc
import importlib
import os
import pkgutil
from typing import Any

import click

from voxkiosk.errors import VoxkioskError
from voxkiosk.terminal import plain


class Commands(click.Group):
    """One subcommand for each public module of a package, imported when it is asked for."""

    def __init__(self, package: str, **options: Any) -> None:
        super().__init__(context_settings={"help_option_names": ["-h", "--help"]}, **options)
        self.package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(importlib.import_module(self.package).__path__)
        return sorted(m.name.replace("_", "-") for m in modules if not m.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{self.package}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Runs as a whole process, which `main` alone does not."""
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every installed package
        try:
            return super().__call__(*arguments, **options)
        finally:
            gc.freeze()  # or Python would search every object for cycles, several times, as it exits

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (VoxkioskError, OSError) as error:
            named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
            raise click.ClickException(plain(named or str(error), keep="\n\t")) from error


@click.group(cls=Commands, package="voxkiosk.commands")
@click.version_option(package_name="voxkiosk")
def main() -> None:
    """Grade voice quality and tag spoken answers on this device."""
    # The matrices here are small: a BLAS thread pool would cost start-up time and idle CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
