import numpy as np
import pytest
from rigs.processors import as_int16, ffmpeg, speex
from rigs.voices import RATE, hum, in_room, say, silence, vowel

from voxkiosk.measures.capacity.processing import signs_around_vowel, signs_in_room

TAKE = in_room(silence(7), vowel(4.5), silence(3.5))


def signs(samples):
    return signs_around_vowel(as_int16(samples[5 * RATE :]) / np.float32(32768), RATE)


def test_a_plain_microphone_shows_no_sign_though_it_starts_with_zeros():
    assert signs(TAKE) == ()
    assert signs_in_room(np.concatenate([silence(0.5), hum(1.5)]), RATE) == ()


@pytest.mark.parametrize(
    ("processed", "sign"),
    [
        (lambda: speex(TAKE, suppression=True, gain=False), "faded"),
        (lambda: speex(TAKE / 4, suppression=False, gain=True), "shifted"),
        (lambda: ffmpeg(TAKE, "agate", "threshold=0.02:range=0:ratio=9"), "gated"),
    ],
)
def test_real_processors_are_noticed(processed, sign):
    assert sign in signs(processed())


@pytest.mark.parametrize(
    "parts", [[silence(15)], [silence(7), vowel(8)], [silence(7), say("no"), silence(7)]]
)
def test_without_a_vowel_between_silences_there_is_no_verdict(parts):
    assert signs(in_room(*parts)) is None
