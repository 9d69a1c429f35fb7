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


def test_an_upgrade_keeps_the_results_the_settings_and_the_site_key(debian, machine, person):
    bundle = software.bundle(debian)
    machine.boot(real_time=True)
    person.sees("Welcome")
    assert "0.2.0" in machine.run("voxkiosk --version")
    before, settings = checks.stored(machine), machine.run(SETTINGS)
    assert [result["kind"] for result in before] == ["assessment", "answer", "answer", "answer", "visit"]

    assert "voxkiosk is running" in machine.run(f"sudo sh {machine.share(bundle)}/install.sh")
    machine.shut_down()
    machine.boot()
    person.enters().sees("Welcome")
    checks.assert_all_units_run(machine, "voxkiosk", "voxkiosk-screen")
    checks.assert_no_swap(machine)
    assert checks.version_in(bundle) in machine.run("voxkiosk --version")
    assert machine.run(SETTINGS) == settings
    after = checks.stored(machine)
    assert len(after) == len(before) and all(map(holds, after, before))
