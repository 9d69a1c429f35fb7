"""Removes a person, a visit or whatever is too old, from a kiosk or from a collector's database."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

from voxkiosk.config import Config
from voxkiosk.storage import recordings
from voxkiosk.storage.archive import DAY_S, Archive, Selection, StillReadError
from voxkiosk.storage.outbox import damaged_files, delete_snapshots
from voxkiosk.storage.store import NothingStoredError, Store, StoreError


@dataclass(frozen=True)
class Erased:
    results: int
    recordings: int
    visits: int
    pseudonyms: list[str]
    unsearched: list[str]
    """The damaged databases that are being kept."""
    set_aside: int


def erase(archive: Archive, kiosk: Config | None, selection: Selection) -> Erased:
    """Erases a person or a visit. One that is not found is an error: it may be mistyped."""
    if not (selection.person or selection.visit):
        raise StoreError("name the person or the visit to erase")
    done = archive.erase(selection)
    # These steps also finish an earlier call that was cut short, so they run even if nothing was found.
    removed = remove_erased_recordings(archive) if isinstance(archive, Store) else 0
    if kiosk:
        delete_snapshots(kiosk.state_dir)
    archive.scrub()
    unsearched = list(map(str, damaged_files(kiosk.state_dir))) if kiosk else []
    if not (done.visits or unsearched or done.set_aside):
        elsewhere = "; a collector may, and `erase --database` reaches it" if kiosk and kiosk.mqtt else ""
        what = "visit" if selection.visit else "person"
        raise NothingStoredError(f"the database holds no result of that {what}{elsewhere}")
    visits = len(set(done.visits) - {None})
    return Erased(len(done.visits), removed, visits, list(done.pseudonyms), unsearched, done.set_aside)


def erase_again(store: Store, visits: Collection[str]) -> int:
    """Repeats an erasure that a restore has undone, and counts the results."""
    if count := store.erase_visits(visits):
        remove_erased_recordings(store)
        with contextlib.suppress(StillReadError):  # the next checkpoint overwrites them
            store.scrub()
    return count


def remove_erased_recordings(store: Store) -> int:
    return recordings.remove(store.path.parent, store.erased_visits())


def expire(archive: Archive, kiosk: Config | None, days: float) -> int:
    """Deletes older results, and counts them. A kiosk keeps those that its broker has yet to get."""
    if kiosk and isinstance(archive, Store):
        return archive.expire(days * DAY_S, archive.present_time(), delivered_only=bool(kiosk.mqtt))
    return archive.expire(days * DAY_S, archive.present_time())
