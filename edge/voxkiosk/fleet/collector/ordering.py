"""Puts collected results in order: each kiosk's by its chain, and different kiosks' by time."""

import contextlib
import itertools
import json
import math
import sqlite3
from collections.abc import Generator, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from voxkiosk.fleet.collector.engines import DatabaseError, Engine
from voxkiosk.fleet.collector.schema import CLOCKS_AGREE_S
from voxkiosk.storage.chain import Link, follows, in_order

_LINKS = (
    "SELECT position, epoch, seq, id, previous, visit, kind, made, received, trusted, entered"
    " FROM result WHERE device IN ({rows})"
)
_SCRATCH_TABLES = """
CREATE TABLE wanted (position INTEGER PRIMARY KEY, device);
CREATE TABLE history (position, visit, review, made, latest, is_fixed, entered);  -- one kiosk's, newest first
CREATE TABLE timed (position, visit, review, time);
CREATE TABLE ranked (position, visit);
"""


class _BranchError(Exception):
    """A kiosk's results are not one plain sequence."""


def kiosks(engine: Engine, names: Iterable[str]) -> list[list[str]]:
    """The names in groups, each with every other name that the same store has gone by."""
    groups: dict[str, frozenset[str]] = {}
    for pair in engine.run("SELECT device, sender FROM earlier_name"):
        joined = frozenset[str]().union(*(groups.get(name, [name]) for name in pair))
        groups |= dict.fromkeys(joined, joined)
    return sorted(map(sorted, {groups.get(name, frozenset([name])) for name in names}))


def history(engine: Engine, names: list[str]) -> list[Link]:
    """Every result that one kiosk made under those names, oldest first."""
    rows = engine.batch(f"{_LINKS} ORDER BY epoch, seq, position", ["TEXT"], [[name] for name in names])
    return in_order([Link(*row) for row in rows])


def by_visit(engine: Engine, wanted: Iterable[Sequence[Any]], now: float) -> Iterator[list[int]]:
    """The positions of the `wanted` rows, each a position and a device: a visit at a time, in their order.

    Reviews come last in their visit. The sorting is done in a temporary database, so that memory does not
    grow with the results, but for those of one kiosk that has been restored or has had a new card.
    """
    try:
        with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as scratch:
            scratch.executescript(_SCRATCH_TABLES)
            scratch.executemany("INSERT OR IGNORE INTO wanted VALUES (?, ?)", wanted)
            for names in kiosks(
                engine, (name for (name,) in scratch.execute("SELECT DISTINCT device FROM wanted"))
            ):
                try:
                    with contextlib.closing(_newest_first(engine, names)) as links:
                        _note_history(scratch, links, now)
                except _BranchError:
                    _note_history(scratch, reversed(history(engine, names)), now)
                scratch.executemany("INSERT INTO timed VALUES (?, ?, ?, ?)", _timed(scratch))
            # Equal times stay in the order of their history.
            scratch.execute(
                "INSERT INTO ranked SELECT position, visit FROM timed ORDER BY review, time, rowid"
            )
            rows = scratch.execute(
                "SELECT min(rowid) OVER (PARTITION BY visit) AS began, position FROM ranked"
                " ORDER BY began, rowid"
            )
            for _, visit in itertools.groupby(rows, itemgetter(0)):
                yield [position for _, position in visit]
    except sqlite3.Error as error:
        raise DatabaseError(f"the results cannot be sorted in a temporary file: {error}") from error


def _newest_first(engine: Engine, names: list[str]) -> Generator[Link, None, None]:
    """Streams a kiosk's history, or raises `_BranchError` part of the way."""
    query = _LINKS.format(rows=engine.unpack("TEXT")) + " ORDER BY epoch DESC, seq DESC"
    later = None
    for row in engine.stream(query, rows=json.dumps([[name] for name in names])):
        link = Link(*row)
        if later and not follows(later, link):
            raise _BranchError
        yield (later := link)


def _note_history(scratch: sqlite3.Connection, newest_first: Iterable[Link], now: float) -> None:
    """Gives each result that is not erased its own time if that is possible, and the latest that is."""

    def rows() -> Iterator[tuple[object, ...]]:
        next_made = now + CLOCKS_AGREE_S
        for link in newest_first:
            if link.made is not None and link.received is not None:
                latest = min(link.received, next_made)
                ahead = link.made > max(link.received + CLOCKS_AGREE_S, next_made)
                made = link.made if link.trusted else latest if ahead else min(link.made, next_made)
                next_made = link.made if link.trusted else next_made
                place = link.position, link.visit or link.position, int(link.kind == "review")
                yield *place, made, latest, link.trusted or link.entered, link.entered and link.made

    scratch.execute("DELETE FROM history")
    scratch.executemany("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?)", rows())


def _timed(scratch: sqlite3.Connection) -> Iterator[tuple[object, ...]]:
    """The wanted results of the noted history, with a time that never falls along it.

    A result that was entered later keeps the date that it was given.
    """
    floor = -math.inf
    query = "SELECT *, position IN (SELECT position FROM wanted) FROM history ORDER BY rowid DESC"
    for position, visit, review, made, latest, is_fixed, entered, is_wanted in scratch.execute(query):
        floor = max(floor, made if made >= floor or is_fixed else latest)
        if is_wanted:
            yield position, visit, review, entered or floor
