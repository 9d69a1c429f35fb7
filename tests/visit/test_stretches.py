import gc
import random
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs.corpora import loud_part
from rigs.live import Engines, listen
from rigs.voices import RATE, at_level, in_room, silence

from voxkiosk import ReadingScorer
from voxkiosk.answers.tagger import Tagger
from voxkiosk.packs import Pack, load_pack
from voxkiosk.speech.normalise import words_of
from voxkiosk.tasks.answer import AnswerTask
from voxkiosk.visit.endpointer import Endpointer
from voxkiosk.visit.stretches import LONGEST_S, USUAL_S, Stretches
from voxkiosk.visit.vad import Activity
from voxkiosk_convert.answers.synthetic_speech import speak

QUESTION = AnswerTask(id="q", prompt="Well?", labels={"yes": ["yes"]}, max_s=90)
CHUNK = 1600


@pytest.fixture(scope="module")
def engines(models):
    return Engines(models)


def said(text):
    return at_level(speak(text, "flite:rms", random.Random(1)))


def syllables(seconds, db=0):
    times_s = np.arange(round(seconds * RATE)) / RATE
    return at_level(np.sin(2 * np.pi * 700 * times_s) * np.sin(4 * np.pi * times_s) ** 2, db)


def ended(audio):
    """The endpointer, its take, and each stretch as it was heard, with the time at which that was."""
    heard = []

    def hear(stretch, earlier):
        heard.append((end / RATE, stretch))
        return [*(earlier or []), stretch]

    endpointer = Endpointer(QUESTION, RATE, lambda take: None, bool, hear=hear)
    for end in range(CHUNK, len(audio), CHUNK):
        if ending := endpointer.push(audio[end - CHUNK : end, None]):
            return endpointer, ending.take, heard
    raise AssertionError("the take did not end")


@settings(max_examples=12, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 36), st.sampled_from([0.1, 0.4, 1, 2.2])), min_size=1, max_size=7))
def test_the_stretches_hold_all_the_speech_once_and_little_is_left_at_its_end(phrases):
    parts = [part for quarters, pause_s in phrases for part in (syllables(quarters / 4), silence(pause_s))]
    _, take, heard = ended(in_room(silence(1), *parts[:-1], silence(4)))
    covered = np.zeros(len(take.samples), int)
    for samples, _, start_s in take.heard:
        place = slice(start := round(start_s * RATE), start + len(samples))
        assert len(samples) <= LONGEST_S * RATE
        covered[place][1:] += 1
    assert (
        covered.max() == 1 and covered[np.abs(take.samples) > 0.2 * np.abs(take.samples).max()].mean() > 0.999
    )
    last_word_s = 1 + sum(map(len, parts[:-1])) / RATE
    assert sum(len(one.samples) for at_s, one in heard if at_s > last_word_s + 0.5) <= LONGEST_S * RATE


def test_speech_is_cut_in_a_short_pause_rather_than_within_a_word():
    _, take, _ = ended(in_room(silence(1), syllables(6), silence(0.3), syllables(3), silence(4)))
    assert [one.start_s for one in take.heard] == pytest.approx([0, 6.55], abs=0.15)


def test_a_stretch_that_was_analysed_in_a_long_pause_is_not_heard_again():
    _, take, heard = ended(in_room(silence(1), *[syllables(2), silence(1.8)] * 9, silence(2)))
    assert len(heard) == len(take.heard) == 9


def test_the_quiet_after_a_finished_stretch_is_not_heard_by_itself():
    audio, activity = in_room(silence(0.4), syllables(4.25), silence(0.45)), Activity(RATE)
    activity.push(audio[:, None])
    end_s = activity.speech(faint=True).end_s
    stretches = Stretches(0, RATE, activity, lambda span: span, lambda own, earlier: [*(earlier or []), own])
    assert stretches.heard(end_s) == stretches.heard(end_s + 0.3) and stretches.any_finished


def test_talk_in_the_background_is_dropped_from_the_stretches_once_the_person_speaks():
    quiet = in_room(silence(1), syllables(9, db=-36), silence(0.8), syllables(2), silence(4), room=silence)
    _, take, heard = ended(quiet + at_level(np.random.default_rng(0).normal(size=len(quiet)), db=-42))
    assert len(heard) > len(take.heard) == 1 and len(take.samples) < 3 * RATE


def test_a_take_that_is_over_frees_its_sound_at_once():
    gc.disable()
    try:
        endpointer = weakref.ref(ended(in_room(silence(1), syllables(6), silence(4)))[0])
        assert endpointer() is None
    finally:
        gc.enable()


def test_a_long_answer_is_understood_from_its_stretches(engines):
    first = (
        "well I thought about it for quite a long time and I talked to my family and to some of my friends"
    )
    last = "and I would like to work part time"
    audio = in_room(silence(0.5), said(first), silence(2), said(last), silence(1))
    tag, work = listen(engines, load_pack("interview"), "hours", audio, RATE)
    assert (tag.label, words_of(tag.transcript)) == ("part_time", words_of(f"{first} {last}"))
    assert tag.fluency.pauses >= 1 and tag.fluency.pause_s > 1.8
    assert sum(one.audio_s for one in work if one.at_s > len(audio) / RATE - 1) < USUAL_S


def test_a_cut_within_a_phrase_is_no_full_stop(engines):
    tagger = engines.get(Tagger)
    labellers = [tagger.labeller(load_pack("interview"), "hours")]
    start, rest = (part[loud_part(part)] for part in (said("I really do not want"), said("a full time job")))
    earlier = tagger.hear(start, RATE, labellers)
    joined, apart = (tagger.hear(rest, RATE, labellers, len(start) / RATE + s, earlier) for s in (0, 1))
    assert joined.transcript.startswith("I really do not want a full")
    assert apart.transcript.startswith(earlier.transcript + " A full")


def test_a_reading_scores_alike_from_its_stretches_and_as_a_file(engines):
    sentences = [
        "We walk to school every morning with our little brother and his friend from the next street.",
        "The teacher reads us a story before lunch.",
    ]
    pack = Pack(name="p", question=[{"id": "q", "task": "read", "text": " ".join(sentences)}])
    audio = in_room(silence(0.4), said(sentences[0]), silence(2.5), said(sentences[1]), silence(1))
    live, work = listen(engines, pack, "q", audio, RATE)
    whole = engines.get(ReadingScorer).score(audio, RATE, " ".join(sentences))
    assert sum(one.audio_s > 0 for one in work) >= 2
    assert live.scores.completeness == 1 and live.duration_s == pytest.approx(whole.duration_s, abs=0.2)
    assert live.scores.model_dump() == pytest.approx(whole.scores.model_dump(), abs=0.5)
