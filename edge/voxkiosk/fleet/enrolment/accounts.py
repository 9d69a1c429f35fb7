"""The operator's folder of configurations and credentials: one for each kiosk, account and the broker."""

import contextlib
import fcntl
import hashlib
import os
import re
import secrets
import shutil
import ssl
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ValidationError

from voxkiosk.config import Config, MqttSettings, read_secret
from voxkiosk.durable import replacing
from voxkiosk.enrolment.file import SUFFIX, enrolment_text
from voxkiosk.errors import ConfigError
from voxkiosk.fleet.enrolment import broker_files
from voxkiosk.fleet.enrolment.certificates import Authority, server_names
from voxkiosk.fleet.enrolment.device_list import Listed, named_pack
from voxkiosk.fleet.enrolment.proxies import with_own_proxy
from voxkiosk.fleet.settings import ROLES, FleetConfig
from voxkiosk.settings_file import Section, first_fault, read_settings, read_text
from voxkiosk.storage.pseudonyms import canonical

AUTHORITY_FILE = "ca.pem"
BROKER, AUTHORITY = "@broker", "@authority"
"""For `--again`, each stands for a certificate, as a device's name stands for its password."""
# The proxy is not among them: it belongs to the network that a client is in.
_SHARED_WITH_ACCOUNTS = (
    "host",
    "port",
    "websocket_path",
    "prefix",
    "tls",
    "ca_file",
    "allow_unencrypted",
    "health_s",
)
_APT_GROUP = re.compile(r"^Suites:.*$", re.MULTILINE)


class Register(BaseModel):
    """`register.json`: who is enrolled, and the choices that a later run keeps."""

    format: Literal[1] = 1
    template: dict[str, Any] = {"pack": "clinic", "screen": {}}
    broker: dict[str, Any] = {}
    broker_dir: str = "/etc/mosquitto/voxkiosk"
    plain_port: int | None = None
    """The broker's port when it was last reached without WebSockets."""
    authority: str | None = None
    own_authority: bool = False
    """Whether that is the one in `authority/`, which then also signs the broker's certificate."""
    broker_aliases: list[str] = []
    proxy: str | None = None
    """For the kiosks that the list gives none. It takes the place of the template's, also when empty."""
    update_keys: list[str] = []
    apt_source: str | None = None
    sites: dict[str, str] = {}
    """Each enrolled device's, as are the groups."""
    groups: dict[str, tuple[str, ...]] = {}
    retired: list[str] = []


@dataclass
class EnrolmentChanges:
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    """Listed, but passed over."""
    moved: list[str] = field(default_factory=list)
    """To another site, and so to another key."""
    certificate_expiry: datetime | None = None
    """Of the broker's certificate, if it is new."""
    broker_port: int | None = None
    """If the broker's configuration has changed, which a reload does not take up."""


