"""`fleet.toml`: how an operator's commands reach the broker, and where the collector stores."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from voxkiosk.config import MqttSettings, SettingsFile
from voxkiosk.errors import ConfigError
from voxkiosk.settings_file import Section, first_fault

DEFAULT_FILE = Path("fleet.toml")
ROLES = ("operator", "collector", "monitor")
_BROKER_FORMS = "write --broker as HOST or HOST:PORT, or for a WebSocket as wss://HOST[:PORT]/PATH"


class CollectorSettings(Section):
    database: Annotated[str, Field(min_length=1)] = "fleet.db"
    """A SQLite file, or a `postgresql://` URL whose password is the credential `database-password`."""
    retention_days: Annotated[float, Field(ge=1, strict=True)] | None = None
    metrics: str | None = None
    """`HOST:PORT`, or `off`."""
    ask_after_s: Annotated[float, Field(ge=0.1, le=3600)] = 15
    """How long a gap must stand still before the kiosk is asked for it."""


class FleetConfig(SettingsFile):
    format: Literal[1] = 1
    devices: tuple[str, ...] = ()
    """The kiosks' ids, for a broker that has to be asked for each by name."""
    mqtt: MqttSettings
    collector: CollectorSettings = CollectorSettings()

    def placed(self, folder: Path) -> Self:
        database = self.collector.database
        placed = super().placed(folder)
        return (
            placed
            if is_url(database)
            else placed.overridden(database=str(folder / Path(database).expanduser()))
        )

    def overridden(self, **options: object) -> Self:
        """With those of the collector's settings that a command's options give."""
        given = {key: value for key, value in options.items() if value is not None}
        try:
            return self.model_copy(
                update={"collector": CollectorSettings.model_validate(dict(self.collector) | given)}
            )
        except ValidationError as error:
            raise ConfigError(first_fault(error)) from error

    def require_account(self, role: str, purpose: str) -> None:
        """Refuses enrolment's other accounts, to which Mosquitto would just deliver nothing."""
        if self.mqtt.username in {f"@{other}" for other in ROLES if other != role}:
            raise ConfigError(f"{self.mqtt.username} cannot {purpose}: use the {role}'s fleet.toml")


def is_url(database: str | Path) -> bool:
    return "://" in str(database)


def broker_table(address: str) -> dict[str, Any]:
    """The keys under [mqtt] for HOST, HOST:PORT or [IPV6]:PORT, or for a URL such as wss://HOST/mqtt."""
    if "@" in address:
        raise ConfigError("give --broker no user or password")
    if is_url(address):
        scheme, _, rest = address.partition("://")
        authority, _, path = rest.partition("/")
        if (scheme := scheme.lower()) in ("wss", "ws"):
            return broker_table(authority) | {"tls": scheme == "wss", "websocket_path": f"/{path or 'mqtt'}"}
        if scheme in ("mqtts", "mqtt") and not path:
            return broker_table(authority) | {"tls": scheme == "mqtts"}
        raise ConfigError(_BROKER_FORMS)
    host, _, port = address.rpartition(":")
    if address.count(":") != 1 and not host.endswith("]"):
        return {"host": address.strip("[]")}
    if not (port.isascii() and port.isdigit()):
        raise ConfigError(_BROKER_FORMS)
    return {"host": host.strip("[]"), "port": int(port)}


def load_fleet(path: Path | None, broker: str | None = None) -> FleetConfig:
    """The settings in `path`, or in ./fleet.toml. `broker`, an address, stands in for a file."""
    if broker and path:
        raise ConfigError(f"give --broker, or the settings in {path}, but not both")
    if broker:
        try:
            return FleetConfig.model_validate({"mqtt": broker_table(broker)})
        except ValidationError as error:
            raise ConfigError(f"--broker: {first_fault(error)}") from error
    if path is None and not DEFAULT_FILE.exists():
        raise ConfigError(f"there is no {DEFAULT_FILE} here: give --config FILE, or --broker HOST:PORT")
    return FleetConfig.load(path or DEFAULT_FILE)
