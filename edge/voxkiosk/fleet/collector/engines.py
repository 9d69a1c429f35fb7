"""SQLite and PostgreSQL behind one small interface, so that each statement is written once."""

import abc
import contextlib
import errno
import fcntl
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import parse_qsl, unquote, urlsplit

from voxkiosk.config import is_loopback
from voxkiosk.errors import VoxkioskError
from voxkiosk.fleet.settings import is_url
from voxkiosk.storage.archive import StillReadError
from voxkiosk.tls import client_context

Rows = list[Sequence[Any]]
_BUSY_TIMEOUT_S = 30
_WRONG_PASSWORD = "28P01"  # a SQLSTATE
_WRONG_LOGIN_OR_DATABASE = ("28", "3D", "3F", "42")  # classes of SQLSTATE
_UNUSABLE_FILE = ("SQLITE_CANTOPEN", "SQLITE_NOTADB", "SQLITE_READONLY")


class DatabaseError(VoxkioskError):
    """A collector's database that cannot be opened, read or written."""


class OutageError(DatabaseError):
    """A fault that may pass with no change to the settings, as while the server is starting."""


class Engine(abc.ABC):
    """One connection. Parameters are `:name`, and every fault is a `DatabaseError`."""

    name: str
    """For messages. It holds no password."""
    shared: bool
    """Whether several collectors can use it."""
    types: dict[str, str]
    """The column types `serial` and `key`."""
    tables_query: str
    _begin: str
    _errors: tuple[type[Exception], ...]

    @abc.abstractmethod
    def run(self, sql: str, **values: Any) -> Rows: ...

    @abc.abstractmethod
    def stream(self, sql: str, **values: Any) -> Iterator[Sequence[Any]]:
        """The rows of a query, in constant memory."""

    @abc.abstractmethod
    def unpack(self, *types: str) -> str:
        """A query over the parameter `:rows`, a JSON array of rows. A batch then takes one statement."""

    @abc.abstractmethod
    def try_lock(self, number: int) -> bool:
        """Takes a lock that ends with `unlock`, or with this connection."""

    @abc.abstractmethod
    def unlock(self, number: int) -> None: ...

    @abc.abstractmethod
    def expect_load(self) -> None:
        """Spends memory on fast storing, which a reader would only fill."""

    @abc.abstractmethod
    def scrub(self) -> None:
        """Removes what earlier copies of erased rows it can. Raises `StillReadError` if a reader has them."""

    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def _is_misconfigured(self, error: Exception) -> bool: ...

    def batch(self, sql: str, types: Sequence[str], rows: Sequence[Sequence[Any]], **values: Any) -> Rows:
        """Runs `sql`, in which `{rows}` stands for a query that gives those rows."""
        return self.run(sql.format(rows=self.unpack(*types)), rows=json.dumps(rows), **values) if rows else []

    def insert_new(
        self, table: str, columns: Mapping[str, str], rows: Sequence[Sequence[Any]], key_size: int
    ) -> set[tuple[Any, ...]]:
        """Passes over rows that are there already. Gives the first `key_size` values of each other one."""
        names, key = ", ".join(columns), ", ".join([*columns][:key_size])
        sql = f"INSERT INTO {table} ({names}) {{rows}} ON CONFLICT DO NOTHING RETURNING {key}"
        return set(map(tuple, self.batch(sql, list(columns.values()), rows)))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.run(self._begin)
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            with contextlib.suppress(DatabaseError):
                self.run("ROLLBACK")
            raise

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            told = error.args[0] if error.args else None  # PostgreSQL's own errors come as a table
            cause = told["M"] if isinstance(told, dict) else error.__cause__ or error
            kind = DatabaseError if self._is_misconfigured(error) else OutageError
            raise kind(f"{self.name}: {getattr(cause, 'strerror', None) or cause}") from error


