import contextlib
import os
import subprocess
import time

import pytest
from rigs import until
from rigs.broker import RESULTS, Link, Mosquitto, Subscriber, certificate
from rigs.records import append

from voxkiosk.config import Config, MqttSettings, PrivacySettings
from voxkiosk.daemon.remote import Remote
from voxkiosk.errors import ConfigError
from voxkiosk.mqtt.connection import Broker, BrokerError, Connection, RefusedError
from voxkiosk.mqtt.retained import RetainedMessages
from voxkiosk.mqtt.uplink import Uplink
from voxkiosk.storage.outbox import Outbox
from voxkiosk.visit.events import RemoteStart


def broker_at(port, **settings):
    mqtt = MqttSettings(**{"host": "127.0.0.1", "port": port, "username": "kiosk"} | settings)
    return Broker(mqtt, Config(pack="clinic"))


@pytest.fixture(autouse=True)
def credentials(tmp_path, monkeypatch):
    (folder := tmp_path / "credentials").mkdir()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(folder))
    return folder


@pytest.fixture
def outbox(tmp_path):
    with contextlib.closing(Outbox(tmp_path, "board")) as opened:
        yield opened


def uplink_to(port, outbox, *, hardware="board", post=print, allow_start=False, **settings):
    remote = Remote(PrivacySettings(allow_remote_start=allow_start), outbox, post)
    return Uplink(broker_at(port, **settings), "k1", hardware, outbox, remote.obey)


def add(outbox, count, uplink=None):
    made = [outbox.use(append).id for _ in range(count)]
    if uplink:
        uplink.wake()
    return made


def ids(results):
    return [result["id"] for result in results]


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_backlog_arrives_in_order_without_transcripts(mosquitto, subscriber, outbox, version):
    made = add(outbox, 30)
    with uplink_to(mosquitto.port, outbox, version=version):
        assert ids(subscriber.results(30)) == made
        subscriber.latest("status", state="online", seq=30, first_seq=1)
    assert outbox.numbers().backlog == 0
    assert all(m.qos == 1 and b"private words" not in m.payload for m in subscriber.messages)
    with Subscriber(mosquitto.port) as late:
        late.latest("status", state="stopped", seq=30)


def test_a_refused_result_is_reported_kept_and_not_overtaken(mosquitto, subscriber, outbox):
    mosquitto.refuse(RESULTS)
    made = add(outbox, 3)
    with uplink_to(mosquitto.port, outbox) as uplink:
        assert mosquitto.refusal in until(lambda: uplink.fault)
        subscriber.latest("status", state="online", seq=3)
        assert outbox.numbers().backlog == 3
        mosquitto.refuse(None)
        assert ids(subscriber.results(3)) == made
        until(lambda: uplink.fault is None)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
@pytest.mark.parametrize("topic", ["voxkiosk/v1/+/status", "voxkiosk/v1/+/command", "updates/#"])
def test_a_refusal_on_another_topic_does_not_hold_results_back(mosquitto, subscriber, outbox, topic, version):
    mosquitto.refuse(topic)
    made, updates = add(outbox, 3), RetainedMessages(["updates/all"], print, print)
    with Uplink(broker_at(mosquitto.port, version=version), "k1", "board", outbox, print, updates):
        assert ids(subscriber.results(3)) == made


def test_a_result_whose_acknowledgement_is_lost_is_sent_again(mosquitto, subscriber, outbox):
    with Link(mosquitto.port) as link, uplink_to(link.port, outbox) as uplink:
        subscriber.latest("status", state="online")
        time.sleep(0.3)  # for the status's own acknowledgement
        link.deaf = True
        made = add(outbox, 1, uplink)
        subscriber.results(1)
        assert outbox.numbers().backlog == 1
        link.up = link.deaf = False
        link.cut()
        subscriber.latest("status", state="lost")
        link.up = True
        subscriber.latest("status", state="online", seq=1)
        until(lambda: outbox.numbers().backlog == 0)
        assert ids(subscriber.on("result")) == made * 2


def test_results_made_while_the_broker_is_down_arrive_after_it(mosquitto, outbox):
    with Link(mosquitto.port) as link, uplink_to(link.port, outbox) as uplink:
        link.up = False
        mosquitto.kill()
        until(lambda: uplink.fault)
        made = add(outbox, 3, uplink)
        mosquitto.start()
        with Subscriber(mosquitto.port) as subscriber:
            link.up = True
            assert ids(subscriber.results(3)) == made


