"""Brokers that do less than Mosquitto. `make test-rabbitmq` runs a real one; here Mosquitto is held back."""

import contextlib
import json

import pytest
from paho.mqtt.subscribeoptions import SubscribeOptions
from rigs import until
from rigs.broker import Mosquitto, Subscriber

from voxkiosk.config import MqttSettings, SettingsFile
from voxkiosk.fleet import roster
from voxkiosk.fleet.rollout import BrokerUpdates
from voxkiosk.fleet.settings import load_fleet
from voxkiosk.fleet.watch import Watch
from voxkiosk.mqtt.connection import Broker, Connection, RefusedError
from voxkiosk.mqtt.uplink import Uplink
from voxkiosk.storage.outbox import Outbox
from voxkiosk.updates.keys import UpdateError


@pytest.fixture
def no_retained_to_wildcards(monkeypatch):
    """As on AWS IoT Core and RabbitMQ. MQTT 5 lets a subscriber ask any broker for that."""

    def subscribe(self, *topics, qos=1):
        requests = [(topic, SubscribeOptions(qos, retainHandling=2 * ("+" in topic))) for topic in topics]
        self._await(self._client.subscribe(requests)[1], "subscribing")

    monkeypatch.setattr(Connection, "subscribe", subscribe)
    monkeypatch.setattr(roster, "TOPICS_PER_REQUEST", 3)
    monkeypatch.setattr(roster, "OPEN_REQUESTS", 2)


def test_enrolled_kiosks_are_found_by_name_with_a_warning(fleet, no_retained_to_wildcards, caplog):
    fleet.kiosks(["k0", "k1", "k3"])
    found = roster.known_devices(load_fleet(fleet.config("monitor")))
    assert [(d.name, d.state, d.health.pack) for d in found] == [
        (n, "online", "clinic") for n in ("k0", "k1", "k3")
    ]
    assert "a kiosk is left out unless" in caplog.text
    with (
        BrokerUpdates(load_fleet(fleet.config("operator"))) as updates,
        pytest.raises(UpdateError, match="wildcard"),
    ):
        updates.updates()


def test_without_a_list_a_watcher_finds_those_that_it_is_told_of_or_hears(
    fleet, no_retained_to_wildcards, caplog
):
    def states():
        return watch.roster and {device.name: device.state for device in watch.roster.devices()}

    kiosks = fleet.kiosks()
    watch = Watch(load_fleet(fleet.config("monitor")).model_copy(update={"devices": ()}))
    with watch:
        until(lambda: watch.roster)
        assert states() == {} and "no kiosk has connected yet, or" in caplog.text
        kiosks.do(lambda kiosk: kiosk.tell_health(), ["k1"])
        until(lambda: states() == {"k1": "online"})
        watch.names = {"k2", "a/+"}
        watch.wake()
        until(lambda: states() == {"k1": "online", "k2": "online"})


def test_a_fleet_that_is_merely_empty_gets_no_warning(fleet, caplog):
    with (watch := Watch(load_fleet(fleet.config("monitor")))):
        assert until(lambda: watch.roster).devices() == []
        fleet.kiosks(["k0"])
        until(lambda: [device.state for device in watch.roster.devices()] == ["online"])
    assert not caplog.text


def test_a_status_is_put_right_after_a_passing_refusal_and_after_a_late_will(tmp_path, monkeypatch):
    def refuse_once(*_, **__):
        monkeypatch.undo()
        raise RefusedError("Quota exceeded")

    with (
        Mosquitto(tmp_path / "open") as mosquitto,
        Subscriber(mosquitto.port) as subscriber,
        contextlib.closing(Outbox(tmp_path, "board")) as outbox,
    ):
        broker = Broker(MqttSettings(host="127.0.0.1", port=mosquitto.port), SettingsFile())
        monkeypatch.setattr(Connection, "publish", refuse_once)
        with Uplink(broker, "k1", "board", outbox, print):
            online = subscriber.latest("status", state="online")
            Connection(
                broker, "old", will=("voxkiosk/v1/k1/status", json.dumps(online | {"state": "lost"}))
            ).close()
            until(
                lambda: (
                    [status["state"] for status in subscriber.on("status")] == ["online", "lost", "online"]
                )
            )
