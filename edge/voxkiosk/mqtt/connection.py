"""One connection to a broker, on which a publish either is acknowledged or raises."""

import collections
import contextlib
import socket
import ssl
import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from paho.mqtt.client import MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from voxkiosk.config import MqttSettings, SettingsFile
from voxkiosk.errors import ConfigError, VoxkioskError
from voxkiosk.mqtt.transport import Transport, TransportClient

ANSWER_WITHIN_S = 15
IN_FLIGHT = 10
MAX_INCOMING_BYTES = 1 << 20
_SUCCESS = ReasonCode(PacketTypes.UNSUBACK)
_PROBE = ("voxkiosk", "probe")  # an MQTT 5 user property
_PASSING = {"Unspecified error", "Implementation specific error", "Quota exceeded"}
_PASSING |= {"Server unavailable", "Server busy", "Connection rate exceeded"}  # answers to a login
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class BrokerError(VoxkioskError):
    """A broker that cannot be reached, or has gone."""


class RefusedError(BrokerError):
    """A broker that answers, and says no."""


class PassingRefusalError(RefusedError):
    """A refusal for a reason of the broker's own, such as a quota. The same request may soon succeed."""


class Broker:
    """Where the broker is and how to log in. Faults in certificates show here, before any connection."""

    def __init__(self, settings: MqttSettings, config: SettingsFile) -> None:
        self.settings = settings
        self.password = config.secret("mqtt-password")
        if self.password is not None and not settings.username:
            raise ConfigError("there is an mqtt-password credential, but no `username` under [mqtt]")
        self.transport = Transport(settings, config)

    def __str__(self) -> str:
        return "broker {}:{}".format(*self.settings.address)

    def topic(self, device: str, name: str) -> str:
        return f"{self.settings.prefix}/{device}/{name}"


