"""`voxkiosk backup` and `restore`, and the daemon's schedule."""

import contextlib
import io
import json
import os
import shutil
import threading
import time
from pathlib import Path

import pytest
from conftest import ROOT
from rigs import until
from rigs.daemon import Daemon
from rigs.records import KEY, answer, assessment, run, visit
from rigs.usb import plug_in

from voxkiosk.backup import encryption
from voxkiosk.backup.create import BackupError, write_backup
from voxkiosk.backup.schedule import BackupSchedule
from voxkiosk.config import load_config
from voxkiosk.errors import ConfigError
from voxkiosk.storage import state_dir
from voxkiosk.storage.outbox import Outbox
from voxkiosk.storage.pseudonyms import SiteKey
from voxkiosk.storage.store import FILE_NAME, Store
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.installed import InstalledUpdates

PASSPHRASE = "correct horse caf\u00e9"


@pytest.fixture(autouse=True)
def kiosk(store):
    Path("credentials").mkdir()
    Path("credentials/backup-passphrase").write_text(f"{PASSPHRASE}\n")
    Path("state/site-key").write_bytes(KEY.key)
    Path("stick").mkdir()


def backed_up():
    done = run("backup", "stick")
    assert done.exit_code == 0, done.output
    return done.stdout.strip()


def exported():
    text = run("export", "--format", "jsonl", "--ids", "--transcripts").stdout
    return [json.loads(line) for line in text.splitlines()]


def opened():
    return contextlib.closing(Store(Path("state", FILE_NAME)))


def keep_recording(visit_id):
    (folder := Path("state/recordings/voice")).mkdir(parents=True, exist_ok=True)
    (folder / f"{visit_id}-1-1.flac").write_text("audio")
    with open(folder / "manifest.csv", "a") as manifest:
        manifest.write(f"{visit_id}-1-1.flac,2\n")


def test_a_dead_card_gets_back_its_results_key_recordings_pack_and_serials_in_a_new_epoch(store):
    shutil.copytree(ROOT / "tests/formats/0.2.0/state/updates", "state/updates")
    keep_recording(first := visit(store, "AB-1", answer(transcript="private words"), assessment()))
    before, serials, epoch = exported(), InstalledUpdates(Path("state")).state.serials, store.numbers().epoch
    file = backed_up()
    assert not any(
        mark in Path(file).read_bytes() for mark in (b"private words", b"AB-1", KEY.key, b"SQLite")
    )
    store.close()
    shutil.rmtree("state")
    shutil.rmtree("credentials")
    done = run("restore", file, input=" correct horse cafe\u0301\n")  # as another keyboard types it
    assert "Visits on this kiosk: 1" in done.stdout, done.output
    assert exported() == before and Path("state/site-key").read_bytes() == KEY.key
    assert Path(f"state/recordings/voice/{first}-1-1.flac").read_text() == "audio"
    installed = InstalledUpdates(Path("state"))
    [pack] = ActiveContent.configured(load_config(Path("kiosk.toml"))).updated(installed).menu()
    assert (pack.name, installed.state.serials) == ("follow-up", serials)
    with opened() as restored:
        numbers = restored.numbers()
    assert (numbers.seq, numbers.backlog, [kept[0] for kept in numbers.earlier]) == (0, 3, [epoch])
    assert {path.name for path in Path("state").iterdir()} == {FILE_NAME, "site-key", "recordings", "updates"}
    assert not any(path.stat().st_mode & 0o077 for path in Path("state").rglob("*"))


