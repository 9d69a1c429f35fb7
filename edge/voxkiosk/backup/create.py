"""Writes a backup while the daemon runs: a gzipped tar of the state folder, in an encrypted envelope."""

import contextlib
import gzip
import io
import os
import secrets
import stat
import subprocess
import sys
import tarfile
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, BinaryIO, Literal

from pydantic import AwareDatetime, BaseModel

from voxkiosk.backup import encryption
from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.durable import replacing
from voxkiosk.errors import VoxkioskError
from voxkiosk.storage.outbox import SNAPSHOT_PREFIX
from voxkiosk.storage.pseudonyms import KEY_FILE, site_key
from voxkiosk.storage.state_dir import require_space
from voxkiosk.storage.store import FILE_NAME, NothingStoredError, Store
from voxkiosk.updates.installed import InstalledUpdates

CREDENTIAL = "backup-passphrase"
SHORTEST_PASSPHRASE = 12
SUFFIX = ".backup"
MANIFEST_NAME = "backup.json"
SCHEDULE_FILE = "backups.json"
STAGING_FOLDER = "restoring"
# What is written separately, what belongs to this card alone, and what is only passing through.
_LEFT_OUT = (
    *(f"{FILE_NAME}*", KEY_FILE, "updates/state.json"),
    *("damaged-*", "commands.json", SCHEDULE_FILE, "updates/crash"),
    *("draft.db*", f"{SNAPSHOT_PREFIX}*", STAGING_FOLDER, "updates/inbox", "*.draft", ".*", f"*{SUFFIX}"),
)


class BackupError(VoxkioskError):
    """A backup that cannot be written, read or restored."""


class Manifest(BaseModel):
    format: Literal[1] = 1
    device: str
    time: AwareDatetime


def passphrase(config: Config) -> bytes | None:
    """The credential, if the kiosk has one."""
    return config.secret(CREDENTIAL)


def normalised(given: bytes) -> bytes:
    """The same passphrase whether it was typed or saved by an editor, on any keyboard."""
    return unicodedata.normalize("NFKC", given.decode(errors="replace")).strip().encode()


def require_strong(given: bytes) -> None:
    if len(normalised(given).decode()) < SHORTEST_PASSPHRASE:
        raise BackupError(f"a backup's passphrase needs {SHORTEST_PASSPHRASE} characters or more")


def write_backup(config: Config, folder: Path, passphrase: bytes) -> Path:
    """Writes a new file in the folder, whole or not at all."""
    require_strong(passphrase)
    if not (config.state_dir / FILE_NAME).exists():
        raise NothingStoredError(
            f"{config.state_dir / FILE_NAME}: no such file; this kiosk has stored nothing"
        )
    manifest = Manifest(device=device_name(config.device), time=datetime.now(UTC))
    stamp = f"{manifest.time.astimezone():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    path = folder / f"{manifest.device}-{stamp}{SUFFIX}"
    try:
        with (
            replacing(path, private=True) as file,
            _encrypting(file, normalised(passphrase)) as plain,
            gzip.GzipFile(fileobj=plain, mode="wb", compresslevel=1) as packed,
            tarfile.open(fileobj=packed, mode="w|") as archive,
        ):
            for name, content in _contents(config, manifest):
                entry = tarfile.TarInfo(name)
                entry.size = content.seek(0, os.SEEK_END)
                content.seek(0)
                archive.addfile(entry, content)
                archive.members.clear()  # type: ignore[attr-defined]
    except OSError as error:
        raise BackupError(f"no backup was written to {folder}: {error.strerror or error}") from error
    return path


@contextlib.contextmanager
def _encrypting(file: BinaryIO, passphrase: bytes) -> Iterator[IO[bytes]]:
    """In a process of its own: in the daemon, the library would hold 9 MB for good."""
    command = [sys.executable, "-P", encryption.__file__]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=file, stderr=subprocess.PIPE) as child:
        assert child.stdin and child.stderr
        with contextlib.suppress(BrokenPipeError), io.BufferedWriter(child.stdin) as pipe:
            pipe.write(passphrase.hex().encode() + b"\n")
            yield pipe
        cause = child.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
    if child.returncode:
        raise OSError(cause or "the encryption was stopped")


def _contents(config: Config, manifest: Manifest) -> Iterator[tuple[str, IO[bytes]]]:
    folder = config.state_dir
    yield MANIFEST_NAME, io.BytesIO(manifest.model_dump_json().encode())
    yield KEY_FILE, io.BytesIO(site_key(config).key)
    with _snapshot(folder) as snapshot:
        yield FILE_NAME, snapshot
    updates = InstalledUpdates(folder)
    if updates.damage:
        raise BackupError(f"no backup was written: {updates.damage}")
    yield "updates/state.json", io.BytesIO(updates.state.model_dump_json().encode())
    for path in _files(folder, folder):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:  # it may be erased meanwhile
            yield str(path.relative_to(folder)), io.BytesIO(file.read()) if path.suffix == ".csv" else file
    if InstalledUpdates(folder).state.selection != updates.state.selection:
        raise BackupError("no backup was written: an update was installed meanwhile; try again")


def _snapshot(folder: Path) -> BinaryIO:
    """The store at one moment, in a file that has no name any more."""
    path = folder / f"{SNAPSHOT_PREFIX}{secrets.token_hex(4)}.db"
    require_space(folder, (folder / FILE_NAME).stat().st_size)
    path.touch(mode=0o600)
    try:
        with contextlib.closing(Store(folder / FILE_NAME)) as store:
            store.verify()
            store.copy_to(path)
        return path.open("rb")
    finally:
        path.unlink(missing_ok=True)


def _files(folder: Path, top: Path) -> Iterator[Path]:
    """Only plain files: under sudo, a link must not lead out of the folder."""
    for path in sorted(folder.iterdir()):
        if not any(map(path.relative_to(top).match, _LEFT_OUT)):
            with contextlib.suppress(FileNotFoundError):
                mode = path.lstat().st_mode
                yield from _files(path, top) if stat.S_ISDIR(mode) else [path] * stat.S_ISREG(mode)
