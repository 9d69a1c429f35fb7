"""Each module is the life of one kiosk: its tests share a machine, and run in order.

BOOT_SYSTEMS names the systems, and BOOT_CACHE the folder that keeps their images. BOOT_KVM=no forbids KVM.
"""

import os
from pathlib import Path

import pytest
from rigs.boot import run
from rigs.boot.debian import Debian
from rigs.boot.machine import Machine
from rigs.boot.operator import Operator
from rigs.boot.person import Person, record_sounds
from rigs.boot.software import CHECKOUT

CACHE = Path(os.environ.get("BOOT_CACHE", CHECKOUT / "build/boot"))
SYSTEMS = os.environ.get("BOOT_SYSTEMS", "trixie-amd64").split()


def pytest_generate_tests(metafunc):
    """A module's NATIVE says whether it is for systems of the host's own architecture, or for the others."""
    systems = {name: Debian(*name.split("-"), CACHE) for name in SYSTEMS}
    chosen = {name: debian for name, debian in systems.items() if debian.native == metafunc.module.NATIVE}
    metafunc.parametrize("debian", chosen.values(), ids=list(chosen), scope="module")


@pytest.fixture(scope="module")
def folder(debian, request):
    """It outlasts the run, with the guest's console, its commands, its journal and the last screenshot."""
    path = debian.folder / request.path.stem
    run("rm", "-rf", path)
    (path / "shared").mkdir(parents=True)
    record_sounds(path / "shared/sounds")
    return path


@pytest.fixture(scope="module")
def operator(folder):
    with Operator(folder / "operator") as operator:
        yield operator


@pytest.fixture(scope="module")
def ports(operator):
    return operator.ports


@pytest.fixture(scope="module")
def image(debian):
    return debian.image()


@pytest.fixture(scope="module")
def machine(debian, image, folder, ports):
    with Machine(debian, image, folder, folder / "shared", ports) as machine:
        yield machine
        machine.save_journal()


@pytest.fixture(scope="module")
def person(machine):
    return Person(machine)
