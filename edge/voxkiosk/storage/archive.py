"""Stored results as reports, exports and erasing see them, on a kiosk or on a collector."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Protocol

from voxkiosk.errors import VoxkioskError
from voxkiosk.records import Record

DAY_S = 86400


class StillReadError(VoxkioskError):
    """Erased rows cannot be overwritten yet, because another program has a read transaction open."""

    def __init__(self, database: object) -> None:
        super().__init__(
            f"another program is reading {database}, so its files still hold what was erased; "
            "close that program, and erase again"
        )


@dataclass(frozen=True)
class Row:
    position: int
    """The archive's own key for the row."""
    parsed: Record | None
    """The record, if `text` has been parsed already."""
    text: str
    """The record's JSON as it was stored, with any fields that only a later release knows."""
    public_text: str
    """The same without its device-only fields, as the release that wrote the row marked them."""
    person_id: str | None = None
    """The id as it was scanned or typed. Only a kiosk has it."""

    @cached_property
    def record(self) -> Record:
        """Parsed on first use, since an export needs only one of the two texts, or neither."""
        return self.parsed or Record.model_validate_json(self.text)


@dataclass(frozen=True)
class Selection:
    """The visits whose first record matches every field that is given."""

    person: str | None = None
    """A pseudonym or, on a kiosk, also an id in its `canonical` form."""
    visit: str | None = None
    device: str | None = None
    pack: str | None = None
    since: datetime | None = None
    """With a time zone, as is `until`. Both are compared with `Record.time`."""
    until: datetime | None = None
    """The first moment that is left out."""
    alert: bool = False
    """Only the visits in which some result has its `alert` set."""

    def covers(self, time: datetime) -> bool:
        return not (self.since and time < self.since) and not (self.until and time >= self.until)


@dataclass(frozen=True)
class ErasedResults:
    visits: Sequence[str | None]
    """The visit of each result."""
    pseudonyms: Sequence[str]
    set_aside: int = 0
    """How many of a collector's set-aside messages were erased too."""


def withheld(rows: Iterable[Row], *, ids: bool, transcripts: bool) -> Iterator[Row]:
    """The rows without what was not asked for. `transcripts` stands for every device-only field."""
    for row in rows:
        text = row.text if transcripts else row.public_text
        parsed = row.parsed if text == row.text else None
        yield Row(row.position, parsed, text, row.public_text, row.person_id if ids else None)


class Archive(Protocol):
    """One connection. Every method raises a `VoxkioskError` for a fault of the database."""

    def select(self, selection: Selection) -> Iterator[Row]:
        """Streams whole visits in the order in which they took place, whatever the clocks said.

        A visit's rows are adjacent, with its reviews last. No transaction stays open between rows.
        """

    def erase(self, selection: Selection) -> ErasedResults:
        """Erases the selection's visit or person, and any result of those visits that comes later.

        Their numbers stay, so that there is no gap. Call `scrub` afterwards.
        """

    def scrub(self) -> None:
        """Overwrites the earlier copies of erased rows in its files, or raises `StillReadError`."""

    def present_time(self) -> float | None:
        """The Unix time by which to expire results on request. None if only running time can count."""

    def expire(self, age_s: float, now: float | None) -> int:
        """Deletes the visits that are surely older than `age_s` at the Unix time `now`. Counts the rows."""

    def close(self) -> None: ...
