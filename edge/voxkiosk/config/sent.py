"""The settings, keys and credentials that an operator has sent, and the configuration that results."""

import contextlib
import hashlib
import itertools
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from voxkiosk.board import device_name
from voxkiosk.config.digest import hashes
from voxkiosk.config.kiosk import OPEN_CREDENTIALS, OPEN_SETTINGS, SETTING_MARKS, Config
from voxkiosk.config.screen import is_path
from voxkiosk.errors import ConfigError
from voxkiosk.settings_file import Section, first_fault

UPDATES_FOLDER = "updates"
ALL = "all"
SETTINGS = "settings"
AUTHORITY = "mqtt.ca_file"
_ANY_KIOSK = {"pack": "clinic", "screen": {}, "mqtt": {"host": "localhost"}}

SectionT = TypeVar("SectionT", bound=Section)


def targets_of(device: str, groups: Collection[str]) -> list[str]:
    """A kiosk's targets. Where their settings disagree, the later one here wins."""
    return [ALL, *(f"group:{group}" for group in sorted(groups)), f"device:{device}"]


def state_file(state_dir: Path) -> Path:
    return state_dir / UPDATES_FOLDER / "state.json"


def update_folder(state_dir: Path, id: str) -> Path:
    return state_dir / UPDATES_FOLDER / "sets" / id


class Stored(BaseModel):
    """A part of the update state."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Layer(Stored):
    """The settings of one update, by dotted key."""

    id: str
    targets: tuple[str, ...]
    """Those for which no later update has replaced it."""
    values: dict[str, Any]
    own_authority: str | None = None
    """The hash of the site's `mqtt.ca_file` at the time. Once the site changes that, a sent one gives way."""


class Credential(Stored):
    id: str
    value: str
    replaces: str
    """The SHA-256 of the kiosk's own. Once the site changes that, this one no longer counts."""


class Sent(Stored):
    layers: tuple[Layer, ...] = ()
    added_keys: frozenset[tuple[str, str]] = frozenset()
    """Each with the key that signed it in."""
    retired_keys: frozenset[str] = frozenset()
    key_updates: frozenset[str] = frozenset()
    credentials: dict[str, Credential] = {}

    @property
    def ids(self) -> set[str]:
        """Of the updates that it comes from."""
        return {
            *self.key_updates,
            *(each.id for each in self.layers),
            *(c.id for c in self.credentials.values()),
        }

    def with_layer(self, layer: Layer) -> Self:
        """In place of any other for its targets."""
        left = [
            old.but(targets=tuple(t for t in old.targets if t not in layer.targets)) for old in self.layers
        ]
        return self.but(layers=tuple(each for each in (*left, layer) if each.targets))

    def layers_for(self, config: Config) -> dict[str, Layer]:
        """By target, in rising precedence. What was sent to the device may give it other groups."""
        if not self.layers:
            return {}
        layers = {target: layer for layer in self.layers for target in layer.targets}
        device, groups = device_name(config.device), config.own.groups
        if (own := layers.get(f"device:{device}")) and not config.locks("groups"):
            groups = own.values.get("groups", groups)
        return {target: layers[target] for target in targets_of(device, groups) if target in layers}

    def trusted(self, own: Collection[str]) -> tuple[str, ...]:
        """An added key counts while a chain of signers leads to it from one of the site's own."""
        keys = list(dict.fromkeys(own))
        for signer in keys:  # which grows
            keys += sorted(key for key, by in self.added_keys if by == signer and key not in keys)
        return tuple(key for key in keys if key not in self.retired_keys)


class _Selection(BaseModel):
    sent: Sent = Sent()


class _State(BaseModel):
    """The part of the update state that the configuration depends on."""

    selection: _Selection = _Selection()


def load_config(path: Path, text: str | None = None) -> Config:
    """The configuration in force: the site's file, with what the operator has sent."""
    own, state = Config.load(path, text), _State()
    # The daemon and `doctor` report a damaged file. A user who may not read it cannot read results either.
    with contextlib.suppress(OSError, ValidationError):
        state = _State.model_validate_json(state_file(own.state_dir).read_bytes())
    return with_sent(own, state.selection.sent)


