"""The options of the commands that reach a broker."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path),
    envvar="VOXKIOSK_FLEET",
    show_envvar=True,
    help="The operator's settings.  [default: fleet.toml]",
)


def with_fleet(function: Callable[..., None]) -> Callable[..., None]:
    """Adds `--config` and `--broker`, and passes the `FleetConfig` as `fleet`."""

    @config_option
    @click.option(
        "--broker",
        metavar="ADDRESS",
        help="HOST[:PORT] or wss://HOST/PATH of a broker that needs no login, in place of --config.",
    )
    @functools.wraps(function)
    def command(config_file: Path | None, broker: str | None, **options: Any) -> None:
        from voxkiosk.fleet.settings import load_fleet

        function(fleet=load_fleet(config_file, broker), **options)

    return command
