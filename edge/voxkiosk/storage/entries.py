"""Stores what does not come from the microphone, from any thread or process, beside the daemon or not.

Such a record has `entered` set. It is published, erased, backed up and expired like any other.
"""

import contextlib
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from voxkiosk import __version__
from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.hardware import host
from voxkiosk.records import Record, Result, VisitEnd, kind_of
from voxkiosk.storage.archive import Selection
from voxkiosk.storage.outbox import Outbox
from voxkiosk.storage.pseudonyms import canonical, site_key
from voxkiosk.storage.state_dir import as_owner_of
from voxkiosk.storage.store import FILE_NAME, NothingStoredError, Store, StoreError

VISIT_FIELDS = {"visit", "pack", "person", "lesson", "language", "age"}
"""Those that every record of a visit shares."""


class AlreadyStoredError(StoreError):
    def __init__(self, earlier: Record) -> None:
        super().__init__(f"visit {earlier.visit} holds that already")
        self.earlier = earlier


def amend(config: Config, visit: str, result: Result) -> Record:
    """Adds a review to a stored visit."""
    with _writing(config) as store:
        if first := next(store.select(Selection(visit=visit)), None):
            shared = first.record.model_dump(include=VISIT_FIELDS)
            return _enter(store, config, result, person_id=first.person_id, **shared)
    raise NothingStoredError("the database holds no result of that visit")


def add_visit(
    config: Config,
    person_id: str,
    results: Sequence[Result],
    *,
    time: datetime,
    pack: str,
    versions: Mapping[str, str],
    repeats: Callable[[Record], bool] = lambda record: False,
    **fields: Any,
) -> list[Record]:
    """Stores the results as one complete visit at `time`. `fields` are further ones of `Record`.

    Nothing is stored if `repeats` holds for one of the person's records of that pack.
    """
    with _writing(config) as store:
        for row in store.select(Selection(person=canonical(person_id), pack=pack)):
            if repeats(row.record):
                raise AlreadyStoredError(row.record)
        fields |= {"person_id": person_id.strip(), "person": site_key(config).pseudonym(person_id)}
        fields |= {"visit": str(uuid.uuid4()), "time": time, "pack": pack, "versions": versions}
        fields["clock_synced"] = True  # `time` does not come from this kiosk's clock
        return [_enter(store, config, own, **fields) for own in (*results, VisitEnd(outcome="complete"))]


def _enter(store: Store, config: Config, result: Result, **fields: Any) -> Record:
    now = datetime.fromtimestamp(time.time(), UTC)
    own: dict[str, Any] = {
        "device": device_name(config.device),
        "time": now,
        "entered": now,
        "versions": {"voxkiosk": __version__},
    }
    record = store.append(kind=kind_of(result), result=result, **own | fields)
    assert record, "an erased visit has no rows, and a new one a new id"
    return record


@contextlib.contextmanager
def _writing(config: Config) -> Iterator[Store]:
    config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = config.state_dir / FILE_NAME
    if not path.exists():
        outbox = Outbox(config.state_dir, host.hardware_id())
        with as_owner_of(config.state_dir), contextlib.closing(outbox):
            outbox.use(Store.numbers)
    with contextlib.closing(Store(path)) as store, store.transaction():
        yield store
