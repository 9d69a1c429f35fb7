"""The operator's repository, as a real apt with state of its own sees it."""

import subprocess

import pytest
from conftest import ROOT


def deb(folder, version, os_release="bookworm"):
    (control := folder / "tree/DEBIAN").mkdir(mode=0o755, parents=True, exist_ok=True)
    text = (ROOT / "packaging/voxkiosk/control").read_text()
    fields = {"VERSION": version, "ARCHITECTURE": "arm64", "OS_RELEASE": os_release, "PYTHON": "python3"}
    for name, value in (fields | {"SIZE": "1"}).items():
        text = text.replace(f"@{name}@", value)
    (control / "control").write_text(text)
    subprocess.run(["dpkg-deb", "--build", control.parent, path := folder / f"{version}.deb"], check=True)
    return path


def repository(folder, *arguments):
    command = ["sh", ROOT / "packaging/repository.sh", folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def offered(kiosk, source):
    """The versions that apt can install from that source."""
    (kiosk / "lists/partial").mkdir(parents=True, exist_ok=True)
    (kiosk / "voxkiosk.sources").write_text(source)
    settings = {
        "Dir::Etc::SourceList": kiosk / "voxkiosk.sources",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::State": kiosk,
        "Dir::State::status": "/dev/null",
        "Dir::Cache": kiosk,
        "APT::Architecture": "arm64",
        "APT::Sandbox::User": "root",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    subprocess.run(["apt-get", *options, "update"], capture_output=True)
    table = subprocess.check_output(["apt-cache", *options, "madison", "voxkiosk"], text=True)
    return [line.split("|")[1].strip() for line in table.splitlines()]


def test_a_group_gets_a_version_only_once_it_is_promoted_and_only_with_the_operators_key(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    old, new = deb(tmp_path, "1+deb12.1"), deb(tmp_path, "1+deb12.2")
    for folder, group, file in ((ours, "wards", old), (ours, "pilot", new), (theirs, "wards", new)):
        assert (run := repository(folder, "add", group, file)).returncode == 0, run.stderr
    wards = repository(ours, "source", "wards", f"file:{ours}/public").stdout
    assert offered(tmp_path / "a", wards) == ["1+deb12.1"]
    assert offered(tmp_path / "b", wards.replace(str(ours), str(theirs))) == []

    assert "never go down" in repository(ours, "promote", "wards", "pilot").stderr
    assert "never go down" in repository(ours, "add", "pilot", old).stderr
    assert repository(ours, "promote", "pilot", "wards").returncode == 0
    assert offered(tmp_path / "c", wards) == ["1+deb12.2"]
    assert repository(ours, "list").stdout.count("1+deb12.2") == 2
    assert {path.name for path in (ours / "public").iterdir()} == {"dists", "pool"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("add ../up 1.deb", "cannot name a group"),
        ("promote pilto wards", "no group 'pilto'"),
        ("", "add GROUP"),
    ],
)
def test_a_slip_is_named_and_makes_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(deb(tmp_path, "1").parent)
    run = repository("apt", *arguments.split())
    assert run.returncode and cause in run.stderr and not (tmp_path / "apt").exists()
