"""systemd/release, called as the package and the unit call it. `make test-boot` runs it under systemd."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import time

import pytest
from conftest import ROOT
from rigs.programs import stub

from voxkiosk.storage.store import FILE_NAME


class Machine:
    def __init__(self, folder):
        self.home, self.store, self.programs = folder / "opt", folder / FILE_NAME, folder / "bin"
        self.environment = os.environ | {
            "VOXKIOSK_RELEASES": str(self.home),
            "STATE_DIRECTORY": str(folder),
            "PATH": f"{self.programs}:{os.environ['PATH']}",
        }
        stub(self.programs / "systemctl", '[ "$1" != show ] || echo "${STATE:-active}"')
        stub(self.programs / "sync", "")

    def release(self, action, **variables):
        command = ["sh", ROOT / "systemd/release", action]
        subprocess.run(command, env=self.environment | variables, check=True)

    def install(self, version, **variables):
        packaged = self.home / "packaged"
        shutil.rmtree(packaged, ignore_errors=True)
        (packaged / "bin").mkdir(parents=True)
        (packaged / "bin/voxkiosk").write_text("#!/opt/voxkiosk/packaged/bin/python\n")
        (packaged / "version").write_text(version)
        self.release("stage", **variables)

    def start(self, *broken):
        """Gives the version that was tried."""
        self.release("before-start")
        version = self.version("current")
        self.crash() if version in broken else self.release("after-start")
        return version

    def crash(self):
        self.release("after-stop", SERVICE_RESULT="exit-code")

    def version(self, link):
        file = self.home / link / "version"
        return file.read_text() if file.exists() else None

    def kept(self):
        return sorted(file.read_text() for file in self.home.glob("release-*/version"))

    def migrate(self, version):
        with contextlib.closing(sqlite3.connect(self.store)) as db:
            db.execute(f"PRAGMA user_version = {version}")


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.install("1", STATE="inactive")
    assert machine.version("current") == "1" == machine.start()
    machine.migrate(1)
    return machine


def test_a_running_release_is_left_alone_until_the_next_start(machine):
    machine.install("2")
    machine.install("3")
    assert (machine.version("current"), machine.version("next"), machine.kept()) == ("1", "3", ["1", "3"])
    machine.release("after-stop", SERVICE_RESULT="success")
    assert machine.start() == "3" and not machine.version("next")
    release = (machine.home / "current").resolve()
    assert (release / "bin/voxkiosk").read_text() == f"#!{release}/bin/python\n"
    assert "packaged" in (machine.home / "packaged/bin/voxkiosk").read_text()


def test_a_release_that_does_not_start_is_given_up_and_a_later_one_is_taken(machine):
    machine.install("2")
    assert [machine.start("2") for _ in range(3)] == ["2", "1", "1"] and machine.version("failed") == "2"
    machine.install("3")
    assert machine.start() == "3" and not machine.version("failed") and machine.kept() == ["1", "3"]


@pytest.mark.parametrize(("hours", "after"), [(23, "1"), (25, "2")])
def test_a_crash_undoes_an_upgrade_only_on_its_first_day(machine, hours, after):
    machine.install("2")
    machine.start()
    os.utime(machine.home / "current/started", (time.time() - hours * 3600,) * 2)
    machine.crash()
    assert machine.start() == after and ("1" in machine.kept()) == (after == "1")


def test_there_is_no_going_back_to_a_release_that_cannot_read_the_store(machine):
    machine.install("2")
    machine.start()
    machine.migrate(2)
    machine.crash()
    assert machine.start() == "2"


@pytest.mark.parametrize("failures", [2, 3, 4])
def test_a_fault_that_stops_both_releases_is_not_blamed_on_the_new_one(machine, failures):
    machine.install("2")
    for _ in range(failures):
        machine.start("1", "2")
    machine.start()
    assert machine.start() == "2" and not machine.version("failed")


def test_a_release_that_never_started_is_no_way_back(machine):
    for version in "23":
        machine.install(version, STATE="inactive")
    assert [machine.start("2", "3") for _ in range(2)] == ["3", "1"]


def test_a_power_cut_at_any_step_of_a_bad_upgrade_leaves_the_good_release(machine, tmp_path):
    """Each program that changes a file counts down, and the last kills the script in place of running."""
    shutil.copytree(machine.home, tmp_path / "before", symlinks=True)
    for name in ("cp", "ln", "mv", "rm", "sed"):
        stub(
            machine.programs / name,
            f"read left <{tmp_path}/left; echo $((left - 1)) >{tmp_path}/left\n"
            f'if [ "$left" = 0 ]; then kill -9 $PPID; else exec {shutil.which(name)} "$@"; fi',
        )
    for steps in range(100):
        shutil.rmtree(machine.home)
        shutil.copytree(tmp_path / "before", machine.home, symlinks=True)
        (tmp_path / "left").write_text(f"{steps}\n")
        with contextlib.suppress(subprocess.CalledProcessError):
            machine.install("2")
            machine.start("2")
            break
        assert [machine.start("2") for _ in range(2)][-1] == "1", steps
    assert 8 < steps < 99
