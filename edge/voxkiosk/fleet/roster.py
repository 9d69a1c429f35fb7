"""The devices that a broker knows, from their retained status and health."""

import collections
import contextlib
import functools
import json
import logging
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.mqtt.connection import Broker, Connection
from voxkiosk.mqtt.messages import Health, Status
from voxkiosk.settings_file import first_fault

log = logging.getLogger(__name__)

QUIET_S = 0.3  # MQTT marks no end to the retained messages
# AWS IoT Core allows 8 topics in a request, and 50 subscriptions to a connection.
TOPICS_PER_REQUEST, OPEN_REQUESTS = 8, 6
_NO_WILDCARDS = "sends no retained message to a wildcard"
_HOW_TO_LIST = 'list the kiosks at the top of fleet.toml, as devices = ["ID", ...]'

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
        self._latest, self._count = 0.0, 0

    def hear(self, message: MQTTMessage) -> None:
        if message.retain:
            self._latest, self._count = time.monotonic(), self._count + 1

    def fetch(self, broker: Broker, connection: Connection, filters: Iterable[str]) -> bool:
        """Tells whether any came."""
        before = self._count
        # At QoS 1, Mosquitto by default drops all but 1,000 of them.
        for topics in filters:
            connection.subscribe(topics, qos=0)
        connection.unsubscribe(broker.topic("-", "-"))  # its answer is queued behind them
        self._await_quiet(connection)
        return self._count > before

    def fetch_each(self, connection: Connection, topics: list[str]) -> bool:
        """As `fetch`, for any number of topics. None of them stays subscribed."""
        before, subscribed = self._count, collections.deque[list[str]]()
        for start in range(0, len(topics), TOPICS_PER_REQUEST):
            subscribed.append(topics[start : start + TOPICS_PER_REQUEST])
            connection.subscribe(*subscribed[-1], qos=0)
            if len(subscribed) >= OPEN_REQUESTS:
                connection.unsubscribe(*subscribed.popleft())
        self._await_quiet(connection)
        for request in subscribed:
            connection.unsubscribe(*request)
        return self._count > before

    def _await_quiet(self, connection: Connection) -> None:
        self._latest = time.monotonic()
        while (left_s := self._latest + QUIET_S - time.monotonic()) > 0:
            time.sleep(left_s)
        connection.require_open()


class Roster:
    """Kept current by `hear` on a connection's thread, and read from any other.

    Some brokers send no retained message to a wildcard, and so look like a fleet without kiosks.
    Until a wildcard has brought one, each kiosk whose name is known is therefore also asked for by name.
    """

    def __init__(self) -> None:
        self._devices: dict[str, Device] = {}
        self._retained = Retained()
        self._looked_up: set[str] = set()
        self._wildcards_work: bool | None = None
        """None until any retained message has come."""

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

    def follow(
        self, fleet: FleetConfig, broker: Broker, connection: Connection, names: Collection[str] = ()
    ) -> None:
        """Subscribes, and returns when the retained messages have come. `names` are kiosks that may exist."""
        if self._fetch_all(broker, connection):
            self._wildcards_work = True
            return
        self.look_up(broker, connection, [*fleet.devices, *names])
        if self._wildcards_work is None and not fleet.devices:
            log.warning(
                "no kiosk has connected yet, or %s %s; if so, %s", broker, _NO_WILDCARDS, _HOW_TO_LIST
            )

    def has_yet_to_look_up(self, name: str) -> bool:
        return not self._wildcards_work and name not in self._looked_up

    def look_up(self, broker: Broker, connection: Connection, names: Collection[str]) -> None:
        """Fetches what is retained of these kiosks, and of those that were heard, unless it has come."""
        if self._wildcards_work or not (new := {*names, *self._devices.copy()} - self._looked_up):
            return
        self._looked_up |= new
        askable = sorted(name for name in new if name and name.isprintable() and not set(name) & set("/+#"))
        topics = [broker.topic(name, what) for name in askable for what in ("status", "health")]
        if self._retained.fetch_each(connection, topics) and self._wildcards_work is None:
            self._wildcards_work = self._fetch_all(broker, connection)  # the first kiosk may have just come
            if not self._wildcards_work:
                log.warning(
                    "%s %s, so a kiosk is left out unless `devices` in fleet.toml lists it or it reports now",
                    broker,
                    _NO_WILDCARDS,
                )

    def _fetch_all(self, broker: Broker, connection: Connection) -> bool:
        return self._retained.fetch(broker, connection, [broker.topic("+", n) for n in ("status", "health")])

    def devices(self) -> list[Device]:
        return sorted(self._devices.copy().values(), key=lambda device: device.name)


def known_devices(fleet: FleetConfig, names: Collection[str] = ()) -> list[Device]:
    """Every device that has ever connected and is not retired, by name."""
    roster = Roster()
    with connected(fleet, roster.hear) as (broker, connection):
        roster.follow(fleet, broker, connection, names)
    return roster.devices()


def retained_topics(fleet: FleetConfig, filters: Iterable[str]) -> list[str]:
    retained, found = Retained(), []

    def hear(message: MQTTMessage) -> None:
        retained.hear(message)
        found.append(message.topic)

    with connected(fleet, hear) as (broker, connection):
        retained.fetch(broker, connection, filters)
    return found
