"""Sends a command to kiosks, and gathers the reply of each."""

import contextlib
import queue
import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError

from voxkiosk.errors import ConfigError
from voxkiosk.fleet.roster import Device, connected, known_devices, sender
from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.mqtt.messages import MAINTENANCE_COMMANDS, Command, LoggedFault, Reply
from voxkiosk.settings_file import first_fault
from voxkiosk.updates.format import targets_of

REPLY_WITHIN_S = 10
REPEAT_S = 3  # a repeat has no effect, and makes up for a lost message or a kiosk that was restarting
EXPIRY_S = 300  # allows for clocks that differ


@dataclass(frozen=True)
class DeviceReply:
    device: str
    ok: bool
    message: str
    done: bool = True
    """False while the kiosk has only accepted the command."""
    reached: bool = True
    faults: tuple[LoggedFault, ...] | None = None


def within(devices: Iterable[Device], targets: Collection[str]) -> list[Device]:
    wanted = set(targets)
    return [device for device in devices if wanted.intersection(targets_of(device.name, device.groups))]


def ask(fleet: FleetConfig, targets: Collection[str], wait_s: float, **fields: Any) -> Iterator[DeviceReply]:
    """The replies as they come, with one that is `done` for each kiosk. Maintenance may take `wait_s`."""
    try:
        # The others do no harm when late, and without the field they reach a kiosk whose clock is fast.
        expires = (
            datetime.now(UTC) + timedelta(seconds=EXPIRY_S)
            if fields["command"] in MAINTENANCE_COMMANDS
            else None
        )
        command = Command(id=uuid.uuid4().hex, expires=expires, **fields)
    except ValidationError as error:
        raise ConfigError(first_fault(error)) from error
    names = {target.removeprefix("device:") for target in targets if target.startswith("device:")}
    if sets := [target for target in targets if not target.startswith("device:")]:
        known = known_devices(fleet)
        if empty := [target for target in sets if not within(known, [target])]:
            raise ConfigError(f"the broker knows no kiosk in {empty[0]}")
        for device in within(known, sets):
            if device.state == "online":
                names.add(device.name)
            elif device.name not in names:
                yield DeviceReply(device.name, False, f"not asked: it is {device.state}", reached=False)
    yield from _gather(fleet, sorted(names), command, wait_s)


def choose_pack(
    fleet: FleetConfig, targets: Collection[str], wait_s: float, pack: str
) -> Iterator[DeviceReply]:
    """As `ask`. For a kiosk that is offline, the choice is retained until the next one takes its place."""
    serial, obeyed, offline = time.time_ns() // 1_000_000, set(), {}
    for reply in ask(fleet, targets, wait_s, command="pack", pack=pack):
        if reply.reached:
            obeyed |= {reply.device} if reply.ok else set()
            yield reply
        else:
            offline[reply.device] = reply
    known = {device.name: device for device in (known_devices(fleet, offline) if offline else [])}
    choice = Command(id=uuid.uuid4().hex, command="pack", pack=pack, serial=serial)
    payloads = dict.fromkeys(obeyed, "") | dict.fromkeys(
        offline.keys() & known, choice.model_dump_json(exclude_defaults=True)
    )
    with connected(fleet) as (broker, connection):
        retained = ((broker.topic(name, "command"), payload) for name, payload in payloads.items())
        connection.publish_all(retained, retain=True)
    for name, reply in offline.items():
        if device := known.get(name):
            health = device.health
            when = "it returns" if not health or health.settings else "its software is upgraded"
            when += " and has that pack" if health and pack not in health.packs else ""
            reply = replace(reply, message=f"{reply.message}; the choice waits on the broker until {when}")
        yield reply


def _gather(fleet: FleetConfig, names: list[str], command: Command, wait_s: float) -> Iterator[DeviceReply]:
    inbox: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
    payload = command.model_dump_json(exclude_defaults=True)
    with connected(fleet, inbox.put) as (broker, connection):
        connection.subscribe(broker.topic(names[0] if len(names) == 1 else "+", "reply"), qos=0)
        began, accepted, unread = time.monotonic(), set[str](), dict[str, str]()
        deadlines = dict.fromkeys(names, began + REPLY_WITHIN_S)
        while deadlines:
            connection.publish_all(
                ((broker.topic(name, "command"), payload) for name in deadlines), expiry_s=EXPIRY_S
            )
            repeat_at = time.monotonic() + REPEAT_S
            while deadlines and (answer := _next_reply(inbox, command.id, repeat_at)):
                name, reply = answer
                if reply.id is None:  # it may answer someone else's command, so the wait goes on
                    unread[name] = f"it could not read the command, and may need an upgrade: {reply.message}"
                elif name in deadlines and (reply.done or name not in accepted):
                    yield DeviceReply(name, reply.ok, reply.message, reply.done, faults=reply.faults)
                    accepted.add(name)
                    deadlines[name] = began + wait_s
                    if reply.done:
                        del deadlines[name]
            for name in [name for name, deadline in deadlines.items() if deadline < time.monotonic()]:
                del deadlines[name]
                late = f"accepted, but not done within {wait_s:g} s; it will be when the kiosk is free"
                yield DeviceReply(
                    name,
                    False,
                    late if name in accepted else unread.get(name, "no reply"),
                    reached=name in accepted or name in unread,
                )


def _next_reply(inbox: queue.SimpleQueue[MQTTMessage], id: str, until: float) -> tuple[str, Reply] | None:
    with contextlib.suppress(queue.Empty):
        while True:
            message = inbox.get(timeout=max(0, until - time.monotonic()))
            with contextlib.suppress(ValidationError):
                if (reply := Reply.model_validate_json(message.payload)).id in (id, None):
                    return sender(message.topic)[0], reply
    return None
