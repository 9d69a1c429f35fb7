"""One question made ready to be answered: from a text to the probability of each label."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from voxkiosk.answers.compounds import Compounds
from voxkiosk.answers.denials import PartialDenials, is_plain_denial
from voxkiosk.answers.edits import KeyPhrases
from voxkiosk.answers.matcher import Matcher, Mode, NoLabel, label_phrases
from voxkiosk.answers.other_people import OtherPeople
from voxkiosk.answers.phrases import Phrase, PhraseIndex, phrase_of, unbroken
from voxkiosk.answers.prepositions import Prepositions
from voxkiosk.answers.question import Question
from voxkiosk.answers.relations import WordTables, stem_of
from voxkiosk.answers.word_classes import (
    DAYS,
    FUNCTION_WORDS,
    MONTHS,
    NEGATORS,
    NUMBERS,
    ORDINALS,
    TIME_UNITS,
)
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.normalise import PAUSE, words_of
from voxkiosk.steps import NOMATCH, DateOrder

if TYPE_CHECKING:  # The grammar of amounts is slow to import, and most questions do not need it.
    from voxkiosk.answers.values import AmountLabels, Verdict
    from voxkiosk.answers.wording import Wordings

# What a rule's decision counts for, where the rule is sure of it and where it is not.
_CERTAIN, _DOUBTFUL = 0.995, 0.55
_LIKELY = 0.7  # enough to be the label, and too little to be sure
_LONGEST_REQUEST_WORDS, _REQUEST_FROM = 12, 0.9  # for an open question, which any other words answer
_CHECKED_CLAUSES = 12
_OPENING_WORDS = FUNCTION_WORDS - NEGATORS
_WORDS_OF_TYPE = {
    "number": NUMBERS,
    "time": NUMBERS,
    "duration": (*NUMBERS, *TIME_UNITS),
    "date": (*ORDINALS, *DAYS, *MONTHS),
}


class Calendar(NamedTuple):
    """What a date in an answer is read against."""

    today: date | None = None
    date_order: DateOrder | None = None


class Meaning(NamedTuple):
    probabilities: Floats
    """Of the labels other than `nomatch`, and then of each `NoLabel`."""
    possible: Floats
    """The same, but the highest that any clause gives. Only a question with `alert` looks at clauses."""
    value: float | str | None = None


def _examples_of(question: Question) -> dict[str, tuple[str, ...]]:
    """People read a label's button aloud, so its words count as an example. A test shows no buttons."""
    names = (
        {}
        if question.marked
        else {label: (name,) for label, name in question.names.items() if words_of(name)}
    )
    return {label: (*own, *names.get(label, ())) for label, own in question.labels.items()}


def phrases_of(question: Question) -> list[list[Phrase]]:
    return [list(dict.fromkeys(map(phrase_of, own))) for own in _examples_of(question).values()]


