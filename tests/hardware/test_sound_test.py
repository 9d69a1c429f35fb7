"""A test of the microphone while a daemon's visit has it."""

import contextlib
import stat

import numpy as np
import pytest
from rigs import until
from rigs.daemon import Daemon
from rigs.voices import RATE, hum

from voxkiosk.config import load_config
from voxkiosk.doctor.sound import check_microphone
from voxkiosk.hardware.microphone import Microphone
from voxkiosk.hardware.sound_test import SOCKET_NAME, SoundTestServer, sound_test
from voxkiosk.visit.events import Audio, Gap, Opened


@contextlib.contextmanager
def listening(config, events):
    config.state_dir.mkdir(parents=True)
    microphone = Microphone(config.microphone, events.append, {})
    with microphone, SoundTestServer(microphone, config.state_dir):
        microphone.listen(1, None)
        until(lambda: Opened(1, microphone.rate) in list(events))
        yield microphone


def test_the_daemon_tests_its_microphone_and_its_visit_loses_nothing_but_a_test_vowel(sound, tmp_path):
    events = []
    config = load_config(Daemon(tmp_path, state_dir="deep/" * 30).config)
    sound.play(hum(60))
    with listening(config, events) as microphone:
        assert stat.S_IMODE((config.state_dir / SOCKET_NAME).stat().st_mode) == 0o600
        sound.list_before("", microphone=False)  # no other process can open it now
        check = check_microphone(config)
        assert (check.status, Gap(1) in events) == ("ok", False) and "room noise -6" in check.found
        assert sound_test(config, 0.2, vowel=True).signs is None and Gap(1) in events
        assert {event.turn for event in list(events) if isinstance(event, Audio)} == {1}

        sound.list_before("")
        microphone.stop()
        edited = load_config(Daemon(tmp_path, state_dir=config.state_dir, microphone__rate=RATE).config)
        assert sound_test(edited, 0).settings == config.microphone != edited.microphone
        until(lambda: not sound.recording(), "the stream to close")
        sound.unplug()
        until(lambda: "missing" in (microphone.fault or ""))
        with pytest.raises(OSError, match="'kiosk_mic' is missing"):
            sound_test(config, 0)
    assert not list(config.state_dir.iterdir())


def test_only_a_raw_channel_of_an_array_leaves_the_capture_process(sound, tmp_path):
    sound.add_array("seeed-4mic-voicecard", gains=(0.25, 0.5, 0.75, 1))
    events, settings = [], {"microphone__name": "seeed", "microphone__channels": 4}
    config = load_config(Daemon(tmp_path, **settings).config)
    sound.play(np.full(60 * RATE, 0.5))
    with listening(config, events) as microphone:
        assert microphone.channels == (4, 1, "raw")
        frames = until(lambda: (frames := microphone.record(0, alone=False)).all() and [frames])[0]
        assert frames.shape[1] == 1 and np.median(frames) == pytest.approx(0.25 * 0.5 * 32768, rel=0.01)
