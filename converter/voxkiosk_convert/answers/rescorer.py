"""Fits the phonetic level: how likely each edit of a transcript is to be what was said."""

import logging
import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from voxkiosk.answers.edits import FIT_FEATURES, NATS_A_UNIT, STAGE_FEATURES, KeyPhrases, decoder_features
from voxkiosk.answers.phrases import Phrase, PhraseIndex, phrase_of
from voxkiosk.answers.rescoring import edited
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech import phones
from voxkiosk.speech.lexicon import Lexicon
from voxkiosk.speech.normalise import words_of
from voxkiosk.speech.recogniser import Recogniser
from voxkiosk.speech.windows import posteriorgram, windows
from voxkiosk_convert.answers.scoring import edit_distance
from voxkiosk_convert.answers.spoken_answers import NAMES_FROM, Recording, polar_examples, recordings
from voxkiosk_convert.answers.transcribed import Utterance
from voxkiosk_convert.cache import cached, versions
from voxkiosk_convert.install import Candidate
from voxkiosk_convert.training import Schedule

log = logging.getLogger(__name__)
RECORDINGS, _A_FILE = NAMES_FROM + 500, 250
_HIDDEN, _STEPS = 24, 1500
# The phone model has heard most of these voices. On others its fits are noisier, by about this many nats.
_FIT_NOISE = 3.5
# The prior, set to favour `nomatch`: how often speech is one of the options, a like one, or other talk.
_SHARES = {"listed": 0.28, "unlisted": 0.1, "unrelated": 0.62}


@dataclass(frozen=True)
class Case:
    """One recording heard against one pack."""

    kind: str
    speaker: str
    features: Floats
    right: list[bool]
    """For the transcript, and then for each edit."""


class Rescorer(nn.Module):
    """For each stage, a linear model and a small network on the features that are known by then."""

    def __init__(self) -> None:
        super().__init__()
        width = sum(STAGE_FEATURES)
        self.known = [(torch.arange(width) < stop).float() for stop in np.cumsum(STAGE_FEATURES)]
        self.linear = nn.ModuleList(nn.Linear(width, 1) for _ in self.known)
        self.networks = nn.ModuleList(
            nn.Sequential(nn.Linear(width, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, 1)) for _ in self.known
        )

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        stages = zip((features * known for known in self.known), self.linear, self.networks, strict=True)
        return {
            "log_odds": 2 * torch.cat([linear(own) + network(own) for own, linear, network in stages], -1)
        }


def _right(texts: Sequence[str | None], truth: Phrase, keys: KeyPhrases, options: set[Phrase]) -> list[bool]:
    """Those with no unsaid option and the fewest wrong words. The unknown word beats a wholly wrong text."""
    unsaid = options - keys.said_in(truth)
    errors = [
        (False, len(truth) - 0.5)
        if text is None
        else (bool(keys.said_in(words_of(text)) & unsaid), edit_distance(words_of(text), truth))
        for text in texts
    ]
    return [error == min(errors) for error in errors]


def _cases(heard: Sequence[Recording], models: ModelSet) -> Iterator[Case]:
    recogniser, lexicon, rng = Recogniser(models), Lexicon(models), random.Random(0)
    for recording in heard:
        for window in windows(models, recording.samples):
            frames = posteriorgram(models, window)
            if not len(speech := phones.near_speech(frames)):
                continue
            written = recogniser.transcribe(window.frames, frames).split()
            packs = {"listed": [recording.said, *recording.others], "unlisted": recording.others}
            unrelated = rng.choice(
                [[*map(phrase_of, polar_examples(rng))], *(rng.choice(heard).others for _ in range(2))]
            )
            packs["unrelated"] = [phrase for phrase in unrelated if phrase != recording.said]
            for kind, phrases in packs.items():
                keys = KeyPhrases(phrases, PhraseIndex([phrases, recording.elsewhere]), lexicon)
                edits, first = keys.edits(written, speech)
                if edits:
                    later = (decoder_features(stage, written, edits, recogniser) for stage in (1, 2))
                    texts = [edited(written, own) for own in ([], *([edit] for edit in edits))]
                    right = _right(texts, recording.words, keys, set(phrases))
                    yield Case(kind, recording.speaker, np.hstack([first, *later]), right)


