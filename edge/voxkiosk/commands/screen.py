"""`voxkiosk screen`"""

import signal
import sys
from pathlib import Path

import click

from voxkiosk.commands._kiosk import config_option
from voxkiosk.errors import ConfigError


@click.group()
def command() -> None:
    """Open the kiosk's screen, or start a translation of it."""


@command.command("open")
@config_option
@click.argument("flags", nargs=-1)
def open_browser(config_file: Path, flags: tuple[str, ...]) -> None:
    """Wait for the daemon, then show its page in a Chromium with no controls. FLAGS, after --, go to that."""
    from voxkiosk.config import load_config
    from voxkiosk.screen.browser import run_browser, sound_flags

    config = load_config(config_file)
    if not (settings := config.screen):
        raise ConfigError(f"{config_file} has no [screen] table")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the browser is closed too
    sys.exit(run_browser(settings, (*sound_flags(config.microphone.speaker), *flags)))


@command.command()
@click.argument("language", default="en")
def words(language: str) -> None:
    """Print a built-in language's words, as a file to translate or reword."""
    from voxkiosk.screen.translations import language_file

    click.echo(language_file(language).read_bytes(), nl=False)
