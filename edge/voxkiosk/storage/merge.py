"""Joins stores into one, as a restore does with a backup and the kiosk's present store."""

import time
from collections.abc import Sequence
from dataclasses import replace

from voxkiosk.storage.archive import Row
from voxkiosk.storage.chain import Link, in_order
from voxkiosk.storage.pseudonyms import SiteKey, digest
from voxkiosk.storage.store import Store


def merge(target: Store, sources: Sequence[Store], board: str, key: SiteKey) -> None:
    """Fills an empty store with each result once, in order, and begins an epoch. Give the oldest first.

    Whatever was erased in one source is erased in the others' results too.
    """
    links: dict[str, Link] = {}
    places: dict[str, tuple[Store, int]] = {}
    delivered, now = set[str](), time.time()
    for source in sources:
        waiting = source.next_undelivered()
        for row in source.rows():
            record = row.record
            if not waiting or row.position < waiting.position:
                delivered.add(record.id)
            if record.id not in places or record.kind == "erased":
                places[record.id] = source, row.position
            made = record.time.timestamp()
            trusted = record.clock_synced and not record.entered and made <= now
            about = record.epoch, record.seq, record.id, record.previous, record.visit, record.kind
            links.setdefault(record.id, Link(len(links), *about, made, now, trusted, bool(record.entered)))
    erasures = {id: person for source in sources for id, person in source.erased_people().items()}
    unknown = {s: {erasures[id] for id in erasures.keys() - s.erased_people().keys()} for s in sources}
    with target.transaction():
        for source in sources:
            target.copy_erasures(source)
        clocks = [clock for source in sources for (clock,) in source.run("SELECT clock FROM state") if clock]
        target.run("UPDATE state SET clock = ?", max(clocks, default=None))
        to_erase, mark = [], 0
        ordered = in_order(sorted(links.values(), key=lambda link: (link.epoch, link.seq, link.position)))
        for position, link in enumerate(ordered, 1):
            source, place = places[link.id]
            row = source.row(place)
            target.insert(_under_key(row, key), source.age_of(place))
            if target.is_erased(link.visit) or digest(row.record.person or "") in unknown[source]:
                to_erase.append(position)
            if mark == position - 1 and link.id in delivered:
                mark = position
        target.move_mark(mark)
        target.claim(board)
        target.erase_rows([target.row(position) for position in to_erase])


def _under_key(row: Row, key: SiteKey) -> Row:
    """A new card makes a key of its own, under which a person's visits would be a stranger's."""
    old = row.record.person
    if not (old and row.person_id) or (new := key.pseudonym(row.person_id)) == old:
        return row
    text, public_text = row.text.replace(old, new), row.public_text.replace(old, new)
    return replace(row, parsed=None, text=text, public_text=public_text)
