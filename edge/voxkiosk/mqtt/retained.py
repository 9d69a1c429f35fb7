"""Retained messages that another thread reads through the uplink's connection."""

import contextlib
import logging
from collections.abc import Callable, Sequence

from voxkiosk.mqtt.connection import Connection, RefusedError

log = logging.getLogger(__name__)


class RetainedMessages:
    """`filters` are followed for good. Both callbacks must return at once."""

    def __init__(
        self, filters: Sequence[str], received: Callable[[str, bytes], None], connected: Callable[[], None]
    ) -> None:
        self.received = received
        self.wake: Callable[[], None] = lambda: None
        self._filters = filters
        self._connected = connected
        # Lists, to be told apart by identity: the same topic may be asked for twice in a row.
        self._wanted: list[str] = []
        self._subscribed: list[str] = []

    def fetch(self, *topics: str) -> None:
        """Has these topics' retained messages sent, in place of the earlier call's."""
        self._wanted = list(topics)
        self.wake()

    def open(self, connection: Connection) -> None:
        """Subscribes to all that it may, and then raises the first refusal."""
        self._subscribed = []
        self._connected()
        if refusals := _subscribe(connection, self._filters):
            raise refusals[0]

    def serve(self, connection: Connection) -> None:
        if (wanted := self._wanted) is not self._subscribed:
            for topic in self._subscribed:
                with contextlib.suppress(RefusedError):
                    connection.unsubscribe(topic)
            self._subscribed = wanted
            for refusal in _subscribe(connection, wanted):
                log.warning("%s", refusal)


def _subscribe(connection: Connection, topics: Sequence[str]) -> list[RefusedError]:
    refusals = []
    for topic in topics:
        try:
            connection.subscribe(topic)
        except RefusedError as error:
            refusals.append(error)
    return refusals
