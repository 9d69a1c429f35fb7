"""A patient at a screen or a panel: nothing is stored, and no step is left, without them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs.records import REFUSAL
from rigs.stage import NOTHING, SOUND, Stage, answer
from rigs.voices import RATE, at_level, hum, in_room, say, silence

from voxkiosk.packs import Pack
from voxkiosk.records import Age, VisitEnd
from voxkiosk.tasks.answer import Answer
from voxkiosk.tasks.base import Entry
from voxkiosk.visit import notices
from voxkiosk.visit.events import Button, Gap, Identified, LanguageChosen, RemoteStart
from voxkiosk.visit.onboarding import Welcome

START, REPEAT, SKIP, CANCEL, CONSENT, BACK, PAUSE, DISCARD = Button
SCREEN = {"welcome": Welcome(consent="none", identify="never")}
PANEL = {"buttons": True}
YES_NO = {"labels": {"yes": "yes", "no": "no"}}
VOWEL, SPEECH = {"id": "vowel", "task": "vowel"}, {"id": "reading", "task": "speech"}
CHANGE = {"id": "change", "translations": {"es": {"prompt": "¿Sí?"}}} | YES_NO
QUESTIONS = CHANGE | {"next": {"no": "smoking"}}, {"id": "duration"} | YES_NO, {"id": "smoking"} | YES_NO
YES, NO = Entry(("yes",)), Entry(("no",))


def begun(*steps, options=SCREEN, **keys):
    pack = Pack.model_validate(
        {"name": "p", "question": [{"prompt": "Well?"} | step for step in steps]} | keys
    )
    stage = Stage(pack, **options).send(Identified("a"))
    return stage.send(START)


def heard(label, question="change", **changes):
    return answer(label, question, **changes)


@pytest.mark.parametrize("options", [SCREEN, PANEL])
@pytest.mark.parametrize("following", [SPEECH, CHANGE])
def test_a_bystander_adds_nothing_to_the_visit_of_a_person_who_has_left(options, following):
    stage = begun(VOWEL, following, options=options).overhear(None)
    for _ in range(3):
        stage.overhear(heard("yes") if following is CHANGE else None).wait(30)
    assert stage.assessed == [["vowel"]] and stage.labels() == ["abandoned"]


@pytest.mark.parametrize("options", [SCREEN, PANEL])
@pytest.mark.parametrize("fault", ["unplugged", "frozen", "gap"])
def test_after_a_break_in_listening_it_takes_a_touch_to_go_on(options, fault):
    stage = begun(VOWEL, SPEECH, options=options).overhear(None).send(START)
    if fault == "unplugged":
        stage.available = False
        stage.wait(65).available = True
    stage.send(Gap(stage.turn)) if fault == "gap" else stage.freeze(60 if fault == "frozen" else 1)
    assert (stage.overhear(None).view.state, stage.assessed) == ("ready", [])
    assert stage.send(START).overhear(None).assessed == [["vowel", "reading"]]


@pytest.mark.parametrize(("quieter_db", "graded"), [(22, ["vowel"]), (12, ["vowel", "reading"])])
def test_hands_free_a_much_quieter_voice_is_not_stored_under_a_persons_id(quieter_db, graded):
    words = at_level(say("we were all away"), -quieter_db)
    talk = in_room(silence(0.5), words, silence(4), room=lambda seconds: hum(seconds, -55))
    stage = begun(VOWEL, SPEECH, options={}).overhear(None).overhear(None, talk[:, None])
    assert stage.send(CANCEL).results()[0].message == " + ".join(graded)


@pytest.mark.parametrize("first", [VOWEL, CHANGE])
def test_a_scan_alone_starts_no_take(first):
    stage = begun(first).overhear(None, SOUND[:RATE]).send(Identified("b")).overhear(heard("yes"))
    assert (stage.view.person_id, stage.view.state, stage.view.proposal) == ("b", "ready", None)
    assert [finding.visitor.person_id for finding in stage.kept] == ["a"]


@pytest.mark.parametrize(
    ("reply", "label", "by"), [(YES, "yes", "speech"), (START, "yes", "speech"), (NO, "no", "touch")]
)
def test_what_was_understood_shows_at_the_first_pause_and_is_stored_once_confirmed(reply, label, by):
    stage = begun(*QUESTIONS).overhear(heard("yes", unsure=True), SOUND[: 2 * RATE])
    assert (stage.view.proposal.result.label, stage.view.state, stage.kept) == ("yes", "listening", [])
    (stored,) = stage.press(reply).results()
    assert (stored.label, stored.by, stored.confirmed, stored.unsure) == (label, by, True, False)


@pytest.mark.parametrize("audio", [SOUND, SOUND[: 2 * RATE]])
def test_skip_keeps_an_answer_as_unsure_and_takes_no_branch_by_it(audio):
    stage = begun(*QUESTIONS).overhear(heard("no"), audio).press(SKIP)
    (stored,) = stage.results()
    assert (stored.label, stored.unsure, stored.confirmed, stage.view.question.id) == (
        "no",
        True,
        False,
        "duration",
    )


@pytest.mark.parametrize("rejection", [REPEAT, PAUSE])
def test_an_answer_that_the_person_turned_down_is_never_stored(rejection):
    stage = begun(CHANGE).overhear(heard("yes")).press(rejection, SKIP)
    assert (stage.labels(), stage.results()[-1].skipped) == (["complete"], ("change",))


def test_talk_that_answers_nothing_keeps_the_microphone_open_only_so_long():
    stage = begun(CHANGE)
    for _ in range(3):
        assert stage.turn
        stage.overhear(heard("nomatch", reason="other_answer"))
    assert (stage.turn, stage.view.notice.cause) == (None, "not_an_option")


@pytest.mark.parametrize(
    ("presses", "labels", "withdrawn"),
    [
        ([BACK, BACK, NO, NO], ["no", "no"], ("duration",)),
        ([BACK, BACK, START, START, NO], ["no"], ()),
        ([BACK, SKIP, NO], ["no"], ("duration",)),
        ([BACK, BACK, CANCEL, CANCEL], [], ()),
    ],
)
def test_going_back_changes_an_answer_and_withdraws_what_followed_from_it(presses, labels, withdrawn):
    stage = begun(*QUESTIONS).press(YES, YES, *presses)
    assert stage.labels()[:-1] == ["yes", "yes", *labels] and stage.results()[-1].withdrawn == withdrawn


def test_several_labels_can_be_chosen_only_where_the_question_allows_it():
    both = Entry(("no", "yes"))
    assert begun(CHANGE).press(both, Entry(("maybe",)), Entry()).kept == []
    assert begun(CHANGE | {"multiple": True}).press(both).results()[0].labels == ("yes", "no")


@pytest.mark.parametrize(
    ("keys", "wrong", "typed", "value"),
    [
        ({"type": "number", "max": 24}, "25", "7.5", 7.5),
        ({"type": "number"}, "nan", "0", 0),
        ({"type": "duration"}, "1.2.3", "14", 14),
        ({"type": "date"}, "2027-02-30", "1961-03-01", "1961-03-01"),
        ({"type": "time"}, "25:00", "17:45", "17:45"),
    ],
)
def test_a_value_from_the_keypad_is_checked(keys, wrong, typed, value):
    stage = begun({"id": "q"} | keys).press(Entry(value=wrong))
    assert (stage.kept, stage.view.notice.cause) == ([], "bad_value")
    assert stage.press(Entry(value=typed)).results()[0].value == value


def test_an_alert_is_stored_at_once_and_stays_on_show_to_the_end():
    stage = begun(CHANGE | {"alert": ["yes"]}, *QUESTIONS[1:]).press(YES)
    assert stage.results()[0].alert and (stage.view.page, stage.turn) == ("alert", None)
    assert stage.press(START, NO, NO).view.notice == notices.SEE_STAFF


def test_an_operators_start_command_is_no_touch():
    stage = Stage("clinic", **PANEL).send(RemoteStart(), RemoteStart())
    assert (stage.view.question.id, stage.view.state) == ("vowel", "ready")
    assert begun(CHANGE).overhear(heard("yes")).send(RemoteStart()).kept == []


def test_an_alert_is_not_lost_if_another_card_is_scanned_in_the_pause_after_it():
    stage = begun(CHANGE | {"alert": ["yes"]}).overhear(heard("yes", alert=True), SOUND[: 2 * RATE])
    finding = stage.send(Identified("b")).kept[0]
    assert (finding.result.alert, finding.visitor.person_id) == (True, "a")


def test_an_alert_is_not_lost_if_the_person_leaves_before_confirming():
    stage = begun(CHANGE | {"alert": ["yes"]}).overhear(heard("yes", alert=True)).wait(61)
    stored = stage.results()[0]
    assert (stored.alert, stored.confirmed, stored.unsure, stage.view.notice) == (
        True,
        False,
        True,
        notices.SEE_STAFF,
    )


RED_FLAG = CHANGE | {"alert": ["yes"]}
SELECTED_YES, SELECTED_NO = Entry(("yes",), confirmed=False), Entry(("no",), confirmed=False)


def alerts(stage):
    return [(r.by, r.confirmed) for r in stage.results() if getattr(r, "alert", False)]


@pytest.mark.parametrize("options", [SCREEN, PANEL, {}])
@pytest.mark.parametrize("audio", [SOUND, SOUND[: 2 * RATE]])
def test_an_alert_that_nobody_confirms_reaches_the_staff_within_seconds_and_once(options, audio):
    stage = begun(RED_FLAG, options=options).overhear(heard("yes", alert=True, unsure=True), audio)
    assert alerts(stage.wait(6)) == []
    assert alerts(stage.wait(3)) == [("speech", False)] and stage.view.page == "question"
    stage.conductor.close()
    assert len(alerts(stage)) == 1


def test_an_alert_that_was_sent_unconfirmed_can_still_be_confirmed():
    stage = begun(RED_FLAG, *QUESTIONS[1:]).overhear(heard("yes", alert=True)).wait(9).press(START)
    assert alerts(stage) == [("speech", False), ("speech", True)] and stage.view.page == "alert"


@pytest.mark.parametrize("correction", [NO, SELECTED_NO])
def test_a_misheard_alert_that_is_corrected_in_time_reaches_nobody(correction):
    stage = begun(RED_FLAG).overhear(heard("yes", alert=True, unsure=True)).wait(5).press(correction)
    assert alerts(stage.wait(70)) == []


@pytest.mark.parametrize("press", [REPEAT, PAUSE, SELECTED_YES, BACK])
@pytest.mark.parametrize("then", [[], [SKIP], [CANCEL, CANCEL]])
def test_only_another_answer_takes_back_a_spoken_alert(press, then):
    stage = begun(QUESTIONS[1], RED_FLAG).press(NO).overhear(heard("yes", alert=True))
    assert len(alerts(stage.press(press, *then).wait(9))) == 1


def test_an_alert_that_is_tapped_and_never_confirmed_is_stored():
    stage = begun(RED_FLAG).press(SELECTED_YES)
    assert (stage.turn, alerts(stage.wait(9))) == (None, [("touch", False)])
    assert begun(CHANGE).press(SELECTED_YES).wait(61).labels() == ["abandoned"]


@pytest.mark.parametrize(
    ("choice", "outcome", "assessed"), [(CANCEL, "cancelled", 1), (DISCARD, "discarded", 0)]
)
def test_cancel_asks_whether_to_keep_what_was_given(choice, outcome, assessed):
    stage = begun(VOWEL, SPEECH).overhear(None).press(CANCEL, START, START, CANCEL)
    assert (stage.view.page, stage.turn, stage.kept) == ("cancel", None, [])
    assert stage.press(choice).labels() == [outcome] and len(stage.assessed) == assessed
    assert stage.view.notice.cause == outcome


def test_a_visit_can_be_cancelled_on_the_fault_page():
    stage = begun(*QUESTIONS).press(YES)
    stage.available = False
    assert stage.wait(1).send(SKIP).press(CANCEL).view.page == "cancel"
    assert stage.press(CANCEL).labels() == ["yes", "cancelled"] and stage.results()[-1].skipped == ()


def test_a_third_refusal_is_told_and_recorded():
    stage = begun(VOWEL, SPEECH).speak(REFUSAL, REFUSAL, REFUSAL)
    assert (stage.view.question.id, stage.view.notice.cause) == ("reading", "step_failed")
    assert stage.speak(None).results()[-1].failed == ("vowel",)


def test_an_answer_that_is_cut_off_has_a_countdown_and_a_notice():
    stage = begun(CHANGE | {"max_s": 3})
    talk = np.concatenate([SOUND[: 3 * RATE // 2], *[SOUND[RATE // 3 : 3 * RATE // 2]] * 2])
    assert stage.overhear(heard("yes"), talk[: 2 * RATE]).progress.left_s == pytest.approx(1.5, abs=0.1)
    assert stage.overhear(heard("yes"), talk).view.notice.cause == "cut_off"


@pytest.mark.parametrize(
    ("options", "site", "said", "stored", "years"),
    [
        (SCREEN, None, "under_14", ("under_14", "person"), 0),
        (SCREEN, "unknown", "14_or_over", ("14_or_over", "person"), None),
        (SCREEN, "under_14", None, ("under_14", "site"), 0),
        (PANEL, "unknown", None, ("unknown", "site"), 0),
        (PANEL, None, None, ("14_or_over", "assumed"), None),
    ],
)
def test_the_age_is_asked_before_a_voice_task_or_else_assumed(options, site, said, stored, years):
    stage = begun(VOWEL, options=options | {"age": site and Age(group=site, source="site")})
    assert (stage.view.page == "age") == bool(said)
    if said:
        stage.send(START).press(Age(group=said, source="person"))
    age = stage.speak(None).kept[0].visitor.age
    assert ((age.group, age.source), stage.age) == (stored, years)


def test_in_another_language_answers_are_by_touch_and_the_language_lasts_through_a_fault():
    stage = begun(*QUESTIONS).send(LanguageChosen("es"))
    assert (stage.view.question.prompt, stage.press(REPEAT).turn) == ("¿Sí?", None)
    stage.available = False
    assert stage.wait(70).view.language == "es"
    stage.available = True
    (finding,) = stage.wait(1).press(NO).kept
    assert (finding.visitor.language, finding.result.prompt, finding.result.translated_prompt) == (
        "es",
        "Well?",
        "¿Sí?",
    )
    assert stage.press(NO).view.language == "es" and stage.press(CANCEL).view.language == "en"


def test_a_language_that_was_chosen_before_a_scan_is_that_persons_and_not_the_next_ones():
    stage = Stage(welcome=Welcome()).send(LanguageChosen("es"), Identified("a"), Identified("A"))
    assert stage.view.language == "es" and stage.send(Identified("b")).view.language == "en"
    assert stage.send(LanguageChosen("es")).wait(61).view.language == "en"


def test_a_learner_who_is_shown_the_answer_is_marked_as_helped_but_not_for_the_kiosks_first_mishearing():
    stage = begun(CHANGE | {"expect": "yes"})
    for label, correct in (("nomatch", None), ("no", False), ("yes", True)):
        stage.overhear(heard(label, correct=correct)).press(REPEAT)
    assert [(r.attempt, r.hinted) for r in stage.results()] == [(1, False), (2, False), (3, True)]


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*Button, YES, NO, "talk", "talk", "silence", "gap", "b", 25]), max_size=30))
def test_whatever_happens_a_sure_answer_was_confirmed_and_each_visit_ends_once(steps):
    stage = begun(*QUESTIONS[:2], VOWEL, QUESTIONS[2])
    for step in steps:
        question = stage.view.question
        if step in ("talk", "silence"):
            said = heard("yes", question.id) if question and question.outcomes else None
            stage.overhear(said, SOUND if step == "talk" else NOTHING)
        elif step in ("gap", "b"):
            stage.send(Gap(stage.turn) if step == "gap" else Identified("b"))
        else:
            stage.wait(step) if step == 25 else stage.press(step)
    stage.wait(62).conductor.close()
    assert all(r.confirmed != r.unsure for r in stage.results() if isinstance(r, Answer))
    for visit in {finding.visitor.visit for finding in stage.kept}:
        results = [finding.result for finding in stage.kept if finding.visitor.visit == visit]
        assert [result for result in results if isinstance(result, VisitEnd)] == results[-1:]
