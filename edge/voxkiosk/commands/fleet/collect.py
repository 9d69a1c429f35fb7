"""`voxkiosk fleet collect`, and the commands that show what it could not store."""

import contextlib
import dataclasses
import gc
import json
import logging
import os
import signal
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voxkiosk.commands._fleet import config_option, with_fleet
from voxkiosk.commands._kiosk import log_to_stderr
from voxkiosk.errors import ConfigError, VoxkioskError
from voxkiosk.terminal import plain

if TYPE_CHECKING:
    from voxkiosk.fleet.collector.database import Database
    from voxkiosk.fleet.settings import FleetConfig

database_option = click.option(
    "--database", help="A SQLite file, or a postgresql:// URL.  [default: fleet.db]"
)


@contextlib.contextmanager
def _opened(config_file: Path | None, location: str | None) -> "Iterator[Database]":
    """The database that is named, or else the collector's in the settings."""
    from voxkiosk.fleet.collector.database import open_configured, open_database
    from voxkiosk.fleet.settings import load_fleet

    if location and not config_file:
        database = open_database(location)
    else:
        database = open_configured(load_fleet(config_file).overridden(database=location))
    with contextlib.closing(database):
        yield database


class MisconfiguredError(click.ClickException):
    exit_code = os.EX_CONFIG  # the unit does not restart after this one


class _StopsWhenMisconfigured(click.Command):
    def invoke(self, ctx: click.Context) -> object:
        from voxkiosk.fleet.collector.engines import OutageError
        from voxkiosk.mqtt.connection import PassingRefusalError

        try:
            return super().invoke(ctx)
        except (OutageError, PassingRefusalError):
            raise
        except VoxkioskError as error:
            raise MisconfiguredError(plain(str(error), keep="\n\t")) from error


@click.command(cls=_StopsWhenMisconfigured)
@with_fleet
@database_option
@click.option("--metrics", metavar="HOST:PORT", help="For Prometheus, or off.  [default: 127.0.0.1:9478]")
@click.option("--retention-days", type=float, help="Delete older results.  [default: keep all]")
@click.option(
    "--ask-after", "ask_after_s", type=float, metavar="SECONDS", help="A gap's grace.  [default: 15]"
)
def collect(fleet: "FleetConfig", **options: object) -> None:
    """Store every result once, and ask the kiosks again for any that are missing.

    The options override those under [collector] in the settings.
    """
    from voxkiosk.fleet.collector.metrics import DEFAULT_ADDRESS, serving
    from voxkiosk.fleet.collector.service import Collector

    log_to_stderr()
    gc.set_threshold(50_000)  # a batch is many short-lived objects
    fleet = fleet.overridden(**options)
    collector, address = Collector(fleet), fleet.collector.metrics
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: collector.stop())
    with contextlib.ExitStack() as parts:
        try:
            if address != "off":
                parts.enter_context(serving(collector, address or DEFAULT_ADDRESS))
        except ConfigError as error:
            if address:
                raise
            logging.getLogger(__name__).warning("%s", error)  # as for a machine's second collector
        collector.run()


@click.command()
@config_option
@database_option
@click.option("--give-up", metavar="DEVICE", help="Stop asking for its missing results: their board is gone.")
def gaps(config_file: Path | None, database: str | None, give_up: str | None) -> None:
    """List the numbers that are missing, and those that no kiosk can send any more."""
    with _opened(config_file, database) as opened:
        if give_up:
            click.echo(f"Gave up {opened.give_up(give_up)} results.", err=True)
        streams = opened.streams()
    for (device, epoch), stream in streams.items():
        for what, ranges in (("missing", stream.missing()), ("unrecoverable", stream.unrecoverable())):
            if ranges:
                numbers = ",".join(
                    f"{first}-{last}" if first < last else str(first) for first, last in ranges
                )
                click.echo(f"{device}\t{epoch}\t{what}\t{numbers}")


@click.command("set-aside")
@config_option
@database_option
@click.option("--json", "as_json", is_flag=True, help="One line each, with the message itself.")
@click.option("--renamed", nargs=2, metavar="OLD NEW", help="Store what device NEW sent under its name OLD.")
@click.option("--clear", is_flag=True, help="Delete them all.")
def set_aside(
    config_file: Path | None,
    database: str | None,
    as_json: bool,
    renamed: tuple[str, str] | None,
    clear: bool,
) -> None:
    """List the messages that were no valid results."""
    with _opened(config_file, database) as opened:
        if renamed:
            click.echo(f"Stored {opened.reconsider({renamed[1]: renamed[0]})} results.")
        if clear:
            click.echo(f"Deleted {opened.clear_set_aside()} messages.")
        for message in opened.set_aside():
            received = datetime.fromtimestamp(message.received, UTC).isoformat(timespec="seconds")
            if as_json:
                click.echo(json.dumps(dataclasses.asdict(message) | {"received": received}))
            else:
                click.echo(f"{received}\t{plain(message.device)}\t{plain(message.reason)}")


COMMANDS = [collect, gaps, set_aside]
