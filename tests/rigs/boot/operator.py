"""The operator's side, on the host: the enrolment, the broker, signed updates and the apt repository."""

import contextlib
import functools
import getpass
import http.server
import threading

from rigs.boot import run, wait_for
from rigs.boot.machine import SERVER_NAME
from rigs.boot.software import CHECKOUT
from rigs.broker import Mosquitto, Subscriber
from rigs.daemon import VOXKIOSK

DEVICE, GROUP = "ward-3", "wards"
# The broker goes by the host's clock, and an emulated kiosk's can be several times slower.
TEMPLATE = f"""pack = "clinic"
{{}}
[mqtt]
host = "{SERVER_NAME}"
keepalive_s = 600
health_s = 600
"""
# As `man mosquitto-tls` has it. The authority has no key usage, and the broker's name is only in its subject.
CERTIFICATES = f"""
openssl req -new -x509 -days 2 -extensions v3_ca -keyout ca.key -out ca.crt -nodes -subj /CN=authority
openssl genrsa -out server.key 2048
openssl req -out server.csr -key server.key -new -subj /CN={SERVER_NAME}
openssl x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 2
"""


class _Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.fetched.append(self.path)


class Operator(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        folder.mkdir()
        self.folder, self.enrolment = folder, folder / "enrolment"
        self.broker = Mosquitto(folder / "mosquitto")
        files = functools.partial(_Files, directory=folder / "repository/public")
        self._web = http.server.ThreadingHTTPServer(("127.0.0.1", 0), files)
        self.fetched = self._web.fetched = []
        """The paths that were asked of the apt repository."""
        self.ports = [self.broker.guarded_port, self._web.server_port]

    def __enter__(self):
        threading.Thread(target=self._web.serve_forever, daemon=True).start()
        self.callback(self._web.server_close)
        self.callback(self._web.shutdown)
        return self

    def voxkiosk(self, *arguments, **options):
        return run(VOXKIOSK, *arguments, cwd=self.folder, **options)

    def repository(self, *arguments):
        return run("sh", CHECKOUT / "packaging/repository.sh", self.folder / "repository", *arguments)

    def enrol(self, settings, *options):
        """Enrols one kiosk, starts the broker, and gives the kiosk's enrolment file."""
        run("sh", "-ec", CERTIFICATES, cwd=self.folder)
        (self.folder / "kiosk.toml").write_text(TEMPLATE.format(settings))
        (self.folder / "devices.csv").write_text(
            f"device,site,groups,microphone\n{DEVICE},North,{GROUP},Loopback\n"
        )
        self.voxkiosk("update", "keygen", "operator.key")
        files = "devices.csv --template kiosk.toml --ca-file ca.crt --update-key operator.pub"
        broker = [
            "--broker",
            f"{SERVER_NAME}:{self.broker.guarded_port}",
            "--broker-dir",
            self.enrolment / "broker",
        ]
        self.voxkiosk("fleet", "enrol", *files.split(), *broker, *options)
        self._start_broker()
        return self.enrolment / f"cards/{DEVICE}.enrol"

    def apt_source(self):
        source = self.folder / "voxkiosk.sources"
        source.write_text(self.repository("source", GROUP, f"http://{SERVER_NAME}:{self._web.server_port}"))
        return source

    def _start_broker(self):
        """As enrolment has configured it, but on loopback, and with a second port that needs no login."""
        (self.folder / "server.crt").rename(self.enrolment / "broker/server.pem")
        (self.folder / "server.key").rename(self.enrolment / "broker/server.key")
        listener = f"listener {self.broker.guarded_port}"
        (self.broker.folder / "conf").write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\n"
            f"persistence_location {self.broker.folder}/\n"
            f"listener {self.broker.port} 127.0.0.1\nallow_anonymous true\n"
            + (self.enrolment / "broker/mosquitto.conf")
            .read_text()
            .replace(listener, f"{listener} 127.0.0.1")
        )
        self.enter_context(self.broker)
        self.heard = self.enter_context(Subscriber(self.broker.port))

    def on_broker(self, *arguments):
        return self.voxkiosk(*arguments, "--broker", f"127.0.0.1:{self.broker.port}")

    def sign(self, name, *content):
        self.voxkiosk(
            "update", "sign", "--key", "operator.key", *content, "--to", f"group:{GROUP}", "--out", name
        )
        return self.folder / name

    def latest(self, topic, holds=lambda _: True, **wanted):
        """Waits until the kiosk's last message on that topic has those values, and `holds` of it."""

        def last():
            return next(
                (m for m in self.heard.on(topic)[-1:] if wanted.items() <= m.items() and holds(m)), None
            )

        try:
            return wait_for(last, f"{topic} with {wanted}")
        except TimeoutError as error:
            error.add_note(f"The last was: {self.heard.on(topic)[-1:]}")
            raise

    def results(self):
        """All that have reached the broker, without repeats."""
        return list({result["id"]: result for result in self.heard.on("result")}.values())

    def result(self, number):
        """Waits for it. The first is 1."""
        return wait_for(lambda: self.results()[number - 1 :], f"result {number}")[0]
