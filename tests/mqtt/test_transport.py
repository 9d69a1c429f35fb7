"""WebSockets and a proxy, with Mosquitto and Tinyproxy."""

import contextlib
import queue
import random

import pytest
from pydantic import ValidationError
from rigs import until
from rigs.broker import Mosquitto, Subscriber, certificate
from rigs.proxy import PASSWORD, Tinyproxy
from rigs.records import append

from voxkiosk.config import MqttSettings, SettingsFile
from voxkiosk.config.mqtt import Proxy
from voxkiosk.errors import ConfigError
from voxkiosk.fleet.settings import load_fleet
from voxkiosk.mqtt.connection import Broker, BrokerError, Connection
from voxkiosk.mqtt.uplink import Uplink
from voxkiosk.settings_file import first_fault
from voxkiosk.storage.outbox import Outbox


@pytest.fixture
def password(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (file := tmp_path / "proxy-password").write_text(f"{PASSWORD}\r\n")
    return file


@pytest.fixture
def secure(tmp_path):
    """Its guarded port has WebSockets in TLS."""
    cert, key = certificate(tmp_path, "server")
    guard = f"protocol websockets\ncertfile {cert}\nkeyfile {key}\nallow_anonymous true"
    with Mosquitto(tmp_path / "broker", guard) as mosquitto:
        mosquitto.settings = {"port": mosquitto.guarded_port, "websocket_path": "/mqtt", "ca_file": cert}
        yield mosquitto


def broker_at(**settings):
    return Broker(MqttSettings(host="127.0.0.1", **settings), SettingsFile())


@pytest.mark.parametrize("route", ["websocket", "websocket 3.1.1", "plain"])
def test_results_outlast_an_outage_of_the_proxy(tmp_path, secure, password, route):
    settings = {"port": secure.port} if route == "plain" else secure.settings
    with (
        Tinyproxy(tmp_path / "proxy", [settings["port"]], login=True) as proxy,
        contextlib.closing(Outbox(tmp_path, "board")) as outbox,
        Subscriber(secure.port) as subscriber,
    ):
        broker = broker_at(**settings, proxy=proxy.url, version="3.1.1" if "3.1.1" in route else "5")
        made = [outbox.use(append).id]
        with Uplink(broker, "k1", "board", outbox, print) as uplink:
            subscriber.results(1)
            proxy.kill()
            subscriber.latest("status", state="lost")
            made += [outbox.use(append).id for _ in range(3)]
            until(lambda: f"proxy 127.0.0.1:{proxy.port}: Connection refused" in (uplink.fault or ""))
            proxy.start()
            assert [result["id"] for result in subscriber.results(4)] == made
        subscriber.latest("status", state="stopped", seq=4)


def test_a_websocket_carries_messages_of_any_size_and_a_will(secure):
    inbox, sizes = queue.SimpleQueue(), [0, 1, 100, 120, 126, 4096, 65536]
    payloads = [random.Random(size).randbytes(size) for size in sizes]
    with Connection(broker_at(**secure.settings), "reader", on_message=inbox.put) as reader:
        reader.subscribe("trial")
        writer = Connection(broker_at(**secure.settings), "writer", will=("trial", "gone"))
        writer.publish_all(("trial", payload) for payload in payloads)
        writer.close()
        assert [inbox.get(timeout=30).payload for _ in range(len(sizes) + 1)] == [*payloads, b"gone"]


def test_each_fault_on_the_way_is_named(tmp_path, secure, password):
    def fault(**settings):
        with pytest.raises((BrokerError, ConfigError)) as raised:
            Connection(broker_at(**secure.settings | settings), "k1")
        assert "wrong-one" not in str(raised.value)
        return str(raised.value)

    with Tinyproxy(tmp_path / "proxy", [secure.guarded_port], login=True) as proxy:
        assert "403" in fault(proxy=proxy.url, port=secure.port)
        assert "407" in fault(proxy=f"127.0.0.1:{proxy.port}")
        assert "certificate verify failed" in fault(
            proxy=proxy.url, ca_file=certificate(tmp_path, "other")[0]
        )
        assert "no WebSocket at /mqtt" in fault(port=secure.port, ca_file=None)
        assert f"proxy 127.0.0.1:{secure.port}: " in fault(proxy=f"127.0.0.1:{secure.port}")
        password.write_text("wrong-one")
        assert "401 Unauthorized" in fault(proxy=proxy.url)
        password.unlink()
        assert "needs the credential proxy-password" in fault(proxy=proxy.url)


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("proxy.invalid:3128", ("proxy.invalid", 3128, "")),
        ("HTTP://Proxy.invalid:80/", ("proxy.invalid", 80, "")),
        ("http://ward%5Cnurse@[::1]:8080", ("::1", 8080, "ward\\nurse")),
        ("http://nurse@ward.invalid@proxy.invalid:8080", ("proxy.invalid", 8080, "nurse@ward.invalid")),
    ],
)
def test_a_proxy_as_people_write_it(url, parts):
    assert Proxy.parse(url) == parts


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"proxy": "http://nurse:s3cret@proxy.invalid:80"}, "credentials/proxy-password"),
        ({"proxy": "nurse:s3cret/#@proxy.invalid:80"}, "credentials/proxy-password"),
        ({"proxy": "http://proxy.invalid"}, "HOST:PORT"),
        ({"proxy": "socks5://proxy.invalid:1080"}, "HOST:PORT"),
        ({"proxy": "http://proxy.invalid:80/wpad.dat"}, "HOST:PORT"),
        ({"proxy": "proxy.invalid:80", "tls": False}, "unencrypted"),
        ({"websocket_path": "mqtt"}, "leading /"),
        ({"websocket_path": "/mqtt\r\nHost: other"}, "no space"),
    ],
)
def test_a_mistyped_route_is_refused_without_its_password(settings, cause):
    with pytest.raises(ValidationError) as raised:
        MqttSettings(host="localhost", **settings)
    assert cause in first_fault(raised.value) and "s3cret" not in first_fault(raised.value)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("wss://b.invalid", (("b.invalid", 443), True, "/mqtt")),
        ("WSS://[::1]:8443/a/ws", (("::1", 8443), True, "/a/ws")),
        ("ws://localhost/ws", (("localhost", 80), False, "/ws")),
        ("mqtts://localhost", (("localhost", 8883), True, None)),
        ("ws://b.invalid", "unencrypted"),
        ("https://b.invalid", "wss://HOST"),
        ("wss://a:b@b.invalid", "no user or password"),
    ],
)
def test_a_brokers_url(address, expected):
    if isinstance(expected, str):
        with pytest.raises(ConfigError, match=expected):
            load_fleet(None, address)
    else:
        mqtt = load_fleet(None, address).mqtt
        assert (mqtt.address, mqtt.encrypted, mqtt.websocket_path) == expected
