"""From speech to the likeliest wordings of an answer, one window after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from voxkiosk.answers.edits import KeyPhrases, as_spoken
from voxkiosk.answers.fluency import has_pause
from voxkiosk.answers.rescoring import Hypothesis, hypotheses, joined
from voxkiosk.answers.word_classes import FUNCTION_WORDS
from voxkiosk.dsp.alignment import ctc_likelihoods
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech import phones
from voxkiosk.speech.lexicon import Lexicon
from voxkiosk.speech.recogniser import Recogniser
from voxkiosk.speech.windows import phone_times_s, posteriorgram, windows


@dataclass(frozen=True)
class Recognition:
    samples: tuple[Floats, ...]
    """The stretches that were heard, at 16 kHz."""
    transcript: str
    """With no knowledge of the pack."""
    posteriorgram: Floats
    phone_times_s: NDArray[np.float64]
    hypotheses: list[list[Hypothesis]]
    """For each of the questions that it was heard against."""


class AnswerRecogniser:
    def __init__(self, models: ModelSet, lexicon: Lexicon) -> None:
        self._models, self._lexicon, self._recogniser = models, lexicon, Recogniser(models)

    def recognise(
        self,
        samples: Floats,
        keys: Sequence[KeyPhrases],
        start_s: float = 0,
        earlier: Recognition | None = None,
    ) -> Recognition:
        """For 16 kHz samples that begin at `start_s` and follow `earlier`. Hold the models' lock."""
        blank = np.eye(1, len(phones.PHONES), phones.BLANK, dtype=np.float32)
        heard = earlier or Recognition((), "", blank, np.zeros(0), [[Hypothesis("", 1.0)] for _ in keys])
        for window in windows(self._models, samples):
            frames = posteriorgram(self._models, window)
            heard = replace(heard, posteriorgram=np.concatenate([heard.posteriorgram, frames]))
            if len(speech := phones.near_speech(frames)):  # or Whisper would invent words
                times_s = start_s + phone_times_s(window, frames)
                text = self._recogniser.transcribe(window.frames, frames)
                del window  # or it would be held while the next is encoded, at the peak of memory
                heard = self._extended(heard, text, speech, times_s, keys)
                self._recogniser.forget()
        return replace(heard, samples=(*heard.samples, samples))

    def _extended(
        self,
        heard: Recognition,
        text: str,
        speech: Floats,
        times_s: NDArray[np.float64],
        keys: Sequence[KeyPhrases],
    ) -> Recognition:
        """With one more window, which the recogniser has just transcribed."""
        rescorer = self._models.graph("rescorer")
        n_best = [hypotheses(text, speech, own, self._recogniser, rescorer) for own in keys]
        sounds = self._lexicon.phrase(chain(*as_spoken(text.split(), speech, self._lexicon)))
        as_written, as_nothing = ctc_likelihoods(speech, [sounds, b""])
        if as_written <= as_nothing:  # the sounds do not bear the transcript out
            n_best = [
                [one._replace(text="") if one.text in (text, None) else one for one in own] for own in n_best
            ]
            text, times_s = "", times_s[:0]
        join = _after_pause if has_pause([*heard.phone_times_s[-1:], *times_s[:1]]) else _run_on
        return replace(
            heard,
            transcript=join(heard.transcript, text)
            if heard.transcript and text
            else heard.transcript or text,
            phone_times_s=np.concatenate([heard.phone_times_s, times_s]),
            hypotheses=[joined(*pair, join) for pair in zip(heard.hypotheses, n_best, strict=True)],
        )


def _after_pause(earlier: str, later: str) -> str:
    return f"{earlier} {later}"


def _run_on(earlier: str, later: str) -> str:
    """Whisper writes each window as a sentence. A full stop within a phrase would end a negation's reach."""
    first = later.split()[0].lower()
    is_lower_case = first in FUNCTION_WORDS and first.partition("'")[0] != "i"
    return f"{earlier.rstrip('.')} {later[0].lower() if is_lower_case else later[0]}{later[1:]}"
