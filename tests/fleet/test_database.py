import contextlib
import csv
import json
import sqlite3
import stat
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rigs import until
from rigs.fleet import opened_database, voxkiosk
from rigs.kiosks import result, result_id
from rigs.records import KEY

from voxkiosk.fleet.collector import arrivals
from voxkiosk.fleet.collector.arrivals import judge
from voxkiosk.fleet.collector.database import open_database
from voxkiosk.fleet.collector.engines import DatabaseError
from voxkiosk.fleet.collector.leader_election import LeaderElection
from voxkiosk.fleet.collector.retention import advance_clock
from voxkiosk.records import Record
from voxkiosk.storage.archive import DAY_S, Selection
from voxkiosk.storage.erasure import erase
from voxkiosk.storage.store import Store

MADE = datetime.fromisoformat(json.loads(result("k0", 1))["time"])
NOW = MADE.timestamp() + 60


def store(database, *payloads, device="k0", now=NOW):
    return database.store([judge(device, payload) for payload in payloads], now)


def held(database, **selection):
    return [(row.record.device, row.record.seq) for row in database.select(Selection(**selection))]


def erased(seq):
    return Record.model_validate_json(result("k0", seq)).erased().public_json().encode()


def test_a_repeat_is_stored_once_within_a_batch_and_across_batches(database):
    assert store(database, result("k0", 2), result("k0", 1), result("k0", 2)) == 2
    assert store(database, result("k0", 1), result("k0", 3)) == 1
    assert held(database) == [("k0", 1), ("k0", 2), ("k0", 3)]


def test_ordering_takes_constant_memory_and_linear_work(database, monkeypatch):
    def counting(*arguments, connect=sqlite3.connect, **options):
        scratch = connect(*arguments, **options)
        scratch.set_progress_handler(lambda: steps.append(None), 10_000)
        return scratch

    def cost_to_the_first_row(seqs):
        store(database, *(result("k0", seq) for seq in seqs))
        steps.clear()
        tracemalloc.start()
        with contextlib.closing(database.select(Selection())) as rows:
            assert next(rows).record.seq == 1
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, len(steps)

    steps = []
    monkeypatch.setattr(sqlite3, "connect", counting)
    (peak, work), (later_peak, later_work) = map(cost_to_the_first_row, (range(1, 1001), range(1001, 4001)))
    assert later_peak < 1.5 * peak and 0 < later_work < 7 * work


def test_both_results_of_a_repeated_number_are_kept(database):
    assert store(database, result("k0", 1), result("k0", 1, life=1)) == 2


def test_a_device_cannot_block_or_erase_another_devices_result_through_its_id(database):
    store(database, result("k1", 1, id=result_id("k0", 1)), device="k1")
    store(database, result("k0", 1))
    store(database, result("k1", 1, id=result_id("k0", 1), kind="erased", result=None), device="k1")
    assert held(database) == [("k0", 1)]


def test_fields_of_a_newer_kiosk_are_kept(database):
    payload = result("k0", 1, humidity=0.4, note="a \0 and é")
    store(database, payload)
    assert database.engine.run("SELECT record FROM result")[0][0] == payload.decode()


MALFORMED = {
    b"": "Invalid JSON",
    b"\xff\x00{": "Invalid JSON",
    b"[" * 5000: "Invalid JSON",
    b"[1]": "should be an object",
    b" " * 100_000: "larger than 64 kB",
    result("k1", 2): "poses as 'k1'",
    result("k0", 3).replace(b'"seq": 3', b'"seq": 1' + b"0" * 30): "seq: too large",
    result("k0", 4, id="a\0b"): "id: not 1 to 100",
    result("k0", 5, visit="v" * 5000): "visit: not 1 to 100",
    result("k0", 6, pack="\0"): "pack: holds a NUL",
    result("k0", 7, epoch="\0"): "epoch: not 1 to 100",
    result("k0", 8, person="\ud800"): "Invalid JSON",
    result("k0", 9, result=None): "does not fit the kind",
    result("k0", 10, format=2): "format",
    result("k0", 11, time="yesterday"): "time",
}


def test_malformed_messages_are_set_aside_once_and_their_batch_is_stored(database):
    for _ in range(2):
        store(database, *MALFORMED, result("k0", 1))
    assert held(database) == [("k0", 1)]
    reasons = {message.payload: message.reason for message in database.set_aside()}
    assert len(reasons) == len(MALFORMED)
    for payload, reason in MALFORMED.items():
        assert reason in reasons[judge("k0", payload).text]
    stream = database.streams()["k0", "e1"]
    assert stream.unrecoverable() == [(2, 2), (4, 6), (9, 11)]  # asking would bring the same again
    assert stream.missing() == [(3, 3), (7, 8)]


