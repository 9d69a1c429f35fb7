"""The devices that a broker knows, from their retained status and health."""

import contextlib
import functools
import json
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.mqtt.connection import Broker, Connection
from voxkiosk.mqtt.messages import Health, Status
from voxkiosk.settings_file import first_fault

QUIET_S = 0.3  # MQTT marks no end to the retained messages

PayloadT = TypeVar("PayloadT", Status, Health)


@contextlib.contextmanager
def connected(
    fleet: FleetConfig,
    on_message: Callable[[MQTTMessage], None] = lambda message: None,
    on_loss: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Broker, Connection]]:
    """A connection of its own for one command, under a client id that evicts nobody."""
    broker = Broker(fleet.mqtt, fleet)
    client_id = f"voxkiosk-fleet-{secrets.token_hex(6)}"
    with Connection(broker, client_id, on_message=on_message, on_loss=on_loss) as connection:
        yield broker, connection


def sender(topic: str) -> tuple[str, str]:
    """The device and the name in one of a device's topics."""
    device, name = topic.split("/")[-2:]
    return device, name


@dataclass(frozen=True)
class Device:
    """Its payloads are read when first needed: most are replaced before anyone looks."""

    name: str
    status_json: bytes = b""
    health_json: bytes = b""
    listed_site: str | None = None
    """From the operator's list, as are the groups. They stand in until it has sent its health."""
    listed_groups: tuple[str, ...] = ()

    @functools.cached_property
    def _status(self) -> Status | str | None:
        return self._read(Status, self.status_json)

    @functools.cached_property
    def _health(self) -> Health | str | None:
        return self._read(Health, self.health_json)

    @property
    def status(self) -> Status | None:
        return self._status if isinstance(self._status, Status) else None

    @property
    def health(self) -> Health | None:
        return self._health if isinstance(self._health, Health) else None

    @property
    def unreadable(self) -> list[str]:
        return [fault for fault in (self._status, self._health) if isinstance(fault, str)]

    @property
    def state(self) -> str:
        """`online`, `stopped`, `lost`, or `unknown` without a readable status."""
        return self.status.state if self.status else "unknown"

    @property
    def site(self) -> str | None:
        return self.health.site if self.health else self.listed_site

    @property
    def groups(self) -> tuple[str, ...]:
        return self.health.groups if self.health else self.listed_groups

    def as_sent(self) -> dict[str, Any]:
        """The readable payloads, with the fields that only a newer release knows."""
        payloads = ("status", self.status, self.status_json), ("health", self.health, self.health_json)
        return {
            name: read and json.loads(to_json(from_json(raw), inf_nan_mode="null"))
            for name, read, raw in payloads
        }

    def _read(self, shape: type[PayloadT], raw: bytes) -> PayloadT | str | None:
        what = shape.__name__.lower()
        try:
            payload = shape.model_validate_json(raw) if raw else None
        except ValidationError as error:
            return f"its {what} cannot be read: {first_fault(error)}"
        if payload and payload.device != self.name:
            return f"its {what} poses as {payload.device!r}"
        return payload


class Retained:
    """Knows when the retained messages have come."""

    def __init__(self) -> None:
        self._latest = 0.0

    def hear(self, message: MQTTMessage) -> None:
        if message.retain:
            self._latest = time.monotonic()

    def fetch(self, broker: Broker, connection: Connection, filters: Iterable[str]) -> None:
        # At QoS 1, Mosquitto by default drops all but 1,000 of them.
        for topics in filters:
            connection.subscribe(topics, qos=0)
        connection.unsubscribe(broker.topic("-", "-"))  # its answer is queued behind them
        self._latest = time.monotonic()
        while (left_s := self._latest + QUIET_S - time.monotonic()) > 0:
            time.sleep(left_s)
        connection.require_open()


class Roster:
    """Kept current by `hear` on a connection's thread, and read from any other."""

    def __init__(self) -> None:
        self._devices: dict[str, Device] = {}
        self._retained = Retained()

    def hear(self, message: MQTTMessage) -> None:
        """Takes a status or a health. An empty one is how a retired device's are cleared."""
        name, what = sender(message.topic)
        device, payload = self._devices.get(name) or Device(name), bytes(message.payload)
        device = (
            replace(device, status_json=payload) if what == "status" else replace(device, health_json=payload)
        )
        if device.status_json or device.health_json:
            self._devices[name] = device
        else:
            self._devices.pop(name, None)
        self._retained.hear(message)

    def follow(self, broker: Broker, connection: Connection) -> None:
        """Subscribes, and returns when the retained messages have come."""
        self._retained.fetch(broker, connection, [broker.topic("+", name) for name in ("status", "health")])

    def devices(self) -> list[Device]:
        return sorted(self._devices.copy().values(), key=lambda device: device.name)


def known_devices(fleet: FleetConfig) -> list[Device]:
    """Every device that has ever connected and is not retired, by name."""
    roster = Roster()
    with connected(fleet, roster.hear) as (broker, connection):
        roster.follow(broker, connection)
    return roster.devices()


def retained_topics(fleet: FleetConfig, filters: Iterable[str]) -> list[str]:
    retained, found = Retained(), []

    def hear(message: MQTTMessage) -> None:
        retained.hear(message)
        found.append(message.topic)

    with connected(fleet, hear) as (broker, connection):
        retained.fetch(broker, connection, filters)
    return found
