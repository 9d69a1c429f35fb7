"""The recordings that the read-aloud scorer is trained and tested on, encoded once and cached."""

import json
import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import soundfile
from numpy.typing import NDArray

from voxkiosk.durable import replacing
from voxkiosk.inference.encoder import RATE
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.speech.recogniser import Recogniser
from voxkiosk.speech.windows import posteriorgram, windows
from voxkiosk.tables import read_rows
from voxkiosk_convert import augment
from voxkiosk_convert.answers import speech_corpus, transcribed
from voxkiosk_convert.answers.synthetic_speech import FLITE, speak
from voxkiosk_convert.cache import cached, versions
from voxkiosk_convert.sounds import load

log = logging.getLogger(__name__)
Use = Literal["frames", "scores", "both", "test"]
"""Which model learns from a recording: the frame model, the score model, both (by folds), or neither."""

TEST_VOICE = "piper:kristin"
_VOICES = (
    "piper:ljspeech",
    "piper:john",
    *(f"flite:{name}" for name in FLITE),
    "espeak:en-us",
    "espeak:en-gb",
)
_SYNTHETIC_CLIPS = 2000
_TEST_CLIPS = 150


@dataclass(frozen=True)
class Recording:
    file: Path
    speaker: str
    text: str
    use: Use
    ratings: dict[str, Any] = field(default_factory=dict)
    """The experts' scores. Native and synthetic speech has none."""
    age: int | None = None


@dataclass(frozen=True)
class Encoded:
    recording: Recording
    layers: NDArray[np.float16]
    """The encoder's upper layers, every 20 ms."""
    teacher: NDArray[np.float16]
    """The `phones` model's posteriorgram of the clean recording."""
    degraded: bool


def learners(data: Path) -> list[Recording]:
    folder = data / "speech/learners"
    lines = (folder / "scores.jsonl").read_text("utf-8").splitlines()
    ratings = {rated["file"]: rated for rated in map(json.loads, lines)}
    return [
        Recording(
            row.file,
            row["speaker"],
            ratings[row["file"]]["text"],
            "test" if row["split"] == "test" else "both",
            ratings[row["file"]],
            int(row["age"]),
        )
        for row in read_rows(folder / "manifest.csv", ["file", "speaker", "age", "split"])
    ]


def natives(data: Path, models: ModelSet, cache: Path) -> list[Recording]:
    """AN4, and LibriSpeech with the shipped recogniser's transcripts. One speaker in eight is for tests."""
    uses: list[Use] = ["test", "scores", "scores", *["frames"] * 5]  # type: ignore[list-item]
    recordings, recogniser = [], Recogniser(models)

    def heard(file: Path) -> str:
        return transcribed.transcript(load(file), models, recogniser)

    for corpus in ("an4", "librispeech"):
        rows = read_rows(data / f"speech/{corpus}/manifest.csv", ["file", "speaker"])
        speakers = sorted({row["speaker"] for row in rows})
        for row in rows:
            use = uses[speakers.index(row["speaker"]) % len(uses)]
            text = row["text"]
            if not text and use != "frames":
                text = cached(cache / "transcripts", row.file.stem, partial(heard, row.file))
            recordings.append(Recording(row.file, row["speaker"], text, use))
    return recordings


def synthetic(data: Path, cache: Path) -> list[Recording]:
    """Sentences and lone words. The test clips are in a voice that no other clip has."""
    (folder := cache / "synthetic").mkdir(parents=True, exist_ok=True)
    sentences = [row["text"] for row in read_rows(data / "text/circa.csv", ["text"])]
    rng, recordings = random.Random(1), []
    for number, text in zip(range(_SYNTHETIC_CLIPS), speech_corpus.phrases(sentences, rng), strict=False):
        use: Use = "test" if number < _TEST_CLIPS else "scores" if number % 3 == 0 else "frames"
        voice, file = TEST_VOICE if use == "test" else rng.choice(_VOICES), folder / f"{number}.flac"
        if not file.exists():
            own = random.Random(number)
            margins = [own.randrange(RATE // 3), own.randrange(RATE // 3)]
            with replacing(file) as sound:
                soundfile.write(sound, np.pad(speak(text, voice, own), margins), RATE, format="FLAC")
        recordings.append(Recording(file, voice, text, use))
    return recordings


def encoded(name: str, recordings: Sequence[Recording], models: ModelSet, cache: Path) -> list[Encoded]:
    """Each training recording as it is, and once as a kiosk might hear it."""
    training = [recording for recording in recordings if recording.use != "test"]
    version = versions(models, "encoder", "phones")
    return cached(cache, f"{name}-{version}", lambda: list(_encode(training, models)))


def _encode(recordings: Sequence[Recording], models: ModelSet) -> Iterator[Encoded]:
    log.info("encoding %d recordings", len(recordings))
    rng = np.random.default_rng(0)
    talkers = [load(recordings[index].file) for index in rng.integers(0, len(recordings), 100)]
    for recording in recordings:
        clean = load(recording.file)
        teacher = np.concatenate([posteriorgram(models, window) for window in windows(models, clean)])
        for samples in (clean, augment.in_kiosk(clean, talkers, rng, clean.std())):
            layers = np.concatenate([w.phonetic for w in windows(models, samples, for_decoder=False)])
            # Noise can move the cut between two windows, and the teacher's frames then no longer fit.
            if samples is clean or len(clean) <= 14 * RATE:
                yield Encoded(
                    recording, layers.astype(np.float16), teacher.astype(np.float16), samples is not clean
                )
