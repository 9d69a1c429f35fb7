"""The results of one kiosk, in SQLite, in the order in which they were made."""

import contextlib
import itertools
import json
import logging
import math
import secrets
import time
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from voxkiosk.hardware import host
from voxkiosk.records import Erasure, Record
from voxkiosk.storage import recordings
from voxkiosk.storage.archive import DAY_S, ErasedResults, Row, Selection, StillReadError
from voxkiosk.storage.connection import DamagedStoreError as DamagedStoreError
from voxkiosk.storage.connection import NothingStoredError as NothingStoredError
from voxkiosk.storage.connection import StoreError as StoreError
from voxkiosk.storage.connection import checksum
from voxkiosk.storage.pseudonyms import canonical, digest
from voxkiosk.storage.queries import CLOCK_JUMP_S, VisitQueries

log = logging.getLogger(__name__)

FILE_NAME = "results.db"
BELIEVED_AFTER_S = DAY_S  # of running time, as when the kiosk was only switched off
_VISITS_PER_ERASURE = 500  # keeps its record well below a collector's limit of size
_LISTED = "(SELECT value FROM json_each(?))"


def sure_time() -> float | None:
    return time.time() if host.clock_synced() else None


@dataclass(frozen=True)
class Numbers:
    epoch: str | None = None
    first_seq: int = 1
    seq: int = 0
    backlog: int = 0
    last_id: str | None = None
    """Of the result numbered `seq`."""
    earlier: tuple[tuple[str, int, int, str], ...] = ()
    """Each other epoch of which results are kept, with its `first_seq`, `seq` and `last_id`."""


