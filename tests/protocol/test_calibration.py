"""Calibration through PortAudio and ALSA's mixer, on a private PulseAudio."""

import html
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from capacity_signals import a_weighted_dbfs
from rigs.records import run, text_of
from rigs.staff import Staff, app
from rigs.voices import RATE, hum, in_room, silence, vowel

from voxkiosk.config import load_config
from voxkiosk.errors import CalibrationError
from voxkiosk.hardware import calibration, host
from voxkiosk.hardware.sound_devices import Channels

USB_MIXER = """Simple mixer control 'Speaker',0
  Capabilities: pvolume pswitch pswitch-joined
  Playback channels: Front Left - Front Right
  Limits: Playback 0 - 37
  Mono:
  Front Left: Playback 20 [54%] [-17.00dB] [on]
Simple mixer control 'Mic',0
  Capabilities: pvolume pvolume-joined cvolume cvolume-joined pswitch pswitch-joined cswitch cswitch-joined
  Limits: Playback 0 - 31 Capture 0 - 35
  Mono: Playback 16 [52%] [-7.00dB] [off] Capture 20 [57%] [8.00dB] [on]
Simple mixer control 'Auto Gain Control',0
  Capabilities: pswitch pswitch-joined
  Mono: Playback [on]
"""


@pytest.fixture
def holds_a_vowel(sound, store, monkeypatch):
    """Call it to have someone repeat a vowel, so that one falls in the take. It gives the level in dBFS."""
    monkeypatch.setattr(calibration, "LISTEN_S", 5.6)
    with open("kiosk.toml", "a") as settings:
        settings.write('[microphone]\nname = "kiosk_mic"\n')

    def begin():
        once = in_room(silence(0.6), vowel(2.6), room=lambda seconds: hum(seconds, -50))
        sound.play(np.tile(once, 20))
        return a_weighted_dbfs(vowel(2.6), RATE, [0.3], 2)[0]

    return begin


def state():
    return calibration.checked(load_config(Path("kiosk.toml")))


def test_the_command_calibrates_and_another_gain_or_board_ends_that(holds_a_vowel, sound, monkeypatch):
    assert state() == "not_calibrated"
    level_dbfs = holds_a_vowel()
    said = run("calibrate", input="seventy\n74,5 dB\n")
    assert said.exit_code == 0 and "from 40 to 120" in said.output and "at 74.5 dB(A)" in said.output
    assert state().offset_db == pytest.approx(74.5 - level_dbfs, abs=0.3)
    sound.set_gain(80)
    assert state() == "gain_changed"
    sound.set_gain(100)
    assert state().meter_db == 74.5
    monkeypatch.setattr(host, "hardware_id", lambda: "another board")
    assert state() == "microphone_changed"
    assert run("calibrate --clear").exit_code == 0 and state() == "not_calibrated"


def test_the_staff_page_calibrates_and_says_when_that_has_lapsed(staff, holds_a_vowel, sound):
    staff = Staff(app())
    staff.unlock()
    assert "Calibration" in staff.get("/more").text and "not calibrated" in staff.get("/calibration").text
    level_dbfs = holds_a_vowel()
    reference = html.unescape(
        re.search('"reference" value="(.*?)"', staff.send("/calibration/listen").text)[1]
    )
    assert "from 40 to 120" in staff.send("/calibration/save", reference=reference, meter="7").text
    assert staff.send("/calibration/save", reference="{}", meter="70").status_code == 400
    assert "at 70 dB(A)" in text_of(staff.send("/calibration/save", reference=reference, meter="70").text)
    assert state().offset_db == pytest.approx(70 - level_dbfs, abs=0.3)
    sound.set_gain(50)
    assert "gain has changed" in text_of(staff.get("/calibration").text)
    assert "not calibrated" in staff.send("/calibration/clear").text


def test_a_missing_microphone_is_named_and_a_damaged_file_is_no_calibration(sound, store):
    with open("kiosk.toml", "a") as settings:
        settings.write('[microphone]\nname = "absent"\n')
    said = run("calibrate --meter 70")
    assert said.exit_code == 1 and "'absent' is missing or busy" in said.output
    (load_config(Path("kiosk.toml")).state_dir / calibration.FILE_NAME).write_text('{"meter_db": ')
    assert state() == "not_calibrated"


def test_the_speakers_volume_is_no_part_of_the_gain_and_automatic_gain_is():
    assert calibration.capture_controls(USB_MIXER) == {
        "'Mic',0": "Mono: Capture 20 [57%] [8.00dB] [on]",
        "'Auto Gain Control',0": "Mono: Playback [on]",
    }


def test_automatic_gain_is_noticed_even_without_a_calibration(tmp_path, monkeypatch):
    """PulseAudio has no such control, so a script stands in for `amixer`."""
    (tmp_path / "listing").write_text(USB_MIXER)
    (tmp_path / "amixer").write_text(f"#!/bin/sh\n/bin/cat {tmp_path}/listing\n")
    (tmp_path / "amixer").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    microphone = SimpleNamespace(name="USB Audio (hw:1,0)", rate=48000, channels=Channels(1, None, "all"))
    assert calibration.current(tmp_path, microphone) == "automatic_gain"
    assert calibration.setup_of(microphone).microphone == "USB Audio", "card numbers shift"


@pytest.mark.parametrize("text", ["", "nan", "39", "121", "-70", "70 dB(C)", "7 0"])
def test_a_reading_that_no_meter_gives_in_dba_is_refused(text):
    with pytest.raises(CalibrationError):
        calibration.meter_reading(text)
