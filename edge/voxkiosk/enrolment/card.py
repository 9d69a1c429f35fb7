"""Takes an enrolment file onto this card.

kiosk.toml is written last, and the file is wiped only after that. So after a power cut the next start
finds either a card that is still new, or one that has all of the file.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from voxkiosk.board import device_name
from voxkiosk.config import Config, read_secret
from voxkiosk.durable import replacing, sync
from voxkiosk.enrolment.file import MAX_BYTES, SUFFIX, EnrolmentFile
from voxkiosk.errors import ConfigError, VoxkioskError
from voxkiosk.hardware.usb import files_in
from voxkiosk.storage.pseudonyms import KEY_FILE, SiteKey
from voxkiosk.storage.state_dir import as_owner_of
from voxkiosk.storage.store import FILE_NAME, Store

REPORT = "voxkiosk-enrol.txt"
USED = f"voxkiosk{SUFFIX}.used"
"""An enrolment file's name while it is being wiped."""


@dataclass(frozen=True)
class Outcome:
    changed: bool
    """Whether the card has another configuration than before."""
    ok: bool
    message: str


@dataclass(frozen=True)
class Card:
    config_file: Path
    apt_source: Path
    check: Callable[[Path], None]
    """Raises unless the daemon could start with that configuration file."""

    def enrol_from(self, folder: Path, *, on_stick: bool) -> Outcome | None:
        """None if the folder has no enrolment file. The outcome is also left there, for a person to read."""
        enrolled = changed = False
        try:
            _wipe(folder / USED)
            if not (path := _only_file(folder)):
                return None
            changed, enrolled = self._take(EnrolmentFile.read(path), on_stick), True
            path.rename(folder / USED)
            _wipe(folder / USED)
            config = Config.load(self.config_file)
            site = f" at {config.site}" if config.site else ""
            outcome = Outcome(
                changed, True, f"Enrolled as {device_name(config.device)}{site}. {path.name} is wiped."
            )
        except (VoxkioskError, OSError) as error:
            cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
            head = "Enrolled, but the file could not be wiped" if enrolled else "Not enrolled"
            outcome = Outcome(changed, False, f"{head}: {cause}\nThe file is still here, with its passwords.")
        with contextlib.suppress(OSError), replacing(folder / REPORT, private=True) as report:
            report.write(f"{outcome.message}\n".replace("\n", "\r\n").encode(errors="replace"))
        return outcome

    def _take(self, file: EnrolmentFile, on_stick: bool) -> bool:
        """False if the card has all of it already."""
        folder, text = self.config_file.parent, tomli_w.dumps(file.kiosk).encode()
        files = {name: content for name, content in file.files.items() if name != self.config_file.name}
        own = files | {self.config_file.name: text}
        wanted = {folder / name: content for name, content in own.items()}
        if file.apt_source:
            wanted = {self.apt_source: f"{file.apt_source}\n".encode()} | wanted
        if all(path.is_file() and path.read_bytes() == content for path, content in wanted.items()):
            return False
        if on_stick and (sign := self._sign_of_use()):
            raise ConfigError(
                f"this kiosk {sign}, and a stick enrols only a new one. "
                "To enrol it anyway, put the file on its card's boot partition"
            )
        self._try(own)
        _write(_earlier_site_key(folder, wanted) | wanted)
        return True

    def _sign_of_use(self) -> str | None:
        if not self.config_file.exists():
            return None
        try:
            config = Config.load(self.config_file)
            if config.device or config.site or config.mqtt or config.updates.keys:
                return "is already enrolled"
            if config.credential("staff-passphrase") or config.credential("backup-passphrase"):
                return "has been set up by its site"
            if (store := config.state_dir / FILE_NAME).exists():
                with as_owner_of(config.state_dir), contextlib.closing(Store(store)) as results:
                    if results.extent()[0]:
                        return "has results"
        except (VoxkioskError, OSError):
            return "has a configuration or results that cannot be read"
        return None

    def _try(self, files: Mapping[str, bytes]) -> None:
        """In a copy of the configuration's folder, since the card may already have packs that it names."""
        folder = self.config_file.parent
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy")
            if folder.exists():
                shutil.copytree(folder.absolute(), copy, copy_function=os.symlink)
            _write({copy / name: content for name, content in files.items()})
            try:
                self.check(copy / self.config_file.name)
            except VoxkioskError as error:
                cause = str(error).replace(str(copy), str(folder))
                raise ConfigError(f"the kiosk could not start with it: {cause}") from error


def _only_file(folder: Path) -> Path | None:
    """Windows may add .txt to the name. A link is passed over, since root wipes what it leads to."""
    named = files_in(folder, SUFFIX, ".txt") if folder.is_dir() else []
    found = [p for p in named if p.name.lower().removesuffix(".txt").endswith(SUFFIX) and not p.is_symlink()]
    if len(found) > 1:
        raise ConfigError(f"{folder} has both {found[0].name} and {found[1].name}: leave only this kiosk's")
    return found[0] if found else None


def _earlier_site_key(folder: Path, wanted: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """A copy of one that is replaced: stored pseudonyms and backups may depend on it."""
    path = folder / "credentials" / KEY_FILE
    with contextlib.suppress(FileNotFoundError, ConfigError):
        if wanted.get(path) not in (None, content := path.read_bytes()):
            return {path.with_name(f"{KEY_FILE}-{SiteKey(read_secret(path)).fingerprint}"): content}
    return {}


def _write(files: Mapping[Path, bytes]) -> None:
    for path, content in files.items():
        secret = path.parent.name == "credentials"
        path.parent.mkdir(mode=0o700 if secret else 0o755, parents=True, exist_ok=True)
        sync(path.parent.parent)
        with replacing(path, private=True) as file:
            os.fchmod(file.fileno(), 0o600 if secret else 0o644)
            file.write(content)


def _wipe(path: Path) -> None:
    """Merely deleted, its content could be read from the partition for as long as the card lasts."""
    if path.is_file() and not path.is_symlink():
        with path.open("r+b") as file:
            file.write(bytes(min(path.stat().st_size, MAX_BYTES)))
        sync(path)
        path.unlink()
        sync(path.parent)
