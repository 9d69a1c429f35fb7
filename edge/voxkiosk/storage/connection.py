"""The SQLite file of a kiosk's store: opening it, transactions, checked rows, and its faults by kind."""

import contextlib
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voxkiosk.errors import VoxkioskError
from voxkiosk.records import Record
from voxkiosk.storage import schema
from voxkiosk.storage.archive import Row, StillReadError

BUSY_TIMEOUT_S = 10
SCRUB_TIMEOUT_S = 2  # it holds up the daemon's writes


class StoreError(VoxkioskError):
    """A store that cannot be read or written."""


class NothingStoredError(StoreError):
    """No result is there, or none that was asked for."""


class DamagedStoreError(StoreError):
    """A store whose file is corrupt."""


class StoreConnection:
    """Every method raises `StoreError` for a fault of the disk or the file."""

    def __init__(self, path: Path, *, damaged: bool = False) -> None:
        """Creates the file if there is none. A `damaged` one is opened only to be read."""
        self.path = path
        with self._faults():
            if is_new := not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
        self._db.text_factory = lambda raw: raw.decode(errors="replace")  # the checksum catches bad bytes
        self._db.row_factory = sqlite3.Row
        with contextlib.ExitStack() as on_failure, self._faults():
            on_failure.callback(self.close)
            if damaged:  # this has SQLite read on in a file that was cut short
                self._db.executescript("PRAGMA writable_schema=ON; PRAGMA query_only=ON")
            else:
                self._set_up(is_new)
            on_failure.pop_all()

    def _set_up(self, is_new: bool) -> None:
        version, latest = schema.version(self._db), schema.FORMAT_VERSION
        if version == 0 and not is_new:
            raise DamagedStoreError(f"{self.path} is damaged: it holds no store")
        if not 0 <= version <= latest:
            raise StoreError(f"{self.path} has format {version}; this release reads up to {latest}")
        # Only FULL survives a power cut in WAL mode. secure_delete overwrites what is erased.
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "cache_size=-256"):
            self._db.execute(f"PRAGMA {pragma}")
        if version < latest:
            with self.transaction():
                schema.migrate(self._db)

    def close(self) -> None:
        self._db.close()

    def verify(self) -> None:
        if (finding := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise DamagedStoreError(f"{self.path} is damaged: {finding.splitlines()[-1]}")

    def scrub(self) -> None:
        """Empties the write-ahead log, which still holds earlier copies of the pages."""
        self.run(f"PRAGMA busy_timeout={SCRUB_TIMEOUT_S * 1000}")
        try:
            busy = self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self.run(f"PRAGMA busy_timeout={BUSY_TIMEOUT_S * 1000}")
        if busy:
            raise StillReadError(self.path)

    def copy_to(self, path: Path) -> None:
        """A snapshot of one moment, without the file's free pages."""
        self.run("VACUUM INTO ?", str(path))

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._faults():
            return self._db.execute(sql, values).fetchall()

    def _stream(self, sql: str, *values: object) -> Iterator[Any]:
        with self._faults(), contextlib.closing(self._db.execute(sql, values)) as cursor:
            yield from cursor

    def _rows(self, clause: str, *values: object) -> list[Row]:
        return [self._checked(stored) for stored in self.run(f"SELECT * FROM result {clause}", *values)]

    def _one(self, clause: str, *values: object) -> Row | None:
        return next(iter(self._rows(f"{clause} LIMIT 1", *values)), None)

    def _checked(self, stored: sqlite3.Row) -> Row:
        cells = dict(stored)  # a damaged store is read without being migrated, so columns may be absent
        position, text, public = cells["position"], cells["record"], cells.get("public")
        if not isinstance(text, str) or checksum(text, str(public or "")) != cells["crc"]:
            raise DamagedStoreError(f"{self.path} is damaged: row {position} fails its checksum")
        public_text = Record.model_validate_json(text).public_json() if public is None else public or text
        return Row(position, None, text, public_text, cells.get("typed_id") or cells["person_id"])

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of the outer one."""
        if self._db.in_transaction:
            yield
            return
        with self._faults(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            # SQLITE_ERROR on these fixed statements means that a table or column is gone.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise DamagedStoreError(f"{self.path} is damaged: {error}") from error
            raise StoreError(f"{self.path}: {error}") from error
        except OSError as error:
            raise StoreError(f"{self.path}: {error.strerror}") from error


def checksum(text: str, public: str) -> int:
    return zlib.crc32((text + public).encode())
