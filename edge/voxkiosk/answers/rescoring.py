"""The phonetic level: an n-best list of wordings, from the transcript and its likely edits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from voxkiosk.answers.edits import STAGE_FEATURES, Edit, KeyPhrases, closing_marks, decoder_features
from voxkiosk.inference.runtime import Floats, Graph, softmax
from voxkiosk.speech.recogniser import Recogniser

_N_BEST = 4
# An edit goes on to the next stage if it is at most this far, in nats, behind the best.
_BEAMS = (5.0, 4.0, 4.0)


class Hypothesis(NamedTuple):
    text: str | None
    """None for a word or two that could not be made out."""
    probability: float


def hypotheses(
    transcript: str, posteriorgram: Floats, keys: KeyPhrases, recogniser: Recogniser, rescorer: Graph
) -> list[Hypothesis]:
    """The likeliest first. The rescorer gives each edit's log-odds against the transcript, in stages."""
    written = transcript.split()
    edits, first = keys.edits(written, posteriorgram)
    features = np.pad(first, ((0, 0), (0, sum(STAGE_FEATURES[1:]))))
    log_odds = np.zeros(0, np.float32)
    for stage, (stop, beam) in enumerate(zip(np.cumsum(STAGE_FEATURES), _BEAMS, strict=True)):
        if not edits:
            break
        if stage:
            features[:, stop - STAGE_FEATURES[stage] : stop] = decoder_features(
                stage, written, edits, recogniser
            )
        log_odds = rescorer(features=features)["log_odds"][:, stage]
        kept = [
            row
            for row, edit in enumerate(edits)
            if log_odds[row] + beam
            > max(0, *(odds for odds, e in zip(log_odds, edits, strict=True) if _overlap(e, edit)))
        ]
        edits, features, log_odds = [edits[row] for row in kept], features[kept], log_odds[kept]
    return _n_best(written, dict(zip(edits, log_odds.tolist(), strict=True)))


def joined(
    earlier: Sequence[Hypothesis], later: Sequence[Hypothesis], join: Callable[[str, str], str]
) -> list[Hypothesis]:
    """The likeliest wordings of two windows in a row."""
    pairs = [
        Hypothesis(
            join(a.text, b.text) if a.text and b.text else a.text or b.text, a.probability * b.probability
        )
        for a in earlier
        for b in later
    ]
    best = sorted(pairs, key=lambda pair: -pair.probability)[:_N_BEST]
    total = sum(one.probability for one in best)
    return [Hypothesis(text, probability / total) for text, probability in best]


def _overlap(one: Edit, other: Edit) -> bool:
    return one.start == other.start or max(one.start, other.start) < min(one.stop, other.stop)


def _n_best(written: list[str], log_odds: dict[Edit, float]) -> list[Hypothesis]:
    """The best sets of edits that do not overlap."""
    sets: list[tuple[float, tuple[Edit, ...]]] = [(0.0, ())]
    for edit in sorted(log_odds):
        grown = [
            (score + log_odds[edit], (*taken, edit))
            for score, taken in sets
            if not taken or not _overlap(taken[-1], edit)
        ]
        sets = sorted(sets + grown, key=lambda scored: -scored[0])[: 4 * _N_BEST]
    probabilities = softmax(np.array([score for score, _ in sets[:_N_BEST]], np.float32))
    return [
        Hypothesis(edited(written, taken), float(p))
        for p, (_, taken) in zip(probabilities, sets, strict=False)
    ]


def edited(written: Sequence[str], edits: Sequence[Edit]) -> str | None:
    """For edits in their order, which do not overlap."""
    words = list(written)
    for start, stop, key in reversed(edits):
        if not key:
            return None
        text = " ".join("I" + word[1:] if word.partition("'")[0] == "i" else word for word in key)
        words[start:stop] = [
            (text[0].upper() + text[1:] if not start else text) + closing_marks(words[start:stop])
        ]
    return " ".join(words)