def test_a_restore_keeps_later_results_and_erasures_and_can_be_repeated(store):
    kept, erased = visit(store, "a", answer()), visit(store, "patient-7", answer())
    keep_recording(kept)
    keep_recording(erased)
    file = backed_up()
    run("erase", "patient-7")
    keep_recording(later := visit(store, "b", answer()))
    store.close()
    for _ in range(2):
        assert run("restore", file).exit_code == 0
        assert [line["visit"] for line in exported()] == [kept, kept, later, later]
        everything = b"".join(path.read_bytes() for path in Path("state").rglob("*") if path.is_file())
        assert b"patient-7" not in everything and KEY.pseudonym("patient-7").encode() not in everything
        listed = Path("state/recordings/voice/manifest.csv").read_text().split()
        assert listed == [f"{kept}-1-1.flac,2", f"{later}-1-1.flac,2"]
        assert len(list(Path("state").rglob("*.flac"))) == 2


def test_visits_to_a_new_card_before_the_restore_join_their_persons_history(store):
    Path("kiosk.toml").write_text('pack = "clinic"\nstate_dir = "state"\ndevice = "old"\n')
    first = visit(store, "a", answer())
    file = backed_up()
    store.close()
    Path("state", FILE_NAME).unlink()
    Path("state/site-key").write_bytes(b"n" * 32)
    Path("kiosk.toml").write_text('pack = "clinic"\nstate_dir = "state"\ndevice = "new"\n')
    with opened() as new:
        new.claim("another board")
        second = visit(new, "a", answer(), person=SiteKey(b"n" * 32).pseudonym("a"))
    assert "add --other-kiosk" in run("restore", file).stderr and len(exported()) == 2
    assert run("restore", "--other-kiosk", file).exit_code == 0
    found = [(line["visit"], line["person"]) for line in exported()[::2]]
    assert found == [(first, KEY.pseudonym("a")), (second, KEY.pseudonym("a"))]


def test_a_restore_that_is_refused_names_the_cause_and_changes_nothing(store):
    visit(store, "a", answer())
    Path("state/noise").write_bytes(os.urandom(200_000))
    whole, before = Path(backed_up()).read_bytes(), exported()
    store.close()

    def refusal(content=whole, *options):
        Path("given.backup").write_bytes(content)
        done = run("restore", "given.backup", *options)
        assert done.exit_code == 1 and exported() == before and not Path("state/restoring").exists()
        return done.stderr

    assert "no backup" in refusal(b"") and "later release" in refusal(whole.replace(b"backup 1", b"backup 2"))
    assert "cut short" in refusal(whole[:-1])
    Path("wrong").write_text("another passphrase")
    assert "passphrase is wrong" in refusal(whole, "--passphrase-file", "wrong")
    with state_dir.locked(Path("state")):
        assert "stop it first" in refusal()
    Path("credentials/site-key").write_text("x" * 32)
    assert KEY.fingerprint in refusal()
    assert "is whole. Visits in it: 1." in run("restore", "--check", "given.backup").stdout


def test_the_envelope_notices_chunks_that_are_dropped_or_swapped(monkeypatch):
    monkeypatch.setitem(encryption._SCRYPT, "p", 1)
    plain = os.urandom(2 << 16)
    header, *chunks = encryption.encrypted(io.BytesIO(plain), b"secret")

    def read(*numbers):
        return b"".join(
            encryption.decrypted(io.BytesIO(header + b"".join(chunks[n] for n in numbers)), b"secret")
        )

    assert read(0, 1, 2) == plain
    for numbers in ((0, 1), (1, 0, 2), (0, 2), (0, 1, 2, 2)):
        with pytest.raises(ValueError, match="damaged"):
            read(*numbers)


def test_a_backup_is_of_one_moment_while_visits_are_being_stored(store):
    visit(store, "a", answer())
    stop = threading.Event()

    def keep_storing():
        while not stop.wait(0.002):
            with store.transaction():
                visit(store, "a", answer())

    (writer := threading.Thread(target=keep_storing)).start()
    try:
        file = backed_up()
    finally:
        stop.set()
        writer.join()
    store.close()
    shutil.rmtree("state")
    assert run("restore", file).exit_code == 0
    numbers = [line["seq"] for line in exported()]
    assert numbers == list(range(1, len(numbers) + 1)) and numbers and len(numbers) % 2 == 0


