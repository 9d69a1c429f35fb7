"""`voxkiosk run` on replayed files."""

import json
import os
import resource
import socket
import stat
import subprocess
from pathlib import Path

import jsonschema
import pytest
import soundfile
from click.testing import CliRunner
from rigs import until
from rigs.broker import RESULTS
from rigs.daemon import DEVICE, VOXKIOSK, Daemon, clip
from rigs.voices import RATE, hum

from voxkiosk.cli import main
from voxkiosk.mqtt.messages import PAYLOADS

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"


def summary(records):
    return [r["result"].get("label") or r["result"].get("outcome") or r["result"]["status"] for r in records]


def test_the_demo_delivers_a_grade_and_tags():
    run = subprocess.run([VOXKIOSK, "demo", "--json"], capture_output=True, text=True, check=True)
    records = [json.loads(line) for line in run.stdout.splitlines()]
    assert summary(records) == ["ok", "yes", "weeks", "former", *["no"] * 4, "complete"]
    assert records[0]["result"]["grade"] in range(4) and run.stderr == ""


def test_with_no_broker_it_works_alone_and_keeps_its_files_private(tmp_path):
    soundfile.write(tmp_path / "room.wav", hum(1), RATE)
    daemon = Daemon(tmp_path)
    run = daemon.command("run", clip(tmp_path, "yes"), tmp_path / "room.wav", clip(tmp_path, "no"))
    assert (run.returncode, run.stdout) == (0, "")
    stored = [record.model_dump() for record in daemon.stored()]
    assert summary(stored) == ["yes", "complete", "nomatch", "complete", "no", "complete"]
    assert "yes" in stored[0]["result"]["transcript"].lower() and stored[0]["versions"]["encoder"]
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (daemon.state, *daemon.state.iterdir())}
    assert modes == {"voxkiosk-state": 0o700, "results.db": 0o600, "site-key": 0o600, "faults.json": 0o600}


def test_every_payload_fits_its_shipped_schema(tmp_path, mosquitto, subscriber):
    with Daemon(tmp_path, mqtt__port=mosquitto.port).start(*[clip(tmp_path, "no")] * 500) as daemon:
        subscriber.latest("health", store="ok")
        subscriber.ask(DEVICE, {"id": "1", "command": "ping"})
        subscriber.results(2)
        assert daemon.stop() == 0
    for topic in PAYLOADS:
        schema = json.loads((SCHEMAS / f"{topic}.json").read_text())
        current = json.loads(CliRunner().invoke(main, ["schema", topic]).stdout)
        assert schema.keys() == current.keys() and fields(schema) == fields(current), "run `make schemas`"
        for payload in subscriber.on(topic)[:4] or pytest.fail(f"nothing came on {topic}"):
            jsonschema.validate(payload, schema)


def fields(schema):
    """What every release of pydantic agrees on."""
    shapes = {"": schema, **schema.get("$defs", {})}
    return {
        name: (list(shape.get("properties", ())), shape.get("required")) for name, shape in shapes.items()
    }


def test_a_full_disk_is_reported_and_the_result_waits_for_space(tmp_path, mosquitto, subscriber):
    with Daemon(tmp_path, mqtt__port=mosquitto.port).start(*[clip(tmp_path, "no")] * 500) as daemon:
        subscriber.results(2)
        size = (daemon.state / "results.db-wal").stat().st_size
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        health = subscriber.latest("health", store="failing")
        assert "disk full" in " ".join(health["faults"]) and health["backlog"] > 0
        before = len(daemon.shown())
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        results = subscriber.results(before + 4)[: (before + 4) // 2 * 2]
        subscriber.latest("health", store="ok")
    assert summary(results) == ["no", "complete"] * (len(results) // 2)
    assert [result["seq"] for result in results] == list(range(1, len(results) + 1))


def test_health_says_why_results_do_not_arrive(tmp_path, mosquitto, subscriber):
    mosquitto.refuse(RESULTS)
    with Daemon(tmp_path, mqtt__port=mosquitto.port).start(*[clip(tmp_path, "no")] * 500):
        until(lambda: any("Not authorized" in str(health["faults"]) for health in subscriber.on("health")))


def test_a_corrupt_store_is_reported_and_kept_and_work_goes_on(tmp_path, mosquitto, subscriber):
    daemon = Daemon(tmp_path, mqtt__port=mosquitto.port)
    daemon.state.mkdir()
    (daemon.state / "results.db").write_bytes(b"scrambled" * 1000)
    assert daemon.command("run", clip(tmp_path, "yes")).returncode == 0
    assert summary(subscriber.results(2)) == ["yes", "complete"]
    assert "damaged-1.db" in " ".join(subscriber.latest("health")["faults"])
    assert (daemon.state / "damaged-1.db").read_bytes() == b"scrambled" * 1000


def test_systemd_hears_of_readiness_progress_and_a_clean_stop(tmp_path):
    """The replay blocks on a pipe that nobody writes to, as a stuck daemon would."""
    os.mkfifo(stuck := tmp_path / "stuck.wav")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{tmp_path}")
        told = {"NOTIFY_SOCKET": f"@{tmp_path}", "WATCHDOG_USEC": "200000"}

        def hear(wait_s):
            manager.settimeout(wait_s)
            return manager.recv(4096).decode()

        with Daemon(tmp_path, told).start(stuck, *[clip(tmp_path, "no")] * 500) as daemon:
            assert hear(60) == "READY=1"
            with open(stuck, "wb", buffering=0) as pipe:
                with pytest.raises(TimeoutError):
                    for _ in range(5):
                        hear(0.7)
                pipe.write(clip(tmp_path, "yes").read_bytes())
            until(lambda: hear(60) == "WATCHDOG=1")
            assert "in use by another" in daemon.command("run", clip(tmp_path, "yes")).stderr
            with pytest.raises(TimeoutError):
                while hear(0.001):
                    pass
            daemon.process.terminate()
            until(lambda: hear(60) == "STOPPING=1")
            assert daemon.process.wait(30) == 0


@pytest.mark.parametrize(
    ("settings", "replay", "cause"),
    [
        ({}, [], "nothing can start a visit"),
        ({"pack": "clinik"}, ["kiosk.toml"], "no such pack"),
        ({"models": "nowhere"}, ["kiosk.toml"], "nowhere"),
        ({}, ["kiosk.toml"], "kiosk.toml is not an audio file"),
    ],
)
def test_a_users_mistake_gets_one_line(tmp_path, settings, replay, cause):
    run = Daemon(tmp_path, **settings).command("run", *(tmp_path / name for name in replay))
    assert run.returncode == 1 and cause in run.stderr.splitlines()[-1] and "Traceback" not in run.stderr