class Store(VisitQueries):
    """A kiosk's `Archive`, and its queue of results for the broker."""

    def _set_up(self, is_new: bool) -> None:
        super()._set_up(is_new)
        self._delivered: int = self.run("SELECT max(delivered) FROM state")[0][0] or 0

    def claim(self, board: str) -> None:
        """Begins an epoch if the store is new, or was made on another board as a cloned card's is."""
        with self.transaction():
            begin = "UPDATE state SET hardware = ?1, epoch = ?2, seq = 0 WHERE hardware != ?1"
            self.run(begin, board, secrets.token_hex(6))
            self.run("UPDATE erased_person SET monotonic_s = NULL WHERE monotonic_s IS NOT NULL")

    def append(self, person_id: str | None = None, began_s: float = math.inf, **fields: Any) -> Record | None:
        """Numbers and stores a record with those fields. None, and nothing stored, if its visit is erased.

        `began_s` is when the visit began, on the monotonic clock. Erasing its person since then erased it.
        """
        made = datetime.fromtimestamp(time.time(), UTC)
        now = {"id": str(uuid.uuid4()), "time": made, "clock_synced": host.clock_synced()}
        visit, person = fields.get("visit"), fields.get("person")
        with self.transaction():
            erased_since = "SELECT 1 FROM erased_person WHERE digest = ? AND monotonic_s >= ?"
            if self.is_erased(visit) or (person and self.run(erased_since, digest(person), began_s)):
                return None
            self.run("UPDATE state SET seq = seq + 1")
            [place] = self.run(
                "SELECT epoch, seq, hardware AS board, (SELECT json_extract(record, '$.id') FROM result"
                " ORDER BY position DESC LIMIT 1) AS previous FROM state"
            )
            record = Record.model_validate(now | dict(place) | fields)
            self.insert(Row(0, record, record.model_dump_json(), record.public_json(), person_id))
        return record

    def insert(self, row: Row, age: tuple[float | None, float] | None = None) -> None:
        """Stores a row that has its number already, as the latest. `age` is from another store's `age_of`."""
        record, person_id = row.record, row.person_id
        public = "" if row.public_text == row.text else row.public_text
        cells = {
            "epoch": record.epoch,
            "seq": record.seq,
            "visit": record.visit,
            "person": record.person,
            "person_id": person_id and canonical(person_id),
            "typed_id": person_id,
            "record": row.text,
            "public": public,
            "crc": checksum(row.text, public),
        }
        dated, run_s = age or (
            record.time.timestamp() if record.clock_synced and not record.entered else None,
            0,
        )
        # A time before the store's own clock is wrong, and would have the row expire early.
        self.run(
            f"INSERT INTO result (dated, run_s, {', '.join(cells)}) SELECT"
            f" iif(?1 < clock - {CLOCK_JUMP_S}, NULL, ?1), run_s - ?2{', ?' * len(cells)} FROM state",
            *(dated, run_s),
            *cells.values(),
        )

    def numbers(self) -> Numbers:
        [(epoch, seq, backlog)] = self.run(
            "SELECT epoch, seq, coalesce((SELECT max(position) FROM result) + 1"
            " - (SELECT min(position) FROM result WHERE position > ?), 0) FROM state",
            self._delivered,
        )
        # It steps through the index from one epoch to the next, where GROUP BY would read every row.
        query = """
            WITH RECURSIVE kept (name) AS (
                SELECT min(epoch) FROM result UNION ALL
                SELECT (SELECT min(epoch) FROM result WHERE epoch > name) FROM kept WHERE name NOT NULL)
            SELECT name, (SELECT min(seq) FROM result WHERE epoch = name), seq, json_extract(record, '$.id')
            FROM kept JOIN result ON position = (
                SELECT position FROM result WHERE epoch = name ORDER BY seq DESC, position DESC LIMIT 1)"""
        kept = {row[0]: tuple(row) for row in self.run(query)}
        _, first_seq, last_seq, last_id = kept.pop(epoch, (epoch, seq + 1, 0, None))
        return Numbers(
            epoch, first_seq, seq, backlog, last_id if last_seq == seq else None, (*kept.values(),)
        )

    def rows(self) -> Iterator[Row]:
        """Every row, also the erased ones, in the order in which they were stored."""
        after = 0
        while page := self._rows("WHERE position > ? ORDER BY position LIMIT 100", after):
            yield from page
            after = page[-1].position

    def row(self, position: int) -> Row:
        return self._rows("WHERE position = ?", position)[0]

    def age_of(self, position: int) -> tuple[float | None, float]:
        """A synchronised time at or after the row was stored, and the running time since."""
        query = "SELECT dated, s.run_s - r.run_s FROM result r, state s WHERE position = ?"
        [(dated, run_s)] = self.run(query, position)
        return dated, run_s

    def last(self) -> Row | None:
        """The latest result of a visit at the microphone."""
        live = "visit IS NOT NULL AND json_extract(record, '$.entered') IS NULL"
        return self._one(f"WHERE {live} ORDER BY position DESC")

    def next_undelivered(self) -> Row | None:
        return self._one("WHERE position > ? ORDER BY position", self._delivered)

    def mark_delivered(self, position: int) -> None:
        """Does nothing if a rewind has meanwhile put an earlier row first in line."""
        if self.run("SELECT min(position) FROM result WHERE position > ?", self._delivered)[0][0] == position:
            self.move_mark(position)

    def rewind(self, epoch: str, seq: int) -> int | None:
        """Has everything from that number on sent again. Gives the first number that is still kept."""
        query = "SELECT min(seq), min(position) FROM result WHERE epoch = ? AND seq >= ?"
        [(first, position)] = self.run(query, epoch, seq)
        if first:
            self.move_mark(min(self._delivered, position - 1))
        return first

    def move_mark(self, delivered: int) -> None:
        """Delivery goes on with a full disk. A mark that is not saved costs only repeats."""
        self._delivered = delivered
        with contextlib.suppress(StoreError), self.transaction():
            self.run("UPDATE state SET delivered = ?", delivered)

    def erase(self, selection: Selection) -> ErasedResults:
        """Also appends an `Erasure`, by which a collector learns of it."""
        with self.transaction():
            rows = self._rows(
                "WHERE visit = ?1 OR ?2 IN (person_id, person) ORDER BY position",
                selection.visit,
                selection.person,
            )
            people = sorted({row.record.person for row in rows if row.record.person})
            self.erase_rows(rows, people if selection.person else ())
        return ErasedResults([row.record.visit for row in rows], people)

    def erase_visits(self, visits: Collection[str]) -> int:
        """Counts the results. A visit that is not here is noted too, so that no restore brings it back."""
        with self.transaction():
            rows = self._rows(f"WHERE visit IN {_LISTED} ORDER BY position", json.dumps(list(visits)))
            self.erase_rows(rows)
            for visit in visits:
                self.run("INSERT OR IGNORE INTO erased_visit VALUES (?, NULL)", visit)
        return len(rows)

    def erase_rows(self, rows: Collection[Row], pseudonyms: Collection[str] = ()) -> None:
        """Call it within a transaction. `pseudonyms` are of the people who are erased altogether."""
        visits = sorted({row.record.visit for row in rows if row.record.visit})
        for row in rows:
            if row.record.visit:
                self.run("INSERT OR IGNORE INTO erased_visit VALUES (?, ?)", row.record.visit, row.position)
            text, device = row.record.erased().model_dump_json(), row.record.device
            self.run(
                "UPDATE result SET visit = NULL, person = NULL, person_id = NULL, typed_id = NULL,"
                " record = ?, public = '', crc = ? WHERE position = ?",
                *(text, checksum(text, ""), row.position),
            )
        batches = [visits[at : at + _VISITS_PER_ERASURE] for at in range(0, len(visits), _VISITS_PER_ERASURE)]
        for batch, person in itertools.zip_longest(batches, map(digest, pseudonyms)):
            erasure = Erasure(visits=tuple(batch or ()), person_digest=person)
            record = self.append(device=device, kind="erasure", result=erasure)
            if record and person:
                self.run("INSERT INTO erased_person VALUES (?, ?, ?)", record.id, person, time.monotonic())

    def present_time(self) -> float | None:
        return sure_time()

    def is_erased(self, visit: str | None) -> bool:
        return bool(self.run("SELECT 1 FROM erased_visit WHERE visit = ?", visit))

    def extent(self) -> tuple[int, int]:
        """The last position, and how many visits have been erased."""
        query = "SELECT (SELECT coalesce(max(position), 0) FROM result), count(*) FROM erased_visit"
        [(position, erased)] = self.run(query)
        return position, erased

    def erased_since(self, position: int, erased: int) -> bool:
        """Whether a visit that was stored at that `extent` has been erased since."""
        return bool(
            self.run("SELECT 1 FROM erased_visit WHERE position <= ? AND rowid > ?", position, erased)
        )

    def erased_visits(self) -> set[str]:
        return {visit for (visit,) in self.run("SELECT visit FROM erased_visit")}

    def age(self, run_s: float, now: float | None) -> float | None:
        """Counts running time, and gives the time by which rows may expire.

        `now` is the synchronised time, if there is one. After a jump it is not believed at once.
        """
        with self.transaction():
            self.run("UPDATE state SET run_s = run_s + ?1, clock = clock + ?1", run_s)
            if now is None:
                return None
            # A store that was just migrated or restored has only its rows to go by.
            newest = "SELECT max(dated) FROM result WHERE dated <= ?"
            self.run(f"UPDATE state SET clock = ({newest}) WHERE clock IS NULL", now + CLOCK_JUMP_S)
            [(clock, disagreed_s)] = self.run("SELECT clock, disagreed_s + ? FROM state", run_s)
            if clock is not None and abs(now - clock) > CLOCK_JUMP_S and disagreed_s < BELIEVED_AFTER_S:
                self.run("UPDATE state SET disagreed_s = ?", disagreed_s)
                if disagreed_s == run_s:
                    days = (now - clock) / DAY_S
                    log.warning("the clock has moved by %+.0f days; retention waits a day to follow", days)
                return min(now, clock)
            self.run("UPDATE state SET clock = ?, disagreed_s = 0", now)
            self.run("UPDATE result SET dated = ? WHERE dated IS NULL", now)
            self.run("UPDATE result SET dated = ?1 WHERE dated > ?2 AND dated < ?1", math.inf, now + DAY_S)
        return now

    def expire(self, age_s: float, now: float | None, *, delivered_only: bool = True) -> int:
        """Deletes the leading visits that are surely older than `age_s`, and their recordings.

        Without a time, only running time counts. A row dated in the future goes with the first one after it.
        """
        through, visits, undecided = 0, set[str](), set[str]()
        [(last,)] = self.run("SELECT iif(?, delivered, ?) FROM state", delivered_only, math.inf)
        query = (
            "SELECT position, visit, s.run_s - r.run_s > ?1 OR ?2 - dated > ?1, dated > ?2"
            " FROM result r, state s WHERE position <= ?3 ORDER BY position"
        )
        for position, visit, is_old, is_future in self._stream(query, age_s, now, last):
            if not (is_old or is_future):
                break
            undecided.add(visit)
            if is_old:
                through = position
                visits |= undecided
                undecided.clear()
        if not through:
            return 0
        recordings.remove(self.path.parent, visits)
        with self.transaction():
            delete = f"DELETE FROM result WHERE position <= ? OR (visit IN {_LISTED} AND position <= ?)"
            deleted = self._db.execute(delete, (through, json.dumps(list(visits)), last)).rowcount
        with contextlib.suppress(StillReadError):  # the next checkpoint overwrites them
            self.scrub()
        return deleted

    def salvage(self, damaged: "Store") -> int:
        """Copies every row that can still be read, and counts them. All are then sent again."""
        position = misses = 0
        copied = set()  # a damaged tree can repeat a row
        with self.transaction():
            while misses < 5000:  # far more rows than a run of bad pages holds
                try:
                    row = damaged._one("WHERE position > ? ORDER BY position", position)
                except StoreError:
                    position, misses = position + 1, misses + 1
                    continue
                if row is None:
                    break
                if row.record.id not in copied:
                    self.insert(row)
                    copied.add(row.record.id)
                position, misses = max(position + 1, row.position), 0
            with contextlib.suppress(StoreError):
                self.copy_erasures(damaged)
        return len(copied)

    def copy_erasures(self, other: "Store") -> None:
        """Copies only the lists of what was erased."""
        for visit in other.erased_visits():
            self.run("INSERT OR IGNORE INTO erased_visit VALUES (?, NULL)", visit)
        for erasure, person in other.erased_people().items():
            self.run("INSERT OR IGNORE INTO erased_person VALUES (?, ?, NULL)", erasure, person)

    def erased_people(self) -> dict[str, str]:
        """The digest of each one's pseudonym, by the id of the erasure."""
        return dict(self.run("SELECT erasure, digest FROM erased_person"))
