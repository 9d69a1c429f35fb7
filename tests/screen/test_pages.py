"""Every page in Chromium, from views given to the real server."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect
from rigs.browser import SMALL
from rigs.records import REFUSAL
from rigs.screen import DOUBLE_PRESS_MS, PORTRAIT, Person
from rigs.stage import answer

from voxkiosk.answers.result import Fluency
from voxkiosk.packs import Pack, load_pack
from voxkiosk.records import VisitEnd
from voxkiosk.screen import site
from voxkiosk.staff.passphrase import Passphrase
from voxkiosk.tasks.answer import BAD_VALUE
from voxkiosk.tasks.base import Context, Entry, Notice, Output
from voxkiosk.visit import notices
from voxkiosk.visit.events import Button, Identified, LanguageChosen, Pressed, View
from voxkiosk.voice.result import Assessment

CLINIC, INTERVIEW = load_pack("clinic"), load_pack("interview")
ID = "PAT-7431"
MARKUP = '<img src=x onerror="window.hacked=1"> {label} &amp;'
LONG = ("Tell us about a time when something went wrong at work, and what you did about it. " * 13)[:1000]
SPOKEN = Fluency(words=9, duration_s=4.6, words_per_min=117.4, pauses=2, pause_s=1.3)
DRUGS = {name: name for name in ("penicillin", "sulfa", "aspirin", "ibuprofen", "codeine", "latex", "none")}
LESSON = Pack.model_validate(
    {
        "name": "past_tense",
        "question": [
            {
                "id": "go",
                "prompt": "Say it in the past: I go to the market.",
                "labels": {"past": "I went to the market", "present": "I go to the market"},
                "expect": "past",
                "feedback": {"present": "The past of “go” is “went”.", "past": "Well done."},
            },
            {"id": "long", "prompt": LONG, "open": True},
            {"id": "markup", "prompt": MARKUP, "labels": {MARKUP: MARKUP}, "feedback": {MARKUP: MARKUP}},
        ],
    }
)


QUESTIONNAIRE = Pack.model_validate(
    {
        "name": "intake",
        "question": [
            {"id": "drugs", "prompt": "Are you allergic to any of these?", "multiple": True, "labels": DRUGS},
            {"id": "hours", "prompt": "How many hours do you sleep?", "type": "number"},
            {"id": "since", "prompt": "For how long have you been hoarse?", "type": "duration"},
            {"id": "born", "prompt": "What is your date of birth?", "type": "date"},
            {"id": "woke", "prompt": "When did you get up?", "type": "time"},
            {"id": "why", "prompt": "What brings you here today?", "open": True},
            {"id": "many", "prompt": LONG[:160], "labels": {f"town_{n}": f"town {n}" for n in range(40)}},
            {"id": "markup", "prompt": MARKUP, "labels": {MARKUP: MARKUP}},
        ],
    }
)
VOWEL, READING, DURATION, SMOKING = map(
    CLINIC.position, map(CLINIC.question, ("vowel", "reading", "duration", "smoking"))
)


def asking(pack, index, notice=None, state="listening", page="question", **more):
    context = Context(None, pack, pack.is_lesson, has_screen=True, guided=True)
    return View(state, pack.questions[index], notice, page, pack=pack, context=context, person_id=ID, **more)


def proposing(pack, index, label, **changes):
    proposal = Output(answer(label, pack.questions[index].id, **changes))
    return asking(pack, index, state="ready", proposal=proposal, can_go_back=True)


def reviewing(pack, index, label, transcript, notice=None, **changes):
    heard = answer(label, pack.questions[index].id, transcript=transcript, **{"fluency": SPOKEN} | changes)
    return asking(pack, index, notice, "ready", "review", review=Output(heard))


def summing_up(pack, *results, **more):
    return View("idle", page="summary", pack=pack, results=results, **more)


def translated(view, code):
    """As the conductor gives it."""
    context = view.context and replace(view.context, language=code)
    question = view.question and view.question.in_language(code)
    state = "ready" if question and not question.listens(context) else view.state
    return replace(view, state=state, language=code, context=context, question=question)


PRACTICE = [
    answer("part_time", "hours"),
    answer("yes", "experience"),
    answer("nomatch", "teamwork"),
    answer("depends", "mistake"),
]
SKIPPED = VisitEnd(outcome="complete", skipped=("go",), asked=[{"id": "go", "prompt": "", "marked": True}])
RIGHT, GRADED = answer("past", "go", expected="past"), Assessment.model_construct()
FAILED = VisitEnd(outcome="complete", failed=("vowel",))
STATES = {
    "idle": (View("idle"), "Staff"),
    "who": (View("ready", page="who"), "Continue as a guest"),
    "who-leaving": (View("ready", page="who", leaving=True), "Are you still there?"),
    "consent": (View("ready", page="consent", person_id=ID), "ID ending 431"),
    "recordings": (View("ready", page="recordings"), "Yes, keep them"),
    "menu": (View("ready", page="menu"), "Job interview practice"),
    "age": (asking(CLINIC, VOWEL, state="ready", page="age"), "How old are you?"),
    "vowel-waiting": (asking(CLINIC, VOWEL, Notice("No.", "wrong_task"), "ready"), "Hold one long “aaah”"),
    "vowel": (asking(CLINIC, VOWEL, Notice("Too noisy.", "too_noisy")), "There is too much noise."),
    "reading": (asking(CLINIC, READING, notices.STEP_FAILED, "prompting"), "could not be recorded"),
    "question": (asking(CLINIC, DURATION, can_go_back=True), "days, weeks or months"),
    "muted": (asking(CLINIC, SMOKING, notices.MUTED, "ready", can_go_back=True), "It may be muted."),
    "proposal": (proposing(CLINIC, SMOKING, "former"), "Please confirm or change:I used to"),
    "multiple": (proposing(QUESTIONNAIRE, 0, "sulfa", labels=("penicillin", "sulfa")), "Penicillin, Sulfa"),
    "number": (asking(QUESTIONNAIRE, 1), "Say your answer, or type it."),
    "duration": (replace(proposing(QUESTIONNAIRE, 2, "value", value=14), notice=BAD_VALUE), "2 weeks"),
    "date": (proposing(QUESTIONNAIRE, 3, "value", value="1961-03-01", unsure=True), "March 1, 1961"),
    "time": (asking(QUESTIONNAIRE, 4), "Hour (0 to 23)"),
    "dictated": (proposing(QUESTIONNAIRE, 5, "transcribed", transcript=LONG[:300]), "went wrong"),
    "many": (asking(QUESTIONNAIRE, 6), "Town 39"),
    "alert": (asking(CLINIC, SMOKING, notices.SEE_STAFF, "ready", "alert"), "see the staff now"),
    "cancel": (asking(CLINIC, SMOKING, state="ready", page="cancel"), "Delete and end"),
    "long-again": (asking(LESSON, 1, notices.NOT_HEARD), LONG),
    "understood": (reviewing(INTERVIEW, 1, "yes", "I worked in a restaurant for a year."), "2 (1.3 s)"),
    "wrong": (
        reviewing(LESSON, 0, "present", "I go to the market.", correct=False),
        "“I went to the market”",
    ),
    "unlisted": (reviewing(LESSON, 0, "nomatch", "I goed.", correct=False), "That is not the right answer"),
    "unclear": (reviewing(INTERVIEW, 3, "nomatch", "", fluency=None), "You could say:"),
    "open": (reviewing(LESSON, 1, "transcribed", LONG[:450], notices.CUT_OFF), "The time ran out"),
    "patient": (summing_up(CLINIC, GRADED, answer("no", "change")), "is saved"),
    "patient-partly": (summing_up(CLINIC, GRADED, FAILED, notice=notices.SEE_STAFF), "Part of your voice"),
    "patient-refused": (summing_up(CLINIC, REFUSAL), "could not be recorded clearly"),
    "learner": (summing_up(INTERVIEW, *PRACTICE), "Understood as: Depends"),
    "scored": (summing_up(LESSON, RIGHT, leaving=True), "Right answers: 1 of 1"),
    "skipped": (summing_up(LESSON, answer("transcribed", "long"), SKIPPED), "Right answers: 0 of 1"),
    "ended": (View("idle", notice=notices.ENDINGS["abandoned"], page="ended"), "for a while"),
    "fault": (View("fault", notice=notices.CANNOT_STORE, page="fault"), "Results cannot be saved."),
}


class Viewer(Person):
    def __init__(self, page, served):
        super().__init__(page)
        self._served, self.step = served, 0
        page.goto(served.url)
        self.at("idle")

    def shown(self, view):
        self.step += 1
        self.page.evaluate("document.body.dataset.page = ''")
        self._served.screen.show(replace(view, step=self.step))
        return self.at(view.page)

    def sent(self):
        """The next event that says more than that the person is there."""
        while (event := self._served.next_event()) == Pressed(getattr(event, "step", 0), None):
            pass
        return event


@pytest.fixture
def viewer(page, served):
    (served.folder / "credentials").mkdir()
    (served.folder / "credentials/staff-passphrase").write_text(Passphrase.new("a long passphrase").stored)
    return Viewer(page, served.start('packs = ["interview"]\nlanguages = ["en", "es"]'))


def test_every_state_fits_three_screens_and_passes_the_wcag_audit(viewer, served):
    for name, (view, text) in STATES.items():
        viewer.shown(view).sees(text).audit(name)
        assert viewer.page.evaluate("document.activeElement.matches('h1, input')"), (
            "a screen reader starts there"
        )
    viewer.shown(STATES["who"][0]).taps("ABC Letters").audit("letters").taps("#+= Signs").audit("signs")
    served.stop()
    viewer.at("away").audit("away")


def test_every_state_reflows_to_320_pixels(viewer):
    viewer.page.set_viewport_size({"width": 320, "height": 568})
    for name, (view, text) in STATES.items():
        viewer.shown(view).sees(text).picture(f"{name}-320")
        assert viewer.page.evaluate("document.documentElement.scrollWidth") <= 320, name


def test_every_state_fits_in_spanish(viewer):
    for name, (view, _) in STATES.items():
        viewer.shown(translated(view, "es")).fits(f"es-{name}", PORTRAIT, SMALL)
        expect(viewer.page.locator("html")).to_have_attribute("lang", "es")
    viewer.shown(translated(STATES["proposal"][0], "es")).sees(
        "¿Fuma usted?", "Antes fumaba", "Traducción automática"
    )
    viewer.shown(translated(asking(LESSON, 0), "es")).sees("Responda en inglés")
    viewer.shown(translated(asking(CLINIC, 0, Notice("New advice.", "unknown")), "es")).sees("New advice.")


def test_the_language_can_be_chosen_on_every_page_and_a_typed_id_survives_that(viewer, served):
    for view in {
        view.page: view for view, _ in STATES.values() if view.page != "idle" and not view.leaving
    }.values():
        viewer.shown(view).page.get_by_role("button", name="Español").dispatch_event("click")
        assert viewer.sent() == LanguageChosen("es")
    viewer.shown(STATES["who"][0]).taps("4", "2")
    served.screen.show(View("ready", page="who", step=viewer.step, language="es"))
    assert viewer.sees("Escanee").page.input_value("input") == "42"


@pytest.mark.parametrize(
    ("state", "taps", "entry"),
    [
        ("proposal", [], Entry(("former",))),
        ("proposal", ["Yes, I smoke", "No, never"], Entry(("no",))),
        ("multiple", ["Sulfa", "Latex"], Entry(("penicillin", "latex"))),
        ("number", ["7", ".", "4", "Delete", "5"], Entry(value="7.5")),
        ("duration", ["3", "Weeks"], Entry(value="21")),
        ("date", [], Entry()),
        ("date", [*"01", "4", "Year", *"1961"], Entry(value="1961-04-01")),
        ("time", [*"17", "Delete", *"845"], Entry(value="18:45")),
    ],
)
def test_confirm_sends_what_is_on_show_and_a_tap_sends_the_selection(viewer, state, taps, entry):
    viewer.shown(STATES[state][0]).taps(*taps, "Confirm")
    selections = []
    while not (sent := viewer.sent().choice).confirmed:
        selections.append(sent)
    assert sent == entry and selections[-1:] == [replace(entry, confirmed=False)] * bool(taps)


def test_a_picture_is_served_only_while_its_question_shows(viewer, tmp_path):
    viewer.page.screenshot(path=tmp_path / "cat.png")
    question = LESSON.questions[0].model_copy(update={"picture": tmp_path / "cat.png"})
    viewer.shown(replace(asking(LESSON, 0), question=question))
    viewer.page.wait_for_function("() => document.images[0].naturalWidth")
    url = viewer.audit("picture").page.get_attribute("img", "src")
    assert viewer.shown(View("idle")).page.evaluate("async (url) => (await fetch(url)).status", url) == 404


@pytest.mark.parametrize(("card", "end"), [("7", ["Enter"]), ("74\u200b31", ["Enter"]), ("7431", [])])
def test_a_card_that_is_read_badly_says_so_and_presses_nothing(viewer, served, card, end):
    viewer.shown(STATES["proposal"][0]).scans(card, end).sees("That ID could not be read.")
    assert served.posted.empty() or served.next_event().choice is None


def test_the_second_press_of_a_key_does_not_answer_the_next_page(viewer):
    viewer.shown(STATES["understood"][0]).page.wait_for_timeout(DOUBLE_PRESS_MS)
    press = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight', bubbles: true}));"
    viewer.page.evaluate(2 * press)
    viewer.presses("Escape")
    assert [viewer.sent().choice for _ in range(2)] == [Button.START, Button.CANCEL]


def test_text_from_packs_and_transcripts_stays_text(viewer):
    review = reviewing(LESSON, 2, MARKUP, MARKUP)
    for view, times in (
        (asking(LESSON, 2), 1),
        (proposing(QUESTIONNAIRE, 7, MARKUP), 3),
        (review, 4),
        (summing_up(LESSON, review.review.result), 2),
    ):
        assert viewer.shown(view).page.inner_text("body").count(MARKUP) == times
        assert viewer.page.evaluate("[document.images.length, window.hacked]") == [0, None]


@pytest.mark.parametrize("end", [["Enter"], ["Enter", "Enter"], ["Tab"]])
def test_a_scan_on_any_page_names_the_person_and_presses_nothing(viewer, served, end):
    for name in ("idle", "who", "consent", "question", "understood", "learner"):
        viewer.shown(STATES[name][0])
        if name == "who":
            viewer.taps("9", "9")  # someone gave up half way
        viewer.page.get_by_role("button").last.focus()
        viewer.scans(f"AB {name}/1", end)
        while (event := served.next_event()) == Pressed(viewer.step, None):
            pass
        assert event == Identified(f"AB {name}/1")
    viewer.page.wait_for_timeout(300)
    assert served.posted.empty() or served.next_event().choice is None


def test_an_id_typed_slowly_is_never_cut_to_its_end(viewer, served):
    viewer.shown(STATES["who"][0]).page.keyboard.type("123")
    viewer.page.wait_for_timeout(1700)
    viewer.scans("45")
    while not isinstance(event := served.next_event(), Identified):
        pass
    assert event.person_id == "12345"


def test_the_keys_repeat_skip_and_cancel_but_enter_never_consents(viewer, served):
    viewer.shown(STATES["consent"][0]).presses("Enter").shown(STATES["question"][0])
    pressed = []
    for key in ("ArrowLeft", "ArrowRight", "Escape"):
        pressed.append(viewer.presses(key).sent())
    assert pressed == [Pressed(2, button) for button in (Button.REPEAT, Button.SKIP, Button.CANCEL)]


def test_a_press_that_is_lost_does_not_strand_the_page(viewer, served):
    viewer.shown(STATES["menu"][0]).page.evaluate("() => { window.fetch = () => Promise.reject() }")
    with viewer.page.expect_request("**/events"):
        viewer.presses("Escape")
    viewer.at("menu")


def test_an_idle_page_sits_out_a_restart_and_takes_up_new_words_and_files(viewer, served, monkeypatch):
    viewer.page.evaluate("window.loadedBefore = true")
    served.stop()
    viewer.page.wait_for_timeout(700)
    assert viewer.page.get_attribute("body", "data-page") == "idle"
    served.start('languages = "es"')
    assert viewer.sees("Empezar").page.evaluate("window.loadedBefore")

    served.stop()
    viewer.taps("Empezar").sees("El quiosco no responde")
    monkeypatch.delitem(site.TYPES, ".svg")  # as if an upgrade had changed the files
    served.start()
    assert not viewer.sees("Welcome").page.evaluate("window.loadedBefore")
