"""The units, as systemd's own tools read them."""

import subprocess
from pathlib import Path

import pytest

SYSTEMD = Path(__file__).parents[2] / "systemd"
UNIT = SYSTEMD / "voxkiosk.service"


@pytest.mark.parametrize("check", ["verify --recursive-errors=no", "security --offline=true --threshold=29"])
def test_systemd_accepts_the_unit_and_rates_its_exposure_under_3(check):
    run = subprocess.run(["systemd-analyze", *check.split(), UNIT], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_unit_leaves_sound_and_serial_usable():
    settings = dict(line.split("=", 1) for line in UNIT.read_text().splitlines() if "=" in line)
    hiding = {"PrivateDevices", "ProtectClock", "DeviceAllow", "PrivateUsers", "MemoryDenyWriteExecute"}
    assert not hiding & settings.keys() and settings["SupplementaryGroups"] == "audio dialout"


def test_systemd_accepts_the_units_that_enrol_and_upgrade():
    units = [*SYSTEMD.glob("voxkiosk-enrol.*"), *SYSTEMD.glob("voxkiosk-upgrade.*")]
    run = subprocess.run(
        ["systemd-analyze", "verify", "--recursive-errors=no", *units], capture_output=True, text=True
    )
    assert len(units) == 3 and run.returncode == 0, run.stdout + run.stderr
