"""Finds the amount that an answer gives to a question, in the question's own unit."""

import re
from collections.abc import Iterable
from dataclasses import replace

from voxkiosk.answers.values import units
from voxkiosk.answers.values.amount import Amount, Span, Stated, blanked
from voxkiosk.answers.values.clock import clear_times, find_times, likely_times
from voxkiosk.answers.values.dates import Calendar, find_dates
from voxkiosk.answers.values.idioms import without_idioms
from voxkiosk.answers.values.numerals import END, START, with_digits_joined
from voxkiosk.answers.values.prompts import Asked, ValueType
from voxkiosk.answers.values.quantities import find_frequencies, find_quantities
from voxkiosk.answers.values.selection import is_corrected, select
from voxkiosk.answers.values.wordlists import stem
from voxkiosk.answers.word_classes import OTHER_PEOPLE

_CIGARETTES_IN_A_PACK = 20
OLDEST_YEARS = 125
_TALLEST_METRES = 3
# A date in figures, but not "three weeks on Friday", which holds a duration.
_HIDES_NUMBERS = re.compile(r"(?!.*\b(?:day|week|month|year)s? (?:from|on|after|ago)\b).*\d.*")
_WITH_OTHERS = re.compile(
    rf"{START}(?:me|myself|i|{'|'.join(sorted(OTHER_PEOPLE))})(?: ,)? (?:and|with)(?: my| our)? $"
)
_I_AM = re.compile(rf"{START}(?:i'm|i am|he's|she's|he is|she is)(?: (?:only|now|already|just|about))? $")
_CALENDAR_PERIOD = re.compile(rf"{START}(?:the )?(this|last|past|next) (week|month|year){END}")


def stated_amount(text: str, kind: ValueType, asked: Asked, settings: Calendar) -> Stated | None:
    """For a text from `in_digits`."""
    text = without_idioms(text, asked.words)
    if asked.digits:
        text = with_digits_joined(text)
    amounts = _amounts_of(text, kind, asked, settings)
    timeless = kind in ("date", "duration") or asked.elapsed
    if stated := select(text, amounts, asked, timeless=timeless):
        return stated
    if kind == "duration" or asked.elapsed:
        since = [own for day in _since_dates(text, asked, settings) if (own := _in_unit(day, kind, asked))]
        return select(text, since, asked, timeless=True)
    return None


def _amounts_of(text: str, kind: ValueType, asked: Asked, settings: Calendar) -> list[Amount]:
    """Every amount that is of the kind asked for, in order."""
    if kind == "date":
        return find_dates(blanked(text, clear_times(text)), replace(settings, asked=True))
    dates = [day[:2] for day in find_dates(text, settings) if not (day.vague and "year" in asked.words)]
    text = blanked(text, (place for place in dates if _HIDES_NUMBERS.fullmatch(text, *place)))
    if kind == "time":
        return find_times(text, usual_hour=asked.usual_hour)
    if asked.digits:
        text = re.sub(r"(?<=\d):(?=\d\d)", " ", text)
    if asked.money:  # a recogniser may write "thirteen fifty" as a time
        text = re.sub(r"(?<=\d):(?=\d\d)", ".", text)
    text = blanked(text, clear_times(text))
    if not (asked.out_of or asked.age or asked.money) and (asked.counted or asked.unit or kind == "duration"):
        text = blanked(text, likely_times(text))
    found = find_quantities(text, money=asked.money, ordered=asked.age)
    if asked.frequency:
        rates = find_frequencies(blanked(text, (amount[:2] for amount in found if amount.per_days)))
        covered = blanked(text, (rate[:2] for rate in rates))
        found = sorted([*rates, *(amount for amount in found if covered[amount.stop - 1] != "_")])
    return [
        fitted
        for amount in _with_shared_units(text, found, kind)
        if (fitted := _fitted(text, amount, kind, asked))
    ]


def _with_shared_units(text: str, amounts: list[Amount], kind: ValueType) -> Iterable[Amount]:
    """In "two weeks, no, three" the three are weeks."""
    previous = None
    for amount in amounts:
        bare = not (amount.unit or amount.nouns or amount.is_age or amount.out_of)
        if previous and bare and kind == "duration" and not is_corrected(text, previous, amount):
            amount = amount._replace(unit=previous.unit)  # "ten years there and four here"
        elif previous and bare and is_corrected(text, previous, amount):
            per_days = amount.per_days or previous.per_days
            amount = amount._replace(unit=previous.unit, nouns=previous.nouns, per_days=per_days)
        elif (
            previous
            and text[amount.start : amount.stop] == f"{amount.unit}s"
            and is_corrected(text, previous, amount)
        ):
            # "Two weeks, sorry, months".
            amount = previous._replace(
                start=amount.start, stop=amount.stop, unit=amount.unit, said_unit=amount.unit
            )
        yield (previous := amount)


def _names_subject(amount: Amount, asked: Asked) -> bool:
    """Whether what the amount counts is what the question is about."""
    stems = {stem(noun) for noun in (*amount.nouns, "".join(amount.nouns[:2]))}
    return bool(stems & asked.stems) or any(
        len(min(own, word, key=len)) > 2 and (own in word or own.startswith(word))
        for own in stems
        for word in asked.counted
    )


