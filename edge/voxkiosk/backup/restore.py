"""Brings a backup back into a state folder, beside whatever the folder has gained since."""

import contextlib
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from voxkiosk.backup import encryption
from voxkiosk.backup.create import (
    MANIFEST_NAME,
    SCHEDULE_FILE,
    STAGING_FOLDER,
    BackupError,
    Manifest,
    normalised,
)
from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.durable import replacing, sync
from voxkiosk.hardware import host
from voxkiosk.storage import recordings, state_dir
from voxkiosk.storage.archive import Selection
from voxkiosk.storage.erasure import remove_erased_recordings
from voxkiosk.storage.merge import merge
from voxkiosk.storage.outbox import Outbox
from voxkiosk.storage.pseudonyms import KEY_FILE, SiteKey
from voxkiosk.storage.store import FILE_NAME, Store
from voxkiosk.updates.installed import FOLDER_NAME as UPDATES_FOLDER
from voxkiosk.updates.installed import InstalledUpdates


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    visits: int
    """In the backup."""
    visits_now: int = 0
    """On the kiosk after the restore."""


def check(path: Path, passphrase: bytes, scratch: Path) -> Contents:
    """Reads all of a backup, in an empty folder."""
    with path.open("rb") as file:
        return _unpack(file, passphrase, scratch)


def restore(config: Config, path: Path, passphrase: bytes, *, other_kiosk: bool = False) -> Contents:
    """It can be cut off and run again. The store is replaced last."""
    folder, staging = config.state_dir, config.state_dir / STAGING_FOLDER
    configured_key = config.secret(KEY_FILE)
    with path.open("rb") as file, contextlib.ExitStack() as stack:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            stack.enter_context(state_dir.locked(folder))
        except state_dir.InUseError as error:
            raise BackupError(
                "the kiosk is running: stop it first, with `systemctl stop voxkiosk`"
            ) from error
        stack.enter_context(state_dir.as_owner_of(folder))
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(mode=0o700)
        stack.callback(shutil.rmtree, staging, ignore_errors=True)
        contents = _unpack(file, passphrase, staging)
        key = SiteKey((staging / KEY_FILE).read_bytes())
        if configured_key not in (None, key.key):
            raise BackupError(
                f"the backup's site key has the fingerprint {key.fingerprint}, and credentials/site-key is "
                "another; put that key there, or remove the file to use the backup's"
            )
        is_own = other_kiosk or contents.manifest.device == device_name(config.device)
        merged = _merged_store(folder, staging, key, None if is_own else contents.manifest.device)
        if configured_key is None:
            with replacing(folder / KEY_FILE, private=True) as own:
                own.write(key.key)
        _move_files(staging, folder)
        (folder / SCHEDULE_FILE).unlink(missing_ok=True)  # it counts by positions in the earlier store
        merged.replace(folder / FILE_NAME)
        sync(folder)
        with contextlib.closing(Store(folder / FILE_NAME)) as store:
            remove_erased_recordings(store)
            return Contents(contents.manifest, contents.visits, _count_visits(store))


class _Reader:
    """The `read` that tarfile needs, over chunks of any size."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def read(self, _size: int) -> bytes:
        return next(self._chunks, b"")


def _unpack(file: BinaryIO, passphrase: bytes, folder: Path) -> Contents:
    chunks = encryption.decrypted(file, normalised(passphrase))
    try:
        with tarfile.open(fileobj=_Reader(chunks), mode="r|gz") as archive:  # type: ignore[call-overload]
            for entry in archive:
                target = (folder / entry.name).resolve()
                if not (entry.isfile() and target.is_relative_to(folder.resolve())):
                    raise ValueError(f"it holds {entry.name!r}, which is no file of a state folder")
                target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with replacing(target, private=True) as copy:
                    shutil.copyfileobj(archive.extractfile(entry), copy)
        for _ in chunks:  # the last one shows that the file is whole
            pass
        manifest = Manifest.model_validate_json((folder / MANIFEST_NAME).read_bytes())
    except ValidationError as error:
        raise BackupError(f"{file.name} cannot be restored: it is from a later release") from error
    except (ValueError, tarfile.TarError, zlib.error) as error:
        raise BackupError(f"{file.name} cannot be restored: {error}") from error
    with contextlib.closing(Store(folder / FILE_NAME)) as store:
        return Contents(manifest, _count_visits(store))


def _count_visits(store: Store) -> int:
    return len({row.record.visit for row in store.select(Selection())})


def _merged_store(folder: Path, staging: Path, key: SiteKey, other_device: str | None) -> Path:
    path, board = staging / "merged.db", host.hardware_id()
    with (
        contextlib.closing(Store(staging / FILE_NAME)) as backup,
        contextlib.closing(Outbox(folder, board)) as outbox,
        contextlib.closing(Store(path)) as merged,
    ):
        if other_device and outbox.use(Store.last):
            raise BackupError(
                f"the backup is of the kiosk {other_device}, and this one has results of its own; "
                "to join the two for good, add --other-kiosk"
            )
        outbox.use(lambda present: sum(1 for _ in present.rows()))  # a damaged one is salvaged here
        outbox.use(lambda present: merge(merged, [backup, present], board, key))
        merged.scrub()
    if Path(f"{folder / FILE_NAME}-wal").exists():
        raise BackupError(f"another program has {folder / FILE_NAME} open: close it first")
    return path


def _move_files(staging: Path, folder: Path) -> None:
    """A file that the kiosk has already is the later one, and stays."""
    backed_up = InstalledUpdates(staging)
    if backed_up.damage:
        raise BackupError("the backup's updates are from a later release")
    for path in sorted(filter(Path.is_file, staging.rglob("*"))):
        name = path.relative_to(staging)
        target = folder / name
        if str(name) in (MANIFEST_NAME, KEY_FILE, FILE_NAME, "merged.db", f"{UPDATES_FOLDER}/state.json"):
            continue
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not target.exists():
            path.rename(target)
        elif name.name == recordings.MANIFEST_NAME:
            recordings.join_manifests(path, target.parent)
    InstalledUpdates(folder).restore(backed_up.state)
