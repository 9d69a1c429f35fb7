"""Finds the clauses of an answer that are about someone else: "I never have, but my wife does"."""

import re
from collections.abc import Iterable, Sequence

from voxkiosk.answers.phrases import Phrase
from voxkiosk.answers.word_classes import OTHER_PEOPLE
from voxkiosk.speech.normalise import PAUSE

_PERSON = rf"(?:{'|'.join(sorted({*OTHER_PEOPLE, 'child', 'children', 'kid', 'family'}))})(?:s|'s)?"
_NAMES_A_PERSON = re.compile(rf"\b(?:{_PERSON}|who|anyone|anybody)\b")
_OTHER_SUBJECT = re.compile(rf"(?:(?:only|just) )?(?:(?:my|our) (?:\w+ )?{_PERSON}|he|she)\b(?P<rest> .+)")
# "My son drove me" and "my wife says it is worse" are about the speaker after all.
_ABOUT_THE_SPEAKER = re.compile(
    r"\b(?:i|me|my|mine|we|us|our|too|also|says?|said|thinks?|thought|tells?|told|notice[sd]?|complain\w*)\b"
)
_CLAUSE_BREAKS = frozenset((PAUSE, "but", "although", "though", "whereas"))


class OtherPeople:
    """For one question. One that asks about other people, or lists them as answers, has no such clauses."""

    def __init__(self, prompt: Sequence[str], examples: Iterable[Phrase]) -> None:
        is_about_others = any(_NAMES_A_PERSON.search(" ".join(words)) for words in (prompt, *examples))
        self._applies = not is_about_others and not {"you", "your"}.isdisjoint(prompt)

    def without(self, words: Sequence[str]) -> list[str] | None:
        """The rest of the answer, which may be empty. None if no clause is about someone else."""
        if not self._applies:
            return None
        marked = " ".join(PAUSE if word in _CLAUSE_BREAKS else word for word in words)
        clauses = [clause.strip() for clause in marked.split(PAUSE) if clause.strip()]
        own = [clause for clause in clauses if not _is_about_another(clause)]
        return f" {PAUSE} ".join(own).split() if len(own) < len(clauses) else None


def _is_about_another(clause: str) -> bool:
    found = _OTHER_SUBJECT.fullmatch(clause)
    return bool(found and not _ABOUT_THE_SPEAKER.search(found["rest"]))
