"""Checks the clock, swap, the disk and the result store."""

import contextlib
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile

from voxkiosk.config import Config
from voxkiosk.doctor.finding import Check
from voxkiosk.hardware import host, swap
from voxkiosk.storage.outbox import damaged_files
from voxkiosk.storage.state_dir import LOW_DISK_MB
from voxkiosk.storage.store import FILE_NAME, DamagedStoreError, Store


def check_clock(config: Config) -> Check:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    if host.clock_synced():
        return Check("ok", f"{now}, synchronised")
    fix = "Run `timedatectl set-ntp true` with a network. Until then, results carry clock_synced = false."
    return Check("warning", f"{now}, not synchronised", fix)


def check_swap(config: Config) -> Check:
    if areas := swap.exposed():
        fix = "Restart the service, which turns it off, or add cgroup_enable=memory to cmdline.txt."
        return Check("failed", f"voices can be swapped to {', '.join(areas)}", fix)
    return Check("ok", "the service's memory cannot be swapped to a disk")


def check_disk(config: Config) -> Check:
    folder = next(path for path in (config.state_dir, *config.state_dir.parents) if path.exists())
    with TemporaryFile(dir=folder, buffering=0) as trial:
        trial.write(b"trial")
    free_mb = host.disk_free_mb(folder)
    found = f"{free_mb:.0f} MB free for {config.state_dir}"
    if free_mb < LOW_DISK_MB:
        return Check("failed", found, "Free some space, or set retention_days under [privacy].")
    if (path := config.state_dir / FILE_NAME).exists():
        try:
            found += _contents(path, config)
        except DamagedStoreError as error:
            return Check(
                "failed", str(error), "Restart the daemon, which recovers what it can; replace the card."
            )
    if damaged := damaged_files(config.state_dir):
        fix = "Try `sqlite3 FILE .recover` on it, then delete it. If it happens again, replace the card."
        return Check("warning", f"{found}; a damaged database is kept as {damaged[0]}", fix)
    return Check("ok", found)


def _contents(path: Path, config: Config) -> str:
    with contextlib.closing(Store(path)) as store:
        store.verify()
        count = sum(1 for _ in store.rows())
        return f"; {count} results" + (f", {store.numbers().backlog} not yet sent" if config.mqtt else "")
