"""A conductor with a screen: the opening steps, a learner's reviews, and forgetting."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs.stage import NOTHING, SOUND, VOICE_CHECK, Stage
from rigs.stage import answer as tag
from rigs.voices import RATE

from voxkiosk.packs import Pack, load_pack
from voxkiosk.visit.events import Audio, Button, Identified, Pressed, View
from voxkiosk.visit.onboarding import Welcome

MENU = [load_pack("clinic"), load_pack("interview")]
EVERY_STEP = Welcome(consent="site", ask_recordings=True)
NO_STEP = Welcome(identify="never", consent="none")
START, REPEAT, SKIP, CANCEL, CONSENT, BACK, PAUSE, DISCARD = Button


def one_question(prompt="Well?", **keys):
    question = {"id": "confirm", "prompt": prompt, "labels": {"yes": "yes", "no": "no"}}
    return Pack.model_validate({"name": "one", "question": [question], "practice": True} | keys)


def forgotten(stage):
    return stage.view == View("idle", step=stage.view.step) and stage.conductor.at_rest


@pytest.mark.parametrize("answer", [CONSENT, SKIP])
def test_a_visit_opens_with_who_consent_recordings_and_menu(answer):
    stage, pages = Stage(welcome=EVERY_STEP, menu=MENU), []
    for choice in (START, SKIP, CONSENT, answer, MENU[1]):
        assert stage.turn is None, "the microphone is closed"
        pages.append(stage.press(choice).view.page)
        assert not stage.conductor.at_rest
    assert pages == ["who", "consent", "recordings", "menu", "question"]
    visitor = stage.send(CONSENT).speak(tag()).kept[0].visitor
    assert (visitor.pack, visitor.person_id, visitor.consent) == ("interview", None, answer is CONSENT)


def test_declining_stores_nothing_and_forgets_the_id():
    stage = Stage(welcome=EVERY_STEP).send(Identified("a")).press(CANCEL)
    assert (stage.view.notice.cause, stage.view.person_id, stage.kept, stage.turn) == (
        "declined",
        None,
        [],
        None,
    )
    assert forgotten(stage.wait(11))


def test_a_required_id_admits_no_guest():
    stage = Stage(welcome=Welcome("required", "none")).press(START, SKIP).send(START)
    assert stage.view.page == "who"
    assert stage.send(Identified("a")).view.page == "question"


def test_a_panel_starts_a_visit_at_once_unless_the_site_has_a_consent_text():
    assert Stage(welcome=Welcome(ask_recordings=True), menu=MENU).send(START).view.page == "question"
    stage = Stage(welcome=EVERY_STEP).send(CONSENT, START, START)
    assert stage.view.page == "consent"
    assert (
        not stage.send(CONSENT, SKIP, CANCEL, Identified("a"), CONSENT, START, CANCEL).kept[0].visitor.consent
    )


def test_another_card_is_asked_for_its_own_consent():
    stage = Stage(welcome=EVERY_STEP, menu=MENU).send(Identified("a")).press(CONSENT, CONSENT)
    assert stage.send(Identified("a")).view.page == "menu"
    assert stage.send(Identified("b")).view.page == "consent"


def test_nobody_passes_a_step_while_a_fault_hides_it():
    stage = Stage(welcome=EVERY_STEP)
    stage.available = False
    stage.send(Identified("a"), CONSENT, CONSENT)
    stage.available = True
    assert forgotten(stage.wait(1))


def test_a_press_counts_only_on_the_page_where_it_was_made():
    stage = Stage(welcome=NO_STEP).press(START)
    skip = Pressed(stage.view.step, SKIP)
    assert stage.send(skip, skip).view.question.id == "reading"


def test_a_learner_may_try_again_and_the_last_try_chooses_what_follows():
    pack = VOICE_CHECK.model_copy(update={"practice": True})
    stage = Stage(pack, welcome=NO_STEP).press(START, SKIP, SKIP).speak(tag("yes", unsure=True))
    assert (stage.view.page, [stage.view.review.result], stage.turn) == ("review", stage.results(), None)
    assert stage.press(REPEAT).speak(tag("no")).press(REPEAT, SKIP).view.question.id == "smoking"
    stage.speak(tag("no")).send(START)
    assert stage.view.page == "summary" and list(stage.view.results) == stage.results()
    assert (stage.results()[-1].outcome, stage.results()[-1].skipped) == ("complete", ("vowel", "reading"))


@pytest.mark.parametrize(
    ("practice", "options", "ends"),
    [
        (True, {"welcome": NO_STEP}, False),
        (True, {"welcome": Welcome(), "automatic": True}, False),
        (False, {"welcome": Welcome(), "automatic": True}, True),
        (True, {}, True),
    ],
)
def test_a_pause_ends_a_whole_phrase_except_for_a_learner_at_a_screen(practice, options, ends):
    stage = Stage(one_question(practice=practice), **options).send(START)
    assert bool(stage.speak(tag(), audio=SOUND[: 3 * RATE]).results()) == ends


@pytest.mark.parametrize(("label", "kept"), [("yes", True), ("nomatch", False)])
def test_a_learner_who_presses_on_during_their_pause_keeps_the_answer(label, kept):
    stage = Stage(one_question(), welcome=NO_STEP).press(START).speak(tag(label), audio=SOUND[: 2 * RATE])
    assert (label in stage.press(SKIP).labels(), stage.view.page == "review") == (kept, kept)


@pytest.mark.parametrize(
    ("pack", "options", "page"),
    [
        (one_question(), {"welcome": NO_STEP}, "review"),
        (one_question(practice=False), {"welcome": NO_STEP}, "question"),
        (one_question(practice=True), {}, "idle"),
        (one_question(practice=True), {"buttons": True}, "review"),
        (one_question(practice=True), {"welcome": Welcome(), "automatic": True}, "summary"),
    ],
)
def test_a_person_is_waited_for_unless_the_kiosk_is_hands_free(pack, options, page):
    assert Stage(pack, **options).send(START).speak(tag()).view.page == page


@pytest.mark.parametrize(
    ("pack", "label"),
    [
        (one_question(), "nomatch"),
        (one_question(question=[{"id": "confirm", "prompt": "Well?", "open": True}]), "transcribed"),
    ],
)
@pytest.mark.parametrize(
    ("then", "kept"),
    [([START], True), ([REPEAT], True), ([CANCEL], True), ([], False), ([Identified("b")], False)],
)
def test_talk_that_could_be_anyones_is_stored_only_if_the_learner_is_still_there(pack, label, then, kept):
    stage = Stage(pack, welcome=NO_STEP).send(Identified("a")).speak(tag(label))
    assert stage.view.review.result.label == label
    assert (label in stage.send(*then).wait(70).labels()) == kept


@pytest.mark.parametrize(("pack", "outcome"), [("interview", "abandoned"), (one_question(), "complete")])
def test_a_review_warns_can_be_kept_open_and_then_ends_the_visit(pack, outcome):
    stage = Stage(pack, welcome=NO_STEP).send(Identified("a")).speak(tag())
    for _ in range(3):
        assert not stage.wait(39).view.leaving and stage.wait(2).view.leaving
        stage.press(None)
    assert forgotten(stage.wait(72)) and stage.labels()[-1] == outcome


def test_a_long_prompt_gets_time_to_be_read_and_a_silence_then_waits_for_a_touch():
    stage = Stage(one_question("word " * 50), welcome=NO_STEP).press(START)
    assert stage.overhear(None, NOTHING).view.notice is None
    assert (stage.overhear(None, NOTHING).view.notice.cause, stage.turn) == ("not_heard", None)
    assert stage.wait(50).press(REPEAT).overhear(None, NOTHING).view.state == "prompting"
    assert stage.overhear(None, NOTHING).wait(61).view.notice.cause == "abandoned"


@pytest.mark.parametrize("lead_s", [0.5, 0.05, 0])
def test_the_vowels_timer_counts_from_the_start_of_the_voice_however_soon_that_is(lead_s):
    stage = Stage(welcome=NO_STEP).press(START).overhear(None, NOTHING[:RATE]).press(START)
    stage.send(Audio(stage.turn, SOUND[int((0.5 - lead_s) * RATE) : int(1.3 * RATE)]))
    assert stage.progress.held_s == pytest.approx(0.8, abs=0.1)


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from([*Button, Identified("a"), Identified("b"), "speak", 30])
        | st.tuples(st.sampled_from([START, SKIP, CONSENT, CONSENT, *Button, *MENU])),
        max_size=30,
    )
)
def test_the_microphone_opens_only_after_consent_and_a_time_out_forgets_all(steps):
    stage, agreed = Stage(welcome=EVERY_STEP, menu=MENU), False
    for step in steps:
        before = stage.view
        if isinstance(step, tuple):
            stage.press(*step)
        elif step == "speak":
            stage.speak(tag() if before.question and before.question.outcomes else None)
        else:
            stage.wait(step) if step == 30 else stage.send(step)
        if before.page == "consent" and step in (CONSENT, (CONSENT,)):
            agreed = True
        elif stage.view.page in ("idle", "summary", "ended") or stage.view.person_id != before.person_id:
            agreed = False
        assert agreed or stage.turn is None
    assert forgotten(stage.wait(100).wait(100))
