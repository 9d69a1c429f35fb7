"""A collector's results: each stored once, and read, erased and expired as an `Archive`."""

import contextlib
import hashlib
import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from voxkiosk.fleet.collector import erasure, queries, retention, schema
from voxkiosk.fleet.collector.arrivals import Arrival, Malformed, judge
from voxkiosk.fleet.collector.engines import DatabaseError, Engine, Rows, connect
from voxkiosk.fleet.collector.numbering import Stream, count
from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.hardware import host
from voxkiosk.storage.archive import DAY_S, ErasedResults, Row, Selection, StillReadError
from voxkiosk.storage.pseudonyms import digest

log = logging.getLogger(__name__)

StreamKey = tuple[str, str]
"""A device and an epoch."""

UNCONFIRMED_DAYS = 30  # how far an unsynchronised clock may be ahead of the kiosks' for `erase --older-than`
_KEY = {"device": "TEXT", "epoch": "TEXT", "seq": "BIGINT", "id": "TEXT"}
_PLACE = _KEY | {"sender": "TEXT", "previous": "TEXT", "received": "FLOAT"}
_CONTENT = {
    **dict.fromkeys(("visit", "person", "pack", "kind", "record"), "TEXT"),
    **dict.fromkeys(("trusted", "entered", "alert"), "INTEGER"),
    **dict.fromkeys(("made", "dated", "run_s"), "FLOAT"),
}


@dataclass(frozen=True)
class SetAside:
    device: str
    reason: str
    received: float
    payload: str


