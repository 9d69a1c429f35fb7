"""The `voxkiosk fleet` commands that ask something of kiosks."""

import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from voxkiosk.commands._fleet import with_fleet
from voxkiosk.commands._kiosk import wait_option
from voxkiosk.terminal import plain

if TYPE_CHECKING:
    from voxkiosk.fleet.settings import FleetConfig
    from voxkiosk.mqtt.messages import LoggedFault


def _asking(function: Callable[..., dict[str, Any]]) -> Callable[..., None]:
    """`function` gives the fields of the command to send."""

    @click.argument("kiosks", nargs=-1, required=True)
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each kiosk.")
    @with_fleet
    @functools.wraps(function)
    def command(
        fleet: "FleetConfig", kiosks: tuple[str, ...], as_json: bool, wait: float = 0, **options: Any
    ) -> None:
        from voxkiosk.fleet.remote import ask, choose_pack
        from voxkiosk.updates.format import ALL, target

        targets = [target(name if ":" in name or name == ALL else f"device:{name}") for name in kiosks]
        failed = False
        fields = function(**options)
        for reply in (
            choose_pack(fleet, targets, wait, fields["pack"])
            if "pack" in fields
            else ask(fleet, targets, wait, **fields)
        ):
            failed |= not reply.ok
            if not as_json:
                word, colour = ("ok", "green") if reply.ok else ("failed", "red")
                state = click.style(f"{word:8}", colour) if reply.done else f"{'':8}"
                click.echo(f"{state}{plain(reply.device)}: {plain(reply.message)}", err=not reply.done)
                for fault in reply.faults or ():
                    click.echo(f"{'':8}{_fault_line(fault)}")
            elif reply.done:
                line: dict[str, Any] = {"device": reply.device, "ok": reply.ok, "message": reply.message}
                if reply.faults is not None:
                    line["faults"] = [fault.model_dump(mode="json") for fault in reply.faults]
                click.echo(json.dumps(line))
        raise SystemExit(int(failed))

    return command


def _fault_line(fault: "LoggedFault") -> str:
    first, last = (f"{time:%Y-%m-%d %H:%M:%S %Z}" for time in (fault.first, fault.last))
    notes = [f"{fault.count} times"] * (fault.count > 1) + [f"first at {first}"] * (first != last)
    notes += ["clock not synchronised"] * (not fault.clock_synced)
    return f"{last}  {plain(fault.message)}" + f" ({', '.join(notes)})" * bool(notes)


_command = functools.partial(click.command, epilog="KIOSKS are device ids, group:NAME, or all.")
_wait = wait_option(default=300, help="How long to wait for a kiosk that is in a visit.")


@_command("ping")
@_asking
def ping() -> dict[str, Any]:
    """See whether kiosks answer."""
    return {"command": "ping"}


@_command("logs")
@_asking
def logs() -> dict[str, Any]:
    """Show the recent faults of kiosks, also those from before a restart."""
    return {"command": "logs"}


@_command("self-test")
@_wait
@_asking
def self_test() -> dict[str, Any]:
    """Have kiosks try their models on test clips, and name any part that fails."""
    return {"command": "self-test"}


@_command("reload")
@_wait
@_asking
def reload() -> dict[str, Any]:
    """Have kiosks read their configuration and packs again."""
    return {"command": "reload"}


@_command("choose-pack")
@click.option("--pack", required=True, help="The name of a pack that they have.")
@_wait
@_asking
def choose_pack(pack: str) -> dict[str, Any]:
    """Have kiosks run another of their packs. One that is offline does so when it returns."""
    return {"command": "pack", "pack": pack}


@_command("resend")
@click.option("--from-seq", type=int, required=True, help="The number of the first result to send.")
@click.option("--epoch", help="The store's epoch.  [default: the current one]")
@_asking
def resend(from_seq: int, epoch: str | None) -> dict[str, Any]:
    """Have kiosks send their results again."""
    return {"command": "resend", "from_seq": from_seq, "epoch": epoch}


COMMANDS = [ping, logs, self_test, reload, choose_pack, resend]
