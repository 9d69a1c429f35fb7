"""The `[mqtt]` table, of a kiosk's configuration and of an operator's."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from voxkiosk.config.fields import Open, PerDevice
from voxkiosk.settings_file import Section


def _topic_levels(text: str) -> str:
    if not text.isprintable() or set(text) & set("+#") or "" in text.split("/") or text.startswith("$"):
        raise ValueError(f"{text!r} cannot be part of a topic: use no +, #, leading $ or empty level")
    return text


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Proxy(NamedTuple):
    """An HTTP proxy that is asked to CONNECT to the broker."""

    host: str
    port: int
    user: str

    @classmethod
    def parse(cls, url: str) -> "Proxy":
        """No fault quotes the URL, since it may hold a password."""
        scheme, _, rest = url.rpartition("://")
        user, _, address = rest.rstrip("/").rpartition("@")
        if ":" in user:
            raise ValueError("everyone can read this file: put the password in credentials/proxy-password")
        try:
            parts = urlsplit(f"//{address}")
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
            plain = address == parts.netloc and re.fullmatch(r"[!-~]+", host)
        except ValueError:
            plain = None
        if not (plain and port and scheme.lower() in ("", "http")):
            raise ValueError("write it as http://HOST:PORT or http://USER@HOST:PORT")
        return cls(host, port, unquote(user))


class MqttSettings(Section):
    host: Annotated[str, Field(min_length=1, max_length=253)]
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    websocket_path: Annotated[str, Field(max_length=2000)] | None = None
    """With a path, such as `/mqtt`, MQTT travels in a WebSocket."""
    proxy: Annotated[str | None, Field(max_length=500), PerDevice] = None
    version: Annotated[Literal["5", "3.1.1"], Open()] = "5"
    prefix: Annotated[str, Field(max_length=200), AfterValidator(_topic_levels)] = "voxkiosk/v1"
    username: Annotated[str | None, PerDevice] = None
    tls: bool | None = None
    ca_file: Annotated[Path | None, Open(files=True)] = None
    cert_file: Annotated[Path | None, PerDevice] = None
    allow_unencrypted: bool = False
    keepalive_s: Annotated[int, Field(ge=1, le=600), Open()] = 30
    health_s: Annotated[float, Field(ge=1, le=86400), Open()] = 60

    @model_validator(mode="before")
    @classmethod
    def _no_password(cls, table: Any) -> Any:
        if isinstance(table, dict) and "password" in map(str.lower, table):
            raise ValueError("everyone can read this file: put the password in credentials/mqtt-password")
        return table

    @field_validator("version", mode="before")
    @classmethod
    def _number_as_text(cls, version: Any) -> Any:
        return "5" if version in (5, "5.0") else version

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if "/" in host or " " in host or host.count(":") == 1:
            raise ValueError(
                f"write {host!r} as a bare name or address, and give `port` or `websocket_path` apart"
            )
        host.encode("idna")  # raises a ValueError for an empty or over-long label
        return host

    @field_validator("websocket_path")
    @classmethod
    def _request_path(cls, path: str | None) -> str | None:
        if path is not None and not re.fullmatch(r"/[!-~]*", path):
            raise ValueError("write it as in a URL, with a leading / and no space: usually /mqtt")
        return path

    @field_validator("proxy")
    @classmethod
    def _proxy_url(cls, url: str | None) -> str | None:
        if url:
            Proxy.parse(url)
        return url or None

    @model_validator(mode="after")
    def _encrypted_unless_waived(self) -> Self:
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("a certificate is given, but tls = false")
        if not (self.encrypted or self.on_loopback or self.allow_unencrypted):
            raise ValueError(
                f"the way to {self.host} is not on loopback, so results would cross the network unencrypted; "
                "remove tls = false, or add allow_unencrypted = true"
            )
        return self

    @property
    def on_loopback(self) -> bool:
        """Whether nothing leaves this machine."""
        return is_loopback(self.host) and (not self.proxy or is_loopback(Proxy.parse(self.proxy).host))

    @property
    def encrypted(self) -> bool:
        if self.tls is not None:
            return self.tls
        return bool(self.ca_file or self.cert_file) or not (self.on_loopback or self.allow_unencrypted)

    @property
    def address(self) -> tuple[str, int]:
        secure, clear = (443, 80) if self.websocket_path else (8883, 1883)
        return self.host, self.port or (secure if self.encrypted else clear)