class Labeller:
    """`pack` holds the phrases of all the pack's questions. `labels` ends with `nomatch`."""

    def __init__(self, models: ModelSet, tables: WordTables, question: Question, pack: PhraseIndex) -> None:
        self.question, self.labels = question, question.outcomes
        self._models, self._tables, self._pack = models, tables, pack
        self.lexicon = tables.lexicon
        self._columns = {label: column for column, label in enumerate(self.labels)}
        self._columns[NOMATCH] = self._size + NoLabel.OFF_TOPIC  # a pack may give examples for it too
        self._examples = phrases_of(question)
        self._index = PhraseIndex(self._examples)
        self._exact: dict[Phrase, set[str]] = {}
        for label, phrases in zip(question.labels, self._examples, strict=True):
            for phrase in phrases:
                self._exact.setdefault(phrase, set()).add(label)
        self._compounds = Compounds(self._examples, pack, tables.lexicon)
        self._prepositions = Prepositions(self._examples)
        self._asked = words_of(question.prompt)
        self._other_people = OtherPeople(self._asked, self._exact)
        self._partial_denials = PartialDenials(self._asked, self._exact, bool(question.alert))
        self._amounts: dict[DateOrder | None, AmountLabels | None] = {}

    @property
    def _size(self) -> int:
        return len(self.labels) - 1 + len(NoLabel)

    @cached_property
    def matcher(self) -> Matcher:
        """A question with no labels still needs it, to tell why something is not an answer."""
        question, vocabulary = self.question, self._tables.vocabulary
        mode = Mode(strict=question.marked, multiple=question.multiple)
        labels = _examples_of(question) or {"other": ("something else",)}
        # In a test, a label's name such as "correct" is no answer.
        examples = [
            label_phrases("" if mode.strict else name, own, vocabulary) for name, own in labels.items()
        ]
        if mode.strict and question.prompt.endswith("?"):
            examples = [
                list(dict.fromkeys([*own, *_short_answers(own, question.prompt)])) for own in examples
            ]
        return Matcher(self._models, self._tables, question.prompt, examples, self._pack, mode)

    @cached_property
    def key_phrases(self) -> KeyPhrases:
        phrases = [*self._exact, *map(phrase_of, self.question.listen_for)]
        phrases += [(word,) for word in _WORDS_OF_TYPE.get(self.question.type or "", ())]
        return KeyPhrases(phrases, self._pack, self._tables.lexicon)

    @cached_property
    def _wordings(self) -> "Wordings":
        from voxkiosk.answers.wording import Wordings

        return Wordings(self.question.labels)

    @cached_property
    def _keywords(self) -> PhraseIndex:
        return PhraseIndex([phrase_of(keyword)] for keyword in self.question.listen_for)

    def is_example(self, text: str) -> bool:
        return phrase_of(text) in self._exact

    def keywords(self, text: str) -> tuple[str, ...] | None:
        if not self.question.listen_for:
            return None
        said = {found.label for found in self._keywords.occurrences(words_of(text), PhraseIndex())}
        return tuple(keyword for number, keyword in enumerate(self.question.listen_for) if number in said)

    def meaning(self, text: str | None, calendar: Calendar) -> Meaning:
        """None is a word that could not be made out."""
        question, words = self.question, words_of(text or "", pauses=True)
        whole = self._of_text(text, words, calendar)
        if question.open or question.type or question.marked or question.alert:
            return whole  # any words count, or other rules weigh each clause
        own = self._other_people.without(words)
        if own is None or unbroken(words) in self._exact:
            return whole
        rest = self._of_text(" ".join(own), own, calendar)
        probabilities = _of_speaker(whole.probabilities, rest.probabilities)
        return Meaning(probabilities, probabilities)

    def _of_text(self, text: str | None, words: Sequence[str], calendar: Calendar) -> Meaning:
        question = self.question
        if not text or not words:
            return self._decided([NOMATCH])
        if question.open:
            return self._of_open_answer(words)
        if question.type:
            from voxkiosk.answers.typed import typed_answer

            if (typed := typed_answer(question, text, *calendar)).label != NOMATCH:
                return self._decided([typed.label], not typed.unsure)._replace(value=typed.value)
        if example := self._of_example(words):
            return example
        if question.match == "words":
            label = self._wordings.label_of(text)
            return self._decided([label]) if label else self._masked(self._of_model(words), allowed=())

        amounts = self._amount_labels(calendar.date_order)
        allowed, placed = tuple(question.labels), None
        if amounts and not question.multiple:
            if (judged := amounts.judge(text, calendar.today)).verdict:
                return self._of_verdict(judged.verdict)
            allowed, placed = judged.allowed, judged.placed
        probabilities = self._of_model(words)
        for number in self._compounds.with_unlisted_modifier(words):
            column = self._columns[[*question.labels][number]]
            probabilities[NoLabel.UNLISTED] += _DOUBTFUL * probabilities[column]
            probabilities[column] *= 1 - _DOUBTFUL
        opposed = [[*question.labels][number] for number in self._prepositions.contradicted(words)]
        allowed = tuple(label for label in allowed if label not in opposed or label in question.alert)
        meaning = self._masked(probabilities, allowed, placed)
        if self._is_partial_denial(meaning, words):
            meaning = meaning._replace(probabilities=_doubted(meaning.probabilities))
        return self._with_doubts(meaning, words) if question.alert else meaning

    def _is_partial_denial(self, meaning: Meaning, words: Sequence[str]) -> bool:
        denials = [self._columns[label] for label in self._exact.get(("no",), ())]
        return meaning.probabilities.argmax() in denials and self._partial_denials.found_in(words)

    def _with_doubts(self, meaning: Meaning, words: Sequence[str]) -> Meaning:
        """Reads each clause alone too. To a yes-or-no question, "no" must account for all that is said."""
        clauses = list(_clauses(words))
        alone = [meaning.possible if len(own) == len(words) else self._of_clause(own) for own in clauses]
        if yes := [label for label in self.question.alert if label in self._exact.get(("yes",), ())]:
            asked = {stem_of(word) for word in self._asked if word not in FUNCTION_WORDS}
            # "Swallowing is not" and "my breathing is not good" hold a negator, and deny nothing.
            negative = (own for own in clauses if not NEGATORS.isdisjoint(own))
            undenied = (word for own in negative for word in takewhile(lambda w: w not in NEGATORS, own))
            unexplained = _has_label(meaning.probabilities) and any(
                NEGATORS.isdisjoint(own) and not _has_label(read)
                for own, read in zip(clauses, alone, strict=True)
            )
            partial = self._is_partial_denial(meaning, words)
            if partial or unexplained or not asked.isdisjoint(map(stem_of, undenied)):
                alone.append(self._decided(yes[:1], sure=False).possible)
        return meaning._replace(possible=np.max([meaning.possible, *alone], axis=0))

    def _of_example(self, words: Sequence[str]) -> Meaning | None:
        labels = self._exact.get(unbroken(words))
        if not labels and not self.question.marked and is_plain_denial(words):
            labels = self._exact.get(("no",))
        return self._decided(sorted(labels), len(labels) == 1) if labels else None

    def _of_clause(self, words: Sequence[str]) -> Floats:
        example = self._of_example(words)
        return example.probabilities if example else self._of_model(words)

    def by_phrase(self, text: str | None) -> Floats:
        """With no regard to meaning: the last example phrase in the text decides."""
        found = self._index.occurrences(words_of(text or "", pauses=True), self._pack)
        said = sorted((one.start, one.label) for one in found if one.label is not None and not one.nested)
        return self._decided([[*self.question.labels][said[-1][1]] if said else NOMATCH]).probabilities

    def _amount_labels(self, order: DateOrder | None) -> "AmountLabels | None":
        """None if no example holds an amount."""
        if order not in self._amounts:
            prompt, labels, exact = self.question.prompt, self.question.labels, self.question.marked

            @cache
            def built() -> "AmountLabels":
                from voxkiosk.answers.values import AmountLabels

                return AmountLabels(prompt, labels, exact=exact, date_order=order)

            key = "has amounts", prompt, labels, exact, order
            has_amounts = self._models.cache.value(key, lambda: b"yes" if built().has_amounts else b"")
            self._amounts[order] = built() if has_amounts else None
        return self._amounts[order]

    def _decided(self, labels: Sequence[str], sure: bool = True) -> Meaning:
        """The first label, with the doubt shared among the others."""
        probabilities, share = np.zeros(self._size, np.float32), _CERTAIN if sure else _DOUBTFUL
        others = [self._columns[label] for label in labels[1:]] or [NoLabel.UNLISTED]
        probabilities[others] = (1 - share) / len(others)
        probabilities[self._columns[labels[0]]] += share
        return Meaning(probabilities, probabilities)

    def _of_verdict(self, verdict: "Verdict") -> Meaning:
        return self._decided(verdict.labels or [NOMATCH], verdict.sure)

    def _of_model(self, words: Sequence[str]) -> Floats:
        columns = [self._columns[label] for label in self.question.labels] or [self._size + NoLabel.UNLISTED]
        columns += [self._size + kind for kind in NoLabel]
        return np.bincount(columns, self.matcher.of_answer(words), self._size).astype(np.float32)

    def _masked(
        self, probabilities: Floats, allowed: Sequence[str], verdict: "Verdict | None" = None
    ) -> Meaning:
        """The other labels' probability goes to `UNLISTED`, and that to the label of the answer's amount."""
        kept = {*allowed, NOMATCH}
        ruled_out = [self._columns[label] for label in self.question.labels if label not in kept]
        probabilities[NoLabel.UNLISTED] = min(1, probabilities[[*ruled_out, NoLabel.UNLISTED]].sum())
        probabilities[ruled_out] = 0
        if verdict and not self.question.marked:
            unlisted, probabilities[NoLabel.UNLISTED] = probabilities[NoLabel.UNLISTED], 0
            probabilities += unlisted * self._of_verdict(verdict).probabilities
        return Meaning(probabilities, probabilities)

    def _of_open_answer(self, words: Sequence[str]) -> Meaning:
        if len(words) <= _LONGEST_REQUEST_WORDS:
            probabilities = self._of_model(words)
            if probabilities[[NoLabel.REPEAT, NoLabel.STOP]].max() >= _REQUEST_FROM:
                return Meaning(probabilities, probabilities)
        return self._decided(self.labels[:1])


