"""Builds the read-aloud scorer's two models. Every fitted figure comes from speakers that were held out."""

import logging
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.reading.features import SCALES
from voxkiosk.reading.frames import FRAME_MODEL
from voxkiosk.reading.pronunciations import Pronouncer
from voxkiosk.reading.scorer import SCORE_MODEL
from voxkiosk.speech.lexicon import Lexicon
from voxkiosk_convert.cache import cached, versions
from voxkiosk_convert.install import Candidate
from voxkiosk_convert.reading import corpus, frame_model, score_model
from voxkiosk_convert.reading.examples import Example, examples
from voxkiosk_convert.reading.variants import variants

log = logging.getLogger(__name__)
_SOURCE = "trained on speechocean762 and its experts' scores, CMU AN4, LibriSpeech and synthetic speech"
_FOLDS = 3
# By output, the share of the words rated 9 and up that it may flag. Many are flagged by more than one.
_GOOD_WORDS_FLAGGED = {"words": 0.016, "misread": 0.006, "omitted": 0.004}
_GOOD_SOUNDS_FLAGGED = 0.01


def candidates(data: Path, models: ModelSet, cache: Path) -> Iterator[Candidate]:
    """Install each before asking for the next: the score model records the frame model's version."""
    packed = variants()
    pronouncer = Pronouncer(Lexicon(models), packed)

    def trained() -> tuple[Any, Any, list[Floats]]:
        recordings = [
            *corpus.encoded("learners", corpus.learners(data), models, cache),
            *corpus.encoded("natives", corpus.natives(data, models, cache), models, cache),
            *corpus.encoded("synthetic", corpus.synthetic(data, cache), models, cache),
        ]
        checks = [one.layers.astype(np.float32) for one in recordings[::301]]
        return (*frame_model.out_of_fold(recordings, pronouncer), checks)

    version = versions(models, "encoder", "phones", "lexicon")
    network, heard, checks = cached(cache, f"frames-{version}", trained)
    yield Candidate(
        name=FRAME_MODEL,
        module=network,
        example={"inputs": checks[0][:74]},
        free=(74, 37),
        checks=[{"inputs": layers} for layers in checks],
        source=_SOURCE,
        licence="Apache-2.0",
        built_on=["encoder"],
        inputs=["answer_windows"],
    )
    rng = random.Random(0)
    yield score_candidate(
        [one for r, degraded, frames in heard for one in examples(r, degraded, frames, pronouncer, rng)],
        packed,
    )


def score_candidate(every: Sequence[Example], packed_variants: bytes) -> Candidate:
    """One network for each fold of the speakers. Their mean ships."""
    speakers = sorted({one.recording.speaker for one in every})
    networks = []
    rated: list[tuple[Example, dict[str, Floats]]] = []
    for fold in range(_FOLDS):
        unheard = set(speakers[fold::_FOLDS])
        networks.append(
            score_model.train([e for e in every if e.recording.speaker not in unheard], seed=fold)
        )
        own = [e for e in every if e.recording.speaker in unheard and e.sentence is not None]
        rated += zip(own, score_model.predict(networks[-1], own), strict=True)
    learners = [(one, outputs) for one, outputs in rated if one.recording.ratings and not one.degraded]
    words = np.concatenate([[one.words, outputs["words"]] for one, outputs in learners], axis=1)
    sounds = np.concatenate([[one.phones, outputs["errors"]] for one, outputs in learners], axis=1)
    thresholds = {"sound": np.quantile(sounds[1, sounds[0] < 0.1], 1 - _GOOD_SOUNDS_FLAGGED)}
    for name, share in _GOOD_WORDS_FLAGGED.items():
        good = np.concatenate([outputs[name] for _, outputs in learners])[words[0] >= 9]
        thresholds[name] = np.quantile(good, share if name == "words" else 1 - share)
    _log_agreement(learners, thresholds)
    typical = next(one.inputs for one in every if one.inputs["members"].shape == (7, 23))
    return Candidate(
        name=SCORE_MODEL,
        module=score_model.Ensemble(networks),
        example=typical,
        free=(7, 23),
        checks=[one.inputs for one in every[::100]],
        source=_SOURCE,
        licence="Apache-2.0",
        built_on=[FRAME_MODEL],
        inputs=["reading_evidence"],
        settings={"thresholds": {name: round(float(value), 2) for name, value in thresholds.items()}},
        extras={"variants.zlib": packed_variants},
    )


def _log_agreement(learners: Sequence[tuple[Example, dict[str, Floats]]], thresholds: dict[str, Any]) -> None:
    """Of the networks' own outputs, for the words that the alignment found."""
    own = {name: np.concatenate([outputs[name] for _, outputs in learners]) for name in _GOOD_WORDS_FLAGGED}
    rated = np.concatenate([one.words for one, _ in learners])
    flagged = (own["words"] < thresholds["words"]) | (own["misread"] > thresholds["misread"])
    flagged |= own["omitted"] > thresholds["omitted"]
    sentences = np.array([[one.sentence, outputs["sentence"]] for one, outputs in learners]).T
    pairs = dict(zip(SCALES, sentences, strict=True)) | {"words": [rated, own["words"]]}
    log.info(
        "held-out speakers: %s", ", ".join(f"{k} r {np.corrcoef(v)[0, 1]:.3f}" for k, v in pairs.items())
    )
    log.info(
        "flagged: %.3f of words under 5, %.3f from 9 up",
        flagged[rated < 5].mean(),
        flagged[rated >= 9].mean(),
    )
