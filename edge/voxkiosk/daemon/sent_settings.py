"""What the daemon needs to know of sent settings: what they change, and what it passes over."""

from collections.abc import Collection

from voxkiosk.config import Config
from voxkiosk.config.digest import differing, digest, hashes
from voxkiosk.config.kiosk import OPEN_SETTINGS
from voxkiosk.config.sent import Sent
from voxkiosk.mqtt.messages import SettingsDigest
from voxkiosk.updates.installed import State

BROKER, MICROPHONE, CHANNEL = "broker", "microphone", "channel"
_LOGIN = {key for key in OPEN_SETTINGS if key.startswith("mqtt.")} - {"mqtt.health_s"}

SUSPECTS = {"set of settings": OPEN_SETTINGS.keys() - _LOGIN, "[mqtt] table": _LOGIN}
"""What is set aside, in this order, when the kiosk no longer starts. It stays within reach if it can."""


def keys_set_aside(parts: Collection[str]) -> set[str]:
    return {key for part, keys in SUSPECTS.items() if part in parts for key in keys}


def changed_parts(old: Config, new: Config) -> set[str]:
    """Those that could stop working."""
    password = old.secret("mqtt-password") != new.secret("mqtt-password")
    login = new.mqtt and (password or _LOGIN.intersection(differing(hashes(old), hashes(new))))
    microphone = dict(old.microphone) != dict(new.microphone)
    return {
        part
        for part, changed in ((BROKER, login), (MICROPHONE, microphone), (CHANNEL, microphone))
        if changed
    }


def passed_over(config: Config, state: State) -> str:
    """A note on the update that is on trial."""
    id, layers = state.trial and state.trial.report.id, state.selection.sent.layers_for(config).values()
    keys = {key for layer in layers if layer.id == id for key in layer.values} - config.origins.keys()
    return (
        f"passed over, as kiosk.toml locks it or lacks its table: {', '.join(sorted(keys))}" if keys else ""
    )


def digest_of(config: Config, sent: Sent) -> SettingsDigest:
    keys = hashes(config)
    return SettingsDigest(
        digest=digest(keys),
        keys=keys,
        per_device=digest(hashes(config, per_device=True)),
        sent={target: layer.id for target, layer in sent.layers_for(config).items()},
    )
