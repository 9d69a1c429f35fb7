"""A kiosk with no screen, from packages that were cross-built. It is always emulated, so this is brief."""

from rigs.boot import checks, software
from rigs.boot.checks import ANSWERS
from rigs.boot.machine import FatDisk
from rigs.boot.operator import DEVICE, GROUP
from rigs.boot.person import start_room_at_boot

NATIVE = False


def test_apt_installs_the_package(debian, machine):
    (package,) = software.packages(debian, 1).glob("voxkiosk_*.deb")
    debs, own = machine.share(software.dependencies(debian, package)), machine.share(package)
    machine.boot()
    machine.run(f"echo 'deb [trusted=yes] file:{debs} ./' >/etc/apt/sources.list; apt-get update")
    machine.run(f"sudo apt install -y --no-install-recommends {own}; /usr/lib/voxkiosk/release wait")
    start_room_at_boot(machine)
    machine.shut_down()


def test_after_a_reboot_a_stick_enrols_it(debian, machine, operator):
    operator.repository("add", GROUP, *software.packages(debian, 1).glob("voxkiosk_*.deb"))
    card = operator.enrol("[privacy]\nallow_remote_start = true", "--apt-source", operator.apt_source())
    stick = FatDisk(machine.folder / "stick.img", "STICK").put(card)
    machine.boot()
    machine.plug_in(stick)
    operator.latest("health", device=DEVICE, microphone="ok", store="ok", faults=[])
    machine.pull_out(stick)
    assert stick.names() == ["voxkiosk-enrol.txt"], "the file with the password is gone"
    checks.assert_all_units_run(machine, "voxkiosk")
    checks.assert_no_swap(machine)


def test_a_hands_free_clinic_visit_reaches_the_broker(machine, operator, person):
    operator.heard.send(DEVICE, {"id": "first", "command": "start"})
    operator.latest("reply", ok=True)
    person.waits(1).says("vowel").waits(9).says("reading")
    for number, question in enumerate(ANSWERS, 1):
        operator.result(number)
        person.waits(1).says(question)
    operator.result(9)
    checks.assert_whole_visit(operator.results())


def test_signed_settings_come_over_the_network(machine, operator):
    checks.send_settings(operator, 'date_order = "mdy"')
    assert "mdy" in machine.run("sudo voxkiosk settings")


def test_an_upgrade_comes_over_the_network(debian, machine, operator):
    packages = software.packages(debian, 2)
    checks.offer_upgrade(machine, operator, packages.glob("voxkiosk_*.deb"))
    assert checks.wait_for_version(operator, checks.version_in(packages))["faults"] == []
    assert [result["id"] for result in checks.stored(machine)] == [
        result["id"] for result in operator.results()
    ]