VALUES = st.one_of(
    st.text(st.characters(exclude_categories=())),
    st.integers(),
    st.floats(),
    st.sampled_from(
        [None, "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", 2**63, 2**53 - 1, "\\u0000"]
    ),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(sorted(json.loads(result("k0", 1)))), VALUES), max_size=10))
def test_no_value_in_any_field_stops_a_batch(database, changes):
    database.engine.run("DELETE FROM result")
    payloads = [json.dumps(json.loads(result("k0", 1)) | {name: value}).encode() for name, value in changes]
    messages = [judge("k0", payload) for payload in payloads]
    database.store([*messages, judge("k1", result("k1", 1))], NOW)
    assert ("k1", 1) in held(database)


def test_what_an_older_release_set_aside_is_stored_by_one_that_can_read_it(database, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(arrivals, "MAX_RESULT_BYTES", len(result("k0", 1)) - 1)
        store(database, result("k0", 1), b"junk")
    assert database.reconsider() == 1
    assert held(database) == [("k0", 1)]
    assert [message.payload for message in database.set_aside()] == ["junk"]
    assert database.streams()["k0", "e1"].unrecoverable() == []


def test_what_a_renamed_kiosk_made_before_is_stored_once_on_the_operators_word(database, location):
    store(database, result("old", 1), device="old")
    store(database, result("old", 1), result("old", 2), result("k0", 3), result("other", 1, epoch="e2"))
    store(database, result("old", 4), device="k1")
    assert database.streams()["k0", "e1"].missing() == []
    done = voxkiosk("fleet", "set-aside", "--database", location, "--renamed", "old", "k0")
    assert done.stdout.startswith("Stored 2 results."), done.stderr
    assert sorted(held(database)) == [("k0", 3), ("old", 1), ("old", 2)]
    assert len(list(database.set_aside())) == 2
    assert database.streams()["k0", "e1"].unrecoverable() == []


def test_a_selection_matches_every_field_and_keeps_a_visit_together(database):
    later = "2026-04-01T00:00:00+02:00"
    store(database, result("k1", 1, pack="other", time=later), device="k1")
    store(database, *(result("k0", seq) for seq in (10, 2, 6, 1)))
    first = next(iter(list(database.select(Selection())))).record
    assert held(database) == [("k0", 1), ("k0", 2), ("k0", 6), ("k0", 10), ("k1", 1)]
    assert held(database, person=first.person) == held(database, visit=first.visit) == [("k0", 1), ("k0", 2)]
    assert held(database, pack="other") == held(database, device="k1") == [("k1", 1)]
    assert held(database, since=datetime(2026, 3, 31, 22, tzinfo=UTC)) == [("k1", 1)]
    assert held(database, until=MADE) == held(database, device="k1", pack="clinic") == []
    assert held(database, person="' OR 1=1 --") == []


def test_a_selection_that_is_closed_early_leaves_the_connection_usable(database):
    store(database, *(result("k0", seq) for seq in range(1, 1201)))
    with contextlib.closing(database.select(Selection())) as rows:
        first = next(rows)
    database.erase(Selection(visit=first.record.visit))
    assert len(held(database)) == 1195


def test_an_erased_result_does_not_come_back_and_leaves_no_gap(database, location):
    store(database, result("k0", 1), result("k0", 2), result("k0", 3, format=2), result("k0", 6))
    person = json.loads(result("k0", 1))["person"]
    erase(database, None, Selection(person=person))
    store(database, *(result("k0", seq) for seq in (1, 2, 4, 5)))  # 4 and 5 are late, and of the same visit
    assert held(database) == [("k0", 6)]
    assert list(database.set_aside()) == []
    assert database.streams()["k0", "e1"].missing() == []
    assert person not in repr(database.engine.run("SELECT * FROM result"))
    if "://" not in location:
        assert not any(person.encode() in file.read_bytes() for file in Path(location).parent.iterdir())


@pytest.mark.parametrize("field", ["person", "visit"])
def test_someone_who_is_only_in_set_aside_messages_is_erased_for_good(database, field):
    renamed, other = [result("old", seq) for seq in (1, 2, 3)], result("old", 6)
    store(database, *renamed[:2], other)
    mark = json.loads(renamed[0])[field]
    assert database.erase(Selection(visit="answer")).set_aside == 0  # a word that each of them holds
    assert database.erase(Selection(**{field: mark})).set_aside == 2
    store(database, *renamed)  # a resend, with a late one of the same visit
    assert [message.payload for message in database.set_aside()] == [other.decode()]
    assert database.reconsider({"k0": "old"}) == 1 and held(database) == [("old", 6)]


def test_an_erased_or_expired_message_with_no_visit_is_not_set_aside_again(database):
    erased, expired = b'{"who": "p-1", "cut', b"junk"
    store(database, erased, expired)
    assert database.erase(Selection(person="p-1")).set_aside == 1
    advance_clock(database.engine, 0, NOW, [NOW])
    database.expire(DAY_S, NOW + 2 * DAY_S)
    assert database.clear_set_aside() == 0
    store(database, erased, expired, now=NOW + 2 * DAY_S)
    assert list(database.set_aside()) == []


def test_an_erased_record_from_the_kiosk_erases_the_copy_whichever_comes_first(database):
    store(database, result("k0", 1), erased(2))
    store(database, erased(1), result("k0", 2), result("k0", 3), erased(3), result("k0", 4))
    assert held(database) == [("k0", 4)]
    assert database.streams()["k0", "e1"].missing() == []


def test_an_expired_result_does_not_come_back_and_an_unset_clock_expires_nothing(database):
    payloads = [result("k0", 1), result("k0", 2, visit="v2", clock_synced=False, time="1970-01-01T00:00:00Z")]
    arrived = NOW + 40 * DAY_S
    store(database, *payloads, b"junk", now=arrived)
    advance_clock(database.engine, 0, arrived, [arrived])
    assert database.expire(30 * DAY_S, arrived) == 1
    store(database, *payloads, now=arrived)
    assert held(database) == [("k0", 2)]
    assert database.expire(30 * DAY_S, arrived + 31 * DAY_S) == 1
    assert held(database) == list(database.set_aside()) == database.streams()["k0", "e1"].missing() == []


def test_export_report_and_erase_work_on_a_collectors_database(database, location, tmp_path):
    person = KEY.pseudonym("AB-1")
    store(database, *(result("k0", seq, **{"person": person} if seq <= 5 else {}) for seq in range(1, 11)))
    (tmp_path / "site.key").write_bytes(KEY.key)
    source = ["--database", location, "--site-key", tmp_path / "site.key"]

    def exported():
        done = voxkiosk("export", *source, "--format", "csv", "-o", "-")
        assert done.returncode == 0, done.stderr
        return [row["person"] for row in csv.DictReader(done.stdout.removeprefix("\ufeff").splitlines())]

    before = exported()
    assert person in before
    report = voxkiosk("report", *source, "--person", "ab-1", "-o", "-")
    assert report.returncode == 0 and "<html" in report.stdout, report.stderr
    done = voxkiosk("erase", *source, "AB-1")
    assert done.returncode == 0 and "5 results" in done.stdout, done.stderr
    assert exported() == [other for other in before if other != person] != []
    store(database, result("renamed", 1, person=KEY.pseudonym("AB-2")))
    assert "Erased 1 set-aside messages" in voxkiosk("erase", *source, "AB-2").stdout


def test_collectors_take_the_lowest_free_number_and_one_of_them_leads(postgres):
    url = postgres.new_database()
    with opened_database(url, create=True) as first, opened_database(url) as second:
        elections = [LeaderElection(database.engine) for database in (first, second)]
        assert [(election.member, election.lead(), election.take_abandoned()) for election in elections] == [
            (1, True, None),
            (2, False, None),
        ]
        first.close()
        until(elections[1].lead, "the lead to pass")
        assert until(elections[1].take_abandoned, "the number to be free") == 1


def test_a_later_format_is_refused(database, location):
    database.engine.run("UPDATE fleet SET format = 99")
    with (
        pytest.raises(DatabaseError, match="has format 99; this release reads up to"),
        opened_database(location),
    ):
        pass


def test_a_new_file_is_private_and_a_kiosks_store_is_left_alone(tmp_path):
    open_database(tmp_path / "fleet.db", create=True).close()
    assert stat.S_IMODE((tmp_path / "fleet.db").stat().st_mode) == 0o600
    Store(tmp_path / "results.db").close()
    with pytest.raises(DatabaseError, match="no collector's database"):
        open_database(tmp_path / "results.db", create=True)
    with contextlib.closing(sqlite3.connect(tmp_path / "results.db")) as raw:
        assert not raw.execute("SELECT 1 FROM sqlite_master WHERE name = 'fleet'").fetchall()


def test_a_wrong_url_is_named_without_its_password(postgres):
    url = postgres.new_database()
    latin = postgres.new_database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    for wrong, cause in {
        url.replace("@", ":hunter2@"): "password authentication failed",
        url.replace("@", ":hunter2/x@"): "no valid port",
        url + "?sslmode=verify-full": "refuses SSL",
        url.replace("@", ":hunter2%0D@"): "control characters",
        url + "?sslrootcert=absent.pem": "no file absent.pem",
        url + "?password=hunter2": "the options are",
        url + "_absent": "does not exist",
        url: "no collector's database",
        latin: "encoding LATIN1",
        "mysql://a:hunter2@127.0.0.1/x": "not mysql://",
    }.items():
        with pytest.raises(DatabaseError, match=cause) as raised, opened_database(wrong):
            pass
        assert "hunter2" not in str(raised.value)


def test_a_missing_password_is_named(postgres, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    with pytest.raises(DatabaseError, match="needs a password: set PGPASSWORD"):
        open_database(postgres.new_database())
