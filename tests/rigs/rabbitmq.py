"""A pytest plugin, `-p rigs.rabbitmq`, that puts a private RabbitMQ in the place of each test's Mosquitto.

One server runs for the session, and each test has a virtual host on it. $RABBITMQ is its conda prefix.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest
import urllib3

from rigs import broker, until
from voxkiosk.screen.address import free_port

PASSWORD = "only for tests"
_OWN_FILES = "it writes Mosquitto's own settings"
NOT_FOR_RABBITMQ = {
    "test_tls_with_a_client_certificate_and_a_password": _OWN_FILES,
    "test_a_broker_that_retains_nothing_fails": _OWN_FILES,
    "test_a_connected_kiosk_and_its_watchers_notice_nothing[False]": _OWN_FILES,
    "test_it_leaves_no_trace_of_a_kiosk_that_never_ran_and_warns_of_a_certificates_end": _OWN_FILES,
    "test_every_device_is_listed_under_mosquittos_default_queue_limit": _OWN_FILES,
    "test_what_overflows_a_small_queue_on_the_broker_is_fetched": _OWN_FILES,
    "test_a_backlog_on_the_broker_is_no_gap": "it needs a shared subscription",
    "test_status_lists_and_filters_the_fleet": "it expects no warning; on_rabbitmq.py takes its place",
}


class Server:
    def __init__(self):
        self.port, self.web_port, self._api_port, epmd, peers = (free_port() for _ in range(5))
        self._folder, self._prefix = Path(tempfile.mkdtemp(prefix="rabbitmq-")), Path(os.environ["RABBITMQ"])
        self.process, self._epmd_port = None, epmd
        (self._folder / "plugins").write_text("[rabbitmq_mqtt,rabbitmq_web_mqtt,rabbitmq_management].")
        (self._folder / "rabbitmq.conf").write_text(
            f"listeners.tcp = none\nmqtt.listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            f"web_mqtt.tcp.ip = 127.0.0.1\nweb_mqtt.tcp.port = {self.web_port}\n"
            f"management.tcp.ip = 127.0.0.1\nmanagement.tcp.port = {self._api_port}\n"
            "distribution.listener.interface = 127.0.0.1\nlog.console = true\nlog.file = false\n"
        )
        self._environment = os.environ | {
            "PATH": f"{self._prefix}/bin:{os.environ['PATH']}",
            "HOME": str(self._folder),
            "ERL_EPMD_PORT": str(epmd),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": f"test{epmd}@localhost",
            "RABBITMQ_DIST_PORT": str(peers),
            "RABBITMQ_CONFIG_FILE": f"{self._folder}/rabbitmq.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": f"{self._folder}/plugins",
            "RABBITMQ_MNESIA_BASE": f"{self._folder}/data",
            "RABBITMQ_LOG_BASE": str(self._folder),
            "RABBITMQ_ALLOW_INPUT": "true",  # its script then becomes the server, in place of forking it
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-noinput +S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none",
        }

    def _run(self, program, **options):
        command = ["setpriv", "--pdeathsig", "KILL", self._prefix / program]
        return subprocess.Popen(command, env=self._environment, cwd=self._folder, **options)

    @contextlib.contextmanager
    def running(self):
        epmd = self._run("bin/epmd")
        try:
            self.start()
            yield self
        finally:
            self.kill()
            epmd.kill()
            epmd.wait()
            shutil.rmtree(self._folder)

    def start(self):
        if not self.process:
            with open(self._folder / "log", "w") as log:
                self.process = self._run("lib/rabbitmq/sbin/rabbitmq-server", stdout=log, stderr=log)
            until(lambda: "startup complete" in self.log() or self.process.poll(), "RabbitMQ", timeout=300)
            assert self.process.poll() is None, self.log()

    def kill(self, how=subprocess.Popen.kill):
        if self.process:
            how(self.process)
            self.process.wait()
        self.process = None

    def log(self):
        return (self._folder / "log").read_text()

    def ask(self, method, *path, **body):
        url = f"http://127.0.0.1:{self._api_port}/api/" + "/".join(quote(part, safe="") for part in path)
        headers = urllib3.make_headers(basic_auth="guest:guest")
        answer = urllib3.request(method, url, json=body, headers=headers, timeout=60)
        assert answer.status < 300, answer.data


SERVER = Server()


class RabbitMQ:
    """As `rigs.broker.Mosquitto`. It knows the user `kiosk`, and those of an enrolment beside its folder."""

    refusal = "the connection closed during publishing"

    def __init__(self, folder, guard=""):
        assert not guard
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self.web_port = folder, SERVER.port, SERVER.web_port
        self._host = os.urandom(6).hex()

    def __enter__(self):
        SERVER.start()
        SERVER.ask("PUT", "vhosts", self._host)
        ports = dict.fromkeys(map(str, (self.port, self.web_port)), self._host)
        SERVER.ask("PUT", "global-parameters", "mqtt_port_to_vhost_mapping", value=ports)
        # RabbitMQ takes no user without a password.
        (credentials := self.folder.parent / "credentials").mkdir(exist_ok=True)
        (credentials / "mqtt-password").write_text(PASSWORD)
        passwords = {"kiosk": PASSWORD}
        for file in self.folder.parent.glob("enrolment/*/*/credentials/mqtt-password"):
            kind, name = file.parts[-4:-2]
            passwords["@" * (kind == "accounts") + name] = file.read_text().strip()
        for user, password in passwords.items():
            SERVER.ask("PUT", "users", user, password=password, tags="")
        for user in (*passwords, "guest"):
            SERVER.ask("PUT", "permissions", self._host, user, configure=".*", write=".*", read=".*")
        return self

    def __exit__(self, *_):
        SERVER.start()
        SERVER.ask("DELETE", "vhosts", self._host)

    start, kill, log = SERVER.start, SERVER.kill, SERVER.log

    def stop(self):
        SERVER.kill(subprocess.Popen.terminate)

    def refuse(self, topic):
        pattern = (topic or "-").replace("/", r"\.").replace("+", "[^.]+").replace("#", ".*")
        allowed = f"^(?!{pattern}$)"
        SERVER.ask(
            "PUT", "topic-permissions", self._host, "kiosk", exchange="amq.topic", write=allowed, read=allowed
        )


class Subscriber(broker.Subscriber):
    """RabbitMQ sends retained messages only to a subscription by name."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._client.subscribe([(f"voxkiosk/v1/k1/{name}", 1) for name in ("status", "health")])


broker.Mosquitto, broker.Subscriber = RabbitMQ, Subscriber


@pytest.fixture(scope="session", autouse=True)
def rabbitmq():
    with SERVER.running():
        yield


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := NOT_FOR_RABBITMQ.get(item.name) or NOT_FOR_RABBITMQ.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason=reason))
