"""Where an example has "to London", an answer with "from London" says the opposite.

The text model takes such small words for synonyms, since they stand in the same places.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from voxkiosk.answers.phrases import Phrase, stems
from voxkiosk.answers.word_classes import NEGATORS

_PAIRS = "to/from into/from before/after with/without on/off on/under over/under above/below inside/outside"
_OPPOSITES = {(a, b) for pair in _PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}
_PREPOSITIONS = {word for word, _ in _OPPOSITES}
_DETERMINERS = frozenset("a an the my your his her our their some any".split())


def _with_objects(phrases: Iterable[Sequence[str]]) -> set[tuple[str, str]]:
    """Each preposition with the word that follows it."""
    return {
        (word, stems([following])[0])
        for phrase in phrases
        for word, following in pairwise(word for word in phrase if word not in _DETERMINERS)
        if word in _PREPOSITIONS
    }


class Prepositions:
    """For one question, from each label's examples."""

    def __init__(self, examples: Sequence[Sequence[Phrase]]) -> None:
        self._listed = [_with_objects(own) for own in examples]

    def contradicted(self, words: Sequence[str]) -> set[int]:
        """The labels that have a preposition with its object, where the answer has only the opposite one."""
        if not (NEGATORS - {"without"}).isdisjoint(words):  # "never without milk" is "with milk"
            return set()
        said = _with_objects([words])
        return {
            label
            for label, listed in enumerate(self._listed)
            for word, noun in said - listed
            for other, own_noun in listed - said
            if noun == own_noun and (word, other) in _OPPOSITES
        }
