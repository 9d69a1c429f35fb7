import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxkiosk.answers.values import AmountLabels, parse_value
from voxkiosk.speech.normalise import words_of


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Part-time, PLEASE!", "part time please"),
        ("a 16oz café", "a sixteen ounce cafe"),
        ("I don\u2019t, I dont", "i don't i don't"),
        ("$1,200 or 2.5%", "one thousand two hundred dollars or two point five percent"),
        ("the 21st, 20th at 7:30 p.m.", "the twenty first twentieth at seven thirty pm"),
        ("room 007", "room zero zero seven"),
        ("\uff17", "seven"),
    ],
)
def test_text_is_spelt_as_it_is_spoken(written, spoken):
    assert words_of(written) == spoken.split()


def test_only_pauses_between_words_are_kept():
    assert words_of("...No... milk.", pauses=True) == ["no", ",", "milk"]


@given(st.text(max_size=60))
def test_any_text_gives_words_without_digits(text):
    assert not any(c.isdecimal() or c.isspace() for word in words_of(text) for c in word)


@given(st.integers(0, 999_999))
def test_a_number_in_digits_is_read_back_from_its_words(number):
    assert parse_value(" ".join(words_of(str(number))), "number").value == number


@pytest.mark.parametrize(
    ("answer", "labels", "nearest"),
    [
        ("about 10 days", ["less than a week", "one to three weeks", "more than a month"], 1),
        ("two years", ["less than a week", "one to three weeks", "more than a month"], 2),
        ("half an hour", ["under ten minutes", "twenty or forty minutes", "two hours"], 1),
        ("twice a day", ["once a month", "once a week", "three times a day"], None),
        ("six", ["under five hours", "five to seven hours", "over seven hours"], 1),
        ("more than seven", ["under five hours", "five to seven hours", "over seven hours"], 2),
    ],
)
def test_an_amount_falls_in_its_range_or_in_none(answer, labels, nearest):
    amounts = AmountLabels("How much?", {label: [label] for label in labels})
    assert amounts.judge(answer).verdict.labels == (() if nearest is None else (labels[nearest],))