class Sqlite(Engine):
    shared = False
    types = {"serial": "INTEGER", "key": "TEXT"}
    tables_query = "SELECT name FROM sqlite_master WHERE type = 'table'"
    _begin = "BEGIN IMMEDIATE"
    _errors = (OSError, sqlite3.Error)

    def __init__(self, path: Path, *, create: bool) -> None:
        self.name = str(path)
        self._locks: dict[int, BinaryIO] = {}
        with self._faults():
            if create and not path.exists():
                path.touch(mode=0o600)
            self._path = path.resolve(strict=True)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            if not self.run(self.tables_query) and create:
                self.run("PRAGMA journal_mode=WAL")
            self.run("PRAGMA synchronous=FULL")  # nothing less survives a power cut in WAL mode
            self.run("PRAGMA secure_delete=ON")
            on_failure.pop_all()

    def run(self, sql: str, **values: Any) -> Rows:
        with self._faults():
            return self._db.execute(sql, values).fetchall()

    def stream(self, sql: str, **values: Any) -> Iterator[Sequence[Any]]:
        with self._faults():
            yield from self._db.execute(sql, values)

    def unpack(self, *types: str) -> str:
        cells = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(len(types)))
        return f"SELECT {cells} FROM json_each(:rows) WHERE true"  # without WHERE, an ON would be a join's

    def insert_new(
        self, table: str, columns: Mapping[str, str], rows: Sequence[Sequence[Any]], key_size: int
    ) -> set[tuple[Any, ...]]:
        """With no server to wait for, a statement for each row costs less than packing them as JSON."""
        names, places = ", ".join(columns), ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({names}) VALUES ({places}) ON CONFLICT DO NOTHING"
        with self._faults():
            return {tuple(row[:key_size]) for row in rows if self._db.execute(sql, row).rowcount}

    def try_lock(self, number: int) -> bool:
        with self._faults():
            file = open(f"{self._path}-lock{number}", "ab")  # noqa: SIM115
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                return False
        self._locks[number] = file
        return True

    def unlock(self, number: int) -> None:
        self._locks.pop(number).close()

    def expect_load(self) -> None:
        self.run("PRAGMA cache_size=-65536")
        self.run("PRAGMA wal_autocheckpoint=16000")  # so that each index page is written seldom

    def scrub(self) -> None:
        self.run("PRAGMA busy_timeout=2000")  # the wait holds up every writer
        try:
            [(busy, *_)] = self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.run(f"PRAGMA busy_timeout={_BUSY_TIMEOUT_S * 1000}")
        if busy:
            raise StillReadError(self.name)

    def close(self) -> None:
        self._db.close()
        for number in list(self._locks):
            self.unlock(number)

    def _is_misconfigured(self, error: Exception) -> bool:
        if isinstance(error, OSError):
            return error.errno not in (errno.ENOSPC, errno.EIO)
        return getattr(error, "sqlite_errorname", "").startswith(_UNUSABLE_FILE)


