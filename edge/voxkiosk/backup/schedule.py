"""Backs up at intervals from the daemon, and deletes the backups that are no longer wanted."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from voxkiosk.backup.create import (
    CREDENTIAL,
    SCHEDULE_FILE,
    BackupError,
    passphrase,
    require_strong,
    write_backup,
)
from voxkiosk.config import BackupSettings, Config
from voxkiosk.durable import replacing
from voxkiosk.errors import ConfigError, VoxkioskError
from voxkiosk.hardware import usb
from voxkiosk.storage.outbox import Outbox, delete_snapshots
from voxkiosk.storage.store import Store
from voxkiosk.worker import Worker

CHECK_EVERY_S = 60
RETRY_S = 600
REMEMBERED = 400  # those on a stick that is away are deleted when it is back


class _Written(BaseModel):
    name: str
    time: float
    position: int
    """Of the store's last row once it was written."""
    erased: int
    """How many visits had been erased before it was begun."""


class _Log(BaseModel):
    format: Literal[1] = 1
    written: list[_Written] = []
    """The latest is last. No other file is ever deleted: it may be a dead card's only backup."""


def scheduled_passphrase(config: Config) -> bytes:
    if (given := passphrase(config)) is None:
        raise ConfigError(f"[backup] needs a passphrase in credentials/{CREDENTIAL}")
    require_strong(given)
    return given


class BackupSchedule(Worker):
    def __init__(self, config: Config, settings: BackupSettings, outbox: Outbox) -> None:
        super().__init__()
        given = scheduled_passphrase(config)
        self._config, self._settings, self._outbox, self._passphrase = config, settings, outbox, given
        self._path = config.state_dir / SCHEDULE_FILE

    def work(self) -> None:
        while not self.stopping:
            # A stick can block for minutes, which the watchdog must not take for a stalled daemon.
            (attempt := threading.Thread(target=self._attempt, daemon=True)).start()
            while attempt.is_alive() and not self.stopping:
                self.wait(1)
            self.rest(RETRY_S if self.fault else CHECK_EVERY_S)

    def _attempt(self) -> None:
        try:
            self.run_if_due()
            self.report(None)
        except (VoxkioskError, OSError) as error:
            self.report(f"backup: {error}")

    def run_if_due(self) -> None:
        """One is due after the interval, and as soon as the latest holds a visit that has been erased."""
        log = _Log()
        with contextlib.suppress(FileNotFoundError, ValidationError):
            log = _Log.model_validate_json(self._path.read_bytes())
        last = log.written[-1] if log.written else None
        if (
            last
            and abs(time.time() - last.time) < self._settings.every_hours * 3600
            and not self._is_stale(last)
        ):
            return
        folder = self._settings.folder or self._stick(log)
        delete_snapshots(self._config.state_dir)
        _, erased = self._outbox.use(Store.extent)
        path = write_backup(self._config, folder, self._passphrase)
        position, _ = self._outbox.use(Store.extent)
        log.written.append(_Written(name=path.name, time=time.time(), position=position, erased=erased))
        present = [entry for entry in log.written if (folder / entry.name).exists()]
        for entry in present[:-1]:
            if entry in present[: -self._settings.keep] or self._is_stale(entry):
                (folder / Path(entry.name).name).unlink()
                log.written.remove(entry)
        with replacing(self._path) as file:
            file.write(_Log(written=log.written[-REMEMBERED:]).model_dump_json().encode())

    def _stick(self, log: _Log) -> Path:
        """The one with the latest backup, or else the first plugged in: another may be there for a moment."""
        if not (sticks := usb.writable_sticks(self._config.staff.drives)):
            raise BackupError("no USB stick is plugged in")
        used = (stick for entry in log.written[::-1] for stick in sticks if (stick / entry.name).exists())
        return next(used, sticks[-1])

    def _is_stale(self, entry: _Written) -> bool:
        return self._outbox.use(lambda store: store.erased_since(entry.position, entry.erased))
