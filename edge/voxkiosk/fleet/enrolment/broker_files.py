"""Mosquitto's configuration, ACL and password file."""

import base64
import hashlib
import re
import secrets
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from string import Template

from voxkiosk.config import MqttSettings, is_loopback
from voxkiosk.errors import ConfigError
from voxkiosk.settings_file import read_text
from voxkiosk.updates import topics

ROUNDS = 101  # Mosquitto's own. The passwords are random, and 5,000 kiosks may log in at once.


def configuration(mqtt: MqttSettings, folder: str, plain_port: int | None) -> str:
    """`folder` is where the files are on the broker's machine.

    Beside WebSockets, plain MQTT stays open on `plain_port`: kiosks that were enrolled before still use
    it, and Mosquitto 2.0.11 does not start with WebSockets alone.
    """
    host, port = mqtt.address
    protocols = {port: "mqtt"}
    if mqtt.websocket_path:
        usual = 8883 if mqtt.encrypted else 1883
        beside = next(other for other in (plain_port, usual, usual + 1) if other and other != port)
        protocols = {beside: "mqtt", port: "websockets"}
    lines = []
    for port, protocol in protocols.items():
        lines += [
            f"listener {port} {host}" if is_loopback(host) else f"listener {port}",
            f"protocol {protocol}",
        ]
        if mqtt.encrypted:
            lines += [f"certfile {folder}/server.pem", f"keyfile {folder}/server.key"]
    return _filled("mosquitto.conf", listener="\n".join(lines), folder=folder)


def acl(mqtt: MqttSettings, groups: Mapping[str, Sequence[str]]) -> str:
    """`groups` are each device's."""
    lines = [_filled("acl", prefix=mqtt.prefix, updates=topics.root(mqtt.prefix))]
    for device, names in groups.items():
        if names:
            lines.append(f"user {device}\n")
            lines += (f"topic read {topics.below(mqtt.prefix, f'group:{name}')}/#\n" for name in names)
    return "".join(lines)


def own_rules(path: Path) -> str:
    """The operator's, to append. A leading `topic` line would give its right to the last kiosk above it."""
    text = "\n" + read_text(path, ConfigError) if path.exists() else ""
    if re.findall(r"^\s*(user|topic)\b", text, re.MULTILINE)[:1] == ["topic"]:
        raise ConfigError(f"{path}: put a `user` line before the first `topic` line")
    return text


def _filled(name: str, **values: str) -> str:
    return Template((resources.files(__package__) / "mosquitto" / name).read_text()).substitute(values)


class Passwords:
    """A password file. Lines that `mosquitto_passwd` added are kept."""

    def __init__(self, path: Path) -> None:
        lines = path.read_text().splitlines() if path.exists() else []
        self.hashes = {user: hashed for user, _, hashed in (line.partition(":") for line in lines) if hashed}

    def allow(self, user: str, password: bytes) -> None:
        """Leaves the line alone if it is already that password's."""
        known = self.hashes.get(user, "")
        salt = base64.b64decode(known.split("$")[3]) if known.startswith("$7$") else secrets.token_bytes(12)
        digest = hashlib.pbkdf2_hmac("sha512", password, salt, ROUNDS)
        self.hashes[user] = (
            f"$7${ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"
        )

    def text(self) -> str:
        return "".join(f"{user}:{hashed}\n" for user, hashed in self.hashes.items())
