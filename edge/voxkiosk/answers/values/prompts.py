"""What a question's prompt says about the amount that it asks for."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from voxkiosk.answers.values import units
from voxkiosk.answers.values.clock import PARTS_OF_DAY
from voxkiosk.answers.values.dates import When
from voxkiosk.answers.values.numerals import in_digits
from voxkiosk.answers.values.wordlists import FRAME, stem
from voxkiosk.answers.word_classes import OTHER_PEOPLE

ValueType = Literal["number", "duration", "date", "time"]

_UNIT = "|".join(word for word in units.SPELLINGS if len(word) > 1)
_ASKED_UNIT = re.compile(
    rf"\b(?:how many|number of|in|what) (?:whole |full )?({_UNIT}|times)\b(?<!what day)(?<!what year)"
    r"(?<!what month)(?<!what night)(?<!what times)"
)
_COUNTED = re.compile(r"\b(?:how many|(?:number|amount) of) ((?:[a-z]+ ?){1,3})")
_PERIOD = re.compile(
    r"\b(?:a|an|per|each|every|at) (?:(?:typical|normal|usual|average) )?"
    r"(hour|day|night|week|month|year)\b|\b(daily|weekly)\b"
)
_LAST_PERIOD = re.compile(r"\b(?:last|past) (week|month|year)\b")
_SCALE = re.compile(r"\b(?:[01] (?:to|-|and)|out of|[01] (?:is|being|means) [a-z ,]{1,40}) (\d+)\b")
_KINDS: tuple[tuple[ValueType, re.Pattern[str]], ...] = (
    ("time", re.compile(r"\b(?:what|which) time\b|\b(?:the|this) time\b(?! you| to)|\bhow (?:early|late)\b")),
    ("date", re.compile(r"\bdate\b|\bbirthday\b")),
    ("duration", re.compile(r"\bhow (?:long|much time|soon)\b|\bsince when\b")),
    (
        "number",
        re.compile(
            r"\bhow (?:many|much|often|old|far|tall|heavy|high|big)\b"
            r"|\b(?:number|price|age|scale|rate|score|cost|year)\b"
        ),
    ),
)
_USUAL_HOURS = {stem(word): hour for word, hour in PARTS_OF_DAY.items()} | {stem("morning"): 8.0}
_USUAL_HOURS |= dict.fromkeys(map(stem, ("wake", "woke", "alarm")), 7.5)
_USUAL_HOURS |= dict.fromkeys(map(stem, ("bed", "bedtime", "asleep", "sleep")), 23.5)
_OFFICE_HOURS = re.compile(r"\b(?:appointment|visit|class|lesson|meeting|come in|come back)")
_PAST = re.compile(r"\b(?:did|was|were|last|born|birth|ago|since|had|been)\b")
_FUTURE = re.compile(
    r"\b(?:will|would|shall|should|want|like|next|plan|planning|going|need|can|due|prefer)\b"
)


@dataclass(frozen=True)
class Asked:
    kind: ValueType | None
    """None if the prompt does not plainly ask for an amount."""
    words: frozenset[str]
    stems: frozenset[str]
    """Of the words that name its subject."""
    counted: frozenset[str]
    """The stems after "how many"."""
    unit: str | None
    per_days: float | None
    out_of: float | None
    age: bool
    birth: bool
    frequency: bool
    money: bool
    digits: bool
    """Whether it asks for a number that is read out digit by digit."""
    of_speaker: bool
    """Whether it is about the person who answers."""
    elapsed: bool
    """Whether it asks for the time since something began."""
    when: When | None
    usual_hour: float | None
    """The middle of the part of the day that it is about."""


@lru_cache(maxsize=1024)
def asked_by(prompt: str) -> Asked:
    text = in_digits(prompt)
    words = text.split()
    stems = frozenset(stem(word) for word in words if word not in FRAME)
    named, period, scale, counted = (
        pattern.search(text) for pattern in (_ASKED_UNIT, _PERIOD, _SCALE, _COUNTED)
    )
    age = bool(re.search(r"\bhow old\b|\bage\b", text))
    frequency = bool(re.search(r"\bhow (?:often|frequently)\b", text))
    unit = (
        units.SPELLINGS.get(named[1], "time") if named else "year" if age else "time" if frequency else None
    )
    per = period and units.SPELLINGS.get(period[1], "day" if period[2] == "daily" else "week")
    if not per and counted and (within := _LAST_PERIOD.search(text)):
        per = within[1]
    hours = [_USUAL_HOURS[stem(word)] for word in words if stem(word) in _USUAL_HOURS]
    if re.search(r"\b(?:get|got|getting) (?:up|out of bed)\b", text):
        hours.insert(0, _USUAL_HOURS[stem("wake")])
    past, future = _PAST.search(text), _FUTURE.search(text)
    return Asked(
        kind=next((kind for kind, pattern in _KINDS if pattern.search(text)), "number" if scale else None),
        words=frozenset(words),
        stems=stems,
        counted=frozenset(stem(word) for word in counted[1].split() if word not in FRAME)
        if counted
        else frozenset(),
        unit=unit,
        per_days=units.days(1, per) if per else None,
        out_of=float(scale[1]) if scale and int(scale[1]) > 2 and not counted else None,
        age=age,
        birth=bool(re.search(r"\b(?:birth|born|dob|birthdate)\b", text)),
        frequency=frequency,
        digits=bool(re.search(r"\b(?:number|code|pin|zip)\b(?! of)", text)) and not counted and not scale,
        of_speaker=bool({"you", "your"} & set(words)) and not set(words) & {*OTHER_PEOPLE, "child", "baby"},
        money=bool(re.search(r"\b(?:price|cost|costs|pay|paid|rent|fare|fee|dollars|euros|money)\b", text)),
        elapsed=bool(
            re.search(
                r"\bhow long (?:ago|ha[sv]e?|since)\b|\bwhen (?:did|was|were)\b|\bsince\b|\bago\b", text
            )
            or (unit in units.TIME and re.search(r"\b(?:have you|has)\b", text) and not per)
        ),
        when="past" if past and not future else "future" if future and not past else None,
        usual_hour=hours[0] if hours else 13 if _OFFICE_HOURS.search(text) else None,
    )
