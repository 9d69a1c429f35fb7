import subprocess
import sys

import pytest

from voxkiosk.hardware.sound_devices import choose_channels, matching
from voxkiosk.hardware.speakers import speakers

RESPEAKER = "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)"
XVF3800 = "reSpeaker XVF3800 4-Mic Array: USB Audio (hw:2,0)"
INTERFACE = "Studio 18: USB Audio (hw:1,0)"


def test_a_name_matches_whatever_the_card_number():
    devices = [{"name": "USB Audio 2: - (hw:1,0)"}, {"name": "USB Audio: - (hw:3,0)"}]
    assert matching(devices, "usb audio: - (hw:1,0)") is devices[1]
    assert matching(devices, "webcam") is None


@pytest.mark.parametrize(
    ("name", "most", "channels", "channel", "chosen"),
    [
        (RESPEAKER, 6, None, None, (6, 2, "raw")),
        (RESPEAKER, 6, 1, None, (6, 2, "raw")),
        (RESPEAKER, 6, None, 1, (6, 1, "processed")),
        (RESPEAKER, 1, None, None, (1, 1, "processed")),
        (XVF3800, 6, None, None, (6, 3, "raw")),
        (XVF3800, 2, None, None, (2, 1, "processed")),
        ("seeed-8mic-voicecard: - (hw:1,0)", 8, None, None, (8, 1, "raw")),
        (INTERFACE, 18, None, None, (18, 1, "unknown")),
        (INTERFACE, 18, None, 4, (18, 4, "unknown")),
        (INTERFACE, 18, 2, None, (2, None, "all")),
        ("USB PnP Sound Device: Audio (hw:2,0)", 1, None, None, (1, None, "all")),
        ("default", 128, None, None, (2, None, "all")),
        ("default", 128, None, 3, (3, 3, "unknown")),
    ],
)
def test_one_channel_of_many_is_heard_and_a_raw_one_if_it_is_known(name, most, channels, channel, chosen):
    assert choose_channels({"name": name, "maxInputChannels": most}, channels, channel) == chosen


@pytest.mark.parametrize(("channel", "cause"), [(6, "is its playback"), (7, "has no channel 7: it has 6")])
def test_a_channel_that_is_no_microphone_is_refused(channel, cause):
    with pytest.raises(OSError, match=cause):
        choose_channels({"name": RESPEAKER, "maxInputChannels": 6}, None, channel)


def test_an_output_that_is_listed_but_does_not_play_is_passed_over(sound):
    """As a Pi 5's HDMI card, which is the default and takes only IEC 958 frames."""
    sound.list_before("", default="{ type iec958; slave { pcm { type null }; format S16_LE } }")
    listing = "import pyaudio; print(pyaudio.PyAudio().get_default_output_device_info()['name'])"
    assert subprocess.check_output([sys.executable, "-c", listing], text=True) == "default\n"
    assert speakers(None) == ("kiosk_spk", [])
    with pytest.raises(OSError, match=r"'Headphones' is missing or busy; the free outputs are: 'kiosk_spk'$"):
        speakers("Headphones")
