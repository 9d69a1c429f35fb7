"""Floors a little under what the scorer reaches on a quarter of the test speakers' recordings.

Those speakers read much alike, so correlations are low for the experts too: see docs/reference/reading.md.
"""

import json

import numpy as np
import pytest
from rigs.corpora import heard, listed
from rigs.voices import RATE

from voxkiosk import ReadingScorer


@pytest.fixture(scope="module")
def learners(shared):
    """The samples and the experts' scores of speakers that nothing was trained or tuned on."""
    folder = shared / "data/speech/learners"
    rated = {
        folder / one["file"]: one
        for one in map(json.loads, (folder / "scores.jsonl").read_text().splitlines())
    }
    files = [row["file"].name for row in listed("speech/learners") if row["split"] == "test"][::4]
    return [(heard(folder / "audio" / file), rated[folder / "audio" / file]) for file in files]


def text_of(rated):
    return " ".join(word["text"] for word in rated["words"])


def test_the_scores_agree_with_the_experts(learners, models):
    scorer, sentences, words = ReadingScorer(models), [], []
    for samples, rated in learners:
        if (reading := scorer.score(samples, RATE, text_of(rated))).status == "ok":
            scores = reading.scores
            sentences.append(
                [scores.total, np.mean(rated["total"]), scores.fluency, np.mean(rated["fluency"])]
            )
            pairs = zip(reading.words, rated["words"], strict=True)
            words += [[word.score, np.mean(marks["accuracy"]), word.status != "ok"] for word, marks in pairs]
    agreement, (score, truth, flagged) = np.corrcoef(np.transpose(sentences)), np.transpose(words)
    assert agreement[0, 1] > 0.64 and agreement[2, 3] > 0.78 and np.corrcoef(score, truth)[0, 1] > 0.44
    assert flagged[truth < 5].mean() > 0.55 and flagged[truth >= 9].mean() < 0.035
    assert len(sentences) >= 0.98 * len(learners)


def test_another_text_scores_under_four_or_is_refused(learners, models):
    scorer = ReadingScorer(models)
    pairs = zip(learners[:50], learners[-50:], strict=True)
    readings = [scorer.score(samples, RATE, text_of(other)) for (samples, _), (_, other) in pairs]
    assert sum(reading.status == "ok" and reading.scores.total >= 4 for reading in readings) <= 1
