"""Steps that more than one booted kiosk goes through."""

import json

from rigs.boot import run
from rigs.boot.operator import GROUP

ANSWERS = {
    "change": "yes",
    "duration": "weeks",
    "smoking": "former",
    "breathing": "no",
    "blood": "no",
    "swallowing": "no",
    "neck_lump": "no",
}
"""What the demo's clips say to the clinic pack's questions. Each clip has its question's name."""
LATER_REVISION = 10**14


def version_in(folder):
    return run("dpkg-deb", "--field", next(folder.glob("**/voxkiosk_*.deb")), "Version").strip()


def stored(machine):
    """Every result on the card."""
    return [
        json.loads(line) for line in machine.run("voxkiosk export --format jsonl 2>/dev/null").splitlines()
    ]


def assert_all_units_run(machine, *units):
    assert machine.run("systemctl --failed --no-legend --plain") == ""
    for unit in units:
        assert machine.run(f"systemctl show -P ActiveState,NRestarts {unit}").split() == ["0", "active"], unit


def assert_no_swap(machine):
    assert "memory" not in machine.run("cat /sys/fs/cgroup/cgroup.controllers").split()
    assert "Adding" in machine.run("dmesg | grep /var/swap"), "the system began with swap on the card"
    assert machine.run("swapon --show") == ""


def assert_whole_visit(results):
    voice, *answers, end = results
    assert (voice["kind"], voice["result"]["status"]) == ("assessment", "ok")
    assert voice["result"]["grade"] in range(4) and "Loopback" in voice["microphone"]
    assert {answer["result"]["question"]: answer["result"]["label"] for answer in answers} == ANSWERS
    assert (end["kind"], end["result"]["outcome"]) == ("visit", "complete")
    assert {result["visit"] for result in results} == {end["visit"]}


def send_settings(operator, text):
    """Returns when the kiosk reports that it runs with them."""
    before = operator.latest("health")["settings"]["digest"]
    (operator.folder / "change.toml").write_text(text)
    update = operator.sign("settings.update", "--settings", "change.toml")
    operator.on_broker("update", "send", update)
    operator.latest(
        "health", lambda health: health["settings"]["digest"] != before and _all_installed(health)
    )


def _all_installed(health):
    return {update["state"] for update in health["updates"]} == {"installed"}


def offer_upgrade(machine, operator, packages):
    """Does not wait for the hourly timer, but starts what it would start."""
    operator.repository("add", GROUP, *packages)
    machine.set_clock()
    machine.run("systemctl is-active voxkiosk-upgrade.timer; systemctl start voxkiosk-upgrade")
    assert any(path.endswith(".deb") for path in operator.fetched), machine.run(
        "journalctl -u voxkiosk-upgrade"
    )


def wait_for_version(operator, version):
    return operator.latest(
        "health", lambda health: health["versions"]["voxkiosk"] == version, microphone="ok"
    )