def cases(models: ModelSet, speech: Sequence[Utterance], cache: Path) -> Iterator[Case]:
    def heard(start: int) -> list[Case]:
        log.info("hearing recording %d of %d", start + 1, RECORDINGS)
        return list(_cases(list(recordings(speech, range(start, start + _A_FILE))), models))

    version = versions(models, "encoder", "memory", "decoder", "phones", "lexicon")
    for start in range(0, RECORDINGS, _A_FILE):
        yield from cached(cache, f"rescorer-{version}-{start}", partial(heard, start))


class _Batch:
    def __init__(self, own: Sequence[Case]) -> None:
        self.features = pad_sequence([torch.from_numpy(case.features) for case in own], True)
        self.right = pad_sequence([torch.tensor(case.right) for case in own], True)[..., None]
        self.present = pad_sequence([torch.ones(len(case.right), dtype=torch.bool) for case in own], True)
        counts = {kind: sum(case.kind == kind for case in own) for kind in _SHARES}
        self.weights = torch.tensor([_SHARES[case.kind] / counts[case.kind] for case in own])

    def with_noisy_fits(self) -> Self:
        fits = self.features[..., FIT_FEATURES]
        noise = torch.randn(*fits.shape[:2], 1) * _FIT_NOISE / NATS_A_UNIT
        self.features[..., FIT_FEATURES] = fits + noise * (fits != 0)
        return self

    def log_probabilities(self, rescorer: Rescorer) -> Tensor:
        """`(cases, the transcript and the edits, stages)`"""
        scores = nn.functional.pad(rescorer(self.features)["log_odds"], (0, 0, 1, 0))
        return scores.masked_fill(~self.present[..., None], -1e4).log_softmax(1)

    def loss(self, rescorer: Rescorer) -> Tensor:
        return -self.weights @ self.log_probabilities(rescorer).masked_fill(~self.right, -1e4).logsumexp(
            1
        ).mean(1)

    def accuracy(self, chosen: Tensor) -> float:
        return round(float(self.weights @ self.right[torch.arange(len(chosen)), chosen, 0].float()), 3)


def fitted(every: Sequence[Case]) -> Candidate:
    """A fifth of the speakers are held out for its figures."""
    torch.manual_seed(0)
    rng, rescorer = random.Random(0), Rescorer()
    training, testing = (
        [case for case in every if (zlib.crc32(case.speaker.encode()) % 5 == 0) == held]
        for held in (False, True)
    )
    batches = [_Batch(rng.sample(training, min(512, len(training)))).with_noisy_fits() for _ in range(100)]
    schedule = Schedule([(rescorer.parameters(), 1e-2)], _STEPS, decay=0.05)
    for step in range(_STEPS):
        schedule.step(batches[step % len(batches)].loss(rescorer))
    test = _Batch(testing)
    with torch.no_grad():
        best = test.log_probabilities(rescorer)[..., -1].argmax(1)
    figures = {
        "transcript_right": test.accuracy(torch.zeros_like(best)),
        "rescored_right": test.accuracy(best),
    }
    log.info("on %d cases of other speakers: %s", len(testing), figures)
    return Candidate(
        name="rescorer",
        module=rescorer,
        example={"features": np.concatenate([case.features for case in testing[:20]])[:7]},
        free=(7,),
        min_int8_weights=None,
        checks=[{"features": case.features} for case in testing[:50]],
        source="fitted on words cut from speechocean762, CMU AN4 and LibriSpeech, and on synthetic speech",
        licence="Apache-2.0",
        built_on=["decoder", "phones"],
        inputs=["normalised_words", "edit_features"],
        settings={"held_out": figures},
    )
