"""How each part of the shipped set is made from the corpora in `data`. Later parts use the earlier ones."""

import logging
import random
from collections.abc import Iterable
from pathlib import Path

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.speech.normalise import words_of
from voxkiosk.tables import read_rows
from voxkiosk_convert.answers import letter_to_sound, phone_model, rescorer, speech_corpus, transcribed
from voxkiosk_convert.answers.word_level.training import word_models
from voxkiosk_convert.course.build import build as build_course
from voxkiosk_convert.install import Candidate, install
from voxkiosk_convert.reading.build import candidates as reading_models
from voxkiosk_convert.speech import build
from voxkiosk_convert.voice import build as voice

log = logging.getLogger(__name__)
_SYNTHETIC_CLIPS = 7000


def _install(candidates: Iterable[Candidate], out: Path) -> None:
    for candidate in candidates:
        log.info("%s: drifts %.1f%% from float", candidate.name, 100 * install(candidate, out).drift)


def _synthetic(data: Path, cache: Path) -> Path:
    texts = [
        row["text"]
        for name in ("circa", "clinc150")
        for row in read_rows(data / f"text/{name}.csv", ["text"])
    ]
    return speech_corpus.write_corpus(texts, cache / "synthetic", _SYNTHETIC_CLIPS)


def _speech(corpus: str, data: Path, models: ModelSet, cache: Path) -> list[transcribed.Utterance]:
    return transcribed.utterances(data / f"speech/{corpus}/manifest.csv", models, cache)


def _all_speech(data: Path, models: ModelSet, cache: Path) -> list[transcribed.Utterance]:
    return [one for name in ("learners", "an4", "librispeech") for one in _speech(name, data, models, cache)]


def encoder(data: Path, out: Path, cache: Path) -> None:
    rows = (read_rows(data / name / "manifest.csv", ["file"]) for name in ("speech/librispeech", "voice"))
    _install([build.encoder([row.file for own in rows for row in own[::25]])], out)


def decoder(data: Path, out: Path, cache: Path) -> None:
    learners = [
        r for r in read_rows(data / "speech/learners/manifest.csv", ["text"]) if r["split"] == "train"
    ]
    rows = random.Random(0).sample(learners, 200) + read_rows(_synthetic(data, cache), ["text"])[:300]
    _install(build.decoder([(row.file, row["text"]) for row in rows]), out)


def lexicon(data: Path, out: Path, cache: Path) -> None:
    _install([letter_to_sound.lexicon()], out)


def phones(data: Path, out: Path, cache: Path) -> None:
    models = ModelSet(out)
    synthetic = transcribed.utterances(_synthetic(data, cache), models, None)
    _install([phone_model.phone_model(models, _all_speech(data, models, cache), synthetic)], out)


def rescoring(data: Path, out: Path, cache: Path) -> None:
    models = ModelSet(out)
    _install([rescorer.fitted(list(rescorer.cases(models, _all_speech(data, models, cache), cache)))], out)


def words(data: Path, out: Path, cache: Path) -> None:
    models = ModelSet(out)
    learners = read_rows(data / "speech/learners/manifest.csv", ["text"])
    # The other speakers of both corpora are left for measuring false accepts.
    overheard = [words_of(row["text"]) for row in learners if row["split"] == "train"]
    overheard += [passage.words for passage in _speech("librispeech", data, models, cache)[::2]]
    _install(word_models(models, data / "text", overheard, cache), out)


def grader(data: Path, out: Path, cache: Path) -> None:
    voice.build(data, out, cache)


def reading(data: Path, out: Path, cache: Path) -> None:
    _install(reading_models(data, ModelSet(out), cache / "reading"), out)


def course(data: Path, out: Path, cache: Path) -> None:
    build_course(out / "packs", ModelSet(out))
