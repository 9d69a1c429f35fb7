"""A kiosk that the last release's installer set up, and that has results, takes today's."""

import pytest
from rigs.boot import checks, software

NATIVE = True
SETTINGS = "cat /etc/voxkiosk/kiosk.toml /etc/voxkiosk/credentials/site-key"


@pytest.fixture(scope="module")
def image(debian):
    return software.released_image(debian)


def holds(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return new == old


def test_an_upgrade_keeps_the_results_the_settings_and_the_site_key(debian, machine):
    bundle = software.bundle(debian)
    machine.boot()
    machine.run("systemctl stop voxkiosk-screen")  # to spare the emulator
    assert "0.2.0" in machine.run("voxkiosk --version")
    before, settings = checks.stored(machine), machine.run(SETTINGS)
    assert [result["kind"] for result in before] == ["assessment", "answer", "answer", "answer", "visit"]

    assert "voxkiosk is running" in machine.run(f"sudo sh {machine.share(bundle)}/install.sh")
    for unit in ("voxkiosk", "voxkiosk-screen"):
        facts = machine.run(f"systemctl show -P ActiveState,FragmentPath,UnitFileState {unit}")
        assert facts.replace("/usr", "").split() == [
            "active",
            f"/lib/systemd/system/{unit}.service",
            "enabled",
        ]
        machine.run(f"test -e /etc/systemd/system/multi-user.target.wants/{unit}.service")
    machine.run("systemctl stop voxkiosk-screen")
    checks.assert_no_swap(machine)
    assert checks.version_in(bundle) in machine.run("voxkiosk --version")
    assert machine.run(SETTINGS) == settings
    after = checks.stored(machine)
    assert len(after) == len(before) and all(map(holds, after, before))
