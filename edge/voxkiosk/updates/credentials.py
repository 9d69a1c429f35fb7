"""The credentials in an update: encrypted by the operator, and decrypted on the kiosk."""

from collections.abc import Sequence
from pathlib import Path

from voxkiosk.config import Config, read_secret
from voxkiosk.config.sent import Credential, credential_digest
from voxkiosk.storage.pseudonyms import SiteKey, site_key
from voxkiosk.updates.format import Update
from voxkiosk.updates.keys import UpdateError
from voxkiosk.updates.sealing import sealed, unsealed


def sealed_files(
    files: Sequence[Path], key_files: Sequence[Path], targets: Sequence[str]
) -> dict[str, dict[str, str]]:
    """As an `Update` holds them."""
    keys, credentials = [SiteKey(read_secret(path)) for path in key_files], {}
    for file in files:
        if file.name in credentials:
            raise UpdateError(f"an update holds one {file.name}")
        if not (secret := read_secret(file)):
            raise UpdateError(f"{file} is empty")
        if file.name == "mqtt-password" and not (len(targets) == 1 and targets[0].startswith("device:")):
            raise UpdateError("each kiosk has its own mqtt-password: sign it for one device:ID")
        credentials[file.name] = {key.fingerprint: sealed(key.key, file.name, secret) for key in keys}
    return credentials


def require_replaceable(update: Update, config: Config) -> None:
    for name, copies in update.credentials.items():
        if config.locks(name):
            raise UpdateError(f"{name} is locked in this kiosk's kiosk.toml")
        if config.own.secret(name) is None:
            raise UpdateError(f"this kiosk has no {name}, and setting the first is the site's own decision")
        if (fingerprint := site_key(config).fingerprint) not in copies:
            raise UpdateError(f"its {name} is not encrypted for this kiosk's site key, {fingerprint}")


def opened(id: str, update: Update, config: Config) -> dict[str, Credential]:
    """For an update that has passed `require_replaceable`."""
    key = site_key(config)
    return {
        name: Credential(
            id=id,
            value=unsealed(key.key, name, copies[key.fingerprint]),
            replaces=credential_digest(config.own, name) or "",
        )
        for name, copies in update.credentials.items()
    }
