"""Tries a broker as a kiosk would use it, while that kiosk's daemon may be connected too."""

import contextlib
import queue
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from paho.mqtt.client import MQTTMessage

from voxkiosk.mqtt.connection import Broker, BrokerError, Connection, RefusedError
from voxkiosk.mqtt.messages import Reply, Status

MESSAGE_WITHIN_S = 0.3


class WillRefusedError(RefusedError):
    """A broker that takes the kiosk's login, but not its retained last will."""


class TopicChangedError(BrokerError):
    """A broker that delivers a kiosk's messages under another topic."""


@dataclass(frozen=True)
class Tried:
    topic: str
    """Where a publish was acknowledged."""
    certificate_expiry: datetime | None


def try_out(
    broker: Broker, device: str, purpose: str, state: Literal["online", "stopped"] = "online"
) -> Tried:
    """It has a client id of its own, and changes no retained message. `state` is the daemon's."""
    client_id, status_topic = f"{device}-{purpose}", broker.topic(device, "status")
    topic = broker.topic(device, "reply")  # on `result`, a collector would have to set it aside
    with Connection(broker, client_id) as connection:
        connection.publish(topic, test := Reply(id=purpose, ok=True, message="a test").model_dump_json())
        expiry = connection.certificate_expiry
    # Repeating the retained status tells subscribers nothing new, even if the will is published after all.
    retained = _first_message(broker, client_id, status_topic)
    unnumbered = Status(device=device, state=state, epoch=None, first_seq=1, seq=0)
    status = bytes(retained.payload) if retained else unnumbered.model_dump_json()
    try:
        Connection(broker, client_id, will=(status_topic, status)).close(orderly=True)
        # Mosquitto accepts any will, and drops it later if the client may not write to its topic.
        if broker.settings.version == "5":
            with Connection(broker, client_id) as connection:
                connection.probe(status_topic, status)
    except BrokerError as error:  # MQTT 3.1.1 has no way to refuse a will but to hang up
        raise WillRefusedError(
            f"the retained last will on {status_topic} is not accepted: {error}"
        ) from error
    if "." in status_topic:
        _require_dots_kept(broker, client_id, topic, test)
    return Tried(topic, expiry)


def _require_dots_kept(broker: Broker, client_id: str, topic: str, payload: str) -> None:
    """RabbitMQ acknowledges a publish to `ward.3`, and delivers it as `ward/3`, where nobody listens."""
    heard = _first_message(broker, client_id, topic, payload)
    if heard and heard.topic != topic:
        raise TopicChangedError(f"{broker} delivers {topic} as {heard.topic}, so no result would arrive")


def _first_message(broker: Broker, client_id: str, topic: str, to_send: str = "") -> MQTTMessage | None:
    """On a connection of its own: some brokers hang up on a subscription that they forbid."""
    inbox: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
    with (
        contextlib.suppress(BrokerError, queue.Empty),
        Connection(broker, client_id, on_message=inbox.put) as connection,
    ):
        connection.subscribe(topic, qos=0)
        if to_send:
            connection.publish(topic, to_send)
        return inbox.get(timeout=MESSAGE_WITHIN_S)
    return None
