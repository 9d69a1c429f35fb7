"""`voxkiosk enrol`"""

import os
from pathlib import Path

import click

from voxkiosk.commands._kiosk import config_option
from voxkiosk.terminal import plain

_PATH = click.Path(path_type=Path)


def _check(config_file: Path) -> None:
    from voxkiosk.config import Config
    from voxkiosk.daemon.preflight import check_start
    from voxkiosk.updates.active import ActiveContent

    config = Config.load(config_file)
    check_start(config, ActiveContent.configured(config), models=bool(config.models))


@click.command()
@config_option
@click.option(
    "--boot",
    type=_PATH,
    multiple=True,
    default=["/boot/firmware", "/boot"],
    show_default=True,
    help="The card's boot partition.",
)
@click.option("--drives", type=_PATH, default="/media", show_default=True, help="Where sticks are mounted.")
@click.option(
    "--apt-source",
    type=_PATH,
    default="/etc/apt/sources.list.d/voxkiosk.sources",
    show_default=True,
    help="Where the source of software upgrades goes.",
)
def command(config_file: Path, boot: tuple[Path, ...], drives: Path, apt_source: Path) -> None:
    """Enrol this kiosk from a file that `fleet enrol` wrote. A unit runs it at boot, and for each stick.

    The file lies at the top of the boot partition or of a stick. A stick enrols only a kiosk that is new.
    """
    import subprocess

    from voxkiosk.enrolment.card import Card
    from voxkiosk.hardware.usb import sticks

    os.umask(0o022)
    card, outcomes = Card(config_file, apt_source, _check), []
    for folder in (*boot, *sticks(drives)):
        if outcome := card.enrol_from(folder, on_stick=folder not in boot):
            click.echo(plain(f"{folder}: {outcome.message}", keep="\n"), err=not outcome.ok)
            outcomes.append(outcome)
    if not outcomes:
        click.echo("There is no *.enrol file on the boot partition or on a stick.")
    elif any(outcome.changed for outcome in outcomes):
        restart = ["systemctl", "--no-block", "try-restart", "voxkiosk", "voxkiosk-screen"]
        if os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid()):  # this is the unit's own process
            subprocess.run(restart, check=False)
        else:
            click.echo(f"Restart the kiosk: {' '.join(restart)}")
    raise SystemExit(int(not all(outcome.ok for outcome in outcomes)))
