from datetime import date

import pytest

from voxkiosk.answers.values import AmountLabels

TODAY = date(2027, 3, 5)
NUMBERS = "zero one two three four five six seven eight nine ten".split()


def question(prompt, **labels):
    return AmountLabels(prompt, {label: phrases.split("|") for label, phrases in labels.items()})


WAIT = question("How long did you wait?", five="five minutes", ten="ten minutes", fifty="fifty minutes")
SLEEP = question(
    "How many hours do you sleep?",
    under_five="less than five hours",
    five_to_seven="five to seven hours|about six",
    over_seven="more than seven hours",
)
ONSET = question(
    "How long have you been hoarse?",
    under_two_weeks="a few days",
    two_to_four_weeks="about three weeks",
    one_to_six_months="a couple of months",
    over_six_months="for years",
)
ROUGHLY = question("How long have you had it?", a="a few days", b="a few weeks", c="months", d="years")
CLOCK = question("What time is it? 7:45", correct="seven forty five|quarter to eight")
PRICE = question("Say this price: $13.50", correct="thirteen fifty", thirty="thirty dollars and fifty cents")
DATE = question("Say this date.", correct="March twelfth twenty twenty one")
PAIN = question("From zero to ten, how bad is it?", **{n: f"{n}|{n} out of ten" for n in NUMBERS})
OFTEN = question(
    "How often does it happen?", never="never|zero", sometimes="sometimes|one", always="always|two"
)
EXERCISE = question("How often do you exercise?", daily="every day", weekly="once a week", never="never")
RISING = question(
    "What time do you get up?", early="before six", middle="between six and eight", late="after eight"
)
BED = question(
    "What time do you go to bed?", early="before ten", middle="ten to twelve", late="after midnight"
)
TABLE = question(
    "Ask how much a table for four by the window is.", correct="I would like a table for four by the window"
)
AGE = question("How old are you?", child="under eighteen", adult="18 to 64", senior="sixty-five or older")


@pytest.mark.parametrize(
    ("labels", "text", "label"),
    [
        (WAIT, "fifteen minutes", None),
        (WAIT, "an hour", None),
        (WAIT, "About 10.", "ten"),
        (SLEEP, "4.9 hours", "under_five"),
        (SLEEP, "four point nine", "under_five"),
        (SLEEP, "seven and a half", "over_seven"),
        (SLEEP, "seven hours and ten minutes", "over_seven"),
        (SLEEP, "five or six", "five_to_seven"),
        (SLEEP, "not even five hours", "under_five"),
        (SLEEP, "not eight, six", "five_to_seven"),
        (ONSET, "six weeks", "one_to_six_months"),
        (ONSET, "ten days", "under_two_weeks"),
        (ONSET, "a fortnight", "two_to_four_weeks"),
        (ONSET, "a month", "one_to_six_months"),
        (ONSET, "almost two weeks", "under_two_weeks"),
        (ONSET, "a year and a half", "over_six_months"),
        (ONSET, "since Monday", "under_two_weeks"),
        (ONSET, "since Christmas", "one_to_six_months"),
        (ONSET, "since 2019", "over_six_months"),
        (ONSET, "two months, no, weeks", "two_to_four_weeks"),
        (ROUGHLY, "three days", "a"),
        (ROUGHLY, "six weeks", "b"),
        (ROUGHLY, "a month", "c"),
        (ROUGHLY, "ten years", "d"),
        (CLOCK, "quarter past eight", None),
        (CLOCK, "it's 7:45", "correct"),
        (CLOCK, "It is 7.45.", "correct"),
        (CLOCK, "745", "correct"),
        (CLOCK, "fifteen minutes to eight", "correct"),
        (CLOCK, "quarter to seven", None),
        (PRICE, "$13.50", "correct"),
        (PRICE, "thirteen dollars and fifty cents", "correct"),
        (PRICE, "1350", "correct"),
        (PRICE, "thirty fifty", "thirty"),
        (PRICE, "thirteen fifteen", None),
        (DATE, "the 12th of March, 2021", "correct"),
        (DATE, "March twelve two thousand and twenty one", "correct"),
        (DATE, "3/12/2021", "correct"),
        (DATE, "March twentieth twenty twenty one", None),
        (DATE, "March 12th, 2012", None),
        (DATE, "December third twenty twenty one", None),
        (PAIN, "seven out of ten", "seven"),
        (PAIN, "7/10", "seven"),
        (PAIN, "five, no, six", "six"),
        (PAIN, "yesterday a nine but today a four", "four"),
        (PAIN, "a four today, a nine yesterday", "four"),
        (PAIN, "a five for three days", "five"),
        (PAIN, "on a scale of one to ten I'd say three", "three"),
        (PAIN, "fifteen", None),
        (OFTEN, "zero", "never"),
        (OFTEN, "two", "always"),
        (EXERCISE, "twice a week", "weekly"),
        (EXERCISE, "three times a day", "daily"),
        (RISING, "half past five", "early"),
        (RISING, "at 7", "middle"),
        (RISING, "ten past eight", "late"),
        (BED, "around eleven", "middle"),
        (BED, "one in the morning", "late"),
        (BED, "9:30 pm", "early"),
        (question("How much is the hat?", correct="the hat is five dollars"), "it is $5", "correct"),
        (question("What is 7 plus 5?", correct="twelve"), "seven plus five is thirteen", None),
        (
            question("Say this number: 555 0134", correct="five five five oh one three four"),
            "555-0134",
            "correct",
        ),
        (AGE, "I'm sixty five", "senior"),
        (AGE, "eighteen months", "child"),
    ],
)
def test_an_amount_falls_in_its_label_or_in_none(labels, text, label):
    verdict = labels.judge(text, TODAY).verdict
    assert (verdict.labels, verdict.sure) == ((label,) if label else (), True)
    assert labels.judge(text, TODAY).allowed == verdict.labels