def _fitted(text: str, amount: Amount, kind: ValueType, asked: Asked) -> Amount | None:
    """The amount in the unit and period asked for, or None if it is an amount of something else."""
    if amount.is_age and not asked.age:
        return None
    if (
        asked.elapsed
        and text.endswith(" in ", 0, amount.start)
        and not re.search("not|n't|never", text[max(amount.start - 60, 0) : amount.start])
    ):
        return None  # "in two weeks" is still to come
    if asked.out_of and set(amount.nouns) <= {"star", "stars", "point", "points"}:
        amount = amount._replace(nouns=())
    plain = amount.unit in (None, "year") and not (amount.nouns or amount.out_of or amount.per_days)
    if plain and not asked.age and _I_AM.search(text, max(amount.start - 20, 0), amount.start):
        if kind == "duration" or asked.unit in units.TIME:
            return None
        amount = amount._replace(doubtful=not (asked.out_of or asked.unit))
    if amount.out_of and asked.out_of not in (None, amount.out_of):
        amount = amount._replace(doubtful=True)
    nouns = set(map(stem, amount.nouns))
    people = "person" in nouns or ("person" in asked.counted and "child" in nouns)
    is_count = bool(amount.nouns) and (
        people or any(noun.endswith(("s", "children")) for noun in amount.nouns[:2])
    )
    if is_count and (asked.unit not in (None, "time") or asked.out_of or kind == "duration"):
        return None
    if amount.nouns and "ones" not in amount.nouns and not _names_subject(amount, asked):
        # Those who ask how many tickets or seats are told how many people.
        other = bool(asked.counted or asked.unit or asked.out_of) and not people
        amount = amount._replace(doubtful=amount.doubtful or other)
    if "person" in asked.counted and _WITH_OTHERS.search(text, max(amount.start - 30, 0), amount.start):
        amount = amount._replace(doubtful=True)
    if {"double", "triple", "half"} & set(amount.nouns):
        amount = amount._replace(doubtful=True)
    if (
        not amount.unit
        and asked.unit == "centimetre"
        and amount.number < _TALLEST_METRES
        and amount.number % 1
    ):
        amount = amount._replace(doubtful=True)
    if not amount.unit and asked.words & {"percent", "percentage"} and amount.number < 1:  # "half"
        amount = amount._replace(doubtful=amount.number > 0)
    if amount.unit == "pack" and asked.unit != "pack" and asked.stems & {stem("cigarettes"), stem("smoke")}:
        amount = amount.mapped(lambda packs: packs * _CIGARETTES_IN_A_PACK)._replace(unit=None)
    if asked.frequency and amount.per_days and amount.unit in (None, "day"):  # "three days a week"
        amount = amount._replace(unit="time")

    if (converted := _in_unit(amount, kind, asked)) is None:
        return None
    if converted.per_days and asked.per_days:
        if amount.unit == "day" and asked.unit in ("hour", "minute"):  # a working day is not 24 hours
            return None
        # Nor does "one every hour" go on through the night.
        doubtful = converted.doubtful or (converted.per_days < 1 <= asked.per_days and not asked.frequency)
        return in_period(converted, asked.per_days)._replace(doubtful=doubtful)
    if converted.per_days and (asked.elapsed or asked.out_of or asked.age):
        return None
    return converted if _is_possible(converted, asked) else None


def _is_possible(amount: Amount, asked: Asked) -> bool:
    """Nobody is 1980 years old, or sleeps 730 hours a night."""
    if asked.age and amount.unit == "year":
        return amount.number <= OLDEST_YEARS
    if asked.per_days and amount.unit and amount.unit in units.TIME:
        return units.days(amount.number, amount.unit) <= asked.per_days + (asked.per_days > 7)
    return True


def in_period(rate: Amount, days: float) -> Amount:
    ratio = days / (rate.per_days or days)
    return rate.mapped(lambda number: units.rounded(number * ratio))._replace(per_days=days)


def _in_unit(amount: Amount, kind: ValueType, asked: Asked) -> Amount | None:
    said = amount.unit or asked.unit
    wanted = "day" if kind == "duration" else asked.unit
    if said and wanted:
        if not units.convertible(said, wanted):
            return None
        return amount.mapped(lambda number: units.convert(number, said, wanted) or 0.0)._replace(unit=wanted)
    if kind == "duration" or (said and asked.out_of):
        return None
    if said and asked.counted and stem(said) not in asked.counted and (said != "time" or not asked.per_days):
        return None
    if said in units.TIME and asked.kind != "duration" and not asked.words & {"time", "far", "sleep"}:
        return None
    if said in ("cent", "penny"):
        return amount.mapped(lambda cents: cents / 100)._replace(unit="dollar" if said == "cent" else "pound")
    return amount


def _since_dates(text: str, asked: Asked, settings: Calendar) -> list[Amount]:
    """The time since or until each date, for "since Monday" and "last week"."""
    ahead = asked.when == "future" and not asked.elapsed
    if not (asked.elapsed or re.search(r"\b(?:since|until|till)\b", text) or "when" in asked.words):
        return []
    today = settings.today.toordinal()
    found = []
    for day in find_dates(text, replace(settings, when="future" if ahead else "past")):
        low, high = sorted((end - today) * (1 if ahead else -1) for end in day.span[:2])
        if high >= 0 and high < OLDEST_YEARS * units.YEAR_DAYS:
            span = Span(max(low, 0), high) if high else Span(0, 1, high_open=True)
            number = (max(low, 0) + high) // 2
            found.append(
                day._replace(
                    number=number,
                    span=span,
                    alternatives=(),
                    unit="day",
                    said_unit="date",
                    approximate=not high,
                )
            )
    for match in _CALENDAR_PERIOD.finditer(blanked(text, (day[:2] for day in found))):
        length = units.days(1, match[2])
        if (match[1] == "next") == ahead or match[1] == "this":
            span = (
                Span(0, length, high_open=True)
                if match[1] == "this" or match[0].startswith("the")
                else Span(length / 2, length * 1.5)
            )
            found.append(
                Amount(
                    *match.span(),
                    length / 2 if match[1] == "this" else length,
                    span,
                    unit="day",
                    said_unit="date",
                    vague=True,
                    doubtful=ahead,
                )
            )
    return sorted(found)
