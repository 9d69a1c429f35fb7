"""What all wordings of a date share: the calendar, and how a date that is not said in full is settled."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from voxkiosk.answers.values.amount import Amount, Span
from voxkiosk.answers.values.numerals import END, START
from voxkiosk.steps import DateOrder

When = Literal["past", "future"]

# Not `calendar.month_name`, which follows the locale.
_MONTH_NAMES = "january february march april may june july august september october november december".split()
MONTHS = {name[:length]: n for n, name in enumerate(_MONTH_NAMES, 1) for length in (3, 9)} | {"sept": 9}
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "following": 1}
_YEARS = range(1800, 2200)
_CLEARLY_NEARER = 4  # with no `when`, a date is sure if the one on the other side is this many times as far

NTH = "(?:st|nd|rd|th)"
DAY = rf"(?P<day>3[01]|[12]\d|0?[1-9])(?P<nth>{NTH})?"
MONTH = rf"(?P<month>{'|'.join(MONTHS)})"
WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
ON_WEEKDAY = rf"(?:(?:this |next |last )?{WEEKDAY}(?: ,)? )?(?P<the>the )?"
STEP = rf"(?P<step>{'|'.join(STEPS)})"


@dataclass(frozen=True)
class Calendar:
    today: date
    when: When | None = None
    order: DateOrder | None = None
    asked: bool = False
    """Whether a date is expected, so that digits such as "25 01 1986" are read as one."""


Reader = Callable[[re.Match[str], Calendar], Amount | None]


class Form(NamedTuple):
    """One way to word a date."""

    pattern: str
    """Compiled when it is first used, since most answers hold no date."""
    read: Reader
    only_if_asked: bool


def form(read: Reader, pattern: str, *, only_if_asked: bool = False) -> Form:
    return Form(f"{START}(?:{pattern}){END}", read, only_if_asked)


def valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year in _YEARS else None
    except ValueError:
        return None


def month_from(day: date, step: int) -> tuple[int, int]:
    """The year and the month that is so many months later."""
    year, month = divmod(day.year * 12 + day.month - 1 + step, 12)
    return year, month + 1


def on(match: re.Match[str], day: int, *, doubtful: bool = False, has_year: bool = True) -> Amount:
    """The date that the matched words give. It is doubtful if they name another weekday."""
    if date.fromordinal(day).year not in _YEARS:
        return impossible(match)
    doubtful |= match.groupdict().get("weekday") not in (None, WEEKDAYS[date.fromordinal(day).weekday()])
    return Amount(*match.span(), day, Span.at(day), unit="date", has_year=has_year, doubtful=doubtful)


def impossible(match: re.Match[str]) -> Amount:
    """A date that no calendar has. It is kept so that no part of it is read as another."""
    return Amount(*match.span(), 1, Span(1, date.max.toordinal()), unit="date", doubtful=True)


def settled(
    match: re.Match[str], candidates: Iterable[date | None], settings: Calendar, *, has_year: bool = False
) -> Amount | None:
    """The nearest candidate on the side that `when` asks for, or else the nearest of all."""
    today = settings.today.toordinal()
    ahead = sorted(
        (day.toordinal() - today for day in candidates if day), key=lambda days: (abs(days), -days)
    )
    if not ahead:
        return None
    if settings.when is None:
        close = len(ahead) > 1 and abs(ahead[0]) * _CLEARLY_NEARER > abs(ahead[1])
        return on(match, today + ahead[0], doubtful=close, has_year=has_year)
    fitting = [days for days in ahead if (days >= 0 if settings.when == "future" else days <= 0)]
    return on(
        match, today + (fitting or ahead)[0], doubtful=not fitting and len(ahead) > 1, has_year=has_year
    )
