"""The operator's repository, as a real apt with state of its own sees it."""

import hashlib
import re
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


def apt(kiosk, source, program, *arguments, installed=""):
    """Runs one of apt's programs as the kiosk's upgrade does, with that source alone."""
    (kiosk / "lists/partial").mkdir(parents=True)
    (kiosk / "voxkiosk.sources").write_text(source)
    (kiosk / "status").write_text(installed)
    settings = {
        "Dir::Etc::SourceList": kiosk / "voxkiosk.sources",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::Etc::Preferences": ROOT / "systemd/upgrade.pref",
        "Dir::State": kiosk,
        "Dir::State::status": kiosk / "status",
        "Dir::Cache": kiosk,
        "APT::Architecture": "arm64",
        "APT::Sandbox::User": "root",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    subprocess.run(["apt-get", *options, "update"], capture_output=True)
    return subprocess.check_output([program, *options, *arguments], text=True)


def offered(kiosk, source):
    table = apt(kiosk, source, "apt-cache", "madison", "voxkiosk")
    return [line.split("|")[1].strip() for line in table.splitlines()]


def test_an_upgrade_takes_what_it_newly_needs_from_debian_and_nothing_else(tmp_path):
    entry = "Package: {}\nVersion: {}\nArchitecture: all\nFilename: x\nSize: 1\n{}\n".format
    indexes = {
        "voxkiosk": entry("voxkiosk", 2, "Depends: chromium, flite\n"),
        "Debian": entry("chromium", 2, "") + entry("flite", 2, ""),
    }
    source = ""
    for origin, index in indexes.items():
        (folder := tmp_path / origin).mkdir()
        (folder / "Packages").write_text(index)
        listed = f"{hashlib.sha256(index.encode()).hexdigest()} {len(index)} Packages"
        (folder / "Release").write_text(f"Origin: {origin}\nSHA256:\n {listed}\n")
        source += f"Types: deb\nURIs: file:{folder}\nSuites: ./\nTrusted: yes\n\n"
    installed = "".join(entry(name, 1, "Status: install ok installed\n") for name in ("voxkiosk", "chromium"))
    plan = apt(tmp_path / "kiosk", source, "apt-get", "--simulate", "dist-upgrade", installed=installed)
    assert re.findall(r"(?m)^Inst (\S+)", plan) == ["flite", "voxkiosk"]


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
