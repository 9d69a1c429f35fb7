"""Answers that hold a label's words, but of another person, in the other direction or in another unit."""

import pytest

from voxkiosk.pack_check import findings
from voxkiosk.packs import Pack


def asking(prompt, **keys):
    return Pack(name="test", question=[{"id": "q", "prompt": prompt, **keys}])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I never have, but my wife does", "no"),
        ("I do but my wife doesn't", "current"),
        ("My dad smokes ten a day, I don't", "no"),
        ("I quit, although my son still smokes", "former"),
        ("my wife made me quit", "former"),
        ("my wife and I both smoke", "current"),
    ],
)
def test_the_speakers_own_clause_decides(tagger, text, label):
    assert tagger.tag_text(text, "clinic", "smoking").label == label


def test_an_answer_that_is_only_about_someone_else_is_not_sure(tagger):
    assert tagger.tag_text("my wife does", "clinic", "smoking").unsure


def test_a_question_about_other_people_takes_such_an_answer(tagger):
    pack = asking("Does anyone in your home smoke?", labels={"yes": ["yes"], "no": ["no"]})
    assert tagger.tag_text("I don't, but my husband smokes a lot", pack, "q").label == "yes"


@pytest.mark.parametrize(
    ("text", "correct"),
    [
        ("I'd like a ticket from London", False),
        ("a ticket from London please", False),
        ("one ticket to London please", True),
    ],
)
def test_the_opposite_preposition_is_a_wrong_answer(tagger, text, correct):
    examples = [
        "a ticket to London, please",
        "can I have a ticket to London",
        "I would like a ticket to London",
    ]
    pack = asking("Ask for a ticket to London.", labels={"right": examples}, expect="right")
    assert tagger.tag_text(text, pack, "q").correct is correct


@pytest.mark.parametrize(
    ("text", "label"), [("from London", "nomatch"), ("from Paris to London", "london"), ("London", "london")]
)
def test_a_place_counts_only_in_its_examples_direction(tagger, text, label):
    pack = asking("Where are you flying?", labels={"london": ["to London"], "paris": ["to Paris"]})
    assert tagger.tag_text(text, pack, "q").label == label


@pytest.mark.parametrize(
    ("prompt", "sure"), [("How much do you weigh?", False), ("Your weight in kilos?", True)]
)
def test_a_measure_is_sure_only_if_the_prompt_names_its_unit(tagger, prompt, sure):
    pack = asking(prompt, type="number")
    assert tagger.tag_text("eleven stone", pack, "q").unsure != sure
    assert any("names no unit" in finding.message for finding in findings(pack, tagger.models)) != sure
