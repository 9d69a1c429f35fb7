"""`voxkiosk fleet collect` as a process, between Mosquitto and a database."""

import json
import resource
import signal

import pytest
from rigs import until
from rigs.daemon import Daemon, clip
from rigs.fleet import Fleet, opened_database, query, stored_ids, voxkiosk
from rigs.kiosks import result
from rigs.upheaval import upheaval


@pytest.fixture
def file(tmp_path):
    return tmp_path / "fleet.db"


def await_all(location, kiosks):
    until(lambda: stored_ids(location) == kiosks.ids(), "every result, once")


def gaps(location):
    return [
        line.split("\t") for line in voxkiosk("fleet", "gaps", "--database", location).stdout.splitlines()
    ]


def await_rounds(fleet, kiosks, location):
    """Until the collector has found, asked for and stored a result that is held back from it now."""
    kiosk = kiosks[fleet.names[-1]]
    kiosks.set(kiosk.name, seq=kiosk.seq + 1, delivered=kiosk.seq + 1)
    until(lambda: kiosk.ids()[-1] in stored_ids(location), "a round of asking")


def test_gaps_tails_and_all_that_came_before_the_collector_are_fetched(fleet, location):
    kiosks = fleet.kiosks()
    kiosks.make(7)
    kiosks.await_delivery()
    fleet.collector(location).ready()
    await_all(location, kiosks)
    kiosks.set("k0", seq=12, delivered=9)  # the broker lost 8 and 9
    kiosks.set("k1", seq=9, delivered=9)  # and here the last two
    await_all(location, kiosks)
    assert [[c["from_seq"] for c in kiosks[name].commands][-1] for name in ("k0", "k1", "k2")] == [8, 8, 1]
    assert gaps(location) == []


def test_what_a_kiosk_has_deleted_is_reported_and_not_asked_for(fleet, file):
    kiosks = fleet.kiosks()
    kiosks.set("k0", first_seq=6, seq=8, delivered=8)
    fleet.collector(file).ready()
    kiosks.do(lambda kiosk: kiosk.publish("result", result("k1", 3, epoch="old", board="board-k1")), ["k1"])
    expected = [["k0", "e1", "unrecoverable", "1-5"], ["k1", "old", "unrecoverable", "1-2"]]
    until(lambda: len(stored_ids(file)) == 4 and gaps(file) == expected, "the verdicts")
    await_rounds(fleet, kiosks, file)
    asked = [len(kiosks[name].commands) for name in ("k0", "k1")]
    await_rounds(fleet, kiosks, file)
    await_rounds(fleet, kiosks, file)
    assert [len(kiosks[name].commands) for name in ("k0", "k1")] == asked
    assert {command["from_seq"] for command in kiosks["k0"].commands} == {6}


def test_a_lost_kiosk_is_asked_when_it_returns_and_its_will_lowers_no_number(fleet, file):
    kiosks = fleet.kiosks()
    fleet.collector(file).ready()
    kiosks.do(lambda kiosk: kiosk.client.unsubscribe(kiosk.topic("command")), ["k0"])
    kiosks.set("k0", seq=5, delivered=5)
    until(lambda: gaps(file) == [["k0", "e1", "missing", "1-5"]], "the gap")
    kiosks.unplug("k0")  # its will says 0
    await_rounds(fleet, kiosks, file)
    assert gaps(file) == [["k0", "e1", "missing", "1-5"]]
    kiosks.plug_in("k0")
    await_all(file, kiosks)


@pytest.mark.parametrize(
    ("lost", "board"),
    [(0, "b"), (1, "b"), (3, "b"), (3, None)],
    ids=["none lost", "one", "all", "all, of 0.2.0"],
)
def test_both_lives_of_a_restored_card_are_stored(fleet, file, lost, board):
    kiosks = fleet.kiosks()
    kiosks.set("k0", board=board)
    fleet.collector(file).ready()
    kiosks.make(10, ["k0"])
    await_all(file, kiosks)
    first_life = kiosks.ids()
    kiosks.set("k0", restored_after=4, seq=7, delivered=4 + lost)
    until(lambda: stored_ids(file) == sorted({*first_life, *kiosks.ids()}), "all 13")
    until(lambda: gaps(file) == [], "no gap")


def test_a_backlog_on_the_broker_is_no_gap(tmp_path, postgres):
    url = postgres.new_database()
    with Fleet(tmp_path, 20) as fleet:
        kiosks = fleet.kiosks()
        collectors = [fleet.collector(url).ready() for _ in range(2)]
        collectors[1].process.send_signal(signal.SIGSTOP)  # half of the results wait for it
        kiosks.make(100)
        until(lambda: len(stored_ids(url)) == 1000, "the first collector's half")
        with pytest.raises(TimeoutError):
            until(lambda: sum(len(kiosk.commands) for kiosk in kiosks.values()), timeout=1.5)
        collectors[1].process.send_signal(signal.SIGCONT)
        await_all(url, kiosks)


