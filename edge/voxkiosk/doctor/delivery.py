"""Checks what results need in order to leave the kiosk: the broker and the site key."""

from datetime import UTC, datetime, timedelta

from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.doctor.finding import Check
from voxkiosk.mqtt.connection import Broker, BrokerError, RefusedError
from voxkiosk.mqtt.trial import TopicChangedError, WillRefusedError, try_out
from voxkiosk.storage import state_dir
from voxkiosk.storage.pseudonyms import site_key

RENEW_WITHIN = timedelta(days=21)  # public authorities' clients renew with 30 days left


def check_broker(config: Config) -> Check:
    if not config.mqtt:
        return Check("skipped", "none is configured: results stay on this device")
    broker, device = Broker(config.mqtt, config), device_name(config.device)
    try:
        tried = try_out(
            broker, device, "doctor", "online" if state_dir.in_use(config.state_dir) else "stopped"
        )
    except WillRefusedError as error:
        fix = "On the broker, allow retained messages at QoS 1, and let this kiosk write to its status topic."
        return Check("failed", str(error), fix)
    except TopicChangedError as error:
        return Check("failed", str(error), "On this broker, use no dot in `device` or `prefix`.")
    except RefusedError as error:
        own = broker.topic(device, "#")
        fix = f"Check `username` and the mqtt-password credential, and that the broker's ACL allows {own}."
        return Check("failed", str(error), fix)
    except BrokerError as error:
        if config.mqtt.proxy:
            route = "`proxy` and the proxy-password credential. Many proxies lead only to port 443"
        else:
            route = "the network, which may demand `websocket_path` or a `proxy`"
        fix = f"Check `host`, `port`, `version` and {route}. For TLS, check `ca_file` and the clock."
        return Check("failed", str(error), fix)
    found = f"{broker} acknowledged a publish to {tried.topic}, and accepts the last will"
    if (expiry := tried.certificate_expiry) and expiry - datetime.now(UTC) < RENEW_WITHIN:
        fix = "Renew it, or delivery stops then. If `fleet enrol` made it, run that again."
        return Check("warning", f"{found}; its certificate expires on {expiry:%Y-%m-%d}", fix)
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
