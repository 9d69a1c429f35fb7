"""A kiosk with a screen, from a fresh card to its first upgrade."""

import json
import os

import pytest
from rigs.boot import checks, software, wait_for
from rigs.boot.checks import ANSWERS
from rigs.boot.machine import SERVER_NAME, FatDisk
from rigs.boot.operator import DEVICE, GROUP
from rigs.boot.person import start_room_at_boot
from rigs.postgres import PASSWORD

NATIVE = True
PASSPHRASE = "greendoor"
SETTINGS = "[screen]\ntimeout_s = 600"


@pytest.fixture(scope="module")
def ports(operator, postgres):
    return [*operator.ports, postgres.port]


def begins_visit(person):
    person.taps("Start", "Continue as a guest", "I agree", "14 or over").sees("Take a breath")


def test_a_bundle_installs_with_no_network(debian, machine):
    bundle = software.bundle(debian)
    shared = machine.share(bundle)
    machine.boot()
    assert "voxkiosk is running" in machine.run(f"sudo sh {shared}/install.sh")
    machine.run("systemctl stop voxkiosk-screen")  # to spare the emulator: it is seen after the reboot
    assert checks.version_in(bundle) in machine.run("voxkiosk --version")
    machine.run(f"echo {PASSPHRASE} | sudo voxkiosk staff passphrase")
    start_room_at_boot(machine)
    machine.shut_down()


def test_a_file_on_the_boot_partition_enrols_it(debian, machine, operator):
    operator.repository("add", GROUP, *software.bundle(debian).glob("debs/voxkiosk*.deb"))
    machine.boot_partition.put(operator.enrol(SETTINGS, "--apt-source", operator.apt_source()))
    machine.boot()
    operator.latest("status", device=DEVICE, state="online")
    assert machine.run("ls /boot/firmware") == "voxkiosk-enrol.txt", "the file with the password is gone"


def test_the_screen_comes_up_by_itself(machine, operator, person):
    person.sees("Voice check", "Welcome", "Start")
    operator.latest("health", screen="attached", microphone="ok", store="ok", faults=[])
    checks.assert_all_units_run(machine, "voxkiosk", "voxkiosk-screen")


def test_no_voice_can_be_swapped_to_the_card(machine):
    checks.assert_no_swap(machine)


def test_a_spoken_clinic_visit_reaches_the_broker(operator, person):
    begins_visit(person)
    person.taps("Start").speaks("vowel", until="Read aloud", button="Start")
    person.taps("Start").speaks("reading", until="Step 3 of 9", button="Start")
    for step, question in enumerate(ANSWERS, 3):
        person.sees(f"Step {step} of 9").speaks(question, until="confirm or change").taps("Confirm")
    person.sees("Your voice check is saved", "Answers saved: 7").taps("Done").sees("Welcome")
    operator.result(9)
    checks.assert_whole_visit(operator.results())
    assert {result["result"]["by"] for result in operator.results()[1:-1]} == {"speech"}


def test_two_sticks_bring_an_update_and_take_an_export(machine, operator, person):
    first, second = (FatDisk(machine.folder / f"{name}.img", name.upper()) for name in ("first", "second"))
    second.put(operator.sign("interview.update", "--pack", "interview", "--standby"))

    def mounted(count):
        wait_for(
            lambda: machine.run("cat /proc/mounts").count(" /media/") == count, f"{count} mounted sticks"
        )

    machine.plug_in(first)
    mounted(1)
    machine.plug_in(second)
    mounted(2)
    operator.latest(
        "health", lambda health: [u["state"] for u in health["updates"]] == ["installed"], screen="attached"
    )
    machine.pull_out(first)
    mounted(1)

    person.taps("Staff").sees("Staff only").types(PASSPHRASE).taps("Export", "Save to a USB stick")
    person.sees("You can take the stick out")
    machine.pull_out(second)
    mounted(0)
    (export,) = [name for name in second.names() if name.endswith(".csv")]
    assert operator.result(1)["visit"] in second.read(export) and "former" in second.read(export)
    person.taps("Lock").sees("Welcome")


