"""Tags answers from a pack's example phrases and, where the set has one, a model trained for the pack."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxkiosk import audio, dsp
from voxkiosk.answers.decision import Interpretation, averaged, by_label, tag_of
from voxkiosk.answers.fluency import fluency
from voxkiosk.answers.labeller import Calendar, Labeller, Meaning, phrases_of
from voxkiosk.answers.matcher import USUAL_WORDS, NoLabel
from voxkiosk.answers.phrases import PhraseIndex
from voxkiosk.answers.question import question_of, questions_of
from voxkiosk.answers.recognition import AnswerRecogniser, Recognition
from voxkiosk.answers.relations import WordTables
from voxkiosk.answers.rescoring import Hypothesis
from voxkiosk.answers.result import Tag
from voxkiosk.answers.user_inputs import SpokenAnswer
from voxkiosk.answers.user_models import user_model
from voxkiosk.errors import AnswerError
from voxkiosk.inference.encoder import RATE
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.speech.normalise import words_of
from voxkiosk.steps import BasePack, DateOrder

MAX_TEXT_CHARACTERS = 20_000
# Unlike typed text, speech may not be meant for the kiosk. A short word is often misheard too.
_OVERHEARD_ODDS = 8
_SHORT_WORD_PHONES, _SHORT_WORD_ODDS = 3, 20
_PREPARED_PACKS = 32
_LEAST_PROBABILITY = 0.04  # a hypothesis below this is not worth a pass of the text model


@dataclass(frozen=True)
class _PreparedPack:
    pack: BasePack
    phrases: PhraseIndex
    labellers: dict[str, Labeller] = field(default_factory=dict)


class Tagger:
    """Loads its models once. No answer affects the next. Threads may share it, and then take turns.

    `date_order` is how the site writes dates, "dmy" or "mdy".
    """

    def __init__(
        self, models: ModelSet | Path | str | None = None, date_order: DateOrder | None = None
    ) -> None:
        self.models, self._date_order = ModelSet.of(models), date_order
        self.tables = WordTables.of(self.models)
        self.lexicon = self.tables.lexicon
        self._prepared: dict[str, _PreparedPack] = {}

    @cached_property
    def _recogniser(self) -> AnswerRecogniser:
        return AnswerRecogniser(self.models, self.lexicon)

    def prepare(self, pack: BasePack) -> None:
        """Does now what the first spoken answer to each question would have to wait for."""
        with self.models.lock:
            for question in questions_of(pack):
                labeller = self.labeller(pack, question.id)
                user_model(self.models, pack, question.id, labeller.labels)
                labeller.matcher, labeller.key_phrases, self._recogniser  # noqa: B018
                for name in ("encoder", "phones", "rescorer"):
                    self.models.graph(name)

    def labeller(self, pack: BasePack, question_id: str) -> Labeller:
        with self.models.lock:
            prepared = self._prepared.pop(pack.name, None)
            if prepared is None or (prepared.pack is not pack and prepared.pack != pack):
                phrases = (own for question in questions_of(pack) for own in phrases_of(question))
                prepared = _PreparedPack(pack, PhraseIndex(phrases))
            self._prepared[pack.name] = prepared
            if len(self._prepared) > _PREPARED_PACKS:
                del self._prepared[next(iter(self._prepared))]  # the least recently used
            if question_id not in prepared.labellers:
                question = question_of(pack, question_id)
                prepared.labellers[question_id] = Labeller(
                    self.models, self.tables, question, prepared.phrases
                )
            return prepared.labellers[question_id]

    def tag_text(
        self,
        text: str,
        pack: BasePack,
        question_id: str,
        *,
        today: date | None = None,
        date_order: DateOrder | None = None,
    ) -> Tag:
        """`today` is for such answers as "next Thursday". By default it is this machine's date."""
        labeller = self.labeller(pack, question_id)
        if len(text) > MAX_TEXT_CHARACTERS:
            raise AnswerError(f"the answer is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
        with self.models.lock:
            meaning = labeller.meaning(text, Calendar(today, date_order or self._date_order))
        levels = {"word": by_label(meaning.probabilities)}
        return tag_of(labeller, [Interpretation(Hypothesis(text, 1.0), meaning)], levels)

    def tag(
        self,
        samples: NDArray[Any],
        rate: int,
        pack: BasePack,
        question_id: str,
        *,
        today: date | None = None,
        date_order: DateOrder | None = None,
    ) -> Tag:
        """For a 1-D array of floats in [-1, 1], or of int16."""
        heard = self.hear(samples, rate, [self.labeller(pack, question_id)])
        return self.tag_heard(heard, pack, question_id, Calendar(today, date_order or self._date_order))

    def hear(
        self,
        samples: NDArray[Any],
        rate: int,
        labellers: Sequence[Labeller],
        start_s: float = 0,
        earlier: Recognition | None = None,
    ) -> Recognition:
        """Recognises a whole answer, or the stretch of one that begins at `start_s` and follows `earlier`."""
        samples = dsp.resample(audio.checked(samples, rate), rate, RATE)
        with self.models.lock:
            self.models.make_room(len(samples) / RATE)
            return self._recogniser.recognise(
                samples, [own.key_phrases for own in labellers], start_s, earlier
            )

    def read_ahead(self, heard: Recognition, labeller: Labeller) -> None:
        """Reads the clauses of a long answer so far, which `tag_heard` then need not read again."""
        if len(words_of(heard.transcript, pauses=True)) > USUAL_WORDS and not labeller.question.open:
            with self.models.lock:
                for text in {heard.transcript, *(one.text for one in _likely(labeller, heard.hypotheses[0]))}:
                    labeller.matcher.of_answer(words_of(text or heard.transcript, pauses=True))

    def tag_heard(self, heard: Recognition, pack: BasePack, question_id: str, calendar: Calendar) -> Tag:
        labeller = self.labeller(pack, question_id)
        with self.models.lock:
            found, levels = interpretations(labeller, heard.hypotheses[0], calendar), {}
            if labeller.question.labels:
                by_phrase = [one.probability * labeller.by_phrase(one.text) for one in heard.hypotheses[0]]
                levels["phonetic"] = by_label(np.sum(by_phrase, axis=0))
            unedited = next((one.meaning for one in found if one.hypothesis.text == heard.transcript), None)
            levels["word"] = by_label(
                (unedited or _spoken_meaning(labeller, heard.transcript, calendar)).probabilities
            )
            # Silence stays `nomatch` under any model.
            spoken = any(one.hypothesis.text != "" for one in found)
            if (own := user_model(self.models, pack, question_id, labeller.labels)) and spoken:
                answer = SpokenAnswer(np.concatenate(heard.samples), heard.posteriorgram, heard.transcript)
                levels |= own.levels(answer, by_label(averaged(found)), self.tables.vocabulary)
        return tag_of(labeller, found, levels, fluency(heard.transcript, heard.phone_times_s))


def interpretations(
    labeller: Labeller, n_best: Sequence[Hypothesis], calendar: Calendar
) -> list[Interpretation]:
    likely = _likely(labeller, n_best)
    return [Interpretation(one, _spoken_meaning(labeller, one.text, calendar)) for one in likely]


def _likely(labeller: Labeller, n_best: Sequence[Hypothesis]) -> list[Hypothesis]:
    # Any words answer an open question, so there a word that cannot be made out is left as it was written.
    made_out = [one for one in n_best if one.text is not None and labeller.question.open]
    return made_out or [one for one in n_best if one.probability >= _LEAST_PROBABILITY]


def _spoken_meaning(labeller: Labeller, text: str | None, calendar: Calendar) -> Meaning:
    meaning, words = labeller.meaning(text, calendar), words_of(text or "")
    if meaning.value is not None or labeller.is_example(text or ""):
        return meaning
    probabilities = meaning.probabilities.copy()
    if len(words) == 1 and len(labeller.lexicon.word(words[0])) <= _SHORT_WORD_PHONES:
        probabilities[NoLabel.UNLISTED :] *= _SHORT_WORD_ODDS
    elif not labeller.question.marked and labeller.by_phrase(text)[NoLabel.OFF_TOPIC]:
        # It holds none of the question's phrases. A question with `expect` is strict enough already.
        probabilities[NoLabel.OFF_TOPIC] *= _OVERHEARD_ODDS
    # The total stays, which with `multiple` need not be 1.
    return meaning._replace(probabilities=probabilities * meaning.probabilities.sum() / probabilities.sum())
