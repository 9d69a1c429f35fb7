"""Tells a plain "no" ("Um, no, nothing like that") from one that holds in part ("no, only at parties")."""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile

from voxkiosk.answers.phrases import Phrase
from voxkiosk.answers.relations import stem_of
from voxkiosk.answers.word_classes import FUNCTION_WORDS, NEGATORS
from voxkiosk.speech.normalise import PAUSE

_HESITATION = re.compile(r"u+[hm]+|e+r+m*|[aeo]+h+|h*m{2,}|hm")
_NO = r"(?:no|nope|nah|not really)"
_NO_AGAIN = (
    rf"{_NO}|none|nothing(?: like that)?|not at all|at all|(?:i )?don't think so|thanks|thank you"
    r"|not that i(?: know of|'m aware of|'ve noticed| can (?:think of|remember))"
    r"|i'm not|it's not|i (?:do|have|did)n't|it (?:is|has|does)n't"
)
_PLAIN = re.compile(rf"{_NO}(?: (?>(?:{_NO_AGAIN})\b))*")
_EXCEPTION = re.compile(
    rf"(?:^only|\b(?:(?:{_NO}|never) (?:only|just|but|although|though)"
    r"|except|unless|(?:apart|aside) from|other than)) (?P<excepted>.+)"
)
_TAKEN_BACK = re.compile(rf"\b{_NO} (?:i (?:do|have|did|am)|it (?:is|has|does)|there is)$")
_OPENING_NO = re.compile(rf"\b{_NO} (?=(?:i|it|my|not|that|they)\b)")
# These leave a denial whole, as in "not that I know of" and "no trouble at all".
_NEUTRAL = """nope nah think believe know aware notice see seen find remember recall say like sort kind all
    anything else ever once yet far problem trouble issue difficulty got actually definitely certainly
    absolutely particularly exactly quite afraid asking anyway god goodness thankfully""".split()
# These put off an offer. Of a symptom, "not today" says that there were other days.
_PUTTING_OFF = "now right moment minute second time present today tonight later".split()
_NEUTRAL_TO_ALERT = frozenset(map(stem_of, _NEUTRAL))
_NEUTRAL_OTHERWISE = _NEUTRAL_TO_ALERT.union(map(stem_of, _PUTTING_OFF))


def is_plain_denial(words: Sequence[str]) -> bool:
    return bool(_PLAIN.fullmatch(" ".join(word for word in _fluent(words) if word != PAUSE)))


class PartialDenials:
    """For one question. With `alert` every negative clause counts, and otherwise only such as "not much"."""

    def __init__(self, prompt: Sequence[str], examples: Iterable[Phrase], alert: bool) -> None:
        own = [word for phrase in examples for word in phrase]
        self._known = set(map(stem_of, [*prompt, *own]))
        self._neutral = _NEUTRAL_TO_ALERT if alert else _NEUTRAL_OTHERWISE
        self._alert = alert

    def found_in(self, words: Sequence[str]) -> bool:
        """Whether the answer makes an exception, or denies something that the question does not name."""
        words = _fluent(words)
        exception = _EXCEPTION.search(text := " ".join(word for word in words if word != PAUSE))
        if _TAKEN_BACK.search(text) or (exception and self._says_more(exception["excepted"].split())):
            return True
        clauses = map(str.split, _OPENING_NO.sub(PAUSE, " ".join(words)).split(PAUSE))
        return any(self._says_more(self._denied(clause)) for clause in clauses)

    def _denied(self, clause: Sequence[str]) -> Iterable[str]:
        counts = self._alert or "not" in clause[:1]
        return dropwhile(lambda word: word not in NEGATORS, clause) if counts else ()

    def _says_more(self, words: Iterable[str]) -> bool:
        stems = {stem_of(word) for word in words if word not in FUNCTION_WORDS}
        return bool(stems - self._known - self._neutral)


def _fluent(words: Sequence[str]) -> list[str]:
    return [word for word in words if not _HESITATION.fullmatch(word)]
