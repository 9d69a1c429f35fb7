"""Puts updates on the broker as retained messages, takes them off, and says which kiosks have them."""

import contextlib
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessage
from pydantic import TypeAdapter, ValidationError

from voxkiosk.fleet.remote import within
from voxkiosk.fleet.roster import Device, Retained, Roster, connected
from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.updates import topics
from voxkiosk.updates.format import ALL, File, Offer, Update, UpdateFile
from voxkiosk.updates.keys import UpdateError

_FILES = TypeAdapter(set[File])
UNDER_WAY = ("pending", "downloading", "stalled", "waiting")
TRIAL_EXPIRY_S = 60
TAKEN = ("installed", "outdated")


@dataclass(frozen=True)
class Sent:
    id: str
    update: Update
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Progress:
    """`state` is the kiosk's own word, or else `pending`, `offline` or `no key`."""

    device: str
    state: str
    message: str = ""


class BrokerUpdates:
    """The updates on a broker, for the length of a `with` block."""

    def __init__(self, fleet: FleetConfig) -> None:
        fleet.require_account("operator", "read or send updates")
        self._fleet, self._prefix = fleet, fleet.mqtt.prefix
        self._roster = Roster()
        self._retained: dict[str, bytes] = {}
        self._arrival = Retained()
        self._link = connected(fleet, self._hear)

    def __enter__(self) -> "BrokerUpdates":
        self._broker, self._connection = self._link.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._link.__exit__(None, None, None)

    def send(self, file: UpdateFile, targets: Collection[str]) -> None:
        """It can be cut off and run again. Until it is done, kiosks see the update that was there."""
        update, signed = file.update, file.update.targets
        in_a_group = any(target.startswith("group:") for target in signed)  # which only the kiosk knows
        for target in targets:
            if not (ALL in signed or target in signed or (in_a_group and target.startswith("device:"))):
                raise UpdateError(f"{file.path} is signed for {', '.join(signed[:3])}, and not for {target}")
        places = {target: topics.place(self._prefix, target, update) for target in targets}
        offered = self._offered()
        for target, place in places.items():
            if (
                (there := offered.get(place))
                and there.id != file.offer.id
                and there.update.serial >= update.serial
            ):
                raise UpdateError(
                    f"{target} has the later update {there.id}: sign this one anew, or withdraw that"
                )
        files = set(update.files.values())
        for place in places.values():
            stale = self._stock(place) - files
            self._keep_stock(place, stale | files)
            pieces = (
                (topics.piece(place, f, n), piece) for f in files for n, piece in enumerate(file.pieces(f))
            )
            self._connection.publish_all(pieces, retain=True)
            self._connection.publish(f"{place}/{topics.OFFER}", file.offer.raw, retain=True)
            self._clear(place, stale)
            self._keep_stock(place, files)

    def dropped_settings(self, update: Update, targets: Collection[str]) -> list[str]:
        """Those that the broker now offers to the same kiosks, and that this update would take back."""
        if update.settings is None:
            return []
        earlier = (sent.update for sent in self.updates() if set(sent.targets) & set(targets))
        latest = {target: each for each in earlier if each.settings is not None for target in each.targets}
        keys = {key for target in update.targets if target in latest for key in latest[target].settings or {}}
        return sorted(keys - update.settings.keys())

    def withdraw(self, sent: Sent) -> None:
        """For one that `updates` gave."""
        for place in (topics.place(self._prefix, target, sent.update) for target in sent.targets):
            self._clear(place, self._stock(place))  # first, so that it can be cut off and run again
            self._keep_stock(place, set())
            self._connection.publish(f"{place}/{topics.OFFER}", b"", retain=True)

    def updates(self, id: str | None = None) -> list[Sent]:
        """All of them, the oldest first, or the one with the id."""
        merged: dict[str, Sent] = {}
        for sent in sorted(self._offered().values(), key=lambda sent: (sent.update.serial, sent.targets)):
            earlier = merged[sent.id].targets if sent.id in merged else ()
            merged[sent.id] = Sent(sent.id, sent.update, earlier + sent.targets)
        if id and id not in merged:
            raise UpdateError(f"the broker has no update {id}")
        return [merged[id]] if id else list(merged.values())

    def follow_kiosks(self) -> None:
        self._roster.follow(self._fleet, self._broker, self._connection)

    def progress(self, id: str, targets: Collection[str]) -> list[Progress]:
        """Of each kiosk that the broker knows, as of now. It needs `follow_kiosks`."""
        self._connection.require_open()
        return [_progress(device, id) for device in within(self._roster.devices(), targets)]

    def _offered(self) -> dict[str, Sent]:
        """By place. Reading the offers also reads the stock lists."""
        self._retained = {}
        filters = topics.everywhere(self._prefix, topics.OFFER, topics.STOCK)
        if not self._arrival.fetch(self._broker, self._connection, filters):
            self._require_retained_wildcards()
        for topic in filters:
            self._connection.unsubscribe(topic)
        offered = {}
        for topic, payload in self._retained.copy().items():
            place, _, name = topic.rpartition("/")
            with contextlib.suppress(UpdateError):
                if name == topics.OFFER:
                    offer, target = Offer(payload), topics.target_of(self._prefix, place)
                    offered[place] = Sent(offer.id, offer.unverified(), (target,))
        return offered

    def _require_retained_wildcards(self) -> None:
        """Kiosks find their offers by a wildcard, so without this an update would miss any that is away."""
        level = f"{topics.below(self._prefix, ALL)}/trial-{secrets.token_hex(4)}"
        self._connection.publish_all([(f"{level}/trial", "{}")], retain=True, expiry_s=TRIAL_EXPIRY_S)
        found = self._arrival.fetch(self._broker, self._connection, [f"{level}/+"])
        self._connection.unsubscribe(f"{level}/+")
        self._connection.publish(f"{level}/trial", b"", retain=True)
        if not found:
            raise UpdateError(
                f"{self._broker} sends no retained message to a wildcard, so it cannot carry updates: "
                "use a USB stick, or `voxkiosk update install` on the kiosk"
            )

    def _stock(self, place: str) -> set[File]:
        with contextlib.suppress(ValidationError):
            return _FILES.validate_json(self._retained.get(f"{place}/{topics.STOCK}", b""))
        return set()

    def _keep_stock(self, place: str, files: set[File]) -> None:
        self._connection.publish(
            f"{place}/{topics.STOCK}", _FILES.dump_json(files) if files else b"", retain=True
        )

    def _clear(self, place: str, files: Iterable[File]) -> None:
        empty = ((topics.piece(place, file, number), b"") for file in files for number in range(file.pieces))
        self._connection.publish_all(empty, retain=True)

    def _hear(self, message: MQTTMessage) -> None:
        if message.topic.startswith(f"{topics.root(self._prefix)}/"):
            self._arrival.hear(message)
            self._retained[message.topic] = bytes(message.payload)
        else:
            self._roster.hear(message)


def _progress(device: Device, id: str) -> Progress:
    health = device.health
    if report := next((report for report in (health.updates if health else ()) if report.id == id), None):
        return Progress(device.name, report.state, report.message)
    if health and not health.update_keys:
        return Progress(device.name, "no key", "it takes no update")
    if device.state != "online":
        return Progress(device.name, "offline", "it catches up when it returns")
    return Progress(device.name, "pending")
