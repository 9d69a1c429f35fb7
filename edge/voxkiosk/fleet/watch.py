"""Keeps a roster current across outages of the broker, and carries commands and their replies."""

import collections
import contextlib
from collections.abc import Collection
from datetime import datetime

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError

from voxkiosk.errors import VoxkioskError
from voxkiosk.fleet.roster import Roster, connected, sender
from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.mqtt.messages import Reply
from voxkiosk.worker import Worker

RETRY_S = 1.0
MAX_WAITING_REPLIES = 10_000


class Watch(Worker):
    """It has a connection of its own: Mosquitto hangs up on whoever sends a command that it refuses."""

    def __init__(self, fleet: FleetConfig, *, commanding: bool = False) -> None:
        super().__init__()
        self._fleet = fleet
        self._commanding = commanding
        self.names: Collection[str] = ()
        """Kiosks to ask for by name, on a broker that needs it. Set, then `wake`."""
        self.roster: Roster | None = None
        """None while the broker is away."""
        self.commands: collections.deque[tuple[str, str]] = collections.deque()
        """Each a device and a payload. Append, then `wake`."""
        self.certificate_expiry: datetime | None = None
        """Of the broker's, at the latest connection."""
        self.replies: collections.deque[tuple[str, Reply]] = collections.deque(maxlen=MAX_WAITING_REPLIES)

    def work(self) -> None:
        while not self.stopping:
            try:
                self._session()
            except VoxkioskError as error:
                self.roster = None
                self.commands.clear()
                self.report(str(error))
                self.rest(RETRY_S)

    def _session(self) -> None:
        roster = Roster()

        def hear(message: MQTTMessage) -> None:
            device, name = sender(message.topic)
            if name != "reply":
                roster.hear(message)
                if roster.has_yet_to_look_up(device):
                    self.wake()
            elif not message.retain:
                with contextlib.suppress(ValidationError):
                    self.replies.append((device, Reply.model_validate_json(message.payload)))

        with connected(self._fleet, hear, self.wake) as (broker, connection):
            self.certificate_expiry = connection.certificate_expiry
            if self._commanding:
                connection.subscribe(broker.topic("+", "reply"))
            roster.follow(self._fleet, broker, connection, self.names)
            self.roster = roster
            self.report(None)
            while not self.stopping:
                connection.require_open()
                if self.commands:
                    device, payload = self.commands.popleft()
                    connection.publish(broker.topic(device, "command"), payload)
                else:
                    roster.look_up(broker, connection, self.names)
                    self.wait(60)
