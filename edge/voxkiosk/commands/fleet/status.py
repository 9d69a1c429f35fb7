"""`voxkiosk fleet status`"""

import contextlib
import shutil
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voxkiosk.commands._fleet import with_fleet
from voxkiosk.terminal import plain

if TYPE_CHECKING:
    from voxkiosk.fleet.roster import Device
    from voxkiosk.fleet.settings import FleetConfig
    from voxkiosk.fleet.status.attention import Triaged

REDRAW_S = 1.0


@click.command()
@with_fleet
@click.argument("names", metavar="[DEVICE]...", nargs=-1)
@click.option("--site", help="Only the devices of this site.")
@click.option("--group", help="Only the devices of this group.")
@click.option("--attention", is_flag=True, help="Only the devices that need attention.")
@click.option(
    "--expect",
    metavar="DEVICES.CSV",
    type=click.Path(path_type=Path),
    help="Also show the devices in this list that have never connected.",
)
@click.option("--watch", is_flag=True, help="Keep it current. Into a pipe, print each device that changes.")
@click.option("--json", "as_json", is_flag=True, help="One line a device, with its whole status and health.")
def status(
    fleet: "FleetConfig",
    names: tuple[str, ...],
    site: str | None,
    group: str | None,
    attention: bool,
    expect: Path | None,
    watch: bool,
    as_json: bool,
) -> None:
    """Show every device, with those that need attention first."""
    from voxkiosk.fleet.enrolment.device_list import read_device_list
    from voxkiosk.fleet.roster import Device, known_devices
    from voxkiosk.fleet.status.attention import triage
    from voxkiosk.storage.pseudonyms import canonical

    listed = read_device_list(expect) if expect else []
    expected = {e.device: Device(e.device, listed_site=e.site, listed_groups=e.groups) for e in listed}

    def chosen(devices: "list[Device]") -> "list[Triaged]":
        absent = map(expected.__getitem__, expected.keys() - {device.name for device in devices})
        return [
            entry
            for entry in triage([*devices, *absent], datetime.now(UTC), fleet.mqtt.health_s)
            if (not names or entry.device.name in names)
            and (not site or canonical(entry.device.site or "") == canonical(site))
            and (not group or group in entry.device.groups)
            and (not attention or entry.reasons)
        ]

    devices = known_devices(fleet, wanted := {*names, *expected})  # a wrong address or login ends --watch too
    if watch:
        with contextlib.suppress(KeyboardInterrupt):
            _watch(fleet, wanted, chosen, as_json)
        return
    if lines := _lines(chosen(devices), as_json):
        click.echo("\n".join(lines))
    if unknown := set(names) - expected.keys() - {device.name for device in devices}:
        raise click.ClickException(f"the broker knows no device {', '.join(sorted(unknown))}")


def _lines(triaged: "list[Triaged]", as_json: bool) -> list[str]:
    from voxkiosk.fleet.status import overview

    if as_json:
        return [overview.as_json(entry) for entry in triaged]
    return [overview.summary(triaged), *(overview.table(triaged, datetime.now(UTC)) if triaged else [])]


def _watch(
    fleet: "FleetConfig", names: set[str], chosen: "Callable[[list[Device]], list[Triaged]]", as_json: bool
) -> None:
    from voxkiosk.fleet.watch import Watch

    on_screen = sys.stdout.isatty() and not as_json
    shown: dict[str, Triaged] = {}
    watch = Watch(fleet)
    watch.names = names
    with watch:
        while True:
            roster = watch.roster
            triaged = chosen(roster.devices()) if roster else []
            if on_screen:
                width, height = shutil.get_terminal_size()
                lines = _lines(triaged, as_json) if roster else [plain(watch.fault or "Connecting")]
                click.clear()
                click.echo("\n".join(line[:width] for line in lines[: height - 1]))
            elif roster:
                if changed := [entry for entry in triaged if shown.get(entry.device.name) != entry]:
                    click.echo("\n".join(_lines(changed, as_json)[0 if as_json else 1 + bool(shown) :]))
                shown = {entry.device.name: entry for entry in triaged}
            time.sleep(REDRAW_S if roster else REDRAW_S / 10)
