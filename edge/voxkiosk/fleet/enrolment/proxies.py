"""Each kiosk's proxy: the fleet's, its own from the device list, or none."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from voxkiosk.config import MqttSettings, read_secret
from voxkiosk.config.mqtt import Proxy
from voxkiosk.errors import ConfigError
from voxkiosk.fleet.enrolment.device_list import Listed
from voxkiosk.settings_file import first_fault


def with_own_proxy(folder: Path, mqtt: dict[str, Any], entry: Listed) -> tuple[dict[str, Any], bytes | None]:
    """A kiosk's [mqtt] table with its own proxy, and the password for that from `folder`."""
    url = mqtt.get("proxy") if entry.proxy is None else entry.proxy
    mqtt = {key: value for key, value in mqtt.items() if key != "proxy"}
    if not url:
        return mqtt, None
    try:
        MqttSettings.model_validate(mqtt := mqtt | {"proxy": url})
    except ValidationError as error:
        raise entry.row.fault(first_fault(error)) from error
    if not (proxy := Proxy.parse(url)).user:
        return mqtt, None
    file = folder / re.sub(r"[^\w.@-]", "_", f"{proxy.user}@{proxy.host}")
    file.parent.mkdir(mode=0o700, exist_ok=True)
    if not file.exists():
        raise ConfigError(f"put the password of {proxy.user} at the proxy {proxy.host} in the file {file}")
    return mqtt, read_secret(file) + b"\n"
