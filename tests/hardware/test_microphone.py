import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from rigs import until
from rigs.voices import RATE, hum, in_room, say, silence

from voxkiosk.config import MicrophoneSettings
from voxkiosk.hardware.capture import CHUNK_S, QuietBuffer
from voxkiosk.hardware.microphone import Microphone
from voxkiosk.visit.events import Audio, Gap, Opened

SPOKEN = Path("well.wav")


def microphone_for(events, prompts=None, **settings):
    wanted = MicrophoneSettings(**{"name": "KIOSK_M", "speaker": "kiosk_spk"} | settings)
    return Microphone(wanted, events.append, prompts or {})


def of(events, kind, turn):
    return [event for event in list(events) if isinstance(event, kind) and event.turn == turn]


def captured(events, turn):
    return np.concatenate([np.zeros(0, np.int16), *(audio.frames[:, 0] for audio in of(events, Audio, turn))])


def test_capture_is_sample_exact_and_only_during_a_prompt(sound):
    events, known = [], hum(0.5, db=0)
    with microphone_for(events, rate=RATE, channels=1) as microphone:
        sound.play(hum(1, seed=1)).wait()
        until(lambda: microphone.state != "starting")
        assert not any(events)
        microphone.listen(1, None)
        until(lambda: of(events, Opened, 1))
        assert sound.recording()
        sound.play(np.concatenate([silence(0.5), known, silence(0.2)]))
        until(lambda: np.round(known * 32767).astype(np.int16).tobytes() in captured(events, 1).tobytes())
        sound.play(hum(30))
        microphone.stop()
        until(lambda: not sound.recording(), "the stream to close")


def test_the_device_is_opened_at_its_own_rate_by_a_small_process(sound):
    events = []
    with microphone_for(events) as microphone:
        microphone.listen(1, None)
        audio = until(lambda: of(events, Audio, 1))[0]
        assert (of(events, Opened, 1)[0].rate, audio.frames.shape[1]) == (44100, 2)
        with open(f"/proc/{microphone.pid}/maps") as maps:
            assert "numpy" not in maps.read()


def test_missing_at_start_it_is_reported_and_found_later_at_another_index(sound):
    events = []
    sound.unplug()
    with microphone_for(events) as microphone:
        microphone.listen(1, None)
        assert "'KIOSK_M' is missing or busy" in until(lambda: microphone.fault)
        assert microphone.state == "unavailable"
        sound.list_before("pcm.another { type null }")
        sound.plug_in()
        sound.play(hum(30))
        until(lambda: captured(events, 1).any() and microphone.state == "ok" and not microphone.fault)


@pytest.mark.parametrize("fault", ["unplugged", "frozen"])
def test_a_take_that_loses_its_device_has_a_gap_and_capture_resumes(sound, fault):
    events = []
    with microphone_for(events) as microphone:
        microphone.listen(1, None)
        until(lambda: of(events, Audio, 1))
        sound.unplug() if fault == "unplugged" else sound.freeze(True)
        until(lambda: of(events, Gap, 1) and not microphone.available)
        microphone.listen(2, None)
        sound.plug_in() if fault == "unplugged" else sound.freeze(False)
        until(lambda: of(events, Audio, 2) and microphone.available)


def test_unplugging_is_noticed_between_visits(sound):
    with microphone_for([]) as microphone:
        sound.play(hum(30))
        until(lambda: microphone.state == "ok")
        sound.unplug()
        until(lambda: microphone.state == "unavailable")


def test_audio_that_was_not_read_in_time_is_a_gap(sound):
    events = []
    with microphone_for(events) as microphone:
        microphone.listen(1, None)
        until(lambda: of(events, Audio, 1))
        os.kill(microphone.pid, signal.SIGSTOP)
        time.sleep(0.8)
        os.kill(microphone.pid, signal.SIGCONT)
        until(lambda: of(events, Gap, 1))


def test_zeros_are_reported_until_sound_returns(sound):
    with microphone_for([]) as microphone:
        assert "only zeros" in until(lambda: microphone.fault)
        sound.play(hum(30, db=-50))
        until(lambda: microphone.state == "ok" and not microphone.fault)


def test_a_spoken_prompt_is_played_and_none_of_it_is_in_the_take(sound):
    events = []
    with microphone_for(events, {SPOKEN: (say("yes or no"), RATE)}) as microphone:
        until(lambda: microphone.state == "silent")
        microphone.listen(1, SPOKEN)
        until(lambda: len(captured(events, 1)) > 44100)
        assert microphone.state == "ok", "the microphone overhears the speaker"
        assert not captured(events, 1).any()


def test_a_missing_speaker_is_reported_and_the_microphone_still_works(sound):
    events = []
    with microphone_for(events, {SPOKEN: (say("yes or no"), RATE)}, speaker="gone") as microphone:
        microphone.listen(1, SPOKEN)
        until(lambda: of(events, Audio, 1))
        assert "'gone' is missing" in microphone.speaker_fault


def test_an_empty_room_is_handed_on_in_few_pieces_and_speech_at_once():
    quiet, size = hum(60), round(RATE * CHUNK_S)
    sound = np.round(32767 * np.concatenate([quiet, in_room(say("yes"), silence(2))])).astype(np.int16)
    buffer, chunks = QuietBuffer(), sound[: len(sound) // size * size].reshape(-1, size)
    given = [buffer.due(chunk.tobytes(), number * CHUNK_S) for number, chunk in enumerate(chunks)]
    spoken = len(quiet) // size
    assert b"".join(given) == chunks.tobytes()
    assert sum(map(bool, given[spoken - 500 : spoken])) <= 51
    assert all(given[spoken + 3 :])
