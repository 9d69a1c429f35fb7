"""Finds dates, as the ordinals of `datetime.date`. A month or a year alone is a span of them."""

import re
from datetime import date

from voxkiosk.answers.values.amount import Amount, Span, blanked
from voxkiosk.answers.values.dates import absolute, relative
from voxkiosk.answers.values.dates.settling import MONTHS, Calendar, DateOrder, When, valid

__all__ = ["MONTHS", "Calendar", "DateOrder", "When", "find_dates", "in_figures"]

# Each takes its words out of the text, so the fuller wordings come first.
_FORMS = (*absolute.DAYS, *relative.DAYS, *absolute.PERIODS)
_MAY_HOLD_A_DATE = re.compile(
    rf"\d|day|tomorrow|night|week|month|year|this|christmas|hallo|{'|'.join(MONTHS)}"
)
_MAX_CORRECTION_CHARACTERS = 24


def find_dates(text: str, settings: Calendar) -> list[Amount]:
    found: list[Amount] = []
    for form in _FORMS if _MAY_HOLD_A_DATE.search(text) else ():
        if settings.asked or not form.only_if_asked:
            new = [day for match in re.finditer(form.pattern, text) if (day := form.read(match, settings))]
            text = blanked(text, (day[:2] for day in new))
            found += new
    found.sort(key=lambda day: day.start)
    for index in range(1, len(found)):
        found[index] = _in_same_month(found[index], found[index - 1], text)
    return found


def in_figures(day: Amount, text: str) -> bool:
    """Whether it is one day with a number in it, unlike "Monday" or "in June"."""
    return day.span.is_point and any(map(str.isdigit, text[day.start : day.stop]))


def _in_same_month(later: Amount, earlier: Amount, text: str) -> Amount:
    """In "the 3rd of May, no, the 4th", the month is May."""
    between = text[earlier.stop : later.start]
    if later.unit != "day of month" or not earlier.span.is_point or len(between) > _MAX_CORRECTION_CHARACTERS:
        return later
    first = date.fromordinal(int(earlier.number))
    day = valid(first.year, first.month, date.fromordinal(int(later.number)).day)
    if not day or (day < first and not re.search(r"\b(?:no|sorry|mean|or)\b", between)):
        return later
    number = day.toordinal()
    return later._replace(
        number=number, span=Span.at(number), has_year=earlier.has_year, doubtful=earlier.doubtful
    )
