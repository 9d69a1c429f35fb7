"""Finds a pack's example phrases, said whole, among the words of an answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from voxkiosk.answers.word_classes import FUNCTION_WORDS
from voxkiosk.speech.normalise import PAUSE, words_of

Phrase = tuple[str, ...]
_COMPOUND_WORDS, _COMPOUNDS_A_WORD = 3, 8


def _kept_places(words: Sequence[str]) -> list[int]:
    """A pause matters only where it ends a "no" that would negate the next word: "No, milk"."""
    return [
        place
        for place, word in enumerate(words)
        if word != PAUSE
        or (
            0 < place < len(words) - 1 and words[place - 1] == "no" and words[place + 1] not in FUNCTION_WORDS
        )
    ]


def unbroken(words: Sequence[str]) -> Phrase:
    """Without the pauses that do not change the meaning."""
    return tuple(words[place] for place in _kept_places(words))


def phrase_of(text: str) -> Phrase:
    return unbroken(words_of(text, pauses=True))


def stems(words: Iterable[str]) -> Phrase:
    """Without plural endings, which learners drop and add freely."""
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


@dataclass(frozen=True)
class Occurrence:
    start: int
    stop: int
    label: int | None
    """None for a phrase of another question."""
    nested: bool
    """Whether it lies inside a longer phrase that is not the same label's: "cream" in "sour cream"."""


class PhraseIndex:
    """Phrases with the numbers of their labels. One index of all a pack's phrases serves each question."""

    def __init__(self, examples: Iterable[Iterable[Phrase]] = ()) -> None:
        self._labels: dict[Phrase, tuple[int, ...]] = {}
        self._compounds: dict[str, list[Phrase]] = {}
        for label, phrases in enumerate(examples):
            for phrase in phrases:
                labels = self._labels.get(key := stems(phrase), ())
                if 1 < len(phrase) <= _COMPOUND_WORDS and not labels:
                    for word in set(phrase) - FUNCTION_WORDS:
                        self._compounds.setdefault(word, []).append(phrase)
                if label not in labels[-1:]:
                    self._labels[key] = (*labels, label)
        self._lengths = sorted({len(phrase) for phrase in self._labels} - {0})

    @cached_property
    def last_words(self) -> list[str]:
        return sorted({phrase[-1] for phrase in self._labels if phrase})

    def compounds_with(self, word: str) -> list[Phrase]:
        """A few of the short phrases that hold the word."""
        return self._compounds.get(word, [])[:_COMPOUNDS_A_WORD]

    def occurrences(self, words: Sequence[str], pack: "PhraseIndex") -> list[Occurrence]:
        """Of this index's phrases and, with no label, of the others that `pack` holds."""
        places = _kept_places(words)
        spoken = stems(words[place] for place in places)
        found: dict[tuple[int, int], Sequence[int | None]] = {span: [None] for span, _ in pack._spans(spoken)}
        found |= dict(self._spans(spoken))
        return [
            Occurrence(
                places[start],
                places[stop - 1] + 1,
                label,
                any(a <= start and stop <= b and label not in outer for (a, b), outer in found.items()),
            )
            for (start, stop), labels in found.items()
            for label in labels
        ]

    def _spans(self, spoken: Phrase) -> Iterator[tuple[tuple[int, int], tuple[int, ...]]]:
        for start in range(len(spoken)):
            for length in self._lengths:
                if start + length <= len(spoken) and (
                    labels := self._labels.get(spoken[start : start + length])
                ):
                    yield (start, start + length), labels
