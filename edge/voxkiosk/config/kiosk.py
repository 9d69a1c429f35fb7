"""`kiosk.toml`, and those of its tables that are too small for a module of their own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from voxkiosk.config.fields import Open, PerDevice, marks_of
from voxkiosk.config.file import SettingsFile, placed_paths
from voxkiosk.config.screen import ScreenSettings
from voxkiosk.config.staff import StaffSettings
from voxkiosk.config.updates import UpdateSettings
from voxkiosk.errors import ConfigError
from voxkiosk.packs import placed_pack
from voxkiosk.settings_file import Section
from voxkiosk.steps import DateOrder


def _device_id(text: str) -> str:
    if not text.isascii() or not text.replace("-", "").replace("_", "").replace(".", "").isalnum():
        raise ValueError(f"{text!r} is no device id: use letters, digits, '-', '_' and '.'")
    return text


DeviceId = Annotated[str, Field(max_length=64), AfterValidator(_device_id)]

URI_PATTERN = r"^[A-Za-z][A-Za-z0-9+.-]*:\S+$"


class MicrophoneSettings(Section):
    name: Annotated[str | None, Open()] = None
    """Any part of the name that `voxkiosk doctor` lists; by default the system's own choice."""
    rate: Annotated[int | None, Field(ge=8000, le=192000), Open()] = None
    channels: Annotated[int | None, Field(ge=1, le=32), Open()] = None
    """How many the device is opened with."""
    channel: Annotated[int | None, Field(ge=1, le=32, strict=True), Open()] = None
    """The one to listen to, counted from 1."""
    speaker: Annotated[str | None, Open()] = None
    """The output for spoken prompts."""

    @model_validator(mode="after")
    def _channel_is_opened(self) -> Self:
        if self.channel and self.channels and self.channel > self.channels:
            raise ValueError(f"channel = {self.channel} is not among the channels = {self.channels}")
        return self


class PanelSettings(Section):
    port: Annotated[str, Field(min_length=1), PerDevice]
    """A serial device, or a pattern such as `/dev/ttyACM*`."""
    baud: Annotated[int, Field(ge=9600, le=4_000_000)] = 115200
    hands_free: bool = False
    """Nobody presses start after a visit has begun, so its steps follow one another by themselves."""


class PrivacySettings(Section):
    retention_days: Annotated[float, Field(ge=1, strict=True)] | None = None
    keep_recordings: bool = False
    """Keeps the takes of people who agree."""
    allow_remote_start: bool = False


class BackupSettings(Section):
    folder: Path | None = None
    """By default the USB stick that is plugged in."""
    every_hours: Annotated[float, Field(ge=1, le=8760)] = 24
    keep: Annotated[int, Field(ge=1, le=365)] = 7


class Config(SettingsFile):
    """`kiosk.toml`"""

    pack: Annotated[str, Open()]
    format: Literal[1] = 1
    start: Literal["button", "auto"] = "button"
    device: Annotated[DeviceId | None, PerDevice] = None
    site: Annotated[str | None, Field(min_length=1, max_length=100), PerDevice] = None
    identifier_system: Annotated[str, Field(pattern=URI_PATTERN)] | None = None
    """The URI under which the site's FHIR server knows people's ids."""
    date_order: Annotated[DateOrder | None, Open()] = None
    """Whether the day or the month comes first in a date such as 3/12."""
    age: Annotated[Literal["14_or_over", "under_14", "unknown"] | None, Open()] = None
    """Of all who use the kiosk. Without it, or with `unknown`, a screen asks."""
    groups: Annotated[tuple[DeviceId, ...], Open(), PerDevice] = ()
    """An update can be sent to a group."""
    state_dir: Annotated[Path, PerDevice] = Path("voxkiosk-state")
    models: Path | None = None
    microphone: Annotated[MicrophoneSettings, PerDevice] = MicrophoneSettings()
    panel: PanelSettings | None = None
    screen: ScreenSettings | None = None
    staff: StaffSettings = StaffSettings()
    privacy: PrivacySettings = PrivacySettings()
    updates: UpdateSettings = UpdateSettings()
    backup: BackupSettings | None = None

    _own: Self | None = PrivateAttr(None)
    _origins: Mapping[str, str] = PrivateAttr({})
    _sent_credentials: Mapping[str, bytes] = PrivateAttr({})
    _faults: Sequence[str] = PrivateAttr(())

    @model_validator(mode="after")
    def _locks_are_known(self) -> Self:
        known = {*SETTING_MARKS, *type(self).model_fields, *OPEN_CREDENTIALS}
        if unknown := [name for name in self.updates.locked if name.lower() not in known]:
            raise ValueError(
                f"updates, locked: {unknown[0]!r} is no table, and no setting like screen.consent"
            )
        return self

    def locks(self, name: str) -> bool:
        return any(locked.lower() in (name, name.partition(".")[0]) for locked in self.updates.locked)

    @property
    def own(self) -> Self:
        """As the site's file has it, without what an operator has sent."""
        return self._own or self

    @property
    def origins(self) -> Mapping[str, str]:
        """For each setting that an operator has sent, by dotted key, the target that it was sent to."""
        return self._origins

    @property
    def sent_credentials(self) -> list[str]:
        return sorted(self._sent_credentials)

    @property
    def faults(self) -> Sequence[str]:
        """Why sent settings are passed over."""
        return self._faults

    def derived_from(
        self, own: Self, origins: Mapping[str, str], credentials: Mapping[str, bytes], faults: Sequence[str]
    ) -> Self:
        config = self.model_copy()
        config._own, config._folder = own, own._folder
        config._origins, config._sent_credentials, config._faults = origins, credentials, faults
        return config

    def secret(self, name: str) -> bytes | None:
        return self._sent_credentials.get(name) or super().secret(name)

    def placed(self, folder: Path) -> Self:
        changes = placed_paths(self, folder, "state_dir", "models") | {"pack": placed_pack(self.pack, folder)}
        changes["screen"] = self.screen and self.screen.placed(folder)
        if self.backup:
            changes["backup"] = self.backup.model_copy(update=placed_paths(self.backup, folder, "folder"))
        return super().placed(folder).model_copy(update=changes)

    def require_a_screen_that_fits(self) -> None:
        screen = self.screen if self.start == "auto" else None
        if screen and (screen.packs or screen.identify == "required" or not isinstance(screen.consent, bool)):
            raise ConfigError(
                'with start = "auto" a visit has no opening steps: remove it, '
                'or screen.packs, screen.consent and screen.identify = "required"'
            )

    def require_a_way_to_start(self) -> None:
        remote_start = self.mqtt and self.privacy.allow_remote_start
        if not (self.start == "auto" or self.panel or self.screen or remote_start):
            raise ConfigError(
                'nothing can start a visit: add a [screen] or [panel] table, or set start = "auto"'
            )


SETTING_MARKS = dict(marks_of(Config))
OPEN_SETTINGS = {
    key: mark for key, marks in SETTING_MARKS.items() for mark in marks if isinstance(mark, Open)
}
OPEN_CREDENTIALS = ("mqtt-password", "staff-passphrase")
"""Those that an update may replace. It never adds one that the site has not set."""
