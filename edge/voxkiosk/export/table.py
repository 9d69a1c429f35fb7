"""CSV that a spreadsheet opens safely: one line for each result, or for each graded file."""

import csv
import functools
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

from voxkiosk.marks import marks
from voxkiosk.presentation import presentation_of, presentations
from voxkiosk.records import UnknownResult
from voxkiosk.spreadsheet import text_cell
from voxkiosk.storage.visits import StoredVisit, local
from voxkiosk.voice.quantities import QUANTITIES
from voxkiosk.voice.result import Assessment, Rejection

Cell = str | float | bool | datetime | None
Cells = Mapping[str, Cell]

VOICE_COLUMNS = ("status", *QUANTITIES, "reason", "message")
_SHARED = ("prompt", "status", "reason", "message", "alert")  # of any result that has them
_ORIGIN = (
    "time",
    "clock_synced",
    "device",
    "pack",
    "lesson",
    "language",
    "visit",
    "microphone",
    "epoch",
    "seq",
    "id",
)
_OF_RECORD = ("person", "kind", *_ORIGIN)
_record_cells = attrgetter(*_OF_RECORD)


def lines(columns: Sequence[str], rows: Iterable[Cells], *, decimal_comma: bool = False) -> Iterator[str]:
    """The header begins with the mark without which Excel does not read UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=";" if decimal_comma else ",")
    writer.writerow(columns)
    yield "\ufeff" + buffer.getvalue()
    places = {column: place for place, column in enumerate(columns)}
    formats: dict[type, Callable[[Any], str]] = {
        str: functools.lru_cache(256)(text_cell),  # most texts repeat from row to row
        bool: ("FALSE", "TRUE").__getitem__,
        datetime: lambda time: time.isoformat(" " if time.tzinfo is None else "T", "seconds"),
        float: (lambda number: str(number).replace(".", ",")) if decimal_comma else str,
        int: str,
    }
    for row in rows:
        cells = [""] * len(columns)
        for column, value in row.items():
            if value is not None and column in places:
                write = formats.get(type(value)) or formats[float if isinstance(value, float) else str]
                cells[places[column]] = write(value)
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(cells)
        yield buffer.getvalue()


def graded_lines(graded: Iterable[tuple[str, Assessment | Rejection | str]]) -> Iterator[str]:
    """For files, each with its result or with why it could not be read."""
    rows = (
        {"file": name, **({"status": "error", "message": own} if isinstance(own, str) else result_cells(own))}
        for name, own in graded
    )
    return lines(("file", *VOICE_COLUMNS), rows)


def result_columns(*, ids: bool, transcripts: bool) -> list[str]:
    """A column that several types of result have stands once."""
    columns = ["local_time", *["person_id"] * ids, "person", "kind", "question"]
    for presentation in presentations().values():
        columns += [detail.code for detail in presentation.details if transcripts or not detail.private]
        columns += [quantity.code for quantity in presentation.quantities]
    return list(dict.fromkeys([*columns, *_SHARED, "right", "out_of", "json", *_ORIGIN, "versions"]))


def result_cells(result: object) -> dict[str, Cell]:
    kind: type = type(result)
    cells: dict[str, Cell] = {name: getattr(result, name) for name in _shared_of(kind)}
    if presentation := presentation_of(result):
        cells |= {detail.code: detail.of(result) for detail in presentation.details}
        cells |= {quantity.code: quantity.of(result) for quantity in presentation.quantities}
    elif isinstance(result, UnknownResult):
        cells = {"json": result.model_dump_json()}
    return cells


@functools.cache
def _shared_of(shape: Any) -> list[str]:
    """Asking a pydantic model for an attribute that it lacks is slow."""
    fields = getattr(shape, "model_fields", ())
    return [name for name in ("question", *_SHARED) if name in fields or hasattr(shape, name)]


def visit_rows(visit: StoredVisit) -> Iterator[Cells]:
    """A lesson's score is in the row that ends its visit."""
    end = visit.end
    for record in visit.records:
        cells = result_cells(record.result)
        cells.update(zip(_OF_RECORD, _record_cells(record), strict=True))
        cells["local_time"] = local(record.time).replace(tzinfo=None)  # a spreadsheet knows no zones
        cells["person_id"] = visit.person_id
        cells["versions"] = " ".join(f"{name}={version}" for name, version in record.versions.items())
        if record.result is end and (score := marks(each.result for each in visit.records)).total:
            cells |= {"right": score.right, "out_of": score.total}
        yield cells
