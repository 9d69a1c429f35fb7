"""A card is lost after an erasure, and its older backup is restored."""

import contextlib
import json
import shutil
import time
import uuid
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from rigs import until
from rigs.daemon import Daemon
from rigs.fleet import query
from rigs.kiosks import result
from rigs.records import answer, visit

from voxkiosk.fleet.collector.arrivals import judge
from voxkiosk.fleet.collector.lost_erasures import COMMANDS_A_HEALTH, LostErasures
from voxkiosk.mqtt.messages import MAX_ERASED_VISITS
from voxkiosk.mqtt.uplink import MAX_COMMAND_BYTES
from voxkiosk.storage.archive import Selection
from voxkiosk.storage.store import FILE_NAME, Store


def test_the_collector_erases_again_whom_a_restore_brought_back(fleet, tmp_path):
    database = tmp_path / "fleet.db"
    fleet.collector(database).ready()
    daemon = Daemon(tmp_path / "kiosk", start="auto", mqtt__port=fleet.broker.port, mqtt__username="k1")
    shutil.copytree(fleet.enrolment / "devices/k1/credentials", daemon.folder / "credentials")
    daemon.state.mkdir()
    with contextlib.closing(Store(daemon.state / FILE_NAME)) as store:
        store.claim("lost board")
        erased, kept = (visit(store, person, answer()) for person in "ab")
    shutil.copytree(daemon.state, backup := tmp_path / "backup")
    with contextlib.closing(Store(daemon.state / FILE_NAME)) as store:
        store.erase(Selection(person="a"))
    with daemon.start():
        until(lambda: query(str(database), "SELECT 1 FROM result WHERE kind = 'erasure'"), "the erasure")
    shutil.rmtree(daemon.state)
    backup.rename(daemon.state)
    assert erased in {record.visit for record in daemon.stored()}
    with daemon.start():
        until(lambda: {record.visit for record in daemon.stored()} == {None, kept}, "the second erasure")


def test_erasures_are_sent_only_while_they_are_lost_and_a_few_at_a_time(database):
    erased_at, erasures = datetime.now(UTC), LostErasures()
    visits = [str(uuid.uuid4()) for _ in range(COMMANDS_A_HEALTH * MAX_ERASED_VISITS + 1)]
    for seq, start in enumerate(range(0, len(visits), 500), 1):
        fields = {"kind": "erasure", "visit": None, "result": {"visits": visits[start : start + 500]}}
        database.store([judge("k0", result("k0", seq, time=erased_at.isoformat(), **fields))], time.time())

    def sent(count, after_s):
        health = SimpleNamespace(erased_visits=count, time=erased_at + timedelta(seconds=after_s))
        device = SimpleNamespace(name="k0", status=SimpleNamespace(state="online"), health=health)
        commands = [text for _, text in erasures.round(database, SimpleNamespace(devices=lambda: [device]))]
        assert len(commands) <= COMMANDS_A_HEALTH and all(len(text) < MAX_COMMAND_BYTES for text in commands)
        return [visit for text in commands for visit in json.loads(text)["visits"]]

    assert not sent(0, after_s=-1), "that health is older than the erasure"
    assert not sent(len(visits), after_s=1)
    assert not sent(None, after_s=2), "release 0.2.0 gives no count"
    first = sent(0, after_s=3)
    assert not sent(0, after_s=3)
    assert sorted(first + sent(len(first), after_s=4)) == sorted(visits)
