"""Scores a text that is read aloud: each sound, each word, and the whole."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxkiosk import audio, dsp
from voxkiosk.errors import AudioError
from voxkiosk.inference.encoder import FRAME_SAMPLES, RATE
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.reading import feedback
from voxkiosk.reading.features import SCALES, Evidence, evidence
from voxkiosk.reading.frames import FRAME_MODEL, Frames, frame_scores
from voxkiosk.reading.pronunciations import Pronouncer, Word
from voxkiosk.reading.result import ReadingScores, RejectedReading, ScoredReading, WordScore
from voxkiosk.speech.lexicon import Lexicon

SCORE_MODEL = "reading_scores"
MAX_MINUTES = 5
NO_SPEECH = RejectedReading(reason="no_speech", message="No speech was heard. Move closer and try again.")
TOO_NOISY = RejectedReading(
    reason="too_noisy", message="There is too much noise. Move closer, or wait for quiet, and try again."
)
OTHER_TEXT = RejectedReading(
    reason="other_text", message="That did not sound like this text. Please try again."
)
_LEAST_COMPLETENESS = 0.25
_MOST_OF_THE_TEXT = 0.75  # with less of it read, the total falls faster: half earns at most 3.4
_SURELY_OMITTED = 1.0  # log odds. A doubtful omission is reported, but does not shrink the total
_LEAST_RANGE_DB = 5


class Heard(NamedTuple):
    """What is known of a reading before its text is looked for."""

    frame_scores: list[tuple[float, Floats]]
    powers: list[Floats]
    """Of each stretch, every 20 ms."""


class ReadingScorer:
    """Loads its models once. No reading affects the next. Threads that share it take turns."""

    def __init__(self, models: ModelSet | Path | str | None = None) -> None:
        self.models = ModelSet.of(models)
        variants = self.models.file(SCORE_MODEL, "variants.zlib").read_bytes()
        self.pronouncer = Pronouncer(Lexicon(self.models), variants)
        self._thresholds = self.models.settings(SCORE_MODEL, feedback.Thresholds, "thresholds")

    def prepare(self, text: str) -> None:
        """Does now what the first reading would have to wait for. Raises `TextError` for a bad text."""
        with self.models.lock:
            self.pronouncer.words(text)
            for name in ("encoder", FRAME_MODEL, SCORE_MODEL):
                self.models.graph(name)

    def score(self, samples: NDArray[Any], rate: int, text: str) -> ScoredReading | RejectedReading:
        """For a 1-D array of floats in [-1, 1], or of int16."""
        self.prepare(text)
        return self.score_heard(self.hear(samples, rate), text)

    def hear(
        self, samples: NDArray[Any], rate: int, start_s: float = 0, earlier: Heard | None = None
    ) -> Heard:
        """For a whole reading, or the stretch of one that begins at `start_s` and follows `earlier`."""
        scores, powers = earlier or ([], [])
        with self.models.lock:
            samples = self._at_model_rate(samples, rate)
            return Heard([*scores, *frame_scores(self.models, samples, start_s)], [*powers, _powers(samples)])

    def score_heard(self, heard: Heard, text: str) -> ScoredReading | RejectedReading:
        frames = Frames.of(heard.frame_scores)
        if frames is None or frames.sound.max() < 0.5:
            return NO_SPEECH
        if _range_db(np.concatenate(heard.powers)) < _LEAST_RANGE_DB:
            return TOO_NOISY
        with self.models.lock:
            return self._scored(frames, self.pronouncer.words(text))

    def _judged(self, frames: Frames, words: list[Word]) -> tuple[Evidence, dict[str, Floats]] | None:
        """With the score model's outputs. If it finds words omitted, the rest are aligned again."""
        omitted: set[int] = set()
        while found := evidence(frames, words, omitted):
            outputs = self.models.graph(SCORE_MODEL)(**found.inputs)
            absent = np.flatnonzero(outputs["omitted"] > _SURELY_OMITTED)
            if omitted or not len(absent):
                return found, outputs
            omitted = set(range(len(words))) - {said.word for said in found.best}
            omitted |= {found.best[place].word for place in absent}
        return None

    def _at_model_rate(self, samples: NDArray[Any], rate: int) -> Floats:
        samples = audio.checked(samples, rate)
        if len(samples) > MAX_MINUTES * 60 * rate:
            raise AudioError(f"the reading is longer than the limit of {MAX_MINUTES} minutes")
        self.models.make_room(len(samples) / rate)
        return dsp.resample(samples, rate, RATE)

    def _scored(self, frames: Frames, words: list[Word]) -> ScoredReading | RejectedReading:
        if not (judged := self._judged(frames, [word for word in words if word.pronunciations])):
            return OTHER_TEXT
        found, outputs = judged
        spoken = feedback.word_scores(frames, found, outputs, self._thresholds)
        scores = self._sentence_scores(found, outputs, spoken)
        correct, is_short = (
            sum(word.status == "ok" for word in spoken),
            len(spoken) < feedback.SHORT_TEXT_WORDS,
        )
        if not is_short and scores.completeness < _LEAST_COMPLETENESS and correct < min(2, len(spoken) / 8):
            return OTHER_TEXT
        start_s, end_s = (feedback.span_s(frames, found.occurrences[edge])[edge] for edge in (0, -1))
        in_order = iter(spoken)
        return ScoredReading(
            scores=scores,
            correct_words_per_min=None
            if len(found.best) < feedback.SHORT_TEXT_WORDS
            else round(60 * correct / (end_s - start_s)),
            duration_s=round(end_s - start_s, 2),
            words=tuple(next(in_order) if word.pronunciations else feedback.unspoken(word) for word in words),
            added=feedback.added_speech(frames, found),
        )

    def _sentence_scores(
        self, found: Evidence, outputs: dict[str, Floats], words: list[WordScore]
    ) -> ReadingScores:
        """The experts rated only whole readings of the right text, so the words' scores cap the result."""
        rated = dict(zip(SCALES, np.clip(outputs["sentence"][0], 0, 10).tolist(), strict=True))
        said = [words[occurrence.word] for occurrence in found.best]
        mean_word = sum(word.score for word in said) / len(said)
        completeness = sum(word.status in ("ok", "mispronounced") for word in said) / len(words)
        earned = len(said) / len(words) * min(1, completeness / _MOST_OF_THE_TEXT)
        for scale in ("total", "accuracy"):
            rated[scale] = min(rated[scale], mean_word) * earned
        rounded = {scale: round(value, 2) for scale, value in rated.items()}
        return ReadingScores(**rounded, completeness=round(completeness, 3))


def _powers(samples: Floats) -> Floats:
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return np.asarray(np.diff(frames).var(axis=1))  # the difference discounts rumble, which hides no speech


def _range_db(powers: Floats) -> float:
    """From the quiet frames to the loud ones. Noise fills the gaps between words, and so narrows it."""
    if not len(power := np.sort(powers[powers > 0])):  # digital silence tells nothing of the room
        return 0
    return float(10 * np.log10(power[-1 - min(len(power) // 20, 10)] / power[len(power) // 20]))
