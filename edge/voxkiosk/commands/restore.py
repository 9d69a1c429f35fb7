"""`voxkiosk restore`"""

import os
import tempfile
from pathlib import Path

import click

from voxkiosk.commands._backups import passphrase_option, read_passphrase
from voxkiosk.commands._kiosk import config_option
from voxkiosk.terminal import echo


@click.command()
@config_option
@passphrase_option
@click.option("--check", "only_check", is_flag=True, help="Only read all of it, and change nothing.")
@click.option("--other-kiosk", is_flag=True, help="Join it to this kiosk's results, though its name differs.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(
    config_file: Path, passphrase_file: Path | None, only_check: bool, other_kiosk: bool, file: Path
) -> None:
    """Bring back a backup. Stop the daemon first.

    Results that the kiosk has made since are kept, and people who were erased since stay erased.
    """
    from voxkiosk.backup.restore import check, restore
    from voxkiosk.config import load_config

    os.umask(0o077)
    if only_check:  # which needs no kiosk
        passphrase = read_passphrase(
            load_config(config_file) if config_file.exists() else None, passphrase_file
        )
        with tempfile.TemporaryDirectory() as scratch:
            found = check(file, passphrase, Path(scratch))
    else:
        config = load_config(config_file)
        found = restore(config, file, read_passphrase(config, passphrase_file), other_kiosk=other_kiosk)
    made = f"{found.manifest.time.astimezone():%Y-%m-%d %H:%M}"
    echo(f"The backup of {found.manifest.device} from {made} is whole. Visits in it: {found.visits}.")
    if not only_check:
        echo(f"It is restored, and a new epoch begins. Visits on this kiosk: {found.visits_now}.")
        echo(f"If a card was lost, erase again whoever was erased on it after {made}.")
        if config.mqtt:
            echo(
                "A collector that heard of those erasures repeats them by itself, once this kiosk is online."
            )
