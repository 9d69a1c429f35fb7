"""The update file: a line that names the format, a line of JSON, a signature, then the files.

The first three lines are the *offer*. The signature covers the first two, and the JSON gives each
file's size and hash, so nothing is unpacked, and any part can be fetched and checked by itself.
"""

import base64
import binascii
import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from voxkiosk.config.sent import ALL as ALL
from voxkiosk.config.sent import SETTINGS as SETTINGS
from voxkiosk.config.sent import check_sendable, file_names
from voxkiosk.config.sent import targets_of as targets_of
from voxkiosk.config.updates import PublicKey
from voxkiosk.errors import ConfigError
from voxkiosk.settings_file import first_fault
from voxkiosk.updates.keys import UpdateError, fingerprint
from voxkiosk.updates.signature import Check, signed_by

MAGIC = b"voxkiosk update "
FORMATS = (1, 2)
SINCE_FORMAT_2 = {"settings", "keys", "credentials"}
MAX_OFFER_BYTES = 120 << 10
MAX_TOTAL_BYTES = 1 << 30
PIECE_BYTES = 64 << 10  # a result waits behind one piece at most, and some brokers stop at 128 KiB
MODELS, PACK, KEYS = "models", "pack", "keys"
PACK_FILE = "pack.toml"


def target(text: str) -> str:
    if not re.fullmatch(rf"{ALL}|(group|device):[A-Za-z0-9._-]{{1,64}}", text):
        raise UpdateError(f"{text!r} is no target: write all, group:NAME or device:ID")
    return text


def _inner_path(text: str) -> str:
    part, *names = text.split("/")
    plain = all(name not in ("", ".", "..") and len(name.encode()) <= 255 for name in names)
    if part not in (MODELS, PACK, SETTINGS) or not (0 < len(names) <= 8 and plain and text.isprintable()):
        raise ValueError(f"{text!r} is not a path within the update")
    return text


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class File(_Strict):
    size: Annotated[int, Field(ge=0)]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

    @property
    def pieces(self) -> int:
        return -(-self.size // PIECE_BYTES)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def pack_slot(name: str) -> str:
    return f"{PACK}-{_short_hash(name)}"


def settings_slot(target: str) -> str:
    return f"{SETTINGS}-{_short_hash(target)}"


class KeyChange(_Strict):
    signer: PublicKey
    """The key that signs this update."""
    add: Annotated[tuple[PublicKey, ...], Field(max_length=16)] = ()
    retire: Annotated[tuple[PublicKey, ...], Field(max_length=16)] = ()

    @model_validator(mode="after")
    def _leaves_a_key(self) -> Self:
        if self.signer in self.retire:
            raise ValueError("a key cannot retire itself: add its successor first, and sign this with that")
        if set(self.add) & set(self.retire):
            raise ValueError("a key is both added and retired")
        return self

    @property
    def holds(self) -> list[str]:
        changes = ("the new key", self.add), ("the retirement of the key", self.retire)
        return [f"{words} {fingerprint(key)}" for words, keys in changes for key in keys]


class Update(_Strict):
    serial: Annotated[int, Field(ge=1, lt=2**53)]
    """By default the time of signing, in ms. For each slot, a kiosk takes only a higher one than before."""
    targets: Annotated[tuple[Annotated[str, AfterValidator(target)], ...], Field(min_length=1)]
    pack: Annotated[str, Field(min_length=1, max_length=80)] | None = None
    """The name of the pack that it holds."""
    standby: bool = False
    """The pack is stored, but not switched to."""
    files: dict[Annotated[str, AfterValidator(_inner_path)], File]
    """In the order in which they follow the offer."""
    settings: dict[str, Any] | None = None
    """By dotted key. They replace all that were sent to each of the targets before."""
    keys: KeyChange | None = None
    credentials: dict[str, dict[str, str]] = {}
    """By name, and then by the fingerprint of the site key under which each copy is encrypted."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.size > MAX_TOTAL_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_TOTAL_BYTES >> 20} MB")
        if (PACK in self._folders) != bool(self.pack) or (
            self.pack and f"{PACK}/{PACK_FILE}" not in self.files
        ):
            raise ValueError("a pack needs both its name and its file")
        if not self.slots:
            raise ValueError("it holds nothing")
        return self

    def check_sendable(self) -> None:
        """Refuses what is the site's own decision, and what this release does not know."""
        try:
            check_sendable(self.settings or {}, self.credentials)
        except ConfigError as error:
            raise UpdateError(str(error)) from error
        if "groups" in (self.settings or {}) and not all(each.startswith("device:") for each in self.targets):
            raise UpdateError("groups decides which other settings apply, so send it only to device:ID")
        for key, value in (self.settings or {}).items():
            if absent := [name for name in file_names(key, value) if f"{SETTINGS}/{name}" not in self.files]:
                raise UpdateError(f"{key} names the file {absent[0]}, which is not in the update")

    @property
    def signed_lines(self) -> bytes:
        """In the oldest format that holds it, so that a kiosk with an earlier release still takes a pack."""
        unused = {name for name in SINCE_FORMAT_2 if getattr(self, name) == Update.model_fields[name].default}
        version = 1 if unused == SINCE_FORMAT_2 else 2
        return b"%s%d\n%s\n" % (MAGIC, version, self.model_dump_json(exclude=unused).encode())

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())

    @property
    def _folders(self) -> set[str]:
        return {name.partition("/")[0] for name in self.files}

    @property
    def slots(self) -> dict[str, str]:
        """What it replaces, each with the part that does so. A credential's slot and part are its name.

        Each change of keys has a slot of its own, since a kiosk that was off needs every one of them.
        """
        slots = {MODELS: MODELS} if MODELS in self._folders else {}
        if self.pack:
            slots[pack_slot(self.pack)] = PACK
        if self.settings is not None:
            slots |= dict.fromkeys(map(settings_slot, sorted(self.targets)), SETTINGS)
        if self.keys:
            slots[f"{KEYS}-{_short_hash(self.keys.model_dump_json())}"] = KEYS
        return slots | {name: name for name in sorted(self.credentials)}

    @property
    def holds(self) -> str:
        things = ["a model set"] * (MODELS in self._folders) + [f"the pack {self.pack!r}"] * bool(self.pack)
        things += [SETTINGS] * (self.settings is not None) + (self.keys.holds if self.keys else [])
        return " and ".join([*things, *(f"a new {name}" for name in self.credentials)])