class Enrolment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.authority = Authority(folder / "authority")
        path = folder / "register.json"
        try:
            self.register = Register.model_validate_json(path.read_bytes()) if path.exists() else Register()
        except ValidationError as error:
            raise ConfigError(f"{path}: {first_fault(error)}") from error
        passwords = folder / "broker/passwords"
        if path.exists() and not passwords.exists():
            raise ConfigError(f"put {passwords} back: a new one would shut out the enrolled kiosks")
        self._had_own_authority = self.register.own_authority
        self._passwords = broker_files.Passwords(passwords)
        self._own_rules = broker_files.own_rules(folder / "broker/acl.local")

    def use_template(self, path: Path) -> None:
        """A kiosk.toml with what all the kiosks share."""
        self.register.template = _as_written(path, Config)
        try:
            self.register.template["pack"] = named_pack(self.register.template["pack"])
        except ConfigError as error:
            raise ConfigError(f"{path}: {error}") from error
        if mqtt := self.register.template.get("mqtt"):
            self.register.broker = {}
            if "proxy" in mqtt:
                self.register.proxy = None
            if "ca_file" in mqtt:
                self.use_authority(path.parent / os.path.expanduser(mqtt["ca_file"]))

    def use_authority(self, path: Path) -> None:
        # Only the certificates: a file may also hold the authority's private key.
        found = re.findall(f"{ssl.PEM_HEADER}.+?{ssl.PEM_FOOTER}", read_text(path, ConfigError), re.DOTALL)
        if not found:
            raise ConfigError(f"{path} holds no certificate in PEM form")
        self.register.authority = "\n".join(found) + "\n"
        self.register.own_authority = False

    def use_apt_source(self, path: Path) -> None:
        text = read_text(path, ConfigError).replace("\r\n", "\n")
        if not (_APT_GROUP.search(text) and "BEGIN PGP PUBLIC KEY BLOCK" in text):
            raise ConfigError(f"{path} is no apt source with its key: `repository.sh source` prints one")
        self.register.apt_source = text

    def enrol(self, listed: list[Listed], again: Collection[str] = ()) -> EnrolmentChanges:
        """Writes nothing unless all can be enrolled. Those in `again` get a new password."""
        register, outcome = self.register, EnrolmentChanges()
        shared, mqtt = self._shared()
        self._check(listed, again)
        accounts = {role: self._account(role, shared["mqtt"]) for role in ROLES}
        routes = {
            entry.device: with_own_proxy(self.folder / "proxies", shared["mqtt"], entry) for entry in listed
        }
        kiosks = {entry.device: _kiosk_tables(shared, entry, routes[entry.device][0]) for entry in listed}
        if register.own_authority:
            outcome.certificate_expiry = self._certify_broker(mqtt.host, again)
        for entry in listed:
            name, site = entry.device, register.sites.get(entry.device)
            if name in register.retired and name not in again:
                outcome.retired.append(name)
                continue
            folder = self.folder / "devices" / name
            written = [
                self._client(folder, "kiosk.toml", kiosks[name], name, renew=name in again),
                _write(folder / "credentials/site-key", self._site_key(entry.site) + b"\n"),
                _write_or_remove(folder / "credentials/proxy-password", routes[name][1]),
            ]
            self._write_card(entry)
            known = outcome.changed if any(written) else outcome.unchanged
            (known if site else outcome.new).append(name)
            if site and canonical(site) != canonical(entry.site):
                outcome.moved.append(name)
            register.sites[name], register.groups[name] = entry.site, entry.groups
        register.retired = [name for name in register.retired if name not in register.sites]
        for role, settings in accounts.items():
            folder = self.folder / "accounts" / role
            settings["devices"] = sorted(register.sites)
            self._client(folder, "fleet.toml", settings, f"@{role}", renew=f"@{role}" in again)
        register.plain_port = register.plain_port if mqtt.websocket_path else mqtt.address[1]
        configuration = broker_files.configuration(mqtt, register.broker_dir, register.plain_port)
        if _write(self.folder / "broker/mosquitto.conf", configuration.encode()):
            outcome.broker_port = mqtt.address[1]
        self._save()
        return outcome

    def retire(self, names: Collection[str]) -> None:
        register = self.register
        if unknown := [name for name in names if name not in register.sites and name not in register.retired]:
            raise ConfigError(f"{unknown[0]} is not enrolled in {self.folder}")
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(self.folder / "devices" / name)
            self._card_file(name).unlink(missing_ok=True)
            self._passwords.hashes.pop(name, None)
            register.sites.pop(name, None)
            register.groups.pop(name, None)
        register.retired = sorted({*register.retired, *names})
        self._save()

    def _shared(self) -> tuple[dict[str, Any], MqttSettings]:
        register = self.register
        shared: dict[str, Any] = {"state_dir": "/var/lib/voxkiosk"} | register.template
        authority = {"ca_file": AUTHORITY_FILE} if register.authority or register.own_authority else {}
        proxy = {} if register.proxy is None else {"proxy": register.proxy}
        shared["mqtt"] = shared.get("mqtt", {}) | register.broker | authority | proxy
        if "host" not in shared["mqtt"]:
            raise ConfigError("give the broker's address, with --broker or under [mqtt] in a --template")
        if register.update_keys:
            shared["updates"] = shared.get("updates", {}) | {"keys": register.update_keys}
        try:
            Config.model_validate(shared).require_a_way_to_start()
            return shared, MqttSettings.model_validate(shared["mqtt"])
        except ValidationError as error:
            raise ConfigError(first_fault(error)) from error

    def _card_file(self, device: str) -> Path:
        return self.folder / "cards" / f"{device}{SUFFIX}"

    def _write_card(self, entry: Listed) -> None:
        """One file with all that is in the device's folder. Without the password it could enrol nothing."""
        folder, source = self.folder / "devices" / entry.device, self.register.apt_source
        paths = (path for path in folder.rglob("[!.]*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        if source and entry.software:
            source = _APT_GROUP.sub(f"Suites: {entry.software}", source)
        text = enrolment_text(tomllib.loads(files.pop("kiosk.toml").decode()), files, source)
        _write_or_remove(
            self._card_file(entry.device), text if "credentials/mqtt-password" in files else None
        )

    def _certify_broker(self, host: str, again: Collection[str]) -> datetime | None:
        authority, file = self.authority, self.folder / "broker/server.pem"
        server_names(hosts := [host, *self.register.broker_aliases])  # a mistyped one must replace nothing
        if AUTHORITY in again:
            authority.set_aside([file, *self.folder.glob("servers/*/server.pem")])
        elif self._had_own_authority and not authority.file.exists():
            raise ConfigError(f"put {authority.file} back: the enrolled kiosks would trust no new one")
        if not authority.file.exists():
            authority.create()
        expiry = authority.certify(file, hosts, renew=BROKER in again)
        self.register.authority = authority.file.read_text()
        return expiry

    def _account(self, role: str, mqtt: dict[str, Any]) -> dict[str, Any]:
        """Its settings, with what an operator has added to them, such as the collector's database."""
        path = self.folder / "accounts" / role / "fleet.toml"
        settings = _as_written(path, FleetConfig) if path.exists() else {"mqtt": {}}
        ours = (*_SHARED_WITH_ACCOUNTS, "username")
        own = {key: value for key, value in settings["mqtt"].items() if key not in ours}
        return settings | {"mqtt": own | {key: mqtt[key] for key in _SHARED_WITH_ACCOUNTS if key in mqtt}}

    def _check(self, listed: list[Listed], again: Collection[str]) -> None:
        known = {name.lower(): name for name in (*self.register.sites, *self.register.retired)}
        keyed = {canonical(site) for site in self.register.sites.values()}
        unlisted = self.register.groups.keys() - {entry.device for entry in listed}
        spelt = {group.lower(): group for name in unlisted for group in self.register.groups[name]}
        for entry in listed:
            for group in entry.groups:  # or an update to one spelling would pass the other's kiosks by
                if (other := spelt.setdefault(group.lower(), group)) != group:
                    raise entry.row.fault(f"the group {group} is also written {other}: use one spelling")
            if entry.software and not self.register.apt_source:
                raise entry.row.fault("it has a group under software, so give --apt-source too")
            if known.get(entry.device.lower(), entry.device) != entry.device:
                raise entry.row.fault(f"{entry.device} was enrolled as {known[entry.device.lower()]}")
            if canonical(entry.site) in keyed and not (key := self.site_key_file(entry.site)).exists():
                raise entry.row.fault(f"put {key} back: a new key would change every pseudonym of the site")
        accounts = {f"@{role}" for role in ROLES} | (
            {BROKER, AUTHORITY} if self.register.own_authority else set()
        )
        if unknown := set(again) - {entry.device for entry in listed} - accounts:
            raise ConfigError(f"--again {min(unknown)}: that is no account, and no device in the list")

    def site_key_file(self, site: str) -> Path:
        """A site is the same in any letter case."""
        name = canonical(site)
        if not re.fullmatch(r"[a-z0-9][a-z0-9 _-]*", name):
            name = f"{re.sub(r'[^a-z0-9]+', '_', name)}.{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        return self.folder / "sites" / f"{name}.key"

    def _site_key(self, site: str) -> bytes:
        if not (path := self.site_key_file(site)).exists():
            _write(path, f"{secrets.token_hex(32)}\n".encode(), durably=True)
        return read_secret(path)

    def _client(self, folder: Path, name: str, settings: dict[str, Any], user: str, *, renew: bool) -> bool:
        """Writes what one client of the broker needs, and tells whether any of it changed.

        A password that the broker has, and that was removed from here once delivered, stays as it is.
        """
        settings = settings | {"mqtt": settings["mqtt"] | {"username": user}}
        written = [_write(folder / name, tomli_w.dumps(settings).encode(), 0o644)]
        if self.register.authority:
            written.append(_write(folder / AUTHORITY_FILE, self.register.authority.encode(), 0o644))
        password = folder / "credentials/mqtt-password"
        usable = read_secret(password) if password.exists() else user in self._passwords.hashes
        if renew or not usable:
            written.append(_write(password, f"{secrets.token_urlsafe(24)}\n".encode()))
        if password.exists():
            self._passwords.allow(user, read_secret(password))
        return any(written)

    def _save(self) -> None:
        rules = broker_files.acl(self._shared()[1], self.register.groups)
        _write(self.folder / "broker/acl", (rules + self._own_rules).encode())
        _write(self.folder / "broker/passwords", self._passwords.text().encode(), durably=True)
        _write(self.folder / "register.json", self.register.model_dump_json(indent=1).encode(), durably=True)


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[Enrolment]:
    """For one command at a time: two would each write a password file without the other's kiosks."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield Enrolment(folder)
    finally:
        os.close(handle)


def _kiosk_tables(shared: dict[str, Any], entry: Listed, mqtt: dict[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = shared | {
        "device": entry.device,
        "site": entry.site,
        "groups": entry.groups,
        "mqtt": mqtt,
    }
    tables["pack"] = entry.pack or shared["pack"]
    for name, own in entry.hardware.items():
        template = tables.pop(name, {})
        if own is not None:
            tables[name] = template | own
    if entry.hardware:
        try:
            Config.model_validate(tables).require_a_way_to_start()
        except (ValidationError, ConfigError) as error:
            cause = first_fault(error) if isinstance(error, ValidationError) else str(error)
            raise entry.row.fault(cause) from error
    return tables


def _as_written(path: Path, shape: type[Section]) -> dict[str, Any]:
    """A settings file's own keys, checked, and with its paths left as they are."""
    return read_settings(path, shape, ConfigError).model_dump(mode="json", exclude_unset=True, by_alias=True)


def _write_or_remove(path: Path, content: bytes | None) -> bool:
    if content is None:
        path.unlink(missing_ok=True)
    return content is not None and _write(path, content)


def _write(path: Path, content: bytes, mode: int = 0o600, *, durably: bool = False) -> bool:
    """Unless the file is already so. Only what no later run can make again is worth a wait for the disk."""
    if path.exists() and path.read_bytes() == content:
        return False
    private = path.parent.name in ("credentials", "sites", "cards")
    path.parent.mkdir(mode=0o700 if private else 0o755, parents=True, exist_ok=True)
    with replacing(path) if durably else path.open("wb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(content)
    return True