class Connection:
    """Never reconnects: paho would then repeat messages from its own memory, out of our order."""

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        *,
        will: tuple[str, str | bytes] | None = None,
        on_message: Callable[[MQTTMessage], None] = lambda message: None,
        on_loss: Callable[[], None] = lambda: None,
        window: int = 0,
        session_s: int = 0,
    ) -> None:
        """A `window` of messages may wait for `ack`. The broker keeps the session for `session_s`."""
        self._broker = broker
        self._on_loss = on_loss
        self._changed = threading.Condition()
        self._answers: dict[int, ReasonCode] = {}  # by message id; 0, which no message has, is the login
        self._on_message = on_message
        self.lost = False
        self.terms: Properties | None = None
        """What an MQTT 5 broker said of itself at the login, such as `SharedSubscriptionAvailable`."""

        version_5 = broker.settings.version == "5"
        protocol = MQTTv5 if version_5 else MQTTv311
        client = TransportClient(
            broker.transport,
            client_id,
            clean_session=None if version_5 else not session_s,
            protocol=protocol,
            reconnect_on_failure=False,
            manual_ack=bool(window),
        )
        self._client = client
        client.on_connect = lambda _c, _u, _flags, reason, terms: self._logged_in(reason, terms)
        client.on_publish = lambda _c, _u, mid, reason, _p: self._answered(mid, reason)
        client.on_subscribe = lambda _c, _u, mid, reasons, _p: self._answered(mid, _worst(reasons))
        client.on_unsubscribe = client.on_subscribe
        client.on_disconnect = lambda *_: self._disconnected()
        client.on_message = lambda _c, _u, message: self._received(message)
        if broker.settings.username:
            client.username_pw_set(broker.settings.username, broker.password)  # type: ignore[arg-type]
        if will:
            client.will_set(*will, qos=1, retain=True)
        limits = Properties(PacketTypes.CONNECT)
        limits.MaximumPacketSize = MAX_INCOMING_BYTES
        if window:
            limits.ReceiveMaximum = window
        options: dict[str, Any] = {"properties": limits}
        if session_s:
            limits.SessionExpiryInterval, options["clean_start"] = session_s, False
        try:
            client.connect(
                *broker.settings.address, broker.settings.keepalive_s, **options if version_5 else {}
            )
        except OSError as error:
            raise BrokerError(f"{broker}: {error.strerror or error}") from error
        self.certificate_expiry = _certificate_expiry(client.link)
        client.loop_start()
        try:
            self._await(0, "the login")
        except BrokerError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close(orderly=True)

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        self.publish_all([(topic, payload)], retain=retain)

    def publish_confirmed(self, topic: str, payload: str, *, retain: bool = False) -> None:
        """Under MQTT 3.1.1 it makes a second request, which fails if the first was refused.

        Mosquitto acknowledges even a message that it refuses, and then hangs up.
        """
        self.publish(topic, payload, retain=retain)
        if self._broker.settings.version != "5":
            self._await(self._client.unsubscribe(f"{topic}/-")[1] or -1, f"publishing to {topic}")

    def publish_all(
        self, messages: Iterable[tuple[str, str | bytes]], *, retain: bool = False, expiry_s: int = 0
    ) -> None:
        """A few are in flight at a time. Under MQTT 5, a broker drops what it has held for `expiry_s`."""
        properties = None
        if expiry_s and self._broker.settings.version == "5":
            properties = Properties(PacketTypes.PUBLISH)
            properties.MessageExpiryInterval = expiry_s
        in_flight: collections.deque[tuple[int, str]] = collections.deque()
        for topic, payload in messages:
            sent = self._client.publish(topic, payload, qos=1, retain=retain, properties=properties)
            in_flight.append((sent.mid, f"publishing to {topic}"))
            if len(in_flight) >= IN_FLIGHT:
                self._await(*in_flight.popleft())
        while in_flight:
            self._await(*in_flight.popleft())

    def probe(self, topic: str, payload: str | bytes) -> None:
        """Learns whether it may publish there. The message is marked, and no `Connection` passes it on."""
        mark = Properties(PacketTypes.PUBLISH)
        mark.UserProperty = _PROBE
        self._await(
            self._client.publish(topic, payload, qos=1, properties=mark).mid, f"publishing to {topic}"
        )

    def subscribe(self, *topics: str, qos: int = 1) -> None:
        mid = self._client.subscribe([(topic, qos) for topic in topics])[1]
        self._await(mid or -1, f"subscribing to {', '.join(topics)}")

    def unsubscribe(self, *topics: str) -> None:
        self._await(
            self._client.unsubscribe(list(topics))[1] or -1, f"unsubscribing from {', '.join(topics)}"
        )

    def require_open(self) -> None:
        if self.lost:
            raise BrokerError(f"{self._broker}: the connection closed")

    def ack(self, message: MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    def close(self, *, orderly: bool = False) -> None:
        """Unless it is orderly, the broker publishes the will."""
        client = self._client
        if orderly:
            client.disconnect()
        elif link := client.link:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(link, socket.SHUT_RDWR)
        client.loop_stop()
        # The callbacks point back here. Without them the client, and its sockets, are freed at once.
        client.on_connect = client.on_publish = client.on_subscribe = client.on_disconnect = None
        client.on_unsubscribe = client.on_message = None
        del self._client

    def _await(self, mid: int, what: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: mid in self._answers or self.lost, ANSWER_WITHIN_S)
            reason = self._answers.pop(mid, None)
        if reason is None:
            cause = "the connection closed" if self.lost else f"no answer came in {ANSWER_WITHIN_S} s"
            raise BrokerError(f"{self._broker}: {cause} during {what}")
        if reason.is_failure:  # "No matching subscribers" is non-zero, but a success
            kind = PassingRefusalError if str(reason) in _PASSING else RefusedError
            raise kind(f"{self._broker} refused {what}: {reason}")

    def _logged_in(self, reason: ReasonCode, terms: Properties | None) -> None:
        self.terms = terms
        self._client.obey_keepalive(getattr(terms, "ServerKeepAlive", 0))
        self._answered(0, reason)

    def _received(self, message: MQTTMessage) -> None:
        if _PROBE not in getattr(message.properties, "UserProperty", ()):
            self._on_message(message)
        else:
            self.ack(message)

    def _answered(self, mid: int, reason: ReasonCode) -> None:
        with self._changed:
            self._answers[mid] = reason
            self._changed.notify_all()

    def _disconnected(self) -> None:
        with self._changed:
            self.lost = True
            self._changed.notify_all()
        self._on_loss()


def _worst(reasons: list[ReasonCode]) -> ReasonCode:
    """Of the answers to several topics. MQTT 3.1.1 gives none for an unsubscription."""
    return next((reason for reason in reasons if reason.is_failure), _SUCCESS)


def _certificate_expiry(link: socket.socket | None) -> datetime | None:
    if isinstance(link, ssl.SSLSocket) and (certificate := link.getpeercert()):
        seconds = ssl.cert_time_to_seconds(str(certificate["notAfter"]))
        return _EPOCH + timedelta(seconds=seconds)  # `fromtimestamp` ends in 2038 on a 32-bit system
    return None
