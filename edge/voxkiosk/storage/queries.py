"""Finds visits in a kiosk's store, and gives each whole and in order."""

import itertools
import json
import time
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter

from voxkiosk.storage.archive import DAY_S, Row, Selection
from voxkiosk.storage.connection import StoreConnection

CLOCK_JUMP_S = DAY_S  # a synchronised clock that has moved further than running time explains is in doubt
_PAGE_VISITS = 25
_UNIX_TIME = f"(julianday(json_extract(record, '$.time')) - 2440587.5) * {DAY_S}"  # to a millisecond


class VisitQueries(StoreConnection):
    def select(self, selection: Selection) -> Iterator[Row]:
        since, until = selection.since, selection.until
        alerts = "SELECT visit FROM result WHERE json_extract(record, '$.result.alert')"
        tests = {
            "? IN (person_id, person)": selection.person,
            "visit = ?": selection.visit,
            f"{_UNIX_TIME} >= ? - 1": since and since.timestamp(),
            f"{_UNIX_TIME} < ? + 1": until and until.timestamp(),
            "json_extract(record, '$.device') = ?": selection.device,
            "json_extract(record, '$.pack') = ?": selection.pack,
            f"? AND visit IN ({alerts})": selection.alert or None,
        }
        for rows in self._visits({test: value for test, value in tests.items() if value is not None}):
            if selection.covers(rows[0].record.time):
                yield from rows

    def misdated(self, since: datetime, until: datetime, now: float) -> Iterator[Row]:
        """The visits that a wrong clock dated outside that period, and that may be from it."""
        tests: dict[str, object] = {
            "coalesce(dated >= ?, 1)": since.timestamp(),
            "(SELECT run_s FROM state) - run_s <= ?": now - since.timestamp(),
            f"({_UNIX_TIME} < ? + 1 OR {_UNIX_TIME} >= {until.timestamp()} - 1)": since.timestamp(),
        }
        for rows in self._visits(tests):
            if not (rows[0].record.entered or since <= rows[0].record.time < until):
                yield from rows

    def _visits(self, tests: dict[str, object]) -> Iterator[list[Row]]:
        """Each page is a read of its own, since a long one would keep erased rows in the log."""
        starts = self._first_positions(tests)
        for start in range(0, len(starts), _PAGE_VISITS):
            page = self.run(
                "SELECT page.key AS place, result.* FROM json_each(?) page"
                " JOIN result first ON first.position = page.value"
                " JOIN result ON result.visit = first.visit OR result.position = first.position"
                " ORDER BY place, result.position",
                json.dumps(starts[start : start + _PAGE_VISITS]),
            )
            for _, stored in itertools.groupby(page, itemgetter("place")):
                rows = list(map(self._checked, stored))
                if rows[0].record.kind not in ("erased", "erasure", "review"):
                    yield rows

    def _first_positions(self, tests: dict[str, object]) -> list[int]:
        """Of the visits that pass. Those that were entered later take their places by their dates."""
        is_first = "NOT EXISTS (SELECT 1 FROM result WHERE visit = r.visit AND position < r.position)"
        query = (
            f"SELECT coalesce({_UNIX_TIME}, 0), position, json_extract(record, '$.entered') FROM result r"
            f" WHERE {' AND '.join([*tests, is_first])} ORDER BY position"
        )
        entries, live = list[tuple[float, int]](), list[tuple[float, int]]()
        future = time.time() + CLOCK_JUMP_S
        for began, position, entered in self._stream(query, *tests.values()):
            (entries if entered else live).append((began, position))
        if entries:  # which are sorted in among times that never fall and are never in the future
            sane = [began for began, _ in live if began < future] or [future]
            times = itertools.accumulate((began if began < future else sane[0] for began, _ in live), max)
            live = sorted([*entries, *zip(times, (position for _, position in live), strict=True)])
        return [position for _, position in live]
