import socket

from rigs.daemon import Daemon
from rigs.updates import Operator

from voxkiosk.config import load_config
from voxkiosk.doctor import checks
from voxkiosk.hardware import swap
from voxkiosk.updates.keys import fingerprint


def examined(part, daemon, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checks, "CHECKS", {part: checks.CHECKS[part]})
        return dict(checks.examine(load_config(daemon.config)))[part]


def test_it_finds_a_taken_port_and_a_missing_translation(tmp_path, monkeypatch):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        daemon = Daemon(tmp_path, screen__port=other.getsockname()[1])
        check = examined("screen", daemon, monkeypatch)
        assert check.status == "failed" and "in use" in check.found
    assert examined("screen", daemon, monkeypatch).status == "ok"
    check = examined("screen", Daemon(tmp_path, screen__languages="gone.toml"), monkeypatch)
    assert check.status == "failed" and "gone.toml" in check.found


def test_it_names_the_trusted_key_and_a_damaged_record_of_updates(tmp_path, monkeypatch):
    assert examined("updates", Daemon(tmp_path), monkeypatch).status == "skipped"
    operator = Operator(tmp_path / "operator")
    daemon = operator.kiosk(tmp_path)
    assert fingerprint(operator.key.public) in examined("updates", daemon, monkeypatch).found
    (daemon.state / "updates").mkdir(parents=True)
    (daemon.state / "updates" / "state.json").write_text('{"format": 99}')
    check = examined("updates", daemon, monkeypatch)
    assert check.status == "failed" and "format" in check.found


def test_it_asks_for_a_calibration_only_where_a_pack_measures_levels(tmp_path, monkeypatch):
    assert examined("calibration", Daemon(tmp_path), monkeypatch).status == "skipped"
    check = examined("calibration", Daemon(tmp_path, pack="protocol"), monkeypatch)
    assert check.status == "warning" and "has not been calibrated" in check.found


def test_swap_that_voices_can_reach_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(swap, "exposed", lambda: ["/var/swap"])
    check = examined("swap", Daemon(tmp_path), monkeypatch)
    assert check.status == "failed" and "/var/swap" in check.found


def test_a_speaker_that_is_named_must_exist(tmp_path, monkeypatch, sound):
    assert examined("speaker", Daemon(tmp_path), monkeypatch).status == "skipped"
    assert examined("speaker", Daemon(tmp_path, microphone__speaker="spk"), monkeypatch).status == "ok"
    check = examined("speaker", Daemon(tmp_path, microphone__speaker="Headphones"), monkeypatch)
    assert check.status == "failed" and "'kiosk_spk'" in check.found
