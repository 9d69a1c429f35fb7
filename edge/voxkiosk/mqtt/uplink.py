"""Delivers the outbox to the broker in order, keeps status and health current, and takes commands."""

import collections
import contextlib
import functools
import json
import logging
import random
import time
from collections.abc import Callable
from typing import Literal

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError

from voxkiosk.mqtt.connection import Broker, BrokerError, Connection, RefusedError
from voxkiosk.mqtt.messages import BoardStatus, Command, Health, KeptEpoch, Reply, Status
from voxkiosk.mqtt.retained import RetainedMessages
from voxkiosk.storage.archive import Row
from voxkiosk.storage.outbox import Outbox
from voxkiosk.storage.store import Store, StoreError
from voxkiosk.worker import Worker

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.1
LAST_RETRY_S = 20.0
STEADY_AFTER_S = 5  # a connection that lasts less may be one of two that evict each other
BARRED_S = (
    0,
    1,
    4,
    16,
    64,
    300,
)  # how long a topic other than `result` is left alone after each failure in a row
IDLE_S = 2.0  # between looks for results that another process has stored, such as an erasure
MAX_OTHER_BOARDS = 10
MAX_WAITING_COMMANDS = 100
MAX_COMMAND_BYTES = 4096


class _Backoff:
    """Doubling waits, each shortened at random so that a fleet does not return all at once."""

    def __init__(self) -> None:
        self._wait_s = FIRST_RETRY_S

    def next(self) -> float:
        self._wait_s = min(2 * self._wait_s, LAST_RETRY_S)
        return self._wait_s * random.uniform(0.5, 1)


def status_of(outbox: Outbox, device: str, state: Literal["online", "stopped", "lost"]) -> Status:
    now = outbox.numbers()
    return Status(
        device=device,
        board=outbox.board,
        state=state,
        epoch=now.epoch,
        first_seq=now.first_seq,
        seq=now.seq,
        last_id=now.last_id,
        earlier=tuple(
            KeptEpoch(epoch=e, first_seq=first, seq=seq, last_id=id) for e, first, seq, id in now.earlier
        ),
    )


def payload_of(row: Row, device: str) -> str:
    """A result from before a rename goes under the present name, the only one that the kiosk may use."""
    if row.record.device == device:
        return row.public_text
    return json.dumps(json.loads(row.public_text) | {"device": device, "made_as": row.record.device})


def _may_be_retained(command: bytes) -> bool:
    """Only a choice of pack may wait for a kiosk. Another command would run when nobody expects it."""
    with contextlib.suppress(ValidationError):
        return bool(Command.model_validate_json(command[:MAX_COMMAND_BYTES]).serial)
    return False


