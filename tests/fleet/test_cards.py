"""From the device list to a new card, by way of one file."""

import contextlib
import itertools
import os
import shutil
import stat

import pytest
from rigs import records
from rigs.updates import voxkiosk

from voxkiosk.config import load_config
from voxkiosk.hardware import usb

DEVICES = """\
Device;Site;Microphone;microphone.channel;Screen;screen.rotate;screen.languages;panel.port;Software
ward-3;Süd;ReSpeaker;2;;90;en, es;;pilot
ward-4;Süd;4711;;no;;;/dev/ttyACM0;
"""
SOURCE = "Types: deb\nSuites: all\nSigned-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n key\n"


def enrol_fleet(folder, devices):
    (folder / "devices.csv").write_text(devices)
    (folder / "voxkiosk.sources").write_text(SOURCE)
    (folder / "template.toml").write_text(f'pack = "interview"\nstate_dir = "{folder}/state"\n[screen]\n')
    options = "--template", folder / "template.toml", "--apt-source", folder / "voxkiosk.sources"
    options += "--broker", "localhost", "--folder", folder / "enrolment"
    return voxkiosk("fleet", "enrol", folder / "devices.csv", *options)


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    run = enrol_fleet(folder := tmp_path_factory.mktemp("operator"), DEVICES)
    assert run.exit_code == 0 and "ignored" not in run.output, run.output
    return folder / "enrolment/cards"


class NewCard:
    def __init__(self, root):
        self.boot, self.stick, self.etc = root / "boot", root / "stick", root / "etc"
        for folder in (self.boot, self.stick, self.etc / "credentials"):
            folder.mkdir(parents=True)
        self.config, self.source = self.etc / "kiosk.toml", self.etc / "apt/voxkiosk.sources"
        self.config.write_text('pack = "clinic"\n[screen]\n')
        (self.etc / "credentials/site-key").write_text("made by the installer")

    def start(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(usb, "sticks", lambda drives: [self.stick])
            return voxkiosk(
                "enrol", "--config", self.config, "--boot", self.boot, "--apt-source", self.source
            )

    def files(self):
        return {
            path.relative_to(self.etc): path.read_bytes()
            for path in self.etc.rglob("[!.]*")
            if path.is_file()
        }


@pytest.fixture
def card(tmp_path):
    return NewCard(tmp_path / "card")


def report(folder):
    return (folder / "voxkiosk-enrol.txt").read_text()


def test_a_card_gets_its_own_hardware_its_secrets_and_its_software_group(cards, card, tmp_path):
    assert card.start().exit_code == 0 and not list(card.boot.iterdir())
    os.link(shutil.copy(cards / "ward-3.enrol", card.boot), blocks := tmp_path / "its blocks")
    assert card.start().exit_code == 0
    config, sent = load_config(card.config), load_config(cards.parent / "devices/ward-3/kiosk.toml")
    assert (config.device, config.microphone.name, config.microphone.channel) == ("ward-3", "ReSpeaker", 2)
    assert (config.screen.rotate, config.screen.languages) == (90, ("en", "es"))
    for name in ("mqtt-password", "site-key"):
        assert config.secret(name) == sent.secret(name) is not None
        assert stat.S_IMODE(config.credential(name).stat().st_mode) == 0o600
    assert b"made by the installer" in card.files().values()
    assert card.source.read_text() == SOURCE.replace("all", "pilot")
    assert "Enrolled as ward-3 at Süd" in report(card.boot) and len(list(card.boot.iterdir())) == 1
    assert set(blocks.read_bytes()) == {0}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_enrols_from_a_stick(cards, card, encoding):
    text = (cards / "ward-4.enrol").read_text().replace("\n", "\r\n")
    (card.stick / "WARD-4.ENROL.txt").write_bytes(text.encode(encoding))
    (card.stick / "._ward-4.enrol").write_bytes(b"\0\5")
    assert card.start().exit_code == 0, report(card.stick)
    config = load_config(card.config)
    assert (config.site, config.microphone.name, config.screen) == ("Süd", "4711", None)
    assert card.source.read_text() == SOURCE


def test_a_stick_takes_over_no_kiosk_but_its_boot_partition_does(cards, card):
    shutil.copy(cards / "ward-3.enrol", card.boot)
    shutil.copy(cards / "ward-4.enrol", card.stick)
    assert card.start().exit_code == 1 and "is already enrolled" in report(card.stick)
    assert load_config(card.config).device == "ward-3" and "pilot" in card.source.read_text()
    shutil.move(card.stick / "ward-4.enrol", card.boot)
    assert card.start().exit_code == 0 and load_config(card.config).device == "ward-4"


def test_a_stick_takes_over_no_kiosk_that_has_worked_alone(cards, card):
    with records.kiosk_store(card.etc) as store:
        records.append(store)
    shutil.copy(cards / "ward-4.enrol", card.stick)
    assert card.start().exit_code == 1 and "has results" in report(card.stick)
    assert not (load_config(card.config).mqtt or card.source.exists())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: text.index('"credentials/site-key"')], "cut short"),
        (lambda text: text.replace("interview", "gone.toml"), "etc/gone.toml: no such pack file"),
        (lambda text: text.replace("rotate = 90", "rotate = 45"), "rotate"),
        (lambda text: text.replace("credentials/site-key", "../site-key"), "not a path within"),
        (lambda text: text.replace("format = 1", "format = 2", 1), "later release"),
        (lambda text: text.replace("[files]", "[kiosk.backup]\n[files]"), "needs a passphrase"),
    ],
)
def test_a_faulty_file_changes_nothing_and_its_fault_lies_beside_it(cards, card, change, cause):
    before = card.files()
    (card.boot / "a.enrol").write_text(change((cards / "ward-3.enrol").read_text()))
    assert card.start().exit_code == 1 and cause in report(card.boot)
    assert card.files() == before and (card.boot / "a.enrol").exists()


