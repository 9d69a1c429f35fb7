import pytest
from pydantic import ValidationError
from rigs.stage import Stage

from voxkiosk.packs import Pack
from voxkiosk.reading.result import ReadingScores, ScoredReading, WordScore
from voxkiosk.reading.scorer import NO_SPEECH, OTHER_TEXT
from voxkiosk.tasks.base import Attempt, Context

TEXT = "One two three four five"


def pack(**keys):
    return Pack.model_validate({"name": "p", "question": [{"id": "r", "task": "read", "text": TEXT, **keys}]})


def reading(total, *statuses):
    scores = ReadingScores(total=total, accuracy=total, fluency=9, prosody=9, completeness=1)
    statuses = [*["ok"] * (5 - len(statuses)), *statuses]
    words = [
        WordScore(text=t, status=s, score=9, phones=("N",))
        for t, s in zip(TEXT.split(), statuses, strict=True)
    ]
    return ScoredReading(scores=scores, duration_s=2, words=tuple(words))


class Reader(Stage):
    def score_heard(self, heard, text):
        return self.verdict


@pytest.mark.parametrize(
    ("scored", "passes"),
    [
        (reading(6), True),
        (reading(5.9), False),
        (reading(8, "omitted"), True),
        (reading(8, "mispronounced", "omitted"), False),
    ],
)
def test_a_reading_passes_by_its_total_and_four_words_in_five(scored, passes):
    assert Reader(pack(), automatic=True).speak(scored).results()[0].correct is passes


def test_other_talk_is_asked_again_and_earns_no_mark():
    stage = Reader(pack(), automatic=True).speak(OTHER_TEXT, NO_SPEECH, reading(9))
    assert [getattr(result, "correct", "end") for result in stage.results()] == [True, "end"]
    stage = Reader(pack(), automatic=True).speak(OTHER_TEXT, OTHER_TEXT, OTHER_TEXT)
    assert (stage.results()[0].reason, stage.results()[0].correct) == ("other_text", None)


def test_a_pause_ends_the_take_only_after_the_last_word():
    (step,) = (lesson := pack()).questions
    assert [step.is_final(one, Context(None, lesson)) for one in (reading(9), reading(7, "omitted"))] == [
        True,
        False,
    ]


def test_a_hidden_text_needs_a_sound_and_counts_as_a_hint_once_shown():
    with pytest.raises(ValidationError, match="needs a prompt_audio"):
        pack(hide_text=True)
    (step,) = (lesson := pack(hide_text=True, prompt_audio="a.wav")).questions
    results = []
    for total in (3, 9):
        context = Context(None, lesson, lesson=lesson.is_lesson, guided=True, results=results)
        results.append(step.decide([Attempt(step, reading(total))], context).outputs[0].result)
    assert [(result.correct, result.hinted) for result in results] == [(False, False), (True, True)]
