"""`voxkiosk doctor`"""

from pathlib import Path

import click

from voxkiosk.commands._kiosk import config_option
from voxkiosk.terminal import plain

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each check.")
@click.option(
    "--voice",
    is_flag=True,
    help="Also ask for a held vowel, which shows automatic gain and noise suppression.",
)
def command(config_file: Path, as_json: bool, voice: bool) -> None:
    """Check each part of this kiosk, and say how to fix what fails.

    It listens to the room for two seconds, and publishes one test message.
    """
    import dataclasses
    import json
    import logging

    from voxkiosk.config import load_config
    from voxkiosk.doctor.checks import examine

    logging.getLogger("voxkiosk").addHandler(logging.NullHandler())  # the checks say it themselves
    failed = False
    config = load_config(config_file)
    if voice:
        click.echo(
            'Count to three in silence, hold an even "aaah" for four seconds, then stay silent.', err=True
        )
    for part, check in examine(config, voice=voice):
        failed |= check.status == "failed"
        if as_json:
            click.echo(json.dumps({"check": part, **dataclasses.asdict(check)}))
            continue
        click.echo(
            f"{click.style(f'{check.status:8}', COLOURS.get(check.status))}{part:12}{plain(check.found)}"
        )
        if check.fix:
            click.echo(f"{'':20}Fix: {plain(check.fix)}")
    raise SystemExit(int(failed))
