"""Judges an answer to a question whose labels are told apart by amounts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from voxkiosk.answers.values import units
from voxkiosk.answers.values.amount import Span, Stated
from voxkiosk.answers.values.clock import PARTS_OF_DAY
from voxkiosk.answers.values.contradiction import ExampleAmounts
from voxkiosk.answers.values.dates import MONTHS, Calendar, DateOrder, in_figures
from voxkiosk.answers.values.examples import scales_of
from voxkiosk.answers.values.numerals import in_digits
from voxkiosk.answers.values.prompts import ValueType, asked_by
from voxkiosk.answers.values.scales import Scale
from voxkiosk.answers.values.stated import stated_amount
from voxkiosk.answers.values.wordlists import subject_words

_MARKS = frozenset(("correct", "wrong", "incorrect"))
# Words that may take an amount back or put another in its place.
_TURN = re.compile(
    r"\b(?:but|no|not|never|none|nothing|except|though|although|sorry|instead"
    r"|too (?:few|many|much|little)|until|lasts?(?= me| a)"
    r"|\w+n't)\b"
)
_IN_AN_AMOUNT = re.compile(
    "|".join((r"\d.*|o'clock|pm|half|quarter|old", *units.SPELLINGS, *MONTHS, *PARTS_OF_DAY))
)
_HARMLESS = re.compile(
    r"\b(?:(?:i )?(?:don't|do not) (?:really )?know|not (?:too |quite |really )?sure"
    r"|no (?:more|less|problem))\b"
)


@dataclass(frozen=True)
class Verdict:
    labels: tuple[str, ...]
    """The labels that the amount may fall in, the likeliest first. Empty if it falls in none."""
    sure: bool


@dataclass(frozen=True)
class Judgement:
    """What an answer's amounts say of a question's labels."""

    verdict: Verdict | None
    """None if the answer states no amount, or if its other words may change what the amount means."""
    placed: Verdict | None
    """The same, but taking the answer to be on topic: "the film is two hours" is placed too."""
    allowed: tuple[str, ...]
    """The labels that the amounts do not contradict."""


class AmountLabels:
    """Built once for a question. It is safe to share between threads.

    With `exact`, as for a question with `expect`, an example's amount stands for itself alone.
    """

    def __init__(
        self,
        prompt: str,
        labels: Mapping[str, Sequence[str]],
        *,
        exact: bool = False,
        date_order: DateOrder | None = None,
    ) -> None:
        self._labels, self._date_order = tuple(labels), date_order
        examples = {label: [in_digits(phrase) for phrase in phrases] for label, phrases in labels.items()}
        exact = exact or len(labels) == 1 or bool(_MARKS & set(labels))
        self._scales = scales_of(prompt, examples, exact, date_order)
        self._examples = ExampleAmounts(examples, exact)
        # A right answer needs the rest of an example too, apart from what a question has just said.
        self._needed = {label: list(map(_beside_amounts, own)) for label, own in examples.items() if exact}
        self._implied = asked_by(prompt).stems if "?" in prompt else frozenset()
        self._unit = asked_by(prompt).unit
        self._known = asked_by(prompt).stems.union(
            *(subject_words(phrase.split()) for phrases in examples.values() for phrase in phrases)
        )

    @property
    def decides(self) -> bool:
        """Whether the labels are told apart by amounts."""
        return bool(self._scales)

    @property
    def has_amounts(self) -> bool:
        """Without them, no answer is judged or placed, and every label is allowed."""
        return bool(self._scales or self._examples)

    def judge(self, text: str, today: date | None = None) -> Judgement:
        words = in_digits(text) if self.has_amounts else ""
        if not self._scales:
            contradicted = self._examples.contradicted(words) if self.has_amounts else ()
            return Judgement(None, None, tuple(label for label in self._labels if label not in contradicted))
        if not (found := self._stated(words, today)):
            return Judgement(None, None, self._labels)
        scale, stated = found
        place = scale.place(stated.amount)
        allowed = tuple(label for label in self._labels if label in place.labels or label not in scale.labels)
        if not place.known:
            return Judgement(None, None, allowed)
        placed, said = Verdict(place.labels, place.sure), subject_words(words.split()) | self._implied
        whole = all(any(own <= said for own in self._needed.get(label, [said])) for label in place.labels)
        return Judgement(placed if whole and self._is_on_topic(stated) else None, placed, allowed)

    def spans(self, type: ValueType) -> dict[str, list[Span]]:
        """What each label stands for, measured as `parse_value` measures a value of that type."""
        if not self._scales:
            return {}
        scale, unit = self._scales[0], self._unit
        spans = {label: own.spans for label, own in scale.labels.items()}
        if unit and (type, scale.kind) == ("number", "duration"):  # from days to the prompt's unit
            return {
                label: [span.mapped(lambda days: units.convert(days, "day", unit) or 0.0) for span in own]
                for label, own in spans.items()
            }
        return {label: list(own) for label, own in spans.items() if scale.kind == type}

    def _stated(self, words: str, today: date | None) -> tuple[Scale, Stated] | None:
        for scale in self._scales:
            settings = Calendar(today or date.today(), scale.asked.when, self._date_order)
            if (stated := stated_amount(words, scale.kind, scale.asked, settings)) and scale.measures(
                stated.amount
            ):
                return (scale, stated) if _is_final(words, scale, stated) else None
        return None

    def _is_on_topic(self, stated: Stated) -> bool:
        """Whether the amount's clause brings in no other subject. An answer that opens with it may go on."""
        opens = not {"i", "i've", "we", "there", "you", "takes", "took"} & set(stated.before)
        return subject_words(stated.before if opens else (*stated.before, *stated.after)) <= self._known


def _beside_amounts(phrase: str) -> set[str]:
    return subject_words(word for word in phrase.split() if not _IN_AN_AMOUNT.fullmatch(word))


def _is_final(words: str, scale: Scale, stated: Stated) -> bool:
    """Whether the answer stands by the amount, and by no other."""
    if stated.doubtful or stated.rivals or (stated.amount.doubtful and scale.kind in ("number", "duration")):
        return False
    if scale.kind == "date" and not in_figures(stated.amount, words):  # "Christmas" may only echo the prompt
        return False
    return not _TURN.search(_HARMLESS.sub("", words[stated.amount.stop :]))
