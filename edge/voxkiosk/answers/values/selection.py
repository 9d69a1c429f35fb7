"""Chooses among an answer's amounts: not one that is denied, corrected, past, or someone else's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from voxkiosk.answers.values import units
from voxkiosk.answers.values.amount import Amount, Stated
from voxkiosk.answers.values.dates import MONTHS
from voxkiosk.answers.values.prompts import Asked
from voxkiosk.answers.values.wordlists import FRAME, stem, subject_words
from voxkiosk.answers.word_classes import OTHER_PEOPLE

_CLAUSE_BREAKS = frozenset(", ? but and so because though although whereas".split())
_NOW = frozenset("now today currently nowadays tonight moment".split())
_THEN = frozenset("was were used yesterday earlier previously originally before last ago".split())
_ONLY_AT_TIMES = frozenset(
    "worst sometimes weekends weekend if unless wish supposed aim planned away busy".split()
)
_USUALLY = frozenset("usually normally average typically mostly generally total altogether".split())
_SPEAKER = frozenset("i me i'm i've".split())

_CORRECTION = re.compile(
    r"\b(?:no|nope|sorry|i meant?|actually|wait|or rather|make (?:it|that)|correction|scratch that"
    r"|more like|let's say|oops|well)\b"
)
_IN_A_CORRECTION = (FRAME - {"and"}) | frozenset("nope meant correction scratch oops wrong".split())
_MAX_CORRECTION_WORDS = 8
_PARTS_OF_AMOUNTS = {*MONTHS, *units.SPELLINGS, "am", "pm", "morning", "afternoon", "evening"}
_BROKEN_OFF = re.compile(
    r"or|to|and|point|what(?: \?)?|i mean|(?:(?:no|wait|sorry|actually) )*(?:no|wait)(?: sorry)?"
)

_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|isn't|wasn't|instead of|rather than|except|other than|any(?:thing| day| time) but"
    r"|can't|cannot)"
    r"|n't (?:do|make|say|come|be|want|need|know))(?: (?:a|an|on|at|for|in|the|been|really|exactly))*$"
)
_DENIED_AFTER = re.compile(
    r"(?:(?:is|are|was|would be|it's|that's) (?:no good|not|too|impossible|wrong|bad)|isn't|doesn't"
    r"|won't|wouldn't|does not|will not|i can't|i cannot|i'm busy)\b(?! (?:too |so |that )?bad)"
    r"(?! (?:really )?(?:remember|recall|be sure|say))"
)
_NEGATION = re.compile(r"\b(?:not|never|cannot)\b|n't\b")
_HARMLESS_NEGATION = re.compile(
    r"(?:n't|not) (?:really |quite |too )?(?:know|sure|remember|certain|mind)|(?:if|why) not"
    r"|not (?:too |so |that |very )?(?:bad|long|much|many|often|far)"
)
_ASKS_BACK = re.compile(
    r"^(?:(?:how|what|where|who|why)\b(?! about)|(?:is|does|was)$)"
    r"|\b(?:did you say|you mean|what does|what is|is it|is that|was that|does that|question)\b"
)
_STRAY_FIGURE = re.compile(r"(?<![^ ])\d+(?:st|nd|rd|th)?(?: of| or)?$")  # "the 30th of October 19th 1988"
_ADDS = re.compile(r"\b(?:and|plus|another|then)\b|\b(?:in|at|for|with) [a-z]")
_MAX_SUM_CHARACTERS = 60


def select(text: str, amounts: Sequence[Amount], asked: Asked, *, timeless: bool = False) -> Stated | None:
    """With `timeless`, the past tense is no reason for doubt, as it is none for a date or a duration."""
    ranked = [_ranked(stated, asked, timeless) for stated in _standing(text, amounts)]
    if not ranked:
        return None
    best, chosen = max(ranked, key=lambda pair: pair[0])
    rivals = tuple(
        other.amount
        for score, other in ranked
        if other is not chosen
        and (
            (score > best - 1 and other.amount.span != chosen.amount.span) or _goes_with(text, other, chosen)
        )
    )
    return replace(chosen, rivals=rivals)


def standing(text: str, amounts: Sequence[Amount]) -> list[Amount]:
    """Those that are neither denied nor corrected."""
    return [stated.amount for stated in _standing(text, amounts)]


def is_corrected(text: str, first: Amount, second: Amount) -> bool:
    """Whether the words between two amounts put the second in place of the first."""
    words = text[first.stop : second.start].replace(",", "").split()
    if not 0 < len(words) <= _MAX_CORRECTION_WORDS or words[-1] == "not":
        return False
    return set(words) <= _IN_A_CORRECTION and bool(_CORRECTION.search(" ".join(words)))


def _standing(text: str, amounts: Sequence[Amount]) -> Iterator[Stated]:
    edges = [0, *(edge for amount in amounts for edge in amount[:2]), len(text)]
    gaps = [text[start:stop].split() for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    # Whether words such as "today" follow their amounts: "nine yesterday four today".
    trailing = bool((_NOW | _THEN) & set(gaps[-1][:2])) and not (_NOW | _THEN) & set(gaps[0])
    for index, amount in enumerate(amounts):
        last = index + 1 == len(amounts)
        before = _clause_before(gaps[index], index > 0, trailing)
        after = _clause_after(gaps[index + 1], not last, trailing)
        denied = _DENIED_BEFORE.search(" ".join(gaps[index][-6:])) or _DENIED_AFTER.match(" ".join(after[:6]))
        if not denied and (last or not is_corrected(text, amount, amounts[index + 1])):
            yield Stated(amount, (), last and _takes_back(gaps[-1]), tuple(before), tuple(after))


def _takes_back(rest: list[str]) -> bool:
    """Whether the last words break off, or change a part of the amount: "the 3rd of April, no, May"."""
    words = [word for word in rest[: _MAX_CORRECTION_WORDS * 2] if word != ","]
    if _BROKEN_OFF.fullmatch(said := " ".join(words)):
        return True
    if said.startswith(("not counting", "not including", "excluding", "besides", "apart from")):
        return True
    correction = _CORRECTION.match(said)
    replacement = said[correction.end() :].split()[:3] if correction else []
    return any(word in _PARTS_OF_AMOUNTS or word[0].isdigit() for word in replacement)


def _clause_before(gap: list[str], follows_amount: bool, trailing: bool) -> list[str]:
    for index in range(len(gap) - 1, -1, -1):
        if gap[index] in _CLAUSE_BREAKS and not _introduces(gap, index, follows_amount):
            return gap[index + 1 :]
    return gap[1:] if follows_amount and trailing else gap


def _introduces(gap: list[str], index: int, follows_amount: bool) -> bool:
    """Whether a comma only sets off the first words of a clause: "but yesterday, a nine"."""
    if gap[index] != "," or not index:
        return False
    ends_a_clause = follows_amount and not _CLAUSE_BREAKS & set(gap[max(index - 4, 0) : index])
    return not ends_a_clause and any(gap[index - 1] in cues for cues in (_NOW, _THEN, _USUALLY, OTHER_PEOPLE))


def _clause_after(gap: list[str], precedes_amount: bool, trailing: bool) -> list[str]:
    for index, word in enumerate(gap):
        if word in _CLAUSE_BREAKS:
            return gap[:index]
    return gap[:trailing] if precedes_amount else gap


def _ranked(stated: Stated, asked: Asked, timeless: bool) -> tuple[float, Stated]:
    """How well the amount's clause fits the question. A lead of a whole point wins outright."""
    amount, before, after = stated.amount, set(stated.before), set(stated.after[:3])
    near, lead_in = before | after, " ".join(stated.before[-12:])

    past_words = before & _THEN or (set() if near & _NOW else after & _THEN - {"before"})
    about_now = asked.when != "past"
    then = about_now and not timeless and bool(past_words - asked.words) and not before & _NOW
    now = about_now and not then and bool(near & _NOW)
    ahead = asked.age and bool(before & {"i'll", "will", "turning"}) and asked.when != "future"
    other = asked.of_speaker and bool(before & OTHER_PEOPLE) and not _SPEAKER & set(stated.before[-3:])
    at_times = bool(near & _ONLY_AT_TIMES - asked.words)
    lasting = timeless and stated.before[-1:] in (("for",), ("in",), ("since",))  # "I haven't slept for days"
    negated = not lasting and bool(_NEGATION.search(_HARMLESS_NEGATION.sub("", lead_in)))
    score = (
        2 * bool(asked.counted & set(map(stem, amount.nouns)))
        + now * (0.25 if timeless else 1.25)
        + bool(near & _USUALLY)
        + bool(near & asked.words & (_NOW | _ONLY_AT_TIMES | {"yesterday"}))
        + 0.5 * bool(subject_words(near) & asked.stems)
        + (-0.5 if amount.doubtful else 0.5) * bool(amount.nouns or amount.said_unit)
        - (then or ahead)
        - 2 * other
        - 0.5 * (at_times + negated)
        - 1.5 * (amount.vague or amount.weak)
    )
    unread_rate = bool(after & {"each", "every", "per"}) and bool(asked.per_days)  # "one with each meal"
    # "Myself plus three" and "the Monday before Christmas" are not the amounts that they name.
    around = {*stated.before[-1:], *stated.after[:1]}
    shifted = bool(around & ({"before", "after"} if amount.unit in ("date", "day of month") else {"plus"}))
    shifted |= amount.unit == "date" and bool(_STRAY_FIGURE.search(lead_in))
    doubtful = (
        shifted or unread_rate or then or ahead or other or at_times or negated or _ASKS_BACK.search(lead_in)
    )
    return score, replace(stated, doubtful=True) if doubtful else stated


def _goes_with(text: str, other: Stated, chosen: Stated) -> bool:
    """Whether the answer offers both, or may be their sum: "two in the morning and two at night"."""
    first, second = sorted((other.amount, chosen.amount), key=lambda amount: amount.start)
    if second.start - first.stop > _MAX_SUM_CHARACTERS:
        return False
    if " or " in text[first.stop : second.start] and first.span != second.span:
        return True
    if other.doubtful:
        return False
    if any(own.doubtful or own.vague or own.unit in ("date", "clock") for own in (first, second)):
        return False
    return bool(_ADDS.search(text, first.stop, second.start))
