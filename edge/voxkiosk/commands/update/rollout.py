"""The `voxkiosk update` commands that work on a broker."""

import collections
import dataclasses
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voxkiosk.commands._fleet import with_fleet
from voxkiosk.commands._kiosk import wait_option
from voxkiosk.terminal import plain

if TYPE_CHECKING:
    from voxkiosk.fleet.rollout import Progress
    from voxkiosk.fleet.settings import FleetConfig
    from voxkiosk.updates.format import Update

TARGETS = "all, group:NAME or device:ID. It can be repeated."
LISTED = 20


def title(id: str, update: "Update", targets: Sequence[str]) -> str:
    standby = " on standby" if update.standby else ""
    size = f"{update.size / 1e6:.1f} MB" if update.size >= 1e6 else f"{update.size:,} bytes"
    facts = [f"{update.holds}{standby}", *[size] * bool(update.files), f"serial {update.serial}"]
    return plain(f"update {id}: {', '.join(facts)}, for {', '.join(targets)}")


def _summary(kiosks: Sequence["Progress"]) -> str:
    counts = collections.Counter(kiosk.state for kiosk in kiosks)
    return ", ".join(f"{count} {state}" for state, count in counts.most_common()) or "no known kiosk"


def _print(kiosks: Sequence["Progress"], everyone: bool = False) -> None:
    from voxkiosk.fleet.rollout import TAKEN

    urgency = {"failed": 0, "refused": 1, "stalled": 2}
    listed = sorted(
        (k for k in kiosks if everyone or k.state not in TAKEN or (k.state == "installed" and k.message)),
        key=lambda k: urgency.get(k.state, 3),
    )
    click.echo(f"  {_summary(kiosks)}")
    for kiosk in listed if everyone else listed[:LISTED]:
        click.echo(plain(f"  {kiosk.state:12}{': '.join(filter(None, [kiosk.device, kiosk.message]))}"))
    if not everyone and len(listed) > LISTED:
        click.echo(f"  and {len(listed) - LISTED} more: see `voxkiosk update status --all`")


def _id_of(update: str) -> str:
    from voxkiosk.updates.format import Offer

    return Offer.of_file(Path(update)).id if Path(update).is_file() else update


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--to", "targets", multiple=True, metavar="TARGET", help=f"Fewer kiosks than it is signed for: {TARGETS}"
)
@wait_option(
    help="Follow it until every kiosk that is online has settled, and exit with 1 unless all have it."
)
@with_fleet
def send(fleet: "FleetConfig", file: Path, targets: tuple[str, ...], wait: float | None) -> None:
    """Put a signed update on the broker. It stays there for kiosks that are offline."""
    from voxkiosk.fleet.rollout import TAKEN, UNDER_WAY, BrokerUpdates
    from voxkiosk.updates.format import UpdateFile, target

    found = UpdateFile(file)
    id, targets = found.offer.id, tuple(map(target, targets)) or found.update.targets
    with BrokerUpdates(fleet) as on_broker:
        dropped = on_broker.dropped_settings(found.update, targets)
        on_broker.send(found, targets)
        click.echo(f"Sent {title(id, found.update, targets)}")
        if dropped:
            click.echo(
                plain(f"It replaces settings that were sent before, and takes back {', '.join(dropped)}.")
            )
        on_broker.follow_kiosks()
        kiosks, deadline, shown = on_broker.progress(id, targets), time.monotonic() + (wait or 0), ""
        while time.monotonic() < deadline and any(kiosk.state in UNDER_WAY for kiosk in kiosks):
            if shown != (shown := _summary(kiosks)):
                click.echo(f"  {shown}", err=True)
            time.sleep(0.25)
            kiosks = on_broker.progress(id, targets)
    _print(kiosks)
    if wait is not None and not (kiosks and all(kiosk.state in TAKEN for kiosk in kiosks)):
        raise SystemExit(1)


@click.command()
@click.argument("update", required=False)
@click.option("--all", "everyone", is_flag=True, help="List every kiosk, also those that have it.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each update and kiosk.")
@with_fleet
def status(fleet: "FleetConfig", update: str | None, everyone: bool, as_json: bool) -> None:
    """Show who has taken each update on the broker, or only UPDATE, a file or an id."""
    from voxkiosk.fleet.rollout import BrokerUpdates

    with BrokerUpdates(fleet) as on_broker:
        updates = on_broker.updates(update and _id_of(update))
        on_broker.follow_kiosks()
        for sent in updates:
            kiosks = on_broker.progress(sent.id, sent.targets)
            if as_json:
                for kiosk in kiosks:
                    click.echo(json.dumps({"update": sent.id, **dataclasses.asdict(kiosk)}))
            else:
                click.echo(title(sent.id, sent.update, sent.targets))
                _print(kiosks, everyone)
    if not updates:
        click.echo("The broker has no update.", err=True)


@click.command()
@click.argument("update")
@with_fleet
def withdraw(fleet: "FleetConfig", update: str) -> None:
    """Take UPDATE, a file or an id, off the broker. Kiosks that have installed it keep it."""
    from voxkiosk.fleet.rollout import BrokerUpdates

    with BrokerUpdates(fleet) as on_broker:
        (sent,) = on_broker.updates(_id_of(update))
        on_broker.withdraw(sent)
    click.echo(f"Withdrew {title(sent.id, sent.update, sent.targets)}")


COMMANDS = [send, status, withdraw]