def test_reconnecting_leaks_no_descriptors(mosquitto, subscriber, outbox):
    def descriptors_when_connected():
        subscriber.messages.clear()
        add(outbox, 1, uplink)
        link.cut()
        subscriber.latest("status", state="online", seq=outbox.numbers().seq)
        until(lambda: outbox.numbers().backlog == 0)
        return len(os.listdir("/proc/self/fd"))

    with Link(mosquitto.port) as link, uplink_to(link.port, outbox) as uplink:
        counts = [descriptors_when_connected() for _ in range(12)]
    assert min(counts[-3:]) <= max(counts[:3])


def test_sent_results_come_again_on_request(mosquitto, subscriber, outbox):
    add(outbox, 4)
    with uplink_to(mosquitto.port, outbox):
        subscriber.results(4)
        assert subscriber.ask("k1", {"id": "a", "command": "resend", "from_seq": 3})["ok"]
        until(lambda: len(subscriber.on("result")) == 6)
        assert not subscriber.ask("k1", {"id": "b", "command": "resend", "from_seq": 5})["ok"]
    assert [result["seq"] for result in subscriber.on("result")] == [1, 2, 3, 4, 3, 4]


def test_malformed_commands_get_a_reason_and_do_no_harm(mosquitto, subscriber, outbox):
    with uplink_to(mosquitto.port, outbox):
        subscriber.latest("status", state="online")
        for payload, cause in [
            (b"\xff\xfe", "JSON"),
            (b"[" * 4000, "JSON"),
            (b" " * 5000, "4096 bytes"),
            ({"id": "a", "command": "reboot"}, "command"),
            ({"id": "a", "command": "resend", "from_seq": 10**30}, "from_seq"),
            ({"id": "a", "command": "resend", "from": 3}, "from"),
        ]:
            reply = subscriber.ask("k1", payload)
            assert not reply["ok"] and cause in reply["message"]
        assert subscriber.ask("k1", {"id": "p", "command": "ping"}).items() >= {"id": "p", "ok": True}.items()


@pytest.mark.parametrize("allowed", [False, True])
def test_a_remote_start_needs_local_consent_and_is_not_repeated(mosquitto, subscriber, outbox, allowed):
    subscriber.send("k1", {"id": "old", "command": "start"}, retain=True).wait_for_publish(30)
    posted = []
    with uplink_to(mosquitto.port, outbox, post=posted.append, allow_start=allowed):
        subscriber.latest("status", state="online")
        replies = [subscriber.ask("k1", {"id": "new", "command": "start"}) for _ in range(2)]
    assert [(reply["id"], reply["ok"]) for reply in replies] == [("new", allowed)] * 2
    assert posted == [RemoteStart()] * allowed


def test_clones_with_one_configured_id_do_not_evict_each_other(mosquitto, subscriber, outbox):
    with uplink_to(mosquitto.port, outbox), uplink_to(mosquitto.port, outbox, hardware="clone"):
        until(lambda: len(subscriber.on("status")) >= 2)
        assert "already connected" not in mosquitto.log()


def test_tls_with_a_client_certificate_and_a_password(tmp_path, credentials):
    (server, server_key), (client, client_key) = (
        certificate(tmp_path, "server"),
        certificate(tmp_path, "client"),
    )
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "kiosk", "pass word"], check=True)
    guard = f"certfile {server}\nkeyfile {server_key}\ncafile {client}\nrequire_certificate true\n"
    with Mosquitto(tmp_path / "broker", guard + f"password_file {tmp_path}/passwords") as mosquitto:

        def publish(**settings):
            connection = Connection(broker_at(mosquitto.guarded_port, **settings), "k1")
            connection.publish("trial", "{}")
            connection.close(orderly=True)

        with pytest.raises(ConfigError, match="mqtt-key"):
            publish(ca_file=server, cert_file=client)
        client_key.rename(credentials / "voxkiosk_mqtt-key")
        with pytest.raises(RefusedError, match="login"):
            publish(ca_file=server, cert_file=client)
        (credentials / "mqtt-password").write_text("pass word\r\n")
        with pytest.raises(BrokerError, match="certificate verify failed"):
            publish(ca_file=client, cert_file=client)
        with pytest.raises(BrokerError):
            publish(ca_file=server)
        publish(ca_file=server, cert_file=client)