class Uplink(Worker):
    """One result is in flight at a time: a later one must not overtake one that the broker refuses."""

    def __init__(
        self,
        broker: Broker,
        device: str,
        hardware: str,
        outbox: Outbox,
        obey: Callable[[bytes], Reply],
        updates: RetainedMessages | None = None,
    ) -> None:
        super().__init__()
        self._broker = broker
        self._device = device
        # Cloned cards may share a configured device id. With one client id they would evict each other.
        self._client_id = device if hardware in device else f"{device}-{hardware}"
        self._outbox = outbox
        self._obey = obey
        self._commands: collections.deque[bytes] = collections.deque(maxlen=MAX_WAITING_COMMANDS)
        self._replies: collections.deque[Reply] = collections.deque(maxlen=MAX_WAITING_COMMANDS)
        self._updates = updates
        if updates:
            updates.wake = self.wake
        self._health: Health | None = None
        self._retained: dict[str, Status | Health | None] = {}
        """What this connection has had retained. None for what must be sent again."""
        # Brokers hang up after a refusal, so what was refused is remembered across connections.
        self._barred_until: dict[str, float] = {}
        self._failures = collections.Counter[str]()
        self._refusal: str | None = None
        self._called_lost = False
        self._refusals = _Backoff()
        self._answered = False
        self._other_boards: dict[str | None, BoardStatus] = {}
        self._may_read_status = True

    def tell(self, health: Health) -> None:
        self._health = health
        self.wake()

    def send(self, reply: Reply) -> None:
        """For a command that was answered later."""
        self._replies.append(reply)
        self.wake()

    def work(self) -> None:
        backoff = _Backoff()
        while not self.stopping:
            began, self._retained, self._answered = time.monotonic(), {}, False
            try:
                self._session()
            except BrokerError as error:
                connected = bool(self._retained)
                self.report(self._refusal if connected and self._refusal else str(error))
                if self._answered or (connected and time.monotonic() - began > STEADY_AFTER_S):
                    backoff = _Backoff()
                self.rest(backoff.next())

    def _session(self) -> None:
        will = self._topic("status"), self._status("lost").model_dump_json()
        connection = Connection(
            self._broker, self._client_id, will=will, on_message=self._received, on_loss=self.wake
        )
        orderly = False
        try:
            self.report(self._refusal)
            subscriptions: dict[str, Callable[[str], None]] = {"command": connection.subscribe}
            self._subscribe(subscriptions)
            self._listen_for_other_boards(connection)
            self._retain(connection, "status", self._status("online"))
            if updates := self._updates:
                subscriptions["updates"] = lambda _: updates.open(connection)
            while not self.stopping:
                connection.require_open()
                self._subscribe(subscriptions)
                if self._called_lost:
                    self._called_lost, self._retained["status"] = False, None
                self._retain(connection, "health", self._health)
                self._answer_one(connection)
                if self._updates and "updates" not in subscriptions:
                    self._updates.serve(connection)
                if not (busy := self._deliver_one(connection)):
                    self._retain(connection, "status", self._status("online"))
                pause_s = self._barred_s("result") if self._refusal else IDLE_S
                self.wait(0 if busy or self._commands or self._replies else pause_s)
            while self._replies:
                self._answer_one(connection)
            last_call = time.monotonic() + 2
            while time.monotonic() < last_call and self._deliver_one(connection):
                pass
            self._retain(connection, "status", self._status("stopped"))
            orderly = True
        finally:
            connection.close(orderly=orderly)

    def _subscribe(self, waiting: dict[str, Callable[[str], None]]) -> None:
        """Takes out and asks for each one that is not barred, so once on a connection."""
        for name in [name for name in waiting if not self._barred_s(name)]:
            self._try(name, waiting.pop(name))

    def _listen_for_other_boards(self, connection: Connection) -> None:
        """It is not tried again after a failure: some brokers hang up on a subscription that they forbid."""
        if self._may_read_status:
            self._may_read_status = False
            with contextlib.suppress(RefusedError):
                connection.subscribe(self._topic("status"), qos=0)
                self._may_read_status = True

    def _heard_status(self, message: MQTTMessage) -> None:
        with contextlib.suppress(ValidationError):
            heard = BoardStatus.model_validate_json(message.payload)
            if heard.board not in (None, self._outbox.board):
                boards = self._other_boards | {heard.board: heard}
                self._other_boards = dict(list(boards.items())[-MAX_OTHER_BOARDS:])
                self.wake()
            elif heard.board and heard.state == "lost" and not message.retain:
                # A broker may publish the will of the last connection after this one's first status.
                self._called_lost = True
                self.wake()

    def _deliver_one(self, connection: Connection) -> bool:
        """Whether there may be more to send right away."""
        if self._barred_s("result"):
            return False
        try:
            if row := self._outbox.use(Store.next_undelivered):
                connection.publish(self._topic("result"), payload_of(row, self._device))
                self._outbox.use(functools.partial(Store.mark_delivered, position=row.position))
                self._answered = True
            self._refusal, self._refusals = None, _Backoff()
        except (RefusedError, StoreError) as error:
            self._refusal, self._answered, row = str(error), True, None
            self._barred_until["result"] = time.monotonic() + self._refusals.next()
        self.report(self._refusal)
        return row is not None

    def _answer_one(self, connection: Connection) -> None:
        if self._replies:
            self._reply(connection, self._replies[0])
            self._replies.popleft()
        elif self._commands:
            self._reply(connection, self._obey(self._commands.popleft()))

    def _reply(self, connection: Connection, reply: Reply) -> None:
        self._try("reply", lambda topic: connection.publish_confirmed(topic, reply.model_dump_json()))

    def _retain(self, connection: Connection, name: str, payload: Status | Health | None) -> None:
        if payload and payload != self._retained.get(name):
            sent = self._try(
                name,
                lambda topic: connection.publish_confirmed(topic, payload.model_dump_json(), retain=True),
            )
            self._retained[name] = payload if sent else None

    def _try(self, name: str, request: Callable[[str], None]) -> bool:
        """Tells whether it was granted. A failure on another topic must not hold results back.

        A lost connection counts too, since under MQTT 3.1.1 a broker can refuse in no other way.
        """
        if self._barred_s(name):
            return False
        try:
            request(self._topic(name))
        except BrokerError as error:
            earlier = self._failures[name]
            self._failures[name] += 1
            self._barred_until[name] = time.monotonic() + BARRED_S[min(earlier, len(BARRED_S) - 1)]
            if not isinstance(error, RefusedError):
                raise
            if not earlier:
                log.warning("%s", error)
            return False
        del self._failures[name]
        return True

    def _barred_s(self, name: str) -> float:
        return max(0, self._barred_until.get(name, 0) - time.monotonic())

    def _received(self, message: MQTTMessage) -> None:
        if message.topic == self._topic("status"):
            self._heard_status(message)
        elif message.topic != self._topic("command"):
            if self._updates:
                self._updates.received(message.topic, bytes(message.payload))
        elif message.payload and (not message.retain or _may_be_retained(bytes(message.payload))):
            self._commands.append(bytes(message.payload[: MAX_COMMAND_BYTES + 1]))
            self.wake()

    def _status(self, state: Literal["online", "stopped", "lost"]) -> Status:
        others = tuple(self._other_boards.values())
        return status_of(self._outbox, self._device, state).model_copy(update={"other_boards": others})

    def _topic(self, name: str) -> str:
        return self._broker.topic(self._device, name)