class Database:
    """One connection. Every method raises `DatabaseError` for a fault of the database."""

    def __init__(self, engine: Engine, *, create: bool) -> None:
        self.engine = engine
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(engine.close)
            self.id = schema.prepare(engine, create=create)
            on_failure.pop_all()

    def close(self) -> None:
        self.engine.close()

    def store(self, messages: Sequence[Arrival | Malformed], now: float) -> int:
        """Commits them all, or none. Counts the results that were new."""
        arrivals = [message for message in messages if isinstance(message, Arrival)]
        malformed = [message for message in messages if isinstance(message, Malformed)]
        numbered = [
            ((message.device, message.number[0]), message.number[1])
            for message in malformed
            if message.number
        ]
        keys = [(arrival.sender, arrival.key[1]) for arrival in arrivals] + [key for key, _ in numbered]
        # What a kiosk sends after a rename also fills the gaps under its earlier name.
        query = "SELECT device, epoch FROM stream WHERE (device, epoch) IN ({rows})"
        renamed = sorted({arrival.key[:2] for arrival in arrivals if arrival.key[0] != arrival.sender})
        keys += [(device, epoch) for device, epoch in self.engine.batch(query, ["TEXT"] * 2, renamed)]
        with self.editing(keys) as streams:
            [(run_s,)] = self.engine.run("SELECT run_s FROM fleet")
            now = max(now, retention.reached(self.engine) or now)  # this machine's clock may be behind
            names = sorted({(a.key[0], a.sender) for a in arrivals if a.key[0] != a.sender})
            self.engine.batch("INSERT INTO earlier_name {rows} ON CONFLICT DO NOTHING", ["TEXT"] * 2, names)
            trusted = [arrival for arrival in arrivals if arrival.is_trusted(now)]
            barred = erasure.barred_visits(self.engine, {message.visit for message in messages}, trusted)
            new = self._insert(arrivals, barred, now, run_s)
            self._note_numbers(arrivals, new, streams)
            for stream_key, seq in numbered:
                streams[stream_key].settled.add(seq, seq)
            self.engine.batch(
                "INSERT INTO set_aside (digest, device, received, run_s, visit, reason, payload) {rows}"
                " ON CONFLICT DO NOTHING",
                ("TEXT", "TEXT", "FLOAT", "FLOAT", "TEXT", "TEXT", "TEXT"),
                sorted(
                    (
                        _digest(message),
                        message.device,
                        now,
                        run_s,
                        message.visit,
                        message.reason,
                        message.text,
                    )
                    for message in malformed
                    if message.visit not in barred
                ),
            )
            erasure.obey(self.engine, [arrival for arrival in arrivals if arrival.key in new], now)
        return len(new)

    def _insert(self, arrivals: list[Arrival], barred: set[str], now: float, run_s: float) -> set[Any]:
        """Gives the keys of those that were new."""
        rows: list[Sequence[Any]] = []
        erased = []
        for a in arrivals:
            place = (*a.key, a.sender if a.sender != a.key[0] else None, a.previous, now)
            if a.kind == "erased" or a.visit in barred:
                erased.append(a.key)
                rows.append((*place, *[None] * len(_CONTENT)))
            else:
                trusted = a.is_trusted(now)
                flags = int(trusted), int(a.entered), int(a.alert)
                times = (a.made, a.made, None) if trusted else (a.made, None, run_s)
                rows.append((*place, a.visit, a.person, a.pack, a.kind, a.text, *flags, *times))
        new = self.engine.insert_new("result", _PLACE | _CONTENT, rows, len(_KEY))
        if self.engine.batch(
            "WITH erased (device, epoch, seq, id) AS ({rows}) "
            + erasure.BLANK
            + " WHERE record IS NOT NULL AND"
            " position IN (SELECT position FROM erased JOIN result USING (device, epoch, seq, id))"
            " RETURNING 1",
            list(_KEY.values()),
            erased,
        ):
            self.engine.run("UPDATE fleet SET unscrubbed = 1")
        return new

    def _note_numbers(self, arrivals: list[Arrival], new: set[Any], streams: dict[StreamKey, Stream]) -> None:
        """A restore shows as a second result under one number, or as a predecessor that is not held."""
        present = {arrival.key[3] for arrival in arrivals}
        unknown = self.unknown_ids(
            [
                (a.key[1], a.key[2] - 1, a.previous)
                for a in arrivals
                if a.previous and a.previous not in present
            ]
        )
        uncounted = new.copy()
        for arrival in arrivals:
            origin, epoch, seq, _ = arrival.key
            is_new = arrival.key in uncounted
            uncounted.discard(arrival.key)
            for device in {arrival.sender, origin}:
                if stream := streams.get((device, epoch)):
                    if branched := is_new and arrival.previous in unknown and stream.has_result(seq - 1):
                        stream.reopen()
                    if stream.arrived(seq, is_new=is_new) or branched:
                        log.warning(
                            "%s has repeated numbers up to %d, as after restoring a card", device, seq
                        )
            if arrival.sender == origin:
                streams[origin, epoch].board = streams[origin, epoch].board or arrival.board

    def unknown_ids(self, results: Sequence[tuple[str, int, str]]) -> set[str]:
        """Of these results, each an epoch, a seq and an id, the ids of those that have never come."""
        query = (
            "WITH asked (epoch, seq, id) AS ({rows}) SELECT id FROM asked WHERE NOT EXISTS"
            " (SELECT 1 FROM result r WHERE r.epoch = asked.epoch AND r.seq = asked.seq AND r.id = asked.id)"
        )
        return {id for (id,) in self.engine.batch(query, ["TEXT", "BIGINT", "TEXT"], results)}

    @contextlib.contextmanager
    def editing(self, keys: Iterable[StreamKey]) -> Iterator[dict[StreamKey, Stream]]:
        """A transaction that holds those streams, and saves them at its end.

        They are locked first and in order, so that collectors cannot deadlock.
        """
        upsert = "INSERT INTO stream {rows} ON CONFLICT (device, epoch) DO UPDATE SET numbers = "
        with self.engine.transaction():
            locked = self.engine.batch(
                upsert + "stream.numbers RETURNING device, epoch, numbers",
                ["TEXT"] * 3,
                [(*key, None) for key in sorted(set(keys))],
            )
            streams = _streams(locked)
            yield streams
            rows = [(*key, stream.dumps()) for key, stream in streams.items()]
            self.engine.batch(upsert + "excluded.numbers", ["TEXT"] * 3, rows)

    def streams(self) -> dict[StreamKey, Stream]:
        return _streams(self.engine.run("SELECT device, epoch, numbers FROM stream ORDER BY device, epoch"))

    def set_aside(self) -> Iterator[SetAside]:
        query = "SELECT device, reason, received, payload FROM set_aside WHERE payload IS NOT NULL"
        return (SetAside(*row) for row in self.engine.stream(f"{query} ORDER BY received, digest"))

    def give_up(self, device: str) -> int:
        """Stops asking for a device's missing results, and counts them."""
        with self.editing(key for key in self.streams() if key[0] == device) as streams:
            given_up = sum(count(stream.missing()) for stream in streams.values())
            for stream in streams.values():
                stream.settled.add(1, stream.latest)
        return given_up

    def clear_set_aside(self) -> int:
        cleared = len(self.engine.run("DELETE FROM set_aside WHERE payload IS NOT NULL RETURNING 1"))
        self.engine.scrub()
        return cleared

    def reconsider(self, old_names: Mapping[str, str] = {}) -> int:
        """Stores the set-aside messages that this release can read, and counts them.

        `old_names` has the earlier name of each renamed device, under which it made its earlier results.
        """
        taken, after = 0, ""
        query = "SELECT digest, device, received, payload FROM set_aside WHERE payload IS NOT NULL"
        while rows := self.engine.run(f"{query} AND digest > :after ORDER BY 1 LIMIT 100", after=after):
            for after, device, received, payload in rows:
                if isinstance(arrival := judge(old_names.get(device, device), payload.encode()), Arrival):
                    self.store([arrival], received)
                    _, epoch, seq, _ = arrival.key
                    with self.editing([(device, epoch)]) as streams:
                        streams[device, epoch].held.add(seq, seq)
                        self.engine.run("DELETE FROM set_aside WHERE digest = :digest", digest=after)
                    taken += 1
        return taken

    def select(self, selection: Selection) -> Iterator[Row]:
        return queries.select(self.engine, selection)

    def erase(self, selection: Selection) -> ErasedResults:
        """Also erases what is set aside of them, even if no result of theirs is stored."""
        column, value = ("person", selection.person) if selection.person else ("visit", selection.visit)
        with self.engine.transaction():
            self.engine.run("UPDATE fleet SET unscrubbed = 1")
            found = self.engine.run(f"SELECT visit, person FROM result WHERE {column} = :v", v=value)
            aside = self.engine.run("SELECT visit FROM set_aside WHERE visit = :v", v=selection.visit)
            self.engine.run(f"{erasure.BLANK} WHERE {column} = :v", v=value)
            visits = {row[0] for row in (*found, *aside) if row[0]}
            set_aside = erasure.erase_visits(
                self.engine, visits, [selection.person] if selection.person else []
            )
            if selection.person and (found or set_aside) and (reached := retention.reached(self.engine)):
                erasure.bar_person(self.engine, digest(selection.person), min(reached, time.time()))
        return ErasedResults(
            [visit for visit, _ in found], sorted({row[1] for row in found if row[1]}), set_aside
        )

    def scrub(self) -> None:
        """First erases any row that another collector was storing while its visit was being erased."""
        self.engine.run("UPDATE fleet SET unscrubbed = 0")
        try:
            self.engine.run(f"{erasure.BLANK} WHERE visit IN (SELECT visit FROM erased_visit)")
            self.engine.scrub()
        except StillReadError:
            self.engine.run("UPDATE fleet SET unscrubbed = 1")
            raise

    def needs_scrubbing(self) -> bool:
        return bool(self.engine.run("SELECT unscrubbed FROM fleet")[0][0])

    def present_time(self) -> float:
        now, reached = time.time(), retention.reached(self.engine)
        if reached and now - reached > UNCONFIRMED_DAYS * DAY_S and not host.clock_synced():
            today, last = (f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}" for moment in (now, reached))
            raise DatabaseError(
                f"nothing was deleted: this machine's clock says {today} and is not synchronised, "
                f"and no kiosk has confirmed a date after {last}"
            )
        return now

    def expire(self, age_s: float, now: float | None) -> int:
        expired = sum(retention.expire_in_steps(self.engine, age_s, now))
        with contextlib.suppress(StillReadError):  # a collector tries again
            self.scrub()
        return expired


def open_database(
    url_or_path: str | Path,
    *,
    create: bool = False,
    password: bytes | None = None,
    timeout_s: float | None = None,
) -> Database:
    """A SQLite file, or a `postgresql://` URL. The password may also be in PGPASSWORD."""
    return Database(
        connect(url_or_path, create=create, password=password, timeout_s=timeout_s), create=create
    )


def open_configured(fleet: FleetConfig, **options: Any) -> Database:
    return open_database(fleet.collector.database, password=fleet.secret("database-password"), **options)


def _streams(rows: Rows) -> dict[StreamKey, Stream]:
    return {(device, epoch): Stream.loads(numbers) for device, epoch, numbers in rows}


def _digest(message: Malformed) -> str:
    return hashlib.sha256(f"{message.device}/{message.text}".encode()).hexdigest()[:32]
