"""A private Mosquitto, a subscriber, and a link to it that can be cut."""

import contextlib
import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from rigs import until
from voxkiosk.screen.address import free_port

EVERYTHING = "topic readwrite #\nuser kiosk\ntopic readwrite #\n"
RESULTS = "voxkiosk/v1/+/result"


def certificate(folder, name):
    """Self-signed, so it is its own authority. Gives the certificate's and the key's paths."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key


class Mosquitto:
    """`port` is open to all. `guarded_port` has the options in `guard`, such as TLS."""

    refusal = "Not authorized"

    def __init__(self, folder, guard=""):
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self.guarded_port = folder, free_port(), free_port()
        self._process = None
        (folder / "acl").write_text(EVERYTHING)
        common = f"acl_file {folder}/acl\n"
        (folder / "conf").write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\n"
            "set_tcp_nodelay true\nmax_queued_messages 0\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n{common}"
            + (f"listener {self.guarded_port} 127.0.0.1\n{common}{guard}\n" if guard else "")
        )

    @property
    def pid(self):
        return self._process.pid

    def __enter__(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        with open(self.folder / "log", "w") as log:
            command = ["setpriv", "--pdeathsig", "KILL", program, "-c", self.folder / "conf"]
            self._process = subprocess.Popen(command, stderr=log)
        until(lambda: " running" in self.log(), "Mosquitto")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    start, kill = __enter__, __exit__

    def stop(self):
        """In good order, so that a broker with persistence saves what it holds."""
        self._process.terminate()
        self._process.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def refuse(self, topic):
        """To the user `kiosk`. None allows everything again."""
        (self.folder / "acl").write_text(EVERYTHING + (f"topic deny {topic}\n" if topic else ""))
        self.reload()

    def reload(self):
        reloads = self.log().count("Reloading config")
        self._process.send_signal(signal.SIGHUP)
        until(lambda: self.log().count("Reloading config") > reloads, "the new ACL")


class Subscriber:
    """Keeps every message. It does not reconnect."""

    def __init__(self, port, on_message=None):
        self.messages = []
        self._on_message = on_message
        subscribed = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False)
        self._client.on_message = self._received
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.connect("127.0.0.1", port)
        self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client.subscribe("#", qos=1)
        self._client.loop_start()
        until(subscribed.is_set, "the subscription")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    close = __exit__

    def _received(self, _client, _userdata, message):
        self.messages.append(message)
        if self._on_message:
            self._on_message(message)

    def on(self, name):
        return [json.loads(m.payload) for m in list(self.messages) if m.topic.endswith(f"/{name}")]

    def latest(self, name, **wanted):
        """Waits until the last message on that topic has those values."""

        def last():
            return next((m for m in self.on(name)[-1:] if wanted.items() <= m.items()), None)

        return until(last, f"{name} with {wanted}")

    def results(self, count):
        """Waits for that many, repeats aside."""

        def distinct():
            found = list({result["id"]: result for result in self.on("result")}.values())
            return len(found) >= count and found

        return until(distinct, f"{count} results")

    def send(self, device, payload, retain=False):
        text = payload if isinstance(payload, bytes) else json.dumps(payload)
        return self._client.publish(f"voxkiosk/v1/{device}/command", text, qos=1, retain=retain)

    def ask(self, device, payload):
        before = len(self.on("reply"))
        self.send(device, payload)
        return until(lambda: self.on("reply")[before:], "a reply")[0]


class Link:
    """A TCP relay to the broker."""

    def __init__(self, broker_port):
        self.up = True
        self.deaf = False
        """Swallows what the broker sends, such as acknowledgements."""
        self._broker_port = broker_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._ends = set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def cut(self):
        for end in list(self._ends):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=[self._listener.accept()[0]], daemon=True).start()

    def _relay(self, near):
        with contextlib.suppress(OSError), near:
            if self.up:
                with socket.create_connection(("127.0.0.1", self._broker_port)) as far:
                    self._ends |= {near, far}
                    back = threading.Thread(target=self._copy, args=[far, near, True], daemon=True)
                    back.start()
                    self._copy(near, far, False)
                    back.join()
                    self._ends -= {near, far}

    def _copy(self, source, sink, from_broker):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                if not (from_broker and self.deaf):
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
