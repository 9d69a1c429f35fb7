"""A real daemon, while a new release waits."""

from rigs import until
from rigs.daemon import YES_NO, Daemon
from rigs.panel import attend
from rigs.voices import in_room, say, silence


def offer(releases, link, version):
    (releases / version).mkdir()
    (releases / version / "version").write_text(f"{version}\n")
    (releases / link).symlink_to(version)


def test_the_daemon_stops_for_a_new_release_only_after_the_visit(tmp_path, sound, pty_panel):
    environment = {"VOXKIOSK_RELEASES": str(tmp_path)}
    daemon = Daemon(tmp_path / "kiosk", environment, start="button", panel__port=pty_panel.path)
    (daemon.folder / "pack.toml").write_text(YES_NO + "timeout_s = 120\n")
    with daemon.start():
        pty_panel.expect("STATE idle")
        pty_panel.say("START")
        until(sound.recording, "the microphone to open")
        offer(tmp_path, "next", "9.0")
        attend(pty_panel, sound, {"confirm": in_room(say("yes"), silence(1))})
        assert daemon.process.wait(60) == 0
    assert daemon.stored()[-1].result.outcome == "complete" and "starts voxkiosk 9.0" in daemon.log()


def test_it_reports_a_failed_release_and_does_not_stop_if_it_could_not_start_again(
    tmp_path, mosquitto, subscriber
):
    offer(tmp_path, "failed", "8.0")
    environment = {"VOXKIOSK_RELEASES": str(tmp_path)}
    settings = {"microphone__name": "absent", "mqtt__port": mosquitto.port, "mqtt__health_s": 1}
    daemon = Daemon(tmp_path / "kiosk", environment, start="auto", **settings)
    with daemon.start():
        assert "voxkiosk 8.0 failed" in str(subscriber.latest("health")["faults"])
        daemon.config.write_text("pack = ")
        offer(tmp_path, "next", "9.0")
        until(lambda: "voxkiosk 9.0 waits" in str(subscriber.latest("health")["faults"]), "the fault")
        assert daemon.process.poll() is None