def test_the_share_of_a_collector_that_is_gone_for_good_is_taken_over(fleet, postgres):
    url = postgres.new_database()
    kiosks = fleet.kiosks()
    collectors = [fleet.collector(url, "--ask-after", "3600") for _ in range(3)]  # so nothing is resent
    for collector in collectors:
        collector.ready()
    for collector in collectors[:2]:
        collector.process.send_signal(signal.SIGSTOP)
    kiosks.make(30)
    kiosks.await_delivery()
    for collector in collectors[:2]:
        collector.kill()
    await_all(url, kiosks)
    until(lambda: len(query(url, "SELECT * FROM member")) == 1, "the members to go")
    kiosks.make(30)
    await_all(url, kiosks)


def test_nothing_is_acknowledged_while_postgresql_is_down(fleet, postgres):
    url = postgres.new_database()
    kiosks = fleet.kiosks()
    collector = fleet.collector(url, "--ask-after", "3600").ready()
    postgres.crash()
    try:
        kiosks.make(20)
        kiosks.await_delivery()
        until(lambda: "nothing is acknowledged" in collector.log(), "the warning")
    finally:
        postgres.start()
    await_all(url, kiosks)


def test_nothing_is_acknowledged_while_the_disk_is_full(fleet, file):
    kiosks = fleet.kiosks()
    collector = fleet.collector(file, "--ask-after", "3600").ready()
    _, unlimited = resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, (200_000, unlimited))
    kiosks.make(100)
    kiosks.await_delivery()
    until(lambda: "nothing is acknowledged" in collector.log(), "the warning")
    assert len(stored_ids(file)) < 400
    resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    await_all(file, kiosks)


def test_what_overflows_a_small_queue_on_the_broker_is_fetched(tmp_path, file):
    with Fleet(tmp_path, 5, "max_queued_messages 50\n") as fleet:
        kiosks = fleet.kiosks()
        fleet.collector(file).ready().stop()
        kiosks.make(100)
        kiosks.await_delivery()
        fleet.collector(file)
        await_all(file, kiosks)
        assert all(kiosk.commands for kiosk in kiosks.values())


def test_none_is_lost_or_doubled_while_collectors_the_broker_and_the_database_are_killed(tmp_path, postgres):
    url = postgres.new_database()
    with Fleet(tmp_path, 50) as fleet:
        kiosks = fleet.kiosks()
        tally = upheaval(fleet, kiosks, postgres, url, each=60, rounds=4)
        assert min(tally.values()) >= 1
        await_all(url, kiosks)


def test_malformed_messages_are_listed_as_text_and_retention_runs(fleet, file):
    kiosks = fleet.kiosks()
    collector = fleet.collector(file).ready()
    kiosks.do(lambda kiosk: kiosk.publish("result", result("\x1b[2Jk1", 1)), ["k0"])
    kiosks.make(2)
    await_all(file, kiosks)
    listed = voxkiosk("fleet", "set-aside", "--database", file).stdout
    assert listed.endswith("\tk0\tposes as '\\x1b[2Jk1'\n")
    [message] = map(
        json.loads, voxkiosk("fleet", "set-aside", "--database", file, "--json").stdout.splitlines()
    )
    assert message["payload"].encode() == result("\x1b[2Jk1", 1)
    assert "Deleted 1" in voxkiosk("fleet", "set-aside", "--database", file, "--clear").stdout
    collector.stop()
    fleet.collector(file, "--retention-days", "30").ready()
    until(lambda: not stored_ids(file), "the old results to expire")
    assert gaps(file) == []


def test_a_mistake_at_the_start_ends_it_with_one_line_and_no_restart(fleet, file, postgres):
    def refusal(*options, status=78):
        collector = fleet.collector(*options)
        assert collector.process.wait(60) == status
        return collector.log().splitlines()[-1]

    server = f"127.0.0.1:{postgres.port}"
    assert "does not exist" in refusal(f"postgresql://{server}/absent")
    assert "password authentication failed" in refusal(f"postgresql://voxkiosk:wrong@{server}/postgres")
    assert "No such file" in refusal(f"postgresql:///fleet?host={file.parent}", status=1), "it may come up"
    assert "No such file or directory" in refusal(file / "absent.db")
    assert "@operator cannot read results" in refusal(file, "--config", fleet.config("operator"))
    fleet.collector(file).ready()
    assert "several need PostgreSQL" in refusal(file)
    fleet.config("collector").with_name("credentials").joinpath("mqtt-password").write_text("wrong")
    assert "refused the login" in refusal(file.with_name("other.db"))


def test_an_enrolled_daemon_is_collected_from_and_sends_again_when_asked(fleet, file, tmp_path):
    daemon = Daemon(tmp_path / "kiosk")
    template = tmp_path / "template.toml"
    template.write_text(f'pack = "{daemon.folder}/pack.toml"\nstart = "auto"\nstate_dir = "{daemon.state}"\n')
    done = voxkiosk("fleet", "enrol", "devices.csv", "--template", template, cwd=fleet.folder)
    assert done.returncode == 0, done.stderr
    daemon.config = fleet.enrolment / "devices/k0/kiosk.toml"
    with daemon:
        assert daemon.start(clip(tmp_path, "yes")).process.wait(120) == 0, daemon.log()
        sent = sorted(record["id"] for record in daemon.shown())
        fleet.collector(file).ready()
        daemon.start()
        until(lambda: stored_ids(file) == sent, "the results from before the collector")
    assert len(sent) == 2
    with opened_database(file) as database:
        assert "transcript" not in repr(database.engine.run("SELECT record FROM result"))