class Postgres(Engine):
    shared = True
    types = {"serial": "BIGINT GENERATED ALWAYS AS IDENTITY", "key": 'TEXT COLLATE "C"'}
    tables_query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    _begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
    _LOCKS = 0x766F786B  # advisory locks are shared with every other program on the database

    def __init__(self, url: str, password: bytes | None, timeout_s: float | None) -> None:
        try:
            import pg8000.exceptions
            import pg8000.native
            from scramp import ScramException  # the driver's login lets it through
        except ImportError as error:
            raise DatabaseError("PostgreSQL needs its driver: pip install 'voxkiosk[fleet]'") from error
        self._errors = (OSError, ValueError, pg8000.exceptions.Error, ScramException)
        self.name = "the PostgreSQL URL"
        with self._faults():
            login = self._login(url, password)
            try:
                self._db = pg8000.native.Connection(**login, timeout=timeout_s, application_name="voxkiosk")
            except pg8000.exceptions.DatabaseError as error:
                if not login["password"] and error.args[0]["C"] == _WRONG_PASSWORD:
                    where = "set PGPASSWORD or, for `voxkiosk fleet`, the credential database-password"
                    raise DatabaseError(f"{self.name} needs a password: {where}") from error
                raise
        # A commit is on disk before it is acknowledged, and the locks of a vanished machine end in a minute.
        self.run(
            "SELECT set_config('synchronous_commit', 'on', false)"
            " WHERE current_setting('synchronous_commit') = 'off';"
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
        )
        if (encoding := self.run("SHOW server_encoding")[0][0]) != "UTF8":
            self.close()
            raise DatabaseError(f"{self.name} has the encoding {encoding}; create it with UTF8")

    def _is_misconfigured(self, error: Exception) -> bool:
        told = error.args[0] if error.args else None
        if isinstance(told, dict):
            return told["C"].startswith(_WRONG_LOGIN_OR_DATABASE)
        # A certificate that does not verify is a ValueError too.
        return isinstance(error.__cause__ or error, ValueError) or told == "Server refuses SSL"

    def _login(self, url: str, password: bytes | None) -> dict[str, Any]:
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        host = options.pop("host", None) or unquote(parts.hostname or "localhost")
        try:
            port = int(options.pop("port", 0)) or parts.port or 5432
        except ValueError:  # its message would quote a password that holds a bare / or #
            raise DatabaseError(
                f"{self.name} has no valid port; escape any /, ? or # in a password"
            ) from None
        user = unquote(parts.username or "") or os.environ.get("PGUSER", "voxkiosk")
        database = unquote(parts.path[1:]) or user
        self.name = f"database {database} at {host}:{port}"
        local = host.startswith("/") or is_loopback(host)
        mode = options.pop("sslmode", "disable" if local else "verify-full")
        authority = options.pop("sslrootcert", None)
        if authority and not Path(authority).is_file():
            raise DatabaseError(f"{self.name}: sslrootcert: there is no file {authority}")
        if options or mode not in ("disable", "verify-full"):
            raise DatabaseError(
                f"{self.name}: the options are sslmode=verify-full or disable, sslrootcert and host"
            )
        try:
            tls = mode != "disable" and client_context(authority)
        except OSError as error:
            raise DatabaseError(f"{self.name}: sslrootcert: {authority}: {error.strerror}") from error
        return {
            "user": user,
            "database": database,
            "password": unquote(parts.password or "") or password or os.environ.get("PGPASSWORD", ""),
            "ssl_context": mode != "disable" and tls,
            **(
                {"unix_sock": f"{host}/.s.PGSQL.{port}"}
                if host.startswith("/")
                else {"host": host, "port": port}
            ),
        }

    def run(self, sql: str, **values: Any) -> Rows:
        with self._faults():
            return self._db.run(sql, **values) or []

    def stream(self, sql: str, **values: Any) -> Iterator[Sequence[Any]]:
        with self.transaction():
            self.run(f"DECLARE selected NO SCROLL CURSOR FOR {sql}", **values)
            while rows := self.run("FETCH 500 FROM selected"):
                yield from rows

    def unpack(self, *types: str) -> str:
        cells = ", ".join(f"CAST(value ->> {place} AS {kind})" for place, kind in enumerate(types))
        return f"SELECT {cells} FROM jsonb_array_elements(CAST(:rows AS jsonb))"

    def try_lock(self, number: int) -> bool:
        return bool(self.run(f"SELECT pg_try_advisory_lock({self._LOCKS}, {number})")[0][0])

    def unlock(self, number: int) -> None:
        self.run(f"SELECT pg_advisory_unlock({self._LOCKS}, {number})")

    def expect_load(self) -> None:
        """Left to the server."""

    def scrub(self) -> None:
        """Left to autovacuum."""

    def close(self) -> None:
        with contextlib.suppress(DatabaseError), self._faults():
            self._db.close()


def connect(location: str | Path, *, create: bool, password: bytes | None, timeout_s: float | None) -> Engine:
    if not is_url(location):
        return Sqlite(Path(location), create=create)
    if (scheme := str(location).partition("://")[0]).lower() not in ("postgresql", "postgres"):
        raise DatabaseError(f"a database is a SQLite file's path or a postgresql:// URL, not {scheme}://")
    return Postgres(str(location), password, timeout_s)
