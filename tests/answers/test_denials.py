"""A "no" that holds only in part is not recorded as a plain one, and a plain one alerts nobody."""

import pytest

from voxkiosk.packs import Pack


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("smoking", "no, only at parties"),
        ("smoking", "not unless I drink"),
        ("smoking", "not usually"),
        ("smoking", "not in the house"),
        ("change", "no, only in the mornings"),
        ("change", "No, but my wife says it has"),
    ],
)
def test_it_is_never_a_sure_no(tagger, question, text):
    tag = tagger.tag_text(text, "clinic", question)
    assert tag.label != "no" or tag.unsure


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("breathing", "no only at night"),
        ("breathing", "nope, only on the stairs"),
        ("breathing", "not unless I run"),
        ("blood", "not today"),
        ("swallowing", "no, only tablets"),
        ("swallowing", "not usually"),
        ("swallowing", "nothing goes down"),
        ("blood", "not a lot"),
        ("blood", "no, not for a week"),
        ("neck_lump", "it's not painful"),
        ("neck_lump", "it hasn't grown"),
    ],
)
def test_it_raises_a_red_flag(tagger, question, text):
    assert tagger.tag_text(text, "clinic", question).alert


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Would you like a receipt?", "no, not today"),
        ("Would you like a receipt?", "no, but thanks for asking"),
        ("Do you often sing?", "no, not often"),
    ],
)
def test_a_whole_denial_stays_sure(tagger, prompt, text):
    pack = Pack(
        name="test", question=[{"id": "q", "prompt": prompt, "labels": {"yes": ["yes"], "no": ["no"]}}]
    )
    tag = tagger.tag_text(text, pack, "q")
    assert (tag.label, tag.unsure) == ("no", False)


@pytest.mark.parametrize("question", ["breathing", "blood", "swallowing", "neck_lump"])
@pytest.mark.parametrize(
    "text",
    ["Um, no.", "Ohh no", "No, nothing like that.", "Mmm, no, no, I don't think so.", "No, no, no I'm not."],
)
def test_a_hesitant_or_repeated_no_is_a_sure_one(tagger, question, text):
    tag = tagger.tag_text(text, "clinic", question)
    assert (tag.label, tag.unsure, tag.alert) == ("no", False, False)


@pytest.mark.parametrize(
    "text", ["no, I don't know", "no, I have", "um, no, yes", "no, not really, only once"]
)
def test_a_no_that_is_taken_back_is_not(tagger, text):
    tag = tagger.tag_text(text, "clinic", "blood")
    assert tag.label != "no" or tag.unsure
