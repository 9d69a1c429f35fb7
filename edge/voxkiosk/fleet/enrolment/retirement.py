"""Clears what a broker retains of a retired device, which would otherwise show as lost for ever."""

import contextlib
import time
from collections.abc import Collection

from voxkiosk.fleet.remote import ask
from voxkiosk.fleet.roster import connected, retained_topics
from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.mqtt.connection import BrokerError
from voxkiosk.updates import topics

PING_EVERY_S = 1


def await_silence(fleet: FleetConfig, names: Collection[str], wait_s: float) -> list[str]:
    """Waits until they answer no ping, and gives those that still do.

    Their status cannot tell: Mosquitto publishes no will for a client that it drops at a reload.
    """
    deadline, left = time.monotonic() + wait_s, list(names)
    while left and time.monotonic() < deadline:
        with contextlib.suppress(BrokerError):  # the broker may be restarted rather than reloaded
            outcomes = ask(fleet, [f"device:{name}" for name in left], 0, command="ping")
            left = [outcome.device for outcome in outcomes if outcome.ok]
        time.sleep(PING_EVERY_S * bool(left))
    return left


def clear_retained(fleet: FleetConfig, names: Collection[str]) -> None:
    """Its status, its health, and the updates and the choice of pack that were sent to it alone."""
    updates = retained_topics(fleet, [f"{topics.below(fleet.mqtt.prefix, f'device:{n}')}/#" for n in names])
    with connected(fleet) as (broker, connection):
        for topic in [
            *updates,
            *(broker.topic(name, what) for name in names for what in ("status", "health", "command")),
        ]:
            connection.publish(topic, "", retain=True)