@pytest.mark.parametrize(
    ("labels", "text", "between"),
    [
        (SLEEP, "no more than five hours", ("under_five", "five_to_seven")),
        (SLEEP, "seven or eight", ("over_seven", "five_to_seven")),
        (PAIN, "seven and a half", ("seven", "eight")),
        (PAIN, "six or seven", ("six", "seven")),
        (ONSET, "29 days", ("two_to_four_weeks", "one_to_six_months")),
        (DATE, "March twelfth", ("correct",)),
    ],
)
def test_an_amount_on_a_border_is_doubtful(labels, text, between):
    verdict = labels.judge(text, TODAY).verdict
    assert (verdict.labels, verdict.sure) == (between, False)


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        (PAIN, "the second one"),
        (PAIN, "that one"),
        (PAIN, "one moment please"),
        (PAIN, "not a ten"),
        (PAIN, "yesterday it was a nine"),
        (PAIN, "I have three children"),
        (PAIN, "four out of five"),
        (ONSET, "I am forty years old"),
        (ONSET, "my wife has had it for a week"),
        (ONSET, "I lived in Spain for three years"),
        (ONSET, "I had it for a month but it's gone"),
        (SLEEP, "four at night and three in the afternoon"),
        (OFTEN, "almost never"),
        (TABLE, "I would like a table for four"),
        (TABLE, "a table for four by the door"),
        (TABLE, "I would like four windows"),
        (question("Repeat: The number is five.", correct="the number is five"), "five"),
        (question("Give the price of the red hat.", correct="the red hat is five dollars"), "it is $5"),
        (EXERCISE, "twice a year"),
        (
            question("Have you worked before?", yes="yes|I worked in a shop for two years", no="no"),
            "ten years",
        ),
        (question("Do you smoke?", yes="yes|a pack a day", no="no|never"), "two packs a day"),
        (
            question(
                "Which hours?", full="full time|forty hours a week", part="part time|twenty hours a week"
            ),
            "30",
        ),
        (question("How long is the trip?", short="ten minutes", long="two hours"), "twelve minutes"),
        (question("How many?", one="one", two="two", more="more than that|lots"), "five"),
    ],
)
def test_amounts_do_not_decide(labels, text):
    assert labels.judge(text, TODAY).verdict is None


@pytest.mark.parametrize(
    ("example", "text", "allowed"),
    [
        ("I have three brothers", "I have two brothers", False),
        ("I have three brothers", "I've got 3 brothers and two sisters", True),
        ("I have three brothers", "I have two brothers and three sisters", False),
        ("I have three brothers", "I have two, no, three brothers", True),
        ("I have three brothers", "two", False),
        ("I have brothers", "I have two brothers", True),
        ("the bus leaves at seven thirty", "the bus leaves at half past seven", True),
        ("the bus leaves at seven thirty", "the bus leaves at 8:30", False),
        ("she ran for an hour", "she ran for sixty minutes", True),
        ("she ran for an hour", "she ran five miles", True),
        ("my birthday is on the fifth of May", "my birthday is on May 6th", False),
        ("the shirt costs $13.50", "the shirt costs thirteen fifty", True),
        ("he lives on the third floor", "he lives on the fourth floor", False),
    ],
)
def test_another_amount_in_a_sentence_contradicts_an_example(example, text, allowed):
    assert question("Tell me about it.", correct=example).judge(text).allowed == ("correct",) * allowed
