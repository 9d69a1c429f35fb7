"""Transcribed speech with the place of each word, so that lone words can be cut from real sentences."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pocketsphinx

from voxkiosk.inference.encoder import RATE
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.normalise import words_of
from voxkiosk.speech.recogniser import Recogniser
from voxkiosk.speech.windows import windows
from voxkiosk.tables import read_rows
from voxkiosk_convert.cache import cached
from voxkiosk_convert.sounds import load

log = logging.getLogger(__name__)
_ALIGNER_HOP = RATE // 100


@dataclass(frozen=True)
class Utterance:
    file: Path
    speaker: str
    words: list[str]
    spans: list[list[int]]
    """Each word's first and last sample at 16 kHz. Empty where the words are not aligned."""


def utterances(manifest: Path, models: ModelSet, cache: Path | None) -> list[Utterance]:
    """A manifest's rows. With a cache folder they are aligned, and the recogniser fills in missing text."""
    rows = read_rows(manifest, ["file", "speaker"])
    if cache is None:
        return [Utterance(row.file, row["speaker"], words_of(row["text"]), []) for row in rows]

    def aligned() -> Iterator[tuple[list[str], list[list[int]]]]:
        log.info("aligning %s", manifest)
        recogniser = Recogniser(models)
        aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
        for row in rows:
            samples = load(row.file)
            words = words_of(row["text"] or transcript(samples, models, recogniser))
            yield words, _spans(aligner, samples, words)

    pairs = zip(rows, cached(cache, f"aligned-{manifest.parent.name}", lambda: list(aligned())), strict=True)
    return [Utterance(row.file, row["speaker"], words, spans) for row, (words, spans) in pairs]


def transcript(samples: Floats, models: ModelSet, recogniser: Recogniser) -> str:
    return " ".join(recogniser.transcribe(window.frames) for window in windows(models, samples))


def _spans(aligner: pocketsphinx.Decoder, samples: Floats, words: Sequence[str]) -> list[list[int]]:
    if not words or not all(map(aligner.lookup_word, words)):
        return []
    aligner.set_align_text(" ".join(words))
    aligner.start_utt()
    aligner.process_raw((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
    aligner.end_utt()
    found = [segment for segment in aligner.seg() or [] if segment.word[0] not in "<[("]
    spans = [
        [segment.start_frame * _ALIGNER_HOP, (segment.end_frame + 2) * _ALIGNER_HOP] for segment in found
    ]
    return spans if len(spans) == len(words) else []
