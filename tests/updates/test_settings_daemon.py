"""Sent settings on a real daemon, through a real broker."""

import json
import subprocess

import pytest
from rigs import until
from rigs.broker import Mosquitto, Subscriber, certificate
from rigs.daemon import DEVICE
from rigs.updates import Operator, id_of, reported, with_fault

from voxkiosk.fleet.roster import connected
from voxkiosk.fleet.settings import load_fleet


@pytest.fixture
def operator(tmp_path, mosquitto):
    return Operator(tmp_path / "operator", mosquitto.port)


def test_a_kiosk_that_was_off_catches_up_on_keys_settings_and_a_choice(tmp_path, operator, subscriber):
    successor = Operator(tmp_path / "successor", operator.port)
    with operator.kiosk(tmp_path / "kiosk").start() as daemon:
        before = subscriber.latest("health")
        assert daemon.stop() == 0
        added = operator.send(operator.sign("--add-key", successor.public_file))
        retiring = "--retire-key", operator.public_file, "--serial", 10
        sent = operator.send(successor.settings('date_order = "mdy"\nscreen.rotate = 90', *retiring))
        assert (
            "waits on the broker"
            in operator.ask("choose-pack", "--pack", "interview", kiosk="all")["message"]
        )
        daemon.start()
        for update in (added, sent):
            reported(subscriber, update, "installed")
        health = subscriber.latest("health", pack="interview")
    assert "screen.rotate" in reported(subscriber, sent, "installed")[1]["message"], "it has no screen"
    assert len(health["update_keys"]) == 1 and health["update_keys"] != before["update_keys"]
    assert health["settings"]["sent"] == {"all": id_of(sent)}
    with connected(load_fleet(None, f"127.0.0.1:{operator.port}")) as (broker, connection):
        for name in ("k2", "k3"):
            connection.publish(
                broker.topic(name, "health"), json.dumps(before | {"device": name}), retain=True
            )
    assert "(date_order, updates.keys)" in operator.run("fleet", "status", DEVICE).stdout


def test_a_new_password_waits_on_the_kiosk_until_the_broker_has_it(tmp_path):
    def allow(password):
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "kiosk", password], check=True
        )

    allow("old")
    guard = f"password_file {tmp_path}/passwords"
    with Mosquitto(tmp_path / "broker", guard) as broker, Subscriber(broker.port) as subscriber:
        operator = Operator(tmp_path / "operator", broker.port)
        daemon = operator.kiosk(tmp_path / "kiosk", mqtt__port=broker.guarded_port)
        (own := daemon.folder / "credentials").mkdir()
        (own / "site-key").write_text("0123456789abcdef")
        (own / "mqtt-password").write_text("old")
        (new := operator.folder / "mqtt-password").write_text("a new password")
        options = "--credential", new, "--site-key", own / "site-key"
        update = operator.send(operator.sign(*options, to=f"device:{DEVICE}"))
        with daemon.start():
            reported(subscriber, update, "stalled")
            daemon.kill()
            allow("a new password")
            broker.reload()
            daemon.start()
            reported(subscriber, update, "installed")
        assert not [message for message in subscriber.messages if b"a new password" in message.payload]


def test_settings_that_lose_the_broker_or_the_microphone_leave_the_kiosk_as_it_was(
    tmp_path, operator, subscriber, sound
):
    impatient = 'if m := sys.modules.get("voxkiosk.daemon.maintenance"): m.WORKING_WITHIN_S = 0.5'
    with operator.kiosk(tmp_path / "kiosk", with_fault(tmp_path, impatient)).start() as daemon:
        before = subscriber.latest("health", microphone="silent")["settings"]
        certificate(operator.folder, "stranger")
        cutting = operator.send(operator.settings('mqtt.ca_file = "stranger.pem"'))
        assert "until the broker takes" in reported(subscriber, cutting, "stalled")[1]["message"]
        assert list(daemon.state.glob("updates/inbox/held-*"))
        deaf = operator.send(operator.settings('microphone.name = "absent"'))
        health, report = reported(subscriber, deaf, "failed")
        assert "the microphone did not work" in report["message"] and health["settings"] == before
        until(lambda: not list(daemon.state.glob("updates/inbox/held-*")), "the replaced one to be dropped")
