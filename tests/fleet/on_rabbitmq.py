"""What only RabbitMQ can show. `make test-rabbitmq` runs these, and `make test` does not collect them."""

from rigs import until
from rigs.daemon import Daemon
from rigs.fleet import voxkiosk
from rigs.rabbitmq import RabbitMQ

from voxkiosk.config import load_config
from voxkiosk.doctor.delivery import check_broker


def test_the_doctor_finds_a_wrong_websocket_path_and_a_dot_that_would_lose_results(tmp_path):
    def check(**settings):
        return check_broker(load_config(Daemon(tmp_path, mqtt__port=broker.web_port, **settings).config))

    with RabbitMQ(tmp_path / "broker") as broker:
        assert check(mqtt__websocket_path="/ws").status == "ok"
        assert "no WebSocket at /mqtt" in check(mqtt__websocket_path="/mqtt").found
        dotted = check(mqtt__websocket_path="/ws", device="ward.3")
        assert dotted.status == "failed" and "as voxkiosk/v1/ward/3/reply" in dotted.found


def test_status_and_commands_find_listed_kiosks_and_say_that_others_may_be_missing(fleet):
    kiosks = fleet.kiosks()
    kiosks.unplug("k3")
    until(lambda: [device["state"] for device in fleet.status()] == ["lost", *["online"] * 3], "the will")
    pinged = voxkiosk("fleet", "ping", "all", "--config", fleet.config("operator"))
    assert pinged.stdout.count("ok ") == 3 and "k3: not asked" in pinged.stdout
    assert "no retained message to a wildcard" in pinged.stderr
    unlisted = voxkiosk("fleet", "status", "--broker", f"127.0.0.1:{fleet.broker.port}")
    assert "no retained message to a wildcard" in unlisted.stderr


def test_updates_are_refused_with_the_cause(fleet):
    done = voxkiosk("update", "status", "--config", fleet.config("operator"))
    assert done.returncode == 1 and "cannot carry updates" in done.stderr