@dataclass(frozen=True)
class Offer:
    """Nothing in it is trusted until `verified` has passed."""

    raw: bytes

    @classmethod
    def of_file(cls, path: Path) -> "Offer":
        with path.open("rb") as file:
            lines = file.read(MAX_OFFER_BYTES + 1).split(b"\n", 3)
        return cls(b"\n".join(lines[:3]) + b"\n")

    @property
    def id(self) -> str:
        return hashlib.sha256(self._signed).hexdigest()[:12]

    @property
    def _signed(self) -> bytes:
        return self.raw[: self.raw.rfind(b"\n", 0, -1) + 1]

    def verified(
        self, keys: Collection[str], own_targets: Collection[str] | None = None, check: Check = signed_by
    ) -> Update:
        """The update, if one of the keys has signed it, and for one of the targets."""
        if not keys:
            raise UpdateError("this kiosk takes no update: its configuration has no `keys` under [updates]")
        try:
            signature = base64.b64decode(self._lines()[2], validate=True)
        except binascii.Error:
            signature = b""
        if not check(tuple(keys), signature, self._signed):
            raise UpdateError("it is not signed with a trusted key, or was changed after signing")
        update = self.unverified()
        if (change := update.keys) and not (
            change.signer in keys and check((change.signer,), signature, self._signed)
        ):
            raise UpdateError("it is not signed with the key that it names")
        if own_targets is not None and not set(own_targets) & set(update.targets):
            raise UpdateError(f"it is signed for {', '.join(update.targets[:3])}, and not for this kiosk")
        update.check_sendable()
        return update

    def unverified(self) -> Update:
        try:
            return Update.model_validate_json(self._lines()[1])
        except ValidationError as error:
            raise UpdateError(f"it is malformed: {first_fault(error)}") from error

    def _lines(self) -> list[bytes]:
        if not (version := re.match(MAGIC + rb"(\d{1,9})\n", self.raw)):
            raise UpdateError("it is not a voxkiosk update")
        if int(version[1]) not in FORMATS:
            raise UpdateError(f"this release reads update formats 1 and 2, not {int(version[1])}")
        if len(self.raw) > MAX_OFFER_BYTES:
            raise UpdateError(
                f"its list of files and targets is over the limit of {MAX_OFFER_BYTES >> 10} kB"
            )
        if len(lines := self.raw.split(b"\n", 4)) != 4 or lines[3]:
            raise UpdateError("it is cut short or damaged")
        return lines


def pieces_of(path: Path, file: File, first: int = 0, offset: int = 0) -> Iterator[bytes]:
    """The pieces, from `first` on, of a file that starts at `offset` within `path`."""
    with path.open("rb") as source:
        source.seek(offset + first * PIECE_BYTES)
        for start in range(first * PIECE_BYTES, file.size, PIECE_BYTES):
            yield source.read(min(PIECE_BYTES, file.size - start))


class UpdateFile:
    """An update on a disk."""

    def __init__(
        self, path: Path, keys: Collection[str] | None = None, own_targets: Collection[str] | None = None
    ) -> None:
        """With `keys`, the signature is checked first. Then every file is checked against its hash."""
        self.path, self.offer = path, Offer.of_file(path)
        try:
            self.update = self.offer.unverified() if keys is None else self.offer.verified(keys, own_targets)
            if path.stat().st_size != len(self.offer.raw) + self.update.size:
                raise UpdateError("it is cut short or damaged; copy it again")
            self._offsets, offset = {}, len(self.offer.raw)
            for name, file in self.update.files.items():
                self._offsets[file], offset = offset, offset + file.size
                digest = hashlib.sha256()
                for piece in self.pieces(file):
                    digest.update(piece)
                if digest.hexdigest() != file.sha256:
                    raise UpdateError(f"its {name} is damaged; copy it again")
        except UpdateError as error:
            raise UpdateError(f"{path}: {error}") from error

    def pieces(self, file: File, first: int = 0) -> Iterator[bytes]:
        return pieces_of(self.path, file, first, self._offsets[file])