def test_a_short_passphrase_or_a_full_stick_leaves_no_file(store, monkeypatch):
    visit(store, "a", answer())
    config = load_config(Path("kiosk.toml"))
    with pytest.raises(BackupError, match="12 characters"):
        write_backup(config, Path("stick"), b"short")
    monkeypatch.setattr("voxkiosk.backup.create.replacing", lambda *_, **__: open("/dev/full", "wb"))  # noqa: SIM115
    with pytest.raises(BackupError, match="No space left"):
        write_backup(config, Path("stick"), PASSPHRASE.encode())
    assert not list(Path("stick").iterdir()) and not list(Path("state").glob("snapshot*"))


def test_with_two_sticks_a_person_gets_the_latest_and_the_schedule_keeps_to_its_own(store, monkeypatch):
    with open("kiosk.toml", "a") as file:
        file.write('[backup]\n[staff]\ndrives = "media"\n')
    config, now = load_config(Path("kiosk.toml")), time.time()
    visit(store, "a", answer())
    own, visitors = (plug_in(Path("media", name), monkeypatch) for name in ("voxkiosk", "voxkiosk-sdb1"))
    with contextlib.closing(Outbox(config.state_dir, "board")) as outbox:
        BackupSchedule(config, config.backup, outbox).run_if_due()
        assert "voxkiosk-sdb1/" in run("backup").stdout
        plug_in(own, monkeypatch)  # pulled out and put back, so that it is now the later one
        monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)
        BackupSchedule(config, config.backup, outbox).run_if_due()
    assert [len(list(stick.iterdir())) for stick in (own, visitors)] == [2, 1]


def test_the_schedule_keeps_the_latest_and_none_that_holds_an_erased_person(store, monkeypatch):
    with open("kiosk.toml", "a") as file:
        file.write('[backup]\nfolder = "stick"\nkeep = 2\n')
    config, now = load_config(Path("kiosk.toml")), time.time()
    (foreign := Path("stick/dead-card.backup")).touch()
    visit(store, "a", answer())
    with contextlib.closing(Outbox(config.state_dir, "board")) as outbox:

        def files_after(hours):
            monkeypatch.setattr(time, "time", lambda: now + 3600 * hours)
            BackupSchedule(config, config.backup, outbox).run_if_due()
            return set(Path("stick").iterdir()) - {foreign}

        first = files_after(0)
        visit(store, "b", answer())
        run("erase", "b")  # who is in no backup
        assert len(first) == 1 and files_after(23) == first
        assert len(second := files_after(25)) == 2
        assert len(third := files_after(50)) == 2 and third & second == second - first
        run("erase", "a")
        assert len(last := files_after(51)) == 1 and not last & third and foreign.exists()
        Path("credentials/backup-passphrase").unlink()
        with pytest.raises(ConfigError, match="needs a passphrase"):
            files_after(52)


def test_the_daemon_backs_up_by_itself_and_runs_on_after_a_restore(tmp_path):
    daemon = Daemon(tmp_path / "kiosk", start="auto", microphone__name="absent", backup__folder="../stick")
    shutil.copytree("credentials", daemon.folder / "credentials")
    shutil.copytree(ROOT / "tests/formats/0.2.0/state", daemon.state)
    installed = InstalledUpdates(daemon.state)
    installed.restore(installed.state)  # or this kiosk's configuration would overrule the chosen pack
    with daemon.start():
        [file] = until(lambda: list(Path("stick").glob("*.backup")), "the first backup", timeout=120)
        assert "/cryptography/" not in Path(f"/proc/{daemon.process.pid}/maps").read_text()
        before = daemon.stored()
        assert daemon.stop() == 0
        shutil.rmtree(daemon.state)
        assert (done := daemon.command("restore", file)).returncode == 0, done.stderr
        (daemon.folder / "log").unlink()
        daemon.start()
        until(lambda: "running the pack 'follow-up'" in daemon.log(), "the restored pack", timeout=120)
    assert daemon.stored() == before
