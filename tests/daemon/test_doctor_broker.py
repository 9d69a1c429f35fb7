"""The doctor's check of the broker, beside a kiosk that is connected."""

import contextlib

import pytest
from rigs import until
from rigs.broker import Mosquitto, Subscriber, certificate
from rigs.daemon import Daemon

from voxkiosk.config import load_config
from voxkiosk.doctor.delivery import check_broker
from voxkiosk.fleet.settings import load_fleet
from voxkiosk.fleet.watch import Watch
from voxkiosk.mqtt.connection import Broker
from voxkiosk.mqtt.uplink import Uplink
from voxkiosk.storage.outbox import Outbox


def config_for(folder, port, **settings):
    return load_config(Daemon(folder, mqtt__port=port, **settings).config)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_broker_that_retains_nothing_fails(tmp_path, version):
    mosquitto = Mosquitto(tmp_path / "broker")
    with (mosquitto.folder / "conf").open("a") as conf:
        conf.write("retain_available false\n")
    with mosquitto:
        check = check_broker(config_for(tmp_path, mosquitto.port, mqtt__version=version))
    assert check.status == "failed" and "retained last will" in check.found and "retained" in check.fix
    assert version != "5" or "Retain not supported" in check.found


def test_an_acl_that_would_drop_the_will_fails(tmp_path, mosquitto):
    mosquitto.refuse("voxkiosk/v1/+/status")
    check = check_broker(config_for(tmp_path, mosquitto.port))
    assert check.status == "failed" and "last will" in check.found and mosquitto.refusal in check.found


@pytest.mark.parametrize("may_read", [True, False])
def test_a_connected_kiosk_and_its_watchers_notice_nothing(tmp_path, mosquitto, subscriber, may_read):
    if not may_read:
        (mosquitto.folder / "acl").write_text("topic readwrite #\nuser kiosk\ntopic write #\n")
        mosquitto.reload()
    config, watch = (
        config_for(tmp_path, mosquitto.port),
        Watch(load_fleet(None, f"127.0.0.1:{mosquitto.port}")),
    )
    with (
        contextlib.closing(Outbox(tmp_path, "board")) as outbox,
        Uplink(Broker(config.mqtt, config), "k1", "board", outbox, print) as uplink,
        watch,
    ):
        before = subscriber.latest("status", state="online")
        until(lambda: watch.roster)
        assert check_broker(config).status == "ok"
        with Subscriber(mosquitto.port) as late:
            assert late.latest("status") == before
        assert watch.roster.devices()[0].as_sent()["status"] == before
        assert uplink.fault is None and "already connected" not in mosquitto.log()
        assert not may_read or all(status == before for status in subscriber.on("status"))


def test_it_leaves_no_trace_of_a_kiosk_that_never_ran_and_warns_of_a_certificates_end(tmp_path):
    cert, key = certificate(tmp_path, "server")
    with Mosquitto(tmp_path / "broker", f"certfile {cert}\nkeyfile {key}\nallow_anonymous true") as mosquitto:
        check = check_broker(config_for(tmp_path, mosquitto.guarded_port, mqtt__ca_file=cert))
        assert check.status == "warning" and "its certificate expires on" in check.found
        with Subscriber(mosquitto.port) as late:
            late.send("k1", b"{}")
            assert [message.topic for message in until(lambda: late.messages)] == ["voxkiosk/v1/k1/command"]