def with_sent(own: Config, sent: Sent, without: Collection[str] = ()) -> Config:
    """`without` are dotted keys to pass over. So is a table that does not fit the site's file."""
    values, origins, faults = {}, {}, []
    for target, layer in sent.layers_for(own).items():
        outdated = [AUTHORITY] if layer.own_authority != own_authority(own) else []
        for key, value in layer.values.items():
            # Sent settings switch on no screen or broker, and a later release may have closed a key.
            if _is_open(key, value) and not (
                own.locks(key) or key in (*without, *outdated) or _is_off(own, key)
            ):
                values[key] = _placed(key, value, update_folder(own.state_dir, layer.id) / SETTINGS)
                origins[key] = target
    config = own
    for table, keys in itertools.groupby(sorted(values), lambda key: key.partition(".")[0]):
        changes = {key: values[key] for key in keys}
        try:
            changed = _changed(config, changes)
            changed.require_a_screen_that_fits()
            config = changed
        except (ValidationError, ConfigError) as error:
            cause = first_fault(error) if isinstance(error, ValidationError) else error
            faults.append(f"what was sent for {table} does not fit kiosk.toml: {cause}")
            origins = {key: target for key, target in origins.items() if key not in changes}
    updates = config.updates.model_copy(update={"keys": sent.trusted(own.updates.keys)})
    credentials = {}
    for name, credential in sent.credentials.items():
        with contextlib.suppress(OSError):  # only root and the daemon can read credentials
            if not own.locks(name) and credential.replaces == credential_digest(own, name):
                credentials[name] = credential.value.encode()
    return config.model_copy(update={"updates": updates}).derived_from(own, origins, credentials, faults)


def own_authority(own: Config) -> str | None:
    return hashes(own).get(AUTHORITY)


def credential_digest(own: Config, name: str) -> str | None:
    secret = own.secret(name)
    return None if secret is None else hashlib.sha256(secret).hexdigest()


def check_sendable(values: Mapping[str, Any], credentials: Collection[str] = ()) -> None:
    """Raises `ConfigError`, naming the first key that no update may carry, or not with this value."""
    for key, value in values.items():
        if key == "updates.keys":
            raise ConfigError(f"{key} is changed with --add-key and --retire-key, and not as a setting")
        if key in SETTING_MARKS and not _is_open(key, value):
            what = f"{key} = {str(value).lower()}" if key in OPEN_SETTINGS else key
            raise ConfigError(f"{what} is the site's own decision: only the kiosk's kiosk.toml can set it")
    if closed := sorted(set(credentials) - set(OPEN_CREDENTIALS)):
        raise ConfigError(
            f"the credential {closed[0]} is the site's own: an update can replace only "
            + " and ".join(OPEN_CREDENTIALS)
        )
    try:
        _changed(Config.model_validate(_ANY_KIOSK), values)
    except ValidationError as error:
        raise ConfigError(first_fault(error)) from error
    if tables := sorted(values.keys() - OPEN_SETTINGS.keys()):
        raise ConfigError(f"{tables[0]} is a table: give the settings within it")


def file_names(key: str, value: Any) -> list[str]:
    """The files that a setting's value names."""
    if not (key in OPEN_SETTINGS and OPEN_SETTINGS[key].files):
        return []
    names = [name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]
    return [name for name in names if key.endswith("_file") or is_path(name)]


def with_files(value: Any, renamed: Mapping[str, str]) -> Any:
    if not renamed:
        return value
    return [renamed.get(name, name) for name in value] if isinstance(value, list) else renamed[value]


def _placed(key: str, value: Any, folder: Path) -> Any:
    return with_files(value, {name: str(folder / name) for name in file_names(key, value)})


def _is_open(key: str, value: Any) -> bool:
    return key in OPEN_SETTINGS and value not in (None, *OPEN_SETTINGS[key].but)


def _is_off(own: Config, key: str) -> bool:
    table, _, inner = key.partition(".")
    return bool(inner) and getattr(own, table) is None


def _changed(section: SectionT, values: Mapping[str, Any]) -> SectionT:
    tables = section.model_dump(exclude_unset=True)
    for key, value in values.items():
        table, _, inner = key.partition(".")
        known = tables.get(table)
        tables[table] = (known if isinstance(known, dict) else {}) | {inner: value} if inner else value
    return type(section).model_validate(tables)
