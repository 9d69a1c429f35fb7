import csv
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxkiosk.answers.values import AmountLabels, canonical, parse_value
from voxkiosk.speech.normalise import cardinal, words_of

FRIDAY = date(2027, 3, 5)
MONTHS = "January February March April May June July August September October November December".split()
DAYS = st.dates(date(1900, 1, 1), date(2099, 12, 31))


def written(value):
    return "-" if value is None else f"{value.value}{'?' * value.unsure}"


def read(text, type, today=FRIDAY, **options):
    return written(parse_value(text, type, today=today, **options))


def spoken(text):
    return " ".join(words_of(text))


@pytest.mark.parametrize(
    "block",
    Path(__file__).with_name("answers.txt").read_text(encoding="utf-8").split("\n# ")[1:],
    ids=lambda block: block.splitlines()[0],
)
def test_answers_as_people_give_them(block):
    heading, *lines = block.strip().splitlines()
    type, prompt = heading.split(" ", 1)
    wanted = dict(line.split(" | ") for line in lines)
    got = {text: read(text, type, prompt=prompt) for text in wanted}
    assert {
        text: "?" if wanted[text] == "?" and got[text][-1] in "?-" else got[text] for text in got
    } == wanted


@pytest.mark.parametrize(
    ("text", "order", "value"),
    [
        ("3/12/2021", None, "2021-12-03?"),
        ("3/12/2021", "dmy", "2021-12-03"),
        ("3/12/2021", "mdy", "2021-03-12"),
        ("three twelve twenty twenty one", "mdy", "2021-03-12"),
        ("328 21", "mdy", "2021-03-28"),
        ("7151970", "mdy", "1970-07-15"),
        ("1111970", "mdy", "1970-11-01?"),
        ("12, 1969", "mdy", "-"),
        ("4/4/2021", None, "2021-04-04"),
        ("25/12/2021", "mdy", "2021-12-25"),
        ("the third of the twelfth 2021", "mdy", "2021-12-03"),
    ],
)
def test_day_and_month_follow_the_sites_order(text, order, value):
    assert read(text, "date", date_order=order) == value


@given(st.integers(0, 999_999_999))
def test_a_number_is_the_same_in_words_and_in_digits(number):
    words = " ".join(cardinal(number))
    for text in (words, words.replace("hundred ", "hundred and "), f"{number:,}", f"It is {number}."):
        assert read(text, "number") == str(number)
    assert canonical(words) == canonical(f"{number:,}")


@given(st.integers(0, 999), st.integers(1, 99))
def test_a_decimal_keeps_its_digits(whole, hundredths):
    text = f"{whole}.{hundredths:02}"
    assert read(text, "number") == read(spoken(text), "number") == str(float(text))


@given(st.integers(0, 23), st.integers(1, 59))
def test_a_time_is_read_in_every_form(hour, minute):
    dial, half = hour % 12 or 12, "am" if hour < 12 else "pm"
    minutes = f"oh {minute}" if minute < 10 else str(minute)
    forms = [f"{hour:02}:{minute:02}", f"{dial}:{minute:02} {half}", f"{dial}.{minute:02}{half}"]
    forms += [spoken(f"{dial} {minutes} {half}"), spoken(f"{minute} minutes past {dial} {half}")]
    wanted = f"{hour:02}:{minute:02}"
    assert [read(form, "time").rstrip("?") for form in forms] == [wanted] * len(forms)


@given(DAYS)
def test_a_date_is_read_in_every_form(day):
    month, nth = MONTHS[day.month - 1], spoken(f"{day.day}th")
    century, rest = divmod(day.year, 100)
    year = spoken(f"{century} {rest}" if rest > 9 else str(day.year))
    forms = [day.isoformat(), f"{day.day} {month} {day.year}", f"{month} {day.day}, {day.year}"]
    forms += [f"the {nth} of {month} {year}", f"{month} {nth}, {year}", day.strftime("%d/%m/%Y")]
    assert [read(form, "date", date_order="dmy") for form in forms] == [day.isoformat()] * len(forms)


@given(DAYS, st.integers(0, 6), st.sampled_from(["past", "future"]))
def test_when_settles_a_weekday_and_a_day_without_its_year(today, days, when):
    day = today + timedelta(days if when == "future" else -days)
    weekday = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()[day.weekday()]
    for text in (weekday, f"{MONTHS[day.month - 1]} {day.day}", f"the {spoken(f'{day.day}th')}"):
        assert read(text, "date", today, when=when) == day.isoformat()


@given(st.integers(1, 99), st.integers(1, 99), st.sampled_from(["no", "sorry", "I mean", "no wait"]))
def test_a_correction_wins(first, second, marker):
    assert read(spoken(f"{first} weeks {marker} {second}"), "duration") == str(7 * second)


WORDS = (
    "0 1 2 7 12 19 20 31 45 999 2000 1980 99999999999999999999 1.5 7:45 3/4 1/0 0/0/0 31/2/21 2nd 31st "
    "0th $ - / , ? "
    "a an the one two twenty hundred million oh point half quarter and or to of past no not minus every few "
    "day days weeks months years ago in from since at pm noon morning may march monday last next this times "
    "under over almost between dollars cents feet old out couple dozen double pack ½ ٣ ² _"
).split()
LABELS = [
    AmountLabels(prompt, {"a": [first], "b": [second]}, exact=exact)
    for prompt, first, second in (
        ("How long ago?", "under a week", "months"),
        ("How often?", "every day", "twice a year"),
        ("What time?", "before six", "7:45"),
        ("Which date?", "May 3rd", "1/2/2003"),
        ("Say it.", "I have two cats at 7 pm", "it costs $3 on May 4th"),
    )
    for exact in (False, True)
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join) | st.text(max_size=20), DAYS)
def test_any_text_gives_a_well_formed_value_or_none(text, today):
    for prompt in ("", "How many days ago?", "How often?", "What is the price?"):
        for type, check in (("number", float), ("duration", float), ("date", date.fromisoformat)):
            if value := parse_value(text, type, prompt=prompt, today=today):
                assert check(value.value) == check(value.value)  # it parses, and is not NaN
    assert (time := parse_value(text, "time")) is None or "00:00" <= time.value <= "23:59"
    for labels in LABELS:
        if verdict := labels.judge(text, today).verdict:
            assert set(verdict.labels) <= set(labels.judge(text, today).allowed)
    assert all(canonical(text))
    assert set(AmountLabels(text, {"a": [text], "b": ["5"]}).judge(text).allowed) <= {"a", "b"}


def test_accuracy_on_real_answers(shared):
    floors = {("number", "sgd"): 0.98, ("time", "sgd"): 0.98, ("date", "sgd"): 0.97, ("date", "evi"): 0.77}
    right, rows = Counter(), Counter()
    with (shared / "data/text/values.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            today = date.fromisoformat(row["today"])
            value = parse_value(row["text"], row["type"], prompt=row["prompt"], today=today)
            rows[row["type"], row["source"]] += 1
            right[row["type"], row["source"]] += bool(value) and str(value.value) == row["value"]
    assert {
        kind: right[kind] / rows[kind] for kind in floors if right[kind] < floors[kind] * rows[kind]
    } == {}
