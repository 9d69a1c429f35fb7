"""The socket under an MQTT connection: direct or through a proxy, with TLS and WebSockets on top of it."""

import base64
import http.client
import socket
import ssl
from typing import Any

from paho.mqtt.client import Client, WebsocketConnectionError
from paho.mqtt.enums import CallbackAPIVersion

from voxkiosk.config import MqttSettings, SettingsFile
from voxkiosk.config.mqtt import Proxy
from voxkiosk.errors import ConfigError
from voxkiosk.tls import client_context

CONNECT_WITHIN_S = 15


class Transport:
    """Faults in certificates and credentials show here, before any connection."""

    def __init__(self, settings: MqttSettings, config: SettingsFile) -> None:
        self.settings = settings
        self.tls = _tls_context(settings, config) if settings.encrypted else None
        self._proxy = Proxy.parse(settings.proxy) if settings.proxy else None
        self._proxy_headers = _proxy_login(self._proxy, config) if self._proxy else {}

    def connect(self) -> socket.socket:
        """A TCP connection that leads to the broker."""
        if self._proxy:
            link = self._tunnel(self._proxy)
        else:
            link = socket.create_connection(self.settings.address, CONNECT_WITHIN_S)
        # Nagle's algorithm would hold a result for up to 40 ms behind a status message.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return link

    def _tunnel(self, proxy: Proxy) -> socket.socket:
        host, port = self.settings.address
        tunnel = http.client.HTTPConnection(proxy.host, proxy.port, CONNECT_WITHIN_S)
        tunnel.set_tunnel(host.encode("idna").decode(), port, self._proxy_headers)
        try:
            tunnel.connect()
        except (OSError, http.client.HTTPException) as error:
            tunnel.close()
            cause = getattr(error, "strerror", None) or str(error)
            if isinstance(error, http.client.HTTPException):
                cause = "it does not answer as an HTTP proxy"
            raise ConnectionError(f"proxy {proxy.host}:{proxy.port}: {cause}") from error
        assert tunnel.sock
        return tunnel.sock


class TransportClient(Client):
    """paho's client on our socket. Its own proxy support needs PySocks, which misreads a split answer."""

    def __init__(self, transport: Transport, client_id: str, **options: Any) -> None:
        self._ours = transport
        path = transport.settings.websocket_path
        super().__init__(
            CallbackAPIVersion.VERSION2, client_id, transport="websockets" if path else "tcp", **options
        )
        self.connect_timeout = CONNECT_WITHIN_S
        if path:
            self.ws_set_options(path)
        if transport.tls:
            self.tls_set_context(transport.tls)

    @property
    def link(self) -> socket.socket | None:
        """The TCP or TLS socket, also when a WebSocket is wrapped around it."""
        outer: Any = self.socket()
        return getattr(outer, "_socket", outer)

    def obey_keepalive(self, seconds: int) -> None:
        """An MQTT 5 broker may set its own, which paho ignores."""
        self._keepalive = min(self._keepalive, seconds or self._keepalive)

    def _create_socket_connection(self) -> socket.socket:
        return self._ours.connect()

    def _create_socket(self) -> Any:
        try:
            return super()._create_socket()
        except WebsocketConnectionError as error:
            path = self._ours.settings.websocket_path
            raise ConnectionError(f"it opens no WebSocket at {path}: check the port and the path") from error


def _tls_context(settings: MqttSettings, config: SettingsFile) -> ssl.SSLContext:
    try:
        context = client_context(settings.ca_file)
    except OSError as error:
        raise ConfigError(f"mqtt, ca_file: {settings.ca_file}: {error.strerror}") from error
    if settings.cert_file:
        try:
            context.load_cert_chain(settings.cert_file, config.credential("mqtt-key"), password="")
        except OSError as error:
            raise ConfigError(
                f"mqtt, cert_file: {settings.cert_file} cannot be used with the mqtt-key credential, "
                f"which must be its unencrypted key: {error.strerror}"
            ) from error
    return context


def _proxy_login(proxy: Proxy, config: SettingsFile) -> dict[str, str]:
    password = config.secret("proxy-password")
    if not proxy.user:
        return {}
    if password is None:
        raise ConfigError(f"mqtt, proxy: the user {proxy.user} needs the credential proxy-password")
    login = base64.b64encode(proxy.user.encode() + b":" + password).decode()
    return {"Proxy-Authorization": f"Basic {login}"}
