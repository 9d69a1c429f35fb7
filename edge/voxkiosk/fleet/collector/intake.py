"""One collector's persistent session on the broker. Batches of results are acknowledged once stored."""

import contextlib
import queue
import time

from paho.mqtt.client import MQTTMessage

from voxkiosk.fleet.collector.database import Database
from voxkiosk.mqtt.connection import Broker, Connection
from voxkiosk.storage.archive import DAY_S

SESSION_S = 7 * DAY_S  # how long the broker queues for a collector that is away
BATCH = 2000
WINDOW = 2 * BATCH  # the next batch comes in while one is being committed
GATHER_S = 0.05  # how long a small batch waits for more
PAUSE_S = 0.002  # ends a larger one: a broker with a narrow window sends no more until it is acknowledged
CAUGHT_UP_BELOW = 10  # messages in a batch. With a backlog, any broker keeps more than this in flight.


class Intake:
    def __init__(self, broker: Broker, database: Database, member: int) -> None:
        self._broker = broker
        self._messages: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
        # The database's id is in both names. No kiosk can guess them, and two databases each get everything.
        name = f"voxkiosk-{database.id}"
        self._connection = Connection(
            broker, f"{name}-{member}", on_message=self._received, window=WINDOW, session_s=SESSION_S
        )
        terms = self._connection.terms
        can_share = bool(getattr(terms, "SharedSubscriptionAvailable", True))
        self._topic = f"$share/{name}/" * (database.engine.shared and can_share) + broker.topic("+", "result")
        self.shortfalls = []
        """What this broker does less well than the collector asks. None of it loses a result."""
        if database.engine.shared and not can_share:
            self.shortfalls.append("has no shared subscriptions, so each collector receives every result")
        if (session_s := getattr(terms, "SessionExpiryInterval", SESSION_S)) < SESSION_S:
            hours = f"{session_s / 3600:g} hours"
            self.shortfalls.append(f"queues results for only {hours}; after that the kiosks are asked again")

    def _received(self, message: MQTTMessage) -> None:
        message.properties = None  # 10 kB of paho's tables, which the garbage collector would walk
        self._messages.put(message)

    def join(self) -> None:
        self._connection.subscribe(self._topic)

    def leave(self) -> None:
        """What is already queued still comes."""
        self._connection.unsubscribe(self._topic)

    def batch(self, wait_s: float) -> list[MQTTMessage]:
        batch = []
        with contextlib.suppress(queue.Empty):
            batch.append(self._messages.get(timeout=wait_s))
            end = time.monotonic() + GATHER_S
            while len(batch) < CAUGHT_UP_BELOW:
                batch.append(self._messages.get(timeout=max(0, end - time.monotonic())))
            while len(batch) < BATCH:
                batch.append(self._messages.get(timeout=PAUSE_S))
        if not batch:
            self._connection.require_open()
        return batch

    def acknowledge(self, batch: list[MQTTMessage]) -> None:
        for message in batch:
            self._connection.ack(message)

    def close(self) -> None:
        self._connection.close(orderly=True)
