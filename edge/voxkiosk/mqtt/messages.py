"""The MQTT payloads other than results, and the topic that carries each."""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from voxkiosk.hardware import MicrophoneState
from voxkiosk.records import Payload, Record

UpdateState = Literal["downloading", "stalled", "waiting", "installed", "failed", "refused", "outdated"]
TROUBLED = ("stalled", "failed", "refused")
"""The states of an update that need an operator's attention."""
MAINTENANCE_COMMANDS = ("self-test", "reload", "pack")
"""The commands that keep a kiosk from its visitors for a moment, and so wait until there is none."""
MAX_ERASED_VISITS = 80  # in one command, which may have 4,096 bytes


class KeptEpoch(BaseModel):
    """The results of one epoch that a kiosk can still send."""

    model_config = ConfigDict(frozen=True)

    epoch: str | None
    """None while the store cannot be opened."""
    first_seq: int
    """The oldest result of this epoch that can still be sent again."""
    seq: int
    """The latest result of this epoch; 0 before the first."""
    last_id: str | None = None
    """That result's id. A subscriber that has the number under another id has missed a restore."""


class BoardStatus(KeptEpoch):
    """The state of one board, and the numbers of its current epoch."""

    board: str | None = None
    state: Literal["online", "stopped", "lost"]
    earlier: tuple[KeptEpoch, ...] = ()
    """Its other epochs."""


class Status(BoardStatus, Payload):
    """Retained. `lost` is the last will, and holds the numbers as they were at connecting."""

    device: str
    other_boards: tuple[BoardStatus, ...] = ()
    """Those that this kiosk has heard use its name since it started. Their statuses overwrite each other."""


class UpdateReport(BaseModel):
    """What has become of an update on this kiosk."""

    model_config = ConfigDict(frozen=True)

    id: str
    serial: int | None = None
    """None for a refused update, as is `holds`."""
    holds: str | None = None
    state: UpdateState | str
    """`stalled` is tried again. `failed` was rolled back, and is not."""
    message: str = ""

    def now(self, state: UpdateState, message: str = "") -> Self:
        return self.model_copy(update={"state": state, "message": message})

    @property
    def sentence(self) -> str:
        subject = f"update {self.id} ({self.holds})" if self.holds else f"update {self.id}"
        state = "failed and was rolled back" if self.state == "failed" else self.state
        return ": ".join(filter(None, [subject, state, self.message]))


class SettingsDigest(BaseModel):
    """Short hashes of the configuration in force. No credential enters them."""

    model_config = ConfigDict(frozen=True)

    digest: str
    """Equal on kiosks that differ only in their own settings, such as the name and the microphone."""
    keys: dict[str, str]
    """What `digest` is made from: a hash for each setting that is not at its default."""
    per_device: str
    """The digest of those own settings."""
    sent: dict[str, str] = {}
    """By target, the update whose settings are in use."""


class Health(Payload):
    """Retained. Sent at intervals, and when a part changes state. It says nothing about a person."""

    device: str
    time: AwareDatetime
    clock_synced: bool
    uptime_s: float
    microphone: MicrophoneState | str
    """A later release may add states, here and in the next three fields."""
    panel: Literal["none", "ok", "unavailable"] | str
    screen: Literal["none", "attached", "detached"] | str = "none"
    """Whether a browser shows the kiosk's page."""
    store: Literal["ok", "failing"] | str
    faults: list[str]
    """What needs attention, a sentence each."""
    backlog: int
    """Results that the broker has not yet acknowledged."""
    last_result: AwareDatetime | None = None
    """When the newest stored result was made."""
    erased_visits: int | None = None
    """How many the store knows to be erased. From this a collector sees that a restore has lost erasures."""
    takes: int
    """Since the start, as are the next two."""
    refused_takes: int
    nomatch_takes: int
    noise_floor_db: float | None
    """In the last take, relative to full scale."""
    latency_ms: float | None
    """From the end of an answer to its stored result: the 95th percentile of the last 100."""
    memory_mb: float
    disk_free_mb: float
    temperature_c: float | None
    site: str | None = None
    groups: tuple[str, ...] = ()
    pack: str
    packs: tuple[str, ...] = ()
    """What the `pack` command can choose."""
    site_key: str
    """A fingerprint. Kiosks that show the same one give a person the same pseudonym."""
    versions: dict[str, str]
    update_keys: tuple[str, ...] = ()
    """The fingerprints of the keys that may sign an update. With none, the kiosk takes no update."""
    updates: tuple[UpdateReport, ...] = ()
    """Those in use, and the latest others."""
    settings: SettingsDigest | None = None


class Command(Payload):
    """An operator's request. The kiosk answers on `reply` with the same `id`."""

    model_config = ConfigDict(extra="forbid")

    id: Annotated[str, Field(min_length=1, max_length=100)]
    command: Literal["ping", "resend", "start", "self-test", "reload", "pack", "logs", "erase"]
    from_seq: Annotated[int, Field(ge=1, lt=2**63)] = 1
    """For `resend`: the first result to send again."""
    epoch: Annotated[str, Field(max_length=100)] | None = None
    """For `resend`; by default the current one."""
    pack: Annotated[str, Field(min_length=1, max_length=80)] | None = None
    """For `pack`: one of the names in the kiosk's health."""
    visits: Annotated[tuple[str, ...], Field(max_length=MAX_ERASED_VISITS)] = ()
    """For `erase`: the ids of the visits. A collector sends those of erasures that the kiosk has lost."""
    expires: AwareDatetime | None = None
    """A command that arrives later, by the kiosk's clock, is refused."""
    serial: Annotated[int, Field(ge=1, lt=2**53)] | None = None
    """For `pack`: the time of the choice, in ms. With it, the command may be retained."""

    @model_validator(mode="after")
    def _pack_is_named(self) -> Self:
        if (self.command == "pack") != (self.pack is not None):
            raise ValueError("the key `pack` belongs to the command `pack`, which needs it")
        if (self.command == "erase") != bool(self.visits):
            raise ValueError("the key `visits` belongs to the command `erase`, which needs it")
        if self.serial and not self.pack:
            raise ValueError("the key `serial` belongs to the command `pack`")
        return self


class Resending(BaseModel):
    """What a kiosk does about a `resend`."""

    model_config = ConfigDict(frozen=True)

    board: str
    from_seq: int | None
    """The first number that it still has, of those that were asked for. None if it has none of them."""


class LoggedFault(BaseModel):
    """One kind of fault that a kiosk has had. It says nothing about a person."""

    model_config = ConfigDict(frozen=True)

    message: str
    """As it was the last time."""
    first: AwareDatetime
    """When it first began."""
    last: AwareDatetime
    """When it was last seen."""
    count: int
    """How often it has begun."""
    clock_synced: bool
    """False if either time may be far off."""


class Reply(Payload):
    id: str | None
    """None if the command could not be read."""
    ok: bool
    message: str
    done: bool = True
    """False if the command is accepted, and a second reply will give its outcome."""
    resending: Resending | None = None
    faults: tuple[LoggedFault, ...] | None = None
    """For `logs`: the latest last."""


PAYLOADS: dict[str, type[BaseModel]] = {
    "status": Status,
    "health": Health,
    "result": Record,
    "command": Command,
    "reply": Reply,
}
