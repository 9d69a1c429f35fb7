"""Checks what results need in order to leave the kiosk: the broker and the site key."""

from voxkiosk.config import Config
from voxkiosk.doctor.finding import Check
from voxkiosk.hardware.host import device_id
from voxkiosk.mqtt.connection import Broker, BrokerError, RefusedError
from voxkiosk.storage.pseudonyms import site_key


def check_broker(config: Config) -> Check:
    if not config.mqtt:
        return Check("skipped", "none is configured: results stay on this device")
    broker, device = Broker(config.mqtt, config), device_id(config)
    try:
        topic = broker.try_out(device, "doctor")
    except RefusedError as error:
        own = broker.topic(device, "#")
        fix = f"Check `username` and the mqtt-password credential, and that the broker's ACL allows {own}."
        return Check("failed", str(error), fix)
    except BrokerError as error:
        fix = "Check `host`, `port`, `version` and the network; for TLS also `ca_file` and the clock."
        return Check("failed", str(error), fix)
    found = f"{broker} acknowledged a publish to {topic}"
    if config.mqtt.version != "5":
        return Check("warning", found, 'MQTT 3.1.1 hides refusals: set version = "5" if the broker has it.')
    return Check("ok", found)


def check_site_key(config: Config) -> Check:
    if config.credential("site-key"):
        return Check("ok", f"fingerprint {site_key(config).fingerprint}: the same on every kiosk of a site")
    if not config.mqtt:
        return Check("skipped", "no pseudonym leaves this device")
    fix = "For the same pseudonyms across a site, give all its kiosks one credentials/site-key file."
    return Check("warning", "this kiosk uses a key of its own", fix)