def test_the_doctor_passes_while_the_daemon_listens(machine, person):
    begins_visit(person)
    person.taps("Start").sees("Speak now")
    assert "RUNNING" in machine.run("cat /proc/asound/Loopback/pcm0c/sub0/status")
    machine.run("sudo voxkiosk doctor")


def test_a_power_cut_loses_no_stored_result(machine, operator, person):
    machine.monitor("set_link", name="wire", up=False)
    person.taps("Skip").sees("Read aloud").taps("Skip").sees("Has your voice changed")
    person.taps("Yes", "Confirm").sees("how long")
    machine.cut_power()
    operator.latest("status", state="lost")
    assert len(operator.results()) == 9, "the answer is nowhere but on the card"

    machine.boot()
    answer, end = operator.result(10), operator.result(11)
    assert (answer["result"]["question"], answer["result"]["label"]) == ("change", "yes")
    assert (end["visit"], end["result"]["outcome"]) == (answer["visit"], "interrupted")
    assert [result["id"] for result in checks.stored(machine)] == [
        result["id"] for result in operator.results()
    ]
    person.sees("Welcome")


def test_signed_settings_over_the_network_turn_the_screen_and_reword_it(operator, person):
    checks.send_settings(operator, '[screen]\nrotate = 90\nconsent = "The north ward keeps your results."')
    person.turned = 90
    person.sees("Welcome", "Voice check").taps("Start", "Continue as a guest").sees(
        "The north ward keeps your results"
    )


def test_an_upgrade_over_the_network_waits_for_the_end_of_the_visit(debian, machine, operator, person):
    packages, before = (
        software.packages(debian, checks.LATER_REVISION),
        checks.version_in(software.bundle(debian)),
    )
    checks.offer_upgrade(machine, operator, packages.glob("*.deb"))
    assert machine.run("dpkg-query -W -f '${Version}' voxkiosk") == checks.version_in(packages)
    assert before in machine.run("sleep 10; voxkiosk --version")
    person.sees("The north ward keeps your results").taps("No, thank you", "Done")

    checks.wait_for_version(operator, checks.version_in(packages))
    operator.latest("health", screen="attached", faults=[])
    person.sees("Welcome")
    assert [result["id"] for result in checks.stored(machine)] == [
        result["id"] for result in operator.results()
    ]


def test_a_release_that_does_not_start_is_undone(debian, machine, operator):
    machine.run("systemctl stop voxkiosk-screen")
    # A new file, since the running release is a hard link to the old one.
    machine.run(
        "sed -i '$a raise SystemExit(1)' /opt/voxkiosk/packaged/lib/*/site-packages/voxkiosk/__init__.py"
    )
    machine.run("dpkg-reconfigure voxkiosk")
    assert "the earlier one is back" in machine.run("! /usr/lib/voxkiosk/release wait")
    operator.latest("health", lambda health: "failed on this kiosk" in str(health["faults"]), microphone="ok")


def test_the_collector_s_unit_fills_postgresql(machine, operator, postgres):
    database = postgres.new_database()
    account = operator.enrolment / "accounts/collector"
    (account / "credentials/database-password").write_text(PASSWORD)
    with open(account / "fleet.toml", "a") as settings:
        address = database.replace("127.0.0.1", SERVER_NAME)
        settings.write(f'\n[collector]\ndatabase = "{address}?sslmode=disable"\nask_after_s = 1\n')
    machine.run(
        f"cp -rT {machine.share(account)} /etc/voxkiosk-collector; systemctl enable --now voxkiosk-collector"
    )

    def collected():
        options = {"env": os.environ | {"PGPASSWORD": PASSWORD}, "check": False}
        lines = operator.voxkiosk(
            "export", "--database", database, "--format", "jsonl", **options
        ).splitlines()
        return [json.loads(line)["id"] for line in lines if line.startswith("{")]

    operator.latest("reply")
    wait_for(
        lambda: collected() == [result["id"] for result in operator.results()], "every result in PostgreSQL"
    )
    checks.assert_all_units_run(machine, "voxkiosk-collector")