def _has_label(probabilities: Floats) -> bool:
    return bool(probabilities[NoLabel.UNLISTED :].sum() < 0.5)


def _of_speaker(whole: Floats, own: Floats) -> Floats:
    """From a whole answer, and from the part that is not about someone else. Sure only if they agree."""
    return _LIKELY * own + (1 - _LIKELY) * whole if _has_label(own) else _doubted(whole)


def _doubted(probabilities: Floats) -> Floats:
    doubted = probabilities.copy()
    labels = doubted[: NoLabel.UNLISTED]
    doubted[NoLabel.UNLISTED] += max(labels.max(initial=0) - _LIKELY, 0)
    np.minimum(labels, _LIKELY, out=labels)
    return doubted


def _short_answers(examples: Sequence[Phrase], prompt: str) -> list[Phrase]:
    """Each example without an opening that repeats the prompt: "London" for "The capital is London"."""
    asked, result = set(words_of(prompt)) - FUNCTION_WORDS, []
    for example in examples:
        opening = list(takewhile(lambda word: word in asked or word in _OPENING_WORDS, example))
        if not asked.isdisjoint(opening) and example[len(opening) :]:
            result.append(example[len(opening) :])
    return result


def _clauses(words: Sequence[str]) -> Iterator[list[str]]:
    """The last few that say something by themselves."""
    text = " ".join(PAUSE if word in ("but", "although", "except") else word for word in words)
    clauses = [own for clause in text.split(PAUSE) if set(own := clause.split()) - FUNCTION_WORDS]
    yield from clauses[-_CHECKED_CLAUSES:]
