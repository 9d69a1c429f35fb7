"""The value of an answer to a question with a `type`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from voxkiosk.answers.values.amount import Amount, Span, Stated
from voxkiosk.answers.values.clock import DAY
from voxkiosk.answers.values.dates import Calendar, DateOrder, When
from voxkiosk.answers.values.numerals import in_digits
from voxkiosk.answers.values.prompts import Asked, ValueType, asked_by
from voxkiosk.answers.values.stated import OLDEST_YEARS, stated_amount
from voxkiosk.answers.values.units import PHYSICAL
from voxkiosk.answers.values.wordlists import COMPLAINTS, subject_words

# What a recogniser writes for a number that is said alone.
_HOMOPHONES = {"won": 1, "to": 2, "too": 2, "tree": 3, "free": 3, "for": 4, "fore": 4, "sex": 6, "ate": 8}
_NONE = re.compile(
    r"(?:(?:no|oh|well|i have|i've|i had|i take|there are|there's|got|had|have) (?:, )?)*"
    r"(?:none(?! of)|nothing|not (?:any|at all|1|a single 1|once)|never|no (?P<noun>[a-z]+)"
    r"|i(?: don't| do not| haven't| have not| didn't| did not| never| have never|'ve never) "
    r"(?:have |had |got |take |need )?(?P<verb>[a-z]+))"
    r"(?: (?:at all|any|really|now|today|yet|anymore|any more|thanks|please|,))*(?: (?P<object>[a-z]+))?"
    r"(?: at all)?"
)
_ALONE = re.compile(r"\b(?:(?:just|only) (?:for )?(?:me|myself)|by myself|alone|on my own|me only)\b")
_PAST = frozenset("it this that had been for ago since from now already".split())
_MAX_WORDY_CHARACTERS = 100


@dataclass(frozen=True)
class Value:
    value: float | str
    """A number, a number of days, a date as "2027-03-01" or a time as "17:45"."""
    unsure: bool = False
    spans: tuple[Span, ...] = ()
    """All that the answer may mean, such as both ends of "two or three", as `Amount` measures it."""
    only_inexact: bool = False
    """Whether the answer is unsure only because it gives a range."""


def parse_value(
    text: str,
    type: ValueType,
    *,
    prompt: str = "",
    today: date | None = None,
    when: When | None = None,
    date_order: DateOrder | None = None,
    hours: Sequence[Span] = (),
) -> Value | None:
    """None if the answer gives no value.

    The prompt gives the unit, and the tense if `when` does not. `hours` are the minutes of the day that a
    time may be in, which can settle whether "five" is in the morning.
    """
    asked, words = asked_by(prompt), in_digits(text)
    settings = Calendar(today or date.today(), when or asked.when, date_order)
    stated = stated_amount(words, type, asked, settings)
    if stated is None:
        return _without_figure(words, asked) if type == "number" else None
    amount = _within(stated.amount, hours) if type == "time" else stated.amount
    unsure = stated.doubtful or amount.doubtful or bool(stated.rivals)
    # "Almost fifty" is a fair measure, but the wrong age or count.
    fair = amount.approximate and not asked.age and (type != "number" or amount.unit)
    inexact = not (amount.span.is_point or fair)
    if type in ("number", "duration"):
        two_prices = bool(amount.alternatives) and amount.number % 1 != 0  # "two fifty"
        unsure |= two_prices or _is_of_something_else(words, stated, asked)
    # A value has no unit of its own, so "eleven stone" and "seventy kilos" need one in the prompt.
    unsure |= type == "number" and amount.said_unit in PHYSICAL and not (asked.unit or asked.money)
    value: float | str
    if type == "date":
        if not amount.span.is_point or (asked.birth and not amount.has_year):
            return None
        day, today = date.fromordinal(int(amount.number)), settings.today
        unsure |= day > today if settings.when == "past" else settings.when == "future" and day < today
        unsure |= asked.birth and today.year - day.year > OLDEST_YEARS
        value = day.isoformat()
    elif type == "time":
        value = "{:02}:{:02}".format(*divmod(int(amount.number) % DAY, 60))
    elif type == "duration" and amount.number < 0:
        return None
    else:  # a whole number is an int, so that it is shown without a fraction
        value = int(amount.number) if amount.number % 1 == 0 else round(amount.number, 6)
    spans = (*(amount.spans if amount.doubtful else [amount.span]), *(rival.span for rival in stated.rivals))
    return Value(value, unsure or inexact, spans, inexact and not unsure)


def _is_of_something_else(words: str, stated: Stated, asked: Asked) -> bool:
    """Whether a measure comes after words of another subject: "my doctor gave me pills for five days"."""
    before = set(stated.before)
    subjects = subject_words(before)
    if not stated.amount.said_unit or subjects & asked.stems:
        return False
    if not asked.elapsed:
        return bool(subjects)
    if not subjects:  # but "I've only got five minutes" says nothing of the past
        return bool(before & {"got", "need", "have", "want"}) and not _PAST & {*before, *stated.after}
    # "It flared up a week ago" and "I have been hoarse for a week" answer "How long ...?" in other words.
    onset = before & {"it", "it's"} or subjects <= COMPLAINTS
    return not onset or " but " in words[stated.amount.stop :]


def _within(time: Amount, hours: Sequence[Span]) -> Amount:
    fitting = [span for span in time.spans if any(span.overlaps(allowed) for allowed in hours)]
    if len(fitting) != 1 or not time.alternatives:
        return time
    number = time.number if fitting[0] == time.span else time.number + DAY / 2
    return time._replace(number=number, span=fitting[0], alternatives=(), doubtful=False)


def _without_figure(words: str, asked: Asked) -> Value | None:
    """A count that is given in other words: "none", "I don't smoke", "just me"."""
    if len(words) > _MAX_WORDY_CHARACTERS or asked.age:
        return None
    if words in _HOMOPHONES:
        return Value(_HOMOPHONES[words], unsure=True)
    if "but" not in words and (none := _NONE.fullmatch(words) or _NONE.fullmatch(words.partition(" , ")[0])):
        named = [word for word in none.group("noun", "verb", "object") if word and word != "any"]
        if all(subject_words([word]) & asked.stems for word in named) and not (
            none["verb"] and asked.unit == "hour"
        ):
            return Value(0)
    if re.search(r"\bnot\b|n't\b", words):
        return None
    if _ALONE.search(words) and asked.counted & {"person", "ticket", "seat"}:
        return Value(1, unsure="with" in asked.words)
    singles = re.findall(r"\ban? (?=([a-z]+))", words)
    return Value(1, unsure=True) if subject_words(singles) & asked.counted else None
