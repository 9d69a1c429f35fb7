import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxkiosk.speech.normalise import words_of
from voxkiosk.speech.pooling import pooled
from voxkiosk.speech.recogniser import Recogniser, Wording
from voxkiosk.speech.windows import posteriorgram, windows


@pytest.fixture
def hearing(models, say):
    def hearing(text):
        recogniser = Recogniser(models)
        (window,) = windows(models, say(text))
        return recogniser, recogniser.transcribe(window.frames, posteriorgram(models, window))

    return hearing


@pytest.mark.parametrize("text", ["my throat has been sore since monday", "no no no thank you"])
def test_speech_is_transcribed(hearing, text):
    assert words_of(hearing(text)[1]) == text.split()


def test_a_draft_saves_passes_of_the_decoder_and_a_wrong_one_changes_no_word(models, say, monkeypatch):
    (window,) = windows(models, say("we are going to the park on sunday with my brother"))
    recogniser, graph, passes = Recogniser(models), models.graph("decoder"), []
    monkeypatch.setattr(graph, "run", lambda run=graph.run: (run(), passes.append(1)))
    right = posteriorgram(models, window)
    transcripts, counts = set(), []
    for draft_from in (None, right, right[::-1], np.random.default_rng(0).permuted(right, axis=1)):
        passes.clear()
        transcripts.add(recogniser.transcribe(window.frames, draft_from))
        counts.append(len(passes))
    assert len(transcripts) == 1 and counts[1] <= counts[0] / 2


def test_a_tree_of_texts_scores_as_each_would_alone(hearing):
    recogniser, _ = hearing("I take the bus")
    texts = [
        Wording("", "I take the bus.", True),
        Wording("", "I take the train.", True),
        Wording("", "I take", False),
        Wording("I take", "the bus.", True),
    ]
    together = recogniser.log_likelihoods(texts)
    np.testing.assert_allclose(together, [recogniser.log_likelihoods([text])[0] for text in texts], atol=0.3)
    assert together[2] >= together[0] > together[1] + 5
    assert together[2] + together[3] == pytest.approx(together[0], abs=1e-3)


def test_the_upper_bound_holds_and_is_exact_for_the_transcript(hearing):
    recogniser, written = hearing("I take the bus to work")
    texts = [
        Wording("", written, True),
        Wording("I take the", "train to work.", True),
        Wording("I take", "a bus", False),
        Wording("We walk", "to work", False),
    ]
    bounds, likelihoods = recogniser.upper_bounds(texts), recogniser.log_likelihoods(texts)
    assert bounds[0] == pytest.approx(likelihoods[0], abs=0.3)
    assert (bounds >= likelihoods - 0.5).all()
    assert bounds[1] < -4


def test_a_long_window_gives_the_same_transcript_when_pooled(hearing, models, say):
    text = (
        "i worked in a small hotel near the station for two years and then i moved to the city "
        "where i found a job in a bank and i have been there since the summer"
    )
    recogniser, from_pooled = hearing(text)
    assert from_pooled == recogniser.transcribe(next(windows(models, say(text))).frames)
    assert words_of(from_pooled)[-12:] == text.split()[-12:]


@given(st.integers(1, 800), st.sampled_from([0, 1]))
def test_pooling_keeps_the_sum_and_leaves_a_short_window_alone(length, spread):
    frames = np.random.default_rng(length).normal(1, spread, (length, 8)).astype(np.float32)
    fewer, counts = pooled(frames, np.arange(length // 4))
    assert counts.sum() == length
    assert len(fewer) == length if length <= 300 else abs(len(fewer) - 0.6 * length) <= 2
    np.testing.assert_allclose(counts @ fewer, frames.sum(axis=0), atol=1e-2)
