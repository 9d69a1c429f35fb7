"""Reads the visits that a `Selection` covers from a collector's database, each whole and in order."""

import itertools
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from voxkiosk.fleet.collector import ordering
from voxkiosk.fleet.collector.engines import DatabaseError, Engine
from voxkiosk.records import Record
from voxkiosk.settings_file import first_fault
from voxkiosk.storage.archive import Row, Selection

_PAGE_VISITS = 100


def select(engine: Engine, selection: Selection) -> Iterator[Row]:
    """The rows are read a page at a time."""
    visits = ordering.by_visit(engine, _candidates(engine, selection), time.time())
    query = "SELECT position, record FROM result WHERE position IN ({rows}) AND record IS NOT NULL"
    while page := list(itertools.islice(visits, _PAGE_VISITS)):
        found = engine.batch(query, ["BIGINT"], [[position] for visit in page for position in visit])
        texts = {row[0]: row[1] for row in found}
        for visit in page:
            rows = [_row(engine, position, texts[position]) for position in visit if position in texts]
            first = rows[0].record if rows else None
            if first and first.kind not in ("erasure", "review") and selection.covers(first.time):
                yield from rows


def _candidates(engine: Engine, selection: Selection) -> Iterator[Sequence[Any]]:
    """The position and the device of each row of the visits in which some row matches."""
    tests = {name: f"{name} = :{name}" for name in ("person", "visit", "pack", "alert")}
    tests |= {
        "device": ":device IN (device, sender)",
        "since": "made >= :since",
        "until": "made < :until",
    }
    given = {name: getattr(selection, name) for name in tests} | {"alert": int(selection.alert) or None}
    values = {
        name: value.timestamp() if isinstance(value, datetime) else value
        for name, value in given.items()
        if value is not None
    }
    where = " AND ".join(["record IS NOT NULL", *(tests[name] for name in values)])
    query = f"SELECT position, device FROM result WHERE {where}"
    if values:
        whole = f"SELECT position, device FROM result WHERE visit IN (SELECT visit FROM result WHERE {where})"
        query = f"{whole} UNION ALL {query} AND visit IS NULL"
    return engine.stream(query, **values)


def _row(engine: Engine, position: int, text: str) -> Row:
    try:
        return Row(position, Record.model_validate_json(text), text, text)
    except ValidationError as error:
        raise DatabaseError(f"{engine.name}: row {position} is damaged: {first_fault(error)}") from error
