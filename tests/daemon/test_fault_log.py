import ast
import errno
import json
import logging

import pytest
from conftest import ROOT
from pydantic import BaseModel
from rigs import until
from rigs.daemon import Daemon
from rigs.fleet import voxkiosk

from voxkiosk.daemon import fault_log
from voxkiosk.daemon.fault_log import CUT_OFF, FILE_NAME, KEPT, FaultLog
from voxkiosk.errors import AnswerError, PackError

log = logging.getLogger("voxkiosk.trial")


def messages(folder):
    return [fault.message for fault in FaultLog(folder).faults]


def test_no_value_in_a_warning_or_an_error_is_kept(tmp_path):
    class Person(BaseModel):
        age: int

    with pytest.raises(ValueError, match="Alice"), FaultLog(tmp_path):
        log.warning("%s said %r, and has grade %.1f", "Alice", "I smoke", 2.75)
        log.warning("%s", "Alice")
        log.error("report: %s", OSError(errno.ENOSPC, "Alice", "/media/Alice.html"))
        log.warning("tag: %s", AnswerError("Alice"))
        log.warning("lessons: %s", PackError("a.toml: is missing"))
        try:
            raise KeyError("Alice")
        except KeyError:
            log.exception("a request failed")
        Person(age="Alice")
    assert messages(tmp_path) == [
        "... said ..., and has grade ...",
        "report: No space left on device",
        "tag: AnswerError",
        "lessons: a.toml: is missing",
        "a request failed: KeyError",
        "the daemon ended: ValidationError",
    ]
    assert "Alice" not in (tmp_path / FILE_NAME).read_text()


def test_every_warning_has_a_fixed_wording():
    """The log keeps the wording, so a value that was formatted into it beforehand could leak."""
    calls = [
        (path.name, node)
        for path in (ROOT / "edge").rglob("*.py")
        if "log." in (source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("log.warning", "log.error", "log.exception")
    ]
    assert len(calls) > 20
    assert not [(name, call.lineno) for name, call in calls if not isinstance(call.args[0], ast.Constant)]


def test_it_is_bounded_and_a_repeated_fault_pushes_out_no_other(tmp_path, monkeypatch):
    writes = []
    with FaultLog(tmp_path) as faults, monkeypatch.context() as patch:
        patch.setattr(fault_log.host, "clock_synced", bool)
        patch.setattr(
            fault_log, "replacing", lambda path, write=fault_log.replacing: writes.append(path) or write(path)
        )
        faults.observe(["panel: gone"])
        for number in range(500):
            faults.observe([f"disk: only {number} MB are free", *["microphone: silent"] * (number % 2)])
        counts = {fault.message: fault.count for fault in faults.faults}
        assert counts == {"panel: gone": 1, "disk: only 499 MB are free": 1, "microphone: silent": 250}
        faults.observe([chr(0x4E00 + number) * 5000 for number in range(500)])
    assert len(writes) < 10 and len(messages(tmp_path)) == KEPT
    assert (tmp_path / FILE_NAME).stat().st_size < 64 << 10


def test_a_damaged_or_unwritable_file_stops_nothing(tmp_path):
    (tmp_path / FILE_NAME).write_text('{"faults": [')
    for folder in (tmp_path, tmp_path / "gone"):
        with FaultLog(folder) as faults:
            faults.observe(["store: full"])
            assert [fault.message for fault in faults.faults] == ["store: full"]


def test_fleet_logs_shows_what_happened_before_a_restart(tmp_path, mosquitto, subscriber, sound):
    def logs(*options):
        return voxkiosk("fleet", "logs", "k1", "--broker", f"127.0.0.1:{mosquitto.port}", *options)

    with Daemon(tmp_path, mqtt__port=mosquitto.port, panel__port=tmp_path / "unplugged").start() as daemon:
        until(lambda: any("unplugged" in message for message in messages(daemon.state)), "the panel's fault")
    subscriber.messages.clear()
    with Daemon(tmp_path, mqtt__port=mosquitto.port, start="auto").start() as daemon:
        subscriber.latest("status", state="online")
        shown = [fault["message"] for fault in json.loads(logs("--json").stdout)["faults"]]
        assert any("unplugged" in message for message in shown[: shown.index(CUT_OFF)])
        assert f" UTC  {CUT_OFF}" in logs().stdout
        assert daemon.stop() == 0
    with FaultLog(daemon.state) as faults:
        assert [fault.count for fault in faults.faults if fault.message == CUT_OFF] == [1]