def test_of_two_files_neither_is_taken(cards, card):
    shutil.copytree(cards, card.stick, dirs_exist_ok=True)
    assert card.start().exit_code == 1 and "both ward-3.enrol and ward-4.enrol" in report(card.stick)


class PowerCut(BaseException):
    pass


def test_after_a_cut_at_any_write_the_next_start_finishes(cards, tmp_path, monkeypatch):
    monkeypatch.setattr("voxkiosk.enrolment.card.Card._try", lambda *_: None)  # it writes only to /tmp
    results = []
    for writes in itertools.count():
        card, left = NewCard(tmp_path / str(writes)), itertools.count(writes, -1)
        shutil.copy(cards / "ward-3.enrol", card.stick)

        def fsync(_, left=left):
            if next(left) <= 0:
                raise PowerCut

        monkeypatch.setattr(os, "fsync", fsync)
        with contextlib.suppress(PowerCut):
            card.start()
            break
        monkeypatch.setattr(os, "fsync", lambda _: None)
        assert card.start().exit_code == 0 and not list(card.stick.glob("*.enrol*"))
        results.append(card.files())
    assert len(results) > 10 and all(files == card.files() for files in results)


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("screen.rotate", "45", "rotate"),
        ("microphone.chanel", "1", "did you mean 'channel'"),
        ("screen", "no", "nothing can start a visit"),
        ("screen", "portrait", "write yes or no"),
        ("software", "pilot wards", "one group"),
    ],
)
def test_a_wrong_cell_is_named_with_its_line(tmp_path, column, cell, cause):
    run = enrol_fleet(tmp_path, f"device,site,{column}\na,North,\nb,North,{cell}\n")
    assert run.exit_code == 1 and "line 3" in run.output and cause in run.output
    assert not (tmp_path / "enrolment/devices").exists()
